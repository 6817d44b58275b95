"""What the mappers know of a network: its partitions, and the spikes that pass between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.records import FORMAT

HOST = -1
"""Stands for the host where a partition is expected."""


@dataclass(frozen=True)
class Flow:
    """Spikes that one partition multicasts to one set of partitions."""

    source: int
    targets: tuple[int, ...]
    spikes: float = 1.0


@dataclass(frozen=True)
class Graph:
    """Partitions 0 .. partitions-1, in the order of the network's layers. Each takes one core."""

    partitions: int
    flows: tuple[Flow, ...]
    work: tuple[float, ...] = ()
    """Cycles that each partition computes while it sends these spikes; empty if they are all alike."""

    def __post_init__(self) -> None:
        if self.partitions < 1 or len(self.work) not in (0, self.partitions):
            raise GatewrightError(
                f"A graph of {self.partitions} partitions has work for {len(self.work)}: "
                "give at least one partition, and work for all or none."
            )
        for flow in self.flows:
            ends_exist = all(HOST <= end < self.partitions for end in (flow.source, *flow.targets))
            distinct = 0 < len(flow.targets) == len(set(flow.targets))
            if not (ends_exist and distinct and 0 <= flow.spikes < np.inf):
                raise GatewrightError(
                    f"{flow} needs a source and distinct targets among the {self.partitions} partitions "
                    "and HOST, and a count of spikes that is not negative."
                )

    def pair_spikes(self) -> NDArray[np.float64]:
        """[source, target]: spikes delivered. The last row and column, index HOST, are the host's."""
        spikes = np.zeros((self.partitions + 1, self.partitions + 1))
        for flow in self.flows:
            spikes[flow.source, list(flow.targets)] += flow.spikes
        return spikes

    def without_input(self) -> Graph:
        """Only the spikes that cores send."""
        return replace(self, flows=tuple(flow for flow in self.flows if flow.source != HOST))

    def with_spikes(self, counts: Sequence[float] | NDArray[np.int64]) -> Graph:
        """The same flows with other counts, such as measured ones."""
        flows = (replace(flow, spikes=float(count)) for flow, count in zip(self.flows, counts, strict=True))
        return replace(self, flows=tuple(flows))


@dataclass(frozen=True)
class SpikeTrace:
    """Every spike of a run."""

    graph: Graph
    flow: NDArray[np.int64]
    """Each spike's index into the graph's flows."""
    time: NDArray[np.float64]
    """Its time step, counted on through all samples, plus its neuron's index over its partition's size."""

    def measured_graph(self) -> Graph:
        return self.graph.with_spikes(np.bincount(self.flow, minlength=len(self.graph.flows)))

    def save(self, path: Path) -> None:
        flows = self.graph.flows
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(
                file,
                format=FORMAT,
                partitions=self.graph.partitions,
                work=np.array(self.graph.work, float),
                sources=np.array([flow.source for flow in flows], int),
                ends=np.cumsum([len(flow.targets) for flow in flows], dtype=int),
                targets=np.array([target for flow in flows for target in flow.targets], int),
                spikes=np.array([flow.spikes for flow in flows], float),
                flow=self.flow,
                time=self.time,
            )

    @classmethod
    def load(cls, path: Path) -> SpikeTrace:
        with np.load(path) as file:
            if file.get("format") != FORMAT:
                raise GatewrightError(f"{path} is not a spike trace of format {FORMAT}. Record it again.")
            targets = (tuple(part.tolist()) for part in np.split(file["targets"], file["ends"]))
            flows = tuple(map(Flow, file["sources"].tolist(), targets, file["spikes"].tolist()))
            graph = Graph(int(file["partitions"]), flows, tuple(file["work"].tolist()))
            return cls(graph, file["flow"], file["time"])
