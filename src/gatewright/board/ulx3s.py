"""A design behind a serial link on the ULX3S 85F, and its bitstream."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from gatewright.board.pll import OSCILLATOR_MHZ, Pll
from gatewright.board.record import BITSTREAM, DEVICE, RECORD, Board
from gatewright.design import Design
from gatewright.eda.beats import beat_bytes
from gatewright.eda.route import CONFIGURATION, Shell, pack_bitstream, route
from gatewright.eda.synthesise import synthesise
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path, digest
from gatewright.hdl.module import SPDX, Module
from gatewright.hdl.pins import by_name, design_pins
from gatewright.hdl.sources import write_sources
from gatewright.targets.devices import Device, load_device

TOP, LINKED = "gw_ulx3s", "gw_linked"

# The serial pins are named from the FTDI chip's side.
_PINS = {"clk_25mhz": "G2", "ftdi_txd": "M1", "ftdi_rxd": "L4"}
_LITE_OUTPUTS = ("wdata", "awvalid", "wvalid", "arvalid")
_LITE_INPUTS = ("awready", "wready", "arready", "bvalid", "rvalid", "bresp", "rresp", "rdata")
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
    link = write_sources(Design(folder=folder, top=LINKED), [_linked_module(design, queue_bits)])
    shutil.copytree(design.folder, folder, dirs_exist_ok=True)
    files = list(dict.fromkeys([*design.files, *link.files]))
    return Design(folder=folder, top=LINKED, files=files, parts=design.parts)


def shell(pll: Pll) -> Shell:
    """The board's top level, in plain Verilog, and its pins."""
    top = Module(
        TOP,
        f"The ULX3S's top level: a PLL for {pll.mhz:g} MHz, and the design behind its serial link.",
        ports=["input wire clk_25mhz", "input wire ftdi_txd", "output wire ftdi_rxd"],
    )
    pll.add_to(top)
    wires = dict(oscillator_i="clk_25mhz", clk="clk", locked_i="locked", line_i="ftdi_txd", line_o="ftdi_rxd")
    top.instance(LINKED, {}, wires)
    lpf = [
        f"# {SPDX}",
        "SYSCONFIG CONFIG_IOVOLTAGE=3.3;",
        f'FREQUENCY PORT "clk_25mhz" {OSCILLATOR_MHZ} MHZ;',
    ]
    for name, site in _PINS.items():
        pull = "UP" if name.startswith("ftdi") else "NONE"
        lpf.append(f'LOCATE COMP "{name}" SITE "{site}";')
        lpf.append(f'IOBUF PORT "{name}" IO_TYPE=LVCMOS33 PULLMODE={pull};')
    return Shell(TOP, top.text(), "\n".join(lpf) + "\n")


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
            Board(refused=reason).save(board / RECORD)
        return
    pll = Pll.at_most(clock_mhz)
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch, atomic_path(folder) as board:
        work = Path(scratch)
        spare = device.bram36 - synthesise(design, device, work, jobs=jobs, timing=False).total.bram36
        queue_bits = _QUEUE_BITS if spare >= _QUEUE_BRAM36 else _QUEUE_BITS_IN_LUTS
        linked = write_linked(design, work / "rtl", queue_bits)
        try:
            routing = route(linked, device, work, clock_mhz=pll.mhz, jobs=jobs, shell=shell(pll))
        except GatewrightError as error:
            raise GatewrightError(
                f"{error}\nAsk for a smaller design with --fps, or use --no-route."
            ) from None
        pll = Pll.at_most(min(pll.mhz, routing.clock_mhz))
        (work / CONFIGURATION).write_text(pll.set_in((work / CONFIGURATION).read_text()))

        board.mkdir()
        sources = [linked.folder / name for name in linked.files if name not in design.files]
        for path in (pack_bitstream(work, BITSTREAM), work / "nextpnr.log", *sources):
            shutil.copyfile(path, board / path.name)
        (board / f"{TOP}.v").write_text(shell(pll).verilog)
        (board / "ulx3s.lpf").write_text(shell(pll).lpf)
        Board(identity=identity(design), clock_mhz=pll.mhz, routing=routing, frames=frames).save(
            board / RECORD
        )


def _linked_module(design: Design, queue_bits: int) -> Module:
    (source,), (sink,) = design.sources, design.sinks
    in_bytes, out_bytes = beat_bytes(source.bits), beat_bytes(sink.bits)
    inputs, pins = ("oscillator_i", "clk", "locked_i", "line_i"), design_pins(design)
    top = Module(
        LINKED,
        f"{design.top} behind a serial link.",
        ports=[*(f"input logic {name}" for name in inputs), "output logic line_o"],
    )
    for pin in pins:
        top.signal(pin.name, pin.bits)
    beat = top.signal("beat", 8 * in_bytes)
    top.lines.append(f"assign {source.name}_tdata = {source.bits}'({beat});")
    if source.last:
        top.lines.append(f"assign {source.name}_tlast = 1'b0;")
    ports = {name: name for name in (*inputs, "line_o")} | {
        "design_rst_n_o": "rst_n",
        "m_data_o": beat,
        "m_valid_o": f"{source.name}_tvalid",
        "m_ready_i": f"{source.name}_tready",
        "s_data_i": f"{8 * out_bytes}'({sink.name}_tdata)",
        "s_valid_i": f"{sink.name}_tvalid",
        "s_ready_o": f"{sink.name}_tready",
        "s_last_i": f"{sink.name}_tlast",
    }
    parameters = {
        "IN_BYTES": in_bytes,
        "OUT_BYTES": out_bytes,
        "QUEUE_BITS": queue_bits,
        "IDENTITY": f"28'h{identity(design):x}",
    }
    top.instance("gw_serial_link", parameters, ports | _lite_connections(top, design.lite_address_bits))
    top.instance(design.top, {}, {"clk": "clk"} | by_name(pins))
    return top


def _lite_connections(top: Module, address_bits: int) -> dict[str, str]:
    """The link's AXI-Lite ports, tied off if the design has none."""
    outputs = {f"{name}_o": f"s_axil_{name}" for name in _LITE_OUTPUTS}
    inputs = {f"{name}_i": f"s_axil_{name}" for name in _LITE_INPUTS}
    if not address_bits:
        return dict.fromkeys(["address_o", *outputs], "") | dict.fromkeys(inputs, "'0")
    address = top.signal("address", 32)
    top.lines += [f"assign s_axil_{name} = '1;" for name in ("wstrb", "bready", "rready")]
    top.lines += [f"assign s_axil_{name} = {address_bits}'({address});" for name in ("awaddr", "araddr")]
    return {"address_o": address} | outputs | inputs
