"""Graph optimisation and quantisation: a chain of operators to the layers that the chip runs.

All that is affine between two layers of neurons is multiplied into one matrix, and zeros are dropped.
A layer that is in whole numbers already, and fits the chip's, stays as it is. Any other is scaled so that
its weights fill 8 bits and its potentials and currents do not saturate.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gatewright.blocks.snn.network import (
    ACTIVATION_LIMIT,
    CURRENT_SHIFTS,
    FINE_LEAK_ONE,
    FRACTION_BITS,
    MOST_SHIFT,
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
    Peaks,
    Rectifier,
    SpikeMax,
    scaled,
    trace_chain,
)
from gatewright.blocks.spiking.lif import LEAK_ONE, POTENTIAL_BITS, signed_range
from gatewright.errors import GatewrightError

_HIGHEST_THRESHOLD = 1 << 12
_HIGHEST_POTENTIAL = 1 << 14
_HIGHEST_CURRENT = 1 << 22
"""These leave room for rounding to move a peak, and for inputs beyond those of the calibration."""
_HIGHEST_SUM = 0.9 * signed_range(SUM_BITS)[1]
_MOST_SHIFT = MOST_SHIFT - max(CURRENT_SHIFTS)
_LEAK_TOLERANCE = 0.01
_CANDIDATES = 8


class Stage(NamedTuple):
    """The operators that become one layer."""

    affine: Affine
    neurons: Neurons | Rectifier | None
    """None for a linear end."""
    last: int
    """The index of its last operator in the chain."""


class LoweredLayer(NamedTuple):
    layer: Layer
    scale: float
    """The output's whole number for a real 1."""
    exact: bool


@dataclass(frozen=True)
class Lowered:
    network: Network
    stages: tuple[Stage, ...]
    scales: tuple[float, ...]
    """The chip's whole number for a real 1, in the input and then in each layer's output."""
    rounded: tuple[int, ...]
    """The layers, counted from 1, whose numbers were rounded; 0 stands for the inputs."""

    @property
    def input_scale(self) -> float:
        return self.scales[0]

    @property
    def output_scale(self) -> float:
        return self.scales[-1]

    def encode(self, inputs: NDArray[Any]) -> NDArray[np.int32]:
        """Inputs as the chip's whole numbers. `run_model` refuses any beyond the calibration's range."""
        return np.rint(inputs.astype(float) * self.input_scale).astype(np.int32)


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


def fused(chain: Chain) -> Iterator[Stage]:
    """Each layer of neurons, with all affine operators before it multiplied into one."""
    pending, is_identity, follows_spikes = scaled(chain.input_shape), True, False
    for index, operator in enumerate(chain.operators):
        if isinstance(operator, Affine):
            pending = pending.then(operator)
            square = pending.matrix.shape[0] == pending.matrix.shape[1]
            changed = not square or (pending.matrix != scaled(pending.shape).matrix).nnz > 0
            is_identity = not (changed or pending.bias.any())
            continue
        if isinstance(operator, SpikeMax):
            if not (is_identity and follows_spikes):
                raise GatewrightError(
                    "Max pooling must follow spiking neurons directly. Use average pooling."
                )
            pending, operator = operator.window, Neurons(threshold=1.0)
        yield Stage(pending, operator, index)
        follows_spikes = isinstance(operator, Neurons) and operator.threshold is not None
        pending, is_identity = scaled(pending.shape), True
    if not is_identity:
        yield Stage(pending, None, len(chain.operators) - 1)


@dataclass(frozen=True)
class _Sums:
    """A layer's affine map on the chip's numbers, and how far each neuron's can be scaled up."""

    matrix: sparse.csr_array
    bias: Floats
    shape: Shape
    most: Floats
    """The largest factor on each neuron's weights that the chip's widths allow."""
    highest: Floats
    """Each neuron's largest sum for any input."""
    recurrent: sparse.csr_array | None

    @classmethod
    def of(
        cls, matrix: sparse.csr_array, bias: Floats, shape: Shape, reach: Any, loop: Any = None
    ) -> "_Sums":
        largest, sums = _largest(matrix), largest_sums(matrix, *reach) + np.abs(bias)
        if loop is not None:
            largest, sums = np.maximum(largest, _largest(loop)), sums + largest_sums(loop, 0, 1)
        with np.errstate(divide="ignore"):
            return cls(
                matrix, bias, shape, np.minimum(WEIGHT_LIMIT / largest, _HIGHEST_SUM / sums), sums, loop
            )

    def whole_at(self, factor: float) -> bool:
        small = _largest(self.matrix).max() * factor <= WEIGHT_LIMIT
        fits = self.highest.max() * factor <= signed_range(SUM_BITS)[1]
        return bool(small and fits) and _is_whole(self.matrix.data * factor, self.bias * factor)

    def layer(self, factors: Any, model: Model, offset: int = 0, **settings: Any) -> Layer:
        bias = _integers(self.bias * factors) + offset
        return Layer(_weights(self.matrix, factors), self.shape, model, bias, **settings)


def _leak(share: Any) -> tuple[Any, Any]:
    """A share as a leak in 256ths, and the factor on the input that keeps the level at which it settles."""
    if not np.all((np.asarray(share) >= 0) & (np.asarray(share) <= 1 + 1e-6)):
        raise GatewrightError(
            f"Its neurons lose {np.min(share):.3g} to {np.max(share):.3g} of their potential in a step, "
            "which must be from 0 to 1."
        )
    held = np.minimum(_integers(np.multiply(share, FINE_LEAK_ONE)), FINE_LEAK_ONE - 1) / FINE_LEAK_ONE
    ratio = held / np.maximum(share, 1e-30)
    # A neuron whose leak is finer still takes too long to settle for that level to matter.
    return held * LEAK_ONE, np.where(abs(ratio - 1) < _LEAK_TOLERANCE, ratio, 1.0)


def _level(neurons: Neurons) -> Any:
    """The larger magnitude of threshold and reset."""
    return np.maximum(*(np.abs(0 if each is None else each) for each in (neurons.threshold, neurons.reset)))


def _is_exact(sums: _Sums, neurons: Neurons, peaks: Peaks) -> bool:
    """Whether the chip's whole numbers compute just what these neurons do."""
    highest = signed_range(POTENTIAL_BITS)[1]
    return bool(
        sums.whole_at(1)
        and _is_whole(neurons.threshold, neurons.reset, np.multiply(neurons.leak, LEAK_ONE))
        and (neurons.whole or not np.any(neurons.leak))
        and np.all(np.less(neurons.leak, 1))
        and neurons.recurrent is None
        and neurons.current_leak is None
        and not (neurons.strict and neurons.reset is None)
        and np.max(_level(neurons)) + int(neurons.strict) <= highest
        and (neurons.clipped or np.max(peaks.potentials) <= highest)
    )


def _scales(sums: _Sums, neurons: Neurons, peaks: Peaks) -> tuple[Any, int]:
    """The potentials' whole number for a real 1, and the shift that lets the weights be finer than that."""
    used = np.maximum(_level(neurons) / _HIGHEST_THRESHOLD, peaks.potentials / _HIGHEST_POTENTIAL)
    if neurons.threshold is None:
        used = used.max() or 1 / _HIGHEST_POTENTIAL
    room, most = 1 / np.maximum(used, 1e-30), sums.most
    if neurons.current_leak is not None:
        most = np.minimum(most, _HIGHEST_CURRENT / np.maximum(peaks.currents, 1e-30))
    spare = (most / room)[np.isfinite(sums.most)]
    shift = int(np.clip(np.ceil(np.log2(np.median(spare))), 0, _MOST_SHIFT)) if spare.size else 0
    factors = np.minimum(most / 2**shift, room)
    if neurons.threshold is None:
        return float(factors.min()), shift
    return _channel_factors(sums, neurons.threshold, factors, shift), shift


def _channel_factors(sums: _Sums, threshold: Any, most: Floats, shift: int) -> Floats:
    """Of the largest factors that make the threshold whole, the one that rounds the weights best.

    A channel has one factor, so that its pixels still share their weights.
    """
    channels, levels = sums.shape[0], np.abs(threshold) * most
    matrix = sums.matrix if sums.recurrent is None else sparse.hstack([sums.matrix, sums.recurrent])
    candidates, errors = [], []
    for lowered_by in range(_CANDIDATES):
        whole = np.floor(levels + 1e-6) - lowered_by
        factors = np.where(whole >= 1, most * whole / np.maximum(levels, 1), most)
        candidates.append(factors.reshape(channels, -1).min(axis=1))
        weight_factors = candidates[-1].repeat(len(most) // channels) * 2**shift
        error = sparse.csr_array(matrix * weight_factors[:, None])
        error.data = np.square(error.data - np.rint(error.data))
        bias = sums.bias * weight_factors
        squares = (error.sum(axis=1) + np.square(bias - np.rint(bias))) / np.square(weight_factors)
        errors.append(squares.reshape(channels, -1).sum(axis=1))
    return np.array(candidates)[np.argmin(errors, axis=0), np.arange(channels)].repeat(len(most) // channels)


def _neuron_sums(affine: Affine, neurons: Neurons, gain: Any, reach: Any) -> _Sums:
    """The input's map and the recurrent matrix, with the neurons' gain and drift folded in."""
    gains, loop = scaled(affine.shape, gain * neurons.gain).matrix, neurons.recurrent
    bias = gains @ (affine.bias + (loop.bias if loop else 0)) + gain * neurons.drift
    recurrent = gains @ loop.matrix if loop else None
    return _Sums.of(gains @ affine.matrix, bias, affine.shape, reach, recurrent)


def _neurons(affine: Affine, neurons: Neurons, reach: Any, peaks: Peaks) -> LoweredLayer:
    if neurons.recurrent and neurons.threshold is None:
        raise GatewrightError("Only spiking neurons can be recurrent.")
    (leak, gain), (current_leak, current_gain) = _leak(neurons.leak), _leak(neurons.current_leak or 0)
    sums = _neuron_sums(affine, neurons, gain * current_gain, reach)
    exact = _is_exact(sums, neurons, peaks)
    factors, shift = (1.0, 0) if exact else _scales(sums, neurons, peaks)
    weight_factors = factors * 2**shift
    # Half a step of the fraction makes the shift round to the nearest, also once a current has summed it.
    half = round(2**shift // 2 ** (FRACTION_BITS + 1) * (neurons.current_leak or 1))
    layer = sums.layer(weight_factors, Model.INTEGRATOR, half, shift=shift, leak=leak, fine=not exact)
    if neurons.current_leak is not None:
        # Rounding at most doubles a weight.
        largest = np.max(np.maximum(peaks.currents, sums.highest) * weight_factors) + half
        extra = max((each for each in CURRENT_SHIFTS if largest * 2**each < _HIGHEST_CURRENT), default=0)
        layer = replace(layer, current_leak=float(current_leak), current_shift=extra, shift=shift + extra)
    if neurons.threshold is None:
        return LoweredLayer(layer, factors, exact)
    firing = {
        "threshold": _integers(neurons.threshold * factors) + int(neurons.strict and exact),
        "strict": neurons.strict and not exact,
        "reset": None if neurons.reset is None else _integers(neurons.reset * factors),
        "recurrent": None if sums.recurrent is None else _weights(sums.recurrent, weight_factors),
    }
    return LoweredLayer(replace(layer, model=Model.LIF, **firing), 1.0, exact)


def _rectifier(sums: _Sums, rectifier: Rectifier, peak: float) -> LoweredLayer:
    if rectifier.whole and rectifier.highest == ACTIVATION_LIMIT:
        for shift in range(SUM_BITS):
            if sums.whole_at(2.0**shift):
                return LoweredLayer(sums.layer(2.0**shift, Model.RELU, shift=shift), 1.0, True)
    scale = min(ACTIVATION_LIMIT / (peak or 1), sums.most.min())
    shift = int(min(np.log2(sums.most.min() / scale), _MOST_SHIFT))
    return LoweredLayer(sums.layer(scale * 2**shift, Model.RELU, 2**shift // 2, shift=shift), scale, False)


def _lower_stage(stage: Stage, scale: float, reach: tuple[int, int], peaks: Peaks) -> LoweredLayer:
    """`scale` and `reach` are the input's whole number for a real 1, and its range."""
    affine = replace(stage.affine, matrix=stage.affine.matrix / scale)
    if isinstance(stage.neurons, Neurons):
        return _neurons(affine, stage.neurons, reach, peaks)
    sums = _Sums.of(affine.matrix, affine.bias, affine.shape, reach)
    if stage.neurons:
        return _rectifier(sums, stage.neurons, peaks.output)
    exact = sums.whole_at(1)
    factor = 1.0 if exact else float(sums.most.min())
    return LoweredLayer(sums.layer(factor, Model.LINEAR), factor, exact)


def _peaks(chain: Chain, calibration: NDArray[Any]) -> list[Peaks]:
    with np.errstate(all="ignore"):
        runs = [[peaks for _, peaks in trace_chain(chain, batch)] for batch in chain.batches(calibration)]
    joined = [reduce(Peaks.joined, each) for each in zip(*runs, strict=True)]
    if not all(np.isfinite(each.output + each.potentials + each.currents).all() for each in joined):
        raise GatewrightError("The network gives a NaN or an infinity. Look for one among its parameters.")
    return joined


def lower(chain: Chain, calibration: NDArray[Any]) -> Lowered:
    """`calibration` is inputs [samples, steps, ...]. It sets the range of inputs, states and activations."""
    low, high = min(float(calibration.min()), 0.0), max(float(calibration.max()), 1e-30)
    scales, rounded, layers = [1.0], [], []
    if not _is_whole(*chain.batches(calibration)) or max(-low, high) > signed_range(VALUE_BITS)[1]:
        scales, rounded = [ACTIVATION_LIMIT / max(-low, high)], [0]
    reach = input_range = (round(low * scales[0]), max(round(high * scales[0]), 1))
    stages, peaks = tuple(fused(chain)), _peaks(chain, calibration)
    for number, stage in enumerate(stages, 1):
        try:
            layer, scale, exact = _lower_stage(stage, scales[-1], reach, peaks[stage.last])
        except GatewrightError as error:
            raise GatewrightError(f"Layer {number}: {error}") from None
        layers.append(layer)
        scales.append(scale)
        if not exact:
            rounded.append(number)
        reach = layer.output_range()
    network = Network(chain.input_shape, tuple(layers), input_range)
    return Lowered(network, stages, tuple(scales), tuple(rounded))
