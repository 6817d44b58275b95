"""A design: the folder of RTL that every maker hands to simulation and synthesis."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from gatewright.errors import GatewrightError

MANIFEST = "design.json"


class Stream(BaseModel):
    """An AXI-Stream of the top module: `<name>_tdata`, `_tvalid`, `_tready` and perhaps `_tlast`."""

    name: str
    bits: int
    last: bool = False


class DramPort(BaseModel):
    """An AXI4 manager port of the top module, with 32-bit byte addresses and no IDs.

    It reads by `<name>_ar{addr,len,size,burst,valid,ready}` and `_r{data,resp,last,valid,ready}`, and writes
    by `_aw{addr,len,size,burst,valid,ready}`, `_w{data,strb,last,valid,ready}` and `_b{resp,valid,ready}`.
    """

    name: str
    bits: Literal[8, 16, 32, 64, 128, 256, 512, 1024] = 64
    reads: bool = True
    writes: bool = True


class Design(BaseModel):
    """RTL files and the ports of their top module, whose clock is `clk` and synchronous reset `rst_n`."""

    format: Literal[1] = 1
    folder: Path = Field(exclude=True)
    top: str
    files: list[str] = []
    """Sources in compilation order, relative to `folder`, as are the names of memory images."""
    sources: list[Stream] = []
    sinks: list[Stream] = []
    probes: list[Stream] = []
    """Streams declared inside the top module, in dataflow order, that locate a mismatch or a deadlock."""
    lite_address_bits: int = 0
    """Width of the addresses of the 32-bit AXI-Lite port `s_axil_*`; 0 where there is none."""
    dram_ports: list[DramPort] = Field(default=[], max_length=32)
    interrupt: bool = False
    """Whether the top module has the level output `irq`."""
    parts: dict[str, str] = {}
    """Label to module, for the parameterless modules under the top that are synthesised apart."""

    def paths(self) -> list[Path]:
        """The sources, all of which must exist."""
        paths = [self.folder.absolute() / name for name in self.files]
        for path in paths:
            if not path.is_file():
                raise GatewrightError(f"{self.top} lists the source {path}, which does not exist.")
        return paths

    def headers(self) -> list[Path]:
        """Files that the sources may `include."""
        return sorted(path for pattern in ("*.svh", "*.vh") for path in self.folder.absolute().rglob(pattern))

    def save(self) -> None:
        (self.folder / MANIFEST).write_text(self.model_dump_json(indent=1) + "\n")

    @classmethod
    def load(cls, folder: Path) -> Design:
        return cls(folder=Path(folder), **json.loads((Path(folder) / MANIFEST).read_text()))
