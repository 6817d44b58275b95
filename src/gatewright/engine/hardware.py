"""The engine's RTL as a design. It depends on no network."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from gatewright.design import Design, DramPort, Stream
from gatewright.hdl.sources import library_files
from gatewright.paths import RTL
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
_LITE_ADDRESS_BITS = 6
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
# Each channel's signals with their widths: those from the manager, then those to it.
_ADDRESS = {"addr": 32, "len": 8, "size": 3, "burst": 2, "valid": 1}
_READ = (
    {f"ar{name}": bits for name, bits in _ADDRESS.items()} | {"rready": 1},
    {"arready": 1, "rdata": 64, "rresp": 2, "rlast": 1, "rvalid": 1},
)
_WRITE = (
    {f"aw{name}": bits for name, bits in _ADDRESS.items()}
    | {"wdata": 64, "wstrb": 8, "wlast": 1, "wvalid": 1, "bready": 1},
    {"awready": 1, "wready": 1, "bresp": 2, "bvalid": 1},
)
_LITE = (
    {"awaddr": _LITE_ADDRESS_BITS, "awvalid": 1, "wdata": 32, "wstrb": 4, "wvalid": 1, "bready": 1}
    | {"araddr": _LITE_ADDRESS_BITS, "arvalid": 1, "rready": 1},
    {"awready": 1, "wready": 1, "bresp": 2, "bvalid": 1, "arready": 1, "rdata": 32, "rresp": 2, "rvalid": 1},
)


@dataclass(frozen=True)
class Engine:
    lanes: int = 16
    packing: bool = True

    @property
    def dsp_lanes(self) -> int:
        return self.lanes // 4 * (1 + self.packing)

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
    own = {path.name: path.read_text(encoding="utf-8") for path in sorted(PACKAGE.parent.glob("*.sv"))}
    texts = library_files(
        {word for text in own.values() for word in re.findall(r"gw_\w+", text)} | {"gw_dataflow_pkg"}
    )
    texts |= {PACKAGE.name: ""} | own | {f"{name}.sv": _top_module(name)}
    chosen = {
        "LANES": engine.lanes,
        "PACKING": f"1'b{engine.packing:d}",
        "LUT_BEFORE_CARRY": f"1'b{lut_before_carry:d}",
    }
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in texts.items():
        for constant, value in chosen.items() if file.endswith("_pkg.sv") else ():
            text = re.sub(rf"(localparam \w+ {constant} = )[^;]+", rf"\g<1>{value}", text)
        (folder / file).write_text(text, encoding="utf-8")
    design = Design(
        folder=folder,
        top=name,
        files=list(texts),
        probes=[Stream(name=RETIRED, bits=32)],
        lite_address_bits=_LITE_ADDRESS_BITS,
        dram_ports=[DramPort(name=f"m{port}_axi", writes=port == 0) for port in range(4)],
        interrupt=True,
        parts=_PARTS,
    )
    design.save()
    return design


def _top_module(name: str) -> str:
    def declared(prefix: str, outputs: dict[str, int], inputs: dict[str, int]) -> list[str]:
        return [
            f"{direction} logic {f'[{bits - 1}:0] ' * (bits > 1)}{prefix}_{signal}"
            for direction, signals in (("output", outputs), ("input ", inputs))
            for signal, bits in signals.items()
        ]

    def bundle(ports: range, signals: dict[str, int]) -> str:
        rows = (", ".join(f"m{port}_axi_{signal}" for signal in signals) for port in reversed(ports))
        return "{" + ",\n          ".join(rows) + "}"

    ports = ["input  logic clk", "input  logic rst_n", "output logic irq", *declared("s_axil", *_LITE[::-1])]
    ports += declared("m0_axi", *_WRITE)
    ports += [line for port in range(4) for line in declared(f"m{port}_axi", *_READ)]
    listed = ",\n    ".join(ports)
    return f"""\
// The engine with plain AXI ports. README.md describes them.
module {name} (
    {listed}
);
  logic write_o;
  logic [3:0] write_address_o, read_address_o;
  logic [31:0] write_data_o, read_data_i;
  // verilator lint_off UNUSEDSIGNAL
  logic [31:0] {RETIRED}_tdata;
  logic {RETIRED}_tvalid, {RETIRED}_tready;
  // verilator lint_on UNUSEDSIGNAL
  assign {RETIRED}_tready = 1'b1;

  gw_axil_bus #(.ADDRESS_BITS({_LITE_ADDRESS_BITS})) u_bus (.*);
  gw_engine u_engine (
      .clk, .rst_n, .irq_o(irq), .retired_o({RETIRED}_tvalid), .cycles_o({RETIRED}_tdata),
      .write_i(write_o), .write_address_i(write_address_o), .write_data_i(write_data_o),
      .read_address_i(read_address_o), .read_data_o(read_data_i),
      .read_requests_o({bundle(range(4), _READ[0])}),
      .read_replies_i({bundle(range(4), _READ[1])}),
      .write_request_o({bundle(range(1), _WRITE[0])}),
      .write_reply_i({bundle(range(1), _WRITE[1])})
  );
endmodule
"""
