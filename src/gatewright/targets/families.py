"""How each FPGA family is synthesised, and what its cells cost."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from gatewright.errors import GatewrightError
from gatewright.targets.devices import Family, Resources

CHECK_LOG = "check.txt"
# Yosys 0.69 moves an adder into a DSP48E1's pre-adder even if its register has other readers, which lose
# their driver. It does not recognise the adders that these commands have turned into ALUs.
WITHOUT_PRE_ADDERS = (
    "flatten",
    "opt -nodffe -nosdff",
    "alumacc t:$mul %ci1:+[A,B] %ci6:-$mul,$add,$sub %ci1:+[Y] t:$add t:$sub %u %i",
)


@dataclass(frozen=True)
class Recipe:
    library: str
    """Reads the cells. It replaces the script's own first step, most of which parses cells never inferred."""
    script: str
    first_step: str
    costs: Mapping[str, tuple[str, float]]
    """Cell type to the resource that it takes and how much."""

    insertions: Mapping[str, tuple[str, ...]]
    """Commands to run before steps of the script. The last such step is the one that maps memories."""

    def steps(self, top: str, map_memories: bool) -> list[str]:
        run, start, commands = f"{self.script} -top {top} -run", self.first_step, []
        for step, inserted in self.insertions.items():
            commands.append(f"{run} {start}:{step}")
            if step == list(self.insertions)[-1]:
                commands.append(f"tee -q -o {CHECK_LOG} check")
                if not map_memories:
                    return [*commands, "opt -fast -full", f"{run} fine:check"]
            commands += inserted
            start = step
        return [*commands, f"{run} {start}:check"]

    def count(self, cells: Mapping[str, int]) -> Resources:
        if unknown := sorted(cells.keys() - self.costs.keys()):
            raise GatewrightError(
                f"Synthesis left cells whose cost is unknown: {', '.join(unknown)}. "
                "Describe that logic in plain RTL, or with the primitives that docs/tools.md lists."
            )
        sums = dict.fromkeys(("lut", "ff", "dsp", "bram36"), 0.0)
        for cell, number in cells.items():
            resource, amount = self.costs[cell]
            sums[resource] += amount * number
        lut, ff, dsp = (math.ceil(round(sums[resource], 6)) for resource in ("lut", "ff", "dsp"))
        return Resources(lut, ff, dsp, sums["bram36"])


def _each(names: str, resource: str, amount: float) -> dict[str, tuple[str, float]]:
    return dict.fromkeys(names.split(), (resource, amount))


_INTEL_MODELS = ("alm_sim", "dff_sim", "dsp_sim", "mem_sim", "misc_sim", "abc9_model")

RECIPES: dict[Family, Recipe] = {
    "xc7": Recipe(
        "read_verilog -lib -specify +/xilinx/cells_sim.v",
        "synth_xilinx -family xc7 -abc9 -noiopad -noclkbuf -flatten",
        "prepare",
        _each("CARRY4 MUXCY XORCY MUXF7 MUXF8 BUFG GND VCC", "lut", 0)
        | _each("INV LUT1 LUT2 LUT3 LUT4 LUT5 LUT6 LUT6_2 CFGLUT5 SRL16E SRLC16E SRLC32E", "lut", 1)
        | _each("RAM32X1S RAM64X1S", "lut", 1)
        | _each("RAM32X1D RAM64X1D RAM128X1S", "lut", 2)
        | _each("RAM32M RAM64M RAM128X1D RAM256X1S", "lut", 4)
        | _each("FDRE FDSE FDCE FDPE FDRE_1 FDSE_1 FDCE_1 FDPE_1 LDCE LDPE", "ff", 1)
        | _each("DSP48E1", "dsp", 1)
        | _each("RAMB18E1", "bram36", 0.5)
        | _each("RAMB36E1", "bram36", 1),
        {
            # The DSP packer loses the top of a register that repeats its sum's sign bit, so narrow those.
            # Each round passes one more register of a pipeline.
            "map_dsp": ("wreduce", "opt_clean") * 4,
            # The script's own choice of memories, made early so that block RAM's contents can be dropped.
            # They change no count or delay, no xc7 netlist is routed, and they cost 0.3 s a block.
            "map_memory": (
                "memory_libmap -logic-cost-rom 0.015625 -lib +/xilinx/lutrams_xc5v.txt -no-auto-huge"
                " -lib +/xilinx/brams_xc4v.txt -D HAS_SIZE_36 -D HAS_CASCADE -D HAS_CONFLICT_BUG"
                " -D HAS_MIXWIDTH_SDP",
                "setparam -set INIT 73728'b0 t:$__XILINX_BLOCKRAM_*",
            ),
        },
    ),
    "ecp5": Recipe(
        "read_verilog -lib -specify +/lattice/cells_sim_ecp5.v +/lattice/cells_bb_ecp5.v",
        "synth_lattice -family ecp5",
        "coarse",
        _each("PFUMX L6MUX21", "lut", 0)
        | _each("LUT4", "lut", 1)
        | _each("CCU2C", "lut", 2)
        | _each("TRELLIS_DPR16X4", "lut", 6)  # two slices hold the bits and a third writes them
        | _each("TRELLIS_FF", "ff", 1)
        | _each("MULT18X18D", "dsp", 1)
        | _each("DP16KD PDPW16KD", "bram36", 0.5),
        {"map_ram": ()},
    ),
    "cyclonev": Recipe(
        "read_verilog -lib -specify -icells -D cyclonev "
        + " ".join(f"+/intel_alm/common/{name}.v" for name in _INTEL_MODELS),
        "synth_intel_alm -family cyclonev -noiopad -noclkbuf",
        "coarse",
        _each("MISTRAL_ALUT2 MISTRAL_ALUT3 MISTRAL_ALUT4 MISTRAL_ALUT5 MISTRAL_ALUT6", "lut", 1)
        | _each("MISTRAL_ALUT_ARITH MISTRAL_NOT MISTRAL_BUF MISTRAL_MLAB", "lut", 1)
        | _each("MISTRAL_FF", "ff", 1)
        | _each("MISTRAL_MUL27X27", "dsp", 1)
        | _each("MISTRAL_MUL18X18", "dsp", 1 / 2)
        | _each("MISTRAL_MUL9X9", "dsp", 1 / 3)
        | _each("MISTRAL_M10K", "bram36", 0.25),
        {"map_bram": ("memory_map a:rom_style=logic",)},  # which this script alone ignores
    ),
}
