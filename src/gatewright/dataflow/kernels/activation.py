"""A layer's activation, cut into banks for any number of lanes, in any of its styles."""

from __future__ import annotations

import copy
import math
from functools import cached_property

import numpy as np

from gatewright.dataflow.kernels.rescale import Rescale
from gatewright.dataflow.kernels.staircase import Lookup, Search, Staircases, Style
from gatewright.frontend.exact import repeat, shortest
from gatewright.frontend.lines import Lines, fit_lines
from gatewright.frontend.network import Activation, Ints, bits_for
from gatewright.hdl.module import CLOCKED, Module
from gatewright.targets.fabric import Cost, Fabric

_FEWEST_BITS_TO_RESCALE = 3
_DEEP_STYLES = {"block_lut": False, "block_dsp": True}
_FEWEST_DEEP_ROWS = 128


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
        self._banks: dict[tuple[int, int], dict[str, tuple[Style, Cost]]] = {}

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
        bank.x_bits, bank._banks, bank.lines = x_bits, {}, self.lines and self.lines.shifted(offsets)
        return bank

    def styles(self, lanes: int, deep: bool = False) -> list[str]:
        """With `deep`, also those for the thousands of channels of layers that stream their weights."""
        return [style for style in self._styles(lanes) if deep or style not in _DEEP_STYLES]

    def latency(self, lanes: int, style: str) -> int:
        return self._styles(lanes)[style][0].latency

    def cost(self, lanes: int, style: str) -> Cost:
        return lanes // self._shape(lanes)[1] * self._styles(lanes)[style][1]

    def emit(self, module: Module, lanes: int, pixels: int, style: str, valid: str, x: str) -> str:
        (rows, bank), chosen = self._shape(lanes), self._styles(lanes)[style][0]
        y = module.signal("codes", pixels * lanes * self.y_bits)
        sizes = {"LANES": bank, "ROWS": rows, "X_BITS": self.x_bits, "Y_BITS": self.y_bits}
        x_width, y_width = bank * self.x_bits, bank * self.y_bits
        ports = {
            "valid_i": valid,
            "x_i": f"{x}[i*{x_width}+:{x_width}]",
            "y_o": f"{y}[i*{y_width}+:{y_width}]",
        }
        ports = CLOCKED | ports | chosen.ports(module)
        module.instance(chosen.module, sizes | chosen.parameters(module), ports, pixels * lanes // bank)
        return y

    def _shape(self, lanes: int) -> tuple[int, int]:
        """The rows and lanes of one bank. Banks that would be alike are copies of one."""
        period = len(self.thresholds)
        return (1, period) if lanes % period == 0 else (math.lcm(period, lanes) // lanes, lanes)

    def _styles(self, lanes: int) -> dict[str, tuple[Style, Cost]]:
        if (shape := self._shape(lanes)) not in self._banks:
            count = math.prod(shape)
            thresholds = repeat(self.thresholds, count).reshape(*shape, -1)
            falling = repeat(self.falling, count).reshape(shape)
            stairs = Staircases(thresholds, falling, self.x_bits, self.y_bits, self.writable, self.fabric)
            styles = {
                "thresholds": Search(stairs, False),
                "block_thresholds": Search(stairs, True),
                "lookup": Lookup(stairs),
            }
            if lines := self.lines and self.lines.shifted(np.zeros(count, np.int64)):
                styles |= {"lut": Rescale(stairs, lines, False), "dsp": Rescale(stairs, lines, True)}
                if stairs.rows >= _FEWEST_DEEP_ROWS:
                    styles |= {name: Rescale(stairs, lines, dsp, True) for name, dsp in _DEEP_STYLES.items()}
            row_counter = self.fabric.counter(stairs.rows)
            self._banks[shape] = {k: (v, v.cost() + row_counter) for k, v in styles.items() if v.offered}
        return self._banks[shape]
