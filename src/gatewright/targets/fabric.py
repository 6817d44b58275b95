"""What the building blocks of a kernel cost on each family of FPGA, as Yosys maps them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from gatewright.errors import GatewrightError
from gatewright.targets.devices import Device, Resources

RESOURCES = ("lut", "ff", "dsp", "bram36")


class Cost(NamedTuple):
    """An estimate of resources. The search adds up millions, so it is lighter than `Resources`."""

    lut: float = 0
    ff: float = 0
    dsp: float = 0
    bram36: float = 0

    def __add__(self, other: Cost) -> Cost:  # type: ignore[override]
        return Cost(self[0] + other[0], self[1] + other[1], self[2] + other[2], self[3] + other[3])

    def __mul__(self, count: float) -> Cost:  # type: ignore[override]
        return Cost(self[0] * count, self[1] * count, self[2] * count, self[3] * count)

    def __rmul__(self, count: float) -> Cost:  # type: ignore[override]
        return self * count

    def within(self, budget: Cost) -> bool:
        return self[0] <= budget[0] and self[1] <= budget[1] and self[2] <= budget[2] and self[3] <= budget[3]

    def rounded(self) -> Resources:
        return Resources(round(self.lut), round(self.ff), round(self.dsp), float(self.bram36))


# NumPy's numbers then leave the multiplication to Cost, instead of taking it for an array.
Cost.__array_priority__ = 1  # type: ignore[attr-defined]


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


class Luts(NamedTuple):
    """LUTs for each bit of the things that kernels are made of, fitted to Yosys on random layers."""

    adder: float
    """Of a carry chain, where both operands lie."""
    carry: float
    """Of a carry chain, where the carry only passes on."""
    row: float
    """Of a Booth row, beyond the adder's own LUT."""
    popcount: float
    """Of an XNOR-popcount's input, beyond the adder's own LUT."""
    select: float
    """Of each word that a multiplexer of several LUTs chooses from."""
    counter: float
    walk: float
    """Of a window's addresses, for each dimension that it moves in."""
    address: float
    """Of the address of each further read of a window."""
    padding: float
    """Of a padded window, where a register follows whose reset can do the padding."""
    compare: float
    """Of a threshold, where it varies."""
    compare_constant: float
    choice: float
    """Of a comparison and the choice that follows it."""
    clamp: float
    deep_rom: float
    """For each LUT's worth of a table that is deeper than one."""
    handshake: float
    """Not for a bit, but for each queue."""


@dataclass(frozen=True, eq=False)
class Fabric:
    """There are only a few, so their methods may cache."""

    lut_inputs: int
    luts: Luts
    lut_rams: tuple[tuple[int, int, int], ...]
    """Depth, width and LUTs."""
    block_rams: tuple[tuple[int, int, float], ...]
    """Depth, width and bram36."""
    multiplier: tuple[int, int]
    """The signed widths of a DSP's inputs."""
    dsp_chain: int
    """How many products DSPs can add up in one cycle without LUTs."""
    adder_ns: float
    """What one more adder in a row takes, with its routing."""
    lut_before_carry: bool
    """Whether logic can share the LUT of the adder bit that it feeds."""
    block_ns: float
    """From the clock to a block RAM's word."""
    adders_per_cycle: int = 1
    late_blocks: bool = False
    """Whether a block RAM's word needs a register before it is compared."""

    @cache
    def counter(self, count: int) -> Cost:
        bits = (count - 1).bit_length()
        return Cost(self.luts.counter * bits, bits)

    def multiplexer(self, width: float, words: int) -> Cost:
        return Cost(width * (words * self.luts.select if words > self.lut_inputs - 2 else words > 1))

    @cache
    def ram(self, width: int, depth: int, block: bool) -> Cost:
        if block:
            size, banks = min(
                (ceil_div(width, wide) * ceil_div(depth, deep) * size, ceil_div(depth, deep))
                for deep, wide, size in self.block_rams
            )
            return Cost(bram36=size) + self.multiplexer(width, banks)
        return min(
            (
                Cost(ceil_div(width, wide) * ceil_div(depth, deep) * luts, width)
                + self.multiplexer(width, ceil_div(depth, deep))
                for deep, wide, luts in self.lut_rams
            ),
            key=lambda option: option[0],
        )

    @cache
    def rom(self, width: float, depth: int, block: bool) -> Cost:
        """`width` counts the bits that are not the same in every row."""
        if depth == 1:
            return Cost()
        if block:
            # A table that is never written can lay its deeper rows beside its first, and choose among them.
            size, banks = min(
                (math.ceil(width * ceil_div(depth, deep) / wide) * size, ceil_div(depth, deep))
                for deep, wide, size in self.block_rams
            )
            return Cost(bram36=size) + self.multiplexer(width, banks)
        # A shallow table has few possible columns, and synthesis builds each once.
        patterns = 2.0 ** min(depth, 40)
        return self.rom_columns(-(patterns - 2) * math.expm1(-width / patterns), depth)

    @cache
    def rom_slice(self, width: int, depth: int) -> int:
        """The bits that each block should hold of a table, so that no multiplexer follows; else 0.

        Late blocks leave no time for one. It is avoided where that takes at most one more bram36.
        """
        bits = max((wide for deep, wide, _ in _BLOCKS_18K if deep >= depth), default=0)
        if not (self.late_blocks and bits):
            return 0
        folded = self.rom(width, depth, True)
        return bits if folded.lut and self.sliced_rom(width, bits).bram36 <= folded.bram36 + 1 else 0

    def sliced_rom(self, width: int, bits: int) -> Cost:
        return Cost(bram36=ceil_div(width, bits) / 2)

    def rom_columns(self, columns: float, depth: int) -> Cost:
        """A table in LUTs, by its different columns."""
        leaves = depth / 2**self.lut_inputs
        each = self.luts.deep_rom * math.ceil(leaves) if leaves > 1 else 1.0
        if self.lut_inputs > 4 and depth <= 8:
            # Many columns of so few rows need only an address bit and their flip-flop's set or reset.
            each = 0.7 if depth > 4 else 0.3
        return Cost(columns * each * (depth > 2), columns)

    def table(self, width: int, depth: int, block: bool) -> Cost:
        """A table that AXI-Lite can write: a memory and an address decoder for every 32 bits."""
        chunks = ((32, width // 32), (width % 32, width % 32 > 0))
        return sum((count * (self.ram(bits, depth, block) + Cost(4)) for bits, count in chunks), Cost())

    def cheaper_in_block(self, in_luts: Cost, in_blocks: Cost) -> bool:
        """For the small memories that the folding search does not choose for."""
        return bool(in_luts[0] > in_blocks[0] + LUTS_PER_BRAM36 * in_blocks[3])

    @cache
    def fifo(self, width: int, depth: int, block: bool) -> Cost:
        return self.ram(width, depth, block) + 2 * self.counter(depth) + Cost(self.luts.handshake, 3)


LUTS_PER_BRAM36 = 300
NARROWEST_DSP_PRODUCT = 9
"""Yosys leaves a shorter product to LUTs."""
_BLOCKS_18K = (
    (512, 36, 0.5),
    (1024, 18, 0.5),
    (2048, 9, 0.5),
    (4096, 4, 0.5),
    (8192, 2, 0.5),
    (16384, 1, 0.5),
)
_FABRICS = {
    "xc7": Fabric(
        lut_inputs=6,
        luts=Luts(
            adder=1, carry=0, row=0, popcount=0.22, select=0.7, counter=0.9, walk=1.6, address=0.3,
            padding=0.1, compare=0.95, compare_constant=0.4, choice=1.5, clamp=1.9, deep_rom=1.1,
            handshake=11,
        ),
        lut_rams=((32, 6, 4), (64, 3, 4)), block_rams=(*_BLOCKS_18K, (4096, 9, 1), (32768, 1, 1)),
        multiplier=(25, 18), dsp_chain=3, adder_ns=1.4, lut_before_carry=True, block_ns=2.5,
    ),
    "ecp5": Fabric(
        lut_inputs=4,
        luts=Luts(
            adder=0.9, carry=1.05, row=1.4, popcount=0.5, select=0.85, counter=2.7, walk=3.2, address=0.3,
            padding=0.15, compare=1.1, compare_constant=1.05, choice=2.45, clamp=3.5, deep_rom=1.2,
            handshake=10,
        ),
        lut_rams=((16, 4, 6),), block_rams=_BLOCKS_18K,
        multiplier=(18, 18), dsp_chain=1, adder_ns=3.4, lut_before_carry=False, block_ns=5.8,
    ),
}  # fmt: skip
_REGISTER_NS = 1.5
_MOST_ADDERS_PER_CYCLE = 6


@cache
def fabric_for(device: Device, clock_mhz: float) -> Fabric:
    if device.family not in _FABRICS:
        raise GatewrightError(
            f"Networks are built for {' and '.join(_FABRICS)} parts, and {device.name} is {device.family}."
        )
    fabric = _FABRICS[device.family]
    adders = min(max(1, int((1000 / clock_mhz - _REGISTER_NS) / fabric.adder_ns)), _MOST_ADDERS_PER_CYCLE)
    chain, late = min(fabric.dsp_chain, max(1, adders // 2)), fabric.block_ns > 500 / clock_mhz
    return replace(fabric, adders_per_cycle=adders, dsp_chain=chain, late_blocks=late)
