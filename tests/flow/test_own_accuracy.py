"""`gatewright run` on a table of features: outliers, lost accuracy, and a replaced pretrained model."""

import os
import re
import subprocess
import sys

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

CLASSES = 6
EXPERIMENT = """
data: table.npz
pretrained: {model: results/quick/old/runs/seed0/w8a8/model.onnx}
hardware: {frames_per_second: 1000}
synthesise: false
"""


def save_model(weights, path):
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, size])]
        for name, size in zip("xy", weights.shape, strict=True)
    ]
    constants = [numpy_helper.from_array(weights.astype(np.float32), "w")]
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["y"], "scores")], "g", *ends, constants
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)


def test_a_pretrained_model_is_scored_guarded_and_tracked_by_content(folder):
    def run(*options):
        command = [sys.executable, "-m", "gatewright", "run", "table.yaml", "--cores=1", *options]
        result = subprocess.run(
            command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        assert "Traceback" not in result.stdout
        return result

    def accuracies(result):
        assert result.returncode == 0, result.stdout
        printed = re.search(r"float accuracy is ([\d.]+)% and RTL accuracy ([\d.]+)%", result.stdout)
        return [float(figure) for figure in printed.groups()]

    random = np.random.default_rng(0)
    inputs, weights = random.normal(size=(400, 8)), random.normal(size=(8, CLASSES))
    inputs[-1, 2] = -9999
    labels, split = (inputs @ weights).argmax(axis=1), np.repeat(["train", "test"], [300, 100])
    np.savez(folder / "table.npz", x=inputs, y=labels, split=split)
    # It lies where a rule of another experiment would write.
    model = folder / "results/quick/old/runs/seed0/w8a8/model.onnx"
    model.parent.mkdir(parents=True)
    save_model(weights, model)
    (folder / "table.yaml").write_text(EXPERIMENT)

    float_accuracy, rtl_accuracy = accuracies(run())
    assert float_accuracy == 100 and rtl_accuracy >= 95
    assert accuracies(run()) == [float_accuracy, rtl_accuracy]

    view = folder / "results/quick/table/pretrained/w8a8/build/waveforms/view.gtkw"
    view.parent.mkdir()
    view.write_text("mine")
    assert "view.gtkw is not from an earlier run" in run("--config", "table={hardware: {trace: true}}").stdout
    assert view.read_text() == "mine"

    narrow = run("--config", "table={bits: 2}")
    assert narrow.returncode == 1
    assert re.search(r"Error: .*old/runs/seed0/w8a8/model\.onnx.*limit is 5%", narrow.stdout, re.DOTALL)
    assert "max_loss" in narrow.stdout

    save_model(-weights, model)
    os.utime(model, (1, 1))
    assert "rule own_quantise:" in run("--dry-run").stdout
