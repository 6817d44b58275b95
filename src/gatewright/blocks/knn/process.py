"""A user's clouds through the RTL, into a folder of results."""

from pathlib import Path

import numpy as np

from gatewright.blocks.knn.clouds import Cloud, valid_rows
from gatewright.blocks.knn.design import write_design
from gatewright.blocks.knn.grid import choose_grid
from gatewright.blocks.knn.host import Rig
from gatewright.blocks.knn.measure import Search, measure
from gatewright.blocks.knn.reference import NO_NEIGHBOUR
from gatewright.blocks.knn.settings import Settings, Shape
from gatewright.fidelity import DEFAULT_MAX_LOSS
from gatewright.outputs import writing_folder
from gatewright.paths import cache_dir

_RESULTS = ("indices.npy", "distances.npy", "metrics.json", "rtl/design.json")


def search_clouds(
    points: Cloud,
    queries: Cloud,
    settings: Settings,
    shape: Shape,
    folder: Path,
    step: float | None = None,
    max_loss: float = DEFAULT_MAX_LOSS,
) -> Search:
    """Write indices.npy, distances.npy, rtl/ and metrics.json. Holes keep their rows and take no part."""
    point_rows, query_rows = valid_rows(points), valid_rows(queries)
    clouds = points[point_rows], queries[query_rows]
    grid, loss = choose_grid(*clouds, settings.k, step, max_loss)
    with writing_folder(folder, "knn", _RESULTS) as staged:
        rig = Rig.load(write_design(staged / "rtl", shape).folder, cache_dir() / "knn", shape, jobs=2)
        found, search = measure(rig, *clouds, settings, grid)
        indices = np.full((len(queries), settings.k), NO_NEIGHBOUR)
        distances = np.full(indices.shape, np.inf)
        indices[query_rows, : len(point_rows)] = point_rows[found.indices]
        distances[query_rows, : len(point_rows)] = np.sqrt(found.squared_distances) * grid.step
        np.save(staged / "indices.npy", indices)
        np.save(staged / "distances.npy", distances)
        search.grid_loss_percent = loss.percent
        search.save(staged / "metrics.json")
    return search
