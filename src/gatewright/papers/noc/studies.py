"""The network's measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, Field

from gatewright.blocks.noc import traffic
from gatewright.blocks.noc.costs import link_packets, spike_hops
from gatewright.blocks.noc.graph import SpikeTrace
from gatewright.blocks.noc.hardware import Network, write_design
from gatewright.blocks.noc.mapping import MAPPERS, Placement, fit_to_counters, place, remap
from gatewright.blocks.noc.replay import Bench
from gatewright.blocks.noc.topology import Topology
from gatewright.eda.proof import prove
from gatewright.eda.verify import verify
from gatewright.errors import GatewrightError
from gatewright.paths import RTL
from gatewright.records import Record

ACCEPTED = 0.95
"""A load is sustained if the network delivers at this share of the offered rate."""
HEADLINE = 0.8
LOADS = (0.2, 0.4, 0.6, 0.7, HEADLINE, 0.9, 1.0, 1.1, 1.2)
"""As shares of the saturation load of the private buffers."""
_BISECTIONS = 7
_STALLED_PACKETS = 2000
# Packets in one run of a soak. The bench's pauses grow as a run slows down, and with many sinks each pause
# slows all the others, so a large network gets short runs.
_SOAK_PACKETS, _SOAK_PACKETS_IF_LARGE, _SMALL_CORES = 500_000, 10_000, 16
PROMISES = ("no loss", "no duplicate or stray", "no reordering", "no deadlock")
_LEMMAS = ("the marks", "each channel's state", "the channels' ages", "where marks lie", "the marks' order")


class Curve(Record):
    """Latency against load."""

    packets: int
    saturation: float
    loads: list[float]
    mean: list[float]
    p99: list[float]

    @property
    def headline(self) -> float:
        return self.mean[LOADS.index(HEADLINE)]


class Curves(Record):
    cores: int
    variant: str
    traffic: dict[str, Curve]


class Mapped(Record):
    """A Placement, and how it fares."""

    cores: list[int]
    seconds: float
    gap: float | None = None
    profile_hops: float
    hops: float
    hops_with_input: float
    deliveries: int
    latency: float
    link_packets: list[list[int]]


class Mappers(Record):
    model_config = ConfigDict(serialize_by_alias=True)

    cores: int
    offered_load: float = Field(alias="load")
    moves: int
    best: str
    mappers: dict[str, Mapped]


class Soak(Record):
    cores: int
    crossing: bool
    packets: int
    deliveries: int
    cycles: int


class Proof(Record):
    channels: int
    reserve: int
    depth: int
    ports: int
    proved: tuple[str, ...]


def write_network(folder: Path, variant: str, cores: str, pool: Mapping[str, int], timed: bool) -> None:
    write_design(Network.of(int(cores), variant, **pool), folder, timed=timed)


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


def measure_curves(
    simulator: Path,
    variant: str,
    cores: str,
    profile: Path,
    test: Path,
    baseline: list[Path],
    pool: Mapping[str, int],
    packets_a_core: int,
    seed: int,
    record: Path,
) -> None:
    """Latency against load for each pattern, at the loads of `baseline`, the private buffers' own record."""
    bench = Bench.load(Network.of(int(cores), variant, **pool), simulator.parent)
    topology, curves = bench.network.topology, {}
    private = Curves.load(baseline[0]).traffic if baseline else None
    verify(partial(bench.play, traffic.stress(topology, _STALLED_PACKETS, 0)))
    offered = patterns(topology, packets_a_core, seed, SpikeTrace.load(profile), SpikeTrace.load(test))
    for name, pattern in offered.items():
        most = saturation(bench, pattern)
        loads = private[name].loads if private else [share * most for share in LOADS]
        runs = [bench.play(pattern.at(load)) for load in loads]
        mean, p99 = [run.mean_latency for run in runs], [run.p99_latency for run in runs]
        curves[name] = Curve(packets=len(pattern.time), saturation=most, loads=loads, mean=mean, p99=p99)
    Curves(cores=topology.cores, variant=variant, traffic=curves).save(record)


def measure_mappers(
    simulator: Path,
    profile: Path,
    test: Path,
    baseline: Path,
    pool: Mapping[str, int],
    time_limit: float,
    moves: int,
    record: Path,
) -> None:
    private = Curves.load(baseline)
    bench = Bench.load(Network.of(private.cores, "shared", **pool), simulator.parent)
    load = HEADLINE * private.traffic["recorded"].saturation
    traces = SpikeTrace.load(profile), SpikeTrace.load(test)
    compare_mappers(bench, *traces, load, time_limit, moves).save(record)


def compare_mappers(
    bench: Bench, profile: SpikeTrace, test: SpikeTrace, load: float, time_limit: float, moves: int
) -> Mappers:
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
        rows[name] = Mapped(
            **vars(placement),
            profile_hops=spike_hops(graph, topology, cores),
            hops=spike_hops(judged.without_input(), topology, cores),
            hops_with_input=spike_hops(judged, topology, cores),
            deliveries=run.deliveries,
            latency=run.mean_latency,
            link_packets=run.link_packets.tolist(),
        )
    best = min(MAPPERS, key=lambda name: rows[name].profile_hops)
    return Mappers(cores=topology.cores, load=load, moves=moves, best=best, mappers=rows)


def _remapped(bench: Bench, profile: SpikeTrace, cores: Sequence[int], load: float, moves: int) -> Placement:
    """Remap from the routers' counters alone, knowing who sends to whom but not how much."""
    topology, graph = bench.network.topology, profile.graph.without_input()
    run = bench.play(traffic.recorded(profile, tuple(cores), topology).at(load), counters=True)
    assert run.link_packets is not None
    blind = replace(graph.with_spikes([1] * len(graph.flows)), work=())
    return remap(fit_to_counters(blind, topology, cores, run.link_packets), topology, cores, moves)


def soak(bench: Bench, packets: int, seed: int) -> Soak:
    """Offer everything at once to sinks that stall. Any loss, duplicate, reordering or deadlock raises."""
    topology = bench.network.topology
    most = _SOAK_PACKETS if topology.cores <= _SMALL_CORES else _SOAK_PACKETS_IF_LARGE
    runs = [
        bench.play(traffic.stress(topology, min(most, packets - sent), run_seed), stall_seed=run_seed)
        for run_seed, sent in enumerate(range(0, packets, most), seed)
    ]
    totals = {name: sum(getattr(run, name) for run in runs) for name in ("packets", "deliveries", "cycles")}
    return Soak(cores=topology.cores, crossing=bench.network.crossing, **totals)


def write_soak(
    simulator: Path, pool: Mapping[str, Any], settings: Mapping[str, Any], seed: int, record: Path
) -> None:
    network = Network.of(settings["cores"], crossing=settings["crossing"], **pool)
    soak(Bench.load(network, simulator.parent), settings["packets"], seed).save(record)


def prove_pool(network: Network, ports: int, folder: Path = RTL / "noc") -> Proof:
    """Prove that a pool of `ports` ports keeps its promises. gw_noc_pool_proof.sv says what they mean."""
    sizes = {"channels": network.channels, "reserve": network.reserve, "depth": network.depth, "ports": ports}
    files = [
        folder / f"gw_noc_{name}.sv" for name in ("channel", "output", "allocator", "pool", "pool_proof")
    ]
    parameters = {name.upper(): size for name, size in sizes.items()}
    prove("gw_noc_pool_proof", files, {"promises_o": PROMISES, "lemmas_o": _LEMMAS}, parameters)
    return Proof(**sizes, proved=PROMISES)


def write_proof(rtl: list[Path], ports: str, pool: Mapping[str, Any], record: Path) -> None:
    prove_pool(Network.of(4, **pool), int(ports), rtl[0].parent).save(record)
