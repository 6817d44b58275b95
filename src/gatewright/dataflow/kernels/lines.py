"""Fits a multiply-and-shift to a staircase, and proves the two equal.

Both are monotonic, so they agree on every input if they agree on both sides of every threshold.
That is checked in exact integers.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.exact import repeat
from gatewright.frontend.network import Ints, bits_for

MAX_SHORT_SUM_BITS = 61
_MAX_LONG_SUM_BITS = 110
_MOST_LEVELS_KEPT_SHORT = 255
"""So few thresholds cost less than a product beyond 64 bits."""
_TIE_BITS = (0, 12, 44)
"""No ties; ties of a slope such as 1/6, which a product only comes near; ties of a power of two."""


@dataclass(frozen=True)
class Lines:
    """The parameters of gw_rescale. Arrays are [channel, piece], or [channel] for `knee` and `odd`."""

    gain: Ints
    bias: Ints
    low: Ints
    high: Ints
    knee: Ints
    odd: Ints
    shift: int
    tie_bits: int
    sum_bits: int

    def shifted(self, offsets: Ints) -> Lines:
        """For inputs that are `offsets` too high. The channels repeat to be as many."""
        arrays = {k: repeat(v, len(offsets)) for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        arrays["bias"] = arrays["bias"] - arrays["gain"] * offsets[:, None]
        arrays["knee"] = arrays["knee"] + offsets
        return replace(self, **arrays)  # type: ignore[arg-type]


@dataclass(frozen=True)
class _Limits:
    """For each line and level: the line must reach the level at `x`, and must not at `x - 1`."""

    x: Ints
    levels: Ints
    reaches: NDArray[np.bool_]
    misses: NDArray[np.bool_]
    long: bool
    """Whether the product may pass 64 bits: extended floats then find it, and Python integers prove it."""


def fit_lines(thresholds: Ints, x_high: Ints, ends: Ints, corner: Ints) -> Lines | None:
    """`thresholds` is [channel, level - 1]. `ends` [channel, 2] are the format's lowest and highest level,
    and `corner` is the level after which a second line may start."""
    levels = np.arange(1, thresholds.shape[1] + 1)
    reached = np.stack([(thresholds == 0).sum(axis=1), (thresholds <= x_high[:, None]).sum(axis=1)], axis=1)
    # An exact line needs about twice its input's bits after the point.
    likely_bits = 2 * bits_for(x_high.max()) + bits_for(len(levels))
    long = len(levels) > _MOST_LEVELS_KEPT_SHORT and likely_bits > MAX_SHORT_SUM_BITS
    # Clamps that are the same in every channel cost less, so they come first.
    for pieces, tie_bits, (low, high) in product((1, 2), _TIE_BITS, (ends.T, reached.T)):
        middle = np.clip(corner, low, np.maximum(low, high - 1))
        knee = np.where(
            high > low, thresholds[np.arange(len(middle)), np.minimum(middle, len(levels) - 1)], x_high + 1
        )
        bounds = [(low, high, x_high * 0, x_high)] if pieces == 1 else [
            (low, middle, x_high * 0, knee - 1), (np.minimum(middle + 1, high), high, knee, x_high)
        ]  # fmt: skip
        low, high, first, last = (np.stack(side, axis=1)[..., None] for side in zip(*bounds, strict=True))
        x, inside = thresholds[:, None, :], (levels > low) & (levels <= high)
        limits = _Limits(x, levels, inside & (x <= last), inside & (x > first), long)
        if found := _fit(limits, tie_bits, int(x_high.max())):
            gain, bias, odd, shift = found
            extreme = int(np.abs([bias, bias + gain * x_high[:, None]]).max())
            sum_bits = max(bits_for(extreme), shift + bits_for(len(levels))) + 1
            if sum_bits <= MAX_SHORT_SUM_BITS:
                gain, bias = gain.astype(np.int64), bias.astype(np.int64)
            return Lines(
                gain, bias, low[..., 0], high[..., 0], knee, odd, shift, min(tie_bits, shift), sum_bits
            )
    return None


def _fit(limits: _Limits, tie_bits: int, x_high: int) -> tuple[Ints, Ints, Ints, int] | None:
    tried = [
        _slopes(limits, (limits.levels % 2 == odd) * 2.0**-tie_bits * (tie_bits > 0))
        for odd in (1, 0)[: 1 + (tie_bits > 0)]
    ]
    slopes, slacks = (np.stack(arrays) for arrays in zip(*tried, strict=True))
    choice = (slacks.min(axis=2) < np.minimum(slacks.min(axis=2).max(axis=0), 0)).argmin(axis=0)
    if tie_bits > 0:
        # Where floating point cannot tell the two parities apart, the wider margin decides.
        choice = np.where(slacks[0].min(axis=1) > 0, 0, choice)
    slope, slack = (array[choice, np.arange(len(choice))] for array in (slopes, slacks))
    if slack.min() < -1e-9:
        return None
    odd = 1 - choice
    most = _MAX_LONG_SUM_BITS if limits.long else MAX_SHORT_SUM_BITS
    too_few, enough = -1, most - 2 - bits_for(max(int(slope.max() * x_high) + 1, len(limits.levels)))
    best = _whole_lines(limits, slope, odd, tie_bits, enough) if enough >= 0 else None
    while best and enough - too_few > 1:
        shift = (too_few + enough) // 2
        found = _whole_lines(limits, slope, odd, tie_bits, shift)
        too_few, enough, best = (too_few, shift, found) if found else (shift, enough, best)
    return best and (*best, odd, enough)


def _slopes(limits: _Limits, margins: NDArray) -> tuple[NDArray, NDArray]:
    """A slope for each line that leaves room for its bias, if any does, and that room."""
    real: type[np.floating] = np.longdouble if limits.long else np.float64
    needs = np.where(limits.reaches, limits.levels + margins, -1e30).astype(real)
    allows = np.where(limits.misses, limits.levels + margins, 1e30).astype(real)
    x = np.broadcast_to(limits.x, needs.shape).astype(real)
    low, high = np.zeros(needs.shape[:2], real), np.full(needs.shape[:2], 2.0 * len(limits.levels) + 2, real)
    for _ in range(100 if limits.long else 62):
        slope = (low + high) / 2
        line = slope[..., None] * x
        floors, ceilings = needs - line, allows - line
        floor_at, ceiling_at = floors.argmax(axis=2)[..., None], ceilings.argmin(axis=2)[..., None]
        room = (np.take_along_axis(ceilings, ceiling_at, 2) - np.take_along_axis(floors, floor_at, 2))[
            ..., 0
        ] + slope
        # The room is concave in the slope. Once there is plenty, a smaller slope saves multiplier bits.
        growing = (np.take_along_axis(x, floor_at, 2) - np.take_along_axis(x, ceiling_at, 2))[..., 0] + 1 > 0
        steeper = growing & (room < slope / 4)
        low, high = np.where(steeper, slope, low), np.where(steeper, high, slope)
    return slope, room


def _whole_lines(
    limits: _Limits, slope: NDArray, odd: Ints, tie_bits: int, shift: int
) -> tuple[Ints, Ints] | None:
    """Whole gains and biases that meet every limit at this shift. This is the proof."""
    tie = 2 ** (shift - min(tie_bits, shift)) * (min(tie_bits, shift) > 0)
    kind, beyond = (object, 2 ** (_MAX_LONG_SUM_BITS + 2)) if limits.long else (np.int64, 2**62)
    targets = (limits.levels.astype(kind) << shift) + (limits.levels % 2 == odd[:, None, None]).astype(
        kind
    ) * tie
    gain, bias = np.zeros((2, *slope.shape), kind)
    fitted = np.zeros(slope.shape, bool)
    for rounded in (np.ceil, np.floor):
        tried = np.frompyfunc(int, 1, 1)(rounded(slope * 2.0**shift)).astype(kind)
        line = tried[..., None] * limits.x
        gaps = targets - line
        least = gaps.max(axis=2, where=limits.reaches, initial=-beyond)
        most = gaps.min(axis=2, where=limits.misses, initial=beyond) + tried - 1
        better = (least <= most) & ~fitted
        gain, bias = (
            np.where(better, tried, gain),
            np.where(better, np.minimum(np.maximum(least, 0), most), bias),
        )
        fitted |= better
        if fitted.all():
            return gain, bias
    return None
