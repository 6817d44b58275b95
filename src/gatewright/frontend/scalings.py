"""The ways in which int8 kernels scale an integer sum, on int64 arrays. Each is monotonic in the sum."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
_LEAST_SHIFT = -31


def multiplier_and_shift(scale: ArrayLike) -> tuple[Ints, Ints]:
    """`scale` as `multiplier / 2**31 * 2**shift`, rounded as LiteRT does."""
    fraction, shift = np.frexp(np.asarray(scale, np.float64))
    multiplier = np.floor(fraction * 2**31 + 0.5).astype(np.int64)
    carry = multiplier >> 31
    multiplier, shift = multiplier >> carry, shift + carry
    vanishes = shift < _LEAST_SHIFT
    return np.where(vanishes, 0, multiplier), np.where(vanishes, 0, shift)


def high_product(a: ArrayLike, b: ArrayLike) -> Ints:
    """`a * b / 2**31`, with halves rounded up."""
    return np.multiply(a, b, dtype=np.int64) + 2**30 >> 31


def shifted_right(x: Ints, bits: ArrayLike) -> Ints:
    """With halves rounded away from zero."""
    return np.sign(x) * (np.abs(x) + (np.left_shift(1, bits) >> 1) >> bits)


def rounded_twice(x: Ints, multiplier: Ints, shift: Ints) -> Ints:
    """Most of LiteRT's kernels round the product to 32 bits, and again after the shift."""
    raised = np.clip(np.ldexp(x, np.maximum(shift, 0).astype(np.int32)), -(2**31), 2**31 - 1).astype(np.int64)
    return shifted_right(high_product(raised, multiplier), np.maximum(-shift, 0))


def half_away(x: NDArray) -> NDArray:
    """C's `round`."""
    whole = np.trunc(x)
    return whole + np.trunc(2 * (x - whole))


def in_float64(x: Ints, scale: NDArray) -> Ints:
    """As in LiteRT's dense layers."""
    return half_away(np.clip(x * scale, -(2**31), 2**31)).astype(np.int64)


def in_float32(x: Ints, scale: NDArray) -> Ints:
    """As in ONNX Runtime's integer operators."""
    return np.rint(np.clip(x.astype(np.float32) * scale.astype(np.float32), -(2**31), 2**31)).astype(np.int64)


SCALINGS: dict[str, Callable[..., Ints]] = {each.__name__: each for each in (rounded_twice, in_float64)}
