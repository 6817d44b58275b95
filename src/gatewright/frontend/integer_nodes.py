"""Gatewright's own ONNX nodes, for the int8 arithmetic that standard ones cannot state exactly.

They work on levels: a quantised tensor's codes less its zero point, held as float32.

| node | inputs | gives |
| --- | --- | --- |
| Quantise | x, scale | `x / scale` with halves rounded away from zero, within `low` .. `high` |
| Requantise | sum, bias, parameters | the function `scaling` of `sum + bias`, within `low` .. `high` |
| Staircase | sum, thresholds | `low` plus the count of thresholds reached |
| Lookup | x, table, starts | `table[starts + x]`, where `table` has rows of 256 from the level `first` on |
| Dequantise | x, scale | `x * scale` |
| Softmax | x, exponentials | LiteRT's fixed-point softmax along the last axis, as 0 .. 255 |

The last three may run on the host, so they are ONNX functions.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import numpy as np
import onnx.parser
from numpy.typing import NDArray
from onnx import FunctionProto, NodeProto

from gatewright.frontend.executor import attributes
from gatewright.frontend.scalings import SCALINGS, half_away

DOMAIN = "gatewright.integer"
OPSET = 20
TABLE_ROW = 256

_FUNCTIONS = {
    "Lookup": """<first> (x, table, starts) => (y) {
        place = Add(x, starts)
        index = Cast<to = 7>(place)
        y = Gather(table, index)
    }""",
    "Dequantise": "(x, scale) => (y) { y = Mul(x, scale) }",
    # The numbers are int64. A name's suffix gives its fraction bits.
    "Softmax": """(x, exponentials) => (y) {
        last = Constant<value_ints = [-1]>()
        largest = ReduceMax(x, last)
        distance = Sub(largest, x)
        index = Cast<to = 7>(distance)
        exp_31 = Gather(exponentials, index)

        half_step = Constant<value_int = 2048>()
        step = Constant<value_int = 4096>()
        lifted_31 = Add(exp_31, half_step)
        exp_19 = Div(lifted_31, step)
        sum_19 = ReduceSum(exp_19, last)

        # The sum is `power * 2 * half`, with `half` from 0.5 to 1.
        powers = Constant<value_ints = [POWERS_OF_TWO]>()
        is_within = LessOrEqual(powers, sum_19)
        within = Cast<to = 7>(is_within)
        smaller_powers = Mul(powers, within)
        all_ones = ReduceSum(smaller_powers, last)
        one = Constant<value_int = 1>()
        two = Constant<value_int = 2>()
        twice_power = Add(all_ones, one)
        one_31 = Constant<value_int = 2147483648>()
        sum_50 = Mul(sum_19, one_31)
        half_31 = Div(sum_50, twice_power)

        # Three steps of Newton's method for 1 / half, from 48 / 17 - 32 / 17 * half.
        intercept_29 = Constant<value_int = 1515870810>()
        slope_29 = Constant<value_int = -1010580540>()
        sloped_29 = gatewright.integer.HighProduct(half_31, slope_29)
        guess_29 = Add(intercept_29, sloped_29)
        first_29 = gatewright.integer.NewtonStep(guess_29, half_31)
        second_29 = gatewright.integer.NewtonStep(first_29, half_31)
        inverse_29 = gatewright.integer.NewtonStep(second_29, half_31)
        doubled = Mul(inverse_29, two)
        excess = Div(doubled, one_31)
        reciprocal_31 = Sub(doubled, excess)

        share = gatewright.integer.HighProduct(reciprocal_31, exp_31)
        four = Constant<value_int = 4>()
        half_divisor = Mul(twice_power, four)
        divisor = Mul(half_divisor, two)
        lifted = Add(share, half_divisor)
        level = Div(lifted, divisor)
        unclipped = Cast<to = 1>(level)
        top = Constant<value_float = 255.0>()
        y = Min(unclipped, top)
    }""".replace("POWERS_OF_TWO", ", ".join(str(2**bit) for bit in range(40))),
    "NewtonStep": """(guess_29, half_31) => (better_29) {
        one_29 = Constant<value_int = 536870912>()
        four = Constant<value_int = 4>()
        product_29 = gatewright.integer.HighProduct(half_31, guess_29)
        error_29 = Sub(one_29, product_29)
        change_27 = gatewright.integer.HighProduct(guess_29, error_29)
        change_29 = Mul(change_27, four)
        better_29 = Add(guess_29, change_29)
    }""",
    # As `scalings.high_product`. Div rounds towards zero, so the remainder is taken off first.
    "HighProduct": """(a, b) => (high) {
        half = Constant<value_int = 1073741824>()
        whole = Constant<value_int = 2147483648>()
        product = Mul(a, b)
        lifted = Add(product, half)
        remainder = Mod(lifted, whole)
        multiple = Sub(lifted, remainder)
        high = Div(multiple, whole)
    }""",
}


@cache
def _function(name: str) -> FunctionProto:
    header = f'<domain: "{DOMAIN}", opset_import: ["": {OPSET}, "{DOMAIN}": 1]>'
    return onnx.parser.parse_function(f"{header} {name} {_FUNCTIONS[name]}")


def functions_for(nodes: Iterable[NodeProto]) -> list[FunctionProto]:
    """The definitions that ONNX Runtime needs to run `nodes`."""
    called = dict.fromkeys(node.op_type for node in nodes if node.domain == DOMAIN)
    functions = [_function(name) for name in called if name in _FUNCTIONS]
    inner = (each for function in functions for each in functions_for(function.node))
    return list({function.name: function for function in (*inner, *functions)}.values())


def is_function(node: NodeProto) -> bool:
    return node.domain == DOMAIN and node.op_type in _FUNCTIONS


def runs_in_numpy(node: NodeProto) -> bool:
    return node.domain == DOMAIN and node.op_type not in _FUNCTIONS


def execute(node: NodeProto, x: NDArray, *constants: NDArray) -> NDArray[np.float32]:
    given = attributes(node)
    if node.op_type == "Staircase":
        return (given["low"] + constants[0].searchsorted(x, "right")).astype(np.float32)
    if node.op_type == "Quantise":
        levels = half_away(x / constants[0])
    else:
        levels = SCALINGS[given["scaling"]](x.astype(np.int64) + constants[0], *constants[1:])
    return np.clip(levels, given["low"], given["high"]).astype(np.float32)
