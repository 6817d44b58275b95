"""How much of the outputs' error each quantiser and each layer's weights cause."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from gatewright.fidelity import channel_variances
from gatewright.quantise.calibration import Calibration
from gatewright.quantise.execute import Batch, run_on_each
from gatewright.quantise.placement import Placement
from gatewright.quantise.rounding import Rounding, channel_means
from gatewright.quantise.weights import Layer
from gatewright.quantise.widths import Part, name_of

_VALUES_HELD = 1 << 24
_FEWEST_SAMPLES, _MOST_SAMPLES = 4, 32
_SATURATING = ("ArgMax", "ArgMin", "LogSoftmax", "Sigmoid", "Softmax", "TopK")


class Blame:
    """Rounds one part of the float model at a time, on a few samples.

    `worst` orders the samples by their error, and `known` keeps what has been measured on them.
    """

    def __init__(
        self, placement: Placement, calibration: Calibration, worst: NDArray, known: dict[tuple, float]
    ) -> None:
        self._placement, self._graph = placement, placement.graph
        size = sum(map(math.prod, placement.shapes.values()))
        count = int(np.clip(_VALUES_HELD // size, _FEWEST_SAMPLES, _MOST_SAMPLES))
        # The worst samples show what clips, and the last ones did not serve calibration.
        chosen = list(dict.fromkeys([*worst[: count // 4], *reversed(range(len(worst)))]))[:count]
        self._shares = np.full(len(chosen), 1 / len(worst))
        """Of all the samples, those that each stands for. The worst stand only for themselves."""
        self._shares[count // 4 :] += (1 - self._shares.sum()) / max(len(chosen) - count // 4, 1)
        self._inputs = {name: list(values[chosen, None]) for name, values in calibration.inputs.items()}
        self._exact: dict[str, Batch] = dict(self._inputs)
        for node in self._graph.nodes:
            self._exact |= run_on_each(self._graph, node, self._exact)
        ends = [placement.last_operator(name) for name in self._graph.outputs]
        self._scores = [node.input[0] if node.op_type in _SATURATING else node.output[0] for node in ends]
        self._known = known

    def errors(self, rounding: Rounding) -> dict[Part, float]:
        """For each part, the outputs' squared error over their variance, if it alone were rounded."""
        errors: dict[Part, float] = {}
        for site, steps in rounding.steps.items():
            key: tuple = (name_of(site), steps.grid, steps.scale.tobytes())
            if key not in self._known:
                self._known[key] = self._error(
                    site.tensor, list(map(steps.rounded, self._exact[site.tensor]))
                )
            errors[site] = self._known[key]
        for result, layer in self._placement.layers.items():
            key = (name_of(layer), rounding.bits[layer])
            if key not in self._known:
                self._known[key] = self._error(result, self._with_rounded_weights(layer, rounding))
            errors[layer] = self._known[key]
        return errors

    def drift(self, rounding: Rounding) -> dict[str, float]:
        """For each tensor, its RMS error in the whole quantised model, in percent of its own spread."""
        values = dict(self._inputs)
        for node in rounding.graph.nodes:
            if node.output[0] not in rounding.graph.constants:
                values |= run_on_each(rounding.graph, node, values)
        drifts = {}
        for name in self._exact.keys() & values.keys():
            exact = self._exact[name]
            squares = np.square(np.subtract(values[name], exact, dtype=float)).reshape(len(exact), -1)
            drifts[name] = 100 * math.sqrt(squares.mean(axis=1) @ self._shares) / float(np.std(exact) or 1)
        return drifts

    def _error(self, tensor: str, rounded: Batch) -> float:
        values = self._exact | {tensor: rounded}
        for node in self._graph.descendants(tensor):
            values |= run_on_each(self._graph, node, values)
        return sum(float(self._relative_errors(name, values[name]) @ self._shares) for name in self._scores)

    def _with_rounded_weights(self, layer: Layer, rounding: Rounding) -> Batch:
        """The layer's output, with the bias corrected as in the quantised model."""
        node, result, axis = layer.node, layer.node.output[0], layer.output_axis
        weights = [rounding.weights[layer]] * len(self._exact[result])
        sums = run_on_each(self._graph, node, self._exact | {node.input[layer.position]: weights})[result]
        shift = channel_means(self._exact[result], axis) - channel_means(sums, axis)
        shift = shift.reshape([-1] + [1] * (sums[0].ndim - axis % sums[0].ndim - 1)).astype(np.float32)
        return [value + shift for value in sums]

    def _relative_errors(self, tensor: str, found: Batch) -> NDArray:
        """Each sample's squared error over the variance. Each channel counts alike, however small it is."""
        both = (
            self._placement.channels_first(tensor, np.array(each, float))
            for each in (self._exact[tensor], found)
        )
        expected, got = (each.reshape(*each.shape[:2], -1) for each in both)
        variances = channel_variances(expected)
        if expected.shape[2] == 1:
            # The loss holds each value of a vector to its own spread.
            variances = np.where(np.ptp(expected, axis=(0, 2)) > 0, expected.var(axis=(0, 2)), variances)
        errors = np.square(got - expected).mean(axis=2) / variances
        return np.nan_to_num(errors, nan=1, posinf=1).mean(axis=1)
