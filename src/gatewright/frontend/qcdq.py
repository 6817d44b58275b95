"""Standard ONNX quantisation (QuantizeLinear, perhaps Clip, DequantizeLinear) as QONNX's Quant."""

from __future__ import annotations

from itertools import product

import numpy as np
from onnx import NodeProto, helper
from qonnx.custom_op.general.intquant import max_int, min_int

from gatewright.frontend.constants import Folded
from gatewright.frontend.graph import QONNX_DOMAIN, Graph, UnsupportedError

_FORMATS = {
    (min_int(signed, narrow, bits), max_int(signed, narrow, bits)): (bits, signed, narrow)
    for bits, signed, narrow in product(range(2, 17), (0, 1), (0, 1))
} | {(0, 1): (1, 0, 0)}


def merge_quantise_pairs(graph: Graph, folded: Folded) -> None:
    """Constants must be folded already, so the weights' pairs are gone."""
    makers = {node.output[0]: node for node in graph.nodes}
    replaced = set()
    for node in graph.nodes:
        if node.op_type != "DequantizeLinear" or node.input[0] not in makers:
            continue
        chain = [makers[node.input[0]]]
        if chain[0].op_type == "Clip" and chain[0].input[0] in makers:
            chain.insert(0, makers[chain[0].input[0]])
        if chain[0].op_type == "QuantizeLinear":
            node.CopyFrom(_as_quant(graph, folded, chain, node))
            replaced |= {earlier.output[0] for earlier in chain}
    graph.nodes = [node for node in graph.nodes if node.output[0] not in replaced]


def _as_quant(graph: Graph, folded: Folded, chain: list[NodeProto], last: NodeProto) -> NodeProto:
    codes = np.iinfo(folded.blanks[last.input[0]].dtype)
    limits = [*chain[1].input[1:], "", ""] if chain[1:] else ["", ""]
    low, high = (
        int(graph.constants.get(name, end)) for name, end in zip(limits, (codes.min, codes.max), strict=False)
    )
    scales = [graph.constants.get(node.input[1], np.empty(0)) for node in (chain[0], last)]
    zeros = [
        graph.constants.get(name, np.ones(1)).any()
        for node in (chain[0], last)
        for name in node.input[2:]
        if name
    ]
    if (low, high) not in _FORMATS or scales[0].size != 1 or scales[0] != scales[1] or any(zeros):
        reason = "it is not one fixed scale, with no zero point, over a whole number of bits"
        raise UnsupportedError(reason, "Export the model as QONNX").at(chain[0])
    bits, signed, narrow = _FORMATS[low, high]
    added = {
        f"{last.output[0]}/{name}": np.array(value, np.float32)
        for name, value in (("zero", 0), ("bits", bits))
    }
    graph.constants |= added
    folded.exact |= added
    return helper.make_node(
        "Quant", [*chain[0].input[:2], *added], last.output, chain[0].name,
        domain=QONNX_DOMAIN, signed=signed, narrow=narrow, rounding_mode="ROUND",
    )  # fmt: skip
