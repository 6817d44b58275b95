"""A network in real numbers, as ONNX and NIR files give it: a chain of operators on one time step.

Convolution, pooling, normalisation and reshaping are all one operator, a sparse affine map.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from gatewright.blocks.snn.network import MOST_NEURONS, Shape
from gatewright.blocks.spiking.lif import POTENTIAL_BITS, signed_range
from gatewright.errors import GatewrightError

Floats = NDArray[np.float64]
MOST_WEIGHTS = 1 << 25
"""Of one layer, with a convolution's counted at every pixel."""
MOST_VALUES = 1 << 23
"""Outputs of one layer that are held at once, which bounds the memory."""


@dataclass(frozen=True)
class Affine:
    matrix: sparse.csr_array
    bias: Floats
    shape: Shape

    def then(self, other: Affine) -> Affine:
        return Affine(other.matrix @ self.matrix, other.matrix @ self.bias + other.bias, other.shape)

    def __call__(self, values: Floats) -> Floats:
        return (self.matrix @ values.T).T + self.bias


@dataclass(frozen=True)
class Neurons:
    """From zero, v += gain * input + drift - leak * v. Without a threshold, v itself is the output."""

    leak: Any = 0.0
    gain: Any = 1.0
    drift: Any = 0.0
    threshold: Any = None
    reset: Any = 0.0
    """None subtracts the threshold."""
    strict: bool = False
    """Whether a spike needs more than the threshold."""
    whole: bool = False
    """Whether what leaks is rounded down, as on the chip."""
    current_leak: float | None = None
    recurrent: Affine | None = None
    clipped: bool = False
    """Whether the network itself clips v to 16 bits, as the chip does."""


@dataclass(frozen=True)
class Rectifier:
    highest: float = math.inf
    whole: bool = False
    """Whether the input is rounded down."""


@dataclass(frozen=True)
class SpikeMax:
    """Max pooling of spikes: whether the sum over a window is at least one."""

    window: Affine


Operator = Affine | Neurons | Rectifier | SpikeMax


@dataclass(frozen=True)
class Chain:
    input_shape: Shape
    operators: tuple[Operator, ...] = ()

    def __post_init__(self) -> None:
        require_size(self.input_shape)

    @property
    def shape(self) -> Shape:
        maps = [each.window if isinstance(each, SpikeMax) else each for each in self.operators]
        return next((each.shape for each in reversed(maps) if isinstance(each, Affine)), self.input_shape)

    def batches(self, inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """Inputs [samples, steps, ...] in parts that can run at once."""
        maps = [each for each in self.operators if isinstance(each, Affine)]
        steps = inputs.shape[1]
        values = steps * max(math.prod(shape) for shape in [self.input_shape, *(each.shape for each in maps)])
        if values > MOST_VALUES:
            raise GatewrightError(
                f"A sample of {steps:,} steps gives {values:,} values in one layer; the limit is "
                f"{MOST_VALUES:,}. Cut it into shorter samples."
            )
        size = MOST_VALUES // values
        return np.split(inputs, range(size, len(inputs), size))

    def then(self, operator: Operator) -> Chain:
        return Chain(self.input_shape, (*self.operators, operator))


def require_size(shape: Sequence[int], weights_each: int = 1) -> None:
    size = math.prod(shape)
    if not (len(shape) and min(shape) > 0 and size <= MOST_NEURONS and size * weights_each <= MOST_WEIGHTS):
        raise GatewrightError(
            f"A layer of shape {list(shape)} needs {size:,} neurons and {size * weights_each:,} synapses. "
            f"The compiler takes 1 to {MOST_NEURONS:,} neurons, and up to {MOST_WEIGHTS:,} synapses a layer."
        )


def spread(values: ArrayLike, shape: Shape) -> Floats:
    """A constant, with or without a batch axis, for each element of `shape`."""
    return np.broadcast_to(np.asarray(values, float), (1, *shape)).ravel()


def scaled(shape: Shape, factor: ArrayLike = 1.0, offset: ArrayLike = 0.0) -> Affine:
    size = math.prod(shape)
    return Affine(
        sparse.diags_array(np.full(size, factor, float), format="csr"), np.full(size, offset, float), shape
    )


def dense(shape: Shape, weights: NDArray[Any], bias: ArrayLike = 0.0) -> Affine:
    if weights.ndim != 2 or weights.shape[1] != math.prod(shape):
        raise GatewrightError(
            f"Weights of shape {list(weights.shape)} cannot take an input of {list(shape)}."
        )
    require_size(weights.shape[:1], weights.shape[1])
    return Affine(sparse.csr_array(weights.astype(float)), spread(bias, weights.shape[:1]), weights.shape[:1])


def convolution(
    shape: Shape,
    weights: NDArray[Any],
    bias: ArrayLike = 0.0,
    strides: ArrayLike = 1,
    pads: ArrayLike = 0,
    dilations: ArrayLike = 1,
) -> Affine:
    """In any number of dimensions and groups. `pads` is for both ends of each axis, or [starts, ends]."""
    (channels, *sizes), (filters, depth, *kernel) = shape, weights.shape
    if len(kernel) != len(sizes) or channels % depth or filters % (channels // depth):
        raise GatewrightError(
            f"Filters of shape {list(weights.shape)} cannot take an input of {list(shape)}."
        )
    stride, dilation = (np.broadcast_to(each, len(sizes)) for each in (strides, dilations))
    before, after = np.broadcast_to(pads, (2, len(sizes)))
    if min(*stride, *dilation) < 1:
        raise GatewrightError("A convolution's strides and dilations must be at least 1.")
    out = ((sizes + before + after - dilation * (np.array(kernel) - 1) - 1) // stride + 1).tolist()
    require_size((filters, *out), weights[0].size)
    corners, taps = np.indices(out).reshape(len(out), -1).T, np.indices(kernel).reshape(len(out), -1).T
    positions = (corners * stride - before)[:, None] + taps * dilation
    pixel, tap = np.nonzero(((positions >= 0) & (positions < sizes)).all(axis=2))
    source = np.ravel_multi_index(tuple(positions[pixel, tap].T), sizes)
    output, within_group = np.indices((filters, depth))[..., None]
    channel = output // (filters * depth // channels) * depth + within_group
    values = weights.reshape(filters, depth, -1)[..., tap].astype(float)
    where = (output * len(corners) + pixel).ravel(), (channel * math.prod(sizes) + source).ravel()
    matrix = sparse.csr_array((values.ravel(), where), shape=(filters * len(corners), math.prod(shape)))
    return Affine(matrix, np.repeat(spread(bias, (filters,)), len(corners)), (filters, *out))


def pooling(shape: Shape, kernel: ArrayLike, strides: ArrayLike, pads: ArrayLike, mean: bool) -> Affine:
    """The sum or the mean of each window, with padding counted as zeros."""
    window = np.broadcast_to(kernel, len(shape) - 1).tolist()
    require_size(window)
    weights = np.full((shape[0], 1, *window), 1 / math.prod(window) if mean else 1.0)
    return convolution(shape, weights, 0.0, strides, pads)


@dataclass(frozen=True)
class Peaks:
    """The largest magnitudes that one operator must hold."""

    output: float
    potentials: Floats | float = 0.0
    """For each neuron."""
    currents: Floats | float = 0.0

    def joined(self, other: Peaks) -> Peaks:
        return Peaks(*map(np.maximum, astuple(self), astuple(other)))


def trace_chain(chain: Chain, inputs: NDArray[Any]) -> Iterator[tuple[Floats, Peaks]]:
    """Each operator's outputs [samples, steps, neurons] in float64, and its peaks."""
    values = inputs.reshape(*inputs.shape[:2], -1).astype(float)
    for operator in chain.operators:
        states: list[Floats] = []
        if isinstance(operator, Neurons):
            values, *states = _run_neurons(operator, values)
        elif isinstance(operator, Rectifier):
            values = np.clip(np.floor(values) if operator.whole else values, 0, operator.highest)
        else:
            affine = operator.window if isinstance(operator, SpikeMax) else operator
            values = affine(values.reshape(-1, values.shape[2])).reshape(*values.shape[:2], -1)
            values = np.minimum(values, 1) if isinstance(operator, SpikeMax) else values
        yield values, Peaks(float(np.abs(values).max()), *states)


def run_chain(chain: Chain, inputs: NDArray[Any]) -> Floats:
    """The outputs [samples, steps, neurons]."""
    outputs, _ = deque(trace_chain(chain, inputs), maxlen=1).pop()
    return outputs


def _run_neurons(neurons: Neurons, inputs: Floats) -> tuple[Floats, Floats, Floats]:
    """The outputs, and the largest potential and current that each neuron must hold."""
    outputs = np.empty_like(inputs)
    v, current, output, lowest, highest, rise, strongest = np.zeros((7, *inputs[:, 0].shape))
    kept = 0.0 if neurons.current_leak is None else 1 - neurons.current_leak
    for step in range(inputs.shape[1]):
        arriving = inputs[:, step] + (neurons.recurrent(output) if neurons.recurrent else 0)
        current = kept * current + neurons.gain * arriving + neurons.drift
        v = v - (np.floor(v * neurons.leak) if neurons.whole else v * neurons.leak) + current
        output = v = np.clip(v, *signed_range(POTENTIAL_BITS)) if neurons.clipped else v
        lowest, highest = np.minimum(lowest, v), np.maximum(highest, v)
        rise, strongest = np.maximum(rise, v - lowest), np.maximum(strongest, np.abs(current))
        if neurons.threshold is not None:
            output = (v > neurons.threshold if neurons.strict else v >= neurons.threshold).astype(float)
            v = np.where(output, v - neurons.threshold if neurons.reset is None else neurons.reset, v)
        outputs[:, step] = output
    if neurons.threshold is not None:
        # No spike depends on inhibition deeper than the neuron ever climbs, or on what a reset discards.
        lowest = np.maximum(lowest, -rise)
        highest = highest if neurons.reset is None else np.zeros_like(highest)
    return outputs, np.maximum(highest, -lowest).max(axis=0), strongest.max(axis=0)
