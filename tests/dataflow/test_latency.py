"""`optimise: latency`. GATEWRIGHT_RANDOM_GRAPHS=100 makes the long run."""

import os

import numpy as np
import pytest
from builds import run_stages, simulate_plan
from random_graphs import RandomGraph

from gatewright.dataflow.fitting import fit
from gatewright.dataflow.pipeline import build_pipeline
from gatewright.dataflow.schedule import latency_cycles
from gatewright.frontend.storage import load_network
from gatewright.settings import Settings

COUNT = int(os.environ.get("GATEWRIGHT_RANDOM_GRAPHS", "3"))


def fitted(network, **given):
    settings = Settings(**given)
    return fit(build_pipeline(network, settings), settings)


@pytest.mark.parametrize("seed", range(COUNT))
def test_a_random_graph_is_exact_as_predicted_and_no_slower_than_by_default(seed, tmp_path):
    graph, random = RandomGraph(seed), np.random.default_rng([seed, 3])
    given = {"max_resources": {"lut": int(random.choice([4000, 6000])), "dsp": 8}}
    settings = Settings(optimise="latency", **given)
    build = run_stages("lower", tmp_path, *graph.save(graph.build(), tmp_path), settings)
    network = load_network(build.network / "network.onnx")
    plan = fitted(network, optimise="latency", **given)
    _, timing = simulate_plan(build, plan, seed)

    assert timing.cycles_per_frame == pytest.approx(plan.period, rel=0.05)
    assert timing.latency_cycles == pytest.approx(latency_cycles(plan), rel=0.05)
    assert timing.latency_cycles <= latency_cycles(fitted(network, **given))
