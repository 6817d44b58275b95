"""Lowers a graph's nodes one by one, and lists all of those that cannot become hardware."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np
from onnx import NodeProto

from gatewright.errors import GatewrightError
from gatewright.frontend import (  # noqa: F401 (they register operators)
    elementwise,
    integer_operators,
    qlinear,
)
from gatewright.frontend.boundary import dynamic_inputs
from gatewright.frontend.constants import Folded
from gatewright.frontend.float_gaps import has_gap, on_fine_grid
from gatewright.frontend.graph import QUANTISERS, Graph, UnsupportedError
from gatewright.frontend.network import Tensor
from gatewright.frontend.operators import OPERATORS, Call
from gatewright.frontend.value import PADDING, Builder, Value, plain

_MAY_KEEP_ZEROS = {"Quant", "Mul", "Div", "Relu", "LeakyRelu", "Clip"}
_NO_HARDWARE = UnsupportedError(
    "Gatewright has no hardware for this operator",
    "Use those in docs/reference/models.md, or move it after the last weighted layer and quantiser",
)


def lower_nodes(
    graph: Graph,
    folded: Folded,
    builder: Builder,
    nodes: list[NodeProto],
    given: dict[str, Value],
    in_hardware: set[str],
) -> dict[str, Value]:
    """The values of all tensors that hardware can make from those `given`.

    The nodes whose first outputs are `in_hardware` must succeed. The others may be left to the host.
    """
    values = dict(given)
    refused: dict[tuple[str, str], list[str]] = defaultdict(list)
    for node in nodes:
        try:
            values |= _lower_node(graph, folded, builder, node, values, node.output[0] not in in_hardware)
        except UnsupportedError as error:
            if node.output[0] in in_hardware:
                refused[node.op_type, str(error)].append(repr(node.name))
                values |= {name: _stand_in(builder, name, folded) for name in node.output if name}
    if refused:
        lines = [
            f"{'Nodes' if names[1:] else 'Node'} {', '.join(dict.fromkeys(names))} ({operator}): {reason}"
            for (operator, reason), names in refused.items()
        ]
        raise GatewrightError("\n".join(lines))
    return values


def _lower_node(
    graph: Graph,
    folded: Folded,
    builder: Builder,
    node: NodeProto,
    values: dict[str, Value],
    host_may_run: bool,
) -> dict[str, Value]:
    is_plain = not node.domain or node.op_type in QUANTISERS
    kind = node.op_type if is_plain else f"{node.domain}.{node.op_type}"
    if kind not in OPERATORS:
        raise _NO_HARDWARE
    if missing := [name for name in dynamic_inputs(graph, node) if name not in values]:
        raise UnsupportedError(
            f"hardware does not make its input {missing[0]!r}",
            "Read only the indices of a TopK node, and only the first output of a pool",
        )
    builder.node = node.name
    inputs = [values[name] if name in values else folded.exact.get(name) for name in node.input]
    shape = folded.blanks[node.output[0]].shape
    call = Call(graph, builder, node, inputs, shape, host_may_run)
    try:
        results = _inside_padding(call) or OPERATORS[kind](call)
    except UnsupportedError:
        if host_may_run or not has_gap(graph, builder, inputs):
            raise
        results = OPERATORS[kind](replace(call, inputs=[on_fine_grid(builder, each) for each in inputs]))
    listed = results if isinstance(results, list) else [results]
    return {name: value for name, value in zip(node.output, listed, strict=False) if value is not None}


def _inside_padding(call: Call) -> Value | None:
    """The result of a node that keeps a border of zeros, which the next window can then absorb."""
    value, *constants = call.inputs
    if call.node.op_type not in _MAY_KEEP_ZEROS or not isinstance(value, Value):
        return None
    is_real = value.places != PADDING
    if is_real.all() or not is_real.any() or call.shape != is_real.shape:
        return None
    box = tuple(slice(indices.min(), indices.max() + 1) for indices in is_real.nonzero())
    inner = value.places[box]
    if any(isinstance(each, Value) for each in constants) or inner.size != is_real.sum():
        return None
    shapes = [each.shape for each in constants if each is not None]
    if any(
        size not in (1, own)
        for shape in shapes
        for size, own in zip(shape[::-1], inner.shape[::-1], strict=False)
    ):
        return None
    zeros = {call.node.input[0]: np.zeros(call.shape, np.float32)}
    if call.graph.run([call.node], zeros)[call.node.output[0]].any():
        return None
    inputs = [replace(value, places=inner), *constants]
    result = OPERATORS[call.node.op_type](replace(call, inputs=inputs, shape=inner.shape))
    assert isinstance(result, Value)
    places = np.full(call.shape, PADDING)
    places[box] = result.places
    return replace(result, places=places)


def _stand_in(builder: Builder, name: str, folded: Folded) -> Value:
    """Codes in place of a refused node's result, so that the nodes after it can be tried too."""
    blank = folded.blanks[name]
    builder.network.tensors[f"stand-in for {name}"] = Tensor(blank.size, 4, np.array([15]))
    return plain(f"stand-in for {name}", np.arange(blank.size).reshape(blank.shape))
