"""The mapper by integer linear programming, on SciPy's HiGHS.

A binary variable puts a partition on a tile: each partition on one, and no more on a tile than it has cores.
Each pair with traffic has a variable for being on different tiles, and one for each border between columns
or rows that lies between them. Spike hops are linear in those.
"""

import itertools
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import LinearConstraint, OptimizeResult, milp

from gatewright.blocks.noc.costs import Cost, Tiles
from gatewright.blocks.noc.topology import Topology

_WHOLE = 64  # most binary variables of a programme that is solved whole
_WINDOW_CORES = 8
_NODES = 20_000
_SCALE = 1e4  # keeps the objective well above the solver's tolerances


def solve_tiles(cost: Cost, topology: Topology, start: Tiles, seconds: float) -> tuple[Tiles, float]:
    """A placement no worse than `start`, and a bound that none can beat. `cost` is spike hops alone.

    A small programme is solved whole. A large one gets its bound from the linear relaxation, and is solved
    for a few tiles at a time with the rest held fixed, until no such window gains or the time is up.
    """
    deadline, every = time.monotonic() + seconds, np.arange(cost.tiles)
    whole = cost.partitions * cost.tiles <= _WHOLE
    best, bound = _solve(cost, topology, start, every, seconds if whole else seconds / 2, relaxed=not whole)
    size = max(2, _WINDOW_CORES // cost.leaves)
    windows = [] if whole else _windows(topology, size)
    unchanged = 0
    for window in itertools.cycle(windows):
        if unchanged == len(windows) or (left := deadline - time.monotonic()) <= 0:
            break
        better, _ = _solve(cost, topology, best, window, left)
        unchanged = unchanged + 1 if better is best else 0
        best = better
    return best, bound


def _windows(topology: Topology, size: int) -> list[NDArray[np.int64]]:
    """Two tiles at most two steps apart, and the tiles nearest to them."""
    cores = np.arange(0, topology.cores, topology.leaves)
    distance = topology.mesh_distance[np.ix_(cores, cores)]
    found = set()
    for pair in np.argwhere(np.triu(distance <= 2, 1)):
        nearness = distance[pair].sum(axis=0)
        nearness[pair] = -1
        found.add(tuple(sorted(np.argsort(nearness, kind="stable")[:size])))
    return [np.array(window) for window in sorted(found)]


def _solve(
    cost: Cost,
    topology: Topology,
    start: Tiles,
    tiles: NDArray[np.int64],
    seconds: float,
    relaxed: bool = False,
) -> tuple[Tiles, float]:
    """Place anew the partitions on `tiles`. Returns `start` itself unless that gains."""
    is_free = np.isin(start, tiles)
    free = np.flatnonzero(is_free)
    if not len(free):
        return start, 0.0
    affinity = cost.affinity[0][np.ix_(free, free)]
    first, second = np.nonzero(np.triu(affinity))
    weight, borders = affinity[first, second], _borders(topology, tiles)
    tree_hops = 2 if topology.tree else 0  # two tree routers more, besides a mesh router for each border
    objective = [cost.pull(start, ~is_free)[np.ix_(free, tiles)].ravel(), weight * tree_hops]
    objective.append(weight.repeat(len(borders)))
    binary = np.arange(sum(map(len, objective))) < len(objective[0])
    result: OptimizeResult = milp(
        np.concatenate(objective) * _SCALE,
        constraints=_constraints(len(free), len(tiles), first, second, borders, cost.leaves),
        integrality=binary & (not relaxed),
        bounds=(0, 1),
        options={"time_limit": seconds, "node_limit": _NODES, "mip_rel_gap": 0},
    )
    bound = (result.fun if result.success else None) if relaxed else result.mip_dual_bound
    bound = weight.sum() + max(0.0, bound or 0.0) / _SCALE
    if relaxed or result.x is None:
        return start, bound
    found = start.copy()
    found[free] = tiles[result.x[binary].reshape(len(free), -1).argmax(axis=1)]
    return found if cost.total(found) < cost.total(start) - 1e-12 else start, bound


def _borders(topology: Topology, tiles: NDArray[np.int64]) -> NDArray[np.float64]:
    """[border, tile]: whether the tile lies before it."""
    axes = np.divmod(tiles, topology.columns)
    rows = [axis <= line for axis in axes for line in range(axis.min(), axis.max())]
    return np.array(rows, float).reshape(-1, len(tiles))


def _constraints(
    count: int, tiles: int, first: Tiles, second: Tiles, borders: NDArray[np.float64], leaves: int
) -> LinearConstraint:
    """Over the variables: on [partition, tile], apart [pair], and between [pair, border]."""
    partitions, pairs = sparse.eye_array(count, format="csr"), sparse.eye_array(len(first))
    difference = partitions[first] - partitions[second]
    across, between = sparse.kron(difference, borders), sparse.eye_array(len(first) * len(borders))
    ends = (partitions[first] + partitions[second]).T
    each_tile = sparse.kron(pairs, np.ones((tiles, 1)))
    rows: list[tuple[Any, Any, Any]] = [
        ([sparse.kron(partitions, np.ones((1, tiles))), None, None], 1, 1),
        ([sparse.kron(np.ones((1, count)), sparse.eye_array(tiles)), None, None], 0, leaves),
        ([sparse.kron(difference, sparse.eye_array(tiles)), -each_tile, None], -np.inf, 0),
        ([across, None, -between], -np.inf, 0),
        ([-across, None, -between], -np.inf, 0),
        # Implied for whole numbers, but they are what gives the relaxation a bound: a pair that is apart
        # has a border between it, and only so many of a partition's neighbours can share its tile.
        ([None, pairs, -sparse.kron(pairs, np.ones((1, len(borders))))], -np.inf, 0),
        ([None, ends, None], ends.sum(axis=1) - (leaves - 1), np.inf),
    ]
    grid, lows, highs = zip(*rows, strict=True)
    heights = [next(block for block in blocks if block is not None).shape[0] for blocks in grid]
    low, high = (np.concatenate(list(map(np.broadcast_to, bounds, heights))) for bounds in (lows, highs))
    return LinearConstraint(sparse.block_array(list(grid), format="csr"), low, high)
