"""Two values that meet in one operation: as a function of one value if they share it, or else in a layer."""

from __future__ import annotations

import numpy as np

from gatewright.frontend.combine import linear, recoded, side_by_side, zero_code
from gatewright.frontend.exact import Exact, aligned, rational, shortest
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.layout import settled
from gatewright.frontend.network import Product, Tensor, bits_for
from gatewright.frontend.steps import Step, affine, of_both
from gatewright.frontend.value import MAX_SUM_BITS, PADDING, Builder, Value

_MOST_PARAMETERS = 2000
_MOST_GROWTH = 2**8
"""How much longer a factor's codes may get so that zero has one."""


def of_one_value(builder: Builder, operation: np.ufunc, first: Value, second: Value) -> Value | None:
    """The operation's result, if both are functions of the same element of the same sum."""
    if first.places.shape != second.places.shape or (first.places == PADDING).any():
        return None
    if first.terms.keys() != second.terms.keys():
        # A constant for each channel may have made only one of them cut its elements out of a larger tensor.
        first, second = settled(builder, first), settled(builder, second)
    if first.terms.keys() != second.terms.keys() or not np.array_equal(first.places, second.places):
        return None
    pivot = next(iter(first.terms))
    shared, other = (_relative_gains(value, pivot) for value in (first, second))
    if shared is None or other is None or any(not np.array_equal(shared[n], other[n]) for n in shared):
        return None
    step = of_both(operation, *(_steps_from(value, pivot) for value in (first, second)))
    if len(step.parameters) > _MOST_PARAMETERS:
        raise UnsupportedError("it ends too long a formula", "Put a quantiser inside that formula")
    return Value(shared, rational(0), first.places, (step,))


def _relative_gains(value: Value, pivot: str) -> dict[str, Exact] | None:
    if len(value.terms) == 1:
        return {pivot: rational(1)}
    if not value.terms[pivot].all():
        return None
    return {
        name: shortest(np.divide(*aligned(gain, value.terms[pivot]))) for name, gain in value.terms.items()
    }


def _steps_from(value: Value, pivot: str) -> tuple[Step, ...]:
    return affine(value.terms[pivot], value.offset), *value.steps


def product(builder: Builder, first: Value, second: Value) -> Value:
    """Of two tensors, which broadcast against each other."""
    factors = side_by_side(builder, _with_zero_code(builder, first), _with_zero_code(builder, second))
    first_zero, second_zero = (zero_code(builder, factor) or 0 for factor in factors)
    first_high, second_high = (int(builder.tensor(factor).high.max()) for factor in factors)
    corners = [
        a * b
        for a in (-first_zero, first_high - first_zero)
        for b in (-second_zero, second_high - second_zero)
    ]
    lowest, span = min(corners), max(corners) - min(corners)
    if bits_for(span) > MAX_SUM_BITS:
        raise UnsupportedError(f"its products need over {MAX_SUM_BITS} bits", "Quantise both of its inputs")
    output = Tensor(factors[0].places.size, bits_for(span), np.array([span]))
    inputs = [factor.tensor for factor in factors]
    name = builder.add(Product, "product", inputs, output, zeros=(first_zero, second_zero), bias=-lowest)
    gain = shortest(np.multiply(*aligned(*(factor.gain for factor in factors))))
    return Value({name: gain}, gain * lowest, factors[0].places)


def _with_zero_code(builder: Builder, value: Value) -> Value:
    """The value as `gain * (code - zero)`, with one zero for all its elements."""
    value = linear(builder, value)
    if zero_code(builder, value) is None:
        value = recoded(builder, value, value.period, with_zero=True, growth=_MOST_GROWTH)
    if zero_code(builder, value) is None:
        raise UnsupportedError(
            "one of its inputs has a bias or a batch norm, and is not quantised after it",
            "Put a quantiser before each of its inputs",
        )
    return value
