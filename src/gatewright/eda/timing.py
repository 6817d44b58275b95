"""The longest logic path of a netlist, by Yosys's `sta`: cell delays and set-up times, without routing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from gatewright.eda.cache import cached_folder
from gatewright.eda.elaborate import run_yosys
from gatewright.eda.tools import tool
from gatewright.files import digest, write_text
from gatewright.targets.families import Recipe

# Contents change no delay, but `sta` would derive a cell type for each, which takes most of its time.
_CONTENTS = re.compile(r"\n    parameter (?:signed )?\\(?:INIT|LUT|SRVAL)\w* .*")
_STEP = re.compile(r"^ +\d+ +(\S+?)(?: \[\d+\])? \((.*)\)$", re.MULTILINE)
_BYTES_PER_CPU_SECOND = 200_000  # a tenth of the usual pace


def _model(
    cell: str, inputs: list[str], outputs: list[str], picoseconds: int, ends: Sequence[str] = ()
) -> str:
    ports = f"input {', '.join([*inputs, *ends])}, output {', '.join(outputs)}"
    arcs = "".join(f"({start} => {end}) = {picoseconds};\n" for start in inputs for end in outputs)
    arcs += "".join(f"$setup({end}, posedge {inputs[0]}, 0);\n" for end in ends)
    return f"module {cell}({ports});\nspecify\n{arcs}endspecify\nendmodule\n"


def _pins(prefixes: str, count: int) -> list[str]:
    return [f"{prefix}{index}" for prefix in prefixes.split() for index in range(count)]


# Yosys has no delays for the ECP5's multiplier and block RAM, and its flip-flop passes even a synchronous
# reset straight to Q, which makes loops. These delays are nextpnr's, at speed grade 6.
_ECP5_ARCS = (
    _model("MULT18X18D", _pins("A B", 18), _pins("P", 36), 3930)
    + _model("DP16KD", ["CLKA", "CLKB"], _pins("DOA DOB", 18), 5610)
    + _model("TRELLIS_FF", ["CLK"], ["Q"], 520, ["DI", "CE", "LSR"])
)
_ECP5_PARAMETERS = re.compile(r"(\n  cell \\(?:MULT18X18D|DP16KD|TRELLIS_FF) .*)(?:\n    parameter .*)*")


def flatten_commands(recipe: Recipe, top: str) -> list[str]:
    """Read netlist.il and leave `top` flat."""
    return [
        recipe.library,
        "read_rtlil netlist.il",
        "setattr -mod -unset keep_hierarchy",
        "setattr -unset keep_hierarchy",
        f"flatten -noscopeinfo {top}",
    ]


def longest_path(netlist: str, top: str, recipe: Recipe, workdir: Path) -> tuple[float, str]:
    """The delay in nanoseconds, and the path's two ends."""
    netlist = _ECP5_PARAMETERS.sub(r"\1", _CONTENTS.sub("", netlist))
    commands = [
        *flatten_commands(recipe, top),
        "read_verilog -lib -specify -overwrite arcs.v",
        f"splitnets -ports {top}",
        f"tee -o timing.txt sta {top}",
    ]

    def make(folder: Path) -> None:
        (folder / "netlist.il").write_text(netlist)
        (folder / "arcs.v").write_text(_ECP5_ARCS)
        task = f"time {top} (it never ends on a combinational loop, such as from ready to valid and back)"
        run_yosys(commands, task, folder, cpu_seconds=20 + len(netlist) // _BYTES_PER_CPU_SECOND)
        (folder / "netlist.il").unlink()

    folder = cached_folder("timing", digest(tool("yosys").version, *commands, _ECP5_ARCS, netlist), make)
    report = (folder / "timing.txt").read_text()
    write_text(workdir / "timing.txt", report)
    latest = re.search(r"Latest arrival time in .* is (\d+):\n((?:.+\n)+)", report)
    if latest is None:
        return 0.0, "no logic"
    steps = _STEP.findall(latest[2])  # from the end back to a primary input, which may be the clock
    start = steps[-2] if steps[-1][0].lstrip("\\") == "clk" else steps[-1]
    wire = re.search(r"^ {11}(.*)$", latest[2], re.MULTILINE)
    is_output = "<primary output>" in latest[2]
    end = (wire[1], "output") if wire and is_output else steps[0]
    return int(latest[1]) / 1000, f"{_readable(*start)} to {_readable(*end)}"


def _readable(name: str, detail: str) -> str:
    name = re.sub(r"\$flatten|\\", "", name).removesuffix(detail.split(".")[0])
    return f"{name.split('$')[0].rstrip('._') or name} ({detail.strip('<>')})"
