"""An activation in hardware as a multiply-and-shift, with the multiplier in DSPs or in LUTs."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gatewright.dataflow.kernels.dots import LutDot, tree_levels_per_cycle
from gatewright.dataflow.kernels.thresholds import Bank, Style
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.lines import MAX_SHORT_SUM_BITS, Lines
from gatewright.frontend.network import Ints, bits_for
from gatewright.hdl.module import Bits, to_bits
from gatewright.targets.fabric import NARROWEST_DSP_PRODUCT, Cost, ceil_div

_MOST_DSPS_IN_A_CYCLE = 2
_DSP_PIECE_BITS = 17
_INVERTER_LUTS = 0.15
_SHORTEST_SHIFT_REGISTER = 3
"""Synthesis leaves fewer registers in a row as flip-flops."""


class Rescale(Style):
    module = "gw_rescale"

    def __init__(self, bank: Bank, lines: Lines, in_dsps: bool, block: bool = False) -> None:
        """`lines` has a channel for each row and lane of `bank`. With `block`, they lie in block RAM."""
        self._block = block
        self.bank, self.lines, self._in_dsps = bank, lines, in_dsps
        self._x_piece_bits = bank.fabric.multiplier[0] - 1
        self._pieces = lines.gain.shape[1]
        self._gain_bits = 1 if (lines.gain == 1).all() else bits_for(lines.gain.max()) + 1
        self._dot = None
        if self._gain_bits > 1 and not in_dsps:
            self._dot = LutDot(
                bank.x_bits, self._gain_bits, self._gain_bits % 2 == 1, lines.sum_bits, bank.fabric
            )
        # A product too long for gw_dot_lut is made in pieces, a DSP each, and added up in a second cycle.
        self._long = lines.sum_bits > MAX_SHORT_SUM_BITS
        # So is one that would cross two DSPs, if the clock is fast.
        if in_dsps and bank.fabric.deep and self._dsps(lines.gain) > 1:
            self._long = True
        is_brief = self._dot is not None and self._dot.latency(1) < _SHORTEST_SHIFT_REGISTER
        self._prompt_delays = bank.fabric.deep and not is_brief
        if self._dot:
            product_cycles = self._dot.latency(1) + (1 if self._prompt_delays else 0)
        elif self._gain_bits == 1:
            product_cycles = 0
        else:
            product_cycles = 2 if self._long else 1
        choice_cycles = 1 if self._pieces > 1 or block else 0
        self.latency = 3 + choice_cycles + product_cycles
        self._product_cycles = product_cycles
        if self._long:
            self.offered = in_dsps
        else:
            self.offered = not in_dsps or 0 < self._dsps(lines.gain) <= _MOST_DSPS_IN_A_CYCLE

    def _dsps(self, gains: Ints) -> int:
        """The DSPs of one lane that meets all these gains. Synthesis drops the bits that none of them has."""
        used, x_bits = int(np.bitwise_or.reduce(gains, axis=None)), self.bank.x_bits
        if self._long:
            # A last piece of one bit is only a row of ANDs.
            return ceil_div(x_bits - 1, self._x_piece_bits) * ceil_div(used.bit_length() - 1, _DSP_PIECE_BITS)
        is_shift = used.bit_count() <= 1 and (gains == used).all()
        if is_shift or x_bits + used.bit_length() < NARROWEST_DSP_PRODUCT:
            return 0
        sizes = sorted((x_bits + 1, (used // (used & -used)).bit_length() + 1), reverse=True)
        ports = zip(sizes, self.bank.fabric.multiplier, strict=True)
        return math.prod(1 + max(0, ceil_div(size - port, _DSP_PIECE_BITS)) for size, port in ports)

    def _table(self) -> Bits:
        """[row, bit], as gw_rescale's `channel_t` for each lane."""
        lines, bank = self.lines, self.bank
        bias = lines.bias - (self._dot.excess(lines.gain) if self._dot else 0)
        fields = [(lines.gain, self._gain_bits), (bias, lines.sum_bits)]
        fields += [(lines.low, bank.y_bits), (lines.high, bank.y_bits)]
        pieces = np.concatenate([to_bits(values[..., None], bits) for values, bits in fields], axis=2)
        knee = to_bits(
            lines.knee[:, None] if self._pieces > 1 else np.zeros_like(lines.knee)[:, None], bank.x_bits
        )
        flags = np.stack([lines.odd, bank.falling.ravel()], axis=1).astype(np.uint8)
        return np.hstack([pieces.reshape(len(pieces), -1), knee, flags]).reshape(bank.rows, -1)

    def cost(self) -> Cost:
        bank, lines, luts, table = self.bank, self.lines, self.bank.fabric.luts, self._table()
        lane = Cost(luts.clamp * bank.y_bits + lines.tie_bits / 4, bank.x_bits + lines.sum_bits + bank.y_bits)
        if self._dot:
            lane += self._dot.cost(1)
        # A DSP adds the bias itself where Yosys can use its adder. A constant bias needs only inverters.
        if self._in_dsps:
            bias_luts = luts.carry
        elif bank.rows > 1 or self._pieces > 1:
            bias_luts = luts.adder
        else:
            bias_luts = luts.carry or _INVERTER_LUTS
        lane += Cost(lines.sum_bits * bias_luts)
        if lines.sum_bits > MAX_SHORT_SUM_BITS:
            partial_bits = self._dsps(lines.gain) * (self._x_piece_bits + _DSP_PIECE_BITS)
            lane += Cost(2 * partial_bits, lines.sum_bits)
        if self._prompt_delays:
            lane += Cost(ff=self._product_cycles * (lines.sum_bits + 2 * bank.y_bits))
        choice = bank.x_bits + (lines.sum_bits + 4 * bank.y_bits) * luts.adder
        lane += (self._pieces - 1) * Cost(choice, table.shape[1] / bank.lanes / 2)
        by_lane = lines.gain.reshape(bank.rows, bank.lanes, -1).swapaxes(0, 1)
        changing = int((table != table[0]).any(axis=0).sum())
        shared = Cost(ff=changing, dsp=sum(map(self._dsps, by_lane)) if self._in_dsps else 0)
        return bank.lanes * lane + bank.fabric.rom(changing, bank.rows, self._block) + shared

    def parameters(self, module: LayerModule) -> dict[str, Any]:
        fabric, lines = self.bank.fabric, self.lines
        parameters = {
            "PIECES": self._pieces, "GAIN_BITS": self._gain_bits, "SUM_BITS": lines.sum_bits,
            "SHIFT": lines.shift, "TIE_BITS": lines.tie_bits,
            "LEVELS_PER_CYCLE": tree_levels_per_cycle(fabric),
            "CHAIN_ROWS": self._dot.chain_rows if self._dot else fabric.adders_per_cycle,
            "DOT_LATENCY": self._dot.latency(1) if self._dot else 0,
            "BLOCK": self._block, "LATENCY": self.latency, "CHANNELS": self._table(),
        }  # fmt: skip
        if self._long:
            parameters["X_PIECE_BITS"] = self._x_piece_bits
        if self._prompt_delays:
            parameters["PROMPT_DELAYS"] = True
        return parameters
