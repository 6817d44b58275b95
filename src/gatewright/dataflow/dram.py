"""Weights in DRAM: how their rows are packed into words, and what reading them costs."""

from __future__ import annotations

from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.hdl.module import Bits
from gatewright.hdl.weight_streams import BURST_WORDS, QUEUE_WORDS, WORD_BYTES
from gatewright.settings import Settings
from gatewright.targets.devices import ZYNQ_DRAM_BYTES_PER_SECOND
from gatewright.targets.fabric import Cost, Fabric, ceil_div

WORD_BITS = 8 * WORD_BYTES
READERS_COST = Cost(900, 1100)
"""What the streams share."""
_SEEK_CYCLES = 16
_MOST_WASTE, _MOST_EXTRA_WORDS = 0.04, 3


class Streaming(NamedTuple):
    """What the settings allow."""

    layers: Literal["none", "auto", "dense"] = "none"
    batch: int = 1
    clock_mhz: float = 100

    @classmethod
    def of(cls, settings: Settings) -> Streaming:
        """Batches are of use only to dense layers that stream, so asking for them is enough."""
        layers = "dense" if settings.dram == "none" and settings.batch > 1 else settings.dram
        return cls(layers, settings.batch, settings.clock_mhz)

    @property
    def bytes_per_cycle(self) -> float:
        return min(WORD_BYTES, ZYNQ_DRAM_BYTES_PER_SECOND / (self.clock_mhz * 1e6))

    def cycles(self, words: int) -> float:
        """To read a stream once, if every burst has to seek."""
        return words * WORD_BYTES / self.bytes_per_cycle + ceil_div(words, BURST_WORDS) * _SEEK_CYCLES


class Packing(NamedTuple):
    """`gather` words hold `split` rows."""

    gather: int
    split: int

    def words(self, rows: int) -> int:
        return ceil_div(rows, self.split) * self.gather

    def cycles(self, rows: int) -> float:
        """What gw_tile_weights takes to store them."""
        return rows / self.split * (self.gather + self.split - 1)

    def pack(self, table: Bits) -> NDArray[np.uint8]:
        """[row, bit] as [word, byte]."""
        groups = np.pad(table, ((0, -len(table) % self.split), (0, 0))).reshape(
            -1, self.split * table.shape[1]
        )
        packed = np.packbits(groups, axis=1, bitorder="little")
        return np.pad(packed, ((0, 0), (0, self.gather * WORD_BYTES - packed.shape[1]))).reshape(
            -1, WORD_BYTES
        )


@cache
def packing_for(width: int) -> Packing:
    """The fewest words that rows of `width` bits nearly fill."""
    fewest = ceil_div(width, WORD_BITS)
    waste = {
        n: n * WORD_BITS % width / (n * WORD_BITS) for n in range(fewest, fewest + _MOST_EXTRA_WORDS + 1)
    }
    gather = min(waste, key=lambda n: max(waste[n], _MOST_WASTE))
    return Packing(gather, gather * WORD_BITS // width)


def stream_cost(fabric: Fabric) -> Cost:
    return fabric.fifo(WORD_BITS, QUEUE_WORDS, True) + Cost(60, 40)
