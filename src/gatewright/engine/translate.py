"""From the front end's integer network to the engine's operations. What has none is refused by name."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import TypeGuard

import numpy as np

from gatewright.engine.hardware import LINE_PIXELS
from gatewright.engine.operations import (
    MOST_REPEATS,
    WEIGHT_LIMIT,
    Map,
    Operation,
    Pixels,
    Stage,
    scannable,
    through_patches,
)
from gatewright.engine.residual import short_sum
from gatewright.errors import GatewrightError
from gatewright.frontend.exact import divisors, repeat
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.lines import FixedLines, fit_activation
from gatewright.frontend.network import (
    INPUT,
    Activation,
    Concat,
    Interpolation,
    Ints,
    Layer,
    MatVec,
    MaxPool,
    Network,
    Product,
    Reorder,
    Table,
    TopK,
    Window,
)

_COPY = Activation(np.arange(1, 256)[None], np.zeros(1, bool), 0)
_LONGEST_WEIGHT = WEIGHT_LIMIT * MOST_REPEATS
_REFUSED = {
    Reorder: "reorders its input",
    TopK: "ranks its input",
    Concat: "concatenates tensors",
    Table: "has an activation that is not monotonic",
    Product: "multiplies two tensors",
    Interpolation: "interpolates",
}


def refusal(node: str, error: Exception) -> GatewrightError:
    return GatewrightError(f"Node {node!r} cannot run on the engine: {error}")


@dataclass(frozen=True)
class _Sums:
    """A layer's sums, which wait for a requantiser. Max pools wait with them, as the engine pools levels."""

    inputs: list[str]
    stage: Stage
    high: Ints
    pools: tuple[MaxPool, ...] = ()


def translate(network: Network, lanes: int, fusion: bool = True) -> tuple[Map, list[Operation]]:
    """The input's map, and the operations in running order."""
    network.require_one_stream_each_way("The engine", "Use `--arch dataflow`")
    translator = _Translator(network)
    for layer in network.layers:
        try:
            translator.add(layer)
        except UnsupportedError as error:
            raise refusal(layer.node, error) from None
    return translator.maps[INPUT], _fuse(translator.operations, lanes, fusion)


def _per_element(layer: Layer) -> TypeGuard[MatVec]:
    """Whether the layer only scales and shifts each element."""
    return (
        isinstance(layer, MatVec)
        and layer.window.pointwise
        and layer.weights[0].size == 1
        and len(layer.weights) == layer.window.channels
    )


def _input_map(network: Network) -> Map:
    """The front end flattens a pointwise layer's map, so the shape may only show in a later window."""
    size, channels, period = network.tensors[INPUT].size, 0, 1
    joined = {layer.name for layer in network.layers if isinstance(layer, Concat)}
    for layer in network.layers:
        if not isinstance(layer, MatVec | MaxPool) or layer.inputs[0] in joined:
            continue
        window = layer.window
        if _per_element(layer):
            if not channels:
                period = math.lcm(period, window.channels)
            continue
        channels = channels or window.channels
        if not window.pointwise:
            if window.height * window.width * channels == size:
                return Map(window.height, window.width, channels)
            break
    channels = math.gcd(channels or period, size)
    width = max(divisor for divisor in divisors(size // channels) if divisor <= 64)
    return Map(size // channels // width, width, channels)


class _Translator:
    def __init__(self, network: Network) -> None:
        self.network, self.maps = network, {INPUT: _input_map(network)}
        self.operations: list[Operation] = []
        self.readers = Counter(name for layer in network.layers for name in layer.inputs)
        self.waiting: dict[str, _Sums] = {}
        self.joins: dict[str, list[str]] = {}
        # The loader can start on a first 3x3 convolution, and do the layer that normalises its input.
        self.normaliser: Layer | None = None
        self.pixel_conv: Layer | None = None
        if self._takes_pixels(network.layers[:1]):
            self.pixel_conv = network.layers[0]
        elif self._takes_pixels(network.layers[:2]):
            self.normaliser, self.pixel_conv = network.layers[:2]

    def _takes_pixels(self, layers: list[Layer]) -> bool:
        *before, conv = layers
        names = [INPUT, *(layer.name for layer in before)]
        return (
            isinstance(conv, MatVec)
            and scannable(conv.window)
            and (conv.window.groups == 1 and conv.window.channels <= 3 and conv.window.width <= LINE_PIXELS)
            and [layer.inputs for layer in layers] == [[name] for name in names]
            and all(self.readers[name] == 1 and self.network.tensors[name].bits <= 8 for name in names)
            and all(
                _per_element(layer) and conv.window.channels % layer.window.channels == 0 for layer in before
            )
        )

    def add(self, layer: Layer) -> None:
        if layer is self.normaliser:
            self.maps[layer.name] = self.maps[INPUT]
        elif isinstance(layer, Concat) and layer.blocks == (1, 1) and layer.name != self.network.output:
            self.joins[layer.name] = layer.inputs
        elif isinstance(layer, MaxPool):
            source = layer.inputs[0]
            self.maps[layer.name] = Map(
                layer.window.out_height, layer.window.out_width, layer.window.channels
            )
            if source in self.waiting:
                self.waiting[layer.name] = replace(
                    self.waiting[source], pools=(*self.waiting[source].pools, layer)
                )
            else:
                self._pool(layer, self._codes(source), layer.name)
        elif isinstance(layer, MatVec):
            sums = self._sums(layer)
            self.maps[layer.name] = (
                self.maps[layer.inputs[0]] if sums.pools else replace(sums.stage.output, element_bytes=1)
            )
            if layer.activation:
                self._emit(layer.name, sums, layer.activation)
            else:
                self.waiting[layer.name] = sums
        else:
            raise UnsupportedError(
                f"it {_REFUSED[type(layer)]}, which the engine cannot",
                "Leave it out, or use `--arch dataflow`",
            )
        if layer.name == self.network.output and layer.name in self.waiting:
            sums = self.waiting[layer.name]
            if sums.pools or sums.high.max() <= 255:
                self._codes(layer.name)
            else:
                self._emit(layer.name, sums, None)

    def _codes(self, name: str) -> str:
        """Makes sure that the tensor exists as a map of bytes."""
        if name in self.joins:
            raise UnsupportedError(
                "its input is a concatenation, which the engine cannot make", "Use `--arch dataflow`"
            )
        if (bits := self.network.tensors[name].bits) > 8:
            raise UnsupportedError(
                f"it takes {bits}-bit values, and the engine holds 8",
                "Put a quantiser of at most 8 bits before it",
            )
        if name in self.waiting:
            self._emit(name, self.waiting.pop(name), _COPY)
        return name

    def _sums(self, layer: MatVec) -> _Sums:
        (source,), window, weights = layer.inputs, layer.window, layer.weights
        adds = (
            source in self.joins
            and window.pointwise
            and weights[0].size == 2 == window.channels // len(weights)
        )
        inputs = [self._codes(name) for name in self.joins[source]] if adds else [source]
        if not (_per_element(layer) and source in self.waiting):
            self._codes(inputs[0])
        seen = self.maps[inputs[0]]
        elementwise = adds or _per_element(layer)
        if (elementwise and seen.channels % len(weights)) or self.maps[inputs[-1]] != seen:
            raise UnsupportedError(
                "it treats the pixels of a map differently", "Use one scale and bias for each channel"
            )
        bias, high = layer.bias, layer.sum_high
        if elementwise:
            weights, bias, high = (repeat(array, seen.channels) for array in (weights, bias, high))
            window, weights = seen.window(seen.channels), weights.reshape(seen.channels, -1, 1, 1)
            if source in self.waiting:
                return self._scaled(self.waiting[source], weights.ravel(), bias, high)
        elif window.pointwise and window.channels == seen.channels:
            window = seen.window(window.groups)
        elif window.pointwise and window.positions == window.groups == 1:
            window = replace(seen.window(), kernel=(seen.height, seen.width))
            weights = weights.reshape(-1, *window.kernel, seen.channels)
        self._check_shape(window, seen)
        diagonal = window.group_channels == 1 and len(weights) == window.channels
        if window.groups > 1 and not diagonal:
            owner = np.arange(len(weights)) // (len(weights) // window.groups)
            mine = owner[:, None] == np.arange(window.channels) // window.group_channels
            weights = np.tile(weights, window.groups) * mine[:, None, None]
        averages = diagonal and (weights == 1).all()
        macs = 0 if elementwise or averages else layer.macs
        return _Sums(inputs, Stage(layer.name, layer.node, window, weights, diagonal, None, bias, macs), high)

    @staticmethod
    def _check_shape(window: Window, seen: Map) -> None:
        if Map(window.height, window.width, window.channels) != seen:
            raise UnsupportedError(
                "its input is reshaped to another map", "Reshape only before a dense layer"
            )

    @staticmethod
    def _scaled(sums: _Sums, gains: Ints, offsets: Ints, high: Ints) -> _Sums:
        if sums.pools and ((gains != 1).any() or offsets.any()):
            raise UnsupportedError("it rescales pooled sums", "Put a quantiser before the pool")
        weights, bias = sums.stage.weights * gains[:, None, None, None], sums.stage.bias * gains + offsets
        return replace(sums, stage=replace(sums.stage, weights=weights, bias=bias), high=high)

    def _emit(self, name: str, sums: _Sums, activation: Activation | None) -> None:
        """Add the operations that requantise and pool `sums` into the tensor `name`."""
        stage, lines = sums.stage, None
        if activation and (activation.top > 255 or len(stage.bias) % len(activation.thresholds)):
            raise UnsupportedError(
                "its quantiser has over 8 bits, or its result depends on the pixel's place",
                "Use at most 8 bits, and pad only tensors whose quantiser has a code for zero",
            )
        # After a max pool, falling thresholds become rising ones and then a flip.
        flips = activation.falling if activation and sums.pools else np.zeros(1, bool)
        if activation and flips.any():
            activation = replace(activation, falling=np.zeros_like(flips))
        if activation and len(sums.inputs) == 2 and abs(stage.weights).max() > WEIGHT_LIMIT:
            stage, lines = self._shortened(sums, activation)
        if abs(stage.weights).max() > _LONGEST_WEIGHT or (not lines and sums.high.max() >= 2**31):
            raise UnsupportedError(
                "its weights or sums are too long, as when its input channels have unrelated scales",
                "Use weights of about 8 bits, and one scale for the whole input",
            )
        if activation and not lines:
            lines = fit_activation(activation, stage.bias, sums.high)
        later_steps = len(sums.pools) + 1 if flips.any() else len(sums.pools)
        names = [f"{name}.{step}" for step in range(later_steps)] + [name]
        operation = Operation(sums.inputs, replace(stage, name=names[0], lines=lines))
        if self.pixel_conv and stage.name == self.pixel_conv.name:
            patches = through_patches(replace(operation.array, diagonal=False))
            operation = Operation([INPUT], patches, pixels=self._pixels(stage.window))
        self.operations.append(operation)
        for pool, source, result in zip(sums.pools, names, names[1:], strict=False):
            self._pool(pool, source, result)
        if activation and flips.any():
            flip = replace(
                _COPY, thresholds=repeat(_COPY.thresholds[:, : activation.top], len(flips)), falling=flips
            )
            window = self.operations[-1].output.window()
            self.operations.append(Operation([names[-2]], _copy(name, stage.node, window, flip)))

    def _pixels(self, window: Window) -> Pixels:
        """The loader's table holds what the normaliser makes of every code."""
        codes = np.repeat(np.arange(256), window.channels)[None]
        if isinstance(self.normaliser, MatVec):
            row = replace(self.normaliser.window, width=codes.size // self.normaliser.window.channels)
            codes = replace(self.normaliser, window=row).compute(codes)
        return Pixels(window, codes.reshape(256, -1).clip(0, 255))

    def _shortened(self, sums: _Sums, activation: Activation) -> tuple[Stage, FixedLines | None]:
        stage = sums.stage
        if len(activation.thresholds) > 1 or (stage.weights != stage.weights[0]).any():
            return stage, None
        pairs = (
            np.indices([self.network.tensors[name].high.max() + 1 for name in sums.inputs]).reshape(2, -1).T
        )
        found = short_sum(
            pairs, activation.compute(pairs @ stage.weights[0].ravel() + stage.bias[0]), _LONGEST_WEIGHT
        )
        if found is None:
            return stage, None
        pair, line = found
        weights = np.broadcast_to(pair.reshape(2, 1, 1), stage.weights.shape)
        lines = FixedLines(**{key: repeat(value, len(weights)) for key, value in vars(line).items()})
        return replace(stage, weights=weights), lines

    def _pool(self, layer: MaxPool, source: str, name: str) -> None:
        self._check_shape(layer.window, self.maps[layer.inputs[0]])
        self.operations.append(Operation([source], _copy(name, layer.node, layer.window), maximum=True))


def _copy(name: str, node: str, window: Window, activation: Activation = _COPY) -> Stage:
    zeros = np.zeros(window.channels, np.int64)
    weights = np.ones((window.channels, *window.kernel, 1), np.int64)
    return Stage(name, node, window, weights, True, fit_activation(activation, zeros, zeros + 255), zeros)


def _fuse(operations: list[Operation], lanes: int, fusion: bool) -> list[Operation]:
    """Gives 3x3 depthwise layers to the depthwise engine, behind the layer that feeds them or a copy."""
    readers = Counter(name for operation in operations for name in operation.inputs)
    fused: list[Operation] = []
    for operation in operations:
        stage, source = operation.array, operation.inputs[0]
        window = stage.window
        if (
            not (stage.diagonal and stage.lines and scannable(window) and not operation.maximum)
            or abs(stage.weights + 0.5).max() > WEIGHT_LIMIT + 1
            or math.ceil(window.channels / lanes) * window.width > LINE_PIXELS
        ):
            fused.append(operation)
        elif (
            fusion and fused and fused[-1].name == source and readers[source] == 1 and not fused[-1].depthwise
        ):
            fused[-1] = replace(fused[-1], depthwise=stage)
        else:
            copy = _copy("copy", stage.node, Window(window.height, window.width, window.channels, 1))
            fused.append(Operation([source], copy, depthwise=stage))
    return fused
