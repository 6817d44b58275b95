"""One search through the RTL, and its figures."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.knn.clouds import Cloud
from gatewright.blocks.knn.exact import exact_neighbours, ranked, recall
from gatewright.blocks.knn.grid import Grid
from gatewright.blocks.knn.host import Rig
from gatewright.blocks.knn.reference import Neighbours
from gatewright.blocks.knn.settings import Settings
from gatewright.errors import GatewrightError
from gatewright.records import Record


class Search(Settings, Record):
    """A search's settings as they were used, and what it came to."""

    points: int
    queries: int
    stray_points: int = 0
    stray_queries: int = 0
    """Those off the grid, which the host searched in place of the RTL."""
    origin: list[float]
    step: float
    grid_loss_percent: float | None = None
    total_cycles: int
    build_cycles: int
    search_cycles: int
    read_bytes: int
    written_bytes: int
    bursts: int
    candidates: float
    recall: float
    """On the given coordinates, so it pays for rounding too."""
    fixed_point_recall: float


def measure(
    rig: Rig, points: Cloud, queries: Cloud, settings: Settings, grid: Grid
) -> tuple[Neighbours, Search]:
    """Each query's k neighbours, or all points if there are fewer, with distances in the grid's steps."""
    snapped_points, snapped_queries = grid.snap(points), grid.snap(queries)
    held_points, held_queries = grid.holds(points), grid.holds(queries)
    fixed = snapped_points[held_points].astype(np.int64), snapped_queries[held_queries].astype(np.int64)
    answer, cost = rig.run(*fixed, settings)
    true = exact_neighbours(*fixed, settings.k)
    count = true.indices.shape[1]
    if settings.exact and not np.array_equal(answer.squared_distances[:, :count], true.squared_distances):
        raise GatewrightError("In exact mode, the RTL's distances differ from those of SciPy's k-d tree.")
    indices = np.flatnonzero(held_points)[answer.indices[:, :count]]
    found = _with_strays(snapped_points, snapped_queries, held_points, held_queries, indices, settings.k)
    return found, Search(
        **settings.as_used(rig.shape),
        points=len(points),
        queries=len(queries),
        stray_points=int(np.count_nonzero(~held_points)),
        stray_queries=int(np.count_nonzero(~held_queries)),
        origin=grid.origin.tolist(),
        step=grid.step,
        total_cycles=cost.build_cycles + cost.search_cycles,
        **asdict(cost),
        recall=recall(points, queries, found.indices),
        fixed_point_recall=recall(*fixed, answer.indices, true),
    )


def _with_strays(
    points: Cloud, queries: Cloud, held_points: NDArray, held_queries: NDArray, indices: NDArray, k: int
) -> Neighbours:
    """Complete the RTL's `indices` by exact searches among the stray points, and for the stray queries."""
    if len(strays := np.flatnonzero(~held_points)):
        nearest = exact_neighbours(points[strays], queries[held_queries], k)
        indices = ranked(points, queries[held_queries], np.hstack([indices, strays[nearest.indices]])).indices
    complete = np.empty((len(queries), min(k, len(points))), np.int64)
    complete[held_queries] = indices[:, :k]
    if not held_queries.all():
        complete[~held_queries] = exact_neighbours(points, queries[~held_queries], k).indices
    return ranked(points, queries, complete)
