"""One search through the RTL, judged by a k-d tree library."""

from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from gatewright.blocks.knn.clouds import Cloud
from gatewright.blocks.knn.fixed import to_fixed
from gatewright.blocks.knn.host import Rig
from gatewright.blocks.knn.reference import NOBODY, Integers, Neighbours
from gatewright.blocks.knn.settings import Settings
from gatewright.errors import GatewrightError


def measure(
    rig: Rig, points: Cloud, queries: Cloud, settings: Settings, step: float | None = None
) -> tuple[Neighbours, dict[str, Any]]:
    """The neighbours and their figures. `recall` is on the given coordinates, so it pays for rounding too."""
    pair = to_fixed(points, queries, step)
    found, cost = rig.run(pair.points, pair.queries, settings)
    true = exact_squared_distances(pair.points, pair.queries, settings.k)
    returned = found.squared_distances[:, : true.shape[1]]
    if settings.exact and not np.array_equal(returned, true):
        raise GatewrightError("In exact mode, the RTL's distances differ from those of SciPy's k-d tree.")
    return found, {
        "points": len(points),
        "queries": len(queries),
        **settings.model_dump(),
        "reach": settings.chosen_reach,
        "branches": settings.branches or rig.shape.branches,
        "channels": settings.channels or rig.shape.channels,
        "origin": pair.origin.tolist(),
        "step": pair.step,
        "total_cycles": cost.build_cycles + cost.search_cycles,
        **asdict(cost),
        "recall": recall(points, queries, found.indices),
        "fixed_point_recall": recall(pair.points, pair.queries, found.indices, true),
    }


def exact_squared_distances(points: Cloud | Integers, queries: Cloud | Integers, k: int) -> Any:
    """To the k nearest points, or to all if there are fewer; in the clouds' own number type."""
    # A k-d tree cannot split identical points, and more than k of them add nothing.
    distinct, copies = np.unique(points, axis=0, return_counts=True)
    kept: Any = np.repeat(distinct, np.minimum(copies, k), axis=0)
    _, nearest = KDTree(kept).query(queries, k=range(1, min(k, len(kept)) + 1))
    return np.sort(_squared_distances(kept, queries, nearest), axis=1)


def recall(points: Cloud | Integers, queries: Cloud | Integers, indices: Integers, true: Any = None) -> float:
    """The share of the true neighbours found. A point as near as the k-th counts as one of them."""
    if true is None:
        true = exact_squared_distances(points, queries, indices.shape[1])
    indices = indices[:, : true.shape[1]]
    return float(
        ((_squared_distances(points, queries, indices) <= true[:, -1:]) & (indices != NOBODY)).mean()
    )


def _squared_distances(points: Cloud | Integers, queries: Cloud | Integers, indices: Integers) -> Any:
    return np.square(points[indices] - queries[:, None]).sum(axis=2)
