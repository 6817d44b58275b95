"""The network alone as a design: an AXI-Stream in and out for each endpoint, and its traffic counters."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gatewright.blocks.noc.packets import PacketFormat
from gatewright.blocks.noc.topology import Topology
from gatewright.design import Design, Stream
from gatewright.errors import GatewrightError
from gatewright.hdl.module import CLOCKED, Module, joined
from gatewright.hdl.pins import by_name, lite_pins
from gatewright.hdl.sources import write_sources

DUE_BITS = 32
_LITE_ADDRESS_BITS = 3
_DEEP = 256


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

    def parameters(self) -> dict[str, int | bool]:
        return {
            "COLUMNS": self.topology.columns,
            "ROWS": self.topology.rows,
            "TREES": self.topology.tree,
            "PAYLOAD_BITS": self.payload_bits,
            "CHANNELS": self.channels,
            "RESERVE": self.reserve,
            "DEPTH": self.depth,
            "CROSSING": self.crossing,
        }


def write_design(network: Network, folder: Path, *, timed: bool = True) -> Design:
    """Endpoint e has the streams `s<e>` and `m<e>`. AXI-Lite takes a counter's index at 0 and gives it at 0,
    and whether the network is idle at 4.

    With `timed`, the low 32 bits of an input beat name the cycle before which it is held back, so that one
    simulator replays any traffic.
    """
    endpoints, bits = range(network.topology.endpoints), network.packets.bits
    source_bits = bits + DUE_BITS if timed else bits
    design = Design(
        folder=folder,
        top="gw_noc_top",
        sources=[Stream(name=f"s{index}", bits=source_bits) for index in endpoints],
        sinks=[Stream(name=f"m{index}", bits=bits) for index in endpoints],
        lite_address_bits=_LITE_ADDRESS_BITS,
    )
    return write_sources(design, [_top(network, design, timed)])


def _top(network: Network, design: Design, timed: bool) -> Module:
    top = Module.top_of(design, "The network alone, with a stream in and out for each endpoint.")
    count, bits = network.topology.endpoints, network.packets.bits
    top.lines += [
        f"logic [{bits - 1}:0] s_packet[{count}], m_packet[{count}];",
        f"logic [{count - 1}:0] s_valid, s_ready, m_valid, m_ready;",
        "logic [31:0] written, counter;",
        "logic [15:0] index_q;",
        "logic write, idle, reads_idle;",
        *_router_clocks(network),
    ]
    if timed:
        top.lines += [
            f"logic [{DUE_BITS - 1}:0] now_q;",
            "always_ff @(posedge clk) now_q <= rst_n ? now_q + 1 : 0;",
        ]
    for index, source in enumerate(design.sources):
        due = f" && now_q >= s{index}_tdata[{DUE_BITS - 1}:0]" if timed else ""
        top.lines += [
            f"assign s_packet[{index}] = s{index}_tdata[{source.bits - 1}-:{bits}];",
            f"assign s_valid[{index}] = s{index}_tvalid{due};",
            f"assign s{index}_tready = s_ready[{index}]{due};",
            f"assign m{index}_tdata = m_packet[{index}];",
            f"assign m{index}_tvalid = m_valid[{index}];",
            f"assign m_ready[{index}] = m{index}_tready;",
        ]
    top.lines.append("always_ff @(posedge clk) if (write || !rst_n) index_q <= rst_n ? written[15:0] : '0;")
    bus = {"write_o": "write", "write_address_o": "", "write_data_o": "written"}
    bus |= {"read_address_o": "reads_idle", "read_data_i": "reads_idle ? 32'(idle) : counter"}
    lite = by_name(lite_pins(_LITE_ADDRESS_BITS))
    top.instance("gw_axil_bus", {"ADDRESS_BITS": _LITE_ADDRESS_BITS}, CLOCKED | lite | bus)
    links = ("router_clk_i", "s_packet_i", "s_valid_i", "s_ready_o", "m_packet_o", "m_valid_o", "m_ready_i")
    ports = {port: port.rpartition("_")[0] for port in (*links, "counter_o", "idle_o")}
    top.instance("gw_noc", network.parameters(), CLOCKED | ports | {"counter_index_i": "index_q"})
    return top


def _router_clocks(network: Network) -> list[str]:
    """The bench has one clock, so routers without endpoints run on thirds, halves and quarters of it."""
    topology = network.topology
    declaration = f"logic [{topology.routers - 1}:0] router_clk;"
    if not network.crossing:
        return [declaration, "assign router_clk = '0;"]
    slow = ["by_three_q[0]", "by_four_q[0]", "by_four_q[1]"]
    clocks = [
        slow[(router - 1) % 3] if topology.tree and 0 < router < topology.tiles else "clk"
        for router in range(topology.routers)
    ]
    return [
        declaration,
        "logic [1:0] by_three_q, by_four_q;",
        "always_ff @(posedge clk) by_three_q <= by_three_q[1] ? 2'd0 : by_three_q + 2'd1;",
        "always_ff @(negedge clk) by_four_q <= by_four_q + 2'd1;",
        f"assign router_clk = {joined(clocks)};",
    ]
