"""Which nodes stay on the host: those up to each input's quantiser, and a float tail."""

from __future__ import annotations

from collections.abc import Callable
from itertools import takewhile

import numpy as np
from onnx import NodeProto, helper

from gatewright.errors import GatewrightError
from gatewright.frontend.executor import MICROSOFT, attributes
from gatewright.frontend.fixed_point import FixedPoint
from gatewright.frontend.graph import QONNX_DOMAIN, Graph
from gatewright.frontend.integer_nodes import is_function

WEIGHTED = (
    "Conv", "MatMul", "Gemm", "ConvTranspose",
    "QLinearConv", "QLinearMatMul", "QGemm", "ConvInteger", "MatMulInteger",
)  # fmt: skip
_INPUT_QUANTISERS = ("Quant", "BipolarQuant", "QuantizeLinear", "Quantise")
_PREPARATION = {
    "Add", "Sub", "Mul", "Div", "BatchNormalization", "Cast",
    "Reshape", "Flatten", "Transpose", "Squeeze", "Unsqueeze", "Identity",
}  # fmt: skip


def dynamic_inputs(graph: Graph, node: NodeProto) -> list[str]:
    return [name for name in node.input if name and name not in graph.constants]


def split_head(graph: Graph, tensor: str) -> tuple[list[NodeProto], NodeProto | None]:
    """The chain of nodes that prepares the input `tensor`, and the quantiser that ends it, if one does."""
    readers = graph.readers()
    chain: list[NodeProto] = []
    while readers[tensor] and tensor not in graph.outputs:
        node, *others = readers[tensor]
        if node.op_type in _INPUT_QUANTISERS and all(_twins(graph, node, other) for other in others):
            for other in others:
                other.CopyFrom(helper.make_node("Identity", node.output, other.output, other.name))
            return chain, node
        if others or node.domain or node.op_type in WEIGHTED or dynamic_inputs(graph, node) != [tensor]:
            break
        chain.append(node)
        tensor = node.output[0]
    kept = takewhile(lambda node: node.op_type in _PREPARATION and node.output[0] not in graph.outputs, chain)
    return list(kept), None


def _twins(graph: Graph, first: NodeProto, second: NodeProto) -> bool:
    return (first.op_type, attributes(first)) == (second.op_type, attributes(second)) and all(
        a in graph.constants
        and b in graph.constants
        and np.array_equal(graph.constants[a], graph.constants[b])
        for a, b in zip(first.input[1:], second.input[1:], strict=True)
    )


def insert_quantiser(graph: Graph, tensor: str, kind: FixedPoint) -> NodeProto:
    """Makes everything that reads `tensor` read it in fixed point."""
    names = [f"{tensor}/{part}" for part in ("scale", "zero", "bits", "fixed")]
    values = (2.0**-kind.fraction_bits, 0, kind.bits)
    graph.constants |= {name: np.array(value, np.float32) for name, value in zip(names, values, strict=False)}
    for node in graph.readers()[tensor]:
        node.input[:] = [names[3] if name == tensor else name for name in node.input]
    quantiser = helper.make_node(
        "Quant", [tensor, *names[:3]], names[3:], "input_type",
        domain=QONNX_DOMAIN, signed=int(kind.signed), narrow=0, rounding_mode="ROUND",
    )  # fmt: skip
    made_at = next((i for i, node in enumerate(graph.nodes) if tensor in node.output), -1)
    graph.nodes.insert(made_at + 1, quantiser)
    return quantiser


def _needs_hardware(node: NodeProto) -> bool:
    runs_on_host = node.domain in ("", MICROSOFT) or is_function(node)
    return node.op_type in WEIGHTED or not runs_on_host


def hardware_nodes(graph: Graph) -> set[str]:
    """The first output of each node that the host may not run, such as weights, and of all before them."""
    ends = (node.output[0] for node in graph.nodes if _needs_hardware(node))
    return {node.output[0] for node in graph.ancestors(*ends)}


def split_tail(graph: Graph, can_leave: Callable[[str], bool]) -> tuple[list[str], list[NodeProto]]:
    """The tensors that the hardware gives, and the nodes that make the model's outputs of them."""
    cuts: list[str] = []
    for output in graph.outputs:
        cuts += _one_cut(graph, output, can_leave) or _last_tensors(graph, output, can_leave)
    cuts = list(dict.fromkeys(cuts))
    needed, tail = set(graph.outputs) - set(cuts), list[NodeProto]()
    for node in reversed(graph.nodes):
        if needed.intersection(node.output):
            needed |= set(dynamic_inputs(graph, node)) - set(cuts)
            tail.insert(0, node)
    return cuts, tail


def _one_cut(graph: Graph, output: str, can_leave: Callable[[str], bool]) -> list[str]:
    """The last tensor that hardware can give and that alone decides `output`, if there is one."""
    live = {output}
    for node in reversed(graph.ancestors(output)):
        if len(live) == 1 and can_leave(*live):
            return list(live)
        if _needs_hardware(node):
            break
        live = live - set(node.output) | set(dynamic_inputs(graph, node))
    return []


def _last_tensors(graph: Graph, output: str, can_leave: Callable[[str], bool]) -> list[str]:
    """The last tensor that hardware can give on each path to `output`."""
    needed, found = {output}, list[str]()
    for node in reversed(graph.nodes):
        made = [name for name in node.output if name in needed]
        found = [*filter(can_leave, made), *found]
        if not all(map(can_leave, made)):
            needed.update(dynamic_inputs(graph, node))
    if not found:
        raise GatewrightError(f"The model's output {output!r} does not depend on its inputs. Leave it out.")
    return found
