"""What the operators on single elements do to values: arithmetic, comparisons and activations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend import steps
from gatewright.frontend.combine import added
from gatewright.frontend.exact import aligned, rational, square_root
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.operators import ONE, ZERO, Call, nonzero, operator
from gatewright.frontend.products import of_one_value, product
from gatewright.frontend.steps import Step, curve, exp, indicator, irrational, log
from gatewright.frontend.value import Value

Operand = Value | NDArray
_MOST_EXPONENT = 8
_QUANTISED_BITS = 16
_LIMIT = 1e39
"""Stands for an infinite bound, as no float32 is as large."""


def _data_first(call: Call, *operands: Operand) -> list[Operand]:
    """In this order, constants only ever meet a value."""
    return sorted(operands or call.inputs, key=lambda operand: not isinstance(operand, Value))


def _with_constant(call: Call, value: Operand, constant: NDArray) -> tuple[Value, NDArray]:
    return replace(call, inputs=[value]).operands(constant)


def _negative(operand: Operand) -> Operand:
    return operand.scaled(-ONE, ZERO) if isinstance(operand, Value) else -operand.astype(np.float64)


def _plus(call: Call, first: Operand, second: Operand) -> Value:
    first, second = _data_first(call, first, second)
    assert isinstance(first, Value)
    if not isinstance(second, Value):
        value, offset = _with_constant(call, first, second)
        return value.scaled(ONE, offset)
    if (first.steps or second.steps) and (both := of_one_value(call.builder, np.add, first, second)):
        return both
    return added(call.builder, first, second)


def _times(call: Call, first: Operand, second: Operand) -> Value:
    first, second = _data_first(call, first, second)
    assert isinstance(first, Value)
    if not isinstance(second, Value):
        value, gain = _with_constant(call, first, second.astype(np.float64))
        return value.scaled(gain, ZERO)
    if both := of_one_value(call.builder, np.multiply, first, second):
        call.prefer_host()
        return both
    if any(each.steps or call.builder.tensor(each).bits > _QUANTISED_BITS for each in (first, second)):
        call.prefer_host()
    return product(call.builder, first, second)


@operator("Add", "Sum")
def _add(call: Call) -> Value:
    total, *others = _data_first(call)
    assert isinstance(total, Value)
    return reduce(lambda total, other: _plus(call, total, other), others, total)


@operator("Sub")
def _subtract(call: Call) -> Value:
    return _plus(call, call.inputs[0], _negative(call.inputs[1]))


@operator("Mul")
def _multiply(call: Call) -> Value:
    return _times(call, *call.inputs)


@operator("Div")
def _divide(call: Call) -> Value:
    dividend, divisor = call.inputs
    if isinstance(divisor, Value):
        call.prefer_host()
        return _times(call, dividend, divisor.then(steps.RECIPROCAL))
    value, divisor = call.operands(nonzero(divisor))
    return value.scaled(1 / divisor, ZERO)


@operator("Neg")
def _negate(call: Call) -> Value:
    return call.operands()[0].scaled(-ONE, ZERO)


@operator("Pow")
def _power(call: Call) -> Value:
    call.prefer_host()
    exponents, (value,) = call.constant(1), call.operands()
    exponent = float(exponents.flat[0])
    if np.ptp(exponents):
        raise UnsupportedError("its exponent differs from element to element", "Use one exponent")
    if exponent % 1 or not 0 < abs(exponent) <= _MOST_EXPONENT:
        return value.then(curve(log)).scaled(rational(exponent), ZERO).then(curve(exp))
    result = reduce(lambda power, _: _times(call, power, value), range(1, int(abs(exponent))), value)
    return result.then(steps.RECIPROCAL) if exponent < 0 else result


@operator("BatchNormalization")
def _batch_norm(call: Call) -> Value:
    along_channels = [-1] + [1] * (len(call.shape) - 2)
    value, *arrays = call.operands(*(call.constant(i).reshape(along_channels) for i in range(1, 5)))
    gamma, beta, mean, variance = aligned(*arrays)
    variance = variance + rational(np.float32(call.attribute("epsilon", 1e-5)))
    if (variance <= 0).any():
        raise UnsupportedError("a variance is not positive", "Check the training")
    gain = gamma / square_root(variance)
    return value.scaled(gain, beta - mean * gain)


@operator("Relu")
def _relu(call: Call) -> Value:
    return call.operands()[0].then(steps.clip(low=ZERO))


def _finite(limit: NDArray) -> NDArray:
    return np.clip(limit.astype(np.float64), -_LIMIT, _LIMIT)


@operator("Clip")
def _clip(call: Call) -> Value:
    low, high = (
        call.constant(1, call.attribute("min", -np.inf)),
        call.constant(2, call.attribute("max", np.inf)),
    )
    value, *limits = call.operands(_finite(low), _finite(high))
    return value.then(steps.clip(*limits))


@operator("Max", "Min")
def _extreme(call: Call) -> Value:
    is_max = call.node.op_type == "Max"

    def limited(value: Value, limit: NDArray) -> Value:
        return value.then(steps.clip(low=limit) if is_max else steps.clip(high=limit))

    def of_two(first: Value, second: Operand) -> Value:
        if not isinstance(second, Value):
            return limited(*_with_constant(call, first, _finite(second)))
        call.prefer_host()
        both = of_one_value(call.builder, np.maximum if is_max else np.minimum, first, second)
        return both or _plus(call, first, limited(_plus(call, second, _negative(first)), ZERO))

    result, *others = _data_first(call)
    assert isinstance(result, Value)
    return reduce(of_two, others, result)


_ABOVE_ZERO = curve(lambda x: indicator(x > 0, x))
_FROM_ZERO = curve(lambda x: indicator(x >= 0, x))


@operator("Greater", "GreaterOrEqual", "Less", "LessOrEqual", prefer_host=True)
def _compare(call: Call) -> Value:
    """True is 1 and false is 0."""
    larger, smaller = call.inputs if "Greater" in call.node.op_type else call.inputs[::-1]
    difference = _plus(call, larger, _negative(smaller))
    return difference.then(_FROM_ZERO if "OrEqual" in call.node.op_type else _ABOVE_ZERO)


@operator("Not", prefer_host=True)
def _not(call: Call) -> Value:
    return call.inputs[0].scaled(-ONE, ONE)


@operator("And", prefer_host=True)
def _and(call: Call) -> Value:
    return _times(call, *call.inputs)


@operator("Where", prefer_host=True)
def _where(call: Call) -> Value:
    condition, if_true, if_false = call.inputs
    if not isinstance(condition, Value):
        raise UnsupportedError("its condition is a constant", "Multiply by that mask instead")
    opposite = condition.scaled(-ONE, ONE)
    return _plus(call, _times(call, condition, if_true), _times(call, opposite, if_false))


def _setting(call: Call, name: str, default: float) -> NDArray:
    return rational(np.float32(call.attribute(name, default)))


@operator("LeakyRelu", "PRelu")
def _leaky_relu(call: Call) -> Value:
    value, slope = call.operands(call.constant(1, np.float32(call.attribute("alpha", 0.01))))
    return value.then(steps.leak(slope))


def _hard_sigmoid_of(value: Value, gain: NDArray, offset: NDArray) -> Value:
    return value.scaled(gain, offset).then(steps.clip(ZERO, ONE))


@operator("HardSigmoid")
def _hard_sigmoid(call: Call) -> Value:
    return _hard_sigmoid_of(call.operands()[0], _setting(call, "alpha", 0.2), _setting(call, "beta", 0.5))


_SIGMOID = curve(lambda x: 1 / (1 + exp(-x)))
_TANH = curve(lambda x: 2 / (1 + exp(-2 * x)) - 1)
_SOFTPLUS = curve(lambda x: np.maximum(x, 0) + log(1 + exp(-abs(x))))
_ERF = curve(lambda x: irrational("erf", x))
_CURVES = {
    "Sigmoid": _SIGMOID,
    "Tanh": _TANH,
    "Softplus": _SOFTPLUS,
    "Softsign": curve(lambda x: x / (1 + abs(x))),
    "Exp": curve(exp),
    "Log": curve(log),
    "Erf": _ERF,
    "Sqrt": curve(lambda x: irrational("sqrt", np.maximum(x, 0))),
    "Atan": curve(lambda x: irrational("atan", x)),
    "Sin": steps.wave("sin"),
    "Cos": steps.wave("cos"),
    "Abs": steps.leak(-ONE),
    "Reciprocal": steps.RECIPROCAL,
    "Sign": curve(lambda x: indicator(x > 0, x) - indicator(x < 0, x)),
    "Floor": curve(lambda x: x * 0 + x // 1),
    "Ceil": curve(lambda x: x * 0 - -x // 1),
    "Round": curve(lambda x: (2 * x + 1) // 2 - indicator((2 * x + 1) % 4 == 2, x)),
}


@operator(*_CURVES, prefer_host=True)
def _curve(call: Call) -> Value:
    return call.operands()[0].then(_CURVES[call.node.op_type])


@operator("Elu", "Selu", "Celu")
def _elu(call: Call) -> Value:
    (value,), is_selu = call.operands(), call.node.op_type == "Selu"
    alpha = _setting(call, "alpha", 1.6732632 if is_selu else 1)
    gamma = _setting(call, "gamma", 1.0507010 if is_selu else 1)
    unit_elu = curve(lambda x: np.where(x < 0, exp(np.minimum(x, 0)) - 1, x))
    if call.node.op_type == "Celu":
        return value.scaled(1 / alpha, ZERO).then(unit_elu).scaled(alpha, ZERO)
    return value.then(unit_elu, steps.leak(alpha)).scaled(gamma, ZERO)


def _gelu_gate(call: Call, value: Value) -> Value:
    if call.attribute("approximate", "none") == "tanh":
        square = _times(call, value, value).scaled(rational(0.044715), ONE)
        inner = _times(call, value, square).scaled(rational(np.sqrt(2 / np.pi)), ZERO).then(_TANH)
    else:
        inner = value.scaled(1 / square_root(2 * ONE), ZERO).then(_ERF)
    return inner.scaled(ONE / 2, ONE / 2)


def _then(*later: Step) -> Callable[[Call, Value], Value]:
    return lambda _, value: value.then(*later)


_GATES: dict[str, Callable[[Call, Value], Value]] = {
    "HardSwish": lambda _, value: _hard_sigmoid_of(value, ONE / 6, ONE / 2),
    "Swish": lambda call, value: value.scaled(_setting(call, "alpha", 1), ZERO).then(_SIGMOID),
    "Mish": _then(_SOFTPLUS, _TANH),
    "Gelu": _gelu_gate,
    "ThresholdedRelu": lambda call, value: value.scaled(ONE, -_setting(call, "alpha", 1)).then(_ABOVE_ZERO),
}


@operator(*_GATES, prefer_host=True)
def _gated(call: Call) -> Value:
    """A value times a function of itself."""
    (value,) = call.operands()
    return _times(call, value, _GATES[call.node.op_type](call, value))
