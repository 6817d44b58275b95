"""A chip's size, and its RTL as a design."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from gatewright.blocks.noc.packets import KIND_BITS, PacketFormat
from gatewright.blocks.noc.topology import Topology
from gatewright.blocks.snn.isa import LANES, PAYLOAD_BITS
from gatewright.config import Section
from gatewright.design import Design, Stream
from gatewright.eda.ibex import ibex_files
from gatewright.errors import GatewrightError
from gatewright.hdl.module import Module
from gatewright.hdl.sources import write_sources

HOST_IN, HOST_OUT, TICK = "s_axis", "m_axis", "tick"
BODY_BITS = KIND_BITS + PAYLOAD_BITS
MEMORIES = {"neurons": 1 << 11, "axons": 1 << 15, "synapses": 1 << 16, "words": 1 << 16}
"""Each memory of a core, with its greatest size."""
_CUSTOM = "gw_snn_custom"


class Chip(Section):
    cores: int = Field(16, description="Cores of the chip, a multiple of 4.")
    neurons: int = Field(512, description="Neurons that a core holds.")
    axons: int = Field(2048, description="Neurons that a core listens to, in whole pages of 16.")
    synapses: int = Field(4096, description="Entries of a core's lists, each from an axon to 16 neurons.")
    words: int = Field(1024, description="Distinct words of 16 weights that a core holds.")
    riscv: bool = Field(False, description="Whether each core has a RISC-V unit, for custom neurons.")

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        Topology.of(self.cores)
        for name, most in MEMORIES.items():
            size = getattr(self, name)
            if not 2 * LANES <= size <= most or size.bit_count() != 1:
                raise GatewrightError(
                    f"A core's {name} must be a power of two from 32 to {most}, not {size}."
                )
        return self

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
    design = Design(
        folder=folder,
        top="gw_snn_top",
        sources=[Stream(name=HOST_IN, bits=chip.packets.bits)],
        sinks=[Stream(name=HOST_OUT, bits=BODY_BITS, last=True)],
        probes=[
            Stream(name=TICK, bits=1),
            *(Stream(name=probe(c), bits=BODY_BITS) for c in range(chip.cores)),
        ],
        parts={"RISC-V units": _CUSTOM} if chip.riscv else {},
    )
    if chip.riscv:
        return write_sources(design, [_top(chip, design)], dependencies=ibex_files())
    return write_sources(design, [_top(chip, design)], omit=[_CUSTOM])


def _top(chip: Chip, design: Design) -> Module:
    parameters = {"COLUMNS": chip.topology.columns, "ROWS": chip.topology.rows, "RISCV": f"'{chip.riscv:d}"}
    parameters |= {name.upper(): getattr(chip, name) for name in MEMORIES}
    watched = {"tick_o": "tick", "sent_o": "sent", "sent_body_o": "sent_body"}
    top = Module.wrapping(design, "gw_snn_chip", parameters, watched)
    signals = [
        "logic tick;",
        f"logic [{chip.cores - 1}:0] sent;",
        f"logic [{BODY_BITS - 1}:0] sent_body[{chip.cores}];",
    ]
    top.lines = [*signals, *top.lines, "// For the test bench alone."]
    values = [("1'b0", "tick"), *((f"sent_body[{core}]", f"sent[{core}]") for core in range(chip.cores))]
    for stream, (data, valid) in zip(design.probes, values, strict=True):
        link = top.link(stream.name, 1, stream.bits)
        top.lines.append(f"assign {link.data} = {data}, {link.valid} = {valid}, {link.ready} = 1'b1;")
    return top
