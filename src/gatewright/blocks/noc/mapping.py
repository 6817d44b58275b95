"""Place a graph's partitions on cores."""

from __future__ import annotations

from dataclasses import dataclass

from gatewright.blocks.noc.graph import Graph
from gatewright.blocks.noc.topology import Topology
from gatewright.errors import GatewrightError

MAPPERS = ("round_robin", "ilp", "dp")


@dataclass(frozen=True)
class Placement:
    cores: tuple[int, ...]
    """The core of each partition."""
    seconds: float = 0.0
    gap: float | None = None


def place(graph: Graph, topology: Topology, mapper: str = "dp") -> Placement:
    if graph.partitions > topology.cores:
        raise GatewrightError(
            f"The network needs {graph.partitions} cores, but the chip has {topology.cores}."
        )
    return Placement(tuple(range(graph.partitions)))
