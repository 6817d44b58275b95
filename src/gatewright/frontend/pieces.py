"""Where a function that is not monotonic changes its level, found by halving ranges of codes.

Interval arithmetic bounds the function over a range. If both bounds round to one level, the range is a piece;
if not, its halves are tried. Float64 with a margin settles nearly all, and rationals settle the rest.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.exact import rational
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.network import Ints
from gatewright.frontend.value import Value

_MOST_OPEN_RANGES = 2**21


class Pieces(NamedTuple):
    """Both are [channel, piece]. A channel with fewer repeats its last level, beyond its highest code."""

    starts: Ints
    levels: Ints

    @property
    def are_monotonic(self) -> bool:
        changes = np.diff(self.levels)
        return bool(((changes >= 0).all(axis=1) | (changes <= 0).all(axis=1)).all())


def find_pieces(value: Value, high: Ints, level_of: Callable[[NDArray], Ints]) -> Pieces:
    """`high` is each channel's highest code."""

    def levels(ranges: Ints, exact: bool) -> tuple[Ints, Ints]:
        channels, first, last = ranges
        start, end = (rational(codes) if exact else codes.astype(np.float64) for codes in (first, last))
        least, most = value.bounds(start, end, channels)
        return level_of(least), level_of(most)

    # The rows are each range's channel, first code and last code.
    ranges = np.stack([np.arange(len(high)), np.zeros_like(high), high])
    settled, too_close = [], []
    for exact in (False, True):
        while ranges.size:
            if ranges.shape[1] > _MOST_OPEN_RANGES:
                raise UnsupportedError(
                    "the function before it changes its level too often",
                    "Put a quantiser of at most 10 bits before that function",
                )
            least, most = levels(ranges, exact)
            settled.append(np.vstack([ranges[:2], least])[:, least == most])
            ranges = ranges[:, least != most]
            if not exact:
                # Halving does not help where even the range's ends lie within the margin of a boundary.
                unsure = [np.not_equal(*levels(ranges[[0, end, end]], exact)) for end in (1, 2)]
                too_close.append(ranges[:, unsure[0] & unsure[1]])
                ranges = ranges[:, ~(unsure[0] & unsure[1])]
            ranges = _halves(ranges)
        ranges = np.hstack(too_close)
    return _by_channel(np.hstack(settled), high)


def _halves(ranges: Ints) -> Ints:
    channels, first, last = ranges
    middle = (first + last) // 2
    return np.hstack([[channels, first, middle], [channels, middle + 1, last]])


def _by_channel(settled: Ints, high: Ints) -> Pieces:
    """From the channel, first code and level of each range, with neighbours of one level merged."""
    channels, starts, levels = settled[:, np.lexsort(settled[1::-1])]
    is_new = (starts == 0) | (levels != np.roll(levels, 1))
    channels, starts, levels = channels[is_new], starts[is_new], levels[is_new]
    counts = np.bincount(channels)
    numbers = np.arange(counts.max())
    rows = (np.cumsum(counts) - counts)[:, None] + np.minimum(numbers, counts[:, None] - 1)
    return Pieces(np.where(numbers < counts[:, None], starts[rows], high[:, None] + 1), levels[rows])
