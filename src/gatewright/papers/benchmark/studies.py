"""The benchmark's networks: seeded random weights, with batch norm calibrated so that no layer is dead."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import brevitas.nn as qnn
import numpy as np
import torch
from brevitas.quant import Int8WeightPerTensorFloat, Uint8ActPerTensorFloat
from brevitas_examples.bnn_pynq.models.CNV import CNV
from torch import Tensor, nn

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.papers.benchmark.settings import Layer, RandomNetwork
from gatewright.training.quantise import export

_CALIBRATION_SAMPLES = 32
_CLIP = 2.5
"""An activation's highest value, in standard deviations of its input."""
_WEIGHTED = (qnn.QuantConv1d, qnn.QuantConv2d, qnn.QuantLinear)
_BY_AXES: dict[int, tuple[Any, Any, Any]] = {
    1: (qnn.QuantConv1d, nn.MaxPool1d, nn.BatchNorm1d),
    2: (qnn.QuantConv2d, nn.MaxPool2d, nn.BatchNorm2d),
}


def write_network(spec: Mapping[str, Any], samples: int, seed: int, model: Path, inputs: Path) -> None:
    """Write a network and its test vectors. `spec` is an entry of `networks`, or one with `cnv_bits`."""
    torch.manual_seed(seed)
    if bits := spec.get("cnv_bits"):
        network, shape = CNV(10, bits, bits, 8, 3), [3, 32, 32]
    else:
        network, shape = _stack(RandomNetwork(**spec)), spec["input"]
    for layer in network.modules():
        if isinstance(layer, _WEIGHTED):
            _draw_weights(layer)
    _calibrate(network, torch.rand(_CALIBRATION_SAMPLES, *shape))
    vectors = torch.rand(samples, *shape)
    check_alive(network, vectors)
    export(network, shape, model)
    with atomic_path(inputs) as scratch:
        np.save(scratch, vectors.numpy())


def _stack(spec: RandomNetwork) -> nn.Module:
    def unsigned(kind: Any, bits: int, clip: float) -> nn.Module:
        return kind(Uint8ActPerTensorFloat, bit_width=bits, scaling_impl_type="const", scaling_init=clip)

    # Narrow range, as FINN's RTL needs on the DSP48E1.
    weights = Int8WeightPerTensorFloat.let(
        bit_width=spec.weight_bits, scaling_impl_type="const", scaling_init=1.0
    )
    layers = [unsigned(qnn.QuantIdentity, spec.input_bits, 1.0)]
    channels, *size = spec.input
    for number, layer in enumerate(spec.layers, start=1):
        if layer.dense:
            if size:
                layers.append(nn.Flatten())
            layers.append(
                qnn.QuantLinear(channels * math.prod(size), layer.dense, bias=False, weight_quant=weights)
            )
            channels, size, norm = layer.dense, [], nn.BatchNorm1d
        else:
            size = _size_after(size, layer, number)
            convolution, pool, norm = _BY_AXES[len(size)]
            if layer.pool:
                layers.append(pool(layer.pool))
                continue
            layers.append(
                convolution(
                    channels,
                    layer.conv,
                    layer.kernel,
                    layer.stride,
                    layer.padding,
                    bias=False,
                    weight_quant=weights,
                )
            )
            channels = layer.conv or channels
        if number < len(spec.layers):
            layers += [norm(channels), unsigned(qnn.QuantReLU, spec.activation_bits, _CLIP)]
    return nn.Sequential(*layers)


def _size_after(size: Sequence[int], layer: Layer, number: int) -> list[int]:
    kernel = layer.pool or layer.kernel or 1
    stride = layer.pool or layer.stride
    after = [(side + 2 * layer.padding - kernel) // stride + 1 for side in size]
    if min(after, default=0) < 1:
        raise GatewrightError(
            f"Layer {number}, {layer.model_dump(exclude_unset=True)}, does not fit its input map of size "
            f"{list(size)}. Give a larger input or a smaller kernel, and put dense layers last."
        )
    return after


def _draw_weights(layer: Any) -> None:
    """Every code is as likely as any other, which leaves fewer zeros to drop than training would."""
    top = 2 ** (int(layer.weight_quant.bit_width()) - 1) - 1
    shape = layer.weight.shape
    layer.weight.data = torch.randint(-top, top + 1, shape) / top if top else torch.randn(shape).sign()


@torch.no_grad()
def _calibrate(network: nn.Module, samples: Tensor) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.weight.uniform_(0.8, 1.2)
            layer.bias.uniform_(-0.2, 0.4)
        if hasattr(layer, "momentum"):
            layer.momentum = 1.0  # type: ignore[assignment]
    network.train()(samples)
    network.eval()


@torch.no_grad()
def check_alive(network: nn.Module, vectors: Tensor) -> None:
    """Refuse zero weights and constant outputs, which let synthesis remove needed hardware."""
    names = {layer: name for name, layer in network.named_modules()}

    def check(layer: Any, _: Any, output: Tensor) -> None:
        if isinstance(layer, _WEIGHTED) and (layer.quant_weight().value == 0).float().mean() >= 0.5:
            raise GatewrightError(f"Half of layer {names[layer]}'s weights are zero. Choose another seed.")
        channels_that_vary = (output != output[0]).any(0).reshape(output.shape[1], -1).any(1)
        if channels_that_vary.float().mean() < 0.75:
            raise GatewrightError(
                f"Over a quarter of layer {names[layer]}'s channels are the same for every test vector. "
                "Give more `samples` or another seed."
            )

    watched = (*_WEIGHTED, qnn.QuantReLU, qnn.QuantIdentity, nn.MaxPool1d, nn.MaxPool2d)
    hooks = [layer.register_forward_hook(check) for layer in names if isinstance(layer, watched)]
    try:
        network(vectors)
    finally:
        for hook in hooks:
            hook.remove()
