"""Float models through `build --calibration`, to simulated RTL."""

import json

import numpy as np
import onnx
import pytest
import torch
from PIL import Image
from torch import nn

import gatewright
from gatewright.cli import main
from gatewright.errors import GatewrightError
from gatewright.quantise import quantise

QUICK = {"synthesise": False, "cores": 1, "fps": 10_000}


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def export(network, example, path):
    with pytest.warns(DeprecationWarning):
        torch.onnx.export(network.eval(), example, path, dynamo=False, input_names=["x"])
    return path


def is_close(found, wanted, share=0.05):
    wanted = wanted.detach().numpy()
    return found.shape == wanted.shape and np.std(found - wanted) < share * wanted.std(axis=0).mean()


class Fused(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.branch = nn.Conv1d(2, 3, 3), nn.Conv1d(3, 3, 3, padding=1)
        self.head, self.side = nn.Linear(14, 2), nn.Linear(2, 1)

    def forward(self, signal, features):
        hidden = torch.relu(self.stem(signal))
        hidden = torch.relu(hidden + self.branch(hidden))
        return {
            "scores": self.head(torch.cat([hidden.flatten(1), features], 1)),
            "level": self.side(features),
        }


def test_a_live_module_of_several_inputs_and_outputs(tmp_path):
    torch.manual_seed(0)
    network, stages = Fused(), []
    samples = {"signal": torch.from_numpy(normal(48, 2, 6)), "features": torch.from_numpy(normal(48, 2))}
    samples["features"][5, 1] = 1e6
    hardware = gatewright.build(network, tmp_path, calibration=samples, **QUICK)
    usual = [number for number in range(32) if number != 5]
    for name, wanted in network(**samples).items():
        assert len(hardware.outputs[name]) == 32
        assert is_close(hardware.outputs[name][usual], wanted[usual], 0.08)
    assert 0 < hardware.metrics.quantisation.loss <= 5
    assert "Once quantised" in repr(hardware)
    # The outlier's clip leaves the host to refuse what is wrongly scaled.
    with pytest.raises(GatewrightError, match="far outside"):
        hardware.predict({"signal": samples["signal"], "features": -100 * samples["features"].abs()})

    gatewright.build(network, tmp_path, calibration=samples, progress=stages.append, **QUICK)
    assert stages == []
    samples["signal"][0, 0, 0] += 1
    gatewright.build(network, tmp_path, calibration=samples, progress=stages.append, **QUICK)
    assert stages[:3] == ["quantise", "samples", "lower"]
    with pytest.raises(GatewrightError, match=r"limit is 0\.001%"):
        gatewright.build(network, tmp_path, calibration=samples, max_loss=0.001, max_bits=8, **QUICK)


def test_images_mean_the_same_in_quantise_and_build(tmp_path, capsys):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Flatten(), nn.Linear(48, 3))
    model = export(network, torch.zeros(4, 4, 4, 3), tmp_path / "float.onnx")
    pixels = np.random.default_rng(0).integers(0, 256, (40, 4, 4, 3), np.uint8)
    (photos := tmp_path / "photos").mkdir()
    for number, image in enumerate(pixels):
        Image.fromarray(image).save(photos / f"{number:02}.png")
    mean, std = [0.2, 0.4, 0.6], [0.1, 0.2, 0.3]
    command = ["build", model, "--out", tmp_path / "hw", "--no-synth", "--cores", 1, "--fps", 10_000]
    assert main(list(map(str, command))) != 0
    assert "float.onnx is a float one. Give typical inputs with --calibration" in capsys.readouterr().err
    command += [
        "--calibration",
        photos,
        "--inputs",
        photos,
        "--mean",
        *mean,
        "--std",
        *std,
        "--weight-bits",
        9,
    ]
    assert main(list(map(str, command))) == 0
    outputs = np.load(tmp_path / "hw" / "outputs.npy")
    assert is_close(outputs, network(torch.from_numpy((pixels / 255 - mean) / std).float()), 0.01)
    result = quantise(model, pixels, mean=mean, std=std, weight_bits=9)
    assert np.allclose(result.predict(pixels), outputs, atol=1e-4)
    assert np.array_equal(gatewright.load(tmp_path / "hw").predict(photos), outputs)
    assert result.model == onnx.load(tmp_path / "hw" / "quantised.onnx")
    assert "less the mean [0.2, 0.4, 0.6]" in (tmp_path / "hw" / "rtl" / "README.md").read_text()
    figures = json.loads((tmp_path / "hw" / "metrics.json").read_text())["quantisation"]
    assert (figures["loss"], figures["layers"][0]["weight_bits"]) == (result.report.loss, 9)


def test_calibration_goes_only_with_a_float_model(tmp_path):
    network, samples = nn.Linear(4, 2), normal(20, 4)
    assert gatewright.explore(network, calibration=samples).designs
    quantised = quantise(network, samples).model
    with pytest.raises(GatewrightError, match="the model is already quantised"):
        gatewright.build(quantised, tmp_path, calibration=samples, **QUICK)
    with pytest.raises(GatewrightError, match=r"`weight_bits` .* Give --calibration too"):
        gatewright.build(quantised, tmp_path, weight_bits=4, **QUICK)
    with pytest.raises(GatewrightError, match="the model is a float one"):
        gatewright.build(network, tmp_path, inputs=samples, **QUICK)
