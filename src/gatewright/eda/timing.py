"""The longest logic path of a netlist, by Yosys's `sta`: cell delays and set-up times, without routing."""

from __future__ import annotations

import re
from pathlib import Path

from gatewright.eda.cache import cached_folder
from gatewright.eda.elaborate import run_yosys
from gatewright.eda.tools import tool
from gatewright.files import digest, write_text
from gatewright.targets.family import Arcs, Family, Recipe

# Contents change no delay, but `sta` would derive a cell type for each, which takes most of its time.
_CONTENTS = re.compile(r"\n    parameter (?:signed )?\\(?:INIT|LUT|SRVAL)\w* .*")
_STEP = re.compile(r"^ +\d+ +(\S+?)(?: \[\d+\])? \((.*)\)$", re.MULTILINE)
_BYTES_PER_CPU_SECOND = 200_000  # a tenth of the usual pace


def _timing_model(cell: str, arcs: Arcs) -> str:
    ports = f"input {', '.join([*arcs.starts, *arcs.sampled])}, output {', '.join(arcs.ends)}"
    delays = "".join(
        f"({start} => {end}) = {arcs.picoseconds};\n" for start in arcs.starts for end in arcs.ends
    )
    setups = "".join(f"$setup({pin}, posedge {arcs.starts[0]}, 0);\n" for pin in arcs.sampled)
    return f"module {cell}({ports});\nspecify\n{delays}{setups}endspecify\nendmodule\n"


def flatten_commands(recipe: Recipe, top: str) -> list[str]:
    """Read netlist.il and leave `top` flat."""
    return [
        recipe.library,
        "read_rtlil netlist.il",
        "setattr -mod -unset keep_hierarchy",
        "setattr -unset keep_hierarchy",
        f"flatten -noscopeinfo {top}",
    ]


def longest_path(netlist: str, top: str, family: Family, workdir: Path) -> tuple[float, str]:
    """The delay in nanoseconds, and the path's two ends."""
    netlist = _CONTENTS.sub("", netlist)
    for cell in family.arcs:  # their timing models take no parameters
        netlist = re.sub(rf"(\n  cell \\{cell} .*)(?:\n    parameter .*)*", r"\1", netlist)
    models = "".join(_timing_model(cell, arcs) for cell, arcs in family.arcs.items())
    commands = [
        *flatten_commands(family.recipe, top),
        "read_verilog -lib -specify -overwrite arcs.v",
        f"splitnets -ports {top}",
        f"tee -o timing.txt sta {top}",
    ]

    def make(folder: Path) -> None:
        (folder / "netlist.il").write_text(netlist)
        (folder / "arcs.v").write_text(models)
        task = f"time {top} (it never ends on a combinational loop, such as from ready to valid and back)"
        run_yosys(commands, task, folder, cpu_seconds=20 + len(netlist) // _BYTES_PER_CPU_SECOND)
        (folder / "netlist.il").unlink()

    folder = cached_folder("timing", digest(tool("yosys").version, *commands, models, netlist), make)
    report = (folder / "timing.txt").read_text()
    write_text(workdir / "timing.txt", report)
    return _read_report(report)


def _read_report(report: str) -> tuple[float, str]:
    latest = re.search(r"Latest arrival time in .* is (\d+):\n((?:.+\n)+)", report)
    if latest is None:
        return 0.0, "no logic"
    picoseconds, listing = latest.groups()
    steps = _STEP.findall(listing)  # from the end back to a primary input, which may be the clock
    first_name, _ = steps[-1]
    start = steps[-2] if first_name.lstrip("\\") == "clk" else steps[-1]
    wire = re.search(r"^ {11}(.*)$", listing, re.MULTILINE)
    end = (wire[1], "output") if wire and "<primary output>" in listing else steps[0]
    return int(picoseconds) / 1000, f"{_readable(*start)} to {_readable(*end)}"


def _readable(name: str, detail: str) -> str:
    name = re.sub(r"\$flatten|\\", "", name).removesuffix(detail.split(".")[0])
    return f"{name.split('$')[0].rstrip('._') or name} ({detail.strip('<>')})"
