"""Turns a quantiser, with everything that waits before it, into exact integer thresholds or a table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from qonnx.custom_op.general.intquant import resolve_rounding_mode

from gatewright.frontend.exact import Exact, rational, repeat, shortest
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.network import Activation, Ints, Table, Tensor, bits_for
from gatewright.frontend.pieces import Pieces, find_pieces
from gatewright.frontend.value import Builder, Value, highest

MAX_LEVELS = 2**16
MAX_THRESHOLDS = 2**25


@dataclass(frozen=True)
class Levels:
    """Rounding of a real number to the levels `low` .. `high`, after rounding to nearest and dividing by
    `divisor` where that is given, as in Trunc."""

    low: int
    high: int
    mode: str = "ROUND"
    divisor: float | None = None

    def near(self, y: NDArray) -> NDArray:
        return np.clip(np.rint(y / (self.divisor or 1)), self.low, self.high)

    def of(self, y: NDArray) -> Ints:
        """Each number's level, which is exact for rationals."""
        near = self.near(np.clip(y, -1e60, 1e60).astype(np.float64)).astype(np.int64)
        found = near - 1
        for level in (near, near + 1):
            starts, inclusive = self.boundaries(level)
            starts = rational(starts) if y.dtype == object else starts
            found += np.where(inclusive, y >= starts, y > starts).astype(bool)
        return np.clip(found, self.low, self.high)

    def boundaries(self, levels: Ints) -> tuple[NDArray, NDArray]:
        """Where each level starts, and whether the boundary itself belongs to it."""
        rounded = resolve_rounding_mode(self.mode)
        early, late = rounded(levels - 0.75) >= levels, rounded(levels - 0.25) < levels
        starts = np.where(early, levels - 1, np.where(late, levels, levels - 0.5))
        inclusive = rounded(starts) >= levels
        if self.divisor is None:
            return starts, inclusive
        first = np.where(inclusive, np.ceil(starts * self.divisor), np.floor(starts * self.divisor) + 1)
        return first - 0.5, first % 2 == 0


SIGN = Levels(-1, 0, "FLOOR")
"""Level -1 below zero and level 0 from zero on: a bipolar value is twice the level, plus one."""


def quantised(builder: Builder, value: Value, levels: Levels, zero_level: int = 0) -> Value:
    """The level of each element of a value of one tensor. `zero_level` is kept in range for padding."""
    tensor, period = builder.tensor(value), value.period
    high = highest(tensor, period)
    zero_level = min(max(zero_level, levels.low), levels.high)
    if not value.is_monotonic and not (pieces := find_pieces(value, high, levels.of)).are_monotonic:
        return _tabulated(builder, value, pieces, levels, zero_level)
    channels = np.arange(period)
    ends = value.evaluate(rational(np.stack([np.zeros_like(high), high])), channels)
    falling = (ends[1] < ends[0]).astype(bool)

    reach = levels.near(ends.astype(np.float64))
    low, top = max(levels.low, int(reach.min()) - 2), min(levels.high, int(reach.max()) + 2)
    if levels.high - levels.low < MAX_LEVELS:
        keep = (levels.low, levels.high) if builder.network.reloadable else (zero_level, zero_level)
        low, top = min(low, keep[0]), max(top, keep[1])
    else:
        keep = (top, low)
    if top - low > MAX_LEVELS + 3 or period * (top - low) > MAX_THRESHOLDS:
        raise UnsupportedError(
            f"it has {top - low + 1:,} levels in each of {period:,} different channels",
            f"Use at most 16 bits, and under {MAX_THRESHOLDS:,} levels in all",
        )

    starts, inclusive = levels.boundaries(np.arange(low + 1, top + 1))
    thresholds = _thresholds(value, high, falling, starts, inclusive)
    always, never = thresholds == 0, thresholds > high[:, None]
    lowest = low + np.where(falling[:, None], never, always).sum(axis=1)
    greatest = top - np.where(falling[:, None], always, never).sum(axis=1)
    base = min(int(lowest.min()), keep[0])
    end = max(int(greatest.max()), keep[1], base + 1)
    kept = np.pad(thresholds, ((0, 0), (0, max(0, end - top))))[:, base - low : end - low]
    if end > top:
        kept[:, -1] = np.where(falling, 0, high + 1)
    kept = np.where(falling[:, None], kept[:, ::-1], kept)

    result = Value({value.tensor: rational(1)}, rational(base), value.places)
    identity = np.minimum(np.arange(1, end - base + 1), high[:, None] + 1)
    keeps_all_codes = high.max() <= end - base and tensor.bits == bits_for(end - base)
    if keeps_all_codes and not falling.any() and np.array_equal(kept, identity):
        return result
    layer = builder.per_element("activation", value.tensor, np.ones(period, np.int64))
    layer.activation = Activation(kept, falling, zero_level - base)
    code_high = repeat(np.array([end - base]), period) if builder.network.reloadable else greatest - base
    builder.network.tensors[layer.name] = Tensor(tensor.size, bits_for(end - base), shortest(code_high))
    return Value({layer.name: rational(1)}, result.offset, value.places)


def _tabulated(builder: Builder, value: Value, pieces: Pieces, levels: Levels, zero_level: int) -> Value:
    """A table of each code's level or, if that is smaller, thresholds that find a code's piece first."""
    source, tensor, (channels, count) = value.tensor, builder.tensor(value), pieces.levels.shape
    kept = [levels.low, levels.high] if builder.network.reloadable else [zero_level]
    reached = [int(pieces.levels.min()), int(pieces.levels.max())]
    reached += kept if levels.high - levels.low < MAX_LEVELS else []
    base, bits = min(reached), bits_for(max(reached) - min(reached))
    search = Activation(pieces.starts[:, 1:], np.zeros(channels, bool), 0)
    entries = pieces.levels - base
    if bits << tensor.bits <= (tensor.bits + bits) << bits_for(count - 1):
        codes = np.repeat(np.arange(2**tensor.bits), channels)
        entries = np.take_along_axis(entries, search.compute(codes).reshape(-1, channels).T, axis=1)
    else:
        layer = builder.per_element("activation", source, np.ones(channels, np.int64))
        layer.activation, source = search, layer.name
        builder.network.tensors[source] = Tensor(tensor.size, bits_for(count - 1), np.array([count - 1]))
        entries = np.pad(entries, ((0, 0), (0, 2 ** bits_for(count - 1) - count)), "edge")
    entries = shortest(entries)
    high = np.array([max(reached) - base]) if builder.network.reloadable else entries.max(axis=1)
    name = builder.add(Table, "table", [source], Tensor(tensor.size, bits, high), entries=entries)
    return Value({name: rational(1)}, rational(base), value.places)


def _thresholds(value: Value, high: Ints, falling: NDArray, starts: NDArray, inclusive: NDArray) -> Ints:
    """[channel, level]: the first code that has crossed the level's start, or the channel's `high` + 1."""
    channels, steps = (axis.ravel() for axis in np.indices((len(high), len(starts))))
    exact_starts: Exact = rational(starts)

    def crossed(codes: Ints, which: Ints, exact: bool) -> NDArray:
        channel, step = channels[which], steps[which]
        y = value.evaluate(rational(codes) if exact else codes.astype(np.float64), channel)
        start = (exact_starts if exact else starts)[step]
        reached = np.where(inclusive[step], y >= start, y > start).astype(bool)
        return (codes >= 0) & ((reached != falling[channel]) | (codes > high[channel]))

    everything = np.arange(len(channels))
    found = _bisect(
        lambda codes: crossed(codes, everything, False), np.full_like(channels, -1), high[channels] + 1
    )
    # Floating point only proposes. Exact arithmetic checks both sides of every threshold.
    late, early = crossed(found - 1, everything, True), ~crossed(found, everything, True)
    for wrong, before, after in ((late, found - 2, found - 1), (early, found, found + 1)):
        which = np.flatnonzero(wrong)
        before = np.where(crossed(before[which], which, True), -1, before[which])
        after = np.where(crossed(after[which], which, True), after[which], high[channels[which]] + 1)
        found[which] = _bisect(lambda codes, which=which: crossed(codes, which, True), before, after)  # type: ignore[misc]
    return found.reshape(len(high), len(starts))


def _bisect(test: Callable[[Ints], NDArray], false_at: Ints, true_at: Ints) -> Ints:
    while (true_at - false_at > 1).any():
        middle = (false_at + true_at + 1) // 2
        passed = test(middle) | (middle == true_at)
        false_at, true_at = np.where(passed, false_at, middle), np.where(passed, middle, true_at)
    return true_at
