"""What other tools need beside a design's RTL: a file list, constraints, a FuseSoC core and a Zynq system."""

from __future__ import annotations

import shutil
from pathlib import Path

import yaml

from gatewright import runtime
from gatewright.design import Design, Stream
from gatewright.eda.beats import beat_bytes
from gatewright.errors import GatewrightError
from gatewright.files import write_text
from gatewright.hdl.pins import design_pins, stream_pins
from gatewright.paths import RTL
from gatewright.targets.devices import Device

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
| `xilinx/vivado.tcl` | Puts the design behind a DMA on a Zynq. Not run on Vivado. |
| `xilinx/pynq_driver.py` | Drives that system from PYNQ. Not run on a board. |
"""


def write_handover(design: Design, device: Device, clock_mhz: float) -> None:
    """Add the files to the design's folder, which stays movable, and list them in its README.md."""
    folder, is_xilinx = design.folder, device.family == "xc7"
    images = sorted(path.name for pattern in _IMAGES for path in folder.glob(pattern))
    headers = [str(path.relative_to(folder.absolute())) for path in design.headers()]
    part = _PARTS.get(device.name, "")
    write_text(folder / "files.f", "".join(f"{name}\n" for name in design.files))
    write_text(folder / f"{design.top}.core", _core(design, headers, images, is_xilinx, part))
    with (folder / "README.md").open("a", encoding="utf-8") as sheet:
        sheet.write((_SHEET + _XILINX_SHEET * is_xilinx).format(top=design.top))
    if not is_xilinx:
        return
    write_text(
        folder / f"{design.top}.xdc",
        "# For the design alone, out of context. In a system, the clock's source sets this.\n"
        f"create_clock -name clk -period {1000 / clock_mhz:.3f} [get_ports clk]\n",
    )
    write_text(folder / XILINX / f"{design.top}_zynq.v", _wrapper(design))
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
    script = (RTL / "board" / "vivado.tcl").read_text(encoding="utf-8")
    lines = "\n".join(f"set {name} {value}" for name, value in settings.items())
    write_text(folder / XILINX / "vivado.tcl", script.replace("@SETTINGS@", lines))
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
    return "CAPI=2:\n" + yaml.safe_dump(core, sort_keys=False)


def _tcl_word(text: str) -> str:
    """A user's file name stays text."""
    return '"' + "".join(f"\\{letter}" if letter in '\\"$[]' else letter for letter in text) + '"'


def _dma_bits(stream: Stream) -> int:
    return 8 << (beat_bytes(stream.bits) - 1).bit_length()


def _wrapper(design: Design) -> str:
    """A block design takes only plain Verilog at the top, and a DMA only streams of 2**n bytes."""
    if len(design.sources) > 1 or len(design.sinks) > 1 or not all(sink.last for sink in design.sinks):
        raise GatewrightError(f"A DMA serves one stream in and one out with tlast, unlike {design.top}'s.")
    ports, wires, lines = [], {"clk": "aclk", "rst_n": "aresetn"}, []

    def declare(name: str, bits: int, driven: bool) -> None:
        ports.append(f"{'input ' if driven else 'output'} wire {f'[{bits - 1}:0] ' * (bits > 1)}{name}")

    streams = [("s_axis", stream, True) for stream in design.sources]
    streams += [("m_axis", stream, False) for stream in design.sinks]
    for name, stream, driven in streams:
        bits = _dma_bits(stream)
        for pin in stream_pins(Stream(name=name, bits=bits, last=True), driven):
            declare(*pin)
        wires |= {pin.name: name + pin.name.removeprefix(stream.name) for pin in stream_pins(stream, driven)}
        wires[f"{stream.name}_tdata"] += f"[{stream.bits - 1}:0]"
        if not driven:
            declare(f"{name}_tkeep", bits // 8, False)
            lines.append(f"assign {name}_tkeep = {{{bits // 8}{{1'b1}}}};")
            lines += [f"assign {name}_tdata[{bits - 1}:{stream.bits}] = 0;"] * (bits > stream.bits)
    for pin in (pin for pin in design_pins(design) if pin.name not in wires):
        declare(*pin)
        wires[pin.name] = pin.name
        if pin.name.endswith("addr") and not pin.driven:
            wires[pin.name] = f"own_{pin.name}"
            lines += [
                f"wire [31:0] own_{pin.name};",
                f"assign {pin.name} = own_{pin.name} + {{dram_base[31:12], 12'd0}};",
            ]
    for port in design.dram_ports:  # many AXI4 models insist on IDs
        for request, response in [("ar", "r")] * port.reads + [("aw", "b")] * port.writes:
            declare(f"{port.name}_{request}id", 1, False)
            declare(f"{port.name}_{response}id", 1, True)
            lines.append(f"assign {port.name}_{request}id = 1'b0;")
    if design.dram_ports:
        declare("dram_base", 32, True)
        lines += ["reg running;", "always @(posedge aclk) running <= aresetn && dram_base[0];"]
        wires["rst_n"] = "running"
    buses = [name for name, _, _ in streams] + [port.name for port in design.dram_ports]
    buses += ["s_axil"] * bool(design.lite_address_bits)
    clock = (
        '(* X_INTERFACE_INFO = "xilinx.com:signal:clock:1.0 aclk CLK" *)\n'
        f'    (* X_INTERFACE_PARAMETER = "ASSOCIATED_BUSIF {":".join(buses)}, ASSOCIATED_RESET aresetn" *)\n'
        "    input  wire aclk"
    )
    header = ",\n".join(f"    {port}" for port in [clock, "input  wire aresetn", *ports])
    connections = ",\n".join(f"      .{port}({wire})" for port, wire in wires.items())
    return (
        f"// {design.top} for a Vivado block design. Beats are padded with zeros at the top to 2**n bytes.\n"
        + "// Its DRAM starts at the 4 KiB page of dram_base, and it stays in reset until bit 0 is set.\n"
        * bool(design.dram_ports)
        + f"module {design.top}_zynq (\n{header}\n);\n"
        + "".join(f"  {line}\n" for line in lines)
        + f"  {design.top} u_design (\n{connections}\n  );\nendmodule\n"
    )
