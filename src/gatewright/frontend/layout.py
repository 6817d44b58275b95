"""The order of elements in streams. Reshapes and transposes are free until a layer needs another order."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from gatewright.frontend.exact import Exact, divisors, rational, repeat, shortest
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.network import Concat, Ints, Reorder, Tensor
from gatewright.frontend.steps import Step
from gatewright.frontend.value import PADDING, Builder, Value


class InputOrderWanted(Exception):
    """The host can send an input in this order, so lowering starts again with no reordering in hardware."""

    def __init__(self, tensor: str, order: Ints) -> None:
        self.tensor, self.order = tensor, order


def stream_places(shape: tuple[int, ...], axes: list[int]) -> Ints:
    """The places of a tensor that is streamed with `axes` from slowest to fastest."""
    return np.arange(math.prod(shape)).reshape([shape[axis] for axis in axes]).transpose(np.argsort(axes))


def natural_axes(places: Ints) -> list[int]:
    """The order of axes closest to the present stream."""
    places = _with_neighbours(places) if (places == PADDING).any() else places
    strides = [np.abs(np.diff(places, axis=axis)).max(initial=0) for axis in range(places.ndim)]
    # An axis of one element could go anywhere; channels, the second axis, stay last among such.
    return sorted(range(places.ndim), key=lambda axis: (axis > 0, -strides[axis], axis == 1))


def _with_neighbours(places: Ints) -> Ints:
    """The places with an element beside it in place of each padding."""
    if (places == PADDING).all():
        raise UnsupportedError("its input is nothing but padding", "Leave that part out")
    for axis in range(places.ndim):
        lines = np.moveaxis(places, axis, -1)
        is_real = lines != PADDING
        latest = np.maximum.accumulate(is_real * np.arange(lines.shape[-1]), axis=-1)
        chosen = np.maximum(latest, is_real.argmax(axis=-1, keepdims=True))
        places = np.moveaxis(np.take_along_axis(lines, chosen, -1), -1, axis)
    return places


def in_order(builder: Builder, value: Value, places: Ints) -> Value:
    """The value streamed so that its elements lie at `places`, a permutation."""
    if (is_padding := value.places == PADDING).any():
        # Each zero is a copy of a neighbour, times 0.
        copied = in_order(builder, replace(value, places=_with_neighbours(value.places)), places)
        return copied.scaled(along_stream(copied, (~is_padding).astype(np.int64)), rational(0))
    size = builder.tensor(value).size
    sources = np.empty(places.size, np.int64)
    sources[places.ravel()] = value.places.ravel()
    if np.array_equal(sources, np.arange(size)):
        return replace(value, places=places)
    is_free = builder.is_unread_input(value) and value.tensor in builder.free_orders
    if is_free and len(sources) == size == len(np.unique(sources)):
        raise InputOrderWanted(value.tensor, sources)

    for count in reversed(divisors(math.gcd(size, len(sources)))):
        segment = size // count
        local = sources.reshape(count, -1) - np.arange(count)[:, None] * segment
        if (local == local[0]).all() and local.min() >= 0 and local.max() < segment:
            break

    def follow(values: Exact) -> Exact:
        return values[shortest(sources % len(values))]

    moved, terms = value.mapped(follow), {}
    for name, gain in moved.terms.items():
        tensor = builder.network.tensors[name]
        output = Tensor(len(sources), tensor.bits, tensor.high[sources % len(tensor.high)])
        made = _same_reorder(builder, name, segment, local[0])
        terms[made or builder.add(Reorder, "reorder", [name], output, segment=segment, sources=local[0])] = (
            gain
        )
    return replace(moved, terms=terms, places=places)


def _same_reorder(builder: Builder, source: str, segment: int, sources: Ints) -> str | None:
    """A layer that already does this. Reloadable networks share none, as their layers' names are stored."""
    for layer in [] if builder.network.reloadable else builder.network.layers:
        is_alike = isinstance(layer, Reorder) and (layer.inputs, layer.segment) == ([source], segment)
        if is_alike and np.array_equal(layer.sources, sources):  # type: ignore[attr-defined]
            return layer.name
    return None


def settled(builder: Builder, value: Value) -> Value:
    """The value with exactly one place in the stream for each element."""
    places = value.places
    if np.array_equal(np.sort(places, axis=None), np.arange(builder.tensor(value).size)):
        return value
    return in_order(builder, value, stream_places(places.shape, natural_axes(places)))


def along_stream(value: Value, constant: np.ndarray) -> Exact:
    """A constant that broadcasts against a settled value, as an array that repeats along its stream."""
    if constant.size == 1:
        return rational(constant.ravel())
    ordered = np.empty(value.places.size, constant.dtype)
    ordered[value.places] = np.broadcast_to(constant, value.places.shape)
    return rational(shortest(ordered))


def interleave(builder: Builder, names: list[str], blocks: list[int]) -> str:
    tensors = [builder.network.tensors[name] for name in names]
    output = Tensor(
        sum(tensor.size for tensor in tensors),
        max(tensor.bits for tensor in tensors),
        _woven([tensor.high for tensor in tensors], blocks),
    )
    return builder.add(Concat, "join", names, output, blocks=tuple(blocks))


def _woven(arrays: list[np.ndarray], blocks: list[int]) -> np.ndarray:
    """Repeating arrays, a block of each in turn."""
    pairs = list(zip(arrays, blocks, strict=True))
    rounds = math.lcm(*(len(array) // math.gcd(len(array), block) for array, block in pairs))
    return shortest(
        np.hstack([repeat(a, rounds * block).reshape(rounds, block) for a, block in pairs]).ravel()
    )


def concatenated(builder: Builder, values: list[Value], axis: int) -> Value:
    """Values of one tensor each, joined along `axis`."""
    largest = max(values, key=lambda value: value.places.size)
    axes = natural_axes(largest.places)
    if any(map(builder.is_unread_input, values)) and len(axes) > 2:
        axes = [0, *range(2, len(axes)), 1]
    values = [in_order(builder, value, stream_places(value.places.shape, axes)) for value in values]
    blocks = [math.prod(value.places.shape[a] for a in axes[axes.index(axis) :]) for value in values]
    name = interleave(builder, [value.tensor for value in values], blocks)

    def only_for(owner: Value, step: Step) -> Step:
        parameters = (
            _woven([own if value is owner else rational(neutral) for value in values], blocks)
            for own, neutral in zip(step.parameters, step.neutral, strict=True)
        )
        return replace(step, parameters=tuple(parameters))

    shape = np.concatenate([value.places for value in values], axis).shape
    return Value(
        {name: _woven([value.gain for value in values], blocks)},
        _woven([value.offset for value in values], blocks),
        stream_places(shape, axes),
        tuple(only_for(value, step) for value in values for step in value.steps),
    )
