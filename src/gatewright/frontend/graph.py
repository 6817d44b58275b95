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
from gatewright.frontend import integer_nodes
from gatewright.frontend.codes import Coding, codings_of
from gatewright.frontend.executor import MICROSOFT, attributes, opset_of, session, with_windows_spelled_out
from gatewright.frontend.int8_forms import OUTPUT_SCALE, normalise
from gatewright.frontend.model_files import read_model
from gatewright.frontend.preprocessing import Preprocessing

QONNX_DOMAIN = "qonnx.custom_op.general"
QUANTISERS = ("Quant", "BipolarQuant", "Trunc")
ROUNDERS = (*QUANTISERS, *OUTPUT_SCALE, "Quantise", "Requantise", "Staircase", "Lookup")
"""Every node whose output lies on a grid of its own."""
_RUNTIME_DOMAINS = ("", MICROSOFT, integer_nodes.DOMAIN)
MAX_STREAMS = 16
MAX_TENSOR_ELEMENTS = 2**24 - 1
"""Places in a tensor pass through layout nodes as float32, which counts exactly this far."""


class UnsupportedError(GatewrightError):
    """A node that cannot become hardware."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(f"{reason}. {remedy}.")

    def at(self, node: NodeProto) -> GatewrightError:
        return GatewrightError(f"Node {node.name or node.output[0]!r} ({node.op_type}): {self}")


@dataclass
class Input:
    shape: tuple[int, ...]
    """With a batch of one."""
    dtype: np.dtype
    preprocessing: Preprocessing = field(default_factory=Preprocessing)

    def blank(self) -> NDArray:
        return np.zeros(self.shape, self.dtype)


@dataclass
class Graph:
    """A model for one sample at a time, with its nodes in running order."""

    nodes: list[NodeProto]
    constants: dict[str, NDArray]
    inputs: dict[str, Input]
    outputs: list[str]
    opset: int
    qonnx_opset: int
    codings: dict[str, Coding] = field(default_factory=dict)
    """Of the inputs and outputs that the file holds as integer codes."""
    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict, repr=False)
    """Of every tensor that a node has been given."""
    _sessions: dict[tuple, Any] = field(default_factory=dict, repr=False)

    def run_node(self, node: NodeProto, values: dict[str, NDArray]) -> list[NDArray]:
        """QONNX's own code for its operators and ONNX Runtime for the rest, with the sessions kept."""
        feed = {name: np.asarray(values[name]) for name in node.input if name}
        if integer_nodes.runs_in_numpy(node):
            return [integer_nodes.execute(node, *(values[name] for name in node.input))]
        is_qonnx = node.domain not in _RUNTIME_DOMAINS
        key = (node.output[0], node.op_type, *((name, value.dtype) for name, value in feed.items()))
        if key not in self._sessions:
            self.shapes |= {name: value.shape for name, value in feed.items()}
            if is_qonnx:
                # Old exporters give the first Trunc, of five inputs, no version of its own.
                version = (1 if len(node.input) == 5 else 2) if node.op_type == "Trunc" else self.qonnx_opset
                self._sessions[key] = getCustomOp(node, version)
            else:
                self._sessions[key] = session(
                    self.model([node], feed, [name for name in node.output if name])
                )
        if is_qonnx:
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
        """`nodes` that ONNX Runtime runs, as a model of their own, whose inputs are like the given arrays."""
        typed = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), None)
            for name, value in inputs.items()
        ]
        read = sorted({name for node in nodes for name in node.input if name in self.constants} - set(inputs))
        stored = [numpy_helper.from_array(self.constants[name], name) for name in read]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(nodes, "part", typed, results, stored)
        versions = {"": self.opset} | {node.domain: 1 for node in nodes if node.domain}
        model = helper.make_model(
            graph,
            opset_imports=[helper.make_opsetid(*pair) for pair in versions.items()],
            functions=integer_nodes.functions_for(nodes),
            ir_version=10,
        )
        return with_windows_spelled_out(model, self.shapes)

    def model_inputs(self, samples: dict[str, NDArray]) -> dict[str, NDArray]:
        """Raw samples as the model takes them."""
        prepared = {}
        for name, source in self.inputs.items():
            values, coding = samples[name], self.codings.get(name)
            if coding and values.dtype == coding.type:
                values = coding.real(values)
            elif source.dtype.kind == "f":
                values = source.preprocessing.apply(values)
            prepared[name] = values.astype(source.dtype)
        return prepared

    def ancestors(self, *tensors: str) -> list[NodeProto]:
        """The nodes that the `tensors` depend on, in running order."""
        needed, found = set(tensors), []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(filter(None, node.input))
                found.append(node)
        return found[::-1]

    def descendants(self, tensor: str) -> list[NodeProto]:
        """The nodes that depend on `tensor`, in running order."""
        reached, found = {tensor}, []
        for node in self.nodes:
            if reached.intersection(node.input):
                reached.update(filter(None, node.output))
                found.append(node)
        return found

    def readers(self) -> dict[str, list[NodeProto]]:
        readers = defaultdict(list)
        for node in self.nodes:
            for name in dict.fromkeys(node.input):
                readers[name].append(node)
        return readers


def load_graph(path: Path) -> Graph:
    return graph_of(read_model(path), path)


def graph_of(model: onnx.ModelProto, path: Path | str) -> Graph:
    """It takes the model's nodes for its own. `path` names the model in messages."""
    model = normalise(model, path)
    body = model.graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in body.initializer}
    declared = [tensor for tensor in body.input if tensor.name not in constants]
    outputs = list(dict.fromkeys(tensor.name for tensor in body.output))
    nodes = _running_order(list(body.node), outputs, {*constants, *(tensor.name for tensor in declared)})
    read = {name for node in nodes for name in node.input}
    used = [tensor for tensor in declared if tensor.name in read]
    if not (0 < len(used) <= MAX_STREAMS and len(outputs) <= MAX_STREAMS):
        raise GatewrightError(
            f"{path} has {len(used)} inputs and {len(outputs)} outputs, and a design has 1 to {MAX_STREAMS} "
            "of each. Concatenate some in the model."
        )
    inputs = {tensor.name: _input(path, model, tensor) for tensor in used}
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
        nodes=_channels_first(nodes, len(inputs[used[0].name].shape)),
        constants=constants,
        inputs=inputs,
        outputs=outputs,
        opset=opset_of(model),
        qonnx_opset=versions.get(QONNX_DOMAIN, 1),
        codings=codings_of(model),
    )
    batch = used[0].type.tensor_type.shape.dim[0].dim_value
    return graph if batch < 2 else _one_sample(graph, batch)


def _input(path: Path | str, model: onnx.ModelProto, tensor: onnx.ValueInfoProto) -> Input:
    kind = tensor.type.tensor_type
    sizes = [dimension.dim_value for dimension in kind.shape.dim[1:]]
    if not sizes or min(sizes) < 1:
        raise GatewrightError(
            f"The input {tensor.name!r} of {path} needs a batch axis and then fixed sizes. "
            "Export the model with an example input of that shape."
        )
    if np.prod(sizes, dtype=float) > MAX_TENSOR_ELEMENTS:
        raise GatewrightError(f"The input of {path} has more than {MAX_TENSOR_ELEMENTS:,} elements. Tile it.")
    dtype = helper.tensor_dtype_to_np_dtype(kind.elem_type)
    return Input((1, *sizes), dtype, Preprocessing.of(model, tensor.name))


def _running_order(nodes: list[NodeProto], outputs: list[str], given: set[str]) -> list[NodeProto]:
    """The nodes that `outputs` depend on, each after those that it reads."""
    makers = {name: number for number, node in enumerate(nodes) for name in node.output}
    if unmade := [name for name in outputs if name not in makers]:
        raise GatewrightError(f"No node makes the model's output {unmade[0]!r}. Export the model again.")
    needs: dict[int, list[int]] = {}
    pending = [makers[name] for name in outputs]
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
    constants, batched = graph.constants | fixed, set(graph.inputs)
    for node in graph.nodes:
        if node.op_type == "Shape" or batched.isdisjoint(node.input):
            continue
        batched.update(node.output)
        shape = constants.get(node.input[-1]) if node.op_type in ("Reshape", "Resize", "Expand") else None
        if shape is None or shape.dtype != np.int64 or not shape.size:
            continue
        # A dense layer over tokens has the batch and the tokens in one axis.
        if shape[0] == batch or (node.op_type == "Reshape" and shape[0] % batch == 0):
            node.input[-1] = f"{node.output[0]}/shape"
            graph.constants[node.input[-1]] = np.array([shape[0] // batch, *shape[1:]])
    return graph
