"""The accumulating core."""

import numpy as np
import pytest
from builds import TO_RTL, run_stages
from models import Model

from gatewright.dataflow.fitting import fit
from gatewright.dataflow.pipeline import build_pipeline
from gatewright.frontend.network import INPUT, MaxPool, Network, Tensor, Window
from gatewright.records import read_record
from gatewright.settings import Settings


@pytest.mark.parametrize(
    ("operator", "kernel", "strides", "folding"),
    [
        ("GlobalMaxPool", None, None, {"groups": 2}),
        ("GlobalAveragePool", None, None, {"groups": 8, "in_pixels": 3}),
        ("MaxPool", [5, 6], [5, 6], {"groups": 8, "in_pixels": 3, "buffer": "block"}),
        ("AveragePool", [4, 3], [6, 4], {"groups": 4, "buffer": "lut"}),
        ("MaxPool", [4, 1], [4, 1], {"groups": 8}),
    ],
)
def test_a_pool_in_accumulators_matches_at_the_predicted_speed(operator, kernel, strides, folding, tmp_path):
    model = Model((8, 17, 39))
    window = {"kernel_shape": kernel, "strides": strides} if kernel else {}
    pooled = model.node(operator, model.quant("x", 8), **window)
    output = model.relu(model.batch_norm(pooled)) if "Average" in operator else pooled
    path, inputs = model.save(output, tmp_path)
    name = "average0" if "Average" in operator else "pool0"
    settings = Settings(input_bits=256, folding={name: folding | {"core": "accumulating"}})
    run_stages(f"{TO_RTL} simulate", tmp_path, path, inputs, settings)

    predicted = read_record(tmp_path / "folding.json")["cycles_per_frame"]
    assert read_record(tmp_path / "simulation.json")["cycles_per_frame"] == predicted


@pytest.mark.fast
@pytest.mark.parametrize("frames_per_second", [30, 1000])
def test_a_global_pool_needs_no_frame_buffer(frames_per_second):
    high = np.array([15])
    tensors = {INPUT: Tensor(480 * 640 * 4, 4, high), "pool": Tensor(4, 4, high)}
    network = Network(tensors, [MaxPool("pool", "", [INPUT], Window(480, 640, 4, 4, (480, 640)))])
    settings = Settings(frames_per_second=frames_per_second)
    cost = fit(build_pipeline(network, settings), settings).cost
    assert cost.bram36 == 0
    assert cost.lut < 300
