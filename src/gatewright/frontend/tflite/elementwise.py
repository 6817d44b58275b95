"""The operators on single elements, and softmax.

Whatever depends on one 8-bit tensor alone becomes a table, which LiteRT's own kernel fills.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.integer_nodes import TABLE_ROW
from gatewright.frontend.pair_sums import smallest_weights, staircase_of
from gatewright.frontend.scalings import (
    Ints,
    high_product,
    multiplier_and_shift,
    rounded_twice,
    shifted_right,
)
from gatewright.frontend.tflite.litert import tabulate
from gatewright.frontend.tflite.model import Operator, Tensor
from gatewright.frontend.tflite.translation import CLAMPS, Refusal, Translation, level_range, translates

_ONNX_NAMES = {
    "LOGISTIC": "Sigmoid", "TANH": "Tanh", "HARD_SWISH": "HardSwish", "ELU": "Elu", "ABS": "Abs",
    "NEG": "Neg", "EXP": "Exp", "LOG": "Log", "SQRT": "Sqrt", "SIN": "Sin", "COS": "Cos",
    "ADD": "Add", "SUB": "Sub", "MUL": "Mul", "DIV": "Div", "POW": "Pow", "PRELU": "PRelu",
    "MAXIMUM": "Max", "MINIMUM": "Min",
}  # fmt: skip
_SPELLED_OUT = ("LEAKY_RELU", "GELU", "RSQRT", "SQUARE", "SQUARED_DIFFERENCE", "QUANTIZE", "DEQUANTIZE")
_ADD_HEADROOM = 20
"""The bits by which ADD raises each input before it scales it."""
_FULL_INTEGER = (
    "Convert the model with only TFLITE_BUILTINS_INT8 as `supported_ops`, or build the float model"
)


@translates(*_ONNX_NAMES, *_SPELLED_OUT, *CLAMPS.keys() - {"NONE"})
def _elementwise(graph: Translation, operator: Operator) -> str:
    output = operator.output
    if found := _as_table(graph, operator):
        source, table, rows = found
        if len(table) == 1 and output.shape == source.shape:
            graph.tables[output] = source, table[0]
        if output.is_quantised:
            return looked_up(graph, source, table.astype(np.int64) - output.zero_point, rows)
    if not output.is_quantised:
        return graph.activated(_in_float(graph, operator))
    if operator.kind == "QUANTIZE":
        if operator.operands[0] in graph.after_integers:
            raise Refusal("it follows float operators on several elements or tensors", _FULL_INTEGER)
        return quantised(graph, graph.names[operator.operands[0]], output)
    first, second = operator.operands
    if operator.kind == "MUL":
        product = graph.node("Mul", graph.value(first), graph.value(second))
        return graph.rescaled(product, first.scale.astype(np.float64) * second.scale / output.scale)
    if operator.kind in ("ADD", "SUB"):
        return _sum(graph, operator)
    raise Refusal("both of its inputs depend on the data", "Give it one constant, or use ADD, SUB or MUL")


def quantised(graph: Translation, real: str, tensor: Tensor) -> str:
    low, high = (tensor.codes[[0, -1]] - tensor.zero_point).tolist()
    return graph.own_node("Quantise", real, tensor.scale[0], low=low, high=high)


def _in_float(graph: Translation, operator: Operator) -> str:
    kind, (x, *others) = operator.kind, map(graph.value, operator.operands)
    if kind in CLAMPS:
        return graph.clamped(str(x), *CLAMPS[kind])
    if kind == "DEQUANTIZE" and operator.operands[0].is_quantised:
        return graph.own_node("Dequantise", x, operator.operands[0].scale[0])
    if kind == "LEAKY_RELU":
        return graph.node("LeakyRelu", x, alpha=operator.options["Alpha"])
    if kind == "GELU":
        return graph.node("Gelu", x, approximate="tanh" if operator.options.get("Approximate") else "none")
    if kind == "RSQRT":
        return graph.node("Reciprocal", graph.node("Sqrt", x))
    if kind in ("SQUARE", "SQUARED_DIFFERENCE"):
        base = graph.node("Sub", x, *others) if others else x
        return graph.node("Mul", base, base)
    return graph.node(_ONNX_NAMES[kind], x, *others)


def _as_table(graph: Translation, operator: Operator) -> tuple[Tensor, NDArray, Ints] | None:
    """The one 8-bit tensor that decides the output, if there is one; the output [row, code] for each distinct
    value of a constant operand; and the row of each element of that constant."""
    dynamic = [tensor for tensor in operator.operands if tensor.data is None]
    source, *others = {graph.tables[each][0] if each in graph.tables else each for each in dynamic}
    if others or not source.is_quantised:
        return None
    operands = {each: (source.codes if each is source else graph.tables[each][1])[None] for each in dynamic}
    rows = np.array(0)
    for tensor in operator.operands:
        if tensor.data is not None:
            distinct, rows = np.unique(tensor.data, return_inverse=True)
            if len(distinct) > TABLE_ROW:
                return None
            operands[tensor], rows = distinct[:, None], rows.reshape(tensor.shape)
    return source, tabulate(operator, operands), rows


def looked_up(graph: Translation, source: Tensor, levels: Ints, rows: Ints | int = 0) -> str:
    """`levels` is [row, code of `source`], and `rows` broadcasts against `source`."""
    own_levels = source.codes - source.zero_point
    if np.size(rows) == 1 and np.ndim(rows) <= len(source.shape) and (levels == own_levels).all():
        return graph.names[source]
    first = int(own_levels[0])
    starts = np.asarray(rows * TABLE_ROW - first, np.float32)
    return graph.own_node(
        "Lookup", graph.names[source], levels.ravel().astype(np.float32), starts, first=first
    )


def _sum(graph: Translation, operator: Operator) -> str:
    """The kernel scales each input to 28 bits, adds them and scales again. A far shorter sum nearly always
    sorts all pairs of codes into the same levels."""
    operands, sign = operator.operands, -1 if operator.kind == "SUB" else 1
    unit = 2 * max(float(tensor.scale[0]) for tensor in operands)
    levels = [tensor.codes - tensor.zero_point for tensor in operands]
    terms = [
        rounded_twice(own << _ADD_HEADROOM, *multiplier_and_shift(float(tensor.scale[0]) / unit))
        for tensor, own in zip(operands, levels, strict=True)
    ]
    scale = unit / 2**_ADD_HEADROOM / float(operator.output.scale[0])
    sums = terms[0][:, None] + sign * terms[1]
    table = np.clip(rounded_twice(sums, *multiplier_and_shift(scale)), *level_range(operator))
    op_type = _ONNX_NAMES[operator.kind]
    if weights := smallest_weights(table[:, ::sign]):
        parts = [
            graph.node("Mul", graph.value(tensor), np.float32(weight))
            for tensor, weight in zip(operands, weights, strict=True)
        ]
        thresholds = staircase_of(weights[0] * levels[0][:, None] + sign * weights[1] * levels[1], table)
        assert thresholds is not None
        return graph.own_node("Staircase", graph.node(op_type, *parts), thresholds, low=int(table.min()))
    parts = [_long_term(graph, tensor, term) for tensor, term in zip(operands, terms, strict=True)]
    return graph.rescaled(graph.node(op_type, *parts), scale)


def _long_term(graph: Translation, tensor: Tensor, term: Ints) -> str:
    """The `term` of each code, as a multiple of its level and a small remainder that only rises."""
    gain = np.diff(term).min()
    multiple = graph.node("Mul", graph.value(tensor), np.float32(gain))
    remainders = term - gain * (tensor.codes - tensor.zero_point)
    return graph.node("Add", multiple, looked_up(graph, tensor, remainders)) if remainders.any() else multiple


@translates("SOFTMAX", "LOG_SOFTMAX")
def _softmax(graph: Translation, operator: Operator) -> str:
    source, output, beta = operator.operands[0], operator.output, operator.options.get("Beta", 1)
    x = graph.value(source)
    if not source.is_quantised:
        x = x if beta == 1 else graph.node("Mul", x, np.float32(beta))
        return graph.node("Softmax" if operator.kind == "SOFTMAX" else "LogSoftmax", x, axis=-1)
    if operator.kind == "LOG_SOFTMAX":
        raise Refusal(
            "Gatewright does not model its integer kernel", "End the model with SOFTMAX, or before it"
        )
    shares = graph.own_node("Softmax", x, _exponentials(beta * float(source.scale[0])))
    return graph.shifted(shares, int(output.codes[0]) - output.zero_point)


def _exponentials(step: float) -> Ints:
    """exp(-step * distance) with 31 fraction bits for each distance, rounded as the kernel rounds it."""
    fraction_bits, quarter = 26, 2**24
    multiplier, shift = multiplier_and_shift(min(step * 2**fraction_bits, 2**31 - 1))
    distances = np.arange(TABLE_ROW)
    x = rounded_twice(-distances, multiplier, shift)

    # Whole quarters come off x. What is left, from -1/4 to 0, takes a Taylor series around -1/8.
    left = x % quarter - quarter
    t = (left << 31 - fraction_bits) + 2**28
    t2 = high_product(t, t)
    t3, t4 = high_product(t2, t), high_product(t2, t2)
    series = t + shifted_right(high_product(shifted_right(t4, 2) + t3, round(2**31 / 3)) + t2, 1)
    centre = round(2**31 * math.exp(-1 / 8))
    result = centre + high_product(centre, series)
    quarters = (left - x) // quarter
    for bit in range(7):
        factor = round(2**31 * math.exp(-(2**bit) / 4))
        result = np.where(quarters >> bit & 1, high_product(result, factor), result)

    farthest = math.floor(31 * 2.0 ** (fraction_bits - int(shift)))
    return np.where(distances > farthest, 0, np.where(x == 0, 2**31 - 1, result))
