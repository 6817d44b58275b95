"""The grid, what it loses, and the command."""

import json
import os

import numpy as np
import pytest
from scipy.spatial import KDTree

from gatewright.blocks.knn.exact import recall
from gatewright.blocks.knn.grid import choose_grid, fit_grid
from gatewright.blocks.knn.reference import group_starts
from gatewright.blocks.knn.settings import Settings
from gatewright.cli import main
from gatewright.errors import GatewrightError

POINTS = np.array([[1.5, -2.25, 0], [4, 5, 6.125], [1.5, -2.25, 0], [-7, 8, 9]])


def room(count, seed):
    return np.random.default_rng(seed).random((count, 3)) * [8, 6, 3]


def knn(*arguments):
    return main(["knn", *map(str, arguments), "--branches", "1", "--channels", "1"])


@pytest.mark.fast
def test_the_grid_holds_both_clouds_far_from_the_origin():
    points, queries = POINTS + 5e6, POINTS * 3 + 5e6
    grid = fit_grid(points, queries)
    assert (grid.snap(queries).min(), grid.snap(queries).max()) == (0, 32767)
    assert np.abs(grid.origin + grid.step * grid.snap(points) - points).max() <= grid.step / 2 + 1e-8


@pytest.mark.fast
def test_coordinates_out_of_range_are_never_clipped():
    with pytest.raises(GatewrightError, match="out of range"):
        fit_grid(POINTS, POINTS, step=1e-4)


@pytest.mark.parametrize(
    ("points", "queries", "step", "cause"),
    [
        (POINTS[::-1], np.full((1, 3), 1e9), None, r"queries lie up to 1e\+09"),
        (room(200, 0), room(200, 1) + 5e6, None, r"queries lie up to 5e\+06"),
        (np.vstack([room(200, 0), room(200, 1) + 4e4]), room(200, 2), None, "points up to 2000"),
        (room(200, 0), room(200, 1), 0.5, "step of 0.5 is too coarse.* not the true ones"),
        (POINTS.repeat(2, axis=0), POINTS + 0.01, 0.125, "distances are off"),
    ],
)
@pytest.mark.fast
def test_a_grid_that_loses_too_much_is_refused_until_accepted(points, queries, step, cause):
    with pytest.raises(GatewrightError, match=f"{cause}.*--max-loss"):
        choose_grid(points, queries, 2, step, max_loss=5)
    _, loss = choose_grid(points, queries, 2, step, max_loss=100)
    assert loss.percent > 5


@pytest.mark.fast
def test_recall_counts_ties_but_not_farther_points():
    points, query = np.array([[1.0, 0, 0], [-1, 0, 0], [0, 0.5, 0], [0, 0, 2]]), np.zeros((1, 3))
    assert [recall(points, query, np.array([row])) for row in ([2, 0], [2, 1], [2, 3])] == [1, 1, 0.5]


@pytest.mark.fast
def test_a_group_ends_when_full_or_far_from_its_keyframe():
    queries = np.array([0, 5, 10, 11, 11, 11, 11, 11, 0])[:, None] * [0, 1, 0]
    assert group_starts(queries, Settings(span=10, group_size=4)).tolist() == [0, 3, 7, 8, 9]


def test_strays_and_holes_cost_no_neighbour(tmp_path, capsys):
    points, queries = room(200, 0), room(300, 1)
    points[3], queries[5], queries[9], points[0], queries[0] = 7e4, 7e4 + 1, -3e4, np.nan, np.nan
    for name, cloud in (("points", points), ("queries", queries)):
        header = f"FIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nWIDTH {len(cloud)}\nPOINTS {len(cloud)}\nDATA ascii"
        np.savetxt(tmp_path / f"{name}.pcd", cloud, header=header, comments="")
    assert knn(tmp_path / "points.pcd", tmp_path / "queries.pcd", "-k", 2, "--out", tmp_path) == 0
    assert "1 stray point(s) and 2 stray queries" in capsys.readouterr().out
    indices, distances = np.load(tmp_path / "indices.npy"), np.load(tmp_path / "distances.npy")
    true_distances, true = KDTree(points[1:]).query(queries[1:], 2)
    assert indices[0].tolist() == [-1, -1] and np.isinf(distances[0]).all()
    np.testing.assert_array_equal(indices[1:], true + 1)
    np.testing.assert_allclose(distances[1:], true_distances, atol=1e-3)


def test_the_command(tmp_path, capsys, monkeypatch):
    np.save(tmp_path / "points.npy", POINTS)
    np.save(tmp_path / "queries.npy", [[1.5, -2.25, 2]])
    (out := tmp_path / "out").mkdir()
    monkeypatch.chdir(out)
    arguments = ["../points.npy", "../queries.npy", "--out", ".", "-k", 5]
    assert knn(*arguments) == 0
    (out / "rtl" / "mine.xdc").write_text("keep")
    assert knn(*arguments, "--step", 0.125) == 0
    assert "indices.npy" in os.listdir() and (out / "rtl" / "mine.xdc").read_text() == "keep"
    assert np.load(out / "indices.npy").tolist() == [[0, 2, 1, 3, -1]]
    distances = np.linalg.norm(POINTS[[0, 2, 1, 3]] - [1.5, -2.25, 2], axis=1)
    np.testing.assert_allclose(np.load(out / "distances.npy"), [[*distances, np.inf]])
    assert json.loads((out / "metrics.json").read_text())["recall"] == 1

    assert knn(*arguments, "-k", 17) == 1
    assert "16, not 17" in capsys.readouterr().err
    (out / "indices.npy").write_text("edited")
    assert knn(*arguments) == 1
    assert (out / "indices.npy").read_text() == "edited"
