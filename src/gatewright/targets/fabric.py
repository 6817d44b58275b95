"""What the building blocks of a kernel cost on each family of FPGA, as Yosys maps them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from gatewright.errors import GatewrightError
from gatewright.targets.devices import Device, Resources
from gatewright.targets.family import families, load_family

LUTS_PER_BRAM36 = 300
NARROWEST_DSP_PRODUCT = 9
"""Yosys leaves a shorter product to LUTs."""
_REGISTER_NS = 1.5
_MOST_ADDERS_PER_CYCLE = 6
_FASTEST_SHALLOW_MHZ = 125


class Cost(NamedTuple):
    """An estimate of resources. The search adds up millions, so it is lighter than `Resources`."""

    lut: float = 0
    ff: float = 0
    dsp: float = 0
    bram36: float = 0

    def __add__(self, other: Cost) -> Cost:  # type: ignore[override]
        return Cost(
            self.lut + other.lut, self.ff + other.ff, self.dsp + other.dsp, self.bram36 + other.bram36
        )

    def __mul__(self, count: float) -> Cost:  # type: ignore[override]
        return Cost(self.lut * count, self.ff * count, self.dsp * count, self.bram36 * count)

    def __rmul__(self, count: float) -> Cost:  # type: ignore[override]
        return self * count

    def within(self, budget: Cost) -> bool:
        return (
            self.lut <= budget.lut
            and self.ff <= budget.ff
            and self.dsp <= budget.dsp
            and self.bram36 <= budget.bram36
        )

    def rounded(self) -> Resources:
        return Resources(round(self.lut), round(self.ff), round(self.dsp), float(self.bram36))


# NumPy's numbers then leave the multiplication to Cost, instead of taking it for an array.
Cost.__array_priority__ = 1  # type: ignore[attr-defined]
RESOURCES = Cost._fields


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


class Ram(NamedTuple):
    """One shape of a memory cell. Its cost is in LUTs for LUT RAM, and in bram36 for block RAM."""

    depth: int
    width: int
    cost: float


BLOCKS_18K = tuple(
    Ram(depth, width, cost=0.5)
    for depth, width in {512: 36, 1024: 18, 2048: 9, 4096: 4, 8192: 2, 16384: 1}.items()
)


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
    """A family's costs at one clock. There are only a few, so their methods may cache."""

    lut_inputs: int
    luts: Luts
    lut_rams: tuple[Ram, ...]
    block_rams: tuple[Ram, ...]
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
    deep: bool = False
    """Whether activations and constant adders get the further registers that a fast clock needs."""
    shares_activations: bool = False
    """Whether a layer's outputs may take turns at one activation."""

    @cache
    def counter(self, count: int) -> Cost:
        bits = (count - 1).bit_length()
        return Cost(lut=self.luts.counter * bits, ff=bits)

    def multiplexer(self, width: float, words: int) -> Cost:
        if words <= 1:
            return Cost()
        fits_one_lut = words <= self.lut_inputs - 2
        return Cost(lut=width if fits_one_lut else width * (words * self.luts.select))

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
                Cost(lut=ceil_div(width, wide) * ceil_div(depth, deep) * luts, ff=width)
                + self.multiplexer(width, ceil_div(depth, deep))
                for deep, wide, luts in self.lut_rams
            ),
            key=lambda option: option.lut,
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
        bits = max((block.width for block in BLOCKS_18K if block.depth >= depth), default=0)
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
        return Cost(lut=columns * each if depth > 2 else 0, ff=columns)

    def table(self, width: int, depth: int, block: bool) -> Cost:
        """A table that AXI-Lite can write: a memory and an address decoder for every 32 bits."""
        whole, rest = divmod(width, 32)
        decoder = Cost(lut=4)
        cost = whole * (self.ram(32, depth, block) + decoder)
        return cost + (self.ram(rest, depth, block) + decoder) if rest else cost

    def cheaper_in_block(self, in_luts: Cost, in_blocks: Cost) -> bool:
        """For the small memories that the folding search does not choose for."""
        return bool(in_luts.lut > in_blocks.lut + LUTS_PER_BRAM36 * in_blocks.bram36)

    @cache
    def fifo(self, width: int, depth: int, block: bool) -> Cost:
        return self.ram(width, depth, block) + 2 * self.counter(depth) + Cost(lut=self.luts.handshake, ff=3)


@cache
def fabric_for(device: Device, clock_mhz: float, for_latency: bool = False) -> Fabric:
    fabric = load_family(device.family).fabric
    if fabric is None:
        built = " and ".join(name for name, family in families().items() if family.fabric)
        raise GatewrightError(f"Networks are built for {built} parts, and {device.name} is {device.family}.")
    adders = min(max(1, int((1000 / clock_mhz - _REGISTER_NS) / fabric.adder_ns)), _MOST_ADDERS_PER_CYCLE)
    chain, late = min(fabric.dsp_chain, max(1, adders // 2)), fabric.block_ns > 500 / clock_mhz
    deep = for_latency and clock_mhz > _FASTEST_SHALLOW_MHZ
    return replace(
        fabric,
        adders_per_cycle=adders,
        dsp_chain=chain,
        late_blocks=late or deep,
        deep=deep,
        shares_activations=for_latency,
    )
