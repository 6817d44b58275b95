import copy
import re

import numpy as np
import onnx
import pytest
import safetensors.torch
import torch
from PIL import Image
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.util.cleanup import cleanup_model
from torch import nn

from gatewright.cli import main
from gatewright.data.own import read_samples
from gatewright.errors import GatewrightError
from gatewright.fidelity import measure_loss
from gatewright.flow.own.pretrained import quantise_and_score
from gatewright.papers.mlperf.sketch import Sketch
from gatewright.quantise import quantise
from gatewright.quantise.scales import Grid, best_scales
from gatewright.training.record import Record

PIXELS = np.random.default_rng(0).integers(0, 200, (32, 3, 8, 8), np.uint8)
NETWORK = f"{__name__}:Branching"


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2)
        )
        self.branch = nn.Conv2d(4, 4, 3, padding=1)
        self.head = nn.Sequential(nn.Dropout(), nn.Linear(32, 5, bias=False))

    def forward(self, x):
        x = self.stem(x)
        x = torch.cat([torch.relu(x + self.branch(x)), x], 1)
        return self.head(nn.functional.avg_pool2d(x, 2).view(x.size(0), -1))


@pytest.fixture
def network(tmp_path):
    torch.manual_seed(0)
    network = Branching().eval()
    network.stem[1].weight.data = torch.tensor([4.0, -2.0, 1.0, 0.0])
    torch.save({"state_dict": network.state_dict(), "epoch": 3}, tmp_path / "weights.pt")
    safetensors.torch.save_file(network.state_dict(), tmp_path / "weights.safetensors")
    return network


@pytest.fixture
def float_onnx(network, tmp_path):
    options = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}, "dynamo": False}
    with pytest.warns(DeprecationWarning):
        torch.onnx.export(network, torch.zeros(1, 3, 8, 8), tmp_path / "float.onnx", **options)
    return tmp_path / "float.onnx"


@pytest.mark.parametrize("weights", [None, "weights.pt", "weights.safetensors"])
def test_qonnx_runs_the_result_close_to_pytorch(network, float_onnx, tmp_path, weights):
    model, weights = (NETWORK, tmp_path / weights) if weights else (float_onnx, None)
    result = quantise(model, PIXELS, tmp_path / "q.onnx", weights=weights, mean=[0.5, 0.4, 0.3], std=[0.25])
    inputs = ((PIXELS[:2] / 255 - np.reshape([0.5, 0.4, 0.3], (3, 1, 1))) / 0.25).astype(np.float32)
    graph = cleanup_model(ModelWrapper(str(tmp_path / "q.onnx")))
    given = np.concatenate([execute_onnx(graph, {"global_in": x[None]})["global_out"] for x in inputs])
    wanted = network(torch.from_numpy(inputs)).detach().numpy()
    assert 0 < np.linalg.norm(given - wanted) < 0.03 * np.linalg.norm(wanted)
    assert np.allclose(result.predict(PIXELS[:2]), given, atol=1e-5)


def test_layers_get_codes_of_the_chosen_widths_and_pixels_pass_unchanged(float_onnx, tmp_path):
    quantise(float_onnx, PIXELS, tmp_path / "q.onnx", weight_bits=3, activation_bits=2, max_loss=100)
    graph = cleanup_model(ModelWrapper(str(tmp_path / "q.onnx")))
    values = execute_onnx(graph, {"global_in": PIXELS[:1] / np.float32(255)}, return_full_exec_context=True)
    stem, branch, head = (node for node in graph.graph.node if node.op_type in ("Conv", "MatMul"))
    assert np.allclose(values[stem.input[0]] * 255, PIXELS[:1])
    for channel in values[branch.input[0]][0]:
        assert len(np.unique(channel)) <= 4
    assert len(np.unique(values[branch.input[0]])) > 1
    for channel in [*values[branch.input[1]], *values[head.input[1]].T]:
        assert 1 < len(np.unique(channel)) <= 7


def test_a_rare_large_value_is_clipped_only_at_few_bits():
    values = np.append(np.linspace(0, 1, 10_000), 5)[None]
    reach = {bits: best_scales([(values, Grid(bits, False))]).item() * (2**bits - 1) for bits in (2, 12)}
    assert reach[2] < 1.2
    assert reach[12] == pytest.approx(5)


def test_the_command_calibrates_on_a_folder_of_images(float_onnx, tmp_path, capsys):
    for index, image in enumerate(PIXELS):
        Image.fromarray(image.transpose(1, 2, 0)).resize((20, 12)).save(tmp_path / f"{index}.JPG")
    out = tmp_path / "q.onnx"
    options = [
        "--calibration",
        tmp_path,
        "--out",
        out,
        "--plot",
        tmp_path / "plots" / "errors.png",
        "--std",
        0.5,
    ]
    assert main(["quantise", *map(str, [float_onnx, *options]), "--layer-bits", "branch=10,9"]) == 0
    printed = capsys.readouterr().out
    assert "on 32 samples, 8 of them held out" in printed
    assert re.search(r"/branch/Conv +10 +9 ", printed)
    assert Image.open(tmp_path / "plots" / "errors.png").width > 500
    assert ModelWrapper(str(out)).get_nodes_by_op_type("Quant")


def test_bad_input_is_named_and_nothing_is_written(network, float_onnx, tmp_path):
    torch.save(network.stem, tmp_path / "whole.pt")
    torch.save(nn.Linear(1, 1).state_dict(), tmp_path / "other.pt")
    quantise(float_onnx, PIXELS, tmp_path / "done.onnx")
    np.savez(tmp_path / "test.npz", x_test=PIXELS)
    for model, samples, options, message in [
        (NETWORK, PIXELS, {"weights": tmp_path / "whole.pt"}, "whole.pt .* pickled objects"),
        (NETWORK, PIXELS, {"weights": tmp_path / "other.pt"}, "other.pt does not hold the weights"),
        (NETWORK, PIXELS[:, :2], {"weights": tmp_path / "weights.pt"}, r"samples of shape \(2, 8, 8\)"),
        (NETWORK, PIXELS, {}, "give its weights"),
        (tmp_path / "whole.pt", PIXELS, {}, "as an ONNX"),
        (tmp_path / "done.onnx", PIXELS, {}, "already quantised"),
        (float_onnx, PIXELS[..., :7], {}, r"the model takes \(3, 8, 8\)"),
        (float_onnx, tmp_path / "test.npz", {}, "`x` or `x_train`"),
        (float_onnx, PIXELS, {"weight_bits": 1}, "weight_bits"),
        (float_onnx, np.where(PIXELS == 7, np.nan, PIXELS), {}, "Sample 0 holds a NaN"),
        (float_onnx, PIXELS[:0], {}, "Give some"),
        (float_onnx, PIXELS, {"mean": [0, 1]}, "need 1 value or 3"),
        (float_onnx, PIXELS, {"layer_bits": {"brunch": 4}}, "no such layer. The closest are '/branch/"),
    ]:
        with pytest.raises(GatewrightError, match=message):
            quantise(model, samples, tmp_path / "q.onnx", **options)
    assert not (tmp_path / "q.onnx").exists()


@pytest.mark.parametrize("options", [{"padding": 1}, {"groups": 3, "dilation": 2, "stride": 2}])
def test_rounding_errors_cancel_on_smooth_images(tmp_path, options):
    torch.manual_seed(0)
    layer = nn.Conv2d(3, 12, (3, 2), bias=False, **options)
    images = nn.functional.interpolate(torch.rand(64, 3, 2, 2), size=12, mode="bilinear")
    with pytest.warns(DeprecationWarning):
        torch.onnx.export(layer, images[:1], tmp_path / "float.onnx", dynamo=False)
    result = quantise(tmp_path / "float.onnx", images, weight_bits=3, max_loss=100)

    wanted = layer(images).detach()
    error = np.linalg.norm(result.predict(images) - wanted.numpy()) / wanted.norm()
    rows, grid = layer.weight.data.flatten(1).numpy(), Grid(3, signed=True, narrow=True)
    rows[:] = grid.rounded(rows, best_scales([(rows, grid)])[:, None])
    error_of_nearest = (layer(images).detach() - wanted).norm() / wanted.norm()
    assert error < 0.7 * error_of_nearest


def test_an_experiment_scores_a_channels_last_model_by_its_logits(tmp_path):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Flatten(), nn.Linear(192, 2), nn.Softmax(1))
    inputs = torch.from_numpy(PIXELS).permute(0, 2, 3, 1) / 255
    with pytest.warns(DeprecationWarning):
        torch.onnx.export(network, inputs[:1], tmp_path / "float.onnx", dynamo=False)
    np.savez(tmp_path / "data.npz", x=PIXELS, y=np.arange(32) % 2)
    samples = read_samples(tmp_path / "data.npz")
    quantise_and_score(samples, {"model": tmp_path / "float.onnx"}, [8, 8], tmp_path)
    wanted = network[:2](inputs[samples.split == "test"]).detach().numpy()
    assert np.allclose(Record.load(tmp_path / "float32.json").scores["float32"], wanted, atol=1e-5)
    assert np.allclose(Record.load(tmp_path / "quantised.json").scores["quantised"], wanted, atol=0.01)


def test_a_live_module_and_an_onnx_model_are_left_as_they_were(network, float_onnx):
    network.train()
    before = copy.deepcopy(network.state_dict())
    from_module = quantise(network, torch.from_numpy(PIXELS))
    assert network.training and all(torch.equal(before[key], x) for key, x in network.state_dict().items())
    proto = onnx.load(float_onnx)
    assert np.allclose(quantise(proto, PIXELS).predict(PIXELS), from_module.predict(PIXELS), atol=1e-3)
    assert proto == onnx.load(float_onnx)
    assert "<td>/branch/Conv</td>" in from_module._repr_html_()


def test_a_file_of_the_users_is_not_replaced(float_onnx, tmp_path):
    quantise(float_onnx, PIXELS, tmp_path / "q.onnx")
    quantise(float_onnx, PIXELS[:9], tmp_path / "q.onnx")
    (tmp_path / "mine.onnx").write_text("mine")
    with pytest.raises(GatewrightError, match=r"mine\.onnx is not from an earlier run"):
        quantise(float_onnx, PIXELS, tmp_path / "mine.onnx")
    assert (tmp_path / "mine.onnx").read_text() == "mine"


def test_a_float_tflite_model_keeps_its_classes_last(tmp_path):
    sketch = Sketch(0, "FLOAT32")
    hidden = sketch.convolution(sketch.input(sketch.tensor((1, 6, 6, 3))), 4, 3)
    path = sketch.save(tmp_path / "float.tflite", sketch.convolution(hidden, 5, 1, activation="NONE"))
    samples = np.random.default_rng(0).random((24, 6, 6, 3), np.float32) * np.float32([1, 2, 4])
    result = quantise(path, samples, output_kind="labels", weight_bits=3, max_loss=100)
    wanted, found = (result.predict(samples, rounded) for rounded in (False, True))
    expected = measure_loss(np.moveaxis(wanted, -1, 1), np.moveaxis(found, -1, 1), "labels")
    assert result.report.loss == expected.percent > 0
    assert np.std(quantise(path, samples).predict(samples) - wanted) < 0.02 * wanted.std()
