"""What a placement costs. Every cost depends only on the partitions' tiles, and is a sum over pairs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.noc.graph import Graph
from gatewright.blocks.noc.topology import Topology
from gatewright.errors import GatewrightError

Tiles = NDArray[np.int64]
"""The tile of each partition."""


def spike_hops(graph: Graph, topology: Topology, cores: Sequence[int]) -> float:
    """The routers between source and target, tree routers included, summed over every delivered spike."""
    ends = [*cores, topology.host]
    return float((graph.pair_spikes() * topology.hops[np.ix_(ends, ends)]).sum())


def link_packets(graph: Graph, topology: Topology, cores: Sequence[int]) -> NDArray[np.float64]:
    """[router, port]: what the traffic counters should read. A multicast crosses a shared link once."""
    return np.tensordot([flow.spikes for flow in graph.flows], flow_links(graph, topology, cores), 1)


def flow_links(graph: Graph, topology: Topology, cores: Sequence[int]) -> NDArray[np.bool_]:
    """[flow, router, port]: whether the flow crosses that link."""
    ends = [*cores, topology.host]
    crosses = np.zeros((len(graph.flows), *topology.link_shape), bool)
    for row, flow in zip(crosses, graph.flows, strict=True):
        for link in topology.links(ends[flow.source], (ends[target] for target in flow.targets)):
            row[link] = True
    return crosses


@dataclass(frozen=True)
class Weights:
    """How much each cost counts, as a share of what it is under round-robin."""

    traffic: float = 1.0
    """Spike hops."""
    time: float = 0.1
    """Hops from each partition to its targets, by the partition's work: a step waits for the slowest."""
    energy: float = 0.1
    """Mesh wire that is driven, with each multicast shared out among its targets."""
    buffer: float = 0.1
    """Spikes that leave their tile, and so take up channels of the mesh."""

    def __post_init__(self) -> None:
        if not (all(0 <= weight < np.inf for weight in astuple(self)) and any(astuple(self))):
            raise GatewrightError(f"{self} needs a weight above zero, and none below.")


HOPS_ONLY = Weights(1, 0, 0, 0)


@dataclass(frozen=True)
class Cost:
    """The sum, over terms k and pairs p < q, of affinity[k, p, q] * distance[k, tile of p, tile of q].

    The host is the last partition, on a last tile of its own. Both matrices are symmetric.
    """

    affinity: NDArray[np.float64]
    distance: NDArray[np.float64]
    leaves: int

    @classmethod
    def of(cls, graph: Graph, topology: Topology, weights: Weights = HOPS_ONLY) -> Cost:
        ends = [*range(0, topology.cores, topology.leaves), topology.host]
        hops, spikes = topology.hops[np.ix_(ends, ends)], graph.pair_spikes()
        driven = np.zeros_like(spikes)
        for flow in graph.flows:
            driven[flow.source, list(flow.targets)] += flow.spikes / len(flow.targets)
        work = np.array([*(graph.work or [1.0] * graph.partitions), 0.0])
        shares = spikes / np.maximum(spikes.sum(axis=1, keepdims=True), 1e-12)
        terms: list[tuple[float, NDArray[np.float64], NDArray[Any]]] = [
            (weights.traffic, spikes, hops),
            (weights.time, work[:, None] * shares, hops),
            (weights.energy, driven, topology.mesh_distance[np.ix_(ends, ends)]),
            (weights.buffer, spikes, hops > 1),
        ]
        round_robin = [*np.arange(graph.partitions) // topology.leaves, -1]
        in_turn = np.ix_(round_robin, round_robin)
        affinities, distances = [], []
        for weight, flows, distance in terms:
            if weight:
                affinity = (flows + flows.T) * weight / ((flows * distance[in_turn]).sum() or 1.0)
                np.fill_diagonal(affinity, 0)
                affinities.append(affinity)
                distances.append(distance)
        return cls(np.array(affinities), np.array(distances, float), topology.leaves)

    @property
    def partitions(self) -> int:
        return self.affinity.shape[1] - 1

    @property
    def tiles(self) -> int:
        return self.distance.shape[1] - 1

    def total(self, tiles: Tiles) -> float:
        ends = np.append(tiles, -1)
        return float((self.affinity * self.distance[:, ends][:, :, ends]).sum() / 2)

    def pull(self, tiles: Tiles, among: NDArray[np.bool_] | bool = True) -> NDArray[np.float64]:
        """[partition, tile]: its cost there, towards the host and the partitions `among` as they lie."""
        counted = np.append(np.broadcast_to(among, len(tiles)), True)
        return (self.affinity[:, :-1] * counted @ self.distance[:, np.append(tiles, -1), :-1]).sum(axis=0)
