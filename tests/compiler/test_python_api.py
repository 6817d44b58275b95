"""`gatewright.build`, `load` and `explore`: what they skip, what they repeat and what they refuse."""

import json
import os
import re
import shutil
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from builds import run_stages
from models import Model, small_convnet

import gatewright
from gatewright import GatewrightError, Settings
from gatewright.compiler import choice, stages
from gatewright.paths import ROOT
from gatewright.targets.devices import Resources

QUICK = dict(synthesise=False, fps=1e6, cores=1)


def dense_model(seed=0):
    model = Model((6,), seed)
    return model, model.dense(model.quant("x", 4, 0.5), 3)


def build_noting_stages(*arguments, **keywords):
    ran = []
    return gatewright.build(*arguments, **QUICK | keywords, progress=ran.append), ran


def test_the_tutorial_runs_as_it_stands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in re.findall(r"```python\n(.*?)```", (ROOT / "docs/guide/python.md").read_text(), re.DOTALL):
        exec(cell, names)
    for shown in (names["hardware"], names["hardware"].metrics, names["choices"]):
        assert shown._repr_html_().startswith("<table>")


def test_external_weights_are_tracked_by_content_and_not_by_date(tmp_path):
    def save(seed):
        model, output = dense_model(seed)
        path, _ = model.save(output, tmp_path)
        (tmp_path / "w.bin").unlink(missing_ok=True)
        onnx.save(onnx.load(path), path, save_as_external_data=True, location="w.bin", size_threshold=0)
        for file in (path, tmp_path / "w.bin"):
            os.utime(file, (1e9, 1e9))
        return path, model.samples, model.values[output][:, 0]

    path, samples, _ = save(0)
    first, _ = build_noting_stages(path, tmp_path / "hw", inputs=samples)
    path.touch()
    assert build_noting_stages(path, tmp_path / "hw", inputs=samples)[1] == []
    assert build_noting_stages(path, tmp_path / "hw", inputs=samples[:2])[1][:2] == ["lower", "fold"]

    path, samples, expected = save(1)
    second, _ = build_noting_stages(path, tmp_path / "hw", inputs=samples)
    np.testing.assert_allclose(second.outputs, expected, atol=1e-6)
    with pytest.raises(GatewrightError, match="built again since"):
        first.predict(samples)


def test_a_changed_reference_of_custom_rtl_is_run_again(tmp_path):
    model, output = dense_model()
    (tmp_path / "same.sv").write_text(
        """module same (input clk, rst_n, input [1:0] s_axis_tdata, input s_axis_tvalid, output s_axis_tready,
        output [1:0] m_axis_tdata, output m_axis_tvalid, input m_axis_tready);
        assign {m_axis_tdata, m_axis_tvalid, s_axis_tready} = {s_axis_tdata, s_axis_tvalid, m_axis_tready};
        endmodule"""
    )
    reference, stream = tmp_path / "same_model.py", {"shape": [1], "bits": 2, "lanes": 1}
    reference.write_text("def same(x): return x + 0")
    after = dict(module="same", files=[tmp_path / "same.sv"], reference="same_model:same")
    options = dict(inputs=model.samples, top_k=1, after=after | {"input": stream, "output": stream})
    path, _ = model.save(output, tmp_path)
    build_noting_stages(path, tmp_path / "hw", **options)

    date = reference.stat().st_mtime_ns
    reference.write_text("def same(x): return x + 1")
    os.utime(reference, ns=(date, date))
    with pytest.raises(GatewrightError, match="differs from the reference"):
        build_noting_stages(path, tmp_path / "hw", **options)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, (model, output) = tmp_path_factory.mktemp("api"), small_convnet()
    proto = onnx.load(model.save(output, folder)[0])
    return gatewright.build(proto, folder / "hw", inputs=model.samples, **QUICK), model.samples


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: x * 255, "far outside the range"),
        (lambda x: np.where(x > 1, np.nan, x), "NaN"),
        (lambda x: x.transpose(0, 2, 3, 1), "Move their axes"),
        (lambda x: x.astype(str), "real numbers"),
    ],
)
def test_predict_refuses_what_the_hardware_cannot_take(built, spoil, message):
    hardware, samples = built
    with pytest.raises(GatewrightError, match=message):
        hardware.predict(spoil(samples))


def test_a_failed_build_leaves_the_last_one_whole(built, tmp_path):
    hardware, samples = built
    shutil.copytree(hardware.folder, tmp_path / "moved")
    other, output = dense_model()
    with pytest.raises(GatewrightError, match="No design"):
        gatewright.build(other.save(output, tmp_path)[0], tmp_path / "moved", max_lut=1, **QUICK)
    np.testing.assert_array_equal(gatewright.load(tmp_path / "moved").predict(samples), hardware.outputs)


def test_a_folder_from_the_last_release_opens(tmp_path):
    """released_build.zip was written by the release 0b00c5b; never make it again."""
    shutil.unpack_archive(ROOT / "tests/compiler/released_build.zip", tmp_path)
    hardware, samples = gatewright.load(tmp_path / "hw"), np.load(tmp_path / "model.npy")
    stored = json.loads((tmp_path / "hw/metrics.json").read_text())
    assert (hardware.metrics.lut, hardware.metrics.latency_cycles) == (
        stored["lut"],
        stored["latency_cycles"],
    )
    np.testing.assert_array_equal(hardware.predict(samples), hardware.outputs)
    np.testing.assert_array_equal(hardware.simulate(samples), hardware.outputs)


@pytest.mark.fast
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (dict(arch="engine", reloadable=True), "The engine does not take the setting `reloadable`"),
        (dict(arch="engine", optimise="latency"), "The engine does not take the setting `optimise`"),
        (dict(kernels="finn", batch=2), "Stock FINN does not take the setting `batch`"),
        (dict(arch="dataflow", engine={"lanes": 8}), "does not take the setting `engine`"),
        (dict(batch=0), "batch"),
        (dict(clock=100), "clock_mhz"),
        (dict(name="module"), "module"),
        (dict(input_type="s8.4"), "quantises its own input"),
    ],
)
def test_a_setting_that_cannot_be_obeyed_is_refused(settings, message, tmp_path):
    model, output = dense_model()
    with pytest.raises(GatewrightError, match=message):
        gatewright.build(model.save(output, tmp_path)[0], tmp_path / "hw", **QUICK | settings)


@pytest.mark.fast
def test_an_unquantised_input_gets_no_guessed_type(tmp_path):
    model = Model((6,))
    with pytest.raises(GatewrightError, match=r"--inputs.*--input-type"):
        gatewright.build(model.save(model.dense("x", 3), tmp_path)[0], tmp_path / "hw", **QUICK)


@pytest.mark.fast
def test_a_lowered_clock_folds_again_for_the_frame_rate(tmp_path, monkeypatch):
    model, output = small_convnet()
    monkeypatch.setattr(stages, "_allowed_clock_mhz", lambda build, folded: 40)
    settings = Settings(frames_per_second=1e6)
    build = run_stages("lower", tmp_path, *model.save(output, tmp_path), settings)
    assert 40 < choice.fold(build).cycles_per_frame <= 100
    monkeypatch.setattr(
        "gatewright.dataflow.backend.synthesise", lambda *_, **__: SimpleNamespace(total=Resources())
    )
    build = run_stages("fold", tmp_path, build.model, build.inputs, settings, synthesise=True)
    assert build.folded().cycles_per_frame <= 40
