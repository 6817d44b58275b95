"""Real-valued samples, the limit on lost accuracy, and what an exported model carries."""

import copy

import brevitas.nn as qnn
import numpy as np
import onnx
import pytest
import torch
from builds import run_stages
from test_training import settings, stripes, train, tune
from torch import nn

from gatewright.data.samples import Samples
from gatewright.errors import GatewrightError
from gatewright.frontend.preprocessing import Preprocessing
from gatewright.runtime.reference import Reference
from gatewright.settings import Settings
from gatewright.training.checkpoint import Checkpoint
from gatewright.training.quantise import export
from gatewright.training.record import Record
from gatewright.training.scaling import LIMIT, InputScaling

MLP = {"network": {"topology": "mlp", "dense": [16]}, "epochs": 20, "fine_tune": {"epochs": 1}}


def table(inputs, labels):
    count = len(labels)
    split = np.where(np.arange(count) < 0.75 * count, "train", "test")
    names = np.arange(count).astype(str)
    classes = tuple(map(str, range(labels.max() + 1)))
    return Samples("table", classes, inputs.astype(np.float32), labels, split, names, np.full(count, ""))


def predictions(model, inputs):
    """From raw samples, through the host code and the integer network."""
    build = run_stages("lower", model.parent / "build", model, None, Settings())
    return Reference.load(build.network, build.settings).predict(inputs)


def test_tiny_huge_offset_and_missing_features_all_count(tmp_path):
    random = np.random.default_rng(0)
    signals = random.normal(size=(800, 4))
    labels = (signals.sum(axis=1) > 0).astype(np.int64)
    inputs = signals * [1e-4, 1e5, 1, 1] + [0, 0, 5000, 0]
    inputs[::20, 3] = -9999
    inputs[-1, 0] = 1e30  # far beyond anything in training
    samples = table(inputs, labels)
    train(samples, MLP, 0, tmp_path)
    tune(samples, MLP, 0, tmp_path / "weights.safetensors", [8, 8], tmp_path / "tuned", max_loss=5)
    test = samples.part("test")
    scores = predictions(tmp_path / "tuned/model.onnx", test.inputs)
    assert np.mean(scores.argmax(axis=1) == test.labels) > 0.9
    recorded = Record.load(tmp_path / "tuned/record.json").scores["quantised"]
    assert np.median(np.abs(scores - recorded)) < 1e-5


def test_what_marks_a_rare_class_is_not_clipped():
    random = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [380, 10, 10])
    inputs = random.normal(size=(400, 2, 50))
    inputs[np.arange(400), 0, random.integers(50, size=400)] += 50 * labels
    inputs[:, 1] = 7
    samples = table(inputs, labels)
    scaled = InputScaling.fitted(samples)(torch.from_numpy(samples.inputs))
    peaks = scaled[:, 0].amax(dim=1)
    assert peaks[labels == 0].max() < peaks[labels == 1].min() < 0.6 * LIMIT < peaks[labels == 2].min()
    assert not scaled[:, 1].any()


def test_lost_accuracy_names_the_layer_and_a_higher_limit_needs_no_training(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(800, 12))
    samples = table(inputs, (inputs @ random.normal(size=(12, 6))).argmax(axis=1))
    chosen = {"network": {"topology": "mlp", "dense": []}, "epochs": 10, "learning_rate": 0.05}
    chosen["fine_tune"] = {"epochs": 1}
    train(samples, chosen, 0, tmp_path)
    given = (samples, chosen, 0, tmp_path / "weights.safetensors", [2, 8], tmp_path / "tuned")
    with pytest.raises(GatewrightError, match=r"table .* most of all in the weights of layer `1`.*max_loss"):
        tune(*given, max_loss=5)
    assert not (tmp_path / "tuned/model.onnx").exists()
    monkeypatch.delattr(Checkpoint, "save")
    tune(*given, max_loss=100)
    assert (tmp_path / "tuned/model.onnx").exists()


def test_a_trained_model_takes_pixels_as_training_did(tmp_path):
    samples, chosen = stripes(60), settings(epochs=1, fine_tune={"epochs": 0})
    train(samples, chosen, 0, tmp_path)
    tune(samples, chosen, 0, tmp_path / "weights.safetensors", [8, 8], tmp_path)
    assert Preprocessing.of(onnx.load(tmp_path / "model.onnx")) == Preprocessing(pixels=True)
    scores = predictions(tmp_path / "model.onnx", samples.part("test").inputs)
    assert np.median(np.abs(scores - Record.load(tmp_path / "record.json").scores["quantised"])) < 1e-5


def test_exporting_leaves_the_users_module_as_it_was(tmp_path):
    torch.manual_seed(0)
    layers = [qnn.QuantIdentity(return_quant_tensor=True), qnn.QuantConv2d(2, 3, 3), nn.BatchNorm2d(3)]
    network = nn.Sequential(*layers, qnn.QuantReLU()).to(memory_format=torch.channels_last)
    inputs = torch.randn(4, 2, 5, 5)
    network.history = [network(inputs), network[0](inputs)]
    network[2].eval()
    modes, state = [layer.training for layer in network.modules()], copy.deepcopy(network.state_dict())
    export(network, (2, 5, 5), tmp_path / "model.onnx")
    assert [layer.training for layer in network.modules()] == modes
    assert state.keys() == network.state_dict().keys()
    assert all(torch.equal(tensor, state[name]) for name, tensor in network.state_dict().items())
    assert not network[1].weight.is_contiguous()
    wanted = network.eval()(inputs).detach().numpy()
    np.testing.assert_allclose(predictions(tmp_path / "model.onnx", inputs.numpy()), wanted, atol=1e-5)


def test_a_module_that_cannot_be_exported_is_refused_and_leaves_no_file(tmp_path):
    with pytest.raises(GatewrightError, match=r"cannot be exported for samples of shape \[5\]"):
        export(qnn.QuantLinear(4, 2), (5,), tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())
