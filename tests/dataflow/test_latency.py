"""`optimise: latency`. GATEWRIGHT_RANDOM_GRAPHS=100 makes the long run."""

import itertools
import os

import numpy as np
import pytest
from builds import run_stages, simulate_plan
from models import Model
from random_graphs import ModernGraph, RandomGraph

from gatewright.dataflow.fitting import fit, planned, planning_budget
from gatewright.dataflow.kernels.base import Folding
from gatewright.dataflow.pipeline import build_pipeline
from gatewright.dataflow.schedule import latency_cycles
from gatewright.errors import GatewrightError
from gatewright.frontend.lower import lower
from gatewright.frontend.network import INPUT, Concat, MatVec, MaxPool, Network, Tensor, Window
from gatewright.frontend.storage import load_network
from gatewright.settings import Settings

COUNT = int(os.environ.get("GATEWRIGHT_RANDOM_GRAPHS", "2"))


def fitted(network, **given):
    settings = Settings(**given)
    return fit(build_pipeline(network, settings), settings)


def perceptron(folder, inputs, hidden, outputs, bits=4):
    model = Model((inputs,))
    return model.save(
        model.dense(model.relu(model.dense(model.quant("x", 4), hidden), bits), outputs), folder
    )


@pytest.mark.parametrize("seed", range(COUNT))
def test_a_random_graph_is_exact_as_predicted_and_no_slower_than_by_default(seed, tmp_path):
    graph, timings = (ModernGraph if seed % 2 else RandomGraph)(seed), {}
    files = graph.save(graph.build(), tmp_path)
    for optimise in ("throughput", "latency"):
        settings = Settings(optimise=optimise, max_resources={"lut": 5000, "dsp": 8})
        build = run_stages("lower", tmp_path / optimise, *files, settings)
        plan = fit(build_pipeline(load_network(build.network / "network.onnx"), settings), settings)
        _, timing = simulate_plan(build, plan, seed)
        assert timing.cycles_per_frame == pytest.approx(plan.period, rel=0.05)
        assert timing.latency_cycles == pytest.approx(latency_cycles(plan), rel=0.15)
        timings[optimise] = timing.latency_cycles
    assert timings["latency"] <= timings["throughput"]


@pytest.mark.parametrize("style", ["thresholds", "dsp", "lut"])
def test_shared_and_deep_activations_are_exact(style, tmp_path):
    settings = Settings(optimise="latency", clock_mhz=200)
    build = run_stages("lower", tmp_path, *perceptron(tmp_path, 24, 12, 2, bits=8), settings)
    kernels = build_pipeline(load_network(build.network / "network.onnx"), settings)
    shared = Folding(pe=6, simd=8, activation=style, turns=3)
    assert shared in kernels[1].variants(Folding(pe=6, simd=8))
    plan = planned(
        kernels, {kernel.name: Folding() for kernel in kernels} | {kernels[1].name: shared}, settings
    )
    _, timing = simulate_plan(build, plan, 1)
    assert (timing.cycles_per_frame, timing.latency_cycles) == (plan.period, latency_cycles(plan))


@pytest.mark.parametrize("luts", [400, 800])
def test_no_folding_in_budget_answers_much_sooner_than_the_chosen_one(luts, tmp_path):
    network = lower(perceptron(tmp_path, 5, 3, 2, bits=2)[0]).network
    settings = Settings(optimise="latency", max_resources={"lut": luts, "dsp": 0, "bram36": 0})
    kernels, budget = build_pipeline(network, settings), planning_budget(settings)
    options = [
        [(k.name, f) for shape in k.shapes() for f in k.variants(shape) if k.cost(f).within(budget)]
        for k in kernels
    ]
    plans = (planned(kernels, dict(each), settings) for each in itertools.product(*options))
    best = min(latency_cycles(plan) for plan in plans if plan.cost.within(budget))
    assert best <= latency_cycles(fit(kernels, settings)) <= best + 1


def test_a_chain_of_dense_layers_gains_and_a_frame_rate_still_holds(tmp_path):
    network, caps = lower(perceptron(tmp_path, 96, 96, 6)[0]).network, {"lut": 3000, "dsp": 0}
    default, soonest = (
        fitted(network, optimise=goal, max_resources=caps) for goal in ("throughput", "latency")
    )
    assert latency_cycles(soonest) < 0.9 * latency_cycles(default)
    both = fitted(network, optimise="latency", max_resources=caps, frames_per_second=1e8 / default.period)
    assert both.period <= default.period
    assert latency_cycles(both) <= latency_cycles(default)


def test_a_skip_path_has_room_for_a_first_frame_that_outruns_the_period():
    """A slow last layer sets the period, at which the first one's pipeline would hold few pixels."""
    codes, window = Tensor(64, 4, np.array([15])), Window(8, 8, 1, 1, (3, 3), pads=(1, 1, 1, 1))
    weights, sums = np.ones((8, 1, 1, 128), np.int64), np.full(8, 128 * 15)
    layers = [
        MaxPool("pool", "", [INPUT], window),
        Concat("join", "", [INPUT, "pool"], (1, 1)),
        MatVec("dense", "", ["join"], Window(1, 1, 128, 1), weights, (1, 1), False, 0 * sums, sums),
    ]
    tensors = {INPUT: codes, "pool": codes, "join": Tensor(128, 4, codes.high), "dense": Tensor(8, 11, sums)}
    foldings = {
        INPUT: Folding(),
        "pool": Folding(taps_y=3, taps_x=3),
        "join": Folding(groups=2),
        "dense": Folding(simd=2),
        "output": Folding(),
    }
    depths = {}
    for optimise in ("throughput", "latency"):
        settings = Settings(optimise=optimise)
        plan = planned(build_pipeline(Network(tensors, layers), settings), foldings, settings)
        depths[optimise] = plan.stages[2].feeds[0].depth
    # The pool's first result leaves 18 cycles after the first pixel, and a pixel comes in each.
    assert depths["throughput"] < 18 <= depths["latency"]


def test_a_uniform_unrolling_is_refused(tmp_path):
    with pytest.raises(GatewrightError, match="cannot go with `unrolling: uniform`"):
        fitted(lower(perceptron(tmp_path, 4, 4, 2)[0]).network, optimise="latency", unrolling="uniform")
