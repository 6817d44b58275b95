"""The operator-level model: layer by layer in whole numbers, knowing nothing of cores or packets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.riscv.native import run_native
from gatewright.blocks.snn.network import (
    ACTIVATION_LIMIT,
    FINE_LEAK_ONE,
    FRACTION_BITS,
    MILLIVOLT,
    SUM_BITS,
    WEIGHT_LIMIT,
    Layer,
    Model,
    Network,
    fine_leak,
    require_range,
)
from gatewright.blocks.spiking.lif import POTENTIAL_BITS, Integers, fire, leaked, signed_range
from gatewright.errors import GatewrightError

Values = NDArray[np.int32]


@dataclass(frozen=True)
class Activity:
    values: list[Values]
    """[samples, steps, neurons] of the input and then of each layer: spikes, activations or potentials."""
    weights: dict[int, Integers]
    """What STDP made of a layer's matrix, by the layer's index."""


def run_model(network: Network, inputs: NDArray[Any]) -> Activity:
    """Inputs are [samples, steps, *input_shape]. Neurons start each sample at rest."""
    if inputs.shape[2:] != network.input_shape or not inputs.size:
        raise GatewrightError(
            f"The network takes inputs [samples, steps, {', '.join(map(str, network.input_shape))}], "
            f"not {list(inputs.shape)}."
        )
    require_range("The network's inputs", inputs, *network.input_range)
    values, learnt = [inputs.reshape(*inputs.shape[:2], -1).astype(np.int32)], {}
    for index, layer in enumerate(network.layers):
        if layer.stdp:
            outputs, learnt[index] = _run_learning(layer, values[-1])
        elif layer.custom:
            outputs = _run_custom(layer, values[-1])
        else:
            outputs = run_layer(layer, values[-1])
        values.append(outputs)
    return Activity(values, learnt)


def run_layer(layer: Layer, inputs: Values, spare_bits: int = 0) -> Values:
    """With `spare_bits`, potentials and currents are so much wider than the chip's."""
    samples, steps, _ = inputs.shape
    neurons = _Neurons(layer, samples, spare_bits)
    outputs = np.empty((samples, steps, layer.size), np.int32)
    for step in range(steps):
        sums = layer.weights @ inputs[:, step].T.astype(np.int64)
        if step and layer.recurrent is not None:
            sums += layer.recurrent @ outputs[:, step - 1].T.astype(np.int64)
        outputs[:, step] = neurons.step(sums.T)
    return outputs


def _run_custom(layer: Layer, inputs: Values) -> Values:
    """The neuron's own C file, compiled for the workstation."""
    assert layer.custom
    currents = run_layer(Layer(layer.weights, layer.shape, Model.LINEAR, layer.bias), inputs)
    fresh = (np.arange(inputs.shape[1]) == 0)[:, None]
    spikes, _ = run_native(layer.custom.neuron, layer.custom.defines, np.arange(layer.size), currents, fresh)
    return spikes.reshape(currents.shape).astype(np.int32)


def _run_learning(layer: Layer, inputs: Values) -> tuple[Values, Integers]:
    assert layer.stdp
    rule, weights = layer.stdp, layer.weights.toarray().astype(np.int64)
    outputs = np.empty((*inputs.shape[:2], layer.size), np.int32)

    def traced(trace: Integers, spikes: NDArray[np.bool_], rise: int) -> Integers:
        return np.minimum(trace + (-trace >> rule.decay) + rise * spikes, 255)

    for sample, results in zip(inputs, outputs, strict=True):
        neurons = _Neurons(layer, 1)
        pre_trace, post_trace = np.zeros(inputs.shape[2], np.int64), np.zeros(layer.size, np.int64)
        for step, events in enumerate(sample):
            results[step] = neurons.step((weights @ events)[None])
            pre, post = events != 0, results[step] != 0
            pre_trace = traced(pre_trace, pre, rule.potentiation)
            post_trace = traced(post_trace, post, rule.depression)
            change = np.outer(post, pre_trace) - np.outer(post_trace, pre)
            weights = np.clip(weights + (change + 8) // 16, rule.lowest, WEIGHT_LIMIT)
    return outputs, weights


def _saturated(values: Integers, bits: int = SUM_BITS) -> Integers:
    return np.clip(values, *signed_range(bits))


class _Neurons:
    """A layer's state for some samples at once."""

    def __init__(self, layer: Layer, samples: int, spare_bits: int = 0) -> None:
        self.layer, self.spare_bits = layer, spare_bits
        self.leak, self.current_leak = fine_leak(layer.leak), fine_leak(layer.current_leak)
        self.v, self.u = np.zeros((2, samples, layer.size), np.int64)
        if layer.model == Model.IZHIKEVICH:
            self.v += layer.each(layer.reset)
            self.a, self.b, self.d, rest = layer.izhikevich.integers(layer.shift, int(self.v[0, 0]))
            self.u += rest

    def step(self, sums: Integers) -> NDArray[Any]:
        layer = self.layer
        current = sums + layer.each(layer.bias)
        if layer.current_leak is not None:
            charged = leaked(self.u, self.current_leak, FINE_LEAK_ONE) + (current << layer.current_shift)
            current = self.u = _saturated(charged, SUM_BITS + self.spare_bits)
        if layer.model == Model.LINEAR:
            return current >> layer.shift
        if layer.model == Model.RELU:
            return np.clip(current >> layer.shift, 0, ACTIVATION_LIMIT)
        if layer.model == Model.IZHIKEVICH:
            return self._izhikevich(current)
        fraction, bits = FRACTION_BITS if layer.fine else 0, POTENTIAL_BITS + self.spare_bits
        charge = leaked(self.v, self.leak, FINE_LEAK_ONE) + ((current << fraction) >> layer.shift)
        if layer.model == Model.INTEGRATOR:
            lowest, highest = signed_range(bits)
            self.v = np.clip(charge, lowest << fraction, highest << fraction)
            return self.v >> fraction
        reset = None if layer.reset is None else layer.each(layer.reset) << fraction
        threshold = (layer.each(layer.threshold) << fraction) + int(layer.strict)
        spikes, self.v = fire(charge, threshold, reset, bits + fraction)
        return spikes

    def _izhikevich(self, current: Integers) -> NDArray[np.bool_]:
        v, u, layer = self.v, self.u, self.layer
        slope = v * round(0.04 * 2**20) // 2**15 + 5 * 2**12
        change = v * slope // 2**12 + 140 * MILLIVOLT - u // 256 + current
        spikes, self.v = fire(v + (change >> layer.shift), layer.threshold, layer.reset)
        recovered = _saturated(u + (self.b * v // MILLIVOLT - u) * self.a // 2**16)
        self.u = _saturated(recovered + self.d * spikes)
        return spikes
