"""What other tools need beside a design's RTL: constraints, a FuseSoC core and a Zynq system."""

import shutil
from pathlib import Path

import yaml

from gatewright import runtime
from gatewright.design import Design, Stream
from gatewright.eda.beats import beat_bytes
from gatewright.errors import GatewrightError
from gatewright.files import write_text
from gatewright.hdl.module import SPDX, Module
from gatewright.hdl.pins import ADDRESS_BITS, Pin, design_pins, stream_pins
from gatewright.hdl.stitch import SINK, SOURCE, by_port
from gatewright.paths import RTL
from gatewright.targets.devices import Device
from gatewright.targets.family import load_family

XILINX = "xilinx"
_PARTS = {"xc7z020": "xc7z020clg400-1", "xc7z045": "xc7z045ffg900-2"}
_IMAGES = ("*.hex", "*.mem", "*.dat")
_SHEET = """
## Other tools

| file | use |
| --- | --- |
| `files.f` | The sources in compilation order, relative to this folder. |
| `{top}.core` | A FuseSoC core, `gatewright:designs:{top}`. |
"""
_XILINX_SHEET = """| `{top}.xdc` | The clock, for synthesis out of context. |
| `xilinx/{top}_zynq.v` | A top level in plain Verilog, for a block design. |
"""
_ZYNQ_SHEET = """| `xilinx/vivado.tcl` | Puts the design behind a DMA on a Zynq. Not run on Vivado. |
| `xilinx/settings.tcl` | The part, clock and ports for that script. |
| `xilinx/pynq_driver.py` | Drives that system from PYNQ. Not run on a board. |
"""


def write_handover(design: Design, device: Device, clock_mhz: float) -> None:
    """Add the files to the design's folder, which stays movable, and list them in its README.md."""
    folder, is_xilinx = design.folder, load_family(device.family).xilinx_cells
    images = sorted(path.name for pattern in _IMAGES for path in folder.glob(pattern))
    headers = [str(path.relative_to(folder.absolute())) for path in design.headers()]
    part = _PARTS.get(device.name, "")
    write_text(folder / f"{design.top}.core", _core(design, headers, images, is_xilinx, part))
    # The Zynq system has one DMA, which serves one stream each way.
    has_system = is_xilinx and len(design.sources) <= 1 and len(design.sinks) <= 1
    rows = [_SHEET, _XILINX_SHEET if is_xilinx else "", _ZYNQ_SHEET if has_system else ""]
    with (folder / "README.md").open("a", encoding="utf-8") as sheet:
        sheet.write("".join(rows).format(top=design.top))
    if not is_xilinx:
        return
    write_text(
        folder / f"{design.top}.xdc",
        f"# {SPDX}\n# For the design alone, out of context. In a system, the clock's source sets this.\n"
        f"create_clock -name clk -period {1000 / clock_mhz:.3f} [get_ports clk]\n",
    )
    write_text(folder / XILINX / f"{design.top}_zynq.v", _wrapper(design).text())
    if not has_system:
        return
    settings = {
        "part": _tcl_word(part),
        "clock_mhz": f"{clock_mhz:g}",
        "wrapper": f"{design.top}_zynq",
        "files": f"[list {' '.join(map(_tcl_word, [*design.files, *headers, *images]))}]",
        "in_bits": sum(map(_dma_bits, design.sources)),
        "out_bits": sum(map(_dma_bits, design.sinks)),
        "dram_ports": f"[list {' '.join(port.name for port in design.dram_ports)}]",
        "has_registers": int(design.lite_address_bits > 0),
        "has_interrupt": int(design.interrupt),
    }
    lines = "".join(f"set {name} {value}\n" for name, value in settings.items())
    write_text(folder / XILINX / "settings.tcl", f"# {SPDX}\n# What vivado.tcl builds.\n{lines}")
    shutil.copy(RTL / "board" / "vivado.tcl", folder / XILINX)
    shutil.copy(Path(runtime.__file__).with_name("pynq_driver.py"), folder / XILINX)


def _core(design: Design, headers: list[str], images: list[str], is_xilinx: bool, part: str) -> str:
    files: list[object] = [{name: {"is_include_file": True}} for name in headers]
    files += [*design.files, *({name: {"file_type": "user", "copyto": name}} for name in images)]
    filesets = {"rtl": {"file_type": "systemVerilogSource", "files": files}}
    lint = {"tool": "verilator", "verilator_options": ["-Wno-lint", "-Wno-style", "-Wno-fatal"]}
    targets: dict[str, object] = {
        "default": {"filesets": ["rtl"], "toplevel": design.top},
        "lint": {"filesets": ["rtl"], "toplevel": design.top, "flow": "lint", "flow_options": lint},
    }
    if is_xilinx:
        filesets["constraints"] = {"file_type": "xdc", "files": [f"{design.top}.xdc"]}
        targets["synth"] = {
            "description": "Synthesis in Vivado. Not run.",
            "filesets": ["rtl", "constraints"],
            "toplevel": design.top,
            "flow": "vivado",
            "flow_options": {"pnr": "none"} | ({"part": part} if part else {}),
        }
    core = {"name": f"gatewright:designs:{design.top}:0", "filesets": filesets, "targets": targets}
    return f"CAPI=2:\n# {SPDX}\n" + yaml.safe_dump(core, sort_keys=False)


def _tcl_word(text: str) -> str:
    """`text` quoted so that Tcl runs nothing in a user's file name."""
    return '"' + "".join(f"\\{letter}" if letter in '\\"$[]' else letter for letter in text) + '"'


def _dma_bits(stream: Stream) -> int:
    """A stream's width, rounded up to 2**n bytes."""
    return 8 << (beat_bytes(stream.bits) - 1).bit_length()


def _wrapper(design: Design) -> Module:
    """A block design takes only plain Verilog at the top, and a DMA only streams of 2**n bytes."""
    if not all(sink.last for sink in design.sinks):
        raise GatewrightError(f"A DMA needs tlast on the streams that it reads, and {design.top} has none.")
    streams = by_port(SOURCE, design.sources) | by_port(SINK, design.sinks)
    buses = [*streams, *(port.name for port in design.dram_ports)]
    if design.lite_address_bits:
        buses.append("s_axil")
    clock = (
        '(* X_INTERFACE_INFO = "xilinx.com:signal:clock:1.0 aclk CLK" *)\n'
        f'    (* X_INTERFACE_PARAMETER = "ASSOCIATED_BUSIF {":".join(buses)}, ASSOCIATED_RESET aresetn" *)\n'
        "    input wire aclk"
    )
    top = Module(
        f"{design.top}_zynq",
        f"{design.top} for a Vivado block design. Beats are padded with zeros at the top to 2**n bytes.",
        ports=[clock, "input wire aresetn"],
    )
    wires = {"clk": "aclk", "rst_n": "aresetn"}
    for name, stream in streams.items():
        wires |= _add_stream(top, name, stream, incoming=name.startswith(SOURCE))
    others = [pin for pin in design_pins(design) if pin.name not in wires]
    _add_ports(top, *others)
    wires |= {pin.name: pin.name for pin in others}
    if design.dram_ports:
        wires |= _move_dram(top, design)
    top.instance(design.top, {}, wires)
    return top


def _add_ports(top: Module, *pins: Pin) -> None:
    top.ports += [pin.declaration("wire") for pin in pins]


def _add_stream(top: Module, name: str, stream: Stream, incoming: bool) -> dict[str, str]:
    """Give `top` the padded port `name`, and return what the design's `stream` connects to."""
    bits = _dma_bits(stream)
    _add_ports(top, *stream_pins(Stream(name=name, bits=bits, last=True), incoming))
    if not incoming:
        _add_ports(top, Pin(f"{name}_tkeep", bits // 8, driven=False))
        top.lines.append(f"assign {name}_tkeep = {{{bits // 8}{{1'b1}}}};")
        if bits > stream.bits:
            top.lines.append(f"assign {name}_tdata[{bits - 1}:{stream.bits}] = 0;")
    wires = {pin.name: name + pin.name.removeprefix(stream.name) for pin in stream_pins(stream, incoming)}
    return wires | {f"{stream.name}_tdata": f"{name}_tdata[{stream.bits - 1}:0]"}


def _move_dram(top: Module, design: Design) -> dict[str, str]:
    """Offset the design's DRAM addresses by the port `dram_base`, and return the connections that change."""
    _add_ports(top, Pin("dram_base", ADDRESS_BITS, driven=True))
    top.lines += [
        "// The design's DRAM starts at the 4 KiB page of dram_base. It stays in reset until bit 0 is set.",
        "reg running_q;",
        "always @(posedge aclk) running_q <= aresetn && dram_base[0];",
    ]
    wires = {"rst_n": "running_q"}
    for port in design.dram_ports:
        for request, response, used in (("ar", "r", port.reads), ("aw", "b", port.writes)):
            if not used:
                continue
            # Many AXI4 models insist on IDs.
            address, request_id = f"{port.name}_{request}addr", f"{port.name}_{request}id"
            _add_ports(
                top, Pin(request_id, 1, driven=False), Pin(f"{port.name}_{response}id", 1, driven=True)
            )
            wires[address] = f"{address}_offset"
            top.lines += [
                f"wire [31:0] {address}_offset;",
                f"assign {address} = {address}_offset + {{dram_base[31:12], 12'd0}};",
                f"assign {request_id} = 1'b0;",
            ]
    return wires
