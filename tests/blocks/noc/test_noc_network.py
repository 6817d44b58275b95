"""The network's RTL. Every replay checks each delivery's content and order by itself."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from gatewright.blocks.noc import traffic
from gatewright.blocks.noc.hardware import Network
from gatewright.blocks.noc.packets import Kind, PacketFormat
from gatewright.blocks.noc.replay import Bench, check_arrivals
from gatewright.blocks.noc.topology import Topology
from gatewright.eda.verify import Mismatch
from gatewright.errors import GatewrightError
from gatewright.papers.noc import studies
from gatewright.papers.noc.studies import prove_pool, soak
from gatewright.paths import RTL


def to_single_targets(topology, source, target, due):
    return traffic.Traffic(np.array(source), np.eye(topology.endpoints, dtype=bool)[target], np.array(due))


def test_an_empty_network_takes_two_cycles_a_hop(bench):
    topology = bench.network.topology
    source, target = np.indices(topology.hops.shape).reshape(2, -1)
    run = bench.play(to_single_targets(topology, source, target, 20 * np.arange(len(source))))
    assert run.mean_latency == pytest.approx(2 * topology.hops.mean())


def test_a_path_carries_a_packet_a_cycle(bench):
    topology = bench.network.topology
    run = bench.play(to_single_targets(topology, [0] * 500, [23] * 500, [0] * 500))
    assert run.cycles == 499 + 2 * topology.hops[0, 23]


def test_counters_show_each_multicast_once_on_a_link(bench):
    topology = bench.network.topology
    offered, expected = traffic.stress(topology, 4000, 1), np.zeros(topology.link_shape, int)
    for source, targets in zip(offered.source, offered.targets, strict=True):
        for link in topology.links(source, np.flatnonzero(targets)):
            expected[link] += 1
    assert np.array_equal(bench.play(offered, counters=True).link_packets, expected)


def test_broadcasts_arrive_and_packets_without_targets_vanish(bench):
    ends = bench.network.topology.endpoints
    targets = np.repeat(np.arange(4 * ends)[:, None] % 2 == 0, ends, axis=1)
    offered = traffic.Traffic(np.arange(4 * ends) % ends, targets, np.zeros(4 * ends, int))
    assert bench.play(offered, stall_seed=1).deliveries == 2 * ends * ends


@pytest.mark.parametrize(
    "network",
    [
        Network(Topology(1, 3), channels=3, reserve=2, depth=2, crossing=True),
        Network(Topology(1, 3, tree=False), reserve=2, payload_bits=50),
        Network.of(4, "fifo"),
    ],
)
def test_other_parameters_survive_saturation_and_stalls(network, tmp_path):
    assert soak(Bench.build(network, tmp_path), 5000, seed=1).packets == 5000


def test_the_pool_absorbs_bursts_better_than_private_channels(bench, tmp_path):
    private = Bench.build(replace(bench.network, reserve=bench.network.channels), tmp_path)
    bursts = traffic.synthetic("bursty", bench.network.topology, 20_000).at(0.14)
    assert bench.play(bursts).mean_latency < 0.95 * private.play(bursts).mean_latency


def test_saturation_of_one_link_is_a_packet_a_cycle(bench):
    topology = bench.network.topology
    flood = to_single_targets(topology, [0, 1] * 2000, [2] * 4000, [0] * 4000)
    pattern = traffic.Pattern(flood.source, flood.targets, np.arange(4000) / 4000)
    assert studies.saturation(bench, pattern) * topology.cores == pytest.approx(
        1 / studies.ACCEPTED, rel=0.01
    )


def test_mappers_cut_hops_and_simulated_latency(bench, trace):
    record = studies.compare_mappers(bench, trace, trace, load=0.02, time_limit=1, moves=4)
    rows = {name: dict(row) for name, row in record.mappers.items()}
    for measure in ("hops", "latency"):
        assert rows[record.best][measure] < rows["remapped"][measure] < rows["round_robin"][measure]


@pytest.mark.parametrize(
    ("seen", "flipped", "message"),
    [([0, 0, 2], 0, "lost 1 of its 3"), ([2, 1, 0], 0, "out of order"), ([1, 0, 2], 1, "changed")],
)
def test_the_check_notices_a_faulty_network(seen, flipped, message):
    sent, source = np.arange(3, dtype=np.uint8)[:, None], np.array([0, 1, 0])
    with pytest.raises(Mismatch, match=message):
        check_arrivals(7, sent[seen] ^ flipped, np.array(seen), np.arange(3), sent, source)


def test_the_proof_holds():
    assert "no loss" in prove_pool(Network.of(4, depth=2), ports=2).proved


@pytest.mark.parametrize(
    ("module", "right", "wrong"),
    [
        ("pool", "pending_q[o] & ~waits[o]", "pending_q[o]"),
        ("pool", "youngest_q & ~full", "youngest_q"),
        ("allocator", " & ~busy_next_i", ""),
    ],
)
def test_the_proof_fails_on_a_broken_pool(module, right, wrong, tmp_path):
    file = shutil.copytree(RTL / "noc", tmp_path / "noc") / f"gw_noc_{module}.sv"
    file.write_text(file.read_text().replace(right, wrong))
    with pytest.raises(GatewrightError, match=r"proof gw_noc_pool_proof .* fails on"):
        prove_pool(Network.of(4, depth=2), 2, file.parent)


def test_packets_round_trip():
    packets = PacketFormat(Topology.of(64), 62)
    targets, payload = np.array([packets.targets([0, 64]), packets.targets([63])]), [2**62 - 1, 5]
    unpacked = packets.unpack(packets.pack(targets, [Kind.REPLY, Kind.WEIGHT], payload))
    assert all(map(np.array_equal, unpacked, (targets, [3, 1], payload)))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Topology.of(18), "multiples of 4"),
        (lambda: Topology(0, 2), "at least one column"),
        (lambda: Topology(64, 64), "at most 1024 cores"),
        (lambda: Network.of(16, reserve=3), "reserve is 1 to 2"),
        (lambda: replace(Network.of(16), depth=6), "power of two"),
        (lambda: PacketFormat(Topology.of(4), 63), "1 to 62 bits"),
    ],
)
def test_bad_sizes_are_refused(make, message):
    with pytest.raises(GatewrightError, match=message):
        make()
