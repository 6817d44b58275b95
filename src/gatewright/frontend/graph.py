"""Reads a QONNX file into one normal form, and runs its nodes as QONNX's executor does."""

from __future__ import annotations

import graphlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper
from qonnx.custom_op.registry import getCustomOp

from gatewright.errors import GatewrightError
from gatewright.frontend.executor import attributes, opset_of, session, with_windows_spelled_out
from gatewright.frontend.model_files import read_model
from gatewright.frontend.preprocessing import Preprocessing

QONNX_DOMAIN = "qonnx.custom_op.general"
QUANTISERS = ("Quant", "BipolarQuant", "Trunc")
MAX_TENSOR_ELEMENTS = 2**24 - 1
"""Places in a tensor pass through layout nodes as float32, which counts exactly this far."""


class UnsupportedError(GatewrightError):
    """A node that cannot become hardware."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(f"{reason}. {remedy}.")

    def at(self, node: NodeProto) -> GatewrightError:
        return GatewrightError(f"Node {node.name!r} ({node.op_type}): {self}")


@dataclass
class Graph:
    """A model for one sample at a time, with its nodes in running order."""

    nodes: list[NodeProto]
    constants: dict[str, NDArray]
    input: str
    input_shape: tuple[int, ...]
    input_dtype: np.dtype
    output: str
    opset: int
    qonnx_opset: int
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict, repr=False)
    """Of every tensor that a node has been given."""
    _sessions: dict[tuple, Any] = field(default_factory=dict, repr=False)

    def run_node(self, node: NodeProto, values: dict[str, NDArray]) -> list[NDArray]:
        """QONNX's own code for its operators and ONNX Runtime for the rest, with the sessions kept."""
        feed = {name: np.asarray(values[name]) for name in node.input if name}
        key = (node.output[0], *((name, value.dtype) for name, value in feed.items()))
        if key not in self._sessions:
            self.shapes |= {name: value.shape for name, value in feed.items()}
            if node.domain:
                # Old exporters give the first Trunc, of five inputs, no version of its own.
                version = (1 if len(node.input) == 5 else 2) if node.op_type == "Trunc" else self.qonnx_opset
                self._sessions[key] = getCustomOp(node, version)
            else:
                self._sessions[key] = session(
                    self.model([node], feed, [name for name in node.output if name])
                )
        if node.domain:
            self._sessions[key].execute_node(feed, None)
            return [np.asarray(feed[name]) for name in node.output]
        return list(self._sessions[key].run(None, feed))

    def run(self, nodes: list[NodeProto], values: dict[str, NDArray]) -> dict[str, NDArray]:
        values = self.constants | values
        for node in nodes:
            values.update(zip(node.output, self.run_node(node, values), strict=False))
        return values

    def model(
        self, nodes: list[NodeProto], inputs: dict[str, NDArray], outputs: list[str]
    ) -> onnx.ModelProto:
        """Standard ONNX `nodes` as a model of their own, whose inputs are like the given arrays."""
        typed = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), None)
            for name, value in inputs.items()
        ]
        read = sorted({name for node in nodes for name in node.input if name in self.constants} - set(inputs))
        stored = [numpy_helper.from_array(self.constants[name], name) for name in read]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(nodes, "part", typed, results, stored)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)
        return with_windows_spelled_out(model, self.shapes)

    def model_inputs(self, samples: NDArray) -> NDArray:
        """Raw samples as the model takes them."""
        takes_floats = self.input_dtype.kind == "f"
        return (self.preprocessing.apply(samples) if takes_floats else samples).astype(self.input_dtype)

    def readers(self) -> dict[str, list[NodeProto]]:
        readers = defaultdict(list)
        for node in self.nodes:
            for name in dict.fromkeys(node.input):
                readers[name].append(node)
        return readers


def load_graph(path: Path) -> Graph:
    model = read_model(path)
    body = model.graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in body.initializer}
    inputs = [tensor for tensor in body.input if tensor.name not in constants]
    if len(inputs) != 1 or len(body.output) != 1:
        raise GatewrightError(
            f"{path} has {len(inputs)} inputs and {len(body.output)} outputs, and a design has one of each. "
            "Concatenate them in the model."
        )
    kind = inputs[0].type.tensor_type
    batch, *sizes = [dimension.dim_value for dimension in kind.shape.dim] or [0]
    if not sizes or min(sizes) < 1:
        raise GatewrightError(
            f"The input {inputs[0].name!r} of {path} needs a batch axis and then fixed sizes. "
            "Export the model with an example input of that shape."
        )
    if np.prod(sizes, dtype=float) > MAX_TENSOR_ELEMENTS:
        raise GatewrightError(f"The input of {path} has more than {MAX_TENSOR_ELEMENTS:,} elements. Tile it.")
    nodes = _running_order(list(body.node), body.output[0].name, {inputs[0].name, *constants})
    for number, node in enumerate(nodes):
        node.name = node.name or f"{node.op_type}_{number}"
        if node.op_type == "IntQuant":
            node.op_type = "Quant"
        if node.op_type in QUANTISERS:
            node.domain = QONNX_DOMAIN
        elif node.domain == "ai.onnx":
            node.domain = ""
    versions = {entry.domain: entry.version for entry in model.opset_import}
    graph = Graph(
        nodes=_channels_first(nodes, len(sizes) + 1),
        constants=constants,
        input=inputs[0].name,
        input_shape=(1, *sizes),
        input_dtype=helper.tensor_dtype_to_np_dtype(kind.elem_type),
        output=body.output[0].name,
        opset=opset_of(model),
        qonnx_opset=versions.get(QONNX_DOMAIN, 1),
        preprocessing=Preprocessing.of(model),
    )
    return graph if batch < 2 else _one_sample(graph, batch)


def _running_order(nodes: list[NodeProto], output: str, given: set[str]) -> list[NodeProto]:
    """The nodes that `output` depends on, each after those that it reads."""
    makers = {name: number for number, node in enumerate(nodes) for name in node.output}
    if output not in makers:
        raise GatewrightError(f"No node makes the model's output {output!r}. Export the model again.")
    needs: dict[int, list[int]] = {}
    pending = [makers[output]]
    while pending:
        number = pending.pop()
        if number not in needs:
            reads = [name for name in nodes[number].input if name and name not in given]
            if missing := [name for name in reads if name not in makers]:
                error = UnsupportedError(f"nothing makes its input {missing[0]!r}", "Export the model again")
                raise error.at(nodes[number])
            needs[number] = [makers[name] for name in reads]
            pending += needs[number]
    if all(earlier < number for number, reads in needs.items() for earlier in reads):
        return [nodes[number] for number in sorted(needs)]
    try:
        return [nodes[number] for number in graphlib.TopologicalSorter(needs).static_order()]
    except graphlib.CycleError as cycle:
        raise UnsupportedError("it lies on a cycle", "Unroll the model").at(nodes[cycle.args[1][0]]) from None


def _channels_first(nodes: list[NodeProto], rank: int) -> list[NodeProto]:
    """Replaces QONNX's channels-last operators with the standard ones between transposes."""
    result = []
    for node in nodes:
        if not node.domain.endswith("channels_last"):
            result.append(node)
            continue
        rank = len(attributes(node).get("kernel_shape", [0] * (rank - 2))) + 2
        first, last = [0, rank - 1, *range(1, rank - 1)], [0, *range(2, rank), 1]
        # A convolution's weights are channels-last too.
        for number, source in enumerate(node.input[: 2 if node.op_type == "Conv" else 1]):
            node.input[number] = f"{node.output[0]}/in{number}"
            result.append(
                helper.make_node("Transpose", [source], [node.input[number]], node.name, perm=first)
            )
        target = node.output[0]
        node.domain, node.output[0] = "", f"{target}/out"
        result += [node, helper.make_node("Transpose", node.output[:1], [target], node.name, perm=last)]
    return result


def _one_sample(graph: Graph, batch: int) -> Graph:
    """Takes the exporter's batch size out of the shapes that it fixed."""
    fixed = {n.output[0]: graph.run_node(n, {})[0] for n in graph.nodes if n.op_type == "Constant"}
    for node in graph.nodes:
        shape = (
            (graph.constants | fixed).get(node.input[-1]) if node.op_type in ("Reshape", "Resize") else None
        )
        if shape is not None and shape.dtype == np.int64 and shape[0] == batch:
            node.input[-1] = f"{node.output[0]}/shape"
            graph.constants[node.input[-1]] = np.array([1, *shape[1:]])
    return graph
