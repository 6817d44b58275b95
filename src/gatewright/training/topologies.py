"""Float networks. A topology is a function `(input_shape, classes, **options) -> torch.nn.Module`."""

from __future__ import annotations

import inspect
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from gatewright.errors import GatewrightError
from gatewright.loading import load_function

_LAYERS: dict[int, tuple[Any, Any, Any, Any]] = {
    1: (nn.Conv1d, nn.MaxPool1d, nn.BatchNorm1d, nn.AdaptiveAvgPool1d),
    2: (nn.Conv2d, nn.MaxPool2d, nn.BatchNorm2d, nn.AdaptiveAvgPool2d),
}


def convnet(
    input_shape: Sequence[int],
    classes: int,
    *,
    channels: Sequence[int] = (8, 16, 16),
    kernel: int = 3,
    padding: str = "same",
    pool: int = 2,
    global_pool: bool = False,
    dense: Sequence[int] = (64,),
    dropout: float = 0.0,
    batch_norm: bool = True,
) -> nn.Sequential:
    """A convolution, max pooling and ReLU for each entry of `channels`, and then the layers of `mlp`."""
    depth, *size = input_shape
    if len(size) not in _LAYERS:
        raise GatewrightError(
            f"A convnet needs images or sequences, not samples of shape {list(input_shape)}. "
            "Use the topology mlp."
        )
    convolution, pooling, norm, average = _LAYERS[len(size)]
    border = kernel // 2 if padding == "same" else 0
    layers: list[nn.Module] = []
    for number, width in enumerate(channels, start=1):
        size = [(side + 2 * border - kernel + 1) // pool for side in size]
        if min(size) < 1:
            raise GatewrightError(
                f"Samples of shape {list(input_shape)} have shrunk to nothing after convolution {number}. "
                "Give fewer `channels`, a smaller `pool` or `kernel`, or larger samples."
            )
        layers.append(convolution(depth, width, kernel, padding=border, bias=not batch_norm))
        # Max pooling commutes with ReLU, and pooling first halves the time that training takes.
        layers += [pooling(pool)] * (pool > 1) + [norm(width)] * batch_norm + [nn.ReLU()]
        depth = width
    if global_pool:
        layers.append(average(1))
        size = [1]
    head = mlp([depth, *size], classes, dense=dense, dropout=dropout, batch_norm=batch_norm)
    return nn.Sequential(*layers, *head)


def mlp(
    input_shape: Sequence[int],
    classes: int,
    *,
    dense: Sequence[int] = (64, 64),
    dropout: float = 0.0,
    batch_norm: bool = True,
) -> nn.Sequential:
    """A hidden layer for each entry of `dense`, with dropout after the first, and one that scores classes."""
    layers: list[nn.Module] = [nn.Flatten()]
    features = math.prod(input_shape)
    for index, width in enumerate(dense):
        layers.append(nn.Linear(features, width, bias=not batch_norm))
        layers += [nn.BatchNorm1d(width)] * batch_norm + [nn.ReLU()]
        layers += [nn.Dropout(dropout)] * (index == 0 and dropout > 0)
        features = width
    return nn.Sequential(*layers, nn.Linear(features, classes))


def build_network(input_shape: Sequence[int], classes: int, topology: str, **options: Any) -> nn.Module:
    """The named topology, shown to give one score per class."""
    function = {"convnet": convnet, "mlp": mlp}.get(topology) or load_function(topology)
    try:
        inspect.signature(function).bind(input_shape, classes, **options)
    except TypeError as error:
        raise GatewrightError(
            f"Cannot call {topology}(input_shape, classes, **options) with the options {options}: {error}."
        ) from None
    network = function(tuple(input_shape), classes, **options)
    if not isinstance(network, nn.Module):
        raise GatewrightError(f"{topology} must return a torch.nn.Module, not {type(network).__name__}.")
    try:
        with torch.no_grad():
            shape = list(getattr(network.eval()(torch.zeros(2, *input_shape)), "shape", ()))
    except RuntimeError as error:
        raise GatewrightError(
            f"{topology} cannot take samples of shape {list(input_shape)}: {error}"
        ) from None
    if shape != [2, classes]:
        raise GatewrightError(
            f"{topology} must give {classes} scores per sample, but gives shape {shape[1:]}."
        )
    return network
