"""Tidies standard ONNX quantisation (QuantizeLinear, perhaps Clip, DequantizeLinear) in a folded graph."""

from __future__ import annotations

from itertools import product

import numpy as np
from onnx import NodeProto, helper
from qonnx.custom_op.general.intquant import max_int, min_int

from gatewright.frontend.constants import Folded, linear_parameters
from gatewright.frontend.executor import attributes
from gatewright.frontend.graph import QONNX_DOMAIN, Graph

_FORMATS = {
    (min_int(signed, narrow, bits), max_int(signed, narrow, bits)): (bits, signed, narrow)
    for bits, signed, narrow in product(range(2, 17), (0, 1), (0, 1))
} | {(0, 1): (1, 0, 0)}


def tidy_quantisers(graph: Graph, folded: Folded) -> None:
    """Nodes change in place, and those left unread are dropped."""
    makers = {name: node for node in graph.nodes for name in node.output}

    def behind(node: NodeProto) -> NodeProto:
        """The node that makes its first input, passing over identities."""
        maker = makers.get(node.input[0], NodeProto()) if node.input else NodeProto()
        return behind(maker) if maker.op_type == "Identity" else maker

    for node in graph.nodes:
        if (
            node.op_type == "Cast"
            and folded.blanks[node.input[0]].dtype == folded.blanks[node.output[0]].dtype
        ):
            node.CopyFrom(helper.make_node("Identity", node.input, node.output, node.name))
        elif node.op_type == "QLinearConv" and behind(node).op_type == "Pad":
            _absorb_padding(graph, behind(node), node)
        elif node.op_type == "DequantizeLinear":
            last = behind(node)
            if last.op_type == "Clip" and behind(last).op_type == "QuantizeLinear":
                _merge_narrow(graph, folded, behind(last), last, node)
            elif last.op_type == "QuantizeLinear" and behind(last).op_type == "Pad":
                _pass_padding(graph, folded, [behind(behind(last)), behind(last), last, node])
    graph.nodes = graph.ancestors(*graph.outputs)


def _one_grid(graph: Graph, folded: Folded, nodes: list[NodeProto]) -> tuple[float, int] | None:
    """The one scale and zero point of all these quantisers, if there is such."""
    if any(name not in graph.constants for node in nodes for name in node.input[1:] if name):
        return None
    given = [linear_parameters(graph, node, folded.blanks[node.output[0]].shape) for node in nodes]
    if any(each.size > 1 for pair in given for each in pair):
        return None
    (scale, zero, _), *others = {(scale.item(), zero.item(), zero.dtype) for scale, zero in given}
    return None if others else (scale, zero)


def _merge_narrow(graph: Graph, folded: Folded, first: NodeProto, clip: NodeProto, last: NodeProto) -> None:
    """Brevitas writes a quantiser of fewer bits than its type so. As a Quant node it has its true width."""
    codes = np.iinfo(folded.blanks[last.input[0]].dtype)
    limits = zip([*clip.input[1:], "", ""], (codes.min, codes.max), strict=False)
    low, high = (int(graph.constants.get(name, end)) for name, end in limits)
    grid = _one_grid(graph, folded, [first, last])
    if (low, high) not in _FORMATS or grid is None or grid[1]:
        return
    bits, signed, narrow = _FORMATS[low, high]
    added = {
        f"{last.output[0]}/{name}": np.array(value, np.float32)
        for name, value in (("zero", 0), ("bits", bits))
    }
    graph.constants |= added
    folded.exact |= added
    merged = helper.make_node(
        "Quant", [*first.input[:2], *added], last.output, first.name,
        domain=QONNX_DOMAIN, signed=signed, narrow=narrow, rounding_mode="ROUND",
    )  # fmt: skip
    last.CopyFrom(merged)


def _filler(graph: Graph, pad: NodeProto) -> float | None:
    """The constant that it pads with, if it does."""
    if attributes(pad).get("mode", "constant") != "constant" or len(pad.input) < 2:
        return None
    name = [*pad.input, ""][2]
    return graph.constants.get(name, np.array(np.nan)).item() if name else 0


def _pass_padding(graph: Graph, folded: Folded, chain: list[NodeProto]) -> None:
    """Zeros around values on a grid are on that grid, so the next window can add them itself."""
    before, pad, quantiser, last = chain
    is_on_a_grid = before.op_type == "DequantizeLinear" and _filler(graph, pad) == 0
    if is_on_a_grid and _one_grid(graph, folded, [before, quantiser, last]):
        last.CopyFrom(helper.make_node("Identity", pad.output, last.output, last.name))


def _absorb_padding(graph: Graph, pad: NodeProto, conv: NodeProto) -> None:
    """A convolution pads its codes with their zero point."""
    given, zero = attributes(conv), graph.constants.get(conv.input[2], np.array(np.nan))
    if (
        _filler(graph, pad) != zero.item()
        or any(pad.input[3:])
        or given.get("auto_pad", "NOTSET") != "NOTSET"
    ):
        return
    pads = graph.constants.get(pad.input[1], np.ones(4)).reshape(2, -1)
    if pads[:, :2].any() or pads.min() < 0:
        return
    given["pads"] = (pads[:, 2:].ravel() + given.get("pads", 0)).tolist()
    conv.CopyFrom(
        helper.make_node(conv.op_type, [pad.input[0], *conv.input[1:]], conv.output, conv.name, **given)
    )
