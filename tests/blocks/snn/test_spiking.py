"""The training neuron and the integer model agree spike for spike."""

import numpy as np
import pytest
import torch

from gatewright.blocks.spiking.layers import IntegerConv2d, IntegerLIFNode
from gatewright.blocks.spiking.lif import lif


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize(("leak", "reset", "bits"), [(0, 0, 16), (64, None, 16), (201, -30, 9)])
def test_training_neuron_matches_the_model(leak, reset, bits, training):
    currents = np.random.default_rng(0).integers(-300, 300, (40, 500))
    node = IntegerLIFNode(100, leak, reset, bits, step_mode="m")
    spikes = node(torch.tensor(currents, dtype=torch.float32, requires_grad=training))
    assert np.array_equal(spikes.detach().numpy(), lif(currents, 100, leak, reset, bits))


def test_quantised_layer_gives_whole_numbers_and_gradients():
    torch.manual_seed(0)
    conv = IntegerConv2d(2, 3, 3, scale=64, bits=4, step_mode="m")
    currents = conv((torch.rand(2, 1, 2, 5, 5) < 0.5).float())
    currents.sum().backward()
    assert torch.equal(currents, currents.round())
    assert conv.integers()[0].abs().max() == 7
    assert conv.weight.grad.abs().sum() > 0
