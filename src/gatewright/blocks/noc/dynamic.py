"""The mapper by dynamic programming.

Stage n places the n-th partition. What the later stages cost depends only on how full each tile is, and on
the tiles of the placed partitions that still have unplaced neighbours. That is the state, and only the
cheapest way to each is kept. The result is exact as long as all states are.
"""

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.noc.costs import Cost, Tiles

_WORK = 1 << 31  # bounds states * partitions^2 * tiles^2, and with it time and memory
_MOST_STATES = 1 << 16


def plan_tiles(cost: Cost, states: int | None = None) -> tuple[NDArray[np.int64], bool]:
    """Placements [state, partition] of the last stage, and whether the cheapest is the optimum.

    Beyond `states`, a stage keeps those whose cost so far, and at least to come, is lowest.
    """
    count, tiles = cost.partitions, cost.tiles
    states = states or int(np.clip(_WORK // (count * tiles) ** 2, 1, _MOST_STATES))
    strength = cost.affinity.sum(axis=0)[:-1, :-1]
    placed, exact = np.zeros(count, bool), True
    where, filled = np.zeros((1, count), np.int16), np.zeros((1, tiles), np.int16)
    spent, pull = np.zeros(1), cost.pull(np.zeros(count, np.int64), among=False)[None].astype(np.float32)
    for partition in _order(strength):
        placed[partition] = True
        neighbours = np.flatnonzero(~placed & (strength[partition] > 0))
        # [own tile, neighbour, the neighbour's tile]
        added = np.einsum("kq,ktu->tqu", cost.affinity[:, partition, neighbours], cost.distance[:, :-1, :-1])
        parent, tile = np.nonzero(filled < cost.leaves)
        spent = spent[parent] + pull[parent, partition, tile]
        others = np.setdiff1d(np.flatnonzero(~placed), neighbours)
        outlook = spent + _at_least(pull[:, others], filled == cost.leaves)[parent]
        where, filled = where[parent], filled[parent]
        where[:, partition] = tile
        filled[np.arange(len(tile)), tile] += 1
        frontier = placed & strength[:, ~placed].any(axis=1)
        kept = np.argsort(spent, kind="stable")
        if not placed.all():
            kept = kept[_first_of_each(np.hstack([where[:, frontier], filled])[kept])]
        if len(kept) > states:
            exact &= bool(placed.all())
            near = pull[:, neighbours][parent[kept]] + added.astype(np.float32)[tile[kept]]
            outlook = outlook[kept] + _at_least(near, filled[kept] == cost.leaves)
            kept = kept[np.argsort(outlook, kind="stable")[:states]]
        where, filled, spent, pull = where[kept], filled[kept], spent[kept], pull[parent[kept]]
        pull[:, neighbours] += added[tile[kept]]
    return where.astype(np.int64), exact


def _order(strength: NDArray[np.float64]) -> Tiles:
    """From the partition with most traffic on, always the one most tied to those before it."""
    order, tie = [], strength.sum(axis=1) * 1e-6
    for _ in strength:
        order.append(int(tie.argmax()))
        tie = tie + strength[order[-1]]
        tie[order[-1]] = -np.inf
    return np.array(order)


def _at_least(pull: NDArray[np.float32], full: NDArray[np.bool_]) -> NDArray[np.float32]:
    """For each state, the cost if every one of these partitions got its best tile with a free core."""
    return np.where(full[:, None], np.float32(np.inf), pull).min(axis=2).sum(axis=1)


def _first_of_each(rows: NDArray[np.int16]) -> NDArray[np.int64]:
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]
    return np.sort(np.unique(keys, return_index=True)[1])
