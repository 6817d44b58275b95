"""The network alone as a design: an AXI-Stream in and out for each endpoint, and its traffic counters."""

from __future__ import annotations

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gatewright.blocks.noc.packets import PacketFormat
from gatewright.blocks.noc.topology import Topology
from gatewright.design import Design, Stream
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.paths import RTL

_MODULES = ("_pkg", "_channel", "_output", "_allocator", "_pool", "_router", "_crossing", "")
RTL_FILES = tuple(RTL / "noc" / f"gw_noc{name}.sv" for name in _MODULES)
"""What gw_noc needs, in compilation order."""

TOP = "gw_noc_top"
DUE_BITS = 32
_DEEP = 256
_SIGNALS = {"data": "packet", "valid": "valid", "ready": "ready"}
_LITE_INPUTS = {"awaddr": 3, "awvalid": 1, "wdata": 32, "wstrb": 4, "wvalid": 1, "bready": 1}
_LITE_INPUTS |= {"araddr": 3, "arvalid": 1, "rready": 1}
_LITE_OUTPUTS = {"awready": 1, "wready": 1, "bresp": 2, "bvalid": 1, "arready": 1}
_LITE_OUTPUTS |= {"rdata": 32, "rresp": 2, "rvalid": 1}


@dataclass(frozen=True)
class Network:
    """The parameters of gw_noc."""

    topology: Topology
    channels: int = 2
    reserve: int = 1
    depth: int = 4
    payload_bits: int = 32
    crossing: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.reserve <= self.channels:
            raise GatewrightError(f"A port's reserve is 1 to {self.channels} channels, not {self.reserve}.")
        if self.depth < 2 or self.depth & self.depth - 1:
            raise GatewrightError(f"A channel's depth is a power of two from 2 on, not {self.depth}.")

    @classmethod
    def of(cls, cores: int, variant: str = "shared", **pool: Any) -> Network:
        """The network with this `pool`, or a baseline with as many packets of buffer for each port.

        `deep` is no baseline: it shows what more buffer alone gains.
        """
        network = cls(Topology.of(cores), **pool)
        changes: dict[str, dict[str, Any]] = {
            "shared": {},
            "crossing": {"crossing": True},
            "private": {"reserve": network.channels},
            "fifo": {"channels": 1, "reserve": 1, "depth": network.channels * network.depth},
            "plain": {"topology": Topology.of(cores, tree=False)},
            "deep": {"reserve": network.channels, "depth": _DEEP * network.depth},
        }
        return replace(network, **changes[variant])

    @property
    def packets(self) -> PacketFormat:
        return PacketFormat(self.topology, self.payload_bits)

    def parameters(self) -> str:
        """For an instance of gw_noc."""
        values = {"COLUMNS": self.topology.columns, "ROWS": self.topology.rows}
        values |= {"PAYLOAD_BITS": self.payload_bits, "CHANNELS": self.channels}
        values |= {"RESERVE": self.reserve, "DEPTH": self.depth}
        flags = {"TREES": self.topology.tree, "CROSSING": self.crossing}
        texts = [f".{name}({value})" for name, value in values.items()]
        return ", ".join(texts + [f".{name}(1'b{flag:d})" for name, flag in flags.items()])


def write_design(network: Network, folder: Path, *, timed: bool = True) -> Design:
    """Endpoint e has the streams `s<e>` and `m<e>`. AXI-Lite takes a counter's index at 0 and gives it at 0,
    and whether the network is idle at 4.

    With `timed`, the low 32 bits of an input beat name the cycle before which it is held back, so that one
    simulator replays any traffic.
    """
    endpoints, bits = range(network.topology.endpoints), network.packets.bits
    with atomic_path(folder) as scratch:
        scratch.mkdir()
        files = [
            Path(shutil.copy(path, scratch)).name for path in (*RTL_FILES, RTL / "common/gw_axil_bus.sv")
        ]
        design = Design(
            folder=scratch,
            top=TOP,
            files=[*files, f"{TOP}.sv"],
            sources=[Stream(name=f"s{index}", bits=bits + DUE_BITS * timed) for index in endpoints],
            sinks=[Stream(name=f"m{index}", bits=bits) for index in endpoints],
            lite_address_bits=3,
        )
        (scratch / f"{TOP}.sv").write_text(_top(network, design, timed))
        design.save()
    return Design.load(folder)


def _top(network: Network, design: Design, timed: bool) -> str:
    ports = ["input logic clk", "input logic rst_n"]
    for direction, pins in (("input", _LITE_INPUTS), ("output", _LITE_OUTPUTS)):
        ports += [f"{direction} logic [{bits - 1}:0] s_axil_{name}" for name, bits in pins.items()]
    wiring = []
    for index, (source, sink) in enumerate(zip(design.sources, design.sinks, strict=True)):
        s, m = source.name, sink.name
        ports += [f"input logic [{source.bits - 1}:0] {s}_tdata", f"input logic {s}_tvalid, {m}_tready"]
        ports += [f"output logic [{sink.bits - 1}:0] {m}_tdata", f"output logic {m}_tvalid, {s}_tready"]
        due = f" && now_q >= {s}_tdata[{DUE_BITS - 1}:0]" * timed
        wiring += [
            f"assign s_packet[{index}] = {s}_tdata[{source.bits - 1}-:{sink.bits}];",
            f"assign s_valid[{index}] = {s}_tvalid{due};",
            f"assign {s}_tready = s_ready[{index}]{due};",
            *(f"assign {m}_t{pin} = m_{_SIGNALS[pin]}[{index}];" for pin in ("data", "valid")),
            f"assign m_ready[{index}] = {m}_tready;",
        ]
    count, bits = network.topology.endpoints, network.packets.bits
    body = [
        f"logic [{bits - 1}:0] s_packet[{count}], m_packet[{count}];",
        f"logic [{count - 1}:0] s_valid, s_ready, m_valid, m_ready;",
        "logic [31:0] written, counter;",
        "logic [15:0] index_q;",
        "logic write, idle, reads_idle;",
        *[f"logic [{DUE_BITS - 1}:0] now_q;", "always_ff @(posedge clk) now_q <= rst_n ? now_q + 1 : 0;"]
        * timed,
        *_router_clocks(network),
        *wiring,
        "always_ff @(posedge clk) if (write || !rst_n) index_q <= rst_n ? written[15:0] : '0;",
        "gw_axil_bus #(.ADDRESS_BITS(3)) u_bus (.*, .write_o(write), .write_address_o(),",
        "    .write_data_o(written), .read_address_o(reads_idle),",
        "    .read_data_i(reads_idle ? 32'(idle) : counter));",
        f"gw_noc #({network.parameters()}) u_noc (",
        "    .clk, .rst_n, .router_clk_i(router_clk),",
        "    .s_packet_i(s_packet), .s_valid_i(s_valid), .s_ready_o(s_ready),",
        "    .m_packet_o(m_packet), .m_valid_o(m_valid), .m_ready_i(m_ready),",
        "    .counter_index_i(index_q), .counter_o(counter), .idle_o(idle));",
    ]
    return f"module {TOP} (\n  " + ",\n  ".join(ports) + "\n);\n  " + "\n  ".join(body) + "\nendmodule\n"


def _router_clocks(network: Network) -> list[str]:
    """The bench has one clock, so routers without endpoints run on thirds, halves and quarters of it."""
    topology = network.topology
    declaration = f"logic [{topology.routers - 1}:0] router_clk;"
    if not network.crossing:
        return [declaration, "assign router_clk = '0;"]
    slow = ["by_three_q[0]", "by_four_q[0]", "by_four_q[1]"]
    clocks = [
        slow[(router - 1) % 3] if topology.tree and 0 < router < topology.tiles else "clk"
        for router in reversed(range(topology.routers))
    ]
    return [
        declaration,
        "logic [1:0] by_three_q, by_four_q;",
        "always_ff @(posedge clk) by_three_q <= by_three_q[1] ? 2'd0 : by_three_q + 2'd1;",
        "always_ff @(negedge clk) by_four_q <= by_four_q + 2'd1;",
        f"assign router_clk = {{{', '.join(clocks)}}};",
    ]
