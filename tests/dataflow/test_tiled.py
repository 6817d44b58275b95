"""The tiled and sparse cores, weights in DRAM, and batches."""

import os

import numpy as np
import pytest
from builds import run_stages, simulate_plan
from models import Model, small_convnet

from gatewright.dataflow.fitting import fit, planned
from gatewright.dataflow.kernels.matvec import taps_inside
from gatewright.dataflow.pipeline import build_pipeline
from gatewright.design import Design
from gatewright.eda.simulate import Dram, WaitInterrupt, build_simulator
from gatewright.errors import GatewrightError
from gatewright.frontend.network import Window
from gatewright.frontend.storage import load_network
from gatewright.records import read_record
from gatewright.settings import Settings

COUNT = int(os.environ.get("GATEWRIGHT_RANDOM_GRAPHS", "3"))


def pruned_dense(model, tensor, outputs, span, kept, bits=8):
    """For a flat tensor. Every output keeps `kept` weights, none of them zero, in each `span` inputs."""
    shape = (outputs, model.shape(tensor)[1] // span, span)
    codes = model.random.integers(1, 2 ** (bits - 1), shape) * model.random.choice([-1, 1], shape)
    codes *= model.random.random(shape).argsort(axis=2) < kept
    weights = model.constant(codes.reshape(outputs, -1).T / 2**bits)
    return model.node("MatMul", tensor, model.quant(weights, bits, 1 / 2**bits, narrow=True))


def random_network(seed):
    """A padded, strided, grouped convolution of signed inputs, then short and long pruned blocks."""
    model = Model((4, 5, 6), seed, samples=5)
    random, bits = model.random, [8, 4][seed % 2]
    kernel = random.integers(1, 4, 2).tolist()
    x = model.conv(
        model.quant("x", bits), 6, kernel, bits, pads=[int(random.integers(k)) for k in kernel * 2],
        strides=random.integers(1, 3, 2).tolist(), dilations=[1, 1], group=int(random.integers(1, 3)),
    )  # fmt: skip
    x = model.relu(model.batch_norm(model.dense(model.relu(model.batch_norm(x), bits), 24, bits)), bits)
    span, kept = [(8, 2), (6, 2), (12, 4), (4, 1)][seed % 4]
    x = model.relu(model.batch_norm(pruned_dense(model, x, 48, span, kept, bits)), bits)
    return model, pruned_dense(model, x, 6, 48, 4, bits)


def kernels_of(folder, settings):
    return build_pipeline(load_network(folder / "network" / "network.onnx"), settings)


@pytest.mark.parametrize("seed", range(COUNT))
def test_random_tiled_foldings_match_at_the_predicted_speed(seed, tmp_path):
    (model, output), random = random_network(seed), np.random.default_rng([seed, 1])
    path, inputs = model.save(output, tmp_path)
    settings = Settings(dram="auto", batch=[3, 1, 2, 4][seed % 4])
    build = run_stages("lower", tmp_path, path, inputs, settings)
    kernels, foldings = kernels_of(tmp_path, settings), {}
    for kernel in kernels:
        shapes = sorted(shape for shape in kernel.shapes() if shape.multipliers <= 12)
        cores = {shape.core for shape in shapes}
        shapes = [
            s for s in shapes if s.core == next(c for c in ("sparse", "tiled", "sliding") if c in cores)
        ]
        variants = list(kernel.variants(shapes[random.integers(len(shapes))]))
        foldings[kernel.name] = variants[random.integers(len(variants))]
    assert [f.core for f in foldings.values()][1:-1] == ["tiled", "tiled", "sparse", "sparse"]
    plan = planned(kernels, foldings, settings)
    outputs, timing = simulate_plan(build, plan, seed)

    cycles = timing.cycles_per_frame
    assert 0.85 * plan.period - 24 <= cycles <= 1.03 * plan.period
    if not read_record(tmp_path / "network" / "report.json")["qonnx_executor"]["near_ties"]:
        expected = model.values[output][:, 0]
        np.testing.assert_allclose(outputs, expected, atol=1e-4 * np.abs(expected).max())

    # A memory too small for the weights refuses reads, and the design says so.
    simulator = build_simulator(Design.load(tmp_path / "rtl"), tmp_path / "simulator", optimise=False, jobs=1)
    refused = simulator.run(lite=[WaitInterrupt()], dram=Dram(np.zeros(4096, np.uint8)), idle_limit=1000)
    assert refused.cycles < 100


@pytest.fixture(scope="module")
def pruned(tmp_path_factory):
    """A folder with dense layers of 96 x 64, unpruned; 64 x 48, 2 of each 8; and 48 x 6, 12 of each row."""
    folder, model = tmp_path_factory.mktemp("pruned"), Model((96,))
    x = model.relu(model.dense(model.quant("x", 8), 64, 8), 8)
    x = model.relu(pruned_dense(model, x, 48, 8, 2), 8)
    run_stages("lower", folder, *model.save(pruned_dense(model, x, 6, 48, 12), folder), Settings())
    return folder


def test_sparsity_is_found_in_the_weights_and_counts_only_what_is_kept(pruned):
    kernels = kernels_of(pruned, Settings())[1:-1]
    assert [{shape.core for shape in k.shapes()} for k in kernels] == [
        {"sliding"},
        *[{"sliding", "sparse"}] * 2,
    ]
    assert [k.macs for k in kernels] == [96 * 64, 64 * 48 // 4, 6 * 12]
    assert {shape.source for k in kernels for shape in k.shapes()} == {"chip"}


def test_padding_is_no_useful_work():
    assert taps_inside(Window(13, 13, 1, 1, (3, 3), pads=(1, 1, 1, 1))) == 37**2


def test_batches_divide_the_traffic_that_bounds_the_speed(pruned):
    plans = {}
    for batch in (1, 4):
        settings = Settings(dram="dense", batch=batch, max_resources={"lut": 9000})
        plans[batch] = fit(kernels_of(pruned, settings), settings)
    traffic = {
        batch: sum(s.kernel.traffic(s.folding).bytes for s in plan.stages) for batch, plan in plans.items()
    }
    least = 96 * 64 + 64 * 48 / 4 * 11 / 8
    assert least <= traffic[1] <= 1.1 * least
    assert traffic[4] == pytest.approx(traffic[1] / 4, rel=0.05)
    assert traffic[1] / 20 <= plans[1].period <= 1.3 * traffic[1] / 20
    assert plans[4].period < plans[1].period / 2


def test_uniform_unrolling_is_the_same_wherever_it_divides_the_layer(tmp_path):
    model = Model((32,))
    x = model.relu(model.dense(model.relu(model.dense(model.quant("x", 4), 32)), 16))
    run_stages("lower", tmp_path, *model.save(model.dense(x, 16), tmp_path), Settings())
    plans = {}
    for unrolling in ("uniform", "per_layer"):
        settings = Settings(unrolling=unrolling, frames_per_second=100e6 / 64)
        plans[unrolling] = [s.folding for s in fit(kernels_of(tmp_path, settings), settings).stages[1:-1]]
    assert len({folding.unrolling for folding in plans["uniform"]}) == 1
    assert [folding.multipliers for folding in plans["uniform"]] == [16] * 3
    assert plans["per_layer"][-1].multipliers < 16


def test_what_streaming_cannot_do_is_refused_with_the_remedy(pruned, tmp_path):
    settings = Settings(dram="dense", frames_per_second=100e6 / 300)
    with pytest.raises(GatewrightError, match=r"DRAM cannot give the weights that fast. Raise `batch`"):
        fit(kernels_of(pruned, settings), settings)
    model, output = small_convnet()
    settings = Settings(reloadable=True, batch=2)
    run_stages("lower", tmp_path, *model.save(output, tmp_path), settings)
    with pytest.raises(GatewrightError, match="cannot go with `dram` or `batch`"):
        kernels_of(tmp_path, settings)
