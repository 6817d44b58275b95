import numpy as np
import pytest
import safetensors.torch
import torch
from builds import run_stages
from torch.utils.flop_counter import FlopCounterMode

from gatewright.data.samples import Samples
from gatewright.engine.score import write_scores
from gatewright.errors import GatewrightError
from gatewright.papers.mobilenet.int8 import quantised
from gatewright.papers.mobilenet.network import MobileNetV2, count_macs, from_timm, pruned
from gatewright.papers.mobilenet.pretrained import timm_model
from gatewright.settings import Settings
from gatewright.training.quantise import export


@pytest.fixture
def network_and_pixels():
    torch.manual_seed(0)
    network = MobileNetV2(8, [[0, 8, 1], [64, 8, 1], [64, 12, 2]], 16, 5)
    pixels = torch.randint(256, (16, 3, 16, 16), dtype=torch.uint8)
    for _ in range(40):
        network(pixels / 255)
    return network.eval().requires_grad_(False), pixels


def test_macs_are_those_that_pytorch_counts(network_and_pixels):
    network, _ = network_and_pixels
    with FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, 3, 18, 18))
    assert 2 * count_macs(network.layout, 18) == counter.get_total_flops()


def test_pruning_drops_the_channels_that_do_nothing(network_and_pixels):
    network, pixels = network_and_pixels
    for block in network.blocks[1:]:
        # These channels are then constants, which pruning must keep in the bias.
        block.depthwise.norm.weight[::2], block.depthwise.norm.bias[::2] = 0, 1
    smaller = pruned(network, pixels / 255, 0.7)
    assert [block[0] for block in smaller.layout["blocks"]] == [0, 32, 32]
    assert torch.allclose(smaller(pixels / 255), network(pixels / 255), atol=1e-4)
    with pytest.raises(GatewrightError, match="cannot reach"):
        pruned(network, pixels / 255, 0.1)


def test_the_engine_scores_the_int8_twin_as_brevitas_does(network_and_pixels, tmp_path):
    network, pixels = network_and_pixels
    twin = quantised(network, pixels / 255)
    export(twin, (3, 16, 16), tmp_path / "model.onnx")
    run_stages("lower", tmp_path, tmp_path / "model.onnx", None, Settings())
    names = np.arange(16).astype(str)
    samples = Samples("noise", ("a",), pixels.numpy(), np.zeros(16, int), np.full(16, "test"), names, names)
    write_scores(tmp_path / "network", samples, tmp_path / "scores.npz")
    found = np.load(tmp_path / "scores.npz")["outputs"]
    assert np.median(abs(found - twin(pixels / 255).detach().numpy())) < 1e-5
    assert abs(found - network(pixels / 255).numpy()).max() < 0.02


def test_pretrained_weights_come_from_their_file_alone(tmp_path):
    torch.manual_seed(0)
    source, path = timm_model("mobilenetv2_035", num_classes=3), tmp_path / "weights.safetensors"
    safetensors.torch.save_file(source.state_dict(), path)
    network, x = from_timm(timm_model("mobilenetv2_035", path, num_classes=3)), torch.rand(1, 3, 32, 32)
    assert torch.equal(network.classifier.weight, source.classifier.weight)
    assert torch.allclose(network(x), source((x - network.mean) / network.std), rtol=1e-4, atol=0)
    path.write_bytes(b"cut short")
    with pytest.raises(GatewrightError, match=r"Delete .*weights\.safetensors"):
        timm_model("mobilenetv2_035", path)
