"""A layer's activation in hardware: a binary search of thresholds, or a multiply-and-shift that equals it."""

from __future__ import annotations

import copy
import math
from functools import cached_property

import numpy as np

from gatewright.dataflow.fabric import NARROWEST_DSP_PRODUCT, Cost, Fabric, ceil_div
from gatewright.dataflow.kernels.dots import LutDot, tree_levels_per_cycle
from gatewright.dataflow.kernels.lines import Lines, fit_lines
from gatewright.dataflow.verilog import CLOCKED, Bits, Module, Tables, to_bits
from gatewright.frontend.exact import repeat, shortest
from gatewright.frontend.network import Activation, Ints, bits_for

_FEWEST_BITS_TO_RESCALE = 3
_MOST_DSPS_IN_A_CYCLE = 2
_DSP_PIECE_BITS = 17


class ActivationBank:
    """`lanes`, wherever it is given, is how many consecutive elements arrive together."""

    def __init__(
        self, activation: Activation, x_high: Ints, y_bits: int, writable: bool, fabric: Fabric
    ) -> None:
        self.y_bits, self.writable, self.fabric = y_bits, writable, fabric
        self.x_bits = bits_for(x_high.max() + 1)
        x_high = repeat(x_high, len(activation.thresholds))
        # The search has 2**y_bits - 1 thresholds. The spare ones are never reached or, where the count is
        # complemented, always.
        spare = 2**y_bits - 1 - activation.top
        rising = np.hstack([activation.thresholds, np.repeat(x_high[:, None] + 1, spare, axis=1)])
        padded = np.where(
            activation.falling[:, None], np.pad(activation.thresholds, ((0, 0), (spare, 0))), rising
        )
        # One value for every threshold that is never reached lets more channels be the same.
        table = np.column_stack(
            [np.where(padded > x_high[:, None], x_high.max() + 1, padded), activation.falling]
        )
        table = table if writable else shortest(table)
        self.thresholds, self.falling = table[:, :-1], table[:, -1].astype(bool)
        self._x_high = x_high.reshape(-1, len(table)).max(axis=0)
        self._ends = self.falling[:, None] * spare + np.array([0, activation.top])
        self._corner = np.where(self.falling, 2**y_bits - 2 - activation.zero_code, activation.zero_code)
        self._costs: dict[tuple[int, str], Cost] = {}
        self._block_steps: dict[int, int] = {}

    @cached_property
    def lines(self) -> Lines | None:
        if self.writable or self.y_bits < _FEWEST_BITS_TO_RESCALE:
            return None
        return fit_lines(
            np.minimum(self.thresholds, self._x_high[:, None] + 1), self._x_high, self._ends, self._corner
        )

    def shifted(self, offsets: Ints, x_bits: int) -> ActivationBank:
        """The same activation for inputs that are `offsets` too high, channel by channel."""
        bank, count = copy.copy(self), math.lcm(len(self.thresholds), len(offsets := shortest(offsets)))
        offsets, thresholds, x_high = (repeat(a, count) for a in (offsets, self.thresholds, self._x_high))
        moved = np.where(thresholds > x_high[:, None], 2**x_bits - 1, thresholds + offsets[:, None])
        bank.thresholds, bank.falling = np.where(thresholds > 0, moved, 0), repeat(self.falling, count)
        bank.x_bits, bank._costs, bank.lines = x_bits, {}, self.lines and self.lines.shifted(offsets)
        bank._block_steps = {}
        return bank

    def styles(self, lanes: int) -> list[str]:
        styles = ["thresholds"] + ["block_thresholds"] * (self._first_block_step(lanes) < self.y_bits)
        if self.lines:
            styles += ["lut"] + ["dsp"] * (
                0 < self._multiplier_dsps(self.lines.gain) <= _MOST_DSPS_IN_A_CYCLE
            )
        return styles

    def latency(self, style: str) -> int:
        if style not in ("lut", "dsp"):
            return self.y_bits + 1
        assert self.lines
        product = (
            0
            if self._gain_bits(self.lines) == 1
            else 1
            if style == "dsp"
            else self._dot(self.lines).latency(1)
        )
        return self.lines.gain.shape[1] + product + 2

    def cost(self, lanes: int, style: str) -> Cost:
        if (lanes, style) not in self._costs:
            bank, rows = self._shape(lanes)
            one = (
                self._rescale_cost(bank, rows, style)
                if style in ("lut", "dsp")
                else self._search_cost(lanes, style)
            )
            self._costs[lanes, style] = lanes // bank * (one + self.fabric.counter(rows))
        return self._costs[lanes, style]

    def emit(self, module: Module, lanes: int, pixels: int, style: str, valid: str, x: str) -> str:
        bank, rows = self._shape(lanes)
        y = module.signal("codes", pixels * lanes * self.y_bits)
        common = {"LANES": bank, "ROWS": rows, "X_BITS": self.x_bits, "Y_BITS": self.y_bits}
        x_width, y_width = bank * self.x_bits, bank * self.y_bits
        ports = CLOCKED | {
            "valid_i": valid,
            "x_i": f"{x}[i*{x_width}+:{x_width}]",
            "y_o": f"{y}[i*{y_width}+:{y_width}]",
        }
        copies = pixels * lanes // bank
        if style in ("lut", "dsp"):
            module.instance(
                "gw_rescale", common | self._rescale_parameters(bank * rows, style), ports, copies
            )
            return y
        tables = [
            to_bits(step[:, lane].reshape(-1, 1), self.x_bits)
            for lane in range(bank)
            for step in self._steps(lanes)
        ]
        falling = repeat(self.falling, rows * bank).reshape(rows, bank).astype(np.uint8)
        parameters = {
            "FIRST_BLOCK_STEP": self._first_block_step(lanes) if style == "block_thresholds" else self.y_bits,
            "THRESHOLDS_BASE": module.tables.place(*tables),
            "LOAD_STRIDE": max(map(Tables.span, tables)) * self.writable,
            "FALLING_BASE": module.tables.place(falling),
            "THRESHOLDS": np.vstack(tables),
            "FALLING": falling,
        }
        module.instance("gw_threshold", common | parameters, ports | {"load_i": module.load}, copies)
        return y

    def _shape(self, lanes: int) -> tuple[int, int]:
        """The lanes and rows of one bank. Banks that would be alike are copies of one."""
        period = len(self.thresholds)
        return (period, 1) if lanes % period == 0 else (lanes, math.lcm(period, lanes) // lanes)

    def _steps(self, lanes: int) -> list[Ints]:
        """The thresholds that each step of the search may try, as [row, lane, bits found]."""
        bank, rows = self._shape(lanes)
        table = repeat(self.thresholds, rows * bank).reshape(rows, bank, -1)
        return [table[:, :, 2 ** (left - 1) - 1 :: 2**left] for left in range(self.y_bits, 0, -1)]

    def _table_cost(self, step: Ints, block: bool) -> Cost:
        """For one lane of a step's table."""
        depth, width = step.shape[0] * step.shape[2], _changing_bits(step)
        if self.writable:
            return self.fabric.table(self.x_bits, depth, block)
        if not block and depth > 2**self.fabric.lut_inputs and step.shape[2] > 1:
            # Thresholds ascend, so only the bits up to the size of the gaps between them are hard to make.
            width = min(width, float(np.log2(1 + 4 * np.diff(step, axis=2)).mean()))
        return self.fabric.rom(width, depth, block)

    def _first_block_step(self, lanes: int) -> int:
        if lanes not in self._block_steps:
            costs = (
                [self._table_cost(step, block) for block in (False, True)] for step in self._steps(lanes)
            )
            in_block = [self.fabric.cheaper_in_block(*pair) for pair in costs]
            self._block_steps[lanes] = [*in_block, True].index(True)
        return self._block_steps[lanes]

    def _search_cost(self, lanes: int, style: str) -> Cost:
        first_block = self._first_block_step(lanes) if style == "block_thresholds" else self.y_bits
        total, bank, luts = Cost(), self._shape(lanes)[0], self.fabric.luts
        for number, step in enumerate(self._steps(lanes)):
            width = _changing_bits(step)
            compare = width * luts.compare + (self.x_bits - width) * luts.compare_constant
            total += self._table_cost(step, number >= first_block) + Cost(compare + 1, self.x_bits + number)
        return bank * (total + Cost(self.y_bits * bool(self.falling.any()), self.y_bits))

    def _gain_bits(self, lines: Lines) -> int:
        return 1 if (lines.gain == 1).all() else bits_for(lines.gain.max()) + 1

    def _dot(self, lines: Lines) -> LutDot:
        return LutDot(
            self.x_bits, self._gain_bits(lines), self._gain_bits(lines) % 2 == 1, lines.sum_bits, self.fabric
        )

    def _multiplier_dsps(self, gains: Ints) -> int:
        """For one lane that meets all these gains. Synthesis drops the bits that none of them has."""
        used = int(np.bitwise_or.reduce(gains, axis=None))
        is_shift = used.bit_count() <= 1 and (gains == used).all()
        if is_shift or self.x_bits + used.bit_length() < NARROWEST_DSP_PRODUCT:
            return 0
        sizes = sorted((self.x_bits + 1, (used // (used & -used)).bit_length() + 1), reverse=True)
        ports = zip(sizes, self.fabric.multiplier, strict=True)
        return math.prod(1 + max(0, ceil_div(size - port, _DSP_PIECE_BITS)) for size, port in ports)

    def _channels(self, count: int, style: str) -> Bits:
        """Each channel's entry in gw_rescale's table."""
        lines = self.lines
        assert lines
        gain_bits = self._gain_bits(lines)
        bias = lines.bias - (self._dot(lines).excess(lines.gain) if style == "lut" and gain_bits > 1 else 0)
        widths = (
            (lines.gain, gain_bits),
            (bias, lines.sum_bits),
            (lines.low, self.y_bits),
            (lines.high, self.y_bits),
        )
        pieces = np.concatenate([to_bits(values[..., None], bits) for values, bits in widths], axis=2)
        knee = to_bits(lines.knee[:, None] * (lines.gain.shape[1] > 1), self.x_bits)
        flags = np.stack([lines.odd, self.falling], axis=1).astype(np.uint8)
        return repeat(np.hstack([pieces.reshape(len(pieces), -1), knee, flags]), count)

    def _rescale_parameters(self, count: int, style: str) -> dict[str, object]:
        lines = self.lines
        assert lines
        return {
            "PIECES": lines.gain.shape[1], "GAIN_BITS": self._gain_bits(lines), "SUM_BITS": lines.sum_bits,
            "SHIFT": lines.shift, "TIE_BITS": lines.tie_bits, "CHAIN_ROWS": self.fabric.adders_per_cycle,
            "LEVELS_PER_CYCLE": tree_levels_per_cycle(self.fabric),
            "DOT_LATENCY": self._dot(lines).latency(1) if style == "lut" else 0,
            "LATENCY": self.latency(style), "CHANNELS": self._channels(count, style),
        }  # fmt: skip

    def _rescale_cost(self, bank: int, rows: int, style: str) -> Cost:
        lines = self.lines
        assert lines
        table = self._channels(bank * rows, style).reshape(rows, -1)
        changing = int((table != table[0]).any(axis=0).sum())
        pieces, adder = lines.gain.shape[1], self.fabric.luts.adder
        lane = Cost(
            self.fabric.luts.clamp * self.y_bits + lines.tie_bits / 4,
            self.x_bits + lines.sum_bits + self.y_bits,
        )
        if style == "dsp":
            gains = repeat(lines.gain, bank * rows).reshape(rows, bank, -1).swapaxes(0, 1)
            lane += Cost(dsp=sum(map(self._multiplier_dsps, gains)) / bank)
        elif self._gain_bits(lines) > 1:
            lane += self._dot(lines).cost(1)
        if style != "dsp" or self.fabric.luts.carry:
            lane += Cost(lines.sum_bits * (1 if rows > 1 or pieces > 1 else 0.5) * adder)
        lane += (pieces - 1) * Cost(
            self.x_bits + (lines.sum_bits + 4 * self.y_bits) * adder, table.shape[1] / bank / 2
        )
        return bank * lane + self.fabric.rom(changing, rows, False) + Cost(ff=changing)


def _changing_bits(step: Ints) -> float:
    """How many bits of a lane's table are not the same in every row, on average."""
    return float(np.bitwise_count(np.bitwise_or.reduce(step ^ step[:1, :, :1], axis=(0, 2))).mean())
