"""AMD's 7 series, the Zynq-7000 among them."""

from gatewright.targets.fabric import BLOCKS_18K, Fabric, Luts, Ram
from gatewright.targets.family import Fallback, Family, Recipe, each

_RECIPE = Recipe(
    library="read_verilog -lib -specify +/xilinx/cells_sim.v",
    script="synth_xilinx -family xc7 -abc9 -noiopad -noclkbuf -flatten",
    first_step="prepare",
    insertions={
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
    costs={
        "lut": each("CARRY4 MUXCY XORCY MUXF7 MUXF8 BUFG GND VCC", 0)
        | each("INV LUT1 LUT2 LUT3 LUT4 LUT5 LUT6 LUT6_2 CFGLUT5 SRL16E SRLC16E SRLC32E", 1)
        | each("RAM32X1S RAM64X1S", 1)
        | each("RAM32X1D RAM64X1D RAM128X1S", 2)
        | each("RAM32M RAM64M RAM128X1D RAM256X1S", 4),
        "ff": each("FDRE FDSE FDCE FDPE FDRE_1 FDSE_1 FDCE_1 FDPE_1 LDCE LDPE", 1),
        "dsp": {"DSP48E1": 1},
        "bram36": {"RAMB18E1": 0.5, "RAMB36E1": 1},
    },
    # Yosys 0.69 moves an adder into a DSP48E1's pre-adder even if its register has other readers, which lose
    # their driver. It does not recognise the adders that these commands have turned into ALUs.
    fallback=Fallback(
        symptom='USE_DPORT "TRUE"',
        commands=(
            "flatten",
            "opt -nodffe -nosdff",
            "alumacc t:$mul %ci1:+[A,B] %ci6:-$mul,$add,$sub %ci1:+[Y] t:$add t:$sub %u %i",
        ),
    ),
)
_FABRIC = Fabric(
    lut_inputs=6,
    luts=Luts(
        adder=1, carry=0, row=0, popcount=0.22, select=0.7, counter=0.9, walk=1.6, address=0.3,
        padding=0.1, compare=0.95, compare_constant=0.4, choice=1.5, clamp=1.9, deep_rom=1.1, handshake=11,
    ),
    lut_rams=(Ram(depth=32, width=6, cost=4), Ram(depth=64, width=3, cost=4)),
    block_rams=(*BLOCKS_18K, Ram(depth=4096, width=9, cost=1), Ram(depth=32768, width=1, cost=1)),
    multiplier=(25, 18), dsp_chain=3, adder_ns=1.4, lut_before_carry=True, block_ns=2.5,
)  # fmt: skip

FAMILY = Family(_RECIPE, fabric=_FABRIC, xilinx_cells=True)
