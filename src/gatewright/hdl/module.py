"""Writing the SystemVerilog that joins kernels: modules, streams, instances and tables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.design import Design
from gatewright.hdl.pins import by_name, design_pins

Bits = NDArray[np.uint8]
"""One bit an element, least significant first."""

CLOCKED = {"clk": "clk", "rst_n": "rst_n"}
SPDX = "SPDX-License-Identifier: Apache-2.0"
_LITERAL_BITS = 4096


def to_bits(values: NDArray, width: int) -> Bits:
    """Two's complement bits of [..., n] integers, as [..., n * width]."""
    if values.dtype == object:
        return (values[..., None] >> np.arange(width) & 1).astype(np.uint8).reshape(*values.shape[:-1], -1)
    spread = np.asarray(values, "<i8", order="C")[..., None].view(np.uint8)
    return np.unpackbits(spread, axis=-1, count=width, bitorder="little").reshape(*values.shape[:-1], -1)


def literal(bits: Bits) -> str:
    """A constant of any length, in pieces that every tool accepts."""
    flat = bits.ravel()
    pieces = [flat[start : start + _LITERAL_BITS] for start in range(0, len(flat), _LITERAL_BITS)]
    numbers = [
        f"{len(p)}'h{int.from_bytes(np.packbits(p, bitorder='little').tobytes(), 'little'):x}" for p in pieces
    ]
    # A balanced tree, because tools fold a flat concatenation in quadratic time.
    while len(numbers) > 1:
        numbers = ["{" + ",\n".join(reversed(numbers[i : i + 4])) + "}" for i in range(0, len(numbers), 4)]
    return numbers[0]


@dataclass(frozen=True)
class Link:
    """A stream: the signals `<name>_tdata`, `_tvalid` and `_tready`."""

    name: str
    lanes: int
    bits: int

    @property
    def width(self) -> int:
        return self.lanes * self.bits

    @property
    def data(self) -> str:
        return f"{self.name}_tdata"

    @property
    def valid(self) -> str:
        return f"{self.name}_tvalid"

    @property
    def ready(self) -> str:
        return f"{self.name}_tready"

    def as_source(self) -> dict[str, str]:
        return {"s_data_i": self.data, "s_valid_i": self.valid, "s_ready_o": self.ready}

    def as_sink(self) -> dict[str, str]:
        return {"m_data_o": self.data, "m_valid_o": self.valid, "m_ready_i": self.ready}

    def as_port(self, name: str) -> dict[str, str]:
        return {f"{name}_tdata": self.data, f"{name}_tvalid": self.valid, f"{name}_tready": self.ready}

    def declarations(self, incoming: bool) -> list[str]:
        along, against = ("input ", "output") if incoming else ("output", "input ")
        return [
            f"{along} logic [{self.width - 1}:0] {self.data}",
            f"{along} logic {self.valid}",
            f"{against} logic {self.ready}",
        ]


def joined(names: list[str]) -> str:
    """A concatenation with the first name lowest."""
    return "{" + ", ".join(reversed(names)) + "}"


def own_part(signal: str, width: int) -> str:
    """The slice of `signal` that belongs to each of an instance's copies."""
    return f"{signal}[i*{width}+:{width}]"


@dataclass
class Module:
    name: str
    summary: str
    ports: list[str] = field(default_factory=lambda: ["input  logic clk", "input  logic rst_n"])
    lines: list[str] = field(default_factory=list)
    helpers: dict[str, str] = field(default_factory=dict)
    """The text of generated modules that it instantiates, by name."""
    uses: set[str] = field(default_factory=set)
    parameters: list[str] = field(default_factory=list)
    keep_hierarchy: bool = False
    """Whether synthesis maps it once, however many instances it has."""
    _names: set[str] = field(default_factory=set)

    @classmethod
    def top_of(cls, design: Design, summary: str) -> Module:
        """An empty top level, with `design`'s name and ports."""
        ports = ["input logic clk", *(pin.declaration() for pin in design_pins(design))]
        return cls(design.top, summary, ports=ports)

    @classmethod
    def wrapping(
        cls, design: Design, core: str, parameters: Mapping[str, Any], ports: Mapping[str, str] | None = None
    ) -> Module:
        """A top level that only sets `core`'s parameters. `ports` adds to the connections by name."""
        top = cls.top_of(design, f"{core} with this design's parameters.")
        top.instance(core, dict(parameters), CLOCKED | by_name(design_pins(design)) | dict(ports or {}))
        return top

    def unique(self, hint: str) -> str:
        """A name that nothing in the module has yet: `hint`, perhaps with a number."""
        name, number = hint, 0
        while name in self._names:
            number += 1
            name = f"{hint}{number}"
        self._names.add(name)
        return name

    def signal(self, hint: str, width: int = 1) -> str:
        name = self.unique(hint)
        self.lines.append(f"logic [{width - 1}:0] {name};")
        return name

    def link(self, hint: str, lanes: int, bits: int) -> Link:
        link = Link(self.unique(hint), lanes, bits)
        self.lines += [f"logic [{link.width - 1}:0] {link.data};", f"logic {link.valid}, {link.ready};"]
        return link

    def connect(self, source: Link, sink: Link, data: str | None = None) -> None:
        self.lines += [
            f"assign {sink.data} = {data or source.data};",
            f"assign {sink.valid} = {source.valid};",
            f"assign {source.ready} = {sink.ready};",
        ]

    def instance(
        self, module: str, parameters: dict[str, Any], ports: dict[str, str], copies: int = 0
    ) -> None:
        """With `copies`, so many instances, whose ports may use the index `i`."""
        self.uses.add(module)
        name = self.unique(f"u_{module.removeprefix('gw_')}")
        given = ", ".join(f".{key}({_parameter(value)})" for key, value in parameters.items())
        wired = ", ".join(f".{port}({signal})" for port, signal in ports.items())
        text = f"{module} {f'#({given}) ' if given else ''}{name} (\n    {wired}\n  );"
        self.lines.append(
            f"for (genvar i = 0; i < {copies}; i++) begin : g{name[1:]}\n  {text}\n  end" if copies else text
        )

    def stage(self, module: str, parameters: dict[str, Any], source: Link, lanes: int) -> Link:
        """Adds an instance from one stream to another, and returns the second."""
        sink = self.link(module.removeprefix("gw_"), lanes, source.bits)
        self.instance(module, parameters, CLOCKED | source.as_source() | sink.as_sink())
        return sink

    def text(self) -> str:
        ports = ",\n".join(f"    {port}" for port in self.ports)
        body = "".join(f"  {line}\n" for line in self.lines)
        parameters = f"#({', '.join(self.parameters)}) " if self.parameters else ""
        attribute = "(* keep_hierarchy *)\n" if self.keep_hierarchy else ""
        header = f"// {SPDX}\n// {self.summary}\n{attribute}"
        return f"{header}module {self.name} {parameters}(\n{ports}\n);\n{body}endmodule\n"


def package_text(name: str, summary: str, constants: Mapping[str, int | bool]) -> str:
    lines = [
        f"  localparam {'bit' if isinstance(value, bool) else 'int'} {constant} = {_parameter(value)};\n"
        for constant, value in constants.items()
    ]
    return f"// {SPDX}\n// {summary}\npackage {name};\n{''.join(lines)}endpackage\n"


def _parameter(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return literal(value)
    if isinstance(value, bool | np.bool_):
        return f"1'b{int(value)}"
    if isinstance(value, str) or -(2**31) <= value < 2**31:
        return str(value)
    return f"{'-' if value < 0 else ''}64'sd{abs(value)}"
