"""The whole-number network that the chip runs: a chain of layers, each a sparse matrix and its neurons."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gatewright.blocks.spiking.lif import LEAK_ONE, POTENTIAL_BITS, Integers, signed_range
from gatewright.errors import GatewrightError

if TYPE_CHECKING:  # rule files import this, and SciPy is slow to load
    from scipy import sparse

WEIGHT_LIMIT = 127
VALUE_BITS, SUM_BITS = 16, 24
ACTIVATION_LIMIT = 255
FINE_LEAK_ONE = 1 << 16
"""The chip holds a leak in these parts of the potential."""
FRACTION_BITS = 8
"""What a `fine` layer's potentials keep below their unit."""
CURRENT_SHIFTS = (0, 4, 8, 12)
MOST_SHIFT = 31
MOST_NEURONS = 1 << 16
"""Inputs included: a packet names its neuron in 16 bits."""
MILLIVOLT = 128
"""An Izhikevich neuron's potential, threshold and reset for 1 mV, and its input for 1 mV/ms."""

Shape = tuple[int, ...]


class Model(IntEnum):
    """As gw_snn_pkg's model_t. IF is LIF without a leak. RELU and LINEAR are ANN mode."""

    LIF = 0
    INTEGRATOR = 1
    IZHIKEVICH = 2
    CUSTOM = 3
    RELU = 4
    LINEAR = 5


def require_range(name: str, values: ArrayLike, low: int, high: int) -> None:
    array = np.asarray(values)
    if array.size and not (array.dtype.kind in "biu" and low <= array.min() <= array.max() <= high):
        raise GatewrightError(
            f"{name} must be whole numbers from {low} to {high}, not {array.dtype} from {array.min()} to "
            f"{array.max()}."
        )


def fine_leak(leak: ArrayLike | None) -> Integers:
    """A layer's leak, which is in 256ths, as the chip holds it."""
    return np.rint(np.multiply(0 if leak is None else leak, FINE_LEAK_ONE / LEAK_ONE)).astype(np.int64)


@dataclass(frozen=True)
class Izhikevich:
    """The recovery variable's a, b and d; c is the layer's reset. The defaults spike regularly."""

    a: float = 0.02
    b: float = 0.2
    d: float = 8.0

    def integers(self, shift: int, reset: int) -> tuple[int, int, int, int]:
        """a for a step of 2**-shift ms, b, d and the first u, in the units of gw_snn_pkg's recovery_t."""
        a, b, d = round(self.a * 2 ** (16 - shift)), round(self.b * 2**15), round(self.d * 2**15)
        if not (0 <= a < 2**16 and abs(self.b) < 1 - 2**-16 and abs(self.d) < 255 and shift < 4):
            raise GatewrightError(f"{self} needs 0 <= a < 1, |b| < 1, |d| < 255 and a shift of at most 3.")
        return a, b, d, b * reset // MILLIVOLT


@dataclass(frozen=True)
class Stdp:
    """Pair-based STDP. Traces run from 0 to 255 in sixteenths of a weight, and lose 2**-decay a step."""

    potentiation: int = 32
    """What a spike of an input adds to its trace, which a spike of the neuron adds to the weight."""
    depression: int = 16
    """What a spike of the neuron adds to its trace, which a spike of an input takes from the weight."""
    decay: int = 1
    lowest: int = -WEIGHT_LIMIT

    def __post_init__(self) -> None:
        require_range("STDP's potentiation and depression", [self.potentiation, self.depression], 0, 255)
        require_range("STDP's decay", self.decay, 0, 7)
        require_range("STDP's lowest weight", self.lowest, -WEIGHT_LIMIT, WEIGHT_LIMIT)


@dataclass(frozen=True)
class Custom:
    """A neuron for the RISC-V unit: a bundled program's name or a C file, and its macros."""

    neuron: str | Path
    defines: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Layer:
    """Neurons are numbered in C order of `shape`. Parameters are one number, or one for each neuron."""

    weights: sparse.csr_array
    """[neurons, inputs]."""
    shape: Shape
    model: Model = Model.LIF
    bias: ArrayLike = 0
    threshold: ArrayLike = signed_range(POTENTIAL_BITS)[1]
    leak: ArrayLike = 0
    """The share of the potential that a step loses, in 256ths. It may have a fraction."""
    reset: ArrayLike | None = 0
    """None subtracts the threshold."""
    shift: int = 0
    """The summed input is divided by 2**shift; for an Izhikevich neuron, a step lasts 2**-shift ms."""
    current_leak: float | None = None
    """Where given, the input charges a synaptic current with this leak, and that charges the neuron."""
    recurrent: sparse.csr_array | None = None
    """[neurons, neurons]: weights from the layer's own output of the step before."""
    izhikevich: Izhikevich = Izhikevich()
    custom: Custom | None = None
    stdp: Stdp | None = None
    """Learns every weight of the matrix, zero or not, and keeps them from sample to sample."""
    fine: bool = False
    """Whether potentials keep a fraction. A slow neuron needs it, as a step changes it by under a unit."""
    strict: bool = False
    """Whether a fine neuron needs more than its threshold."""
    current_shift: int = 0
    """The summed input is first multiplied by 2**current_shift, so that a slow current can decay."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def spiking(self) -> bool:
        return self.model in (Model.LIF, Model.IZHIKEVICH, Model.CUSTOM)

    def each(self, values: ArrayLike | None) -> Integers:
        return np.broadcast_to(np.asarray(0 if values is None else values, np.int64), self.size)

    def output_range(self) -> tuple[int, int]:
        ranges = {Model.RELU: (0, ACTIVATION_LIMIT), Model.INTEGRATOR: signed_range(POTENTIAL_BITS)}
        return (0, 1) if self.spiking else ranges.get(self.model, signed_range(SUM_BITS))


def largest_sums(weights: sparse.csr_array, low: float, high: float) -> Any:
    """Each neuron's largest magnitude of a sum of inputs from `low` <= 0 to `high` >= 0."""
    total, magnitude = weights.sum(axis=1), abs(weights).sum(axis=1)
    rising, falling = (magnitude + total) / 2, (magnitude - total) / 2
    return np.maximum(rising * high - falling * low, falling * high - rising * low)


@dataclass(frozen=True)
class Network:
    input_shape: Shape
    layers: tuple[Layer, ...]
    input_range: tuple[int, int] = (0, 1)

    def __post_init__(self) -> None:
        if not self.layers:
            raise GatewrightError("The network has no layer of neurons.")
        require_range("Inputs", self.input_range, *signed_range(VALUE_BITS))
        size, (low, high) = math.prod(self.input_shape), self.input_range
        for number, layer in enumerate(self.layers, 1):
            if layer.model == Model.LINEAR and (number < len(self.layers) or layer.recurrent is not None):
                raise GatewrightError(
                    f"Layer {number} is linear, which only the last can be, feeding nothing."
                )
            _check(f"Layer {number}", layer, size, min(low, 0), max(high, 0))
            size, (low, high) = layer.size, layer.output_range()

    @property
    def shapes(self) -> list[Shape]:
        """The input's, then each layer's."""
        return [self.input_shape, *(layer.shape for layer in self.layers)]


def _check(name: str, layer: Layer, inputs: int, low: int, high: int) -> None:
    sums = np.abs(layer.each(layer.bias)).astype(float)
    matrices = [(layer.weights, inputs, low, high), (layer.recurrent, layer.size, *layer.output_range())]
    for weights, columns, lowest, highest in matrices:
        if weights is not None:
            if weights.shape != (layer.size, columns):
                raise GatewrightError(f"{name} needs weights {(layer.size, columns)}, not {weights.shape}.")
            require_range(f"{name}'s weights", weights.data, -WEIGHT_LIMIT, WEIGHT_LIMIT)
            if layer.stdp:
                sums += columns * WEIGHT_LIMIT * (highest - lowest)
            else:
                sums += largest_sums(weights, lowest, highest)
    if layer.current_shift not in (CURRENT_SHIFTS if layer.current_leak is not None else [0]):
        raise GatewrightError(f"{name}'s current_shift needs a current_leak, and one of {CURRENT_SHIFTS}.")
    sums *= 2**layer.current_shift
    if sums.max() > signed_range(SUM_BITS)[1]:
        raise GatewrightError(
            f"{name}'s sums can reach {sums.max():.0f}, which does not fit {SUM_BITS} bits. "
            "Give it smaller weights, inputs or biases."
        )
    lowest, highest = signed_range(POTENTIAL_BITS)
    require_range(f"{name}'s biases", layer.bias, *signed_range(SUM_BITS))
    require_range(f"{name}'s thresholds", layer.threshold, 0 if layer.reset is None else lowest, highest)
    require_range(f"{name}'s resets", 0 if layer.reset is None else layer.reset, lowest, highest)
    leaks = fine_leak(np.append(layer.leak, layer.current_leak or 0))
    if not 0 <= leaks.min() <= leaks.max() < FINE_LEAK_ONE:
        raise GatewrightError(f"{name}'s leaks are in 256ths, and must be from 0 to under {LEAK_ONE}.")
    require_range(f"{name}'s shift", layer.shift, 0, MOST_SHIFT)
    if (layer.model == Model.CUSTOM) != (layer.custom is not None):
        raise GatewrightError(f"{name} needs `custom` if, and only if, its model is CUSTOM.")
    if layer.custom and (layer.stdp or layer.recurrent is not None or layer.shift):
        raise GatewrightError(f"{name} has custom neurons, which take no STDP, recurrence or shift.")
    if layer.stdp and (layer.recurrent is not None or not layer.spiking):
        raise GatewrightError(f"{name} learns by STDP, so it must spike and cannot be recurrent.")
    plain = layer.current_leak is None and not np.any(layer.leak) and not layer.fine
    if layer.model not in (Model.LIF, Model.INTEGRATOR) and not plain:
        raise GatewrightError(f"{name} has a leak or is fine, which only LIF neurons and integrators take.")
    if layer.strict and not (layer.fine and layer.model == Model.LIF):
        raise GatewrightError(f"{name} is strict, which only fine LIF neurons can be.")
    if layer.model == Model.IZHIKEVICH and (layer.reset is None or np.ptp(layer.each(layer.reset))):
        raise GatewrightError(f"{name}'s Izhikevich neurons need one reset for all.")
