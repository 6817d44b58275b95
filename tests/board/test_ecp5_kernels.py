import json

import numpy as np
from board_builds import Model

from gatewright.dataflow import steps
from gatewright.dataflow.settings import Settings


def test_registers_behind_block_ram_keep_results_and_speed(tmp_path):
    model = Model((2, 6, 6))
    x = model.relu(model.batch_norm(model.conv(model.quant("x", 8), 12, [3, 3], 8)), 8)
    output = model.node("MaxPool", x, kernel_shape=[2, 2], strides=[1, 1], pads=[0] * 4)
    path, inputs = model.save(output, tmp_path)
    conv = {"pe": 1, "simd": 2, "taps_y": 3, "taps_x": 3, "activation": "block_thresholds"}
    settings = Settings(device="ecp5-85f", folding={"conv0": conv, "pool0": {"buffer": "block"}})
    steps.write_network(tmp_path, path, inputs, settings)
    steps.write_folding(tmp_path, settings, False, 1)
    steps.write_rtl(tmp_path, settings)
    steps.write_simulation(tmp_path, inputs, settings, 1)
    rtl = "".join(file.read_text() for file in (tmp_path / "rtl").glob("network_*.sv"))
    assert ".LATE_BLOCKS(1" in rtl and ".FIRST_BLOCK_STEP(8" not in rtl
    np.testing.assert_allclose(np.load(tmp_path / "outputs.npy"), model.values[output][:, 0], atol=1e-6)
    planned, simulated = (
        json.loads((tmp_path / f"{name}.json").read_text()) for name in ("folding", "simulation")
    )
    assert simulated["cycles_per_frame"] == planned["cycles_per_frame"]
