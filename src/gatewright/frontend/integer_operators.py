"""What the nodes of `integer_nodes` do to a value."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.combine import linear
from gatewright.frontend.integer_nodes import DOMAIN, TABLE_ROW
from gatewright.frontend.network import Ints
from gatewright.frontend.operators import ZERO, Call, operator
from gatewright.frontend.quantise import Levels, quantised
from gatewright.frontend.scalings import SCALINGS
from gatewright.frontend.steps import Step
from gatewright.frontend.value import Value


def _applied(
    call: Call,
    value: Value,
    function: Callable[[Ints, Ints], Ints],
    rows: NDArray,
    levels: Levels,
    monotonic: bool = True,
) -> Value:
    """The level `function(x, row)` of each whole number in `value`. `rows` broadcasts against it."""
    value, row = replace(call, inputs=[linear(call.builder, value)]).operands(rows)

    def on_any_numbers(x: NDArray, row: NDArray) -> NDArray:
        return function(x.astype(np.int64), row.astype(np.int64)).astype(x.dtype)

    return quantised(call.builder, value.then(Step(on_any_numbers, (row,), (0,), monotonic)), levels)


def requantised(
    call: Call, sums: Value, scaling: Callable[..., Ints], levels: Levels, *given: NDArray
) -> Value:
    """`scaling(sum + bias, *parameters)`, for the bias and parameters `given`, which broadcast against it."""
    columns = np.broadcast_arrays(*given)
    bias, *parameters = (column.ravel() for column in columns)
    _, firsts, alike = np.unique(
        np.stack([bias, *parameters], 1), return_index=True, return_inverse=True, axis=0
    )
    rows = firsts[alike].reshape(columns[0].shape)
    return _applied(
        call, sums, lambda x, row: scaling(x + bias[row], *(each[row] for each in parameters)), rows, levels
    )


def staircase(call: Call, value: Value, thresholds: Ints, low: int) -> Value:
    """`low`, plus the count of `thresholds` that each whole number reaches."""
    levels = Levels(min(low, 0), max(low + len(thresholds), 0))
    return _applied(call, value, lambda x, _: low + thresholds.searchsorted(x, "right"), np.array(0), levels)


def looked_up(call: Call, value: Value, table: Ints, rows: NDArray, first: int) -> Value:
    """`table[row, x - first]`"""
    steps = np.diff(table)
    is_monotonic = bool(((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)).all())
    levels = Levels(min(int(table.min()), 0), max(int(table.max()), 0))
    return _applied(
        call,
        value,
        lambda x, row: table[row, np.clip(x - first, 0, TABLE_ROW - 1)],
        rows,
        levels,
        is_monotonic,
    )


def _levels(call: Call, mode: str = "ROUND") -> Levels:
    return Levels(call.attribute("low"), call.attribute("high"), mode)


@operator(f"{DOMAIN}.Quantise")
def _quantise(call: Call) -> Value:
    value, scale = call.operands(call.constant(1))
    return quantised(
        call.builder, linear(call.builder, value).scaled(1 / scale, ZERO), _levels(call, "HALF_UP")
    )


@operator(f"{DOMAIN}.Requantise")
def _requantise(call: Call) -> Value:
    given = map(call.constant, range(1, len(call.inputs)))
    return requantised(call, call.inputs[0], SCALINGS[call.attribute("scaling")], _levels(call), *given)


@operator(f"{DOMAIN}.Staircase")
def _staircase(call: Call) -> Value:
    return staircase(call, call.inputs[0], call.constant(1), call.attribute("low"))


@operator(f"{DOMAIN}.Lookup")
def _lookup(call: Call) -> Value:
    table, starts = (call.constant(number).astype(np.int64) for number in (1, 2))
    first = call.attribute("first")
    return looked_up(call, call.inputs[0], table.reshape(-1, TABLE_ROW), (starts + first) // TABLE_ROW, first)


@operator(f"{DOMAIN}.Dequantise")
def _dequantise(call: Call) -> Value:
    value, scale = call.operands(call.constant(1))
    return value.scaled(scale, ZERO)
