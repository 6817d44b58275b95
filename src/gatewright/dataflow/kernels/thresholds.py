"""Activations in hardware that read thresholds directly: a binary search, or a table of every input."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.dataflow.layer_module import LayerModule
from gatewright.dataflow.tables import ThresholdLayout, search_steps
from gatewright.frontend.network import Ints
from gatewright.hdl.module import to_bits
from gatewright.targets.fabric import Cost, Fabric

_MOST_LOOKUP_ENTRIES = 256


@dataclass
class Bank:
    """The channels of one bank. An output is the count of thresholds reached, complemented where it falls."""

    thresholds: Ints
    """[row, lane, 2**y_bits - 1]"""
    falling: NDArray[np.bool_]
    """[row, lane]"""
    x_bits: int
    y_bits: int
    writable: bool
    fabric: Fabric

    @property
    def rows(self) -> int:
        return int(self.falling.shape[0])

    @property
    def lanes(self) -> int:
        return int(self.falling.shape[1])


class Style(ABC):
    """One way to build a bank."""

    module: str
    offered: bool
    """Whether it can build this bank, and differs from the other styles in doing so."""
    latency: int

    @abstractmethod
    def cost(self) -> Cost: ...

    @abstractmethod
    def parameters(self, module: LayerModule) -> dict[str, Any]: ...

    def ports(self, module: LayerModule) -> dict[str, str]:
        return {}


class BinarySearch(Style):
    module = "gw_threshold"

    def __init__(self, bank: Bank, with_blocks: bool) -> None:
        self.bank = bank
        self._steps = search_steps(bank.thresholds)
        costs = ([self._table_cost(step, block) for block in (False, True)] for step in self._steps)
        in_block = [bank.fabric.cheaper_in_block(*pair) for pair in costs] if with_blocks else []
        self._first_block_step = in_block.index(True) if any(in_block) else bank.y_bits
        self.offered = any(in_block) or not with_blocks
        self._waits = bank.y_bits - self._first_block_step if bank.fabric.late_blocks else 0
        # A comparison and a table of one LUT fit any cycle that an adder does.
        is_slow = bank.rows * 2 ** (bank.y_bits - 1) > 2**bank.fabric.lut_inputs
        self._pauses = bank.y_bits if bank.fabric.deep and is_slow else 0
        self.latency = bank.y_bits + 1 + self._waits + self._pauses

    def _table_cost(self, step: Ints, block: bool) -> Cost:
        """The cost of one lane's table for a step of the search."""
        fabric, depth, width = self.bank.fabric, step.shape[0] * step.shape[2], _changing_bits(step)
        if self.bank.writable:
            return fabric.table(self.bank.x_bits, depth, block)
        if not block and depth > 2**fabric.lut_inputs and step.shape[2] > 1:
            # Thresholds ascend, so only the bits up to the size of the gaps between them are hard to make.
            width = min(width, float(np.log2(1 + 4 * np.diff(step, axis=2)).mean()))
        return fabric.rom(width, depth, block)

    def cost(self) -> Cost:
        bank, luts = self.bank, self.bank.fabric.luts
        lane = Cost(bank.y_bits if bank.falling.any() else 0, bank.y_bits)
        for number, step in enumerate(self._steps):
            width = bank.x_bits if bank.writable else _changing_bits(step)
            compare = width * luts.compare + (bank.x_bits - width) * luts.compare_constant
            lane += self._table_cost(step, number >= self._first_block_step)
            lane += Cost(compare + 1, bank.x_bits + number)
        lane += Cost(ff=self._pauses * (bank.x_bits + bank.y_bits))
        return bank.lanes * (lane + Cost(0, self._waits * (2 * bank.x_bits + bank.y_bits)))

    def parameters(self, module: LayerModule) -> dict[str, Any]:
        bank = self.bank
        layout = ThresholdLayout(bank.rows, bank.lanes, bank.x_bits, bank.y_bits)
        by_channel = bank.thresholds.reshape(bank.rows * bank.lanes, -1)
        steps, falling = layout.tables(by_channel, bank.falling.ravel())
        layout = module.tables.place_thresholds(module.layer, layout, steps, falling)
        return {
            "FIRST_BLOCK_STEP": self._first_block_step,
            "LATE_BLOCKS": bank.fabric.late_blocks,
            "THRESHOLDS_BASE": layout.thresholds_base,
            "LOAD_STRIDE": layout.stride,
            "FALLING_BASE": layout.falling_base,
            "THRESHOLDS": np.vstack(steps),
            "FALLING": falling,
        } | ({"PAUSE": True} if self._pauses else {})

    def ports(self, module: LayerModule) -> dict[str, str]:
        return {"load_i": module.load}


class Lookup(Style):
    module = "gw_lookup"
    latency = 1

    def __init__(self, bank: Bank) -> None:
        self.bank = bank
        self.offered = not bank.writable and bank.rows << bank.x_bits <= _MOST_LOOKUP_ENTRIES

    @cached_property
    def _entries(self) -> Ints:
        """[row, lane, x]"""
        bank, inputs = self.bank, np.arange(2**self.bank.x_bits)
        counts = np.apply_along_axis(np.searchsorted, 2, bank.thresholds, inputs, "right")
        return np.where(bank.falling[..., None], 2**bank.y_bits - 1 - counts, counts)

    def cost(self) -> Cost:
        bank = self.bank
        return bank.lanes * bank.fabric.rom(_changing_bits(self._entries), bank.rows << bank.x_bits, False)

    def parameters(self, module: LayerModule) -> dict[str, Any]:
        return {"ENTRIES": to_bits(self._entries.swapaxes(0, 1), self.bank.y_bits)}


def _changing_bits(tables: Ints) -> float:
    """How many bits of a lane's table [row, lane, entry] are not the same throughout, on average."""
    return float(np.bitwise_count(np.bitwise_or.reduce(tables ^ tables[:1, :, :1], axis=(0, 2))).mean())
