"""Place a graph's partitions on cores, one to a core, and adjust a placement to measured traffic."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gatewright.blocks.noc.costs import HOPS_ONLY, Cost, Tiles, Weights, flow_links
from gatewright.blocks.noc.dynamic import plan_tiles
from gatewright.blocks.noc.graph import Graph
from gatewright.blocks.noc.swaps import swap_cores
from gatewright.blocks.noc.topology import Topology
from gatewright.config import unknown_name
from gatewright.errors import GatewrightError

MAPPERS = ("round_robin", "ilp", "dp")
_POLISHED = 16
_FITTING_ROUNDS = 200


@dataclass(frozen=True)
class Placement:
    cores: tuple[int, ...]
    """The core of each partition."""
    seconds: float = 0.0
    """CPU time."""
    gap: float | None = None
    """By what share of its cost a better placement might undercut it: 0 at the optimum, None if unknown."""


def place(
    graph: Graph,
    topology: Topology,
    mapper: str = "dp",
    *,
    time_limit: float = 60.0,
    weights: Weights | None = None,
) -> Placement:
    """`time_limit` is the seconds that `ilp` may solve for, and `weights` are those of `dp`'s costs."""
    if mapper not in MAPPERS:
        raise GatewrightError(unknown_name("mapper", mapper, MAPPERS))
    if graph.partitions > topology.cores:
        raise GatewrightError(
            f"The network needs {graph.partitions} cores, but the chip has {topology.cores}. "
            "Use a larger mesh."
        )
    if not time_limit > 0:
        raise GatewrightError(f"A mapper's time limit must be above zero, not {time_limit}.")
    if mapper == "round_robin":
        return Placement(tuple(range(graph.partitions)))
    began = time.process_time()
    cost = Cost.of(graph, topology, HOPS_ONLY if mapper == "ilp" else weights or Weights())
    tiles, exact = _dynamic(cost)
    gap = 0.0 if exact else None
    if mapper == "ilp":
        from gatewright.blocks.noc.integer import solve_tiles  # SciPy's optimiser is slow to import

        tiles, bound = solve_tiles(cost, topology, tiles, time_limit)
        gap = round(max(0.0, 1 - float(bound) / total), 6) if (total := cost.total(tiles)) else 0.0
    return Placement(tuple(_cores(tiles, cost.leaves).tolist()), time.process_time() - began, gap)


def _dynamic(cost: Cost) -> tuple[Tiles, bool]:
    """The programme's placement. Where it is approximate, a spread of its last states is first polished."""
    plans, exact = plan_tiles(cost)
    if exact:
        return plans[0], True
    round_robin = np.arange(cost.partitions) // cost.leaves
    starts = [*plans[:: math.ceil(len(plans) / _POLISHED)], round_robin]
    polished = (swap_cores(cost, _cores(tiles, cost.leaves), cost.partitions) for tiles in starts)
    return min((cores // cost.leaves for cores in polished), key=cost.total), False


def _cores(tiles: Tiles, leaves: int) -> NDArray[np.int64]:
    """The partitions of a tile take its cores in turn."""
    return tiles * leaves + np.tril(tiles == tiles[:, None], -1).sum(axis=1)


def remap(graph: Graph, topology: Topology, cores: Sequence[int], moves: int) -> Placement:
    """Cut the spike hops of a running placement by moving at most `moves` partitions."""
    if len(set(cores) & set(range(topology.cores))) != graph.partitions or len(cores) != graph.partitions:
        raise GatewrightError(
            f"The placement must give each of the {graph.partitions} partitions its own core "
            f"from 0 to {topology.cores - 1}."
        )
    began = time.process_time()
    moved = swap_cores(Cost.of(graph, topology), np.array(cores), moves)
    return Placement(tuple(moved.tolist()), time.process_time() - began)


def fit_to_counters(graph: Graph, topology: Topology, cores: Sequence[int], counters: ArrayLike) -> Graph:
    """The graph with the spike counts that best explain the routers' traffic counters [router, port].

    Counters see links, not flows, so this is the expectation-maximisation estimate from the graph's own.
    """
    if np.shape(counters) != topology.link_shape:
        raise GatewrightError(f"This chip has {topology.link_shape} counters, not {np.shape(counters)}.")
    crosses = flow_links(graph, topology, cores).reshape(len(graph.flows), -1).astype(float)
    spikes = np.array([max(flow.spikes, 1.0) for flow in graph.flows])
    for _ in range(_FITTING_ROUNDS):
        spikes *= crosses @ (np.ravel(counters) / np.maximum(spikes @ crosses, 1e-12)) / crosses.sum(axis=1)
    return graph.with_spikes(spikes.tolist())
