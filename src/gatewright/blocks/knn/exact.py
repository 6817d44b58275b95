"""Exact neighbours by SciPy's k-d tree: the yardstick for the RTL and for the grid."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from gatewright.blocks.knn.reference import NO_NEIGHBOUR, Integers, Neighbours


def exact_neighbours(points: NDArray, queries: NDArray, k: int) -> Neighbours:
    """The k nearest points, or all if there are fewer."""
    # A k-d tree cannot split identical points, and those past the first k add nothing.
    order = np.lexsort(points.T)
    repeated = (points[order[k:]] == points[order[:-k]]).all(axis=1)
    kept = np.concatenate([order[:k], order[k:][~repeated]])
    _, nearest = KDTree(points[kept]).query(queries, k=range(1, min(k, len(kept)) + 1))
    return ranked(points, queries, kept[nearest])


def ranked(points: NDArray, queries: NDArray, indices: Integers) -> Neighbours:
    """Each query's candidates in order of distance, and then of index."""
    squared = squared_distances(points, queries, indices)
    order = np.lexsort((indices, squared))
    return Neighbours(np.take_along_axis(indices, order, 1), np.take_along_axis(squared, order, 1))


def recall(points: NDArray, queries: NDArray, indices: Integers, true: Neighbours | None = None) -> float:
    """The share of `indices` that are true neighbours. A point as near as the last one counts as one."""
    true = true or exact_neighbours(points, queries, indices.shape[1])
    indices = indices[:, : len(points)]
    farthest = true.squared_distances[:, indices.shape[1] - 1, None]
    return float(
        np.mean((squared_distances(points, queries, indices) <= farthest) & (indices != NO_NEIGHBOUR))
    )


def squared_distances(points: NDArray, queries: NDArray, indices: Integers) -> NDArray:
    return np.square(points[indices] - queries[:, None]).sum(axis=2)
