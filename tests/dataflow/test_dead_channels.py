"""Dead channels, which designs for latency leave out."""

import numpy as np
import pytest

from gatewright.dataflow.pipeline import as_built
from gatewright.dataflow.pruning import pruned
from gatewright.frontend.network import INPUT, Activation, MatVec, Network, Tensor, Window
from gatewright.settings import Settings

pytestmark = pytest.mark.fast
SIDE, CHANNELS, TOP = 4, 16, 15


def add_layer(network, name, weights, padding=0, pad_value=0):
    source, (outputs, kernel, _, group_channels) = [*network.tensors][-1], weights.shape
    channels = network.tensors[source].size // SIDE**2
    shape = {"kernel": (kernel, kernel), "pads": (padding,) * 4, "pad_value": pad_value}
    window = Window(SIDE, SIDE, channels, channels // group_channels, **shape)
    bias, sum_high = (TOP * each.sum(axis=(1, 2, 3)) for each in (np.maximum(-weights, 0), abs(weights)))
    # Levels spread over the sums; a channel with no weights rests at level 3.
    thresholds = np.outer(sum_high, np.arange(1, TOP + 1)) // (TOP + 1) + (np.arange(TOP) >= 3)
    activation = Activation(thresholds, np.zeros(outputs, bool), 0)
    network.layers.append(
        MatVec(name, "", [source], window, weights, (-3, 3), False, bias, sum_high, activation)
    )
    network.tensors[name] = Tensor(SIDE**2 * outputs, 4, np.array([TOP]))


def separable(pad_value):
    """Channels 0 to 3 are constant, and 4 to 7 unread."""
    random = np.random.default_rng(0)
    first, middle, last = (
        random.choice([-3, -1, 2, 3], shape)
        for shape in ((CHANNELS, 1, 1, 2), (CHANNELS, 3, 3, 1), (5, 1, 1, CHANNELS))
    )
    first[:4], last[..., 4:8] = 0, 0
    network = Network({INPUT: Tensor(SIDE**2 * 2, 4, np.array([TOP]))})
    add_layer(network, "first", first)
    add_layer(network, "middle", middle, padding=1, pad_value=pad_value)
    add_layer(network, "last", last)
    return network


@pytest.mark.parametrize(("pad_value", "kept"), [(3, 8), (9, 12)])
def test_unread_channels_go_and_constant_ones_unless_padding_varies_them(pad_value, kept):
    network = separable(pad_value)
    smaller, codes = pruned(network), np.random.default_rng(1).integers(0, TOP + 1, (200, SIDE**2 * 2))
    assert [len(layer.weights) for layer in smaller.layers] == [kept, kept, 5]
    expected = network.compute(codes)["last"]
    assert len(np.unique(expected)) > 3
    np.testing.assert_array_equal(smaller.compute(codes)["last"], expected)
    last = smaller.layers[-1]
    assert list(last.bias) == list(TOP * np.maximum(-last.weights, 0).sum(axis=(1, 2, 3)))


def test_channels_that_are_outputs_too_stay():
    network = separable(3)
    network.named_outputs = ["first", "last"]
    assert [len(layer.weights) for layer in pruned(network).layers] == [CHANNELS, CHANNELS, 5]


def test_only_fixed_designs_for_latency_are_pruned():
    network = separable(3)
    assert as_built(network, Settings()) is network
    assert as_built(network, Settings(optimise="latency")).tensors["first"].size == SIDE**2 * 8
    network.reloadable = True
    assert as_built(network, Settings(optimise="latency")) is network
