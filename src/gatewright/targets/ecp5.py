"""Lattice's ECP5."""

from gatewright.targets.fabric import BLOCKS_18K, Fabric, Luts, Ram
from gatewright.targets.family import Arcs, Family, Recipe, each


def _pins(buses: str, bits: int) -> list[str]:
    return [f"{bus}{bit}" for bus in buses.split() for bit in range(bits)]


_RECIPE = Recipe(
    library="read_verilog -lib -specify +/lattice/cells_sim_ecp5.v +/lattice/cells_bb_ecp5.v",
    script="synth_lattice -family ecp5",
    first_step="coarse",
    insertions={"map_ram": ()},
    costs={
        # Of a LUT RAM's three slices, two hold the bits and one writes them.
        "lut": {"PFUMX": 0, "L6MUX21": 0, "LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},
        "ff": {"TRELLIS_FF": 1},
        "dsp": {"MULT18X18D": 1},
        "bram36": each("DP16KD PDPW16KD", 0.5),
    },
)
# Yosys has no delays for the multiplier and block RAM, and its flip-flop passes even a synchronous reset
# straight to Q, which makes loops. These delays are nextpnr's, at speed grade 6.
_ARCS = {
    "MULT18X18D": Arcs(_pins("A B", 18), _pins("P", 36), picoseconds=3930),
    "DP16KD": Arcs(["CLKA", "CLKB"], _pins("DOA DOB", 18), picoseconds=5610),
    "TRELLIS_FF": Arcs(["CLK"], ["Q"], picoseconds=520, sampled=["DI", "CE", "LSR"]),
}
_FABRIC = Fabric(
    lut_inputs=4,
    luts=Luts(
        adder=0.9, carry=1.05, row=1.4, popcount=0.5, select=0.85, counter=2.7, walk=3.2, address=0.3,
        padding=0.15, compare=1.1, compare_constant=1.05, choice=2.45, clamp=3.5, deep_rom=1.2, handshake=10,
    ),
    lut_rams=(Ram(depth=16, width=4, cost=6),), block_rams=BLOCKS_18K,
    multiplier=(18, 18), dsp_chain=1, adder_ns=3.4, lut_before_carry=False, block_ns=5.8,
)  # fmt: skip

FAMILY = Family(
    _RECIPE,
    arcs=_ARCS,
    fabric=_FABRIC,
    engine_factors={"lut": 3, "dsp": 2},  # its LUTs have four inputs, and its multipliers 18 bits
    nextpnr_sizes={"25k": 24288, "45k": 43848, "85k": 83640},
)
