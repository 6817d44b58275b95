"""Staircases as the engine's requantiser takes them: a line for each channel, with its own shift.

A line and a staircase both rise, so they are equal if they agree on both sides of every step. The search for
a gain checks that in whole numbers, and so is its own proof. A line through 255 steps needs about 16 more
bits of gain than a step has of width, so the hardware's 34 cover steps that are thousands wide.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gatewright.frontend.exact import repeat
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.network import Activation, Ints

LEAST_SHIFT, SHIFT_STEP, TIE_BITS, X_BITS = 24, 4, 16, 25
_GAIN_BITS, _SHIFTS = 34, 8


@dataclass(frozen=True)
class Lines:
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


def fit_activation(activation: Activation, bias: Ints, high: Ints) -> Lines:
    """For sums that lie in 0 .. `high` once `bias` is added."""
    steps, falling = (repeat(array, len(bias)) for array in (activation.thresholds, activation.falling))
    lines = fit_steps(steps - bias[:, None], steps - 1 - bias[:, None], -bias, high - bias, falling)
    if lines is None:
        raise UnsupportedError(
            "its activation is not one straight line between two limits, as the engine's requantiser is",
            "Use ReLU, ReLU6, Clip or none, and round to nearest, up or down",
        )
    return lines


def fit_steps(reach: Ints, miss: Ints, least: Ints, most: Ints, falling: np.ndarray) -> Lines | None:
    """Sums lie in `least` .. `most`. Each [channel, step] comes after `miss`, and by `reach`."""
    flip = falling[:, None].astype(bool)
    always, never = reach <= least[:, None], miss >= most[:, None]
    # A falling staircase rises in the complement of its sum.
    reach, miss = np.where(flip, ~miss[:, ::-1], reach), np.where(flip, ~reach[:, ::-1], miss)
    low = np.where(flip, never, always).sum(axis=1)
    span = reach.shape[1] - (always | never).sum(axis=1)

    # The last step that a sum can reach is repeated to fill the row.
    levels = np.minimum(np.arange(reach.shape[1]), np.maximum(span - 1, 0)[:, None])
    chosen = np.minimum(low[:, None] + levels, reach.shape[1] - 1)
    reach, miss = (np.take_along_axis(array, chosen, axis=1) for array in (reach, miss))
    origin = reach[:, 0].copy()
    reach, miss = reach - origin[:, None], miss - origin[:, None]
    if reach.max() >= 2 ** (X_BITS - 1) - 2**12:
        return None
    steepest = np.where(miss[:, -1] > 0, (levels[:, -1] + 0.001) / np.maximum(miss[:, -1], 1), 2.0**10)
    shift = np.clip((_GAIN_BITS - LEAST_SHIFT - np.log2(steepest)) // SHIFT_STEP, 0, _SHIFTS - 1).astype(
        np.int64
    )
    unit = 1 << LEAST_SHIFT + SHIFT_STEP * shift
    lowest = (levels[:, -1] - 0.001) / (reach[:, -1] - miss[:, 0]) * unit
    bounds = np.clip([lowest, steepest * unit], 1, 2**_GAIN_BITS - 1).astype(np.int64)

    gain, bias, ties, odd = np.zeros((4, len(span)), np.int64)
    for with_ties, parity in ((0, 0), (1, 0), (1, 1)):
        left = np.flatnonzero(gain == 0)
        margins = with_ties * (levels[left] % 2 == parity) * (unit[left, None] >> TIE_BITS)
        targets = levels[left] * unit[left, None] + margins
        gain[left], bias[left] = _search(reach[left], miss[left], targets, *bounds[:, left])
        ties[left], odd[left] = with_ties, parity
    if not gain.all():
        return None
    moved, bias = np.divmod(bias, gain)
    offset = np.where(falling, origin - moved, moved - origin)
    return Lines(offset, gain, bias, shift, falling.astype(np.int64), ties, odd, low, span)


def _search(reach: Ints, miss: Ints, targets: Ints, low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """A gain and bias that attain each target at `reach` and not at `miss`, or a gain of 0."""
    gain, bias = np.zeros((2, len(low)), np.int64)
    while len(rows := np.flatnonzero((gain == 0) & (low <= high))):
        tried, each = (low[rows] + high[rows]) // 2, np.arange(len(rows))
        floors, ceilings = (targets[rows] - tried[:, None] * x[rows] for x in (reach, miss))
        floor_at, ceiling_at = floors.argmax(axis=1), ceilings.argmin(axis=1)
        bias[rows] = floors[each, floor_at]
        gain[rows] = np.where(bias[rows] < ceilings[each, ceiling_at], tried, 0)
        # The room for a bias is concave in the gain, and the two tightest steps give its slope.
        steeper = reach[rows, floor_at] > miss[rows, ceiling_at]
        low[rows], high[rows] = (
            np.where(steeper, tried + 1, low[rows]),
            np.where(steeper, high[rows], tried - 1),
        )
    return gain, bias
