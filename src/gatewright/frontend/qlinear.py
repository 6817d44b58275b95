"""ONNX's quantisers, and the QOperator nodes that work on their integer codes.

A QOperator node follows ONNX Runtime's float32 arithmetic wherever that is a function of one integer.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import helper

from gatewright.frontend import steps
from gatewright.frontend.combine import ordered
from gatewright.frontend.constants import linear_parameters
from gatewright.frontend.exact import aligned, rational
from gatewright.frontend.executor import MICROSOFT, attributes
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.integer_operators import looked_up, requantised, staircase
from gatewright.frontend.network import Ints
from gatewright.frontend.operators import ONE, OPERATORS, ZERO, Call, operator
from gatewright.frontend.pair_sums import smallest_weights, staircase_of
from gatewright.frontend.quantise import Levels, quantised
from gatewright.frontend.scalings import in_float32
from gatewright.frontend.value import Value


def _as(call: Call, op_type: str, *inputs: Any, **given: Any) -> Value:
    """What the standard node `op_type` makes of these inputs."""
    node = helper.make_node(op_type, [call.node.input[0]] * len(inputs), call.node.output, **given)
    result = OPERATORS[op_type](replace(call, node=node, inputs=list(inputs)))
    assert isinstance(result, Value)
    return result


def _codes(zero: NDArray) -> Ints:
    limits = np.iinfo(zero.dtype)
    return np.arange(limits.min, limits.max + 1)


def _zero(call: Call, number: int) -> NDArray:
    return call.constant(number, np.uint8(0))


def _centred(call: Call, number: int, zero: int) -> Value:
    """Input `number` less the zero point that is input `zero`."""
    if not isinstance(call.inputs[number], Value) or _zero(call, zero).size > 1:
        raise UnsupportedError(
            "it does not take data of one zero point first, and then its weights", "Export the model as QDQ"
        )
    return call.inputs[number].scaled(ONE, -rational(_zero(call, zero).ravel()))


def _real(call: Call, number: int) -> Value | NDArray:
    """Input `number` by the scale and zero point that follow it."""
    if isinstance(call.inputs[number], Value):
        return _centred(call, number, number + 2).scaled(rational(call.constant(number + 1).ravel()), ZERO)
    return (call.constant(number).astype(np.float64) - _zero(call, number + 2)) * call.constant(number + 1)


def _quantised(call: Call, value: Value, scale: NDArray, zero: NDArray) -> Value:
    """QuantizeLinear rounds before it adds the zero point, so a tie's way does not depend on that."""
    if (scale <= 0).any():
        raise UnsupportedError("its scale is not positive", "Calibrate it on typical samples")
    lowest, highest = _codes(zero)[[0, -1]].tolist()
    value, scales, zeros = replace(call, inputs=[value], shape=value.places.shape).operands(scale, zero)
    value = ordered(call.builder, value).scaled(1 / scales, ZERO)
    if len(zeros) > 1:
        value = value.then(steps.clip(lowest - zeros, highest - zeros))
    levels = Levels(lowest - int(zero.max()), highest - int(zero.min()))
    return quantised(call.builder, value, levels).scaled(ONE, zeros)


def _requantised(call: Call, sums: Value, scale: NDArray, zero: NDArray) -> Value:
    levels = Levels(*(_codes(zero)[[0, -1]] - zero.item()).tolist())
    return requantised(call, sums, in_float32, levels, np.array(0), scale).scaled(ONE, rational(zero.item()))


@operator("QuantizeLinear", f"{MICROSOFT}.QuantizeLinear")
def _quantise_linear(call: Call) -> Value:
    return _quantised(call, call.inputs[0], *linear_parameters(call.graph, call.node, call.shape))


@operator("DequantizeLinear", f"{MICROSOFT}.DequantizeLinear")
def _dequantise_linear(call: Call) -> Value:
    value, *given = call.operands(*linear_parameters(call.graph, call.node, call.shape))
    scale, zero = aligned(*given)
    return value.scaled(scale, -zero * scale)


def _along_channels(call: Call, values: NDArray) -> NDArray:
    return values.reshape([-1] + [1] * (len(call.shape) - 2))


def _convolved(call: Call, data: Value, weights: NDArray, zero: NDArray, *bias: NDArray) -> Value:
    centred = weights.astype(np.int64) - _along_channels(call, zero)[:, None]
    return _as(call, "Conv", data, centred, *bias, **attributes(call.node))


@operator("QLinearConv")
def _conv(call: Call) -> Value:
    sums = _convolved(call, _centred(call, 0, 2), call.constant(3), _zero(call, 5), call.constant(8, 0))
    scale = call.constant(1) * call.constant(4) / call.constant(6)
    return _requantised(call, sums, _along_channels(call, scale), _zero(call, 7))


@operator("ConvInteger")
def _conv_integer(call: Call) -> Value:
    return _convolved(call, _centred(call, 0, 2), call.constant(1), _zero(call, 3))


@operator("QLinearMatMul")
def _matmul(call: Call) -> Value:
    sums = _as(call, "MatMul", _centred(call, 0, 2), call.constant(3).astype(np.int64) - _zero(call, 5))
    return _requantised(call, sums, call.constant(1) * call.constant(4) / call.constant(6), _zero(call, 7))


@operator("MatMulInteger")
def _matmul_integer(call: Call) -> Value:
    return _as(call, "MatMul", _centred(call, 0, 2), call.constant(1).astype(np.int64) - _zero(call, 3))


@operator(f"{MICROSOFT}.QGemm")
def _gemm(call: Call) -> Value:
    weights = call.constant(3).T if call.attribute("transB") else call.constant(3)
    inputs = (_centred(call, 0, 2), weights.astype(np.int64) - _zero(call, 5), call.constant(6, 0))
    sums = _as(call, "Gemm", *inputs, transA=call.attribute("transA", 0))
    scale = np.float32(call.attribute("alpha", 1)) * call.constant(1) * call.constant(4)
    if not any(call.node.input[7:]):
        return _as(call, "Mul", sums, scale)
    return _requantised(call, sums, scale / call.constant(7), _zero(call, 8))


def _pooled(call: Call, op_type: str, value: Value | NDArray) -> Value:
    given = attributes(call.node)
    if given.pop("channels_last", 0):
        raise UnsupportedError(
            "it has its channels last", "Give the model as quantised, before any optimisation"
        )
    return _as(call, op_type, value, **given)


@operator(f"{MICROSOFT}.QLinearGlobalAveragePool")
def _global_average(call: Call) -> Value:
    count = math.prod(call.inputs[0].places.shape[2:])
    sums = _pooled(call, "GlobalAveragePool", _centred(call, 0, 2)).scaled(rational(count), ZERO)
    return _requantised(call, sums, call.constant(1) / (call.constant(3) * np.float32(count)), _zero(call, 4))


@operator(f"{MICROSOFT}.QLinearAveragePool")
def _average(call: Call) -> Value:
    return _quantised(call, _pooled(call, "AveragePool", _real(call, 0)), call.constant(3), _zero(call, 4))


@operator(f"{MICROSOFT}.QLinearConcat")
def _concat(call: Call) -> Value:
    parts = [_real(call, number) for number in range(2, len(call.inputs), 3)]
    coded = [
        _quantised(call, part, call.constant(0), _zero(call, 1)) if isinstance(part, Value) else part
        for part in parts
    ]
    return _as(call, "Concat", *coded, axis=call.attribute("axis"))


def _tabulated(call: Call, operands: dict[int, NDArray], zero: NDArray) -> Ints:
    """What ONNX Runtime gives with these codes as the numbered inputs, less the output's zero point."""
    feed = {call.node.input[number]: codes.astype(zero.dtype) for number, codes in operands.items()}
    return call.graph.run_node(call.node, call.graph.constants | feed)[0].astype(np.int64) - zero.item()


@operator(f"{MICROSOFT}.QLinearSigmoid", f"{MICROSOFT}.QLinearLeakyRelu")
def _unary(call: Call) -> Value:
    zero = _zero(call, 4)
    table = _tabulated(call, {0: _codes(zero)[None]}, zero)
    levels = looked_up(call, call.inputs[0], table, np.array(0), int(_codes(zero)[0]))
    return levels.scaled(ONE, rational(zero.item()))


def _all_pairs(call: Call, zero: NDArray) -> Ints:
    """[first code, second code]. The kernel rounds otherwise where one input is alike along a row."""
    shapes = [each.places.shape if isinstance(each, Value) else each.shape for each in call.inputs[0:4:3]]
    sizes = zip(*(reversed((1,) * len(call.shape) + shape) for shape in shapes), strict=False)
    first_size, second_size = next((pair for pair in sizes if pair != (1, 1)), (1, 1))
    column, row = _codes(zero)[:, None], _codes(zero)[None]
    if first_size == second_size:
        return _tabulated(call, dict(zip((0, 3), np.broadcast_arrays(column, row), strict=True)), zero)
    if first_size == 1:
        return _tabulated(call, {0: column, 3: row}, zero)
    return _tabulated(call, {0: row, 3: column}, zero).T


@operator(f"{MICROSOFT}.QLinearAdd", f"{MICROSOFT}.QLinearMul")
def _binary(call: Call) -> Value:
    op_type, zero = call.node.op_type.removeprefix("QLinear"), _zero(call, 7)
    (first, second), table, lowest = call.inputs[0:4:3], _all_pairs(call, zero), int(_codes(zero)[0])
    if call.node.input[0] == call.node.input[3]:
        levels = looked_up(call, first, _tabulated(call, {0: _codes(zero)[None]}, zero), np.array(0), lowest)
    elif not isinstance(first, Value):
        levels = _with_constant(call, second, first, table, lowest)
    elif not isinstance(second, Value):
        levels = _with_constant(call, first, second, table.T, lowest)
    elif matched := _by_one_integer(call, op_type, table):
        levels = matched
    else:
        real = _as(call, op_type, _real(call, 0), _real(call, 3))
        return _quantised(call, real, call.constant(6), zero)
    return levels.scaled(ONE, rational(zero.item()))


def _with_constant(call: Call, value: Value, constant: NDArray, table: Ints, lowest: int) -> Value:
    distinct, rows = np.unique(constant.astype(np.int64), return_inverse=True)
    return looked_up(call, value, table[distinct - lowest], rows.reshape(constant.shape), lowest)


def _by_one_integer(call: Call, op_type: str, table: Ints) -> Value | None:
    """As thresholds on the product of the two inputs or on a small weighted sum, if any give the `table`."""
    weights = smallest_weights(table) if op_type == "Add" else (1, 1)
    if weights is None:
        return None
    first, second = (
        (_codes(_zero(call, 7)) - _zero(call, zero).item()) * weight
        for zero, weight in zip((2, 5), weights, strict=True)
    )
    thresholds = staircase_of((np.add if op_type == "Add" else np.multiply).outer(first, second), table)
    if thresholds is None:
        return None
    parts = (
        _centred(call, number, number + 2).scaled(rational(weight), ZERO)
        for number, weight in zip((0, 3), weights, strict=True)
    )
    return staircase(call, _as(call, op_type, *parts), thresholds, int(table.min()))
