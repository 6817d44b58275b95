"""Synthesise a design with Yosys: each part apart, in parallel, and only if it has changed."""

from __future__ import annotations

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gatewright.design import Design
from gatewright.eda.cache import cached_folder
from gatewright.eda.elaborate import ROOT, elaborate, run_yosys, without_source_notes
from gatewright.eda.primitives import primitive_models
from gatewright.eda.timing import longest_path
from gatewright.eda.tools import tool
from gatewright.errors import GatewrightError
from gatewright.files import digest
from gatewright.records import Record
from gatewright.targets.devices import Device, Resources
from gatewright.targets.family import CHECK_LOG, Recipe, load_family

REMAINDER = "top"
"""The label of the top module's own logic."""

_MODULE_OR_CELL = re.compile(r"\n(module|  cell) \\?(\S+)")


class Synthesis(Record):
    device: str
    total: Resources
    parts: dict[str, Resources]
    """By label, all instances together, and the top module's own logic as `top`."""
    cells: dict[str, int]
    logic_ns: float | None = None
    critical_path: str | None = None


def synthesise(
    design: Design, device: Device, workdir: Path, *, jobs: int = 2, timing: bool = True
) -> Synthesis:
    """Count `design`'s resources. With `timing`, its longest path is listed in `workdir`/timing.txt."""
    family = load_family(device.family)
    netlist = stitched_netlist(design, device, jobs=jobs)
    cells = _cells_by_part(netlist, design)
    labels = {module: label for label, module in design.parts.items()}
    parts: dict[str, Resources] = {}
    for module, used in cells.items():
        label = labels.get(module, REMAINDER)
        parts[label] = parts.get(label, Resources()) + family.recipe.count(used)
    logic_ns, path = longest_path(netlist, design.top, family, Path(workdir)) if timing else (None, None)
    return Synthesis(
        device=device.name,
        total=sum(parts.values(), Resources()),
        parts=parts,
        cells=dict(sorted(sum(cells.values(), Counter[str]()).items())),
        logic_ns=logic_ns,
        critical_path=path,
    )


def stitched_netlist(design: Design, device: Device, *, jobs: int, map_memories: bool = True) -> str:
    """The RTLIL of all the parts and the top, each under its own name."""
    if len(set(design.parts.values())) < len(design.parts):
        raise GatewrightError(f"{design.top} lists one module under two labels. Give each module one label.")
    recipe = load_family(device.family).recipe
    modules = list(dict.fromkeys([*design.parts.values(), design.top]))
    primitives = primitive_models(design)
    with ThreadPoolExecutor(jobs) as pool:
        elaborated = pool.map(lambda module: elaborate(design, module, primitives), modules)
        sources = dict(zip(modules, elaborated, strict=True))
        # The largest start first, so that no core is left waiting for one at the end.
        netlists = {
            module: pool.submit(_synthesise_part, module, sources[module], recipe, map_memories)
            for module in sorted(modules, key=lambda module: -sources[module].count("\n"))
        }
        return "".join(netlists[module].result() for module in sorted(modules))


def _synthesise_part(module: str, source: str, recipe: Recipe, map_memories: bool) -> str:
    read = [recipe.library, "read_rtlil part.il", f"hierarchy -check -top {ROOT}"]
    commands = [
        *recipe.steps(ROOT, map_memories),
        f"select {ROOT}*",
        "delete t:$scopeinfo",
        "rename -wire t:*LUT* %n",  # so that a path's ends are named after their registers
        "opt_clean -purge",
        "write_rtlil -selected netlist.il",
    ]

    def make(folder: Path) -> None:
        (folder / "part.il").write_text(source)
        run_yosys([*read, *commands], f"synthesise {module}", folder)
        netlist, fallback = folder / "netlist.il", recipe.fallback
        undriven = "has no driver" in (folder / CHECK_LOG).read_text()
        if undriven and fallback and fallback.symptom in netlist.read_text():
            run_yosys([*read, *fallback.commands, *commands], f"synthesise {module}", folder)
        netlist.write_text(without_source_notes(netlist.read_text()))
        (folder / "part.il").unlink()

    key = digest(tool("yosys").version, *read, *commands, repr(recipe.fallback), source)
    netlist = cached_folder("synthesis", key, make) / "netlist.il"
    return netlist.read_text().replace(f" \\{ROOT}", f" \\{module}")


def _cells_by_part(netlist: str, design: Design) -> dict[str, Counter[str]]:
    """The library cells of each part and of the top, over all of their instances."""
    contents: dict[str, Counter[str]] = {}
    for keyword, name in _MODULE_OR_CELL.findall(netlist):
        if keyword == "module":
            current = contents[name] = Counter()
        else:
            current[name] += 1
    cells: dict[str, Counter[str]] = {module: Counter() for module in [*design.parts.values(), design.top]}

    def visit(module: str, copies: int, owner: str) -> None:
        for kind, number in contents[module].items():
            if kind in contents:
                visit(kind, copies * number, kind if kind in cells else owner)
            else:
                cells[owner][kind] += copies * number

    visit(design.top, 1, design.top)
    return cells
