"""Activations that an int8 ONNX file leaves in float before a pool, a sum or a product.

ONNX Runtime's quantiser passes over those that it has no int8 kernel for, such as HardSwish and Tanh. Their
values lie on no grid, so hardware holds them to as many bits as float32 does.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gatewright.frontend.exact import rational, shortest
from gatewright.frontend.graph import Graph
from gatewright.frontend.network import Table, Tensor, bits_for
from gatewright.frontend.value import Builder, Value, highest

_FLOAT32_BITS = 24
_MOST_CODE_BITS = 10


def has_gap(graph: Graph, builder: Builder, inputs: list[Any]) -> bool:
    is_int8 = any(node.op_type == "DequantizeLinear" for node in graph.nodes)
    return is_int8 and any(_is_curve_of_codes(builder, each) for each in inputs)


def _is_curve_of_codes(builder: Builder, given: Any) -> bool:
    is_curve = isinstance(given, Value) and bool(given.steps) and len(given.terms) == 1
    return is_curve and builder.tensor(given).bits <= _MOST_CODE_BITS


def on_fine_grid(builder: Builder, given: Any) -> Any:
    """A node's input from a table, if it is such an activation."""
    if not _is_curve_of_codes(builder, given):
        return given
    tensor = builder.tensor(given)
    high = highest(tensor, given.period)
    codes = np.minimum(np.arange(2**tensor.bits)[:, None], high)
    values = given.evaluate(codes.astype(np.float64), np.arange(len(high))).T
    unit = 2.0 ** (math.frexp(max(values.max(), 0) - min(values.min(), 0))[1] - _FLOAT32_BITS)
    levels = np.rint(values / unit).astype(np.int64)
    lowest = min(int(levels.min()), 0)
    entries = shortest(levels - lowest)
    top = max(int(entries.max()), -lowest)
    name = builder.add(
        Table, "table", [given.tensor], Tensor(tensor.size, bits_for(top), np.array([top])), entries=entries
    )
    return Value({name: rational(unit)}, rational(lowest * unit), given.places)
