"""Monotonic functions of single elements, which wait on a tensor until a quantiser makes thresholds of them.

Each runs on float64 for a quick search and on rationals for the proof.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from gatewright.frontend.exact import PRECISION, Exact, rational, shortest

UNBOUNDED = rational(2**200)


@dataclass(frozen=True)
class Step:
    function: Callable[..., NDArray]
    parameters: tuple[Exact, ...]
    """Each repeats along the stream."""
    neutral: tuple[int, ...]
    """The parameters that leave an element as it is."""

    def __call__(self, x: NDArray, channels: NDArray) -> NDArray:
        return self.function(x, *(p.astype(x.dtype)[channels % len(p)] for p in self.parameters))

    def mapped(self, change: Callable[[Exact], Exact]) -> Step:
        return replace(self, parameters=tuple(shortest(change(p)) for p in self.parameters))


def affine(gain: Exact, offset: Exact) -> Step:
    return Step(lambda x, a, b: x * a + b, (gain, offset), (1, 0))


def clip(low: Exact = -UNBOUNDED, high: Exact = UNBOUNDED) -> Step:
    return Step(lambda x, a, b: np.minimum(np.maximum(x, a), b), (low, high), (-(2**200), 2**200))


def leak(slope: Exact) -> Step:
    return Step(lambda x, a: np.where(x < 0, x * a, x), (slope,), (1,))


def unmix(count: Exact, drift: Exact) -> Step:
    """Reads `coarse * count + fine` as `coarse + drift * fine`; see `combine.ordered`."""
    return Step(lambda x, n, e: x // n + e * (x - x // n * n), (count, drift), (1, 0))


def smooth(formula: Callable[..., NDArray]) -> Step:
    """A curve given as `formula(x, exp, log)`."""

    def precise(name: str) -> np.ufunc:
        # Far out, exp would make numbers of millions of digits that change no comparison.
        function = getattr(PRECISION, name)
        return np.frompyfunc(lambda x: mpq(function(min(max(x, -2000), 2000) if name == "exp" else x)), 1, 1)

    def function(x: NDArray, active: NDArray) -> NDArray:
        if x.dtype == object:
            return np.where(active != 0, formula(x, precise("exp"), precise("log")), x)
        return np.where(active != 0, formula(x, lambda v: np.exp(np.minimum(v, 700)), np.log), x)

    return Step(function, (rational(1),), (0,))
