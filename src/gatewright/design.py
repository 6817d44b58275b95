"""A design: the folder of RTL that every maker hands to simulation and synthesis."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

MANIFEST = "design.json"


class Stream(BaseModel):
    """An AXI-Stream of the top module: `<name>_tdata`, `_tvalid`, `_tready` and perhaps `_tlast`."""

    name: str
    bits: int
    last: bool = False


class Design(BaseModel):
    """RTL files and the ports of their top module, whose clock is `clk` and synchronous reset `rst_n`."""

    format: Literal[1] = 1
    folder: Path = Field(exclude=True)
    top: str
    files: list[str]
    """Sources in compilation order, relative to `folder`, as are the names of memory images."""
    sources: list[Stream] = []
    sinks: list[Stream] = []
    probes: list[Stream] = []
    """Streams declared inside the top module, in dataflow order, that locate a mismatch or a deadlock."""
    lite_address_bits: int = 0
    """Width of the addresses of the 32-bit AXI-Lite port `s_axil_*`; 0 where there is none."""
    parts: dict[str, str] = {}
    """Label to module, for the parameterless modules under the top that are synthesised apart."""

    def save(self) -> None:
        (self.folder / MANIFEST).write_text(self.model_dump_json(indent=1) + "\n")

    @classmethod
    def load(cls, folder: Path) -> Design:
        return cls(folder=Path(folder), **json.loads((Path(folder) / MANIFEST).read_text()))
