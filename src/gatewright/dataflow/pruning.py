"""Removes channels that cannot affect a network's outputs. The outputs stay the same for every input.

Training with weight decay leaves many, and quantisation makes their weights exactly zero. A channel goes if
it is constant, which its reader's bias then stands in for, or if all its reader's weights for it are zero.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.exact import repeat
from gatewright.frontend.network import Ints, Layer, MatVec, Network, Tensor
from gatewright.frontend.value import highest

_KEPT_MULTIPLE = 4
"""Foldings divide the channels, so a few needless ones are cheaper than a prime count."""
_VARIES = -1


def pruned(network: Network) -> Network:
    layers, tensors = {layer.name: layer for layer in network.layers}, dict(network.tensors)
    # Each removal can show more, both before and after it.
    changed = True
    while changed:
        changed = False
        for name in reversed(layers):
            changed |= _prune_input_of(name, layers, tensors, network.outputs)
    return replace(network, tensors=tensors, layers=list(layers.values()))


def _is_depthwise(layer: MatVec) -> bool:
    return layer.window.groups == layer.window.channels == len(layer.weights) > 1


def _chain_into(reader: MatVec, layers: dict[str, Layer], outputs: list[str]) -> list[MatVec]:
    """The layer that makes the reader's channels and any depthwise ones between, if only it uses them."""
    readers = Counter([*outputs, *(name for layer in layers.values() for name in layer.inputs)])
    chain, name, channels = list[MatVec](), reader.inputs[0], reader.window.channels
    while isinstance(layer := layers.get(name), MatVec) and readers[name] == 1:
        by_position = layer.activation and channels % len(layer.activation.thresholds)
        if len(layer.weights) != channels or by_position:
            break
        chain.insert(0, layer)
        if layer.window.groups == 1:
            return chain
        if not _is_depthwise(layer):
            break
        name = layer.inputs[0]
    return []


def _constants(layer: MatVec, given: Ints | None) -> Ints:
    """Each output channel's one code, or _VARIES. `given` are the same for a depthwise layer's input."""
    weights = layer.weights.reshape(len(layer.weights), -1)
    fixed, sums = ~weights.any(axis=1), layer.bias
    if given is not None:
        fixed |= _even(layer, given)
        sums = sums + weights.sum(axis=1) * given
    if layer.activation is None:
        return np.where(fixed, sums, _VARIES)
    ends = np.where(fixed, sums, [np.zeros_like(sums), layer.sum_high])
    lowest, highest = layer.activation.compute(ends)
    return np.where(lowest == highest, lowest, _VARIES)


def _even(layer: MatVec, constants: Ints) -> NDArray[np.bool_]:
    """The input channels that are the same at every tap, padding included."""
    return constants == layer.window.pad_value if any(layer.window.pads) else constants != _VARIES


def _prune_input_of(
    name: str, layers: dict[str, Layer], tensors: dict[str, Tensor], outputs: list[str]
) -> bool:
    reader = layers[name]
    if not isinstance(reader, MatVec) or reader.window.groups > 1 or reader.bipolar:
        return False
    if not (chain := _chain_into(reader, layers, outputs)):
        return False
    constants = None
    for layer in chain:
        constants = _constants(layer, constants)
    assert constants is not None
    needed = reader.weights.any(axis=(0, 1, 2)) & ~_even(reader, constants)
    count = max(1, -(-needed.sum() // _KEPT_MULTIPLE)) * _KEPT_MULTIPLE
    if count >= len(needed):
        return False
    kept = np.isin(np.arange(len(needed)), np.argsort(~needed, kind="stable")[:count])
    for layer in chain:
        layers[layer.name] = _with_outputs(layer, kept)
        tensor = tensors[layer.name]
        high = highest(tensor, len(kept))[kept]
        tensors[layer.name] = replace(tensor, size=layer.window.positions * int(count), high=high)
    reader = replace(
        reader,
        window=replace(reader.window, channels=int(count)),
        weights=reader.weights[..., kept],
        bias=reader.bias + reader.weights[..., ~kept].sum(axis=(1, 2)) @ constants[~kept],
    )
    layers[name] = _from_zero(reader, tensors[reader.inputs[0]])
    return True


def _from_zero(layer: MatVec, source: Tensor) -> MatVec:
    """With the lowest sum at zero again, as the kernels expect of what an activation reads."""
    if layer.activation is None:
        return layer
    high = np.maximum(highest(source, layer.window.channels), layer.window.pad_value)
    bias = (np.maximum(-layer.weights, 0) * high).sum(axis=(1, 2, 3))
    count = math.lcm(len(bias), len(layer.activation.thresholds))
    thresholds, falling = (
        repeat(each, count) for each in (layer.activation.thresholds, layer.activation.falling)
    )
    sum_high = (np.abs(layer.weights) * high).sum(axis=(1, 2, 3))
    moved = np.clip(
        thresholds - repeat(layer.bias - bias, count)[:, None], 0, repeat(sum_high, count)[:, None] + 1
    )
    activation = replace(layer.activation, thresholds=moved, falling=falling)
    return replace(layer, bias=bias, sum_high=sum_high, activation=activation)


def _with_outputs(layer: MatVec, kept: NDArray[np.bool_]) -> MatVec:
    window, activation, count = layer.window, layer.activation, int(kept.sum())
    if activation:
        thresholds, falling = (
            repeat(each, len(kept))[kept] for each in (activation.thresholds, activation.falling)
        )
        activation = replace(activation, thresholds=thresholds, falling=falling)
    return replace(
        layer,
        window=replace(window, channels=count, groups=count) if window.groups > 1 else window,
        weights=layer.weights[kept],
        bias=layer.bias[kept],
        sum_high=layer.sum_high[kept],
        activation=activation,
    )
