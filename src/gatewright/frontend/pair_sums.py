"""A table over all pairs of two codes, as thresholds on one small weighted sum of them."""

from __future__ import annotations

import numpy as np

from gatewright.frontend.scalings import Ints


def staircase_of(keys: Ints, table: Ints) -> Ints | None:
    """The key at which each level above the table's lowest starts, if the table only rises with `keys`."""
    order = np.lexsort((-table.ravel(), keys.ravel()))
    levels = table.ravel()[order]
    if (np.diff(levels) < 0).any():
        return None
    return keys.ravel()[order][levels.searchsorted(np.arange(levels[0] + 1, levels[-1] + 1))]


def smallest_weights(table: Ints) -> tuple[int, int] | None:
    """The least positive `p` and `q` for which `table[a, b]` only rises with `p * a + q * b`, if any are.

    Each pair of entries that is out of order says on which side of `p / q` the answer lies, so this walks
    down the Stern-Brocot tree. The ratios that work lie between two with terms below the table's size, so the
    simplest of them has terms below twice that.
    """
    order = np.argsort(table, axis=None)
    a, b = np.unravel_index(order, table.shape)
    starts = np.flatnonzero(np.diff(table.ravel()[order], prepend=table.min() - 1))
    ends = [*starts[1:], table.size]
    below, above = np.array([0, 1]), np.array([1, 0])
    while max(weights := below + above) < 2 * max(table.shape):
        sums = weights[0] * a + weights[1] * b
        overlaps = np.maximum.reduceat(sums, starts)[:-1] - np.minimum.reduceat(sums, starts)[1:]
        if (overlaps < 0).all():
            return int(weights[0]), int(weights[1])
        level = int(overlaps.argmax())
        last = starts[level] + sums[starts[level] : ends[level]].argmax()
        first = starts[level + 1] + sums[starts[level + 1] : ends[level + 1]].argmin()
        if a[first] > a[last]:
            below = weights
        else:
            above = weights
    return None
