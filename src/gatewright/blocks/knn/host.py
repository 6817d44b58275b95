"""The host's side of a search: registers, a command, and the check of the RTL against the model."""

from dataclasses import astuple, dataclass
from enum import IntFlag
from pathlib import Path

import numpy as np

from gatewright.blocks.knn.memory import MemoryMap, memory_image, plan_memory, read_results, require_tree
from gatewright.blocks.knn.reference import Integers, Neighbours, build_octree, search
from gatewright.blocks.knn.settings import Settings, Shape
from gatewright.design import Design
from gatewright.eda.simulate import Dram, Read, Run, Simulator, WaitInterrupt, Write, build_simulator
from gatewright.eda.stimulus import Operation
from gatewright.errors import GatewrightError

COMMAND, STATUS, BUILD_CYCLES, SEARCH_CYCLES, FIRST_SETTING = range(0, 20, 4)
BUILD, SEARCH, EXACT = 1, 2, 4
# A group whose queries need the whole cloud is answered from the caches, with nothing to see from outside.
_IDLE_LIMIT = 2_000_000


class Status(IntFlag):
    BUSY = 1
    REFUSED = 2
    HEAP_FULL = 4
    MEMORY_ERROR = 8


@dataclass(frozen=True)
class Cost:
    build_cycles: int
    search_cycles: int
    read_bytes: int
    written_bytes: int
    bursts: int
    candidates: float
    """The mean number of points that a query is measured against; in exact mode, in the first sweep."""


def setup(shape: Shape, settings: Settings, plan: MemoryMap, points: int, queries: int) -> list[Operation]:
    """A write to every register of a setting."""
    used = {name: getattr(settings, name) or limit for name, limit in shape}
    for name, limit in shape:
        if used[name] > limit:
            raise GatewrightError(f"The design has {limit} {name}, so a search cannot use {used[name]}.")
    values = [points, queries, *astuple(plan), settings.k, settings.leaf_points, settings.chosen_reach]
    values += [settings.group_size, settings.span, settings.chunk_lines, settings.burst_words]
    values += [int(settings.cached), used["branches"], used["channels"]]
    return [Write(FIRST_SETTING + 4 * number, value) for number, value in enumerate(values)]


def command(bits: int) -> list[Operation]:
    """Start a command, wait for its end, and read the status and the cycles of building and searching."""
    return [Write(COMMAND, bits), WaitInterrupt(), Read(STATUS), Read(BUILD_CYCLES), Read(SEARCH_CYCLES)]


@dataclass(frozen=True)
class Rig:
    simulator: Simulator
    shape: Shape

    @classmethod
    def load(cls, rtl: Path, workdir: Path, shape: Shape, jobs: int = 1) -> "Rig":
        return cls(build_simulator(Design.load(rtl), workdir, jobs=jobs), shape)

    def run(self, points: Integers, queries: Integers, settings: Settings) -> tuple[Neighbours, Cost]:
        """The RTL's neighbours. They and its tree equal the model's, with and without random stalls."""
        tree = build_octree(points, settings.leaf_points)
        expected, candidates = search(tree, queries, settings)
        plan = plan_memory(tree, len(queries), settings.k)
        dram = Dram(memory_image(plan, points, queries))
        program = setup(self.shape, settings, plan, len(points), len(queries))
        program += command(BUILD | SEARCH | EXACT * settings.exact)
        for stall_seed in (1, None):
            run = self.simulator.run(lite=program, dram=dram, stall_seed=stall_seed, idle_limit=_IDLE_LIMIT)
            if status := Status(run.reads[0]):
                raise GatewrightError(f"The search's RTL ended with the status {status.name}.")
            require_tree(run.memory, plan, tree)
            found = read_results(run.memory, plan, len(queries), settings.k)
            _require_equal(found, expected, "with stalls" if stall_seed else "without stalls")
        return found, _cost(run, candidates)


def _cost(run: Run, candidates: float) -> Cost:
    read, written, bursts, _ = map(sum, zip(*map(astuple, run.traffic.values()), strict=True))
    return Cost(run.reads[1], run.reads[2], read, written, bursts, candidates)


def _require_equal(found: Neighbours, expected: Neighbours, how: str) -> None:
    differs = (found.indices != expected.indices) | (found.squared_distances != expected.squared_distances)
    if len(wrong := np.flatnonzero(differs.any(axis=1))):
        raise GatewrightError(
            f"The search's RTL, {how}, differs from its model for {len(wrong)} of {len(differs)} queries. "
            f"Query {wrong[0]} got the points {found.indices[wrong[0]]}, not {expected.indices[wrong[0]]}."
        )
