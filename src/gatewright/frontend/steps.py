"""Functions of single elements, which wait on a tensor until a quantiser makes thresholds or a table of them.

Each runs on float64 for a quick search and on rationals for the proof.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from gatewright.frontend.exact import PRECISION, Exact, rational, shortest

HUGE = 2**200
UNBOUNDED = rational(HUGE)
Bounds = tuple[NDArray, NDArray]
"""The least and the greatest that each element can be."""
_FLOAT_MARGIN = 2.0**-30
"""Far more than float64 loses in one step."""


@dataclass(frozen=True)
class Step:
    function: Callable[..., NDArray]
    parameters: tuple[Exact, ...]
    """Each repeats along the stream."""
    neutral: tuple[int, ...]
    """The parameters that leave an element as it is."""
    monotonic: bool = True
    enclosure: Callable[..., Bounds] | None = None
    """If it is not monotonic: bounds on its results, from bounds on its argument and then the parameters."""

    def __call__(self, x: NDArray, channels: NDArray) -> NDArray:
        return self.function(x, *self.parameters_at(channels, x.dtype))

    def parameters_at(self, channels: NDArray, dtype: np.dtype) -> list[NDArray]:
        return [parameter.astype(dtype)[channels % len(parameter)] for parameter in self.parameters]

    def bounds(self, low: NDArray, high: NDArray, *parameters: NDArray) -> Bounds:
        """Bounds on the results for all arguments from `low` to `high`. In float64 they have a margin."""
        if self.enclosure:
            least, most = self.enclosure(low, high, *parameters)
        else:
            least, most = span(self.function(low, *parameters), self.function(high, *parameters))
            if not self.monotonic:
                least, most = _unknown_where(low != high, least, most)
        if low.dtype == object:
            return least, most
        least, most = (np.clip(bound, -float(HUGE), float(HUGE)) for bound in (least, most))
        return least - _FLOAT_MARGIN * (1 + abs(least)), most + _FLOAT_MARGIN * (1 + abs(most))

    def mapped(self, change: Callable[[Exact], Exact]) -> Step:
        return replace(self, parameters=tuple(shortest(change(p)) for p in self.parameters))


def span(*values: NDArray) -> Bounds:
    return np.minimum.reduce(values), np.maximum.reduce(values)


def _unknown_where(unknown: NDArray, least: NDArray, most: NDArray) -> Bounds:
    huge = UNBOUNDED.astype(least.dtype)
    return np.where(unknown, -huge, least), np.where(unknown, huge, most)


def affine(gain: Exact, offset: Exact) -> Step:
    return Step(lambda x, a, b: x * a + b, (gain, offset), (1, 0))


def clip(low: Exact = -UNBOUNDED, high: Exact = UNBOUNDED) -> Step:
    return Step(lambda x, a, b: np.minimum(np.maximum(x, a), b), (low, high), (-HUGE, HUGE))


def leak(slope: Exact) -> Step:
    """`slope` scales what is below zero. A slope of -1 gives the absolute value."""

    def function(x: NDArray, slope: NDArray) -> NDArray:
        return np.where(x < 0, x * slope, x)

    def enclosure(low: NDArray, high: NDArray, slope: NDArray) -> Bounds:
        nearest_zero = np.minimum(np.maximum(low, 0), high)
        return span(*(function(x, slope) for x in (low, nearest_zero, high)))

    if (slope >= 0).all():
        return Step(function, (slope,), (1,))
    return Step(function, (slope,), (1,), False, enclosure)


def unmix(count: Exact, drift: Exact) -> Step:
    """Reads `coarse * count + fine` as `coarse + drift * fine`; see `combine.ordered`."""
    return Step(lambda x, n, e: x // n + e * (x - x // n * n), (count, drift), (1, 0))


def curve(formula: Callable[[NDArray], NDArray], enclosure: Callable[..., Bounds] | None = None) -> Step:
    """A function with no parameters, which is monotonic unless it has an `enclosure(low, high)`."""

    def function(x: NDArray, active: NDArray) -> NDArray:
        return np.where(active != 0, formula(x), x)

    def where_active(low: NDArray, high: NDArray, active: NDArray) -> Bounds:
        assert enclosure
        least, most = enclosure(low, high)
        return np.where(active != 0, least, low), np.where(active != 0, most, high)

    return Step(function, (rational(1),), (0,), enclosure is None, where_active if enclosure else None)


def irrational(name: str, x: NDArray) -> NDArray:
    """The function that NumPy, or else SciPy, has by this name. Rationals get it to 200 bits."""
    if x.dtype == object:
        precise = getattr(PRECISION, name)
        return np.frompyfunc(lambda value: mpq(precise(value)), 1, 1)(x)
    if hasattr(np, name):
        return getattr(np, name)(x)
    import scipy.special

    return getattr(scipy.special, name)(x)


def exp(x: NDArray) -> NDArray:
    # Far out, it would make numbers of millions of digits that change no comparison.
    limit = 2000 if x.dtype == object else 700
    return irrational("exp", np.clip(x, -limit, limit))


def log(x: NDArray) -> NDArray:
    """Of zero and below, it is that of a very small number."""
    return irrational("log", np.maximum(x, 1 / UNBOUNDED.astype(x.dtype)))


def indicator(condition: NDArray, like: NDArray) -> NDArray:
    """1 or 0, in the same arithmetic as `like`."""
    return like * 0 + condition.astype(int).astype(like.dtype)


def _reciprocal(x: NDArray) -> NDArray:
    return 1 / np.where(x == 0, 1 / UNBOUNDED.astype(x.dtype), x)


def _reciprocal_bounds(low: NDArray, high: NDArray) -> Bounds:
    return _unknown_where((low < 0) & (high >= 0), *span(_reciprocal(low), _reciprocal(high)))


RECIPROCAL = curve(_reciprocal, _reciprocal_bounds)


def wave(name: str) -> Step:
    """The sine or the cosine, neither of which is steeper than 1."""

    def enclosure(low: NDArray, high: NDArray) -> Bounds:
        middle, reach = irrational(name, (low + high) / 2), (high - low) / 2
        return np.maximum(middle - reach, -1), np.minimum(middle + reach, 1)

    return curve(lambda x: irrational(name, x), enclosure)


def of_both(operation: np.ufunc, first: Sequence[Step], second: Sequence[Step]) -> Step:
    """`operation(first(x), second(x))`, for an operation that is monotonic in each of its operands."""
    steps = (*first, *second)

    def chains(parameters: Sequence[NDArray]) -> list[list[tuple[Step, list[NDArray]]]]:
        remaining = iter(parameters)
        bound = [(step, [next(remaining) for _ in step.parameters]) for step in steps]
        return [bound[: len(first)], bound[len(first) :]]

    def function(x: NDArray, active: NDArray, *parameters: NDArray) -> NDArray:
        operands = []
        for chain in chains(parameters):
            y = x
            for step, own in chain:
                y = step.function(y, *own)
            operands.append(y)
        return np.where(active != 0, operation(*operands), x)

    def enclosure(low: NDArray, high: NDArray, active: NDArray, *parameters: NDArray) -> Bounds:
        operands = []
        for chain in chains(parameters):
            bounds = low, high
            for step, own in chain:
                bounds = step.bounds(*bounds, *own)
            operands.append(bounds)
        least, most = span(*(operation(a, b) for a in operands[0] for b in operands[1]))
        return np.where(active != 0, least, low), np.where(active != 0, most, high)

    parameters = (rational(1), *(parameter for step in steps for parameter in step.parameters))
    return Step(function, parameters, (0, *(n for step in steps for n in step.neutral)), False, enclosure)
