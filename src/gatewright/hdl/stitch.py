"""Stitches units into one AXI-Stream top level, and writes the folder that holds everything it needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gatewright.design import Design, Stream
from gatewright.hdl import weight_streams
from gatewright.hdl.module import CLOCKED, Link, Module, joined
from gatewright.hdl.pins import by_name, lite_pins
from gatewright.hdl.sources import write_sources

SOURCE, SINK = "s_axis", "m_axis"
Item = TypeVar("Item")
_READERS = "weight_readers"
_PACKAGE = "gw_dataflow_pkg"


@dataclass
class Unit:
    """One layer's module, with the stream ports `s0`, `s1`, ... and `m`. It is synthesised apart."""

    module: Module
    inputs: list[str]
    """The names of the links that it reads."""
    output: Link
    streamed: NDArray[np.uint8] | None = None
    """[word, byte]: the weights that it reads from DRAM."""

    @staticmethod
    def begin(module: Module, sources: list[Link], reloadable: bool = False) -> list[Link]:
        """Declares the module's inputs, and returns them as its own links."""
        ports = [
            Link(module.unique(f"s{number}"), link.lanes, link.bits) for number, link in enumerate(sources)
        ]
        if reloadable:
            module.ports.append(f"input  {_PACKAGE}::load_t load_i")
        module.ports += [line for port in ports for line in port.declarations(incoming=True)]
        return ports

    @classmethod
    def end(cls, name: str, module: Module, sources: list[Link], result: Link) -> Unit:
        port = Link("m", result.lanes, result.bits)
        module.ports += port.declarations(incoming=False)
        module.connect(result, port)
        return cls(module, [link.name for link in sources], Link(name, result.lanes, result.bits))


def port_of(name: str, link: Link) -> Link:
    """AXI-Stream data is a whole number of bytes."""
    return Link(name, -(-link.width // 8), 8)


class End(NamedTuple):
    """A stream that enters or leaves the design."""

    link: Link
    beats: int
    """In a frame. On the way out, `tlast` marks the last."""


def by_port(prefix: str, ends: list[Item]) -> dict[str, Item]:
    """A lone stream's port is `s_axis` or `m_axis`. Several are numbered, as in `s_axis_0`."""
    return {prefix if len(ends) == 1 else f"{prefix}_{number}": end for number, end in enumerate(ends)}


@dataclass
class Ends:
    sources: dict[str, End]
    sinks: dict[str, End]

    @classmethod
    def of(cls, sources: list[End], sinks: list[End]) -> Ends:
        return cls(by_port(SOURCE, sources), by_port(SINK, sinks))


def _streams(ends: dict[str, End]) -> list[Stream]:
    return [Stream(name=port, bits=port_of(port, end.link).width, last=True) for port, end in ends.items()]


def write_design(
    folder: Path,
    name: str,
    ends: Ends,
    units: list[Unit],
    *,
    extra_sources: Mapping[str, str] | None = None,
    table_words: int | None = None,
    signature: int = 0,
    lut_before_carry: bool = True,
) -> Design:
    """`extra_sources` are further files by name, in compilation order; only .sv and .v are compiled.

    With `table_words`, AXI-Lite can write so many words of tables, and every read gives `signature`.
    """
    address_bits = 0 if table_words is None else max(1, table_words - 1).bit_length() + 2
    parts = {unit.output.name: unit.module for unit in units}
    streams = {unit.output.name: unit.streamed for unit in units if unit.streamed is not None}
    if streams:
        parts[_READERS], image = weight_streams.readers(f"{name}_{_READERS}", streams)
    design = Design(
        folder=folder,
        top=name,
        sources=_streams(ends.sources),
        sinks=_streams(ends.sinks),
        probes=[Stream(name=unit.output.name, bits=unit.output.width) for unit in units],
        lite_address_bits=address_bits,
        dram_ports=weight_streams.PORTS if streams else [],
        interrupt=bool(streams),
        parts={label: part.name for label, part in parts.items()},
    )
    top = _top_module(design, ends, units, signature, parts.get(_READERS))
    constants = {"gw_dataflow_config_pkg": {"LUT_BEFORE_CARRY": lut_before_carry}}
    design = write_sources(design, [*parts.values(), top], constants=constants, extra=extra_sources)
    if streams:
        image.tofile(folder / weight_streams.IMAGE)
    return design


def _top_module(
    design: Design, ends: Ends, units: list[Unit], signature: int, fetcher: Module | None
) -> Module:
    top = Module.top_of(design, "The whole design. README.md describes its ports.")
    address_bits = design.lite_address_bits
    loading = _add_loader(top, address_bits, signature) if address_bits else {}

    readers = Counter(link for unit in units for link in unit.inputs)
    readers.update(end.link.name for end in ends.sinks.values())
    branches: dict[str, list[Link]] = {}

    def declare(link: Link) -> Link:
        top.link(link.name, link.lanes, link.bits)
        branches[link.name] = _fork(top, link, readers[link.name]) if readers[link.name] > 1 else [link]
        return link

    for port, (source, _) in ends.sources.items():
        incoming = port_of(port, source)
        top.connect(incoming, declare(source), f"{incoming.data}[{source.width - 1}:0]")
    streams: dict[str, str] = {}
    for unit in units:
        ports = CLOCKED | loading | declare(unit.output).as_port("m")
        for number, link in enumerate(unit.inputs):
            ports |= branches[link].pop().as_port(f"s{number}")
        if unit.streamed is not None:
            stream = weight_streams.stream_link(unit.output.name)
            wires = top.link(stream.name, stream.lanes, stream.bits).as_port(stream.name)
            ports, streams = ports | wires, streams | wires
        top.instance(unit.module.name, {}, ports)
    if fetcher:
        top.parameters.append("parameter logic [31:0] DRAM_BASE = 0")
        top.instance(
            fetcher.name, {}, CLOCKED | {"base_i": "DRAM_BASE"} | streams | by_name(weight_streams.PINS)
        )
    for port, end in ends.sinks.items():
        _add_sink(top, port, branches[end.link.name].pop(), end.beats)
    return top


def _add_sink(top: Module, port: str, link: Link, beats: int) -> None:
    outgoing = port_of(port, link)
    top.connect(link, outgoing, f"{outgoing.width}'({link.data})")
    counting = {
        "step_i": f"{outgoing.valid} && {outgoing.ready}",
        "value_o": "",
        "next_o": "",
        "last_o": f"{port}_tlast",
    }
    top.instance("gw_counter", {"COUNT": beats}, CLOCKED | counting)


def _fork(top: Module, link: Link, count: int) -> list[Link]:
    copies = [top.link(f"{link.name}_copy{number}", link.lanes, link.bits) for number in range(count)]
    top.lines += [f"assign {copy.data} = {link.data};" for copy in copies]
    ports = {
        "m_valid_o": joined([copy.valid for copy in copies]),
        "m_ready_i": joined([copy.ready for copy in copies]),
    }
    top.instance(
        "gw_fork", {"OUTPUTS": count}, CLOCKED | {"s_valid_i": link.valid, "s_ready_o": link.ready} | ports
    )
    return copies


def _add_loader(top: Module, address_bits: int, signature: int) -> dict[str, str]:
    top.lines.append(f"{_PACKAGE}::load_t load;")
    address = top.signal("load_address", address_bits - 2)
    top.lines.append(f"assign load.address = $bits(load.address)'({address});")
    ports = by_name(lite_pins(address_bits))
    ports |= {"write_o": "load.valid", "write_address_o": address, "write_data_o": "load.data"}
    # Every read names the tables' layout, so that a host can check that its writes belong to this design.
    ports |= {"read_address_o": "", "read_data_i": f"32'h{signature:x}"}
    top.instance("gw_axil_bus", {"ADDRESS_BITS": address_bits}, CLOCKED | ports)
    return {"load_i": "load"}
