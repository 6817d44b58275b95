"""Which nodes stay on the host: those up to the input's quantiser, and a float tail."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from onnx import NodeProto, helper

from gatewright.frontend.executor import attributes
from gatewright.frontend.fixed_point import FixedPoint
from gatewright.frontend.graph import QONNX_DOMAIN, QUANTISERS, Graph

WEIGHTED = ("Conv", "MatMul", "Gemm", "ConvTranspose")
_PREPARATION = {
    "Add", "Sub", "Mul", "Div", "BatchNormalization", "Cast",
    "Reshape", "Flatten", "Transpose", "Squeeze", "Unsqueeze", "Identity",
}  # fmt: skip


def dynamic_inputs(graph: Graph, node: NodeProto) -> list[str]:
    return [name for name in node.input if name and name not in graph.constants]


def split_head(graph: Graph) -> tuple[list[NodeProto], NodeProto | None]:
    """The chain of nodes that prepares the input, and the quantiser that ends it, if one does."""
    readers, tensor = graph.readers(), graph.input
    chain: list[NodeProto] = []
    while readers[tensor]:
        node, *others = readers[tensor]
        if node.op_type in ("Quant", "BipolarQuant") and all(_twins(graph, node, other) for other in others):
            for other in others:
                other.CopyFrom(helper.make_node("Identity", node.output, other.output, other.name))
            return chain, node
        if others or node.domain or node.op_type in WEIGHTED or dynamic_inputs(graph, node) != [tensor]:
            break
        chain.append(node)
        tensor = node.output[0]
    kept = next((i for i, node in enumerate(chain) if node.op_type not in _PREPARATION), len(chain))
    return chain[:kept], None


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


def split_tail(graph: Graph, in_hardware: Callable[[str], bool]) -> tuple[str, list[NodeProto]] | None:
    """The last tensor that hardware can give and that alone decides the output, and the nodes after it."""
    live, tail = {graph.output}, list[NodeProto]()
    for node in reversed(graph.nodes):
        if len(live) == 1 and in_hardware(*live):
            return live.pop(), tail
        if node.op_type in WEIGHTED or node.op_type in QUANTISERS or node.domain:
            break
        live = live - set(node.output) | set(dynamic_inputs(graph, node))
        tail.insert(0, node)
    return None
