"""`gatewright build` and `gatewright reload`, as a user calls them."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml
from builds import TO_RTL, run_stages
from models import Model, small_convnet

from gatewright.cli import main
from gatewright.compiler import stages
from gatewright.design import Design
from gatewright.eda.simulate import Beats, build_simulator
from gatewright.errors import GatewrightError
from gatewright.settings import Settings

SMALL = ["--fps", "1000000"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a {folder}")
    model, output = small_convnet()
    path, inputs = model.save(output, folder, "my model")
    (folder / "out" / "rtl").mkdir(parents=True)
    (folder / "out" / "rtl" / "mine.txt").write_text("keep")
    command = ["build", str(path), "--inputs", str(inputs), "--out", str(folder / "out"), *SMALL]
    assert main([*command, "--trace"]) == 0
    return folder / "out", command, model.values[output][:, 0], model.samples


def test_it_writes_outputs_metrics_and_waveforms(built):
    out, _, expected, _ = built
    np.testing.assert_allclose(np.load(out / "outputs.npy"), expected, atol=1e-6)
    metrics = json.loads((out / "metrics.json").read_text())
    assert (
        metrics["cycles_per_frame"]
        == metrics["predicted_cycles_per_frame"]
        <= 100
        < metrics["latency_cycles"] * 2
    )
    assert metrics["fits"] and 0 < metrics["logic_ns"] <= 6
    assert metrics["lut"] == pytest.approx(metrics["predicted"]["lut"], rel=0.15)
    assert sum(layer["lut"] for layer in metrics["layers"]) <= metrics["lut"]
    assert "$enddefinitions" in (out / "waveforms" / "with_stalls.vcd").read_text()
    assert (out / "rtl" / "mine.txt").read_text() == "keep"


def test_the_moved_rtl_works_with_its_own_host_code(built, tmp_path):
    out, _, expected, samples = built
    rtl = shutil.copytree(out / "rtl", tmp_path / "elsewhere")
    assert all(str(out.parent) not in file.read_text() for file in rtl.glob("*.*"))
    assert "Apache" in (rtl / "NOTICE").read_text() and "m_axis_tlast" in (rtl / "README.md").read_text()

    def on_host(statement, given):
        np.save(rtl / "host" / "given.npy", given)
        script = "import sys; sys.modules['gatewright'] = None; import numpy as np; from host import Host; "
        script += f"host = Host(); given = np.load('given.npy'); np.save('made.npy', {statement})"
        subprocess.run([sys.executable, "-c", script], cwd=rtl / "host", check=True)
        return np.load(rtl / "host" / "made.npy")

    sent = on_host("host.pack(host.encode(given))", samples)
    beats = expected.size // json.loads((rtl / "host" / "ports.json").read_text())["m_axis"]["lanes"]
    simulator = build_simulator(Design.load(rtl), tmp_path / "bench", optimise=False)
    received = simulator.run({"s_axis": Beats(sent)}, {"m_axis": beats}, stall_seed=5).streams["m_axis"].data
    np.testing.assert_allclose(on_host("host.decode(host.unpack(given))", received), expected, atol=1e-6)


def test_a_new_setting_reruns_only_what_depends_on_it_and_edits_are_never_overwritten(
    built, tmp_path, capsys
):
    out, command, _, _ = built
    logs = out / ".gatewright" / "build" / "logs"
    before = {log.stem: log.stat().st_mtime_ns for log in logs.iterdir()}
    assert main(command) == 0
    assert {log.stem for log in logs.iterdir() if log.stat().st_mtime_ns != before[log.stem]} == {"simulate"}

    top = out / "rtl" / "network.sv"
    original = top.read_text()
    top.write_text(original + "// my edit\n")
    assert main(command) == 1
    assert "network.sv was changed after the last run" in capsys.readouterr().err
    top.write_text(original)

    (tmp_path / "metrics.json").write_text("mine")
    assert main([*command, "--out", str(tmp_path)]) == 1
    assert (tmp_path / "metrics.json").read_text() == "mine"


def test_a_refusal_is_one_message(tmp_path, capfd):
    model = Model((4,))
    path, _ = model.save(model.dense(model.node("Tan", model.quant("x", 4)), 2), tmp_path)
    assert main(["build", str(path), "--out", str(tmp_path / "out")]) == 1
    printed = capfd.readouterr().err
    assert "Node 'Tan_1' (Tan)" in printed and "Traceback" not in printed
    assert not (tmp_path / "out" / "rtl").exists()


def prepared(folder, model, output, settings):
    path, inputs = model.save(output, folder)
    return run_stages(TO_RTL, folder, path, inputs, settings)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "gw_max.sv",
            "a > b",
            "a < b",
            r"on input 0, it starts in layer pool0 \(node 'MaxPool_\d+'\), whose element \d+",
        ),
        ("network_dense0.sv", ".m_ready_i(results_tready)", ".m_ready_i(1'b1)", r"with stall"),
        (
            "gw_results.sv",
            "leave || reserved_q != COUNT_BITS'(DEPTH - 1)",
            "1'b0",
            r"deadlocked.* input is blocked|s_axis is blocked",
        ),
    ],
)
def test_faulty_rtl_is_caught_and_located(file, old, new, message, tmp_path):
    settings = Settings(frames_per_second=1e6)
    build = prepared(tmp_path, *small_convnet(), settings)
    text = (tmp_path / "rtl" / file).read_text()
    assert old in text
    (tmp_path / "rtl" / file).write_text(text.replace(old, new))
    with pytest.raises(GatewrightError, match=message):
        stages.simulate(build)
    assert not (tmp_path / "outputs.npy").exists()


def test_retrained_weights_load_into_the_same_rtl(tmp_path, capsys):
    prepared(tmp_path, *small_convnet(seed=1), Settings(frames_per_second=1e6, reloadable=True))

    def reload(model, output, out):
        path, inputs = model.save(output, tmp_path, "new")
        return main(
            ["reload", str(path), "--rtl", str(tmp_path / "rtl"), "--inputs", str(inputs), "--out", str(out)]
        )

    model, output = small_convnet(seed=2)
    assert reload(model, output, tmp_path / "second") == 0
    np.testing.assert_allclose(
        np.load(tmp_path / "second" / "outputs.npy"), model.values[output][:, 0], atol=1e-6
    )

    assert reload(*small_convnet(seed=2, bits=5), tmp_path / "third") == 1
    assert "the hardware holds -8 to 7" in capsys.readouterr().err
    assert not (tmp_path / "third" / "host").exists()


def test_custom_rtl_from_a_config_file_runs_after_the_network(tmp_path):
    (tmp_path / "offset.sv").write_text(
        """module offset #(parameter int STEP = 0) (input logic clk, rst_n,
          input logic [1:0] s_axis_tdata, input logic s_axis_tvalid, output logic s_axis_tready,
          output logic [3:0] m_axis_tdata, output logic m_axis_tvalid, input logic m_axis_tready);
        assign m_axis_tdata = 4'(s_axis_tdata + STEP);
        assign {m_axis_tvalid, s_axis_tready} = {s_axis_tvalid, m_axis_tready};
        endmodule"""
    )
    (tmp_path / "offset_model.py").write_text("def offset(labels, step):\n    return labels + step\n")
    after = dict(
        module="offset", files=["offset.sv"], parameters={"STEP": 5}, reference="offset_model:offset"
    )
    after |= dict(input=dict(shape=[1], bits=2, lanes=1), output=dict(shape=[1], bits=4, lanes=1))
    (tmp_path / "hardware.yaml").write_text(yaml.safe_dump({"top_k": 1, "after": after}))
    model, output = small_convnet()
    path, inputs = model.save(output, tmp_path)
    options = ["--config", str(tmp_path / "hardware.yaml"), "--inputs", str(inputs), "--no-synth", *SMALL]
    assert main(["build", str(path), "--out", str(tmp_path / "out"), *options]) == 0
    assert np.array_equal(np.load(tmp_path / "out" / "outputs.npy"), model.values[output].argmax(axis=2) + 5)
