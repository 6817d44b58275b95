"""A chip's size, and its RTL as a design."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from gatewright.blocks.noc.hardware import RTL_FILES
from gatewright.blocks.noc.packets import KIND_BITS, PacketFormat
from gatewright.blocks.noc.topology import Topology
from gatewright.blocks.riscv.hardware import copy_sources
from gatewright.blocks.snn.isa import LANES, PAYLOAD_BITS
from gatewright.design import Design, Stream
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.paths import RTL

HOST_IN, HOST_OUT, TICK = "s_axis", "m_axis", "tick"
BODY_BITS = KIND_BITS + PAYLOAD_BITS
MEMORIES = {"neurons": 1 << 11, "axons": 1 << 15, "synapses": 1 << 16, "words": 1 << 16}
"""Each memory of a core, with its greatest size."""
_TOP, _CUSTOM = "gw_snn_top", "gw_snn_custom"


@dataclass(frozen=True)
class Chip:
    cores: int = 16
    neurons: int = 512
    """In each core, as are the next three."""
    axons: int = 2048
    """Neurons that a core listens to, in whole pages of 16."""
    synapses: int = 4096
    """Entries of the axons' lists, each of which joins an axon to a row of 16 neurons."""
    words: int = 1024
    """Distinct words of 16 weights."""
    riscv: bool = False
    """Whether each core has a RISC-V unit. Only custom neurons need it."""

    def __post_init__(self) -> None:
        Topology.of(self.cores)
        for name, most in MEMORIES.items():
            size = getattr(self, name)
            if not 2 * LANES <= size <= most or size & size - 1:
                raise GatewrightError(
                    f"A core's {name} must be a power of two from 32 to {most}, not {size}."
                )

    @property
    def topology(self) -> Topology:
        return Topology.of(self.cores)

    @property
    def packets(self) -> PacketFormat:
        return PacketFormat(self.topology, PAYLOAD_BITS)


def probe(core: int) -> str:
    """The stream of what a core sends."""
    return f"core{core}"


def write_design(chip: Chip, folder: Path) -> Design:
    """The RTL in a folder of its own. It is the same for every network, which is loaded through packets."""
    probes = [Stream(name=TICK, bits=1), *(Stream(name=probe(c), bits=BODY_BITS) for c in range(chip.cores))]
    with atomic_path(folder) as scratch:
        scratch.mkdir()
        files = _copy_sources(chip, scratch)
        (scratch / f"{_TOP}.sv").write_text(_top(chip, probes))
        Design(
            folder=scratch,
            top=_TOP,
            files=[*files, f"{_TOP}.sv"],
            sources=[Stream(name=HOST_IN, bits=chip.packets.bits)],
            sinks=[Stream(name=HOST_OUT, bits=BODY_BITS, last=True)],
            probes=probes,
            parts={"RISC-V units": _CUSTOM} if chip.riscv else {},
        ).save()
    return Design.load(folder)


def _copy_sources(chip: Chip, folder: Path) -> list[str]:
    own = sorted((RTL / "snn").glob("*.sv"), key=lambda path: (not path.stem.endswith("_pkg"), path.name))
    own = [path for path in own if chip.riscv or path.stem != _CUSTOM]
    common = [RTL / "common" / f"gw_{name}.sv" for name in ("counter", "ram", "fifo")]
    names = [Path(shutil.copy(path, folder)).name for path in dict.fromkeys([*common, *RTL_FILES, *own])]
    if chip.riscv:
        names = list(dict.fromkeys(copy_sources(folder) + names))
    return names


def _top(chip: Chip, probes: list[Stream]) -> str:
    values = [("1'b0", "tick"), *((f"sent_body[{core}]", f"sent[{core}]") for core in range(chip.cores))]
    sizes = ", ".join(f".{name.upper()}({getattr(chip, name)})" for name in MEMORIES)
    watched = "".join(
        f"  wire [{stream.bits - 1}:0] {stream.name}_tdata = {data};\n"
        f"  wire {stream.name}_tvalid = {valid}, {stream.name}_tready = 1'b1;\n"
        for stream, (data, valid) in zip(probes, values, strict=True)
    )
    return f"""// Written by Gatewright: a spiking chip of {chip.cores} cores. See gw_snn_chip.
module {_TOP} (
    input  logic clk,
    input  logic rst_n,
    input  logic [{chip.packets.bits - 1}:0] s_axis_tdata,
    input  logic s_axis_tvalid,
    output logic s_axis_tready,
    output logic [{BODY_BITS - 1}:0] m_axis_tdata,
    output logic m_axis_tlast,
    output logic m_axis_tvalid,
    input  logic m_axis_tready
);
  logic tick;
  logic [{chip.cores - 1}:0] sent;
  logic [{BODY_BITS - 1}:0] sent_body[{chip.cores}];

  gw_snn_chip #(
      .COLUMNS({chip.topology.columns}), .ROWS({chip.topology.rows}), .RISCV('{chip.riscv:d}),
      {sizes}
  ) u_chip (.tick_o(tick), .sent_o(sent), .sent_body_o(sent_body), .*);

  // For the test bench alone.
{watched}endmodule
"""
