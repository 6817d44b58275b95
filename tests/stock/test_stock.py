"""Stock FINN's path, from QONNX to simulated RTL."""

import subprocess
import sys

import numpy as np
import pytest
from builds import TO_RTL, run_stages
from models import Model, small_convnet

from gatewright.compiler.metrics import Metrics
from gatewright.errors import GatewrightError
from gatewright.files import files_under
from gatewright.records import read_record
from gatewright.settings import Settings
from gatewright.stock import backend, convert, rtllib, sweep


def build(folder, model, output, **settings):
    run_stages(
        f"{TO_RTL} simulate metrics",
        folder / "stock",
        *model.save(output, folder),
        Settings(kernels="finn", **settings),
    )
    return np.load(folder / "stock" / "outputs.npy"), read_record(folder / "stock" / "metrics.json")


def test_signed_pooling_and_top_1_stand_among_finns_layers(tmp_path):
    model = Model((2, 8, 6), samples=8)
    x = model.conv(model.quant("x", 4, 0.25), 4, [3, 3], pads=[1] * 4)
    x = model.node("MaxPool", model.quant(model.batch_norm(x), 3), kernel_shape=[2, 2], strides=[2, 2])
    full_range = model.quant(model.constant(model.random.normal(0, 1, (48, 5))), 3, 0.25)
    scores = model.node("MatMul", model.node("Flatten", x), full_range)
    outputs, metrics = build(tmp_path, model, scores, top_k=1, max_resources={"dsp": 12})

    assert len(set(outputs.ravel())) > 1
    assert np.array_equal(outputs, model.values[scores].argmax(-1))
    assert metrics["cycles_per_frame"] <= backend.TOLERANCE * metrics["predicted_cycles_per_frame"]
    assert [layer["kind"].split()[-1] for layer in metrics["layers"]] == [
        *("Thresholding_rtl", "MaxPool_rtl", "MVAU_rtl", "TopK_rtl")
    ]
    assert "agrees with your model" in str(Metrics.load(tmp_path / "stock" / "metrics.json"))
    rtl = tmp_path / "stock" / "rtl"
    assert "Advanced Micro Devices" in (rtl / "LICENSE.finn-rtllib").read_text()
    assert not [file.name for file in files_under(rtl) if b"gatewright-" in file.read_bytes()]

    # In the workflow, each stage has a process of its own.
    job = f"run_job('stitch', {str(rtl.parent)!r}, {{'kernels': 'finn', 'top_k': 1}}, 1)"
    subprocess.run(
        [sys.executable, "-c", f"from gatewright.compiler.stages import run_job; {job}"], check=True
    )


def test_a_map_one_wider_than_a_parallel_window(tmp_path):
    model = Model((2, 4, 4))
    maps = model.conv(model.quant("x", 4, 0.25), 2, [3, 3], bits=1)
    outputs, metrics = build(tmp_path, model, maps)
    assert metrics["layers"][0]["folding"]["ConvolutionInputGenerator_rtl_0"]["parallel_window"]
    np.testing.assert_allclose(outputs, model.values[maps][:, 0], atol=1e-5)


@pytest.mark.parametrize("spare", [0, -1])
def test_the_output_queue_is_exactly_deep_enough(tmp_path, monkeypatch, spare):
    (mend,) = rtllib.MENDS["mvu_vvu_axi.sv"]
    changed = mend._replace(replacement=mend.replacement.replace(";", f" + {spare};"))
    monkeypatch.setitem(rtllib.MENDS, "mvu_vvu_axi.sv", [changed])
    model = Model((3,), samples=64)
    scores = model.node("MatMul", model.quant("x", 4, 0.25), model.weights((3, 16)))
    # With all of a vector in one beat, a result leaves in every cycle.
    settings = {"max_resources": {"dsp": 3}}
    if spare:
        with pytest.raises(GatewrightError, match="Overflowing output queue"):
            build(tmp_path, model, scores, **settings)
    else:
        outputs, metrics = build(tmp_path, model, scores, **settings)
        assert metrics["layers"][0]["folding"]["MVAU_rtl_0"]["SIMD"] == 3
        np.testing.assert_allclose(outputs, model.values[scores][:, 0], atol=1e-5)


def test_the_sweep_misses_nothing_that_set_folding_can_reach(tmp_path):
    model = Model((12,))
    scores = model.dense(model.relu(model.dense(model.quant("x", 4, 0.25), 8)), 6)
    layers = convert.to_hardware(convert.streamline(convert.load(model.save(scores, tmp_path)[0], None)))
    specialised, budget = convert.specialise(layers), 7
    reached = []
    for target in range(1, 17):
        for width in range(4, 52, 4):
            matrices = sweep._matrices(sweep._fold(sweep._partition(specialised), target, width))
            used = sum(-(-m.get_nodeattr("PE") // 4) * m.get_nodeattr("SIMD") for m in matrices)
            reached += [(max(m.get_exp_cycles() for m in matrices), used)] * (used <= budget)
    found = list(sweep.candidates(specialised, budget))
    assert (found[0].cycles, found[0].dsp) == min(reached)
    assert found == sorted(found)
    assert sweep.hand_folded_bound(specialised, budget) <= found[0].cycles
    (smallest,) = sweep.candidates(specialised, budget, period=48)
    assert (smallest.cycles, smallest.dsp) == (48, 3)


def residual(model, x):
    return model.node("Add", x, model.quant(model.conv(x, 2, [1, 1]), 4, 0.25))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (residual, "its input forks"),
        (lambda model, x: model.dense(model.relu(model.dense(x, 4), 1), 2), "only an HLS kernel"),
        (lambda model, x: model.conv(x, 2, [3, 3], group=2), "no RTL kernel"),
        (
            lambda model, x: model.conv(model.quant(model.node("Sigmoid", x), 4), 2, [1, 1]),
            "streamlining leaves it",
        ),
        (lambda model, x: model.node("Relu", x), "no RTL kernel"),
    ],
)
def test_what_finn_cannot_build_is_refused_with_the_remedy(tmp_path, body, message):
    model = Model((2, 4, 4))
    output = body(model, model.quant("x", 4, 0.25))
    with pytest.raises(GatewrightError, match=f"{message}.*Leave out `--kernels finn`"):
        build(tmp_path, model, output)


def test_an_unquantised_input_is_refused(tmp_path):
    model = Model((4,))
    with pytest.raises(GatewrightError, match="input that is quantised"):
        build(tmp_path, model, model.dense("x", 2))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"device": "ecp5-85f"}, "Xilinx DSPs"),
        ({"reloadable": True}, "does not take the setting `reloadable`"),
        ({"max_resources": {"dsp": 1}}, "No folding"),
        ({"frames_per_second": 1e8}, "No folding"),
    ],
)
def test_settings_that_finn_cannot_meet_are_refused(tmp_path, settings, message):
    with pytest.raises(GatewrightError, match=message):
        build(tmp_path, *small_convnet(), **settings)


def test_a_changed_library_is_not_passed_as_mended(tmp_path):
    (tmp_path / "mvu_vvu_axi.sv").write_text("module mvu_vvu_axi; endmodule\n")
    with pytest.raises(GatewrightError, match="cannot be mended"):
        rtllib.mended(tmp_path / "mvu_vvu_axi.sv")
