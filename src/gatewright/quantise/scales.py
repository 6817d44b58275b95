"""Choosing the step of a quantiser."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Shares of the full range to try: at few bits, clipping rare large values costs less than a coarse step.
_CLIPS = np.linspace(1, 0.1, 37)


@dataclass(frozen=True)
class Grid:
    """The integers that a quantiser may give."""

    bits: int
    signed: bool
    narrow: bool = False

    @property
    def low(self) -> int:
        return -(1 << (self.bits - 1)) + self.narrow if self.signed else 0

    @property
    def high(self) -> int:
        return (1 << (self.bits - self.signed)) - 1

    def rounded(self, values: NDArray[Any], scale: Any) -> NDArray[Any]:
        return np.clip(np.rint(values / scale), self.low, self.high) * scale


def best_scales(members: Sequence[tuple[NDArray[Any], Grid]], may_clip: bool = True) -> NDArray[np.float32]:
    """For each row, the one scale with the least squared error over all members' [rows, values]."""
    full = np.max([np.abs(values).max(axis=1) / grid.high for values, grid in members], axis=0)
    # A row of zeros (a pruned channel) is exact at any scale.
    full = np.where(full > np.finfo(np.float32).tiny / _CLIPS[-1], full, 1)
    if not may_clip:
        return full.astype(np.float32)
    candidates = (_CLIPS[:, None] * full).astype(np.float32)
    errors = [
        sum(
            np.square(grid.rounded(values, scales[:, None]) - values).mean(axis=1) for values, grid in members
        )
        for scales in candidates
    ]
    return np.take_along_axis(candidates, np.argmin(errors, axis=0)[None], axis=0)[0]


def compact(values: NDArray[Any]) -> NDArray[Any]:
    """With each axis along which nothing changes cut to one element."""
    for axis in range(values.ndim):
        if (values == (first := values.take([0], axis))).all():
            values = first
    return values
