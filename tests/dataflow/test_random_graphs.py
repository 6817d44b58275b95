"""Random graphs under random foldings and stalls. GATEWRIGHT_RANDOM_GRAPHS=2000 makes the long run."""

import os

import numpy as np
import pytest
from builds import run_stages, simulate_plan
from random_graphs import ModernGraph, RandomGraph

from gatewright.dataflow.fitting import planned
from gatewright.dataflow.pipeline import build_pipeline
from gatewright.frontend.storage import load_network
from gatewright.records import read_record
from gatewright.settings import Settings

COUNT = int(os.environ.get("GATEWRIGHT_RANDOM_GRAPHS", "16"))


def graph_for(seed):
    return (ModernGraph if seed % 2 else RandomGraph)(seed)


def random_folding(kernel, random, most_luts=1500):
    """Any legal folding that compiles quickly, or else the smallest of those tried."""
    shapes = sorted(kernel.shapes())
    constant = [shape for shape in shapes if shape.arithmetic == "constant"]
    tried = []
    for pool in [constant] * (2 if constant and random.random() < 0.3 else 0) + [shapes] * 8:
        variants = list(kernel.variants(pool[random.integers(len(pool))]))
        tried.append(variants[random.integers(len(variants))])
        if kernel.cost(tried[-1])[0] < most_luts:
            return tried[-1]
    return min(tried, key=lambda folding: kernel.cost(folding)[0])


@pytest.mark.parametrize("seed", range(1000, 1100))
def test_the_integer_network_agrees_with_qonnx(seed, tmp_path):
    graph = graph_for(seed)
    run_stages("lower", tmp_path, *graph.save(graph.build(), tmp_path), Settings())
    agreement = read_record(tmp_path / "network" / "report.json")["qonnx_executor"]
    assert (agreement["samples"], agreement["whole_file_samples"]) == (5, 4)


@pytest.mark.parametrize("seed", range(COUNT))
def test_the_rtl_matches_at_the_predicted_speed(seed, tmp_path):
    graph, random = graph_for(seed), np.random.default_rng([seed, 2])
    output = graph.build()
    model, inputs = graph.save(output, tmp_path)
    settings = Settings(
        device=random.choice(["xc7z020", "xc7z020", "ecp5-85f"]), clock_mhz=random.choice([100, 100, 200])
    )
    build = run_stages("lower", tmp_path, model, inputs, settings)
    kernels = build_pipeline(load_network(tmp_path / "network" / "network.onnx"), settings)
    plan = planned(kernels, {kernel.name: random_folding(kernel, random) for kernel in kernels}, settings)
    outputs, timing = simulate_plan(build, plan, seed)

    # A tiled core's cycles allow 24 for a hand-over, of which a tiny one needs fewer.
    is_tiled = any(stage.folding.core in ("tiled", "sparse") for stage in plan.stages)
    assert 0.95 * plan.period - (24 if is_tiled else 0) <= timing.cycles_per_frame <= 1.05 * plan.period
    if not read_record(tmp_path / "network" / "report.json")["qonnx_executor"]["near_ties"]:
        for name in [output] if isinstance(output, str) else output:
            expected, found = (
                graph.values[name][:, 0],
                outputs[name] if isinstance(outputs, dict) else outputs,
            )
            np.testing.assert_allclose(found, expected, atol=1e-4 * max(np.abs(expected).max(), 0.01))
