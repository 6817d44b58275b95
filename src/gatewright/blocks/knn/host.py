"""The host's side of a search: registers, a command, and the check of the RTL against the model."""

from dataclasses import asdict, dataclass
from pathlib import Path

from gatewright.blocks.knn.design import REGISTERS
from gatewright.blocks.knn.memory import MemoryMap, memory_image, plan_memory, read_results, require_tree
from gatewright.blocks.knn.reference import Integers, Neighbours, build_octree, search
from gatewright.blocks.knn.settings import Settings, Shape
from gatewright.design import Design
from gatewright.eda.simulate import Dram, Read, Simulator, WaitInterrupt, Write, build_simulator
from gatewright.eda.stimulus import Operation
from gatewright.eda.verify import Mismatch, require_equal, verify

BUILD, SEARCH, EXACT = (REGISTERS[f"COMMAND_{flag}"] for flag in ("BUILD", "SEARCH", "EXACT"))
# A group whose queries need the whole cloud is answered from the caches, with nothing to see from outside.
_IDLE_LIMIT = 2_000_000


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
    values = {"points": points, "queries": queries} | asdict(plan) | settings.as_used(shape)
    del values["exact"]  # a part of the command
    return [Write(REGISTERS[name.upper()], int(value)) for name, value in values.items()]


def command(bits: int) -> list[Operation]:
    """Start a command, wait for its end, and read the status and the cycles of building and searching."""
    reads = [Read(REGISTERS[name]) for name in ("STATUS", "BUILD_CYCLES", "SEARCH_CYCLES")]
    return [Write(REGISTERS["COMMAND"], bits), WaitInterrupt(), *reads]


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
        program += command(BUILD | SEARCH | (EXACT if settings.exact else 0))

        def check(stall_seed: int | None) -> tuple[Neighbours, Cost]:
            run = self.simulator.run(lite=program, dram=dram, stall_seed=stall_seed, idle_limit=_IDLE_LIMIT)
            status, build_cycles, search_cycles = run.reads
            if status:
                raise Mismatch(f"it ended with the status {status:#x}")
            require_tree(run.memory, plan, tree)
            found = read_results(run.memory, plan, len(queries), settings.k)
            axes = ("query", "rank")
            require_equal(found.indices, expected.indices, "the index", axes)
            require_equal(found.squared_distances, expected.squared_distances, "the squared distance", axes)
            ports = run.traffic.values()
            return found, Cost(
                build_cycles,
                search_cycles,
                read_bytes=sum(port.read_bytes for port in ports),
                written_bytes=sum(port.written_bytes for port in ports),
                bursts=sum(port.bursts for port in ports),
                candidates=candidates,
            )

        return verify(check)
