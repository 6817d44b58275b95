"""Graph optimisation and quantisation: a chain of operators to the layers that the chip runs.

All that is affine between two layers of neurons is multiplied into one matrix, and zeros are dropped.
A layer that is in whole numbers already stays as it is. Any other is scaled to 8-bit weights.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gatewright.blocks.snn.network import (
    ACTIVATION_LIMIT,
    SUM_BITS,
    VALUE_BITS,
    WEIGHT_LIMIT,
    Layer,
    Model,
    Network,
    Shape,
    largest_sums,
)
from gatewright.blocks.snn.operators import (
    Affine,
    Chain,
    Floats,
    Neurons,
    Rectifier,
    SpikeMax,
    run_chain,
    scaled,
)
from gatewright.blocks.spiking.lif import LEAK_ONE, signed_range
from gatewright.errors import GatewrightError

_HIGHEST_THRESHOLD = 1 << 12
_HIGHEST_POTENTIAL = 1 << 14
"""Both leave room in 16 bits, for deep inhibition and for inputs beyond those of the calibration."""
_HIGHEST_SUM = 0.9 * signed_range(SUM_BITS)[1]
"""Leaves room for rounding."""
_MOST_SHIFT = 19


@dataclass(frozen=True)
class Lowered:
    network: Network
    input_scale: float
    output_scale: float
    """The chip's whole number for a real 1."""
    rounded: tuple[int, ...]
    """The layers, counted from 1, whose numbers were rounded; 0 stands for the inputs."""

    def encode(self, inputs: NDArray[Any]) -> NDArray[np.int32]:
        return np.clip(np.rint(inputs * self.input_scale), *self.network.input_range).astype(np.int32)


def _is_whole(*arrays: Any) -> bool:
    return all(np.array_equal(array, np.rint(array)) for array in arrays if array is not None)


def _integers(values: Any) -> Any:
    return np.rint(values).astype(np.int64)


def _weights(matrix: sparse.csr_array, factors: Any) -> sparse.csr_array:
    result = sparse.csr_array(matrix * np.reshape(factors, (-1, 1)))
    result.data = _integers(result.data)
    result.eliminate_zeros()
    return result


def _largest(matrix: sparse.csr_array) -> Floats:
    return abs(matrix).max(axis=1).toarray().ravel()


def fused(chain: Chain, peaks: list[float]) -> Iterator[tuple[Affine, Neurons | Rectifier | None, float]]:
    """Each layer's one affine map, its neurons (None for a linear end) and the peak of its output."""
    pending, moved, spikes = scaled(chain.input_shape), False, False
    for operator, peak in zip(chain.operators, peaks, strict=True):
        if isinstance(operator, Affine):
            pending = pending.then(operator)
            square = pending.matrix.shape[0] == pending.matrix.shape[1]
            changed = not square or (pending.matrix != scaled(pending.shape).matrix).nnz > 0
            moved = changed or bool(pending.bias.any())
            continue
        if isinstance(operator, SpikeMax):
            if moved or not spikes:
                raise GatewrightError(
                    "Max pooling must follow spiking neurons directly. Use average pooling."
                )
            pending, operator = operator.window, Neurons(threshold=1.0)
        yield pending, operator, peak
        spikes = isinstance(operator, Neurons) and operator.threshold is not None
        pending, moved = scaled(pending.shape), False
    if moved:
        yield pending, None, peaks[-1]


@dataclass(frozen=True)
class _Sums:
    """A layer's affine map on the chip's numbers, and how far each neuron's can be scaled up."""

    matrix: sparse.csr_array
    bias: Floats
    shape: Shape
    most: Floats

    @classmethod
    def of(
        cls, matrix: sparse.csr_array, bias: Floats, shape: Shape, reach: Any, loop: Any = None
    ) -> "_Sums":
        largest, sums = _largest(matrix), largest_sums(matrix, *reach) + np.abs(bias)
        if loop is not None:
            largest, sums = np.maximum(largest, _largest(loop)), sums + largest_sums(loop, 0, 1)
        with np.errstate(divide="ignore"):
            return cls(matrix, bias, shape, np.minimum(WEIGHT_LIMIT / largest, _HIGHEST_SUM / sums))

    def whole_at(self, factor: float) -> bool:
        small = _largest(self.matrix).max() * factor <= WEIGHT_LIMIT
        return bool(small) and _is_whole(self.matrix.data * factor, self.bias * factor)

    def layer(self, factors: Any, model: Model, offset: int = 0, **settings: Any) -> Layer:
        bias = _integers(self.bias * factors) + offset
        return Layer(_weights(self.matrix, factors), self.shape, model, bias, **settings)


def _leak(share: Any) -> Any:
    if not np.all((np.asarray(share) >= 0) & (np.asarray(share) <= 1 + 1e-6)):
        raise GatewrightError(
            f"Its neurons lose {np.min(share):.3g} to {np.max(share):.3g} of their potential in a step, "
            "which must be from 0 to 1. For a NIR file, give the time step that it was trained with."
        )
    return np.minimum(_integers(np.multiply(share, LEAK_ONE)), LEAK_ONE - 1)


def _scales(sums: _Sums, neurons: Neurons, peak: float) -> tuple[Any, int]:
    """The potentials' whole number for a real 1, and the shift that lets the weights be finer than that."""
    if neurons.threshold is None:
        room = np.full(len(sums.most), _HIGHEST_POTENTIAL / (peak or 1))
    else:
        level = np.maximum(np.abs(neurons.threshold), np.abs(0 if neurons.reset is None else neurons.reset))
        room = _HIGHEST_THRESHOLD / np.maximum(level, 1e-9)
    spare = (sums.most / room)[np.isfinite(sums.most)]
    shift = int(np.clip(np.ceil(np.log2(np.median(spare))), 0, _MOST_SHIFT)) if spare.size else 0
    factors = np.minimum(sums.most / 2**shift, room)
    if neurons.threshold is None:
        return float(factors.min()), shift
    # One factor a channel, so that its pixels still share their weights.
    return np.repeat(factors.reshape(sums.shape[0], -1).min(axis=1), math.prod(sums.shape[1:])), shift


def _neurons(affine: Affine, neurons: Neurons, reach: Any, peak: float) -> tuple[Layer, float, bool]:
    gain, fires = scaled(affine.shape, neurons.gain).matrix, neurons.threshold is not None
    if neurons.recurrent and not fires:
        raise GatewrightError("Only spiking neurons can be recurrent.")
    loop = gain @ neurons.recurrent.matrix if neurons.recurrent else None
    bias = gain @ (affine.bias + (neurons.recurrent.bias if neurons.recurrent else 0)) + neurons.drift
    sums = _Sums.of(gain @ affine.matrix, bias, affine.shape, reach, loop)
    exact = sums.whole_at(1) and _is_whole(
        neurons.threshold, neurons.reset, np.multiply(neurons.leak, LEAK_ONE)
    )
    exact &= (neurons.whole or not np.any(neurons.leak)) and loop is None and neurons.current_leak is None
    factors, shift = (1.0, 0) if exact else _scales(sums, neurons, peak)
    # Half a unit makes the shift round to the nearest, also once a synaptic current has summed it.
    half = round(2**shift // 2 * (neurons.current_leak or 1))
    current_leak = None if neurons.current_leak is None else int(_leak(neurons.current_leak))
    leaks = {"leak": _leak(neurons.leak), "current_leak": current_leak}
    layer = sums.layer(factors * 2**shift, Model.INTEGRATOR, half, shift=shift, **leaks)
    if not fires:
        return layer, factors, exact
    # Rounded first, so that an error in the last bit does not move a whole threshold by one.
    threshold = np.round(neurons.threshold * factors, 6)
    firing = {
        "threshold": _integers(np.floor(threshold) + 1 if neurons.strict else np.ceil(threshold)),
        "reset": None if neurons.reset is None else _integers(neurons.reset * factors),
        "recurrent": None if loop is None else _weights(loop, factors * 2**shift),
    }
    exact &= not (neurons.strict and neurons.reset is None)
    return replace(layer, model=Model.LIF, **firing), 1.0, exact


def _rectifier(sums: _Sums, rectifier: Rectifier, peak: float) -> tuple[Layer, float, bool]:
    if rectifier.whole and rectifier.highest == ACTIVATION_LIMIT:
        for shift in range(SUM_BITS):
            if sums.whole_at(2.0**shift):
                return sums.layer(2.0**shift, Model.RELU, shift=shift), 1.0, True
    scale = min(ACTIVATION_LIMIT / (peak or 1), sums.most.min())
    shift = int(min(np.log2(sums.most.min() / scale), _MOST_SHIFT))
    return sums.layer(scale * 2**shift, Model.RELU, 2**shift // 2, shift=shift), scale, False


def lower(chain: Chain, calibration: NDArray[Any]) -> Lowered:
    """`calibration` is inputs [samples, steps, ...]. It sets the range of inputs and of real activations."""
    batch = chain.batch(calibration.shape[1])
    chunks = np.split(calibration, range(batch, len(calibration), batch))
    low, high = min(float(calibration.min()), 0.0), max(float(calibration.max()), 1e-30)
    scale, rounded, layers = 1.0, [], []
    if not _is_whole(*chunks) or max(-low, high) > signed_range(VALUE_BITS)[1]:
        scale, rounded = ACTIVATION_LIMIT / max(-low, high), [0]
    reach = input_range = (round(low * scale), max(round(high * scale), 1))
    input_scale, peaks = scale, np.max([run_chain(chain, chunk)[1] for chunk in chunks], axis=0)
    if not np.isfinite(peaks).all():
        raise GatewrightError("The network gives a NaN or an infinity. Look for one among its parameters.")
    for number, (real, neurons, peak) in enumerate(fused(chain, peaks.tolist()), 1):
        affine = replace(real, matrix=real.matrix / scale)
        sums = _Sums.of(affine.matrix, affine.bias, affine.shape, reach)
        try:
            if isinstance(neurons, Neurons):
                layer, scale, exact = _neurons(affine, neurons, reach, peak)
            elif neurons:
                layer, scale, exact = _rectifier(sums, neurons, peak)
            else:
                exact = sums.whole_at(1)
                scale = 1.0 if exact else float(sums.most.min())
                layer = sums.layer(scale, Model.LINEAR)
        except GatewrightError as error:
            raise GatewrightError(f"Layer {number}: {error}") from None
        layers.append(layer)
        rounded += [number] * (not exact)
        reach = layer.output_range()
    return Lowered(Network(chain.input_shape, tuple(layers), input_range), input_scale, scale, tuple(rounded))
