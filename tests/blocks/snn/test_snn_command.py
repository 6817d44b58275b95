"""`gatewright snn` as a user runs it."""

import json

import numpy as np
import pytest
import torch
from spikingjelly.activation_based import layer, neuron

from gatewright.blocks.snn.export import export_onnx
from gatewright.cli import main

SMALL = ["--cores", "4", "--neurons", "32", "--axons", "64", "--synapses", "64", "--words", "64"]


@pytest.fixture
def command(tmp_path):
    torch.manual_seed(0)
    network = torch.nn.Sequential(layer.Linear(12, 40), neuron.LIFNode(v_threshold=0.2), layer.Linear(40, 3))
    export_onnx(network, (12,), tmp_path / "net.onnx")
    inputs = torch.rand(10, 12)
    np.save(tmp_path / "x.npy", inputs.numpy())
    np.save(tmp_path / "y.npy", torch.stack([network(inputs) for _ in range(6)], dim=1).detach().numpy())
    return [
        "snn",
        f"{tmp_path}/net.onnx",
        "--inputs",
        f"{tmp_path}/x.npy",
        "--out",
        f"{tmp_path}/out",
        *SMALL,
    ]


def test_a_float_network_runs_and_its_results_can_be_replaced(command, tmp_path, capsys):
    assert main([*command, "--steps", "2"]) == main([*command, "--steps", "6"]) == 0
    outputs, expected = np.load(tmp_path / "out/outputs.npy"), np.load(tmp_path / "y.npy")
    assert outputs.shape == expected.shape and np.median(np.abs(outputs - expected)) < 0.002
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert metrics["rounded_layers"] == [0, 1, 2] and metrics["top1_agreement"] >= 0.9
    assert "was quantised" in capsys.readouterr().out
    assert "UPDATE" in (tmp_path / "out/program.txt").read_text()

    (tmp_path / "out/rtl/mine.sv").write_text("mine")
    assert main([*command, "--steps", "6"]) == 0
    assert (tmp_path / "out/rtl/mine.sv").read_text() == "mine"
    (tmp_path / "out/program.txt").write_text("my notes")
    assert main([*command, "--steps", "6"]) == 1
    assert (tmp_path / "out/program.txt").read_text() == "my notes"


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([], "[samples, steps, 12], or [samples, 12] with --steps"),
        (["--steps", "0"], "--steps must be from 1"),
        (["--steps", "4", "--dt", "1"], "Drop --dt"),
        (["--steps", "4", "--max-loss", "nan"], "--max-loss is a percentage"),
        (["--steps", "4", "--cores", "6"], "cannot have 6 cores"),
        (["--steps", "4", "--axons", "32"], "However layer 2 is cut, a core needs 48 axons"),
    ],
)
def test_mistakes_are_explained_and_leave_nothing(command, tmp_path, capsys, more, message):
    assert main([*command, *more]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
