"""The integer network: what the front end makes and a back end builds.

Every tensor is a flat run of unsigned codes; maps are in height, width, channel order. Each layer's `compute`
is the reference that its RTL is checked against.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError

Ints = NDArray[np.int64]


def bits_for(highest: int) -> int:
    return max(1, int(highest).bit_length())


@dataclass
class Tensor:
    size: int
    bits: int
    high: Ints
    """The highest code of each element, repeating to fill `size`."""


@dataclass(frozen=True)
class Window:
    """Where a convolution or pool reads its map. Pairs are (y, x); pads are top, left, bottom, right."""

    height: int
    width: int
    channels: int
    groups: int
    kernel: tuple[int, int] = (1, 1)
    stride: tuple[int, int] = (1, 1)
    dilation: tuple[int, int] = (1, 1)
    pads: tuple[int, int, int, int] = (0, 0, 0, 0)
    pad_value: int = 0

    def _positions(self, axis: int, size: int) -> int:
        span = (self.kernel[axis] - 1) * self.dilation[axis] + 1
        return (size + self.pads[axis] + self.pads[axis + 2] - span) // self.stride[axis] + 1

    @property
    def out_height(self) -> int:
        return self._positions(0, self.height)

    @property
    def out_width(self) -> int:
        return self._positions(1, self.width)

    @property
    def positions(self) -> int:
        return self.out_height * self.out_width

    @property
    def group_channels(self) -> int:
        return self.channels // self.groups

    @property
    def pointwise(self) -> bool:
        return self.kernel == self.stride == (1, 1) and not any(self.pads)

    @property
    def whole_map(self) -> bool:
        return self.kernel == (self.height, self.width) and self.positions == 1 and not any(self.pads)

    def taps(self, frames: NDArray) -> Iterator[NDArray]:
        """What each kernel tap sees, row by row, as [frame, y, x, channel]."""
        top, left, bottom, right = self.pads
        maps = frames.reshape(len(frames), self.height, self.width, -1)
        padded = np.pad(maps, ((0, 0), (top, bottom), (left, right), (0, 0)), constant_values=self.pad_value)
        for ky, kx in np.ndindex(*self.kernel):
            rows = padded[:, ky * self.dilation[0] :: self.stride[0]][:, : self.out_height]
            yield rows[:, :, kx * self.dilation[1] :: self.stride[1]][:, :, : self.out_width]


@dataclass
class Activation:
    """A staircase for each channel: the count of thresholds reached or, where it falls, not reached."""

    thresholds: Ints
    """[channel, step], ascending."""
    falling: NDArray[np.bool_]
    zero_code: int
    """The code of zero, where a leaky activation or a rounding mode may change its line."""

    @property
    def top(self) -> int:
        return int(self.thresholds.shape[1])

    def compute(self, frames: Ints) -> Ints:
        columns = frames.reshape(-1, len(self.thresholds))
        # Among many elements, most codes come up again and again.
        if columns.size and columns.min() >= 0 and (count := int(columns.max()) + 1) < len(columns):
            table = self._search(np.arange(count)[:, None].repeat(len(self.thresholds), axis=1))
            return (
                table.T.ravel().take(columns + count * np.arange(len(self.thresholds))).reshape(frames.shape)
            )
        return self._search(columns).reshape(frames.shape)

    def _search(self, columns: Ints) -> Ints:
        counts = [own.searchsorted(x, "right") for own, x in zip(self.thresholds, columns.T, strict=True)]
        reached = np.stack(counts, axis=1)
        return np.where(self.falling, self.top - reached, reached)


@dataclass
class Layer:
    """A kind of layer derives from this, and has a kernel in dataflow/pipeline.py."""

    name: str
    """Also the name of its output tensor."""
    node: str
    """The name of the model's node that it comes from."""
    inputs: list[str]

    def compute(self, *frames: Ints) -> Ints:
        """The output codes [frame, element] for each input's."""
        raise NotImplementedError


@dataclass
class MatVec(Layer):
    """A grouped convolution. Dense layers, average pools and additions are cases of it."""

    window: Window
    weights: Ints
    """[output, kernel y, kernel x, channel in its group]"""
    weight_range: tuple[int, int]
    bipolar: bool
    bias: Ints
    """Lifts each output's sum to 0 .. `sum_high`."""
    sum_high: Ints
    activation: Activation | None = None

    @property
    def weight_bits(self) -> int:
        low, high = self.weight_range
        return 1 if self.bipolar else (high - low).bit_length()

    @property
    def macs(self) -> int:
        return self.weights.size * self.window.positions

    def compute(self, *frames: Ints) -> Ints:
        window = self.window
        # Floating point is much faster, and exact while the sums fit its mantissa.
        highest = self.sum_high.max()
        kind = np.float32 if highest < 2**23 else np.float64 if highest < 2**52 else np.int64
        taps = self.weights.reshape(window.groups, -1, math.prod(window.kernel), window.group_channels)
        sums = sum(
            seen.reshape(-1, window.groups, window.group_channels).swapaxes(0, 1) @ weights
            for seen, weights in zip(
                window.taps(frames[0].astype(kind)), taps.transpose(2, 0, 3, 1).astype(kind), strict=True
            )
        )
        biased = np.swapaxes(sums, 0, 1).reshape(-1, len(self.bias)).astype(np.int64) + self.bias
        result = biased.reshape(len(frames[0]), -1)
        return self.activation.compute(result) if self.activation else result


@dataclass
class MaxPool(Layer):
    window: Window

    def compute(self, *frames: Ints) -> Ints:
        return np.max(list(self.window.taps(frames[0])), axis=0).reshape(len(frames[0]), -1)


@dataclass
class Reorder(Layer):
    """Each `segment` input elements give the elements at `sources` among them."""

    segment: int
    sources: Ints

    def compute(self, *frames: Ints) -> Ints:
        return frames[0].reshape(-1, self.segment)[:, self.sources].reshape(len(frames[0]), -1)


@dataclass
class Concat(Layer):
    """A block of each input in turn."""

    blocks: tuple[int, ...]

    def compute(self, *frames: Ints) -> Ints:
        parts = [x.reshape(-1, block) for x, block in zip(frames, self.blocks, strict=True)]
        return np.concatenate(parts, axis=1).reshape(len(frames[0]), -1)


@dataclass
class TopK(Layer):
    """The places of the `k` largest of every `classes` elements; ties go to the earlier."""

    classes: int
    k: int

    def compute(self, *frames: Ints) -> Ints:
        ranked = np.argsort(-frames[0].reshape(-1, self.classes), axis=1, kind="stable")
        return ranked[:, : self.k].reshape(len(frames[0]), -1)


@dataclass
class Table(Layer):
    """Any function of one code."""

    entries: Ints
    """[channel, code]; the channels repeat along the stream."""

    def compute(self, *frames: Ints) -> Ints:
        return self.entries[np.arange(frames[0].shape[1]) % len(self.entries), frames[0]]


@dataclass
class Product(Layer):
    """Of two tensors, element by element."""

    zeros: tuple[int, int]
    """The code that stands for zero in each."""
    bias: int
    """Lifts the lowest product to 0."""

    def compute(self, *frames: Ints) -> Ints:
        return (frames[0] - self.zeros[0]) * (frames[1] - self.zeros[1]) + self.bias


@dataclass
class Interpolation(Layer):
    """Linear resizing along one axis, which has `runs` runs of `run` elements. Each is read at least once."""

    runs: int
    run: int
    firsts: Ints
    """For each run of the output, the first of the two neighbours that it blends."""
    weights: Ints
    """Of the second neighbour. The first has the rest of `total`."""
    total: int

    def compute(self, *frames: Ints) -> Ints:
        lines, weights = frames[0].reshape(-1, self.runs, self.run), self.weights[:, None]
        seconds = np.minimum(self.firsts + 1, self.runs - 1)
        blended = lines[:, self.firsts] * (self.total - weights) + lines[:, seconds] * weights
        return blended.reshape(len(frames[0]), -1)


INPUT, OUTPUT = "input", "output"


def numbered(name: str, number: int) -> str:
    """The names of a design's inputs or outputs: `input`, `input1`, `input2` and so on."""
    return f"{name}{number or ''}"


@dataclass
class Network:
    """A frame's input codes are those of all its inputs, one after another, and likewise its output codes."""

    tensors: dict[str, Tensor]
    layers: list[Layer] = field(default_factory=list)
    """In an order in which each can run."""
    reloadable: bool = False
    """Whether its widths hold for any weights of the same ranges, and not only for these."""
    named_outputs: list[str] = field(default_factory=list)
    """Without any, the last layer gives the output."""

    @property
    def inputs(self) -> list[str]:
        made = {layer.name for layer in self.layers}
        return [name for name in self.tensors if name not in made]

    @property
    def outputs(self) -> list[str]:
        return self.named_outputs or [self.layers[-1].name]

    @property
    def output(self) -> str:
        """For the users of networks that have only one."""
        (name,) = self.outputs
        return name

    def require_one_stream_each_way(self, user: str, remedy: str) -> None:
        if len(self.inputs) > 1 or len(self.outputs) > 1:
            raise GatewrightError(
                f"{user} takes one stream in and one out, and this model needs {len(self.inputs)} and "
                f"{len(self.outputs)}. {remedy}."
            )

    def compute(self, codes: Ints) -> dict[str, Ints]:
        """Every tensor for the input `codes` [frame, element]."""
        ends = np.cumsum([self.tensors[name].size for name in self.inputs])
        values = dict(zip(self.inputs, np.split(codes.astype(np.int64), ends[:-1], axis=-1), strict=True))
        for layer in self.layers:
            values[layer.name] = layer.compute(*(values[name] for name in layer.inputs))
        return values

    def output_codes(self, values: dict[str, Ints]) -> Ints:
        return np.hstack([values[name] for name in self.outputs])

    def batches(self, frames: int) -> Iterator[slice]:
        """Runs of frames whose tensors `compute` can hold, and that repay a pass over the weights."""
        weights = sum(layer.weights.size for layer in self.layers if isinstance(layer, MatVec))
        step = max(1, min(max(2**21, weights), 2**23) // sum(tensor.size for tensor in self.tensors.values()))
        return (slice(start, start + step) for start in range(0, frames, step))
