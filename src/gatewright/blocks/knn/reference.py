"""The bit-exact model: the octree, the groups of queries, and the neighbours that the RTL must return."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.knn.settings import COORDINATE_BITS, LINE_SLOTS, MAX_COORDINATE, MAX_POINTS, Settings

Integers = NDArray[np.int64]
NO_NEIGHBOUR = -1
"""The index and the squared distance of a neighbour that the cloud is too small to have."""
_OCTANT_BITS = np.arange(8)[:, None] >> np.arange(3) & 1
_GROUPS_AT_ONCE = 64


@dataclass(frozen=True)
class Octree:
    """Node 0 is the root. The points of a node are order[start : start + count]; a leaf's are by index."""

    points: Integers
    order: Integers
    start: Integers
    count: Integers
    children: Integers
    """By node and octant; -1 for an empty octant, and for all of a leaf's."""

    @property
    def inner(self) -> NDArray[np.bool_]:
        return self.children.max(axis=1) >= 0


@dataclass(frozen=True)
class Neighbours:
    """[queries, k], nearest first, and by index where distances tie."""

    indices: Integers
    squared_distances: NDArray


def build_octree(points: Integers, leaf_points: int) -> Octree:
    """The root is always split; any other node if it has over `leaf_points` and more than one position."""
    order = np.arange(len(points))
    nodes = [(0, len(points), COORDINATE_BITS - 1)]
    children = []
    for number, (start, count, level) in enumerate(nodes):
        row = [-1] * 8
        if number == 0 or count > leaf_points:
            members = order[start : start + count]
            octants = (points[members] >> level & 1) @ (1, 2, 4)
            members[:] = members[np.argsort(octants, kind="stable")]
            for octant, size in enumerate(np.bincount(octants, minlength=8).tolist()):
                if size:
                    # Among identical points only those of lowest index can be anyone's neighbours.
                    row[octant] = len(nodes)
                    nodes.append((start, size if level else min(size, leaf_points), level - 1))
                start += size
        children.append(row)
    starts, counts, _ = np.array(nodes).T
    return Octree(points, order, starts, counts, np.array(children))


def group_starts(queries: Integers, settings: Settings) -> Integers:
    """Where each group begins, which is at its keyframe, and then the number of queries."""
    chunk, largest, span = settings.chunk_lines * LINE_SLOTS, settings.largest_group, settings.span
    starts, keyframe = [0], queries[0].tolist()
    for number, query in enumerate(queries[1:].tolist(), start=1):
        near = all(abs(ours - its) <= span for ours, its in zip(query, keyframe, strict=True))
        if not near or number % chunk == 0 or number - starts[-1] == largest:
            starts.append(number)
            keyframe = query
    return np.array([*starts, len(queries)])


def search(tree: Octree, queries: Integers, settings: Settings) -> tuple[Neighbours, float]:
    """The neighbours, and the mean number of points that a query is measured against in the first sweep."""
    found, candidates = _sweep(tree, queries, settings, None)
    if settings.exact:
        last = found.squared_distances[:, -1]
        radii = np.where(last == NO_NEIGHBOUR, MAX_COORDINATE, np.sqrt(np.abs(last)).astype(np.int64) + 1)
        found, _ = _sweep(tree, queries, settings, radii)
    return found, candidates


def _sweep(
    tree: Octree, queries: Integers, settings: Settings, radii: Integers | None
) -> tuple[Neighbours, float]:
    keys = np.full((len(queries), settings.k), NO_NEIGHBOUR)
    measured = 0
    for group, leaves in _leaves_by_group(tree, queries, settings, radii):
        spans = zip(tree.start[leaves].tolist(), tree.count[leaves].tolist(), strict=True)
        candidates = np.concatenate([tree.order[start : start + count] for start, count in spans])
        offsets = queries[group, None] - tree.points[candidates]
        squared = np.einsum("qca,qca->qc", offsets, offsets)
        ranked = np.sort(squared * MAX_POINTS + candidates)[:, : settings.k]
        keys[group, : ranked.shape[1]] = ranked
        measured += len(ranked) * len(candidates)
    indices = np.where(keys == NO_NEIGHBOUR, NO_NEIGHBOUR, keys % MAX_POINTS)
    return Neighbours(indices, keys // MAX_POINTS), measured / len(queries)


def _leaves_by_group(
    tree: Octree, queries: Integers, settings: Settings, radii: Integers | None
) -> Iterator[tuple[slice, Integers]]:
    """Each group's queries, and the leaves that any of them enters."""
    starts, inner = group_starts(queries, settings), tree.inner
    for first in range(0, len(starts) - 1, _GROUPS_AT_ONCE):
        bounds = starts[first : first + _GROUPS_AT_ONCE + 1]
        reached = np.zeros((len(bounds) - 1, len(inner)), bool)
        # One row for each query and node that it has entered, all at the same level.
        query = np.arange(bounds[0], bounds[-1])
        node, corner = np.zeros_like(query), np.zeros((len(query), 3), np.int64)
        for level in reversed(range(COORDINATE_BITS)):
            children = tree.children[node]
            if radii is None:
                crowding = (np.frexp(tree.count[node])[1] - 1) // 2
                margin = (settings.chosen_reach << level) >> (3 + crowding.astype(np.int64))
            else:
                margin = radii[query]
            beyond = queries[query] - (corner + (1 << level))
            lower, upper = beyond < margin[:, None], beyond >= -margin[:, None]
            entered = np.where(_OCTANT_BITS, upper[:, None], lower[:, None]).all(axis=2) & (children >= 0)
            if radii is None:
                starved = ~(entered & (tree.count[children] >= settings.k)).any(axis=1)
                entered[starved] = children[starved] >= 0
            row, octant = np.nonzero(entered)
            query, node = query[row], children[row, octant]
            corner = corner[row] + (_OCTANT_BITS[octant] << level)
            deeper = inner[node]
            reached[np.searchsorted(bounds, query[~deeper], side="right") - 1, node[~deeper]] = True
            query, node, corner = query[deeper], node[deeper], corner[deeper]
            if not len(query):
                break
        for (start, end), leaves in zip(pairwise(bounds.tolist()), reached, strict=True):
            yield slice(start, end), np.flatnonzero(leaves)
