import json

import laspy
import numpy as np
import pytest

from gatewright.blocks.knn.clouds import read_cloud
from gatewright.blocks.knn.fixed import to_fixed
from gatewright.blocks.knn.measure import recall
from gatewright.blocks.knn.reference import group_starts
from gatewright.blocks.knn.scans import load_pair, modelled_scan
from gatewright.blocks.knn.settings import MAX_POINTS, Settings
from gatewright.cli import main
from gatewright.errors import GatewrightError

# With a repeated point, which mesh libraries like to merge.
POINTS = np.array([[1.5, -2.25, 0], [4, 5, 6.125], [1.5, -2.25, 0], [-7, 8, 9]])


def ply(rows, count=None, newline="\n"):
    header = ["ply", "format ascii 1.0", f"element vertex {len(rows) if count is None else count}"]
    header += [*(f"property float {axis}" for axis in "xyz"), "end_header"]
    return newline.join([*header, *(" ".join(map(str, row)) for row in rows), ""]).encode()


def binary_ply(points):
    header = ply([], len(points)).replace(b"ascii", b"binary_big_endian").replace(b"float", b"double")
    return header + points.astype(">f8").tobytes()


def write_las(path, points):
    header = laspy.LasHeader(point_format=3)
    header.scales, header.offsets = [0.125] * 3, [100, 200, 300]
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T
    data.write(path)


WRITERS = {
    "kitti.BIN": lambda path, points: np.pad(points, [(0, 0), (0, 1)]).astype("<f4").tofile(path),
    "text.ply": lambda path, points: path.write_bytes(ply(points.tolist())),
    "windows.ply": lambda path, points: path.write_bytes(ply(points.tolist(), newline="\r\n") + b"\r\n"),
    "binary.ply": lambda path, points: path.write_bytes(binary_ply(points)),
    "survey.las": write_las,
    "survey.laz": write_las,
    "plain.npy": np.save,
    "wide.npz": lambda path, points: np.savez(path, scan=np.pad(points, [(0, 0), (0, 2)])),
    "fields.npy": lambda path, points: np.save(path, np.rec.fromarrays(points.T[::-1], names="Z,Y,X")),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_points(tmp_path, name):
    WRITERS[name](tmp_path / name, POINTS)
    np.testing.assert_array_equal(read_cloud(tmp_path / name), POINTS)
    WRITERS[name](tmp_path / name, POINTS[:1])
    np.testing.assert_array_equal(read_cloud(tmp_path / name), POINTS[:1])


@pytest.mark.parametrize("name", WRITERS)
def test_empty_and_cut_files_are_refused(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path, POINTS)
    path.write_bytes(path.read_bytes()[: -34 if "las" in name else -9])
    with pytest.raises(GatewrightError, match=name):
        read_cloud(path)
    WRITERS[name](path, POINTS[:0])
    with pytest.raises(GatewrightError, match="holds no points"):
        read_cloud(path)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("more.ply", ply(POINTS.tolist(), count=3), "announces 3 rows, but has 4"),
        ("huge.ply", ply([], count=MAX_POINTS + 1), "the limit is 524,288"),
        ("nan.ply", ply([[0, 0, 0], [1, "nan", 1]]), "NaN .* point 1,"),
        ("three.bin", POINTS.astype("<f4").tobytes(), "four float32"),
        ("cloud.xyz", b"1 2 3", "no known format"),
    ],
)
def test_errors_name_the_cause(tmp_path, name, contents, message):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(GatewrightError, match=message):
        read_cloud(tmp_path / name)


def test_a_transposed_array_is_refused(tmp_path):
    np.save(tmp_path / "cloud.npy", np.zeros((3, 100)))
    with pytest.raises(GatewrightError, match="a row for each point"):
        read_cloud(tmp_path / "cloud.npy")


def test_the_grid_holds_both_clouds_far_from_the_origin():
    points, queries = POINTS + 5e6, POINTS * 3 + 5e6
    pair = to_fixed(points, queries)
    assert (pair.queries.min(), pair.queries.max()) == (0, 32767)
    assert np.abs(pair.origin + pair.step * pair.points - points).max() <= pair.step / 2 + 1e-8


def test_coordinates_out_of_range_are_never_clipped():
    with pytest.raises(GatewrightError, match="out of range"):
        to_fixed(POINTS, POINTS, step=1e-4)
    with pytest.raises(GatewrightError, match="3 distinct points fall on only 1"):
        to_fixed(POINTS, np.full((1, 3), 1e9))
    assert not to_fixed(POINTS, np.full((1, 3), 1e9), step=1e5).points.any()


def test_recall_counts_ties_but_not_farther_points():
    points, query = np.array([[1.0, 0, 0], [-1, 0, 0], [0, 0.5, 0], [0, 0, 2]]), np.zeros((1, 3))
    assert [recall(points, query, np.array([row])) for row in ([2, 0], [2, 1], [2, 3])] == [1, 1, 0.5]


def test_a_group_ends_when_full_or_far_from_its_keyframe():
    queries = np.array([0, 5, 10, 11, 11, 11, 11, 11, 0])[:, None] * [0, 1, 0]
    assert group_starts(queries, Settings(span=10, group_size=4)).tolist() == [0, 3, 7, 8, 9]


def test_halves_are_disjoint_and_in_scan_order():
    place = {tuple(point): number for number, point in enumerate(modelled_scan(3).tolist())}
    first, second = (
        [place[tuple(point)] for point in half.tolist()] for half in load_pair([3], 9000, seed=0)
    )
    assert len({*first, *second}) == 18000
    assert (first, second) == (sorted(first), sorted(second))


def test_the_command(tmp_path, capsys):
    np.save(tmp_path / "points.npy", POINTS)
    (tmp_path / "queries.ply").write_bytes(ply([[1.5, -2.25, 2]]))
    out = tmp_path / "out"
    arguments = ["knn", tmp_path / "points.npy", tmp_path / "queries.ply", "--out", out, "-k", 5]
    arguments = [*map(str, arguments), "--branches", "1", "--channels", "1"]
    assert main(arguments) == main([*arguments, "--step", "0.125"]) == 0
    assert np.load(out / "indices.npy").tolist() == [[0, 2, 1, 3, -1]]
    distances = np.linalg.norm(POINTS[[0, 2, 1, 3]] - [1.5, -2.25, 2], axis=1)
    np.testing.assert_allclose(np.load(out / "distances.npy"), [[*distances, np.inf]])
    assert json.loads((out / "metrics.json").read_text())["recall"] == 1

    assert main([*arguments, "-k", "17"]) == 1
    assert "k is 17" in capsys.readouterr().err
    (out / "rtl" / "mine.xdc").write_text("keep")
    assert main(arguments) == 1
    assert (out / "rtl" / "mine.xdc").read_text() == "keep"
