"""The engine's RTL as a design. It depends on no network."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from pathlib import Path

from gatewright.design import Design, DramPort, Stream
from gatewright.hdl.module import CLOCKED, Module, joined
from gatewright.hdl.pins import by_name, dram_pins, lite_pins
from gatewright.hdl.registers import register_map
from gatewright.hdl.sources import write_sources
from gatewright.paths import RTL
from gatewright.runtime import driver
from gatewright.targets.devices import FamilyName, Resources
from gatewright.targets.fabric import Cost
from gatewright.targets.family import load_family

TERMS = 32
"""Bytes in a word of the buffer, and inputs that each lane multiplies in a cycle."""
BEAT_BYTES = 8
BANK_WORDS, BANKS = 2048, 4
RING_TILES = 512
LANE_CHOICES = (4, 8, 16)
CHECK = 0x47574531
"""What the 32-bit words of an instruction XOR to. Its last digit is the version of the instruction set."""
LINE_PIXELS = 1024
RETIRED = "retired"
"""The probe that gives the cycle count as each CONV ends."""
PACKAGE = RTL / "engine" / "gw_engine_pkg.sv"
REGISTERS = register_map("engine")
_DRAM_PORTS = 4
_PARTS = {
    "pointwise array": "gw_engine_array",
    "requantisers": "gw_engine_levels",
    "depthwise engine": "gw_engine_depthwise",
    "weight prefetcher": "gw_engine_weights",
    "activation buffer": "gw_engine_buffer",
    "load DMA and pixels": "gw_engine_load",
    "store DMA": "gw_engine_store",
    "decoder": "gw_engine_decoder",
    "registers": "gw_engine_registers",
}


@dataclass(frozen=True)
class Engine:
    lanes: int = 16
    packing: bool = True

    @property
    def dsp_lanes(self) -> int:
        return self.lanes // 2 if self.packing else self.lanes // 4

    @property
    def macs_per_cycle(self) -> int:
        """Of the array and the depthwise engine together."""
        return self.lanes * (TERMS + 9)

    @property
    def identity(self) -> int:
        """What its identity register reads."""
        return CHECK % 2**24 << 8 | self.packing << 5 | self.lanes

    def predicted(self, family: FamilyName) -> Resources:
        """Fitted to synthesis."""
        lut_lanes = self.lanes - self.dsp_lanes
        on_xc7 = Cost(
            lut=6800 + 1060 * self.lanes + 1390 * lut_lanes,
            ff=4900 + 1550 * self.lanes + 400 * lut_lanes,
            dsp=self.lanes * (TERMS // 4 + 4),
            bram36=65.5 + 4.5 * self.lanes,
        )
        factors = load_family(family).engine_factors
        return Cost(
            **{name: used * factors.get(name, 1) for name, used in on_xc7._asdict().items()}
        ).rounded()


def write_design(engine: Engine, folder: Path, name: str, lut_before_carry: bool = True) -> Design:
    design = Design(
        folder=folder,
        top=name,
        probes=[Stream(name=RETIRED, bits=32)],
        lite_address_bits=REGISTERS.address_bits,
        dram_ports=[DramPort(name=f"m{port}_axi", writes=port == 0) for port in range(_DRAM_PORTS)],
        interrupt=True,
        parts=_PARTS,
    )
    constants: dict[str, dict[str, int | bool]] = {
        "gw_engine_config_pkg": {"LANES": engine.lanes, "PACKING": engine.packing},
        "gw_dataflow_config_pkg": {"LUT_BEFORE_CARRY": lut_before_carry},
    }
    return write_sources(design, [_top_module(design)], constants=constants)


def write_driver(folder: Path) -> None:
    """Ship driver.py, and the registers.py that it reads."""
    shutil.copyfile(driver.__file__, folder / "driver.py")
    (folder / "registers.py").write_text(REGISTERS.python_text())


def _top_module(design: Design) -> Module:
    top = Module.top_of(design, "The engine with plain AXI ports. README.md describes them.")
    word_bits = design.lite_address_bits - 2
    requests = {"write": 1, "write_address": word_bits, "write_data": 32, "read_address": word_bits}
    for signal, bits in (requests | {"read_data": 32}).items():
        top.signal(signal, bits)
    top.lines.append("// verilator lint_off UNUSEDSIGNAL")
    retired = top.link(RETIRED, lanes=1, bits=32)
    top.lines += ["// verilator lint_on UNUSEDSIGNAL", f"assign {retired.ready} = 1'b1;"]

    bus = CLOCKED | by_name(lite_pins(design.lite_address_bits)) | {"read_data_i": "read_data"}
    bus |= {f"{signal}_o": signal for signal in requests}
    top.instance("gw_axil_bus", {"ADDRESS_BITS": design.lite_address_bits}, bus)

    readers = [DramPort(name=port.name, writes=False) for port in design.dram_ports]
    writers = [DramPort(name=port.name, reads=False) for port in design.dram_ports if port.writes]
    ports = {
        "read_data_o": "read_data",
        "irq_o": "irq",
        "retired_o": retired.valid,
        "cycles_o": retired.data,
        "read_requests_o": _structs(readers, inputs=False),
        "read_replies_i": _structs(readers, inputs=True),
        "write_request_o": _structs(writers, inputs=False),
        "write_reply_i": _structs(writers, inputs=True),
    }
    top.instance("gw_engine", {}, CLOCKED | {f"{signal}_i": signal for signal in requests} | ports)
    return top


def _structs(ports: list[DramPort], inputs: bool) -> str:
    """One direction's pins as an array of gw_engine_pkg's structs, whose fields have the pins' order."""
    fields = ([pin.name for pin in dram_pins(port) if pin.driven == inputs] for port in ports)
    return joined(["\n      {" + ", ".join(names) + "}" for names in fields])
