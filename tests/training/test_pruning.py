import numpy as np
import pytest
import torch
from test_training import settings, stripes, train, tune
from torch import nn

from gatewright.dataflow.kernels.sparsity import Sparsity, find_sparsity
from gatewright.errors import GatewrightError
from gatewright.frontend.lower import lower
from gatewright.training.batches import augment
from gatewright.training.prune import keep_largest, pattern, prune_twin
from gatewright.training.quantise import quantise
from gatewright.training.record import Record
from gatewright.training.scores import measure
from gatewright.training.settings import Augment
from gatewright.training.whitening import shape_rounding


def test_a_taught_and_pruned_network_stays_accurate_and_reaches_the_back_end_sparse(tmp_path):
    samples = stripes()
    teacher = {"network": {"topology": "mlp", "dense": [16]}, "bfloat16": True}
    chosen = settings(
        mixup=0.4, teacher=teacher, epochs=6, prune={"block": 4, "epochs": 6, "learning_rate": 0.01}
    )
    train(samples, chosen, 0, tmp_path / "float")
    files = ("float/weights.safetensors", "pruned/weights.safetensors", "pruned/record.json")
    prune_twin(tmp_path / "float/samples.npz", chosen, 0, *(tmp_path / file for file in files))
    chosen["fine_tune"] |= {"batches": 3, "shape_rounding": True}
    tune(samples, chosen, 0, tmp_path / "pruned/weights.safetensors", [8, 8], tmp_path / "tuned")
    scores = np.array(Record.load(tmp_path / "tuned/record.json").scores["quantised"])
    assert measure(scores, samples.part("test").labels)["accuracy"] > 0.9
    # The first reads a flattened map, whose order in hardware is not PyTorch's.
    dense = [layer for layer in lower(tmp_path / "tuned/model.onnx").network.layers if "dense" in layer.name]
    assert [find_sparsity(layer) for layer in dense] == [Sparsity(4, 1)] * 2


def test_each_block_keeps_its_largest():
    weight = torch.tensor([[1.0, -4, 3, 2, -9, 5, 6, 7]])
    keep_largest(weight, channels=1, block=4, kept=2)
    assert weight.tolist() == [[0, -4, 3, 0, -9, 0, 0, 7]]


def test_blocks_divide_the_layer_and_prune_at_least_the_share():
    assert [pattern(inputs, 0.75, 16) for inputs in (400, 84, 50)] == [(16, 4), (12, 3), (10, 2)]
    assert pattern(97, 0.75, 1000) == (97, 24)
    with pytest.raises(GatewrightError, match=r"97 inputs.*Raise `prune.block`"):
        pattern(97, 0.75, 16)


def test_transposing_needs_square_images():
    images = torch.rand(16, 1, 3, 3)
    turned = augment(images.clone(), Augment(transpose=True))
    same, swapped = ((turned == other).flatten(1).all(dim=1) for other in (images, images.mT))
    assert (same | swapped).all() and same.any() and swapped.any()
    with pytest.raises(GatewrightError, match="needs square images"):
        augment(torch.rand(2, 1, 3, 4), Augment(transpose=True))


def test_shaped_rounding_errs_far_less_on_smooth_images():
    torch.manual_seed(0)
    images = nn.functional.interpolate(torch.rand(64, 3, 4, 4), 28, mode="bilinear")
    network = nn.Sequential(nn.Conv2d(3, 4, 7, bias=False))
    quantised = quantise(network, images, 4, 8, pixels=True)
    before = (quantised(images) - network(images)).std()
    shape_rounding(quantised, images)
    assert (quantised(images) - network(images)).std() < before / 3
