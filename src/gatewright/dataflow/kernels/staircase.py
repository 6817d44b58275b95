"""Activations in hardware that read thresholds directly: a binary search, or a table of every input."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.network import Ints
from gatewright.hdl.module import Module, Tables, to_bits
from gatewright.targets.fabric import Cost, Fabric

_MOST_LOOKUP_ENTRIES = 256


@dataclass
class Staircases:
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
    latency: int

    @abstractmethod
    def cost(self) -> Cost: ...

    @abstractmethod
    def parameters(self, module: Module) -> dict[str, Any]: ...

    def ports(self, module: Module) -> dict[str, str]:
        return {}


class Search(Style):
    module = "gw_threshold"

    def __init__(self, stairs: Staircases, with_blocks: bool) -> None:
        self.stairs = stairs
        # The thresholds that each step may try, as [row, lane, bits found so far].
        self._steps = [
            stairs.thresholds[:, :, 2 ** (left - 1) - 1 :: 2**left] for left in range(stairs.y_bits, 0, -1)
        ]
        costs = ([self._table_cost(step, block) for block in (False, True)] for step in self._steps)
        in_block = [stairs.fabric.cheaper_in_block(*pair) for pair in costs] if with_blocks else []
        self._first_block_step = in_block.index(True) if any(in_block) else stairs.y_bits
        self.offered = any(in_block) or not with_blocks
        self._waits = stairs.fabric.late_blocks * (stairs.y_bits - self._first_block_step)
        self.latency = stairs.y_bits + 1 + self._waits

    def _table_cost(self, step: Ints, block: bool) -> Cost:
        """For one lane."""
        fabric, depth, width = self.stairs.fabric, step.shape[0] * step.shape[2], _changing_bits(step)
        if self.stairs.writable:
            return fabric.table(self.stairs.x_bits, depth, block)
        if not block and depth > 2**fabric.lut_inputs and step.shape[2] > 1:
            # Thresholds ascend, so only the bits up to the size of the gaps between them are hard to make.
            width = min(width, float(np.log2(1 + 4 * np.diff(step, axis=2)).mean()))
        return fabric.rom(width, depth, block)

    def cost(self) -> Cost:
        stairs, luts = self.stairs, self.stairs.fabric.luts
        lane = Cost(stairs.y_bits * bool(stairs.falling.any()), stairs.y_bits)
        for number, step in enumerate(self._steps):
            width = stairs.x_bits if stairs.writable else _changing_bits(step)
            compare = width * luts.compare + (stairs.x_bits - width) * luts.compare_constant
            lane += self._table_cost(step, number >= self._first_block_step)
            lane += Cost(compare + 1, stairs.x_bits + number)
        return stairs.lanes * (lane + Cost(0, self._waits * (2 * stairs.x_bits + stairs.y_bits)))

    def parameters(self, module: Module) -> dict[str, Any]:
        stairs, falling = self.stairs, self.stairs.falling.astype(np.uint8)
        columns = (step[:, lane].reshape(-1, 1) for lane in range(stairs.lanes) for step in self._steps)
        tables = [to_bits(column, stairs.x_bits) for column in columns]
        return {
            "FIRST_BLOCK_STEP": self._first_block_step,
            "LATE_BLOCKS": stairs.fabric.late_blocks,
            "THRESHOLDS_BASE": module.tables.place(*tables),
            "LOAD_STRIDE": max(map(Tables.span, tables)) * stairs.writable,
            "FALLING_BASE": module.tables.place(falling),
            "THRESHOLDS": np.vstack(tables),
            "FALLING": falling,
        }

    def ports(self, module: Module) -> dict[str, str]:
        return {"load_i": module.load}


class Lookup(Style):
    module = "gw_lookup"
    latency = 1

    def __init__(self, stairs: Staircases) -> None:
        self.stairs = stairs
        self.offered = not stairs.writable and stairs.rows << stairs.x_bits <= _MOST_LOOKUP_ENTRIES

    @cached_property
    def _entries(self) -> Ints:
        """[row, lane, x]"""
        stairs, inputs = self.stairs, np.arange(2**self.stairs.x_bits)
        counts = np.apply_along_axis(np.searchsorted, 2, stairs.thresholds, inputs, "right")
        return counts ^ stairs.falling[..., None] * (2**stairs.y_bits - 1)

    def cost(self) -> Cost:
        stairs = self.stairs
        return stairs.lanes * stairs.fabric.rom(
            _changing_bits(self._entries), stairs.rows << stairs.x_bits, False
        )

    def parameters(self, module: Module) -> dict[str, Any]:
        return {"ENTRIES": to_bits(self._entries.swapaxes(0, 1), self.stairs.y_bits)}


def _changing_bits(tables: Ints) -> float:
    """How many bits of a lane's table [row, lane, entry] are not the same throughout, on average."""
    return float(np.bitwise_count(np.bitwise_or.reduce(tables ^ tables[:1, :, :1], axis=(0, 2))).mean())
