import numpy as np
from board_builds import Model
from builds import TO_RTL, run_stages

from gatewright.records import read_record
from gatewright.settings import Settings


def simulated_rtl(model, output, settings, folder):
    """The layers' text, once the design has given the model's outputs at its planned speed."""
    path, inputs = model.save(output, folder)
    run_stages(f"{TO_RTL} simulate", folder, path, inputs, settings)
    np.testing.assert_allclose(np.load(folder / "outputs.npy"), model.values[output][:, 0], atol=1e-5)
    planned, simulated = (read_record(folder / f"{name}.json") for name in ("folding", "simulation"))
    assert simulated["cycles_per_frame"] == planned["cycles_per_frame"]
    return "".join(file.read_text() for file in (folder / "rtl").glob("network_*.sv"))


def test_deep_weights_are_sliced_over_blocks(tmp_path):
    model = Model((70,))
    output = model.dense(model.quant("x", 4), 60, 8)
    settings = Settings(device="ecp5-85f", folding={"dense0": {"pe": 1, "simd": 1, "weights": "block"}})
    assert ".SLICE(2)" in simulated_rtl(model, output, settings, tmp_path)


def test_registers_behind_block_ram_keep_results_and_speed(tmp_path):
    model = Model((2, 6, 6))
    x = model.relu(model.batch_norm(model.conv(model.quant("x", 8), 12, [3, 3], 8)), 8)
    output = model.node("MaxPool", x, kernel_shape=[2, 2], strides=[1, 1], pads=[0] * 4)
    conv = {"pe": 1, "simd": 2, "taps_y": 3, "taps_x": 3, "activation": "block_thresholds"}
    settings = Settings(device="ecp5-85f", folding={"conv0": conv, "pool0": {"buffer": "block"}})
    rtl = simulated_rtl(model, output, settings, tmp_path)
    assert ".LATE_BLOCKS(1" in rtl and ".FIRST_BLOCK_STEP(8" not in rtl
