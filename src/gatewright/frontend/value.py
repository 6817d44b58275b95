"""A tensor of the model as an exact function of integer tensors, and the builder that collects the layers."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.exact import Exact, aligned, rational, repeat, shortest
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.network import Ints, Layer, MatVec, Network, Tensor, Window, bits_for
from gatewright.frontend.steps import Bounds, Step, affine

MAX_SUM_BITS = 61
PADDING = -1


@dataclass(frozen=True)
class Value:
    """Element `i` of the stream is `steps(sum(gain[i] * tensor[i]) + offset[i])`; the arrays repeat."""

    terms: dict[str, Exact]
    offset: Exact
    places: Ints
    """In the model's shape: where each element is in the stream, or PADDING for a zero."""
    steps: tuple[Step, ...] = ()

    @property
    def tensor(self) -> str:
        (name,) = self.terms
        return name

    @property
    def gain(self) -> Exact:
        return self.terms[self.tensor]

    @property
    def period(self) -> int:
        parameters = [p for step in self.steps for p in step.parameters]
        return math.lcm(*map(len, [self.offset, *self.terms.values(), *parameters]))

    @property
    def is_monotonic(self) -> bool:
        return all(step.monotonic for step in self.steps)

    def then(self, *steps: Step) -> Value:
        return replace(self, steps=self.steps + steps)

    def scaled(self, gain: Exact, offset: Exact) -> Value:
        if self.steps:
            return self.then(affine(gain, offset))
        old, a, b = aligned(self.offset, gain, offset)
        terms = {name: shortest(np.multiply(*aligned(own, gain))) for name, own in self.terms.items()}
        return replace(self, terms=terms, offset=shortest(old * a + b))

    def mapped(self, change: Callable[[Exact], Exact]) -> Value:
        """With every repeating array passed through `change`, to follow a new order of the stream."""
        terms = {name: shortest(change(gain)) for name, gain in self.terms.items()}
        return Value(
            terms, shortest(change(self.offset)), self.places, tuple(s.mapped(change) for s in self.steps)
        )

    def evaluate(self, codes: NDArray, channels: NDArray) -> NDArray:
        """The real values of a single tensor's `codes`, float64 or rational, at the places `channels`."""
        for step in (affine(self.gain, self.offset), *self.steps):
            codes = step(codes, channels)
        return codes

    def bounds(self, first: NDArray, last: NDArray, channels: NDArray) -> Bounds:
        """On the real values of all of a single tensor's codes from `first` to `last`."""
        for step in (affine(self.gain, self.offset), *self.steps):
            first, last = step.bounds(first, last, *step.parameters_at(channels, first.dtype))
        return first, last


def plain(tensor: str, places: Ints) -> Value:
    return Value({tensor: rational(1)}, rational(0), places)


@dataclass
class Builder:
    network: Network
    like: Network | None = None
    """A reloadable network whose widths this one should take, so that it runs on the same hardware."""
    free_orders: set[str] = field(default_factory=set)
    """The inputs whose order in their streams the host may still choose."""
    node: str = ""
    _counts: Counter[str] = field(default_factory=Counter)

    def tensor(self, value: Value) -> Tensor:
        return self.network.tensors[next(iter(value.terms))]

    def is_unread_input(self, value: Value) -> bool:
        """Whether the value is one input, which no layer reads yet."""
        name, *others = value.terms
        layers = self.network.layers
        return not others and not any(name == layer.name or name in layer.inputs for layer in layers)

    def add(self, kind: type[Layer], role: str, inputs: list[str], output: Tensor, **fields: Any) -> str:
        name = f"{role}{self._counts[role]}"
        self._counts[role] += 1
        self.network.layers.append(kind(name, self.node, inputs, **fields))
        self.network.tensors[name] = replace(output, high=shortest(output.high))
        return name

    def matvec(self, role: str, source: str, window: Window, weights: NDArray, lift: Any = 0) -> MatVec:
        """Adds a layer whose bias brings its lowest sum to `lift`. Weights may be Python integers."""
        if window.whole_map and window.groups == 1:
            window = Window(1, 1, window.height * window.width * window.channels, 1)
        elif window.pointwise:
            window = Window(1, window.positions, window.channels, window.groups)
        weights = weights.reshape(-1, *window.kernel, window.group_channels)
        high = highest(self.network.tensors[source], window.channels)
        high = np.maximum(high, window.pad_value if any(window.pads) else 0)
        high = np.repeat(high.reshape(window.groups, 1, 1, -1), len(weights) // window.groups, axis=0)

        weight_range, bipolar = (int(weights.min()), int(weights.max())), bool((abs(weights) == 1).all())
        magnitudes = abs(weights)
        if self.network.reloadable:
            weight_range, bipolar = self._envelope(f"{role}{self._counts[role]}", weight_range, bipolar)
            magnitudes = np.full(weights.shape, max(map(abs, weight_range)))
        if (magnitudes.astype(float) * high).sum(axis=(1, 2, 3)).max() + float(
            np.max(lift)
        ) >= 2**MAX_SUM_BITS:
            raise UnsupportedError(
                f"its exact sums need over {MAX_SUM_BITS} bits, because its inputs have unrelated scales",
                "Put one quantiser, with one scale, before it",
            )
        weights, lifts = weights.astype(np.int64), np.asarray(lift).astype(np.int64)
        bias = (np.maximum(-weights, 0) * high).sum(axis=(1, 2, 3)) + lifts
        sum_high = (magnitudes.astype(np.int64) * high).sum(axis=(1, 2, 3)) + lifts
        output = Tensor(window.positions * len(weights), bits_for(sum_high.max()), sum_high)
        self.add(
            MatVec, role, [source], output,
            window=window, weights=weights, weight_range=weight_range, bipolar=bipolar,
            bias=bias, sum_high=sum_high,
        )  # fmt: skip
        layer = self.network.layers[-1]
        assert isinstance(layer, MatVec)
        return layer

    def per_element(self, role: str, source: str, gains: NDArray, lift: Any = 0) -> MatVec:
        """Adds a layer that multiplies each element by its own whole number."""
        size = self.network.tensors[source].size
        if np.ndim(lift):
            gains, lift = aligned(gains, lift)
        return self.matvec(role, source, Window(1, size // len(gains), len(gains), len(gains)), gains, lift)

    def _envelope(self, name: str, found: tuple[int, int], bipolar: bool) -> tuple[tuple[int, int], bool]:
        """The range of weights that a reloadable layer has room for."""
        for layer in self.like.layers if self.like else []:
            if layer.name == name and isinstance(layer, MatVec):
                low, high = layer.weight_range
                if found[0] < low or found[1] > high or (layer.bipolar and not bipolar):
                    raise UnsupportedError(
                        f"its weights span {found[0]} to {found[1]}, and the hardware holds "
                        + ("only -1 and 1" if layer.bipolar else f"{low} to {high}"),
                        "Build new hardware for this model",
                    )
                return layer.weight_range, layer.bipolar
        half = 1 if bipolar else 2 ** max(1, max(found[1], -found[0] - 1).bit_length())
        return (-half, half - (not bipolar)), bipolar


def result_of(layer: MatVec, gain: Exact, offset: Exact, places: Ints) -> Value:
    """The value `gain * (weights . input) + offset`, in terms of the layer's biased sums."""
    gain, offset, bias = aligned(gain, offset, rational(layer.bias))
    return Value({layer.name: shortest(gain)}, shortest(offset - gain * bias), places)


def highest(tensor: Tensor, period: int) -> Ints:
    """The highest code in each channel of a period."""
    return repeat(tensor.high, math.lcm(period, len(tensor.high))).reshape(-1, period).max(axis=0)
