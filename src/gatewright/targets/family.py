"""What Gatewright must know of a family of FPGAs.

To add one, write targets/NAME.py with a `FAMILY`, and add NAME to `devices.FamilyName`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, get_args

from gatewright.errors import GatewrightError
from gatewright.targets.devices import FamilyName, Resources

if TYPE_CHECKING:
    from gatewright.targets.fabric import Fabric

CHECK_LOG = "check.txt"


@dataclass(frozen=True)
class Fallback:
    """Commands to start again with, if synthesis left a signal undriven and the netlist has `symptom`."""

    symptom: str
    commands: tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    """How Yosys synthesises for a family, and what the resulting cells cost."""

    library: str
    """Reads the cells. It replaces the script's own first step, most of which parses cells never inferred."""
    script: str
    first_step: str
    insertions: Mapping[str, tuple[str, ...]]
    """Commands to run before steps of the script. The last such step is the one that maps memories."""
    costs: Mapping[str, Mapping[str, float]]
    """For each resource, the cell types that take it and how much."""
    fallback: Fallback | None = None

    def steps(self, top: str, map_memories: bool) -> list[str]:
        run, start, commands = f"{self.script} -top {top} -run", self.first_step, []
        for step, inserted in self.insertions.items():
            commands.append(f"{run} {start}:{step}")
            if step == list(self.insertions)[-1]:
                commands.append(f"tee -q -o {CHECK_LOG} check")
                if not map_memories:
                    return [*commands, "opt -fast -full", f"{run} fine:check"]
            commands += inserted
            start = step
        return [*commands, f"{run} {start}:check"]

    def count(self, cells: Mapping[str, int]) -> Resources:
        if unknown := sorted(set(cells).difference(*self.costs.values())):
            raise GatewrightError(
                f"Synthesis left cells whose cost is unknown: {', '.join(unknown)}. "
                "Describe that logic in plain RTL, or with the primitives that docs/internals/tools.md lists."
            )

        def total(resource: str) -> float:
            return round(sum(cost * cells.get(cell, 0) for cell, cost in self.costs[resource].items()), 6)

        whole = {resource: math.ceil(total(resource)) for resource in ("lut", "ff", "dsp")}
        return Resources(**whole, bram36=float(total("bram36")))


@dataclass(frozen=True)
class Arcs:
    """The delays of a cell that Yosys cannot time: one figure from each of `starts` to each of `ends`."""

    starts: list[str]
    ends: list[str]
    picoseconds: int
    sampled: list[str] = field(default_factory=list)
    """Inputs that end a path, at the edge of the clock that is the first of `starts`."""


@dataclass(frozen=True)
class Family:
    recipe: Recipe
    arcs: Mapping[str, Arcs] = field(default_factory=dict)
    """By cell type."""
    fabric: Fabric | None = None
    """What kernels cost. Without it, no network is built for the family."""
    engine_factors: Mapping[str, int] = field(default_factory=dict)
    """By resource, how many times as much the engine takes as on xc7."""
    nextpnr_sizes: Mapping[str, int] = field(default_factory=dict)
    """The LUTs of each part that can be routed, by nextpnr's name for it, smallest first."""
    xilinx_cells: bool = False
    """Whether it has the cells that Vivado and stock FINN take, and that netlists are simulated with."""
    luts_per_alm: int | None = None
    """Where the vendor counts logic in ALMs."""


def each(cells: str, cost: float) -> dict[str, float]:
    return dict.fromkeys(cells.split(), cost)


def load_family(name: FamilyName) -> Family:
    family: Family = import_module(f"gatewright.targets.{name}").FAMILY
    return family


def families() -> dict[str, Family]:
    return {name: load_family(name) for name in get_args(FamilyName)}
