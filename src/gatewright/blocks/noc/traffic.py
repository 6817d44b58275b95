"""Traffic for the network: synthetic patterns and recorded spikes, at any load."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.noc.graph import HOST, SpikeTrace
from gatewright.blocks.noc.topology import Topology
from gatewright.errors import GatewrightError

SYNTHETIC = ("uniform", "hot_spot", "bursty")
HOT_SHARE, HOT_CORES_ONE_IN = 0.2, 16
MEAN_BURST = 16


@dataclass(frozen=True)
class Traffic:
    """Packets in the order in which they fall due."""

    source: NDArray[np.int64]
    targets: NDArray[np.bool_]
    """[packets, endpoints]"""
    due: NDArray[np.int64]


@dataclass(frozen=True)
class Pattern:
    """Traffic without a time scale: `time` rises from 0 to 1."""

    source: NDArray[np.int64]
    targets: NDArray[np.bool_]
    time: NDArray[np.float64]

    def at(self, load: float) -> Traffic:
        """Spread out to `load` packets a core and cycle on average. Infinity offers all at once."""
        cycles = len(self.time) / (self.targets.shape[1] - 1) / load
        return Traffic(self.source, self.targets, (self.time * cycles).astype(np.int64))


def _in_order(source: NDArray[np.int64], targets: NDArray[np.bool_], time: NDArray[np.float64]) -> Pattern:
    order = np.argsort(time, kind="stable")
    return Pattern(source[order], targets[order], time[order])


def synthetic(name: str, topology: Topology, packets: int, seed: int = 0) -> Pattern:
    """Unicast between cores, arriving as a Poisson process.

    `uniform` goes to any other core. `hot_spot` sends a fifth of the packets to one core in sixteen. `bursty`
    is uniform, but in bursts to one core, of geometric length with mean 16.
    """
    random, cores = np.random.default_rng(seed), topology.cores
    lengths = np.ones(packets, int)
    if name == "bursty":
        lengths = random.geometric(1 / MEAN_BURST, max(1, packets // MEAN_BURST))
    source = random.integers(cores, size=len(lengths))
    target = (source + random.integers(1, max(2, cores), size=len(lengths))) % cores
    if name == "hot_spot":
        hot = random.choice(cores, max(1, cores // HOT_CORES_ONE_IN), replace=False)
        target = np.where(random.random(packets) < HOT_SHARE, random.choice(hot, packets), target)
    targets = np.eye(topology.endpoints, dtype=bool)[target.repeat(lengths)]
    return _in_order(source.repeat(lengths), targets, random.random(len(lengths)).repeat(lengths))


def recorded(trace: SpikeTrace, cores: tuple[int, ...], topology: Topology) -> Pattern:
    """A trace's spikes, with partition p on `cores[p]`. The host's input is left out."""
    endpoint = np.array([*cores, topology.host])
    sources = np.array([flow.source for flow in trace.graph.flows])
    targets = np.zeros((len(sources), topology.endpoints), bool)
    for row, flow in zip(targets, trace.graph.flows, strict=True):
        row[endpoint[list(flow.targets)]] = True
    kept = sources[trace.flow] != HOST
    if not kept.any():
        raise GatewrightError("No core sends a spike in this trace. Record it from a network that fires.")
    flow, steps = trace.flow[kept], np.floor(trace.time.max()) + 1
    return _in_order(endpoint[sources[flow]], targets[flow], trace.time[kept] / steps)


def stress(topology: Topology, packets: int, seed: int) -> Traffic:
    """Every pattern by turns, and multicast to any few endpoints, the host included, all due at once."""
    random = np.random.default_rng(seed)
    parts = [synthetic(name, topology, packets // 4, seed) for name in SYNTHETIC]
    source = np.concatenate([part.source for part in parts])[:packets]
    targets = np.concatenate([part.targets for part in parts])[:packets]
    rest, ends = packets - len(source), topology.endpoints
    sets = random.random((rest, ends)) < 2 / ends
    sets[np.arange(rest), random.integers(ends, size=rest)] = True
    source = np.concatenate([source, random.integers(ends, size=rest)])
    return Traffic(source, np.concatenate([targets, sets]), np.zeros(packets, np.int64))
