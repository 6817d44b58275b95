"""Play traffic through the simulated network, and check every delivery."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.noc.hardware import Network, write_design
from gatewright.blocks.noc.packets import Kind
from gatewright.blocks.noc.topology import PORTS
from gatewright.blocks.noc.traffic import Traffic
from gatewright.design import Design
from gatewright.eda.simulate import Beats, Read, Simulator, Wait, Write, build_simulator
from gatewright.eda.stimulus import Operation
from gatewright.eda.verify import Mismatch, comparing
from gatewright.errors import GatewrightError

_START = 4  # the bench offers nothing in its first cycles
_COUNTERS_A_ROUTER = 8
_COUNTER_ADDRESS, _IDLE_ADDRESS = 0, 4


@dataclass(frozen=True)
class Replay:
    """A run in which each packet reached each of its targets once, unchanged and in order."""

    packets: int
    deliveries: int
    cycles: int
    """From the first packet's due cycle to the last delivery."""
    mean_latency: float
    """Cycles from when a packet is due at its source to when a target takes it, over all deliveries."""
    p99_latency: float
    link_packets: NDArray[np.int64] | None
    """[router, port]: the traffic counters."""


@dataclass(frozen=True)
class Bench:
    network: Network
    simulator: Simulator

    @classmethod
    def build(cls, network: Network, folder: Path) -> Bench:
        """Write the design into `folder`, and compile it there."""
        write_design(network, folder / "rtl")
        return cls.load(network, folder)

    @classmethod
    def load(cls, network: Network, folder: Path) -> Bench:
        """The bench that was built in `folder` for this network."""
        return cls(network, build_simulator(Design.load(folder / "rtl"), folder / "simulator", jobs=1))

    def play(self, traffic: Traffic, stall_seed: int | None = None, counters: bool = False) -> Replay:
        network, topology = self.network, self.network.topology
        if not len(traffic.due) or len(traffic.due) > 1 << network.payload_bits:
            raise GatewrightError(
                f"Traffic of {len(traffic.due)} packets cannot be replayed: each carries its own number, "
                f"so give 1 to {1 << network.payload_bits}."
            )
        numbers = np.arange(len(traffic.due))
        data = network.packets.pack(traffic.targets, numbers % len(Kind), numbers)
        due = traffic.due + _START
        beats = np.hstack([due.astype("<u4")[:, None].view(np.uint8), data])
        sources = {f"s{end}": Beats(beats[traffic.source == end]) for end in range(topology.endpoints)}
        reads: list[Operation] = [Wait(32), Read(_IDLE_ADDRESS)]
        if counters:
            for router, port in np.ndindex(topology.link_shape):
                index = _COUNTERS_A_ROUTER * router + port
                reads += [Write(_COUNTER_ADDRESS, index), Wait(2), Read(_COUNTER_ADDRESS)]
        run = self.simulator.run(
            sources,
            {f"m{end}": int(count) for end, count in enumerate(traffic.targets.sum(axis=0))},
            stall_seed=stall_seed,
            lite_after=reads,
            idle_limit=10_000 + int(np.diff(due, prepend=0).max()),
            drain_cycles=32,
        )
        idle, *counted = run.reads
        latencies, end = [], 0
        with comparing(stall_seed):
            if not idle:
                raise Mismatch("the network is not idle although every packet has arrived")
            for target in range(topology.endpoints):
                arrived = run.streams[f"m{target}"]
                _, _, seen = network.packets.unpack(arrived.data)
                wanted = numbers[traffic.targets[:, target]]
                check_arrivals(target, arrived.data, seen, wanted, data, traffic.source)
                latencies.append(arrived.cycle - due[seen])
                end = max(end, int(arrived.cycle.max(initial=0)))
        latency = np.concatenate(latencies)
        return Replay(
            packets=len(numbers),
            deliveries=len(latency),
            cycles=end - int(due[0]),
            mean_latency=float(latency.mean()),
            p99_latency=float(np.percentile(latency, 99)),
            link_packets=np.reshape(counted, (-1, PORTS)) if counters else None,
        )


def check_arrivals(
    target: int,
    arrived: NDArray[np.uint8],
    seen: NDArray[np.int64],
    wanted: NDArray[np.int64],
    sent: NDArray[np.uint8],
    source: NDArray[np.int64],
) -> None:
    """`seen` and `wanted` are the numbers of the packets that reached `target`, and that should have."""
    if not np.array_equal(np.sort(seen), wanted):
        raise Mismatch(
            f"endpoint {target} lost {len(np.setdiff1d(wanted, seen))} of its {len(wanted)} packets, "
            "and got duplicates or others' packets in their place"
        )
    if not np.array_equal(arrived, sent[seen]):
        raise Mismatch(f"a packet was changed on its way to endpoint {target}")

    def by_source(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
        # NumPy sorts 16-bit keys in linear time.
        return numbers[np.argsort(source[numbers].astype(np.int16), kind="stable")]

    if not np.array_equal(by_source(seen), by_source(wanted)):
        raise Mismatch(f"packets from one source reached endpoint {target} out of order")
