"""The paper's two networks. Batch norm, which folds into the requantisers, replaces AlexNet's LRN."""

from collections.abc import Sequence

import torch
from torch import nn

from gatewright.errors import GatewrightError
from gatewright.training.topologies import mlp


def lenet5(input_shape: Sequence[int], classes: int, dropout: float = 0.0) -> nn.Sequential:
    features = [
        *_convolution(input_shape[0], 6, 5),
        nn.MaxPool2d(2),
        *_convolution(6, 16, 5),
        nn.MaxPool2d(2),
    ]
    return _classifier(features, input_shape, classes, (120, 84), dropout)


def alexnet(
    input_shape: Sequence[int], classes: int, narrowing: int = 1, dropout: float = 0.0
) -> nn.Sequential:
    """Krizhevsky's, with its three grouped convolutions. `narrowing` divides every layer's width."""
    if narrowing not in (1, 2, 4, 8, 16):
        raise GatewrightError(f"AlexNet's `narrowing` is {narrowing}. Give 1, 2, 4, 8 or 16.")
    first, second, middle, hidden = (width // narrowing for width in (96, 256, 384, 4096))
    features = [
        *_convolution(input_shape[0], first, 11, stride=4),
        nn.MaxPool2d(3, 2),
        *_convolution(first, second, 5, padding=2, groups=2),
        nn.MaxPool2d(3, 2),
        *_convolution(second, middle, 3, padding=1),
        *_convolution(middle, middle, 3, padding=1, groups=2),
        *_convolution(middle, second, 3, padding=1, groups=2),
        nn.MaxPool2d(3, 2),
    ]
    return _classifier(features, input_shape, classes, (hidden, hidden), dropout)


def _convolution(
    inputs: int, outputs: int, kernel: int, stride: int = 1, padding: int = 0, groups: int = 1
) -> list[nn.Module]:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
    return [layer, nn.BatchNorm2d(outputs), nn.ReLU()]


def _classifier(
    features: list[nn.Module], input_shape: Sequence[int], classes: int, dense: Sequence[int], dropout: float
) -> nn.Sequential:
    with torch.no_grad():
        shape = nn.Sequential(*features).eval()(torch.zeros(1, *input_shape)).shape[1:]
    return nn.Sequential(*features, *mlp(shape, classes, dense=dense, dropout=dropout))
