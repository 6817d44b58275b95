"""The network's measurements. Each returns a record for gatewright.records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gatewright.blocks.noc import traffic
from gatewright.blocks.noc.costs import link_packets, spike_hops
from gatewright.blocks.noc.graph import SpikeTrace
from gatewright.blocks.noc.mapping import MAPPERS, Placement, fit_to_counters, place, remap
from gatewright.blocks.noc.replay import Bench
from gatewright.blocks.noc.topology import Topology
from gatewright.errors import GatewrightError

ACCEPTED = 0.95
"""A load is sustained if the network delivers at this share of the offered rate."""
HEADLINE = 0.8
LOADS = (0.2, 0.4, 0.6, 0.7, HEADLINE, 0.9, 1.0, 1.1, 1.2)
"""As shares of the saturation load of the private buffers."""
_BISECTIONS = 7
_STALLED_PACKETS = 2000


def saturation(bench: Bench, pattern: traffic.Pattern) -> float:
    """The highest load that is sustained, to within 1%."""

    def sustained(load: float) -> bool:
        offered = pattern.at(load)
        return ACCEPTED * bench.play(offered).cycles <= offered.due[-1] - offered.due[0]

    # What gets through when everything is offered at once is near the answer.
    low = len(pattern.time) / bench.network.topology.cores / bench.play(pattern.at(np.inf)).cycles
    while not sustained(low):
        low /= 2
        if low < 1e-6:
            raise GatewrightError(f"{len(pattern.time)} packets are too few to find a saturation load.")
    while sustained(2 * low):
        low *= 2
    for step in range(1, _BISECTIONS + 1):
        if sustained(trial := low * 2 ** (0.5**step)):
            low = trial
    return low


def patterns(
    topology: Topology, packets_a_core: int, seed: int, profile: SpikeTrace, test: SpikeTrace
) -> dict[str, traffic.Pattern]:
    """`recorded` deals the partitions out in turn, and `mapped` places them to suit the topology."""
    cores, partitions = topology.cores, test.graph.partitions
    found = {
        name: traffic.synthetic(name, topology, packets_a_core * cores, seed) for name in traffic.SYNTHETIC
    }
    found["recorded"] = traffic.recorded(test, tuple(index % cores for index in range(partitions)), topology)
    if partitions <= cores:
        placement = place(profile.measured_graph().without_input(), topology)
        found["mapped"] = traffic.recorded(test, placement.cores, topology)
    return found


def curves(
    bench: Bench, offered: Mapping[str, traffic.Pattern], baseline: Mapping[str, Any] | None
) -> dict[str, Any]:
    """Latency against load for each pattern, at the loads of `baseline`, the private buffers' own record."""
    bench.play(traffic.stress(bench.network.topology, _STALLED_PACKETS, 0), stall_seed=1)
    record = {}
    for name, pattern in offered.items():
        most = saturation(bench, pattern)
        loads = baseline[name]["loads"] if baseline else [share * most for share in LOADS]
        runs = [bench.play(pattern.at(load)) for load in loads]
        record[name] = {
            "packets": len(pattern.time),
            "saturation": most,
            "loads": loads,
            "mean": [run.mean_latency for run in runs],
            "p99": [run.p99_latency for run in runs],
        }
    return record


def compare_mappers(
    bench: Bench, profile: SpikeTrace, test: SpikeTrace, load: float, time_limit: float, moves: int
) -> dict[str, Any]:
    """Place by the `profile`, and judge on the `test` trace, whose latency is taken at `load`."""
    topology, whole = bench.network.topology, profile.measured_graph()
    graph, judged = whole.without_input(), test.measured_graph()
    placements = {name: place(graph, topology, name, time_limit=time_limit) for name in MAPPERS}
    placements["dp_with_input"] = place(whole, topology, "dp")
    placements["remapped"] = _remapped(bench, profile, placements["round_robin"].cores, load, moves)
    rows = {}
    for name, placement in placements.items():
        cores = placement.cores
        run = bench.play(traffic.recorded(test, cores, topology).at(load), counters=True)
        assert run.link_packets is not None
        if not np.array_equal(run.link_packets, link_packets(judged.without_input(), topology, cores)):
            raise GatewrightError(f"The traffic counters differ from the routes that {name} was costed by.")
        rows[name] = vars(placement) | {
            "profile_hops": spike_hops(graph, topology, cores),
            "hops": spike_hops(judged.without_input(), topology, cores),
            "hops_with_input": spike_hops(judged, topology, cores),
            "deliveries": run.deliveries,
            "latency": run.mean_latency,
            "link_packets": run.link_packets.tolist(),
        }
    best = min(MAPPERS, key=lambda name: rows[name]["profile_hops"])
    return {"cores": topology.cores, "load": load, "moves": moves, "best": best, "mappers": rows}


def _remapped(bench: Bench, profile: SpikeTrace, cores: Sequence[int], load: float, moves: int) -> Placement:
    """Remap from the routers' counters alone, knowing who sends to whom but not how much."""
    topology, graph = bench.network.topology, profile.graph.without_input()
    run = bench.play(traffic.recorded(profile, tuple(cores), topology).at(load), counters=True)
    assert run.link_packets is not None
    blind = replace(graph.with_spikes([1] * len(graph.flows)), work=())
    return remap(fit_to_counters(blind, topology, cores, run.link_packets), topology, cores, moves)
