"""The Brevitas twin of a MobileNetV2: batch norms folded, int8 weights, ReLU6 inside 8-bit quantisers."""

from __future__ import annotations

import copy
import math
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import helper
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from gatewright.papers.mobilenet.network import Block, MobileNetV2
from gatewright.quantise.scales import Grid, best_scales
from gatewright.quantise.weights import Layer
from gatewright.training.quantise import activation_quantiser, quantised_layer

_WEIGHTS = Grid(8, signed=True, narrow=True)
_VALUES_KEPT, _VECTORS_KEPT = 1 << 16, 1 << 13
_HEADROOM = 1.5
"""A channel's range over the largest value that calibration shows in it."""
_LARGEST_ADD_WEIGHT = 127


@torch.no_grad()
def quantised(network: MobileNetV2, calibration: Tensor) -> MobileNetV2:
    twin = copy.deepcopy(network).eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    for unit in twin.units():
        unit.conv, unit.norm = fuse_conv_bn_eval(unit.conv, unit.norm), nn.Identity()
    layers, values, peaks = _observe(twin, calibration)

    def step(slot: nn.Module, signed: bool) -> float:
        return float(best_scales([(values[slot][None], Grid(8, signed))])[0])

    twin.pixels = _quantiser(1 / 255, signed=False)
    twin.normalised = _quantiser(float(((1 - twin.mean) / twin.std).max()) / 127, signed=True)
    twin.pooled = _quantiser(step(twin.pooled, False), signed=False)
    blocks = [block for block in twin.blocks if isinstance(block, Block)]
    streams: list[Any] = [block.project for block in blocks] + [block for block in blocks if block.residual]
    steps = [step(owner.quant, True) for owner in streams]
    # Scales that are small multiples of one unit make each residual sum a convolution with int8 weights.
    shared = 2.0 ** math.ceil(math.log2(max(steps) / _LARGEST_ADD_WEIGHT))
    for owner, wanted in zip(streams, steps, strict=True):
        owner.quant = _quantiser(max(1, round(wanted / shared)) * shared, signed=True)
    # A depthwise convolution never mixes channels, so each of its inputs can have a scale of its own.
    feeders = {block.expand for block in blocks}
    for unit in twin.units():
        if isinstance(unit.relu, nn.ReLU6):
            whole = step(unit.quant, False)
            own = (peaks[unit.quant] * _HEADROOM / 255).clamp(whole / 8, 6 / 255).view(1, -1, 1, 1)
            unit.quant = _quantiser(own if unit in feeders else whole, signed=False)
        unit.conv = _quantised_layer(unit.conv, layers[unit.conv])
    twin.classifier = _quantised_layer(twin.classifier, layers[twin.classifier])
    return twin.eval()


def _observe(
    network: MobileNetV2, calibration: Tensor
) -> tuple[dict[nn.Module, Layer], dict[nn.Module, NDArray], dict[nn.Module, Tensor]]:
    """Each weighted layer with its inputs; at each quantiser, some values and each channel's peak."""
    random = np.random.default_rng(0)
    layers: dict[nn.Module, Layer] = {}
    values: dict[nn.Module, list[NDArray]] = defaultdict(list)
    peaks: dict[nn.Module, Tensor] = {}

    def watch(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        (x,) = inputs
        if module in layers:
            # Nine taps need few vectors, and a depthwise layer keeps them for every channel.
            vectors = _VECTORS_KEPT // (1 if getattr(module, "groups", 1) == 1 else 4)
            layers[module].observe(x.numpy(), math.ceil(vectors / len(calibration)), random)
        else:
            values[module].append(
                random.choice(x.numpy().ravel(), math.ceil(_VALUES_KEPT / len(calibration)))
            )
            peak = x.reshape(x.shape[1], -1).amax(dim=1)
            peaks[module] = torch.maximum(peak, peaks.get(module, peak))

    for module in network.modules():
        if isinstance(module, nn.Conv2d):
            node = helper.make_node("Conv", [], [], group=module.groups, pads=[*module.padding] * 2)
            layers[module] = Layer(node, module.weight.numpy())
        elif isinstance(module, nn.Linear):
            layers[module] = Layer(helper.make_node("Gemm", [], [], transB=1), module.weight.numpy())
    slots = [part for name, part in network.named_modules() if name.endswith(("quant", "pooled"))]
    hooks = [module.register_forward_pre_hook(watch) for module in (*layers, *slots)]
    for sample in calibration:
        network(sample[None].contiguous())
    for hook in hooks:
        hook.remove()
    return layers, {slot: np.concatenate(seen) for slot, seen in values.items()}, peaks


def _quantiser(step: float | Tensor, signed: bool) -> nn.Module:
    return activation_quantiser(step * (128 if signed else 255), 8, signed=signed)


def _quantised_layer(layer: Any, observed: Layer) -> Any:
    weights, steps = map(torch.from_numpy, observed.quantised(_WEIGHTS))
    layer.weight.copy_(weights)
    return quantised_layer(layer, steps * _WEIGHTS.high, 8)
