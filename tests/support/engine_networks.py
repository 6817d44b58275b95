"""Small networks, each of which takes its own path through the compiler."""

import numpy as np
from models import Model

from gatewright.frontend.lower import lower

SAME = {"pads": [1] * 4}


def unit(model, x, outputs, kernel=1, **attributes):
    return model.relu(model.batch_norm(model.conv(x, outputs, [kernel] * 2, 8, **attributes)), 8)


def depthwise(model, x, stride=1, pads=(1, 1, 1, 1), kernel=3):
    channels = model.shape(x)[1]
    return unit(model, x, channels, kernel, group=channels, strides=[stride] * 2, pads=pads)


def linear(model, x, outputs, scale=None, kernel=1, **attributes):
    return model.quant(model.batch_norm(model.conv(x, outputs, [kernel] * 2, 8, **attributes)), 8, scale)


def mobile(height=45, width=62):
    """Normalised pixels and inverted residuals, on maps that need bands and DRAM."""
    model = Model((3, height, width))
    x = model.node("Sub", model.quant("x", 8), np.array([0.1, -0.3, 0.2]).reshape(3, 1, 1))
    x = model.quant(model.node("Div", x, np.array([0.9, 1.1, 1.3]).reshape(3, 1, 1)), 8)
    x = linear(model, depthwise(model, unit(model, x, 8, 3, **SAME)), 6, 1 / 32)
    y = linear(model, depthwise(model, unit(model, x, 12)), 6, 1 / 32)
    x = model.quant(model.node("Add", x, y), 8, 6 / 32)
    x = linear(model, depthwise(model, unit(model, x, 20), 2), 37)
    x = depthwise(model, depthwise(model, x, 2, (0, 0, 1, 1)), 1, (0, 1, 1, 1))
    return model, model.dense(model.quant(model.node("GlobalAveragePool", x), 8), 21, 8)


def residual():
    """A wide stem, a pool, strided shortcuts, and a sum of unrelated scales."""
    model = Model((3, 18, 20), seed=1)
    x = unit(model, model.quant("x", 8), 8, 5, strides=[2, 2], pads=[2] * 4)
    x = model.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], **SAME)
    y = linear(model, unit(model, x, 40, 3, strides=[2, 2], **SAME), 40, kernel=3, **SAME)
    x = model.relu(model.node("Add", linear(model, x, 40, strides=[2, 2]), y), 8)
    return model, model.dense(x, 5, 8)


def unusual():
    """Grey pixels, a pool of sums, groups, dilation, a 5x5 depthwise layer and weights past 127."""
    model = Model((1, 23, 19), seed=2)
    x = model.conv(model.quant("x", 8), 6, [3, 3], 8, strides=[2, 2], **SAME)
    x = model.quant(model.batch_norm(model.node("MaxPool", x, kernel_shape=[2, 2])), 7)
    x = depthwise(model, unit(model, x, 36, 2, group=3, dilations=[2, 3]), 1, (2, 2, 2, 2), kernel=5)
    x = model.quant(model.node("AveragePool", x, kernel_shape=[2, 2]), 8)
    return model, model.node("Conv", x, model.weights((7, 36, 1, 1), 10, narrow=False), kernel_shape=[1, 1])


def many_weights():
    """Its weights pass through the ring more than once."""
    model = Model((700,), seed=3)
    return model, model.dense(model.relu(model.dense(model.quant("x", 8), 400, 8), 8), 70, 8)


def lowered(make, folder, frames=2):
    """The integer network, and seeded input codes for it."""
    model, output = make()
    network = lower(model.save(output, folder)[0]).network
    source = network.tensors["input"]
    return network, np.random.default_rng(0).integers(source.high.max() + 1, size=(frames, source.size))
