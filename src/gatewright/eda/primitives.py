"""Yosys's models of the Xilinx primitives, for RTL and netlists that instantiate them."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from gatewright.design import Design
from gatewright.eda.tools import Tool, tool
from gatewright.errors import GatewrightError

# Every primitive's name is upper case, so designs without such an instance never need Yosys's library.
_INSTANCE = re.compile(rb"\b([A-Z][A-Z0-9_]{2,15})\s+(?:#\s*\(|(?:\w+|\\\S+)\s*\(\s*\.)")
_MODULE = re.compile(r"^module\s+(\w+)\b.*?^endmodule", re.MULTILINE | re.DOTALL)
_SPECIFY = re.compile(r"`ifdef YOSYS.*?`endif|\bspecify\b.*?\bendspecify\b|\(\* .*? ?\*\)", re.DOTALL)


@cache
def _library(yosys: Tool) -> dict[str, str]:
    folder = Path(yosys.path).resolve().parent
    for share in (folder.parent / "share/yosys", folder / "share"):
        if (path := share / "xilinx/cells_sim.v").is_file():
            return {match[1]: match[0] for match in _MODULE.finditer(path.read_text())}
    raise GatewrightError(f"{yosys.path} lacks share/yosys/xilinx/cells_sim.v. Install Yosys whole.")


def primitive_models(design: Design) -> dict[str, str]:
    """Name to Verilog model, without timing, of each primitive that `design` uses but does not define."""
    text = b"\n".join(path.read_bytes() for path in design.paths())
    names = {name.decode() for name in _INSTANCE.findall(text)}
    names -= {name.decode() for name in re.findall(rb"module\s+(\w+)", text)}
    library = _library(tool("yosys")) if names else {}
    return {name: _SPECIFY.sub("", library[name]) + "\n" for name in sorted(names & library.keys())}
