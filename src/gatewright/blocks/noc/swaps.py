"""Improve a placement by exchanging cores, a pair at a time."""

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.noc.costs import Cost

_NOISE = 1e-12


def swap_cores(cost: Cost, start: NDArray[np.int64], moves: int) -> NDArray[np.int64]:
    """Make the best exchange until none gains, leaving at most `moves` partitions away from `start`."""
    count, cores = cost.partitions, cost.tiles * cost.leaves
    # Free cores take part as partitions without spikes.
    home = np.concatenate([start, np.setdiff1d(np.arange(cores), start)])
    affinity = np.pad(cost.affinity[:, :-1, :-1], [(0, 0), (0, cores - count), (0, cores - count)])
    excess = cost.distance - cost.distance[:, :1, :1]
    core, real = home.copy(), np.arange(cores) < count
    while True:
        tile = core // cost.leaves
        there = np.pad(cost.pull(tile[:count]), [(0, cores - count), (0, 0)])[:, tile]
        change = there - there.diagonal()[:, None] + (affinity * excess[:, tile][:, :, tile]).sum(axis=0)
        away = ((core != home[:, None]) & real[:, None]).astype(int)
        leaving = away - away.diagonal()[:, None]
        change = np.where(away.trace() + leaving + leaving.T <= moves, change + change.T, 0)
        first, second = np.unravel_index(change.argmin(), change.shape)
        if change[first, second] > -_NOISE:
            return core[:count]
        core[[first, second]] = core[[second, first]]
