"""Fits a multiply-and-shift to an activation's thresholds, and proves the two equal.

Both are monotonic, so they agree on every input if they agree on both sides of every threshold. That is
checked in exact integers. docs/internals/compiler.md has a worked example.

Hardware takes lines in two formats: `Lines` are as narrow as a layer allows, for a multiplier that is built
for it, and `FixedLines` have the field widths of the engine's one requantiser.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.exact import repeat
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.network import Activation, Ints, bits_for

MAX_SHORT_SUM_BITS = 61
_MAX_LONG_SUM_BITS = 110
_MOST_LEVELS_KEPT_SHORT = 255
"""So few thresholds cost less than a product beyond 64 bits."""
_TIE_BITS = (0, 12, 44)
"""No ties; ties of a slope such as 1/6, which a product only comes near; ties of a power of two."""
_FLOAT32_TIE_BITS = 17
"""A product from 64 to 128 that lies so near a tie becomes one in float32."""
_OTHER_CORNERS = np.arange(8)
"""In eighths of the way from the level of zero to the highest."""
# The format of FixedLines. A line through 255 thresholds needs about 16 more bits of gain than the gaps
# between them have, so these 34 cover gaps of thousands.
LEAST_SHIFT, SHIFT_STEP, TIE_BITS, X_BITS = 24, 4, 16, 25
_GAIN_BITS, _SHIFTS = 34, 8


class _BiasRange(NamedTuple):
    """The biases `least <= bias < limit` that suit a gain."""

    least: NDArray
    limit: NDArray
    growth: NDArray
    """How much the range widens for each unit of gain. Its width is concave, so bisection can follow this."""


def _bias_range(
    gain: NDArray, reach: NDArray, floors: NDArray, miss: NDArray, ceilings: NDArray
) -> _BiasRange:
    """For lines that must attain `floors` at the inputs `reach`, and stay below `ceilings` at `miss`."""
    least, limit = floors - gain[..., None] * reach, ceilings - gain[..., None] * miss
    floor_at, ceiling_at = least.argmax(axis=-1, keepdims=True), limit.argmin(axis=-1, keepdims=True)

    def taken(values: NDArray, at: NDArray) -> NDArray:
        return np.take_along_axis(values, at, -1)[..., 0]

    growth = taken(reach, floor_at) - taken(miss, ceiling_at)
    return _BiasRange(taken(least, floor_at), taken(limit, ceiling_at), growth)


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
    low: Ints
    high: Ints
    knee: Ints
    """As in `Lines`."""


def fit_lines(thresholds: Ints, x_high: Ints, ends: Ints, corner: Ints) -> Lines | None:
    """`thresholds` is [channel, level - 1]. `ends` [channel, 2] are the format's lowest and highest level,
    and `corner` is the level after which a second line may start."""
    levels = np.arange(1, thresholds.shape[1] + 1)
    reached = np.stack([(thresholds == 0).sum(axis=1), (thresholds <= x_high[:, None]).sum(axis=1)], axis=1)
    # An exact line needs about twice its input's bits after the point.
    likely_bits = 2 * bits_for(x_high.max()) + bits_for(len(levels))
    long = len(levels) > _MOST_LEVELS_KEPT_SHORT and likely_bits > MAX_SHORT_SUM_BITS
    # Clamps that are the same in every channel cost less, so they come first.
    for middle, tie_bits, clamps in product((None, corner), _TIE_BITS, (ends, reached)):
        if found := _fit_pieces(_cut(thresholds, x_high, clamps, middle, long), tie_bits, x_high):
            return found
    _, room = _slopes(_cut(thresholds, x_high, ends, None, long), np.zeros(1))
    if room.min() < -(2.0 ** (2 - _FLOAT32_TIE_BITS)):
        return None
    # Only rounding in float32 bends a line so little. Its ties widen with the level, and two lines with ties
    # of one width mostly pass them, if each channel may choose where they meet.
    middles = corner + (reached[:, 1] - corner) * _OTHER_CORNERS[:, None] // 8
    rooms = [
        _roomiest(_cut(thresholds, x_high, ends, middle, long), _FLOAT32_TIE_BITS)[1].min(axis=1)
        for middle in middles
    ]
    middle = middles[np.argmax(rooms, axis=0), np.arange(len(corner))]
    return _fit_pieces(_cut(thresholds, x_high, ends, middle, long), _FLOAT32_TIE_BITS, x_high)


def _cut(thresholds: Ints, x_high: Ints, clamps: Ints, middle: Ints | None, long: bool) -> _Limits:
    """For one line between the `clamps`, or for two, of which the first ends at the level `middle`."""
    levels, (low, high), zero = np.arange(1, thresholds.shape[1] + 1), clamps.T, np.zeros_like(x_high)
    # Each piece's lowest and highest level, and its first and last input.
    bounds, knee = [(low, high, zero, x_high)], zero
    if middle is not None:
        middle = np.clip(middle, low, np.maximum(low, high - 1))
        at_middle = thresholds[np.arange(len(middle)), np.minimum(middle, len(levels) - 1)]
        knee = np.where(high > low, at_middle, x_high + 1)
        bounds = [(low, middle, zero, knee - 1), (np.minimum(middle + 1, high), high, knee, x_high)]
    low, high, first, last = (np.stack(side, axis=1)[..., None] for side in zip(*bounds, strict=True))
    x, inside = thresholds[:, None, :], (levels > low) & (levels <= high)
    reaches, misses = inside & (x <= last), inside & (x > first)
    return _Limits(x, levels, reaches, misses, long, low[..., 0], high[..., 0], knee)


def _fit_pieces(limits: _Limits, tie_bits: int, x_high: Ints) -> Lines | None:
    if not (found := _fit(limits, tie_bits, int(x_high.max()))):
        return None
    gain, bias, odd, shift = found
    extreme = int(np.abs([bias, bias + gain * x_high[:, None]]).max())
    sum_bits = max(bits_for(extreme), shift + bits_for(len(limits.levels))) + 1
    if sum_bits <= MAX_SHORT_SUM_BITS:
        gain, bias = gain.astype(np.int64), bias.astype(np.int64)
    return Lines(gain, bias, limits.low, limits.high, limits.knee, odd, shift, min(tie_bits, shift), sum_bits)


def _roomiest(limits: _Limits, tie_bits: int) -> tuple[NDArray, NDArray, Ints]:
    """Each line's slope and the room for its bias, and the parity of the levels at which ties step down."""
    if tie_bits:
        margins = [np.where(limits.levels % 2 == odd, 2.0**-tie_bits, 0.0) for odd in (1, 0)]
    else:
        margins = [np.zeros(len(limits.levels))]
    tried = [_slopes(limits, margin) for margin in margins]
    slopes, slacks = (np.stack(arrays) for arrays in zip(*tried, strict=True))
    # Each channel takes the first parity that leaves all its pieces room, or else the one that lacks least.
    tightest = slacks.min(axis=2)
    choice = (tightest >= np.minimum(tightest.max(axis=0), 0)).argmax(axis=0)
    slope, slack = (array[choice, np.arange(len(choice))] for array in (slopes, slacks))
    return slope, slack, 1 - choice


def _fit(limits: _Limits, tie_bits: int, x_high: int) -> tuple[Ints, Ints, Ints, int] | None:
    """Gains, biases, the parities of ties, and the shortest shift that works."""
    slope, slack, odd = _roomiest(limits, tie_bits)
    if slack.min() < -1e-9:
        return None
    most = _MAX_LONG_SUM_BITS if limits.long else MAX_SHORT_SUM_BITS
    too_few, enough = -1, most - 2 - bits_for(max(int(slope.max() * x_high) + 1, len(limits.levels)))
    best = _whole_lines(limits, slope, odd, tie_bits, enough) if enough >= 0 else None
    while best and enough - too_few > 1:
        shift = (too_few + enough) // 2
        found = _whole_lines(limits, slope, odd, tie_bits, shift)
        if found:
            enough, best = shift, found
        else:
            too_few = shift
    return (*best, odd, enough) if best else None


def _slopes(limits: _Limits, margins: NDArray) -> tuple[NDArray, NDArray]:
    """A slope for each line that leaves room for its bias, if any does, and that room."""
    real: type[np.floating] = np.longdouble if limits.long else np.float64
    needs = np.where(limits.reaches, limits.levels + margins, -1e30).astype(real)
    allows = np.where(limits.misses, limits.levels + margins, 1e30).astype(real)
    x = np.broadcast_to(limits.x, needs.shape).astype(real)
    low, high = np.zeros(needs.shape[:2], real), np.full(needs.shape[:2], 2.0 * len(limits.levels) + 2, real)
    for _ in range(100 if limits.long else 62):
        slope = (low + high) / 2
        biases = _bias_range(slope, x, needs, x, allows)
        # A level is missed one input before `x`, where the line is lower by its slope.
        room = biases.limit - biases.least + slope
        # Once there is plenty of room, a smaller slope saves multiplier bits.
        steeper = (biases.growth + 1 > 0) & (room < slope / 4)
        low, high = np.where(steeper, slope, low), np.where(steeper, high, slope)
    return slope, room


def _whole_lines(
    limits: _Limits, slope: NDArray, odd: Ints, tie_bits: int, shift: int
) -> tuple[Ints, Ints] | None:
    """Whole gains and biases that meet every limit at this shift. This is the proof."""
    tie = 2 ** max(shift - tie_bits, 0) if tie_bits and shift else 0
    kind, beyond = (object, 2 ** (_MAX_LONG_SUM_BITS + 2)) if limits.long else (np.int64, 2**62)
    has_ties = limits.levels % 2 == odd[:, None, None]
    targets = (limits.levels.astype(kind) << shift) + has_ties.astype(kind) * tie
    floors, ceilings = np.where(limits.reaches, targets, -beyond), np.where(limits.misses, targets, beyond)
    gain, bias = np.zeros((2, *slope.shape), kind)
    fitted = np.zeros(slope.shape, bool)
    for rounded in (np.ceil, np.floor):
        tried = np.frompyfunc(int, 1, 1)(rounded(slope * 2.0**shift)).astype(kind)
        least, limit, _ = _bias_range(tried, limits.x, floors, limits.x - 1, ceilings)
        better = (least < limit) & ~fitted
        gain = np.where(better, tried, gain)
        bias = np.where(better, np.minimum(np.maximum(least, 0), limit - 1), bias)
        fitted |= better
        if fitted.all():
            return gain, bias
    return None


@dataclass(frozen=True)
class FixedLines:
    """The fields of `line_t`, by channel, for sums of weights times codes."""

    offset: Ints
    gain: Ints
    bias: Ints
    shift: Ints
    falling: Ints
    ties: Ints
    odd: Ints
    low: Ints
    span: Ints


def fit_activation(activation: Activation, bias: Ints, high: Ints) -> FixedLines:
    """For sums that lie in 0 .. `high` once `bias` is added."""
    steps, falling = (repeat(array, len(bias)) for array in (activation.thresholds, activation.falling))
    lines = fit_steps(steps - bias[:, None], steps - 1 - bias[:, None], -bias, high - bias, falling)
    if lines is None:
        raise UnsupportedError(
            "its activation is not one straight line between two limits, as the engine's requantiser is",
            "Use ReLU, ReLU6, Clip or none, and round to nearest, up or down. A TFLite convolution needs a "
            "fused ReLU, and a QOperator one the QDQ form. Or build with `--arch dataflow`",
        )
    return lines


def fit_steps(reach: Ints, miss: Ints, least: Ints, most: Ints, falling: np.ndarray) -> FixedLines | None:
    """Sums lie in `least` .. `most`. Each threshold [channel, level] lies after `miss`, and by `reach`."""
    flip = falling[:, None].astype(bool)
    always, never = reach <= least[:, None], miss >= most[:, None]
    # A falling activation rises in the complement of its sum.
    reach, miss = np.where(flip, ~miss[:, ::-1], reach), np.where(flip, ~reach[:, ::-1], miss)
    low = np.where(flip, never, always).sum(axis=1)
    span = reach.shape[1] - (always | never).sum(axis=1)

    # The last threshold that a sum can reach is repeated to fill the row.
    levels = np.minimum(np.arange(reach.shape[1]), np.maximum(span - 1, 0)[:, None])
    chosen = np.minimum(low[:, None] + levels, reach.shape[1] - 1)
    reach, miss = (np.take_along_axis(array, chosen, axis=1) for array in (reach, miss))
    origin = reach[:, 0].copy()
    reach, miss = reach - origin[:, None], miss - origin[:, None]
    if reach.max() >= 2 ** (X_BITS - 1) - 2**12:
        return None
    steepest = np.where(miss[:, -1] > 0, (levels[:, -1] + 0.001) / np.maximum(miss[:, -1], 1), 2.0**10)
    spare_bits = _GAIN_BITS - LEAST_SHIFT - np.log2(steepest)
    shift = np.clip(spare_bits // SHIFT_STEP, 0, _SHIFTS - 1).astype(np.int64)
    unit = 1 << LEAST_SHIFT + SHIFT_STEP * shift
    lowest = (levels[:, -1] - 0.001) / (reach[:, -1] - miss[:, 0]) * unit
    bounds = np.clip([lowest, steepest * unit], 1, 2**_GAIN_BITS - 1).astype(np.int64)

    gain, bias, ties, odd = np.zeros((4, len(span)), np.int64)
    for with_ties, parity in ((False, 0), (True, 0), (True, 1)):
        left = np.flatnonzero(gain == 0)
        margins = np.where(levels[left] % 2 == parity, unit[left, None] >> TIE_BITS, 0) if with_ties else 0
        targets = levels[left] * unit[left, None] + margins
        gain[left], bias[left] = _bisect_gain(reach[left], miss[left], targets, *bounds[:, left])
        ties[left], odd[left] = with_ties, parity
    if not gain.all():
        return None
    moved, bias = np.divmod(bias, gain)
    offset = np.where(falling, origin - moved, moved - origin)
    return FixedLines(offset, gain, bias, shift, falling.astype(np.int64), ties, odd, low, span)


def _bisect_gain(reach: Ints, miss: Ints, targets: Ints, low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """A gain in `low` .. `high` and a bias that attain each target at `reach` and not at `miss`; else 0."""
    gain, bias = np.zeros((2, len(low)), np.int64)
    while len(rows := np.flatnonzero((gain == 0) & (low <= high))):
        tried = (low[rows] + high[rows]) // 2
        bias[rows], limit, growth = _bias_range(tried, reach[rows], targets[rows], miss[rows], targets[rows])
        gain[rows] = np.where(bias[rows] < limit, tried, 0)
        low[rows] = np.where(growth > 0, tried + 1, low[rows])
        high[rows] = np.where(growth > 0, high[rows], tried - 1)
    return gain, bias
