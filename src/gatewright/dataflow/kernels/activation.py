"""A layer's activation, cut into banks for any number of lanes, in any of its styles."""

from __future__ import annotations

import copy
import math
from functools import cached_property

import numpy as np

from gatewright.dataflow.kernels.base import ActivationStyle
from gatewright.dataflow.kernels.rescale import Rescale
from gatewright.dataflow.kernels.thresholds import Bank, BinarySearch, Lookup, Style
from gatewright.dataflow.layer_module import LayerModule
from gatewright.dataflow.tables import padded_thresholds
from gatewright.frontend.exact import repeat, shortest
from gatewright.frontend.lines import Lines, fit_lines
from gatewright.frontend.network import Activation, Ints, bits_for
from gatewright.hdl.module import CLOCKED, own_part
from gatewright.targets.fabric import Cost, Fabric

_FEWEST_BITS_TO_RESCALE = 3
_DEEP_STYLES: dict[ActivationStyle, bool] = {"block_lut": False, "block_dsp": True}
"""Multiply-and-shift with its constants in block RAM, and whether each multiplies in DSPs."""
_FEWEST_DEEP_ROWS = 128


class ActivationBank:
    """`lanes`, wherever it is given, is how many consecutive elements arrive together."""

    def __init__(
        self, activation: Activation, x_high: Ints, y_bits: int, writable: bool, fabric: Fabric
    ) -> None:
        self.y_bits, self.writable, self.fabric = y_bits, writable, fabric
        self.x_bits = bits_for(x_high.max() + 1)
        x_high = repeat(x_high, len(activation.thresholds))
        spare = 2**y_bits - 1 - activation.top
        table = np.column_stack([padded_thresholds(activation, x_high, y_bits), activation.falling])
        table = table if writable else shortest(table)
        self.thresholds, self.falling = table[:, :-1], table[:, -1].astype(bool)
        self._x_high = x_high.reshape(-1, len(table)).max(axis=0)
        self._ends = np.where(self.falling[:, None], spare, 0) + np.array([0, activation.top])
        self._corner = np.where(self.falling, 2**y_bits - 2 - activation.zero_code, activation.zero_code)
        self._banks: dict[tuple[int, int], dict[ActivationStyle, tuple[Style, Cost]]] = {}

    @cached_property
    def lines(self) -> Lines | None:
        if self.writable or self.y_bits < _FEWEST_BITS_TO_RESCALE:
            return None
        return fit_lines(
            np.minimum(self.thresholds, self._x_high[:, None] + 1), self._x_high, self._ends, self._corner
        )

    def shifted(self, offsets: Ints, x_bits: int) -> ActivationBank:
        """The same activation for inputs that are `offsets` too high, channel by channel."""
        bank, offsets = copy.copy(self), shortest(offsets)
        count = math.lcm(len(self.thresholds), len(offsets))
        offsets, thresholds, x_high = (repeat(a, count) for a in (offsets, self.thresholds, self._x_high))
        moved = np.where(thresholds > x_high[:, None], 2**x_bits - 1, thresholds + offsets[:, None])
        bank.thresholds, bank.falling = np.where(thresholds > 0, moved, 0), repeat(self.falling, count)
        bank.x_bits, bank._banks = x_bits, {}
        bank.lines = self.lines.shifted(offsets) if self.lines else None
        return bank

    def styles(self, lanes: int, deep: bool = False) -> list[ActivationStyle]:
        """With `deep`, also those for the thousands of channels of layers that stream their weights."""
        return [style for style in self._styles(lanes) if deep or style not in _DEEP_STYLES]

    def latency(self, lanes: int, style: ActivationStyle) -> int:
        chosen, _ = self._styles(lanes)[style]
        return chosen.latency

    def cost(self, lanes: int, style: ActivationStyle) -> Cost:
        (_, bank_lanes), (_, each) = self._shape(lanes), self._styles(lanes)[style]
        return lanes // bank_lanes * each

    def emit(
        self, module: LayerModule, lanes: int, pixels: int, style: ActivationStyle, valid: str, x: str
    ) -> str:
        """Adds the banks for the sums `x` of so many `pixels`, and returns the signal of their codes."""
        (rows, bank_lanes), (chosen, _) = self._shape(lanes), self._styles(lanes)[style]
        y = module.signal("codes", pixels * lanes * self.y_bits)
        sizes = {"LANES": bank_lanes, "ROWS": rows, "X_BITS": self.x_bits, "Y_BITS": self.y_bits}
        x_part, y_part = own_part(x, bank_lanes * self.x_bits), own_part(y, bank_lanes * self.y_bits)
        ports = CLOCKED | {"valid_i": valid, "x_i": x_part, "y_o": y_part} | chosen.ports(module)
        module.instance(chosen.module, sizes | chosen.parameters(module), ports, pixels * lanes // bank_lanes)
        return y

    def _shape(self, lanes: int) -> tuple[int, int]:
        """The rows and lanes of one bank. Banks that would be alike are copies of one."""
        period = len(self.thresholds)
        return (1, period) if lanes % period == 0 else (math.lcm(period, lanes) // lanes, lanes)

    def _styles(self, lanes: int) -> dict[ActivationStyle, tuple[Style, Cost]]:
        if (shape := self._shape(lanes)) not in self._banks:
            count = math.prod(shape)
            thresholds = repeat(self.thresholds, count).reshape(*shape, -1)
            falling = repeat(self.falling, count).reshape(shape)
            bank = Bank(thresholds, falling, self.x_bits, self.y_bits, self.writable, self.fabric)
            styles: dict[ActivationStyle, Style] = {
                "thresholds": BinarySearch(bank, with_blocks=False),
                "block_thresholds": BinarySearch(bank, with_blocks=True),
                "lookup": Lookup(bank),
            }
            if self.lines:
                lines = self.lines.shifted(np.zeros(count, np.int64))
                styles["lut"] = Rescale(bank, lines, in_dsps=False)
                styles["dsp"] = Rescale(bank, lines, in_dsps=True)
                if bank.rows >= _FEWEST_DEEP_ROWS:
                    for name, in_dsps in _DEEP_STYLES.items():
                        styles[name] = Rescale(bank, lines, in_dsps, block=True)
            row_counter = self.fabric.counter(bank.rows)
            self._banks[shape] = {
                name: (style, style.cost() + row_counter) for name, style in styles.items() if style.offered
            }
        return self._banks[shape]
