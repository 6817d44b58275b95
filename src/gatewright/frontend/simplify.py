"""Tidies a network once all of its nodes are lowered."""

from collections import Counter
from dataclasses import replace

import numpy as np

from gatewright.frontend.exact import repeat
from gatewright.frontend.network import MatVec, Network


def simplify(network: Network, outputs: list[str], visible: set[str]) -> dict[str, str]:
    """Drops the layers that `outputs` do not need, and moves each activation into the layer before it.

    Returns the new name of each tensor that is left. The tensors in `visible` keep their contents.
    """
    inputs = network.inputs
    needed = {*inputs, *outputs}
    for layer in reversed(network.layers):
        if layer.name in needed:
            needed.update(layer.inputs)
    layers = {layer.name: layer for layer in network.layers if layer.name in needed}
    readers = Counter([*outputs, *(name for layer in layers.values() for name in layer.inputs)])
    renamed = {name: name for name in needed}
    for layer in list(layers.values()):
        source = layer.inputs[0]
        layer.inputs = [renamed[name] for name in layer.inputs]
        before = layers.get(renamed[source])
        if not (isinstance(layer, MatVec) and layer.activation and isinstance(before, MatVec)):
            continue
        if before.activation is None and readers[source] == 1 and source not in visible:
            period = np.lcm(len(layer.activation.thresholds), len(before.bias))
            before.activation = replace(
                layer.activation,
                thresholds=repeat(layer.activation.thresholds, period),
                falling=repeat(layer.activation.falling, period),
            )
            network.tensors[before.name] = network.tensors[layer.name]
            renamed[layer.name] = before.name
            del layers[layer.name], renamed[source]
    network.layers = list(layers.values())
    network.tensors = {name: network.tensors[name] for name in (*inputs, *layers)}
    network.named_outputs = [renamed[name] for name in outputs]
    return renamed
