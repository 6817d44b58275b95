import numpy as np
import pytest

from gatewright.blocks.noc.graph import HOST, Flow, Graph, SpikeTrace
from gatewright.blocks.noc.hardware import Network
from gatewright.blocks.noc.replay import Bench
from gatewright.blocks.noc.topology import Topology


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    """Three columns, so that a packet can pass straight through a router."""
    return Bench.build(Network(Topology(3, 2)), tmp_path_factory.mktemp("noc"))


@pytest.fixture
def trace():
    """Two layers of six partitions, each feeding the one below it and sometimes that one's neighbour."""
    flows = [Flow(HOST, (0, 1, 2)), Flow(11, (HOST,))]
    flows += [Flow(p, targets) for p in range(6) for targets in ((6 + p,), (6 + p, 6 + (p + 1) % 6))]
    random = np.random.default_rng(0)
    odds = np.array([1, 1, *[8, 1] * 6])
    flow = random.choice(len(flows), 3000, p=odds / odds.sum())
    return SpikeTrace(Graph(12, tuple(flows)), flow, np.sort(random.uniform(0, 20, len(flow))))
