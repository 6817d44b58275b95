"""Brings a value to the form that a layer needs: one tensor, and perhaps no function waiting on it."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
from gmpy2 import mpq

from gatewright.frontend.exact import Exact, aligned, common_unit, rational, repeat, shortest, whole
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.layout import in_order, interleave, settled
from gatewright.frontend.network import Ints, MatVec, Window
from gatewright.frontend.quantise import MAX_LEVELS, Levels, quantised
from gatewright.frontend.steps import affine, unmix
from gatewright.frontend.value import Builder, Value, highest, result_of

MAX_ENUMERATED = 2**22
_SAMPLED_CODES = 33


def side_by_side(builder: Builder, first: Value, second: Value) -> tuple[Value, Value]:
    """Both broadcast and streamed in one order, which is that of the larger. The larger comes first."""
    shape = np.broadcast_shapes(first.places.shape, second.places.shape)
    first, second = (
        replace(linear(builder, value) if value.steps else value, places=np.broadcast_to(value.places, shape))
        for value in sorted((first, second), key=lambda value: -builder.tensor(value).size)
    )
    first = settled(builder, first)
    return first, in_order(builder, second, first.places)


def added(builder: Builder, first: Value, second: Value) -> Value:
    first, second = side_by_side(builder, first, second)
    terms = dict(first.terms)
    for name, gain in second.terms.items():
        terms[name] = shortest(np.add(*aligned(gain, terms.get(name, rational(0)))))
    return Value(terms, shortest(np.add(*aligned(first.offset, second.offset))), first.places)


def _weighted_sum(builder: Builder, names: list[str], weights: Exact) -> MatVec:
    """`weights` is [channel, tensor]."""
    joined = interleave(builder, names, [1] * len(names))
    window = Window(1, builder.network.tensors[joined].size // weights.size, weights.size, len(weights))
    return builder.matvec("add", joined, window, weights)


def _summed(builder: Builder, value: Value) -> Value:
    """One tensor, of which the value's sum is an affine function."""
    if len(value.terms) == 1:
        return value
    gains = np.stack(aligned(*value.terms.values()), axis=1)
    units = np.array([common_unit(row) for row in gains])
    layer = _weighted_sum(builder, list(value.terms), whole(gains / units[:, None]))
    return result_of(layer, units, value.offset, value.places).then(*value.steps)


def ordered(builder: Builder, value: Value) -> Value:
    """One tensor, of which the value is a monotonic function unless its steps are not.

    The exact sum `a x + b y` may need very long multipliers, or irrational ones. But for x below n there
    are small p and q with `q a / b = p + e` and `|e| < 1 / n`. The sum is then `b / q * (p x + q y + e x)`,
    in which `e x` only breaks ties, so the integer `(p x + q y) n +- x` puts all pairs in the same order as
    the sum does.
    """
    if len(value.terms) == 1:
        return value
    small = min(value.terms, key=lambda name: builder.network.tensors[name].bits)
    others = {name: gain for name, gain in value.terms.items() if name != small}
    rest = _summed(builder, Value(others, value.offset, value.places))
    count = 2 ** builder.network.tensors[small].bits
    rows = [_mix(a, b, count) for a, b in zip(*aligned(value.terms[small], rest.gain), strict=True)]
    x_weight, y_weight, lift, counts, drift, gain, offset = (
        np.array(c, dtype=object) for c in zip(*rows, strict=True)
    )
    layer = _weighted_sum(builder, [small, rest.tensor], np.stack([x_weight, y_weight], axis=1))
    mixed = result_of(layer, rational(1), rational(lift), value.places)
    if (counts > 1).any():
        mixed = mixed.then(unmix(shortest(rational(counts)), shortest(rational(drift))))
    offset = shortest(np.add(*aligned(rational(offset), rest.offset)))
    return mixed.scaled(shortest(gain), offset).then(*value.steps)


def _mix(a: mpq, b: mpq, count: int) -> tuple[int, int, int, int, mpq, mpq, mpq]:
    """x's and y's weights and a lift, then `unmix`'s two parameters, then the gain and offset after it."""
    unit = common_unit([a, b])
    if min(abs(a), abs(b)) / unit <= count**2:
        return int(a / unit), int(b / unit), 0, 1, mpq(0), unit, mpq(0)
    ratio = a / b
    # Dirichlet: one of the continued fraction's convergents with a denominator up to `count` is close enough.
    p, q, earlier_p, earlier_q, rest = 1, 0, 0, 1, Fraction(int(ratio.numerator), int(ratio.denominator))
    while q == 0 or abs(q * ratio - p) * count >= 1:
        term, rest = divmod(rest, 1)
        p, q, earlier_p, earlier_q = term * p + earlier_p, term * q + earlier_q, p, q
        rest = 1 / rest if rest else rest
    error = q * ratio - p
    if error >= 0:
        return p * count + 1, q * count, 0, count, error, b / q, mpq(0)
    return p * count - 1, q * count, count - 1, count, -error, b / q, b / q * error * (count - 1)


def linear(builder: Builder, value: Value) -> Value:
    """One tensor, of which the value is an affine function, as a convolution or a sum needs."""
    value = _summed(builder, value)
    if not value.steps:
        return value
    # A ReLU or clip of quantised values often stays on a grid, and so needs no quantiser after it.
    high = highest(builder.tensor(value), value.period)
    if len(high) * (int(high.max()) + 1) <= MAX_ENUMERATED and _may_lie_on_a_grid(value, high):
        codes = np.minimum(np.arange(high.max() + 1)[:, None], high)
        reached = value.evaluate(rational(codes), np.arange(len(high)))
        base = reached.min(axis=0)
        for units in (
            np.array([common_unit(reached.ravel())]),
            np.array([common_unit(c) for c in (reached - base).T]),
        ):
            start = base if len(units) > 1 else rational(0)
            if ((reached.max(axis=0) - base) / units).max() < MAX_LEVELS and len(units) in (1, len(high)):
                on_grid = value.then(affine(1 / units, np.multiply(*aligned(-start, 1 / units))))
                return quantised(builder, on_grid, Levels(-(2**40), 2**40)).scaled(units, start)
    raise UnsupportedError(
        "its input passes through an activation and is not quantised after it",
        "Put a quantiser before this node",
    )


def _may_lie_on_a_grid(value: Value, high: Ints) -> bool:
    """A look at a few codes, because finding the common unit of a curve's values would take very long."""
    channel = int(high.argmax())
    codes = np.linspace(0, high[channel], _SAMPLED_CODES).astype(np.int64)
    reached = value.evaluate(rational(codes), np.array([channel]))
    distances = reached - reached.min()
    return bool(distances.max() / common_unit(distances) < MAX_LEVELS)


def on_one_grid(
    builder: Builder, value: Value, channels: int, with_zero: bool
) -> tuple[Exact, Exact, Exact, Exact]:
    """How to recode a linear value so that gain and offset depend on the channel alone, and perhaps so that
    zero has one code in all: each element's multiplier and lift, then the new gain and offset."""
    gain, offset = (a.reshape(-1, channels) for a in aligned(value.gain, value.offset, multiple_of=channels))
    high = highest(builder.tensor(value), gain.size).reshape(gain.shape)
    shifts = offset if with_zero else offset - offset[0]
    units = np.array([common_unit(column) for column in np.vstack([gain, shifts]).T])
    lowest = (shifts + np.minimum(gain * high, 0)) / units
    base = min(lowest.min(), 0) if with_zero else lowest.min(axis=0)
    new_offset = base * units + (0 if with_zero else offset[0])
    return whole(gain / units).ravel(), whole(lowest - base).ravel(), units, new_offset


def recoded(
    builder: Builder, value: Value, channels: int, with_zero: bool, growth: float = math.inf
) -> Value:
    multipliers, lifts, gain, offset = on_one_grid(builder, value, channels, with_zero)
    if max(abs(multipliers).max(), lifts.max() / 2 ** builder.tensor(value).bits) > growth:
        return value
    pairs = shortest(np.stack([multipliers, lifts], axis=1))
    layer = builder.per_element("recode", value.tensor, pairs[:, 0], pairs[:, 1])
    return Value({layer.name: shortest(gain)}, shortest(offset), value.places)


def zero_code(builder: Builder, value: Value) -> int | None:
    """The code that stands for zero in every channel, if there is one."""
    gain, offset = repeat(value.gain, value.period), repeat(value.offset, value.period)
    code = next((-b / a for a, b in zip(gain, offset, strict=True) if a), 0)
    fits = code % 1 == 0 and 0 <= code < 2 ** builder.tensor(value).bits
    return int(code) if fits and not (gain * code + offset).any() else None
