"""SpikingJelly networks through ONNX, both ways, and through NIR, to the model and the RTL."""

from itertools import pairwise

import nir
import numpy as np
import onnx
import pytest
import torch
from spikingjelly.activation_based import functional, layer, neuron
from torch import nn

from gatewright.blocks.snn.compiler import compile_network
from gatewright.blocks.snn.export import FORMS, export_onnx
from gatewright.blocks.snn.from_nir import read_nir
from gatewright.blocks.snn.from_onnx import read_onnx
from gatewright.blocks.snn.host import require_layers_equal, run_verified
from gatewright.blocks.snn.lower import lower
from gatewright.blocks.snn.model import run_model
from gatewright.blocks.snn.operators import Chain, Neurons, convolution, run_chain
from gatewright.errors import GatewrightError
from gatewright.papers.snn.training import build_network, framework_activity, run_basic_onnx

SHAPE = (2, 9, 9)
LAYERS = [
    {"conv": 6, "kernel": 3, "stride": 2, "padding": 1},
    {"conv": 16, "kernel": 3, "stride": 2},
    {"dense": 20},
]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def spikes(samples=6, steps=8, shape=SHAPE):
    return (np.random.default_rng(0).random((samples, steps, *shape)) < 0.4).astype(np.uint8)


@torch.no_grad()
def outputs(network, inputs):
    functional.reset_net(network.eval())
    functional.set_step_mode(network, "m")
    return network(torch.from_numpy(inputs).float().transpose(0, 1)).transpose(0, 1).flatten(2).numpy()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("leak", [0, 77, None])
def test_framework_model_and_rtl_agree_in_every_layer(simulator, chip, tmp_path, form, leak):
    network = build_network(LAYERS, SHAPE, leak)
    inputs = spikes() if leak is not None else spikes(steps=1) * np.uint8(255)
    export_onnx(network, SHAPE, tmp_path / "net.onnx", form)
    custom = [node.op_type for node in onnx.load(tmp_path / "net.onnx").graph.node if node.domain]
    assert custom == (["LIF"] * 3 + ["Integrator"] if form == "custom" and leak is not None else [])
    lowered, expected = lower(read_onnx(tmp_path / "net.onnx"), inputs), framework_activity(network, inputs)
    assert lowered.rounded == () and all(each.any() for each in expected)
    result = run_verified(simulator, compile_network(lowered.network, chip, inputs, "round_robin"), inputs)
    require_layers_equal(result.activity.values[1:], expected)
    if form == "basic":
        assert np.array_equal(run_basic_onnx(tmp_path / "net.onnx", inputs), expected[-1])


def stock(pool, first, second):
    network = nn.Sequential(
        layer.Conv2d(2, 4, 3, padding=1), first, pool, layer.Flatten(), layer.Linear(64, 12), second
    )
    for index in (0, 4):
        network[index].weight.data *= 6
    return network


def require_close(chain, inputs, expected):
    """Exact in floats but for ties, and near once quantised."""
    assert expected.mean() > 0.03
    assert np.mean(run_chain(chain, inputs) == expected) > 0.995
    lowered = lower(chain, inputs)
    _, *layers = run_model(lowered.network, lowered.encode(inputs)).values
    end = next(at for at, each in enumerate(chain.operators, 1) if isinstance(each, Neurons))
    assert np.mean(layers[0] == run_chain(Chain(chain.input_shape, chain.operators[:end]), inputs)) > 0.99
    assert np.mean(layers[-1] == expected) > 0.95
    return lowered


@pytest.mark.parametrize("form", FORMS)
def test_stock_network_with_batch_norm_and_max_pooling(tmp_path, form):
    network = stock(layer.MaxPool2d(2), neuron.LIFNode(v_reset=-0.2), neuron.IFNode(v_reset=None))
    network.insert(1, layer.BatchNorm2d(4))
    network[1].running_var.uniform_(0.3, 2)
    inputs = np.random.default_rng(0).random((6, 8, *SHAPE))
    export_onnx(network, SHAPE, tmp_path / "net.onnx", form)
    lowered = require_close(read_onnx(tmp_path / "net.onnx"), inputs, outputs(network, inputs))
    assert lowered.rounded == (0, 1, 3)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_neuron_written_another_way_is_recognised(tmp_path):
    class Step(nn.Module):
        def forward(self, x, v):
            charged = v + (3 * x - (v - 0.1)) / 4
            spike = (charged - 0.9 > 0).float()
            return spike, (1 - spike) * charged + spike * 0.2

    torch.onnx.export(Step(), (torch.zeros(1, 3), torch.zeros(1, 3)), tmp_path / "net.onnx", dynamo=False)
    found = next(each for each in read_onnx(tmp_path / "net.onnx").operators if hasattr(each, "leak"))
    values = [found.leak, found.gain, found.drift, found.threshold, found.reset]
    assert np.allclose(np.array(values).T, [0.25, 0.25, 0.025, 0.9, 0.2]) and found.strict


def test_a_scaled_read_out_loads_in_the_basic_form(tmp_path):
    class Mean(nn.Module):
        def forward(self, x):
            return x / 8 + 1

    network, inputs = build_network([{"dense": 20}], SHAPE, 64).append(Mean()), spikes()
    export_onnx(network, SHAPE, tmp_path / "net.onnx", "basic")
    lowered = lower(read_onnx(tmp_path / "net.onnx"), inputs)
    ours = run_model(lowered.network, inputs).values[-1] / lowered.output_scale
    assert np.allclose(ours, outputs(network, inputs), atol=0.01)


def test_real_relu_network_is_quantised(tmp_path):
    network = nn.Sequential(nn.Conv2d(2, 4, 3), nn.ReLU(), nn.AvgPool2d(2), nn.Flatten(), nn.Linear(36, 5))
    inputs = np.random.default_rng(0).normal(size=(20, 1, *SHAPE))
    export_onnx(network, SHAPE, tmp_path / "net.onnx")
    lowered = lower(read_onnx(tmp_path / "net.onnx"), inputs)
    ours = run_model(lowered.network, lowered.encode(inputs)).values[-1][:, 0] / lowered.output_scale
    assert len(lowered.network.layers) == 2
    assert np.allclose(ours, network(torch.tensor(inputs[:, 0]).float()).detach(), atol=0.01)


def test_convolution_matches_torch():
    weights, image = torch.randn(6, 2, 3, 2).double(), torch.randn(1, 4, 8, 7).double()
    expected = nn.functional.conv2d(image, weights, None, (2, 1), (1, 2), (1, 2), groups=2)
    ours = convolution((4, 8, 7), weights.numpy(), 0, (2, 1), (1, 2), (1, 2))
    assert np.allclose(ours(image.flatten(1).numpy()).reshape(1, *ours.shape), expected)


def write_nir(path, nodes, edges=()):
    nir.write(path, nir.NIRGraph(nodes, [*pairwise(nodes), *edges], type_check=False))
    return path


def test_nir_file_gives_spikingjelly_s_spikes(tmp_path):
    network = stock(layer.AvgPool2d(2), neuron.LIFNode(tau=3.0, v_reset=0.1), neuron.IFNode())
    conv, dense, ones, step = network[0], network[4], np.ones((4, 9, 9)), 1e-3
    nodes = {
        "in": nir.Input(np.array(SHAPE)),
        "conv": nir.Conv2d((9, 9), conv.weight.detach().numpy(), 1, "same", 1, 1, conv.bias.detach().numpy()),
        "lif": nir.LIF(tau=3 * step * ones, r=ones, v_leak=0.1 * ones, v_threshold=ones, v_reset=0.1 * ones),
        "pool": nir.AvgPool2d(np.array([2, 2]), np.array([2, 2]), np.array([0, 0])),
        "flat": nir.Flatten(input_type=np.array([4, 4, 4]), start_dim=0),
        "dense": nir.Affine(dense.weight.detach().numpy(), dense.bias.detach().numpy()),
        "if": nir.IF(r=np.full(12, 1 / step), v_threshold=np.ones(12)),
        "out": nir.Output(np.array([12])),
    }
    path, inputs = write_nir(tmp_path / "net.nir", nodes), spikes()
    require_close(read_nir(path, step), inputs, outputs(network, inputs))
    with pytest.raises(GatewrightError, match=r"'lif' .* less than the time step .* --dt"):
        read_nir(path, 0.004)


def test_recurrent_nir_subgraph_with_synaptic_currents(simulator, chip, tmp_path):
    # One moved spike spreads through the loop, so only many samples give a steady share.
    rng, ones, inputs = np.random.default_rng(0), np.ones(20), spikes(300, shape=(10,))
    forward, back = rng.normal(0.1, 0.5, (20, 10)), rng.normal(0, 0.2, (20, 20))
    inner = {
        "input": nir.Input(np.array([20])),
        "lif": nir.CubaLIF(
            tau_syn=2 * ones, tau_mem=4 * ones, r=4 * ones, v_leak=0 * ones, v_threshold=ones, w_in=2 * ones
        ),
        "loop": nir.Linear(back),
        "output": nir.Output(np.array([20])),
    }
    edges = [("input", "lif"), ("lif", "loop"), ("loop", "lif"), ("lif", "output")]
    nodes = {"in": nir.Input(np.array([10])), "dense": nir.Linear(forward), "rnn": nir.NIRGraph(inner, edges)}
    path = write_nir(tmp_path / "net.nir", nodes | {"out": nir.Output(np.array([20]))})
    current, v, fired, expected = *np.zeros((3, len(inputs), 20)), []
    for step in range(8):
        current = current / 2 + inputs[:, step] @ forward.T + fired @ back.T
        v = 0.75 * v + current
        expected.append(fired := v > 1)
        v = v * ~fired
    lowered = require_close(read_nir(path, 1.0), inputs, np.stack(expected, axis=1))
    run_verified(simulator, compile_network(lowered.network, chip, inputs, "round_robin"), inputs[:6])


def test_what_the_chip_cannot_run_is_named(tmp_path):
    export_onnx(nn.Sequential(nn.Linear(3, 3), nn.Tanh()), (3,), tmp_path / "tanh.onnx")
    with pytest.raises(GatewrightError, match=r"\(Tanh\): the chip has no such operator"):
        read_onnx(tmp_path / "tanh.onnx")
    with pytest.raises(GatewrightError, match="Cannot export QIFNode"):
        export_onnx(neuron.QIFNode(), (3,), tmp_path / "qif.onnx")
    nodes = {"in": nir.Input(np.array([3])), "late": nir.Delay(np.ones(3)), "out": nir.Output(np.array([3]))}
    with pytest.raises(GatewrightError, match=r"'late' \(Delay\)"):
        read_nir(write_nir(tmp_path / "delay.nir", nodes), 1.0)
    with pytest.raises(GatewrightError, match="branches"):
        read_nir(write_nir(tmp_path / "fork.nir", nodes, [("in", "out")]), 1.0)
    with pytest.raises(GatewrightError, match="Cannot read"):
        read_nir(tmp_path / "tanh.onnx", 1.0)
