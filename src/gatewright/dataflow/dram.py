"""Weights in DRAM: how their rows are packed into words, what reading costs, and the RTL that reads."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.design import Design, DramPort
from gatewright.hdl.module import CLOCKED, Bits, Link, Module, joined, to_bits
from gatewright.hdl.pins import Pin, design_pins
from gatewright.targets.devices import ZYNQ_DRAM_BYTES_PER_SECOND
from gatewright.targets.fabric import Cost, Fabric, ceil_div

IMAGE = "weights.bin"
PORTS = [DramPort(name=f"m_axi{number}", bits=64, writes=False) for number in range(4)]
WORD_BYTES = 8 * len(PORTS)
WORD_BITS = 8 * WORD_BYTES
READERS_COST = Cost(900, 1100)
"""What the streams share."""
_BURST_WORDS, _QUEUE_WORDS, _PAGE_BYTES = 128, 512, 4096
_SEEK_CYCLES = 16
_MOST_WASTE, _MOST_EXTRA_WORDS = 0.04, 3


class Streaming(NamedTuple):
    """What the settings allow."""

    layers: Literal["none", "auto", "dense"] = "none"
    batch: int = 1
    clock_mhz: float = 100

    @property
    def bytes_per_cycle(self) -> float:
        return min(WORD_BYTES, ZYNQ_DRAM_BYTES_PER_SECOND / (self.clock_mhz * 1e6))

    def cycles(self, words: int) -> float:
        """To read a stream once, if every burst has to seek."""
        return words * WORD_BYTES / self.bytes_per_cycle + ceil_div(words, _BURST_WORDS) * _SEEK_CYCLES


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
    return fabric.fifo(WORD_BITS, _QUEUE_WORDS, True) + Cost(60, 40)


def stream_link(layer: str) -> Link:
    return Link(f"{layer}_weights", WORD_BYTES, 8)


def _pins(port: DramPort) -> list[Pin]:
    pins = design_pins(Design(folder=Path(), top="", files=[], dram_ports=[port]))
    return [pin for pin in pins if pin.name.startswith(port.name)]


def declare_ports(module: Module) -> dict[str, str]:
    """Gives the module the AXI ports and `irq`, and returns their connections to another that has them."""
    pins = [pin for port in PORTS for pin in _pins(port)]
    module.ports += [
        f"{'input ' if pin.driven else 'output'} logic [{pin.bits - 1}:0] {pin.name}" for pin in pins
    ]
    module.ports.append("output logic irq")
    return {name: name for name in (*(pin.name for pin in pins), "irq")}


def readers(name: str, streams: Mapping[str, NDArray[np.uint8]]) -> tuple[Module, NDArray[np.uint8]]:
    """The module that feeds each layer its [word, byte], and the bytes that it expects in DRAM."""
    # Whole bursts keep every burst within a page.
    padded = [np.pad(words, ((0, -len(words) % _BURST_WORDS), (0, 0))) for words in streams.values()]
    stripes = np.vstack(padded).reshape(-1, len(PORTS), 8).swapaxes(0, 1).reshape(len(PORTS), -1)
    stripes = np.pad(stripes, ((0, 0), (0, -stripes.shape[1] % _PAGE_BYTES)))

    module = Module(name, "Reads the streamed layers' weights from DRAM.")
    links = [stream_link(layer) for layer in streams]
    module.ports += [
        "input  logic [31:0] base_i",
        *(line for link in links for line in link.declarations(False)),
    ]
    declare_ports(module)
    parameters = {
        "STREAMS": len(links), "PORTS": len(PORTS), "BURST": _BURST_WORDS, "DEPTH": _QUEUE_WORDS,
        "STRIPE_BYTES": stripes.shape[1], "STARTS": to_bits(np.cumsum([0, *map(len, padded[:-1])]), 32),
        "WORDS": to_bits(np.array([len(words) for words in streams.values()]), 32),
    }  # fmt: skip
    wires: dict[str, list[str]] = {}
    for link in links:
        for port, signal in link.as_sink().items():
            wires.setdefault(port, []).append(signal)
    for axi, pin in product(PORTS, _pins(DramPort(name="m_axi", writes=False))):
        wires.setdefault(pin.name, []).append(pin.name.replace("m_axi", axi.name))
    ports = {"base_i": "base_i", "error_o": "irq"} | {port: joined(names) for port, names in wires.items()}
    module.instance("gw_weight_streams", parameters, CLOCKED | ports)
    return module, stripes.ravel()
