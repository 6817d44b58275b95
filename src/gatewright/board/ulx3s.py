"""A design behind a serial link on the ULX3S 85F, and its bitstream."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path
from typing import Any

from gatewright.board.pll import OSCILLATOR_MHZ, Pll
from gatewright.board.record import BITSTREAM, DEVICE, RECORD
from gatewright.design import Design
from gatewright.eda.beats import beat_bytes
from gatewright.eda.route import CONFIGURATION, Shell, pack_bitstream, route
from gatewright.eda.synthesise import synthesise
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path, digest
from gatewright.hdl.pins import design_pins
from gatewright.paths import RTL
from gatewright.records import write_record
from gatewright.targets.devices import Device, load_device

TOP, LINKED = "gw_ulx3s", "gw_linked"

# The serial pins are named from the FTDI chip's side.
_PINS = {"clk_25mhz": "G2", "ftdi_txd": "M1", "ftdi_rxd": "L4"}
_COMMON = ("counter", "ram", "fifo")
_LITE = {
    "address_o": "address",
    **{f"{name}_o": f"s_axil_{name}" for name in ("wdata", "awvalid", "wvalid", "arvalid")},
    **{f"{name}_i": f"s_axil_{name}" for name in ("awready", "wready", "arready", "bvalid", "rvalid")},
    **{f"{name}_i": f"s_axil_{name}" for name in ("bresp", "rresp", "rdata")},
}
# The link's queue takes two blocks of RAM if the design leaves them, and else LUTs.
_QUEUE_BITS, _QUEUE_BITS_IN_LUTS, _QUEUE_BRAM36 = 12, 8, 1


def identity(design: Design) -> int:
    """28 bits that tell one design's bitstream from another's."""
    return int(digest(*(path.read_bytes() for path in design.paths()))[:7], 16)


def refusal(design: Design) -> str | None:
    """Why the board cannot run `design`, if it cannot."""
    if design.dram_ports:
        ports = ", ".join(port.name for port in design.dram_ports)
        return f"{design.top} needs DRAM on {ports}, and the top level for the ULX3S has no memory controller"
    if len(design.sources) != 1 or len(design.sinks) != 1 or not design.sinks[0].last:
        return f"the ULX3S's serial link serves one stream in and one out with tlast, unlike {design.top}'s"
    return None


def write_linked(design: Design, folder: Path, queue_bits: int = _QUEUE_BITS) -> Design:
    """A copy of `design` in `folder`, under a top whose only ports are clocks and a serial line."""
    shutil.copytree(design.folder, folder)
    own = sorted((RTL / "board").glob("*.sv"), key=lambda path: (not path.stem.endswith("_pkg"), path.name))
    library = [RTL / "common" / f"gw_{name}.sv" for name in _COMMON] + own
    added = [Path(shutil.copy(path, folder)).name for path in library if path.name not in design.files]
    (folder / f"{LINKED}.sv").write_text(_linked_verilog(design, queue_bits))
    return Design(
        folder=folder, top=LINKED, files=[*design.files, *added, f"{LINKED}.sv"], parts=design.parts
    )


def shell(pll: Pll) -> Shell:
    verilog = f"""// The ULX3S's top level: a PLL for {pll.mhz:g} MHz, and the design behind its serial link.
module {TOP} (
    input  wire clk_25mhz,
    input  wire ftdi_txd,
    output wire ftdi_rxd
);
  wire clk, locked;
{pll.instance()}
  {LINKED} u_linked (
      .oscillator(clk_25mhz), .clk(clk), .locked_i(locked), .line_i(ftdi_txd), .line_o(ftdi_rxd)
  );
endmodule
"""
    lpf = ["SYSCONFIG CONFIG_IOVOLTAGE=3.3;", f'FREQUENCY PORT "clk_25mhz" {OSCILLATOR_MHZ} MHZ;']
    for name, site in _PINS.items():
        pull = "UP" if name.startswith("ftdi") else "NONE"
        lpf += [
            f'LOCATE COMP "{name}" SITE "{site}";',
            f'IOBUF PORT "{name}" IO_TYPE=LVCMOS33 PULLMODE={pull};',
        ]
    return Shell(TOP, verilog, "\n".join(lpf) + "\n")


def write_bitstream(
    design: Design, device: Device, folder: Path, clock_mhz: float, frames: dict[str, Any], jobs: int = 2
) -> None:
    """Fill `folder`. The PLL runs at `clock_mhz`, or lower if the routed design does not meet that.

    `frames` is stored for the host: the shapes of custom RTL's input and output. A design that the
    board cannot run leaves only the reason, since its RTL is still of use elsewhere.
    """
    if device != load_device(DEVICE):
        raise GatewrightError(f"The ULX3S has an {DEVICE}, not {device.name}. Build with --no-route.")
    if reason := refusal(design):
        with atomic_path(folder) as board:
            write_record(board / RECORD, {"refused": reason})
        return
    pll = Pll.at_most(clock_mhz)
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch, atomic_path(folder) as board:
        work = Path(scratch)
        spare = device.bram36 - synthesise(design, device, work, jobs=jobs, timing=False).total.bram36
        linked = write_linked(
            design, work / "rtl", _QUEUE_BITS if spare >= _QUEUE_BRAM36 else _QUEUE_BITS_IN_LUTS
        )
        try:
            routing = route(linked, device, work, clock_mhz=pll.mhz, jobs=jobs, shell=shell(pll))
        except GatewrightError as error:
            raise GatewrightError(
                f"{error}\nAsk for a smaller design with --fps, or use --no-route."
            ) from None
        pll = Pll.at_most(min(pll.mhz, routing.clock_mhz))
        (work / CONFIGURATION).write_text(pll.set_in((work / CONFIGURATION).read_text()))

        board.mkdir()
        sources = [name for name in linked.files if name not in design.files]
        for path in (
            pack_bitstream(work, BITSTREAM),
            work / "nextpnr.log",
            *(linked.folder / n for n in sources),
        ):
            shutil.copyfile(path, board / path.name)
        (board / f"{TOP}.v").write_text(shell(pll).verilog)
        (board / "ulx3s.lpf").write_text(shell(pll).lpf)
        record = {"identity": identity(design), "clock_mhz": pll.mhz, "routing": routing.model_dump()}
        write_record(board / RECORD, record | {"frames": frames})


def _linked_verilog(design: Design, queue_bits: int) -> str:
    (source,), (sink,) = design.sources, design.sinks
    pins = design_pins(design)
    in_bytes, out_bytes = beat_bytes(source.bits), beat_bytes(sink.bits)
    lines = [f"logic [{pin.bits - 1}:0] {pin.name};" for pin in pins]
    lines += [f"logic [{8 * in_bytes - 1}:0] beat;", f"assign {source.name}_tdata = {source.bits}'(beat);"]
    lines += [f"assign {source.name}_tlast = 1'b0;"] * source.last
    ports = {name: name for name in ("oscillator", "clk", "locked_i", "line_i", "line_o")}
    ports |= {
        "design_rst_n_o": "rst_n",
        "m_data_o": "beat",
        "s_data_i": f"{8 * out_bytes}'({sink.name}_tdata)",
    }
    ports |= {"m_valid_o": f"{source.name}_tvalid", "m_ready_i": f"{source.name}_tready"}
    ports |= {
        "s_valid_i": f"{sink.name}_tvalid",
        "s_ready_o": f"{sink.name}_tready",
        "s_last_i": f"{sink.name}_tlast",
    }
    if design.lite_address_bits:
        lines += ["logic [31:0] address;", "assign {s_axil_wstrb, s_axil_bready, s_axil_rready} = '1;"]
        lines += [f"assign {{s_axil_awaddr, s_axil_araddr}} = {{2{{{design.lite_address_bits}'(address)}}}};"]
        ports |= _LITE
    else:
        ports |= {port: "" if port.endswith("_o") else "'0" for port in _LITE}
    sizes = f".IN_BYTES({in_bytes}), .OUT_BYTES({out_bytes}), .QUEUE_BITS({queue_bits})"
    connections = ",\n".join(f"      .{port}({wire})" for port, wire in ports.items())
    lines.append(
        f"gw_serial_link #({sizes}, .IDENTITY(28'h{identity(design):x})) u_link (\n{connections}\n  );"
    )
    lines.append(f"{design.top} u_design (.*);")
    return (
        f"// {design.top} behind a serial link.\nmodule {LINKED} (\n"
        "    input  logic oscillator, clk, locked_i, line_i,\n    output logic line_o\n);\n"
        + "".join(f"  {line}\n" for line in lines)
        + "endmodule\n"
    )
