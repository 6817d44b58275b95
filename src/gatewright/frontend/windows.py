"""Convolutions, dense layers and pools as integer layers."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.combine import linear, ordered, recoded, zero_code
from gatewright.frontend.exact import Exact, common_unit, rational, repeat, shortest, whole
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.layout import in_order, stream_places
from gatewright.frontend.network import Ints, MaxPool, Tensor, Window
from gatewright.frontend.value import PADDING, Builder, Value, highest, result_of

MAX_WEIGHT = 2**17
"""Sixteen bits, with a zero point."""
MAX_PADDING_GROWTH = 16
"""How much longer codes may get to give zero a code, before a bias for each position is the cheaper way."""


def whole_weights(weights: NDArray) -> tuple[Ints, Exact]:
    """Each row of exact constants as whole numbers with no common factor, and its scale."""
    rows = weights.reshape(len(weights), -1).astype(np.float64)
    rational(np.abs(rows).max())
    exponents = np.frexp(np.abs(rows).max(axis=1))[1] - 62
    scaled = np.ldexp(rows, -exponents[:, None])
    numbers = scaled.astype(np.int64)
    factors = np.maximum(np.gcd.reduce(numbers, axis=1), 1)
    if (numbers != scaled).any() or np.abs(numbers // factors[:, None]).max() >= MAX_WEIGHT:
        raise UnsupportedError(
            "its weights are not quantised to 16 bits or fewer with one scale for each output",
            "Export them through a Quant node, or quantise a float model with `gatewright quantise`",
        )
    scales = rational(factors) * rational(np.ldexp(1.0, exponents))
    return (numbers // factors[:, None]).reshape(weights.shape), np.where(
        rows.any(axis=1), scales, rational(0)
    )


def window_of(
    shape: tuple[int, ...], out_shape: tuple[int, ...], groups: int, given: dict[str, Any]
) -> Window:
    """The window of a Conv or pool node with the attributes `given`; a 1-D one is a single row."""
    rank = len(shape) - 2
    if rank not in (1, 2) or shape[0] != 1:
        raise UnsupportedError(
            f"its input has the shape {list(shape)}", "Use one 1-D or 2-D map for each sample"
        )
    kernel, stride, dilation = (
        np.array(given.get(k, [1] * rank)) for k in ("kernel_shape", "strides", "dilations")
    )
    needed = np.maximum((np.array(out_shape[2:]) - 1) * stride + (kernel - 1) * dilation + 1 - shape[2:], 0)
    automatic = {"SAME_UPPER": needed // 2, "SAME_LOWER": needed - needed // 2, "VALID": needed * 0}
    before = automatic.get(given.get("auto_pad", ""), np.array(given.get("pads", [0] * rank)[:rank]))
    # Only the padding that a window reaches matters, and ceil_mode may reach past the stated one.
    after = np.maximum(needed - before, 0)

    def pair(values: Any, filler: int) -> tuple[int, int]:
        y, x = [filler, *map(int, values)][-2:]
        return y, x

    return Window(
        *pair(shape[2:], 1), shape[1], groups,
        pair(kernel, 1), pair(stride, 1), pair(dilation, 1), (*pair(before, 0), *pair(after, 0)),
    )  # fmt: skip


def map_places(shape: tuple[int, ...]) -> Ints:
    return stream_places(shape, [0, *range(2, len(shape)), 1])


def _as_map(builder: Builder, value: Value, window: Window) -> tuple[Value, Window]:
    """The value in height, width, channel order, with a Pad node's border moved into the window."""
    real = (value.places != PADDING).reshape(-1, window.height, window.width).any(axis=0)
    (top, *_, bottom), (left, *_, right) = (
        np.flatnonzero(real.any(axis=a))[[0, -1]].tolist() for a in (1, 0)
    )
    places = value.places.reshape(1, -1, window.height, window.width)[
        :, :, top : bottom + 1, left : right + 1
    ]
    border = (top, left, window.height - 1 - bottom, window.width - 1 - right)
    a, b, c, d = (own + more for own, more in zip(window.pads, border, strict=True))
    window = replace(window, height=places.shape[2], width=places.shape[3], pads=(a, b, c, d))
    return in_order(builder, replace(value, places=places), map_places(places.shape)), window


def weighted(builder: Builder, role: str, value: Value, window: Window, weights: Ints, places: Ints) -> Value:
    """The sums of a map under whole `weights` [output, kernel y, kernel x, channel in its group]."""
    value = linear(builder, value)
    if window.channels % value.period:
        value = recoded(builder, value, window.channels, with_zero=False)
    zero = zero_code(builder, value)
    if any(window.pads) and zero is None:
        value = recoded(builder, value, window.channels, with_zero=True, growth=MAX_PADDING_GROWTH)
        zero = zero_code(builder, value)
    if any(window.pads):
        window = replace(window, pad_value=zero or 0)

    per_group = len(weights) // window.groups
    gain, offset = (repeat(a, window.channels).reshape(window.groups, -1) for a in (value.gain, value.offset))
    taps = weights.reshape(window.groups, per_group, -1, window.group_channels)
    tap_offsets = rational(np.zeros(taps.shape[:3], np.int64))
    for number in set(offset.ravel()) - {0}:
        tap_offsets += (taps * (offset == number)[:, None, None]).sum(axis=3) * number
    inside = _inside(window) if zero is None else np.ones((1, taps.shape[2]), bool)
    patterns, which = np.unique(inside, axis=0, return_inverse=True)
    offsets = np.array([tap_offsets[:, :, pattern].sum(axis=2).ravel() + rational(0) for pattern in patterns])

    # Input channels with different scales share a unit, and the rest of each scale moves into the weights.
    units = np.array([common_unit(row) for row in gain])
    factors = whole(gain / units[:, None])
    scaled = taps if (factors == 1).all() else taps * factors[:, None, None]
    layer = builder.matvec(role, value.tensor, window, scaled.reshape(weights.shape))
    return result_of(layer, np.repeat(units, per_group), offsets[shortest(which.ravel())].ravel(), places)


def _inside(window: Window) -> NDArray:
    """[position, tap]: whether the tap lies on the map."""
    seen = replace(window, pad_value=0).taps(np.ones((1, window.height * window.width), bool))
    return np.stack([tap.ravel() for tap in seen], axis=1)


def convolved(
    builder: Builder, value: Value, window: Window, weights: NDArray, shape: tuple[int, ...]
) -> Value:
    numbers, scales = whole_weights(weights)
    numbers = numbers.reshape(len(numbers), -1, *window.kernel).transpose(0, 2, 3, 1)
    value, window = _as_map(builder, value, window)
    return weighted(builder, "conv", value, window, numbers, map_places(shape)).scaled(scales, rational(0))


def multiplied(builder: Builder, value: Value, weights: NDArray) -> Value:
    """`value @ weights` for a constant matrix."""
    numbers, scales = whole_weights(weights.T)
    *rows, features = value.places.shape
    if math.prod(rows) == 1:
        # One row needs no reordering: the weights follow the stream instead.
        features, places = builder.tensor(value).size, value.places.ravel()
        spread = np.zeros((features + 1, len(numbers)), np.int64)
        np.add.at(spread, places, numbers.T)
        numbers = spread[:-1].T
    else:
        value = in_order(builder, value, np.arange(value.places.size).reshape(value.places.shape))
    places = np.arange(math.prod(rows) * len(numbers)).reshape(*rows, -1)
    window = Window(1, math.prod(rows), features, 1)
    return weighted(builder, "dense", value, window, numbers[:, None, None], places).scaled(
        scales, rational(0)
    )


def averaged(
    builder: Builder, value: Value, window: Window, counted: Window, shape: tuple[int, ...]
) -> Value:
    """Each window's sum over the number of its taps that lie on the map `counted`."""
    counts = np.repeat(shortest(_inside(counted).sum(axis=1)), window.channels)
    value, window = _as_map(builder, value, window)
    ones = np.ones((window.channels, *window.kernel, 1), np.int64)
    sums = weighted(builder, "average", value, window, ones, map_places(shape))
    return sums.scaled(1 / rational(shortest(counts)), rational(0))


def max_pooled(builder: Builder, value: Value, window: Window, shape: tuple[int, ...]) -> Value:
    """Pools the codes, before any function that waits on them: a monotonic one keeps their order."""
    zero_padded = (value.places == PADDING).any()
    value = value if value.is_monotonic else linear(builder, value)
    value, window = _as_map(builder, ordered(builder, value), window)
    if window.channels % value.period:
        value = recoded(builder, linear(builder, value), window.channels, with_zero=False)
    high = highest(builder.tensor(value), value.period)
    ends = value.evaluate(rational(np.stack([high * 0, high])), np.arange(len(high)))
    if zero_padded and (ends.min(axis=0) != 0).any():
        raise UnsupportedError("it pools zeros from a Pad node with values below zero", "Use its own `pads`")
    signs = np.where(ends[1] < ends[0], -1, 1)
    if signs.min() < 0:
        layer = builder.per_element("mirror", value.tensor, signs)
        mirrored = result_of(layer, rational(signs), rational(0), value.places)
        value = mirrored.scaled(value.gain, value.offset).then(*value.steps)
    tensor = builder.tensor(value)
    output = Tensor(window.positions * window.channels, tensor.bits, highest(tensor, window.channels))
    name = builder.add(MaxPool, "pool", [value.tensor], output, window=window)
    return replace(value, terms={name: value.gain}, places=map_places(shape))
