"""How gw_dot_lut and gw_dot_dsp store weights, and what they add to a sum beyond its products.

Reloadable designs that are already built depend on these encodings, so they never change.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class LutEncoding:
    """Radix-4 Booth digits, each of which selects one row of a product."""

    x_bits: int
    w_bits: int
    """1 for bipolar weights."""
    unit_top: bool
    """Whether the top digit is only ever -1, 0 or 1, so that its row is a bit shorter."""

    @property
    def row_bits(self) -> list[int]:
        rows = [self.x_bits + 1] * ((self.w_bits + 1) // 2)
        if self.unit_top:
            rows[-1] = self.x_bits
        return rows

    def stored(self, weights: NDArray) -> NDArray:
        return (weights < 0).astype(np.int64) if self.w_bits == 1 else weights

    def excess(self, weights: NDArray) -> NDArray:
        """What each weight adds beyond its product: all ones for each negative digit."""
        if self.w_bits == 1:
            return np.where(weights < 0, 2**self.x_bits - 1, 0)
        excess = np.zeros_like(weights)
        for digit, bits in enumerate(self.row_bits):
            negative = weights >> (2 * digit + 1) & 1
            excess += negative * (2**bits - 1) << 2 * digit
        return excess


@dataclass(frozen=True, eq=False)
class DspEncoding:
    """The weights of `lanes` outputs side by side in one multiplier."""

    lanes: int
    w_bits: int
    chain: int
    """How many products are added before the lanes are taken apart."""
    offset: int
    """Added to each lane of a chain, to keep it from being negative."""

    def stored(self, weights: NDArray) -> NDArray:
        """[..., output, term], with each lane's borrow taken from the next."""
        fields = weights.copy()
        for lane in range(1, self.lanes):
            upper, lower = fields[..., lane :: self.lanes, :], fields[..., lane - 1 :: self.lanes, :]
            upper -= lower[..., : upper.shape[-2], :] < 0
        return fields

    def excess(self, terms: int) -> int:
        """What a sum of so many products holds beyond them."""
        return -(-terms // self.chain) * self.offset
