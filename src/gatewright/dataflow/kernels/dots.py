"""The two dot products, gw_dot_lut and gw_dot_dsp: their latency and cost."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from gatewright.frontend.network import bits_for
from gatewright.hdl.weights import DspEncoding, LutEncoding
from gatewright.targets.fabric import NARROWEST_DSP_PRODUCT, Cost, Fabric, ceil_div

_TREE_LEVELS_PER_CYCLE = 3
_SHORT_ROW_BITS = 12


def signed_bits(low: int, high: int) -> int:
    return max(high, -low - 1, 1).bit_length() + 1


def tree_levels_per_cycle(fabric: Fabric) -> int:
    return min(fabric.adders_per_cycle, _TREE_LEVELS_PER_CYCLE)


def _tree_latency(terms: int, fabric: Fabric) -> int:
    return ceil_div((terms - 1).bit_length(), tree_levels_per_cycle(fabric))


@cache
def _tree_cost(terms: int, highest: int, sum_bits: int, fabric: Fabric) -> Cost:
    total, levels = Cost(), (terms - 1).bit_length()
    for level in range(levels):
        below = ceil_div(terms, 2**level)
        operand, result = (min(bits_for(highest * min(terms, 2**at)), sum_bits) for at in (level, level + 1))
        registered = (levels - level - 1) % tree_levels_per_cycle(fabric) == 0
        total += Cost(
            below // 2 * (operand * fabric.luts.adder + fabric.luts.carry),
            ceil_div(below, 2) * result if registered else 0,
        )
    return total


@dataclass(frozen=True, eq=False)
class LutDot(LutEncoding):
    sum_bits: int
    fabric: Fabric

    @classmethod
    def of(
        cls, x_bits: int, weight_range: tuple[int, int], bipolar: bool, sum_bits: int, fabric: Fabric
    ) -> LutDot:
        w_bits = 1 if bipolar else signed_bits(*weight_range)
        unit_top = w_bits % 2 == 1 or (w_bits == 2 and weight_range[0] >= -1)
        return cls(x_bits, w_bits, unit_top, sum_bits, fabric)

    @property
    def _terms_per_row(self) -> int:
        """An XNOR-popcount adds two terms in each row."""
        return 2 if self.x_bits == self.w_bits == 1 else 1

    @property
    def chain_rows(self) -> int:
        """How many rows are added in one cycle. Long rows take longer."""
        most = self.fabric.adders_per_cycle
        return most if self.x_bits <= _SHORT_ROW_BITS else max(1, 2 * most // 3)

    def _chains(self, terms: int) -> tuple[int, int]:
        """How many chains there are, and how many terms each adds."""
        digits = min(len(self.row_bits), self.chain_rows)
        each = min(terms, self.chain_rows // digits * self._terms_per_row)
        return ceil_div(terms, each) * ceil_div(len(self.row_bits), digits), each

    @cache
    def latency(self, terms: int) -> int:
        return 1 + _tree_latency(self._chains(terms)[0], self.fabric)

    @cache
    def cost(self, terms: int) -> Cost:
        chains, each = self._chains(terms)
        highest = each * sum(2**bits - 1 << 2 * digit for digit, bits in enumerate(self.row_bits))
        chain_bits = min(bits_for(highest), self.sum_bits)
        row_bits = sum(
            max(0, min(bits, self.sum_bits - 2 * digit)) for digit, bits in enumerate(self.row_bits)
        )
        rows = terms * len(self.row_bits) / self._terms_per_row
        passing = max(0.0, (rows - chains) * (chain_bits - terms * row_bits / rows)) * self.fabric.luts.carry
        luts = (
            terms * row_bits * (self.fabric.luts.adder + self.fabric.luts.row * min(self.w_bits, 3) / 3)
            + passing
        )
        if self._terms_per_row > 1:
            luts += terms * self.fabric.luts.popcount
        return Cost(luts, chains * chain_bits) + _tree_cost(chains, highest, self.sum_bits, self.fabric)


@dataclass(frozen=True, eq=False)
class DspDot(DspEncoding):
    pitch: int
    """The bits from one lane to the next."""
    highest: int
    """Of a lane, after a whole chain."""
    sum_bits: int
    fabric: Fabric

    @classmethod
    def packing(
        cls,
        lanes: int,
        x_bits: int,
        x_high: int,
        weight_range: tuple[int, int],
        sum_bits: int,
        fabric: Fabric,
    ) -> DspDot | None:
        """`lanes` weights in one multiplier, if their products stay apart."""
        wide, narrow = fabric.multiplier
        low, high = min(weight_range[0], 0), max(weight_range[1], 0)
        borrow = 1 if lanes > 1 and low < 0 else 0
        w_bits = signed_bits(low - borrow, high)
        spread = max(1, (high - low) * x_high)
        room = (wide - w_bits) // (lanes - 1) if lanes > 1 else wide + narrow
        chain = min(fabric.dsp_chain, (2 ** max(room, 0) - 1) // spread)
        if x_bits >= narrow or w_bits > min(wide, room) or chain < 1:
            return None
        pitch = max(bits_for(chain * spread), w_bits)
        if (lanes - 1) * pitch + w_bits + x_bits + 1 < NARROWEST_DSP_PRODUCT:
            return None
        return cls(lanes, w_bits, chain, -low * x_high * chain, pitch, spread * chain, sum_bits, fabric)

    @cache
    def latency(self, terms: int) -> int:
        return 3 + _tree_latency(ceil_div(terms, self.chain), self.fabric)

    @cache
    def cost(self, terms: int, outputs: int) -> Cost:
        multipliers = terms * ceil_div(outputs, self.lanes)
        # Where a DSP has no adder or registers that Yosys uses, the fabric supplies them.
        outside = self.fabric.luts.carry * multipliers * self.lanes * self.pitch
        trees = _tree_cost(ceil_div(terms, self.chain), self.highest, self.sum_bits, self.fabric)
        return outputs * trees + Cost(outside, 3 * outside, multipliers)
