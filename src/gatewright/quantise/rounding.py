"""Builds the quantised graph layer by layer, so that each layer is fitted to the inputs that it will get."""

from __future__ import annotations

import copy
import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

from gatewright.frontend.executor import attributes
from gatewright.frontend.graph import QONNX_DOMAIN
from gatewright.quantise.calibration import Calibration
from gatewright.quantise.execute import Batch, run_on_each
from gatewright.quantise.observation import Observation
from gatewright.quantise.placement import Placement, Site, by_channel
from gatewright.quantise.ranges import FEWEST_BITS_UNCLIPPED, Steps, choose_steps, tied
from gatewright.quantise.scales import Grid
from gatewright.quantise.weights import Layer
from gatewright.quantise.widths import Widths
from gatewright.settings import Quantising

_VECTORS_KEPT = 1 << 12


class Rounding:
    """The quantised `graph` for some widths, and its `outputs` for all the samples."""

    def __init__(
        self,
        placement: Placement,
        observation: Observation,
        calibration: Calibration,
        bits: Widths,
        asked: Quantising,
        draft: bool = False,
    ) -> None:
        self._placement, self._means, self._fitted = placement, observation.means, calibration.fitted
        self.bits, self._asked, self._draft = bits, asked, draft
        source = placement.graph
        self.graph = replace(source, nodes=[], constants=dict(source.constants), shapes={}, _sessions={})
        self.steps = {
            site: steps
            for group in placement.groups
            for site, steps in self._steps(group, observation).items()
        }
        self.weights: dict[Layer, NDArray] = {}
        """Each layer's rounded weights, as they would stand in the float model."""
        self._values: dict[str, Batch] = {name: list(x[:, None]) for name, x in calibration.inputs.items()}
        self._steps_of = {site.tensor: steps for site, steps in self.steps.items()}
        self._renamed: dict[str, str] = {}
        self._build()
        self.outputs = {name: np.stack(self._values[name]) for name in source.outputs}
        self._values.clear()

    def _steps(self, group: list[Site], observation: Observation) -> dict[Site, Steps]:
        per_channel = group[0].axis is not None and not self._asked.symmetric
        own = {
            site: choose_steps(
                site, observation.seen[site], self.bits[site], per_channel, self._asked.symmetric
            )
            for site in group
        }
        return tied(own, per_channel, alike=self._asked.symmetric)

    def _build(self) -> None:
        source = self._placement.graph
        waiting = Counter([*source.outputs, *(name for node in source.nodes for name in self._needs(node))])
        for name in source.inputs:
            self._quantise(name)
        for original in source.nodes:
            node = copy.deepcopy(original)
            node.input[:] = [self._renamed.get(name, name) for name in node.input]
            if layer := self._placement.layers.get(node.output[0]):
                self._add_layer(layer, node)
            else:
                self._add(node)
            for name in original.output:
                self._quantise(name)
            # Only tensors that a later node reads are kept, as each holds every sample.
            waiting.subtract(self._needs(original))
            needed = {self._renamed.get(name, name) for name in +waiting} | set(source.outputs)
            self._values = {name: batch for name, batch in self._values.items() if name in needed}
        self.graph.nodes = self.graph.ancestors(*source.outputs)

    def _needs(self, node: NodeProto) -> list[str]:
        layer = self._placement.layers.get(node.output[0])
        chain = self._placement.padding_before(layer) if layer else []
        return [*node.input, *(step.input[0] for step in chain[:1])]

    def _add(self, node: NodeProto) -> None:
        self.graph.nodes.append(node)
        self._values |= run_on_each(self.graph, node, self._values)

    def _constant(self, name: str, value: Any) -> str:
        self.graph.constants[name] = np.asarray(value, np.float32)
        return name

    def _quant(self, tensor: str, result: str, steps: Steps) -> NodeProto:
        operands = {"scale": steps.scale, "zero": steps.zero, "bits": steps.grid.bits}
        names = [self._constant(f"{result}/{part}", value) for part, value in operands.items()]
        flags: dict[str, Any] = {"signed": int(steps.grid.signed), "narrow": int(steps.grid.narrow)}
        return helper.make_node(
            "Quant", [tensor, *names], [result], result, domain=QONNX_DOMAIN, rounding_mode="ROUND", **flags
        )

    def _quantise(self, tensor: str) -> None:
        if (steps := self._steps_of.get(tensor)) is None:
            return
        source, self._renamed[tensor] = tensor, f"{tensor}/quantised"
        if self._asked.saturate and any(site.source and site.tensor == tensor for site in self.steps):
            for operator, code in (("Max", steps.grid.low), ("Min", steps.grid.high)):
                name = f"{tensor}/saturated/{operator}"
                limit = self._constant(f"{name}/limit", (code - steps.zero) * steps.scale)
                self._add(helper.make_node(operator, [source, limit], [name], name))
                source = name
        self._add(self._quant(source, self._renamed[tensor], steps))

    def _add_layer(self, layer: Layer, node: NodeProto) -> None:
        result, data = node.output[0], 1 - layer.position
        factors = self._equalise(layer, node)
        fitted = Layer(layer.node, layer.times(factors), layer.position)
        if not self._draft:
            self._show(fitted, self._values[node.input[data]][: self._fitted])
        grid = Grid(self.bits[layer], signed=True, narrow=True)
        weights, scale = fitted.quantised(
            grid, may_clip=grid.bits < FEWEST_BITS_UNCLIPPED and not self._draft
        )
        self.weights[layer] = Layer(layer.node, weights, layer.position).times(1 / factors)
        stored, quantised = self._constant(f"{result}/weights", weights), f"{result}/weights/quantised"
        self.graph.nodes.append(self._quant(stored, quantised, Steps(scale, np.zeros((), np.float32), grid)))
        self.graph.constants[quantised] = self.graph.run_node(self.graph.nodes[-1], self.graph.constants)[0]
        node.input[layer.position], node.output[0] = quantised, f"{result}/sums"
        self._add(node)
        self._correct_bias(layer, node.output[0], result)

    def _equalise(self, layer: Layer, node: NodeProto) -> NDArray:
        """Divides the layer's input so that all channels have one step, and returns the divisors.

        This undoes the quantisers' scales exactly, so it takes no hardware. The weights make up for it.
        """
        scales = self._placement.carried(
            layer.input, {name: steps.scale for name, steps in self._steps_of.items()}
        )
        factors = by_channel(scales, layer.input_axis).max(axis=1)
        factors = np.where(factors > 0, factors, factors.max() or 1)
        if not np.ptp(factors):
            return np.ones_like(factors)
        # A power of two keeps the values near their own size, and changes nothing else.
        factors = factors * np.float32(2.0 ** -round(math.log2(np.median(factors))))
        # Nothing may stand between a Pad and the layer that takes it over, so the division goes before.
        chain, axis = self._placement.padding_before(layer), layer.input_axis % scales.ndim
        for step in reversed(chain):
            if step.op_type == "Transpose":
                axis = attributes(step).get("perm", range(scales.ndim)[::-1])[axis]
        source = chain[0].input[0] if chain else layer.input
        if self._placement.shapes[source][axis] != len(factors):
            chain, axis, source = [], layer.input_axis, layer.input
        name = f"{node.output[0]}/equalised"
        divisor = self._constant(f"{name}/divisor", _along(factors, axis, scales.ndim))
        self._add(helper.make_node("Div", [self._renamed.get(source, source), divisor], [name], name))
        for step in map(copy.deepcopy, chain):
            step.input[0], name = name, f"{name}/{step.op_type}"
            step.name = step.output[0] = name
            self._add(step)
        node.input[1 - layer.position] = name
        return factors

    @staticmethod
    def _show(layer: Layer, inputs: Batch) -> None:
        # The bias makes up for the error at the mean, except where padding hides some of the weights.
        centre: Any = np.float32(0)
        if not layer.is_padded:
            centre = _along(channel_means(inputs, layer.input_axis), layer.input_axis, inputs[0].ndim)
        random = np.random.default_rng(0)
        for value in inputs:
            layer.observe(value - centre, math.ceil(_VECTORS_KEPT / len(inputs)), random)

    def _correct_bias(self, layer: Layer, sums: str, result: str) -> None:
        """Gives each output channel the mean that it has in the float model."""
        found = self._values[sums][: self._fitted]
        shift = _along(
            self._means[result] - channel_means(found, layer.output_axis), layer.output_axis, found[0].ndim
        )
        name = f"{result}/corrected"
        self._add(helper.make_node("Add", [sums, self._constant(f"{name}/shift", shift)], [result], name))

    def model(self) -> onnx.ModelProto:
        """The graph as QONNX, for one sample at a time."""
        graph = self.graph
        made = {name for node in graph.nodes for name in node.output}
        values = graph.run(graph.nodes, {name: source.blank() for name, source in graph.inputs.items()})

        def described(name: str) -> onnx.ValueInfoProto:
            kind = helper.np_dtype_to_tensor_dtype(values[name].dtype)
            return helper.make_tensor_value_info(name, kind, values[name].shape)

        read = dict.fromkeys(name for node in graph.nodes for name in node.input if name and name not in made)
        stored = [
            numpy_helper.from_array(graph.constants[name], name) for name in read if name not in graph.inputs
        ]
        inner = [name for node in graph.nodes for name in node.output if name and name not in graph.outputs]
        body = helper.make_graph(
            graph.nodes, "quantised", list(map(described, graph.inputs)), list(map(described, graph.outputs)),
            stored, value_info=list(map(described, inner)),
        )  # fmt: skip
        versions = [helper.make_opsetid("", graph.opset), helper.make_opsetid(QONNX_DOMAIN, 1)]
        model = helper.make_model(body, opset_imports=versions, producer_name="gatewright")
        model.ir_version = max(7, helper.find_min_ir_version_for(versions, ignore_unknown=True))
        for name, source in graph.inputs.items():
            source.preprocessing.store(model, name if len(graph.inputs) > 1 else "")
        return model


def channel_means(batch: Batch, axis: int) -> NDArray[np.float64]:
    return np.mean([by_channel(value, axis).mean(axis=1, dtype=float) for value in batch], axis=0)


def _along(values: NDArray, axis: int, rank: int) -> NDArray[np.float32]:
    return values.reshape([-1 if each == axis % rank else 1 for each in range(rank)]).astype(np.float32)
