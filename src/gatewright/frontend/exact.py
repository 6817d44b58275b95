"""Exact rational numbers in NumPy arrays, and arrays that repeat along a stream."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache

import gmpy2
import numpy as np
from gmpy2 import mpq
from numpy.typing import ArrayLike, NDArray

from gatewright.frontend.graph import UnsupportedError

Exact = NDArray[np.object_]
PRECISION = gmpy2.context(precision=200)
"""For irrational results. They never lie on a rounding boundary, and this tells on which side they do lie."""


def rational(values: ArrayLike) -> Exact:
    array = np.atleast_1d(values)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise UnsupportedError("one of its constants is infinite or not a number", "Check the training")
    return np.frompyfunc(mpq, 1, 1)(array.astype(object))


def square_root(values: Exact) -> Exact:
    return np.array([mpq(PRECISION.sqrt(value)) for value in values], dtype=object)


def common_unit(values: Iterable[mpq]) -> mpq:
    """The largest number of which every value is a whole multiple; 1 if all are zero."""
    distinct = set(values)
    numerator = math.gcd(*(int(value.numerator) for value in distinct))
    return mpq(numerator or 1, math.lcm(*(int(value.denominator) for value in distinct)))


def whole(values: Exact) -> Exact:
    """Python integers, which cannot overflow, rounding down."""
    return np.frompyfunc(lambda value: int(value // 1), 1, 1)(values)


@cache
def divisors(number: int) -> tuple[int, ...]:
    low = [d for d in range(1, math.isqrt(number) + 1) if number % d == 0]
    return tuple(sorted({*low, *(number // d for d in low)}))


def shortest(values: NDArray) -> NDArray:
    """The shortest start of `values` that repeats to give them all."""
    for period in divisors(len(values)):
        repeats = values.reshape(-1, period, *values.shape[1:])
        if np.array_equal(repeats[0], repeats[-1]) and (repeats == repeats[0]).all():
            return values[:period]
    return values


def repeat(values: NDArray, length: int) -> NDArray:
    return values[np.arange(length) % len(values)]


def aligned(*arrays: NDArray, multiple_of: int = 1) -> list[NDArray]:
    """The repeating arrays over a period that they share."""
    period = math.lcm(multiple_of, *map(len, arrays))
    return [repeat(array, period) for array in arrays]
