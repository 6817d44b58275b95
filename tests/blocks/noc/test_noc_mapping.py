"""The mappers, against exhaustive search where that is possible."""

import itertools

import numpy as np
import pytest

from gatewright.blocks.noc.costs import HOPS_ONLY, Cost, Weights, link_packets, spike_hops
from gatewright.blocks.noc.dynamic import plan_tiles
from gatewright.blocks.noc.graph import HOST, Flow, Graph, SpikeTrace
from gatewright.blocks.noc.integer import solve_tiles
from gatewright.blocks.noc.mapping import MAPPERS, fit_to_counters, place, remap
from gatewright.blocks.noc.topology import Topology
from gatewright.errors import GatewrightError

SMALL = [(Topology(3, 1), 7), (Topology(2, 2), 6), (Topology(3, 2, tree=False), 5)]


def random_graph(partitions, seed):
    random, ends = np.random.default_rng(seed), np.arange(HOST, partitions)
    flows = [
        Flow(int(random.choice(ends)), tuple(random.choice(ends, size, replace=False).tolist()), spikes)
        for size, spikes in random.integers(1, (3, 100), (2 * partitions, 2)).tolist()
    ]
    return Graph(partitions, tuple(flows), tuple(random.uniform(1, 9, partitions)))


def cheapest(cost):
    every = map(np.array, itertools.product(range(cost.tiles), repeat=cost.partitions))
    return min(cost.total(tiles) for tiles in every if np.bincount(tiles).max() <= cost.leaves)


def chains(count):
    """Chains of four partitions, numbered layer by layer: each fits a tile, and round-robin splits it."""
    return Graph(4 * count, tuple(Flow(index, (index + count,), 10 + index) for index in range(3 * count)))


@pytest.mark.parametrize("topology", [Topology(3, 2), Topology(2, 3, tree=False)])
def test_hops_are_the_routers_on_the_path(topology):
    for source, target in np.ndindex(topology.hops.shape):
        assert topology.hops[source, target] == len(topology.path(source, target))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("topology", "partitions"), SMALL)
def test_small_graphs_are_solved_exactly(topology, partitions, seed):
    graph = random_graph(partitions, seed)
    weighted, hops = Cost.of(graph, topology, Weights(1, 2, 3, 4)), Cost.of(graph, topology)
    plans, exact = plan_tiles(weighted)
    assert exact and weighted.total(plans[0]) == pytest.approx(cheapest(weighted))
    tiles, bound = solve_tiles(hops, topology, np.arange(partitions) // topology.leaves, 60)
    assert [hops.total(tiles), bound] == pytest.approx([cheapest(hops)] * 2, rel=1e-5)


def test_the_mappers_cost_is_spike_hops():
    graph, topology = chains(4), Topology(3, 2)
    cores = np.random.default_rng(0).permutation(topology.cores)[:16]
    share = spike_hops(graph, topology, cores) / spike_hops(graph, topology, range(16))
    assert Cost.of(graph, topology).total(cores // 4) == pytest.approx(share)


@pytest.mark.parametrize("mapper", ["dp", "ilp"])
def test_a_large_graph_gets_its_known_optimum(mapper):
    graph, topology = chains(9), Topology(3, 3)
    placement = place(graph, topology, mapper, weights=HOPS_ONLY)
    assert spike_hops(graph, topology, placement.cores) == graph.pair_spikes().sum()
    assert placement.gap == {"dp": None, "ilp": 0}[mapper]


def test_windows_improve_a_start_and_the_bound_holds():
    topology = Topology(3, 2)
    cost, start = Cost.of(random_graph(14, 0), topology), np.arange(14) // 4
    tiles, bound = solve_tiles(cost, topology, start, 60)
    assert np.bincount(tiles).max() <= 4
    assert 0 < bound <= cost.total(plan_tiles(cost, 1000)[0][0])
    assert bound <= cost.total(tiles) < cost.total(start)


def test_a_solver_without_time_still_gives_a_placement_and_a_gap():
    placement = place(random_graph(8, 0), Topology(2, 2), "ilp", time_limit=1e-9)
    assert len(set(placement.cores)) == 8 and 0 < placement.gap < 1


@pytest.mark.parametrize("mapper", MAPPERS)
@pytest.mark.parametrize("graph", [Graph(1, ()), Graph(4, (Flow(0, (0,), 0),)), chains(1)])
def test_trivial_graphs_are_placed(graph, mapper):
    assert len(set(place(graph, Topology(1, 1), mapper).cores)) == graph.partitions


def test_remapping_gains_with_each_move_and_keeps_to_its_budget():
    graph, topology, hops = chains(4), Topology(3, 2), []
    for moves in (0, 2, 6):
        cores = remap(graph, topology, range(16), moves).cores
        assert len(set(cores)) == 16 and (np.array(cores) != np.arange(16)).sum() <= moves
        hops.append(spike_hops(graph, topology, cores))
    assert hops[0] > hops[1] > hops[2]


def test_counters_give_back_the_flows(trace):
    graph, topology = trace.measured_graph(), Topology(2, 2)
    fitted = fit_to_counters(trace.graph, topology, range(12), link_packets(graph, topology, range(12)))
    assert fitted.pair_spikes() == pytest.approx(graph.pair_spikes(), abs=0.2 * graph.pair_spikes().max())


def test_a_trace_round_trips(trace, tmp_path):
    trace.save(tmp_path / "trace.npz")
    loaded = SpikeTrace.load(tmp_path / "trace.npz")
    assert loaded.measured_graph() == trace.measured_graph() and np.array_equal(loaded.time, trace.time)


@pytest.mark.fast
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: place(chains(2), Topology(1, 1)), "needs 8 cores, but the chip has 4"),
        (lambda: place(chains(1), Topology(1, 1), "ipl"), "mapper"),
        (lambda: place(chains(1), Topology(1, 1), "ilp", time_limit=0), "time limit"),
        (lambda: remap(chains(1), Topology(1, 1), (0, 1, 2, 2), 1), "its own core"),
        (lambda: fit_to_counters(chains(1), Topology(1, 1), range(4), [1]), "counters"),
        (lambda: Graph(2, (Flow(0, (2,)),)), "among the 2 partitions"),
        (lambda: Weights(0, 0, 0, 0), "weight above zero"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(GatewrightError, match=message):
        call()
