"""What is kept of a float model's accuracy, judged by PyTorch on samples that calibration has not seen."""

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from gatewright.errors import GatewrightError
from gatewright.frontend.lower import lower
from gatewright.frontend.network import MatVec, Product, Table
from gatewright.quantise import quantise


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def run(network, *inputs):
    with torch.no_grad():
        return network.eval()(*map(torch.from_numpy, inputs))


def error(result, network, inputs):
    wanted = run(network, inputs).numpy()
    return np.std(result.predict(inputs) - wanted) / wanted.std(axis=0).mean()


def widths(result):
    return {layer.node: (layer.weight_bits, layer.input_bits) for layer in result.report.layers}


def widest_weight(path):
    return max(
        np.abs(layer.weights).max() for layer in lower(path).network.layers if isinstance(layer, MatVec)
    )


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_features_of_unlike_scale_and_offset_need_no_more_bits(tmp_path):
    scales, offsets = np.float32([1e-3, 1, 1e4, 10]), np.float32([0, 5000, 0, -3])
    network = nn.Linear(4, 1)
    network.weight.data /= torch.from_numpy(scales)
    result = quantise(network, normal(200, 4) * scales + offsets, tmp_path / "q.onnx")
    assert set(widths(result).values()) == {(8, 8)}
    assert error(result, network, normal(100, 4, seed=1) * scales + offsets) < 0.03
    assert widest_weight(tmp_path / "q.onnx") <= 127


def test_hidden_channels_of_unlike_scale_are_equalised_at_no_cost(tmp_path):
    network = nn.Sequential(nn.Conv2d(2, 6, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 3, 3, padding=1))
    factors = torch.logspace(-2, 2, 6)
    network[0].weight.data *= factors.view(-1, 1, 1, 1)
    network[0].bias.data *= factors
    network[3].weight.data /= factors.view(1, -1, 1, 1)
    result = quantise(network, normal(40, 2, 8, 8), tmp_path / "q.onnx")
    assert set(widths(result).values()) == {(8, 8)}
    assert error(result, network, normal(20, 2, 8, 8, seed=1)) < 0.05
    assert widest_weight(tmp_path / "q.onnx") <= 127


def test_a_sentinel_does_not_set_the_range():
    network, samples = nn.Sequential(nn.Linear(5, 8), nn.ReLU(), nn.Linear(8, 1)), normal(300, 5)
    samples[7, 2] = -9999
    result = quantise(network, samples)
    assert error(result, network, normal(100, 5, seed=1)) < 0.06
    assert "in these channels: 2." in repr(result)


def test_outliers_that_decide_the_answer_are_kept():
    network, samples = nn.Linear(2, 1), normal(300, 2)
    network.weight.data, network.bias.data = torch.tensor([[1.0, 0.1]]), torch.tensor([-900.0])
    samples[::15, 0] = 1000
    found = quantise(network, samples, output_kind="logit").predict(samples)
    assert np.array_equal(found[:, 0] > 0, samples[:, 0] == 1000)


def test_a_feature_that_calibration_hardly_saw_keeps_some_range():
    network, samples, unseen = nn.Linear(6, 2), normal(100, 6), normal(50, 6, seed=1)
    samples[:, 0] *= 1e-3
    unseen[:, 0] = np.clip(unseen[:, 0], -0.5, 0.5)
    assert error(quantise(network, samples), network, unseen) < 0.05


class Cancelling(nn.Module):
    """The layer `delicate` takes a small difference of two large channels."""

    def __init__(self):
        super().__init__()
        self.first, self.delicate, self.last = nn.Linear(2, 2), nn.Linear(2, 4), nn.Linear(4, 2)
        self.first.weight.data = torch.tensor([[60.0, 1.0], [60.0, -1.0]])
        self.delicate.weight.data = torch.tensor([1.0, -1.0]) * torch.arange(1, 5).view(4, 1)
        self.last.weight.data = torch.rand(2, 4)

    def forward(self, x):
        return self.last(self.delicate(self.first(x)))


def test_only_the_layer_that_needs_it_widens():
    network = Cancelling()
    result = quantise(network, np.tanh(normal(200, 2)))
    assert widths(result)["/delicate/Gemm"][1] > 8
    assert widths(result)["/last/Gemm"] == (8, 8)
    assert error(result, network, np.tanh(normal(100, 2, seed=1))) < 0.1


@pytest.mark.parametrize("fixed", [{"max_bits": 8}, {"activation_bits": 8}, {"layer_bits": {"*del*": 8}}])
def test_a_loss_past_the_limit_names_the_layer_and_writes_nothing(tmp_path, fixed):
    network = Cancelling()
    with pytest.raises(GatewrightError, match=r"most error from '/delicate/Gemm' .* limit is 5%.*--max-loss"):
        quantise(network, normal(200, 2), tmp_path / "q.onnx", **fixed)
    assert not (tmp_path / "q.onnx").exists()
    assert quantise(network, normal(200, 2), max_loss=90, **fixed).report.loss > 5


def test_every_layer_reads_codes_of_its_width_and_a_sum_needs_only_shifts(tmp_path):
    class Bottleneck(nn.Module):
        def __init__(self):
            super().__init__()
            self.convolutions = nn.ModuleList(nn.Conv2d(3, 3, 3, padding=1) for _ in range(4))

        def forward(self, x):
            first, second, third, last = self.convolutions
            skip = first(x)
            return last(skip + 10 * third(second(skip)))

    quantise(Bottleneck(), normal(16, 3, 6, 6), tmp_path / "q.onnx", max_bits=8, max_loss=100)
    network = lower(tmp_path / "q.onnx").network
    for layer in network.layers:
        if layer.name.startswith(("conv", "add")):
            assert network.tensors[layer.inputs[0]].bits <= 8
    (pairs,) = (layer.weights.reshape(-1, 2) for layer in network.layers if layer.name.startswith("add"))
    assert len(np.unique(pairs, axis=0)) == 1 and np.log2(pairs).sum() % 1 == 0


class SpeltGelu(nn.Module):
    def forward(self, x):
        return 0.5 * x * (1 + torch.tanh(0.79788456 * (x + 0.044715 * x**3)))


@pytest.mark.parametrize(
    "function",
    [nn.Hardswish(), nn.SiLU(), nn.GELU(), nn.Mish(), SpeltGelu()],
    ids=lambda each: type(each).__name__,
)
@pytest.mark.parametrize("unlike", [False, True])
def test_a_gated_activation_is_one_table_until_it_needs_more(tmp_path, function, unlike):
    network = nn.Sequential(nn.Conv1d(2, 4, 3), function, nn.Conv1d(4, 4, 3, groups=4))
    network[0].weight.data *= 4
    if unlike:
        network[0].weight.data[0] *= 1000
        network[2].weight.data[0] /= 1000
    result = quantise(network, np.tanh(normal(24, 2, 12)), tmp_path / "q.onnx")
    assert error(result, network, np.tanh(normal(24, 2, 12, seed=1))) < 0.08
    layers = lower(tmp_path / "q.onnx").network.layers
    assert any(isinstance(layer, Product) for layer in layers) == unlike
    if not unlike:
        assert [layer.entries.shape for layer in layers if isinstance(layer, Table)] == [(1, 256)]


def test_a_layer_that_takes_over_a_pad_is_equalised_too(tmp_path):
    class ChannelsLast(nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = nn.Conv2d(3, 2, 3)

        def forward(self, x):
            return self.layer(nn.functional.pad(x, (0, 0, 0, 1, 1, 0)).permute(0, 3, 1, 2))

    network, scales = ChannelsLast(), np.float32([1, 3, 10])
    result = quantise(network, normal(24, 5, 5, 3) * scales, tmp_path / "q.onnx")
    assert error(result, network, normal(24, 5, 5, 3, seed=1) * scales) < 0.04
    assert widest_weight(tmp_path / "q.onnx") <= 127


def test_stated_widths_widen_only_up_to_max_bits():
    result = quantise(nn.Linear(8, 2), normal(100, 8), weight_bits=2, max_bits=8)
    ((weight_bits, _),) = widths(result).values()
    assert 2 < weight_bits <= 8


def test_all_unsupported_nodes_are_told_before_calibration():
    class Unsupported(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.Sequential(
                nn.Linear(4, 4), nn.LayerNorm(4), nn.Linear(4, 4), nn.Softmax(1), nn.Linear(4, 2)
            )

        def forward(self, x):
            return self.layers(x)

    # Calibration would stop at this sample, which overflows.
    samples = np.vstack([normal(60, 4), np.full((1, 4), 3e38, np.float32)])
    with pytest.raises(GatewrightError, match=r"(?s)layers\.1/LayerNormalization.*layers\.3/Softmax"):
        quantise(Unsupported(), samples)


@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize("flags", [{}, {"transA": 1}, {"transB": 1}])
def test_weights_on_either_side_of_a_product(tmp_path, position, flags):
    shapes = [(5, 3), (3, 1)] if position == 0 else [(1, 3), (3, 5)]
    shapes = [
        shape[::-1] if flags.get(flag) else shape
        for shape, flag in zip(shapes, ("transA", "transB"), strict=True)
    ]
    weights, names = normal(*shapes[position]), ["data", "data"]
    names[position] = "weights"
    nodes = [
        onnx.helper.make_node("Reshape", ["x", "shape"], ["data"]),
        onnx.helper.make_node("Gemm", names, ["product"], **flags),
        onnx.helper.make_node("Flatten", ["product"], ["y"], axis=0),
    ]
    constants = {"weights": weights, "shape": np.array(shapes[1 - position])}
    ends = ([onnx.helper.make_tensor_value_info(name, 1, [1, size])] for name, size in (("x", 3), ("y", 5)))
    stored = [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = onnx.helper.make_graph(nodes, "product", *ends, stored)
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)])
    samples = normal(64, 3) * np.float32([1, 2, 4])
    wanted = samples @ (weights if weights.shape == (3, 5) else weights.T)
    assert (
        np.std(quantise(model, samples, tmp_path / "q.onnx").predict(samples) - wanted) < 0.02 * wanted.std()
    )
    assert widest_weight(tmp_path / "q.onnx") <= 127
