"""Float networks: the built-in ones, and the user's own."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from gatewright.errors import GatewrightError
from gatewright.loading import load_function
from gatewright.training.settings import Alexnet, Convnet, Custom, Lenet, Mlp, Network

_LAYERS: dict[int, tuple[Any, Any, Any, Any]] = {
    1: (nn.Conv1d, nn.MaxPool1d, nn.BatchNorm1d, nn.AdaptiveAvgPool1d),
    2: (nn.Conv2d, nn.MaxPool2d, nn.BatchNorm2d, nn.AdaptiveAvgPool2d),
}


def build_network(input_shape: Sequence[int], classes: int, options: Network) -> nn.Module:
    if isinstance(options, Custom):
        return _custom(input_shape, classes, options.topology, options.model_extra or {})
    builders: dict[str, Any] = {"convnet": _convnet, "mlp": _mlp, "lenet5": _lenet5, "alexnet": _alexnet}
    return builders[options.topology](input_shape, classes, options)


def _mlp(input_shape: Sequence[int], classes: int, options: Mlp | Convnet) -> nn.Sequential:
    """A hidden layer for each entry of `dense`, with dropout after the first, and one that scores classes."""
    layers: list[nn.Module] = [nn.Flatten()]
    features = math.prod(input_shape)
    for index, width in enumerate(options.dense):
        layers.append(nn.Linear(features, width, bias=not options.batch_norm))
        if options.batch_norm:
            layers.append(nn.BatchNorm1d(width))
        layers.append(nn.ReLU())
        if index == 0 and options.dropout:
            layers.append(nn.Dropout(options.dropout))
        features = width
    return nn.Sequential(*layers, nn.Linear(features, classes))


def _convnet(input_shape: Sequence[int], classes: int, options: Convnet) -> nn.Sequential:
    """A convolution, max pooling and ReLU for each entry of `channels`, and then the layers of an MLP."""
    depth, *size = input_shape
    if len(size) not in _LAYERS:
        raise GatewrightError(
            f"A convnet needs images or sequences, not samples of shape {list(input_shape)}. "
            "Use the topology mlp."
        )
    convolution, pooling, norm, average = _LAYERS[len(size)]
    border = options.kernel // 2 if options.padding == "same" else 0
    layers: list[nn.Module] = []
    for number, width in enumerate(options.channels, start=1):
        size = [(side + 2 * border - options.kernel + 1) // options.pool for side in size]
        if min(size) < 1:
            raise GatewrightError(
                f"Samples of shape {list(input_shape)} have shrunk to nothing after convolution {number}. "
                "Give fewer `channels`, a smaller `pool` or `kernel`, or larger samples."
            )
        layers.append(convolution(depth, width, options.kernel, padding=border, bias=not options.batch_norm))
        # Max pooling commutes with ReLU, and pooling first halves the time that training takes.
        if options.pool > 1:
            layers.append(pooling(options.pool))
        if options.batch_norm:
            layers.append(norm(width))
        layers.append(nn.ReLU())
        depth = width
    if options.global_pool:
        layers.append(average(1))
        size = [1]
    return nn.Sequential(*layers, *_mlp([depth, *size], classes, options))


def _lenet5(input_shape: Sequence[int], classes: int, options: Lenet) -> nn.Sequential:
    features = [*_unit(input_shape[0], 6, 5), nn.MaxPool2d(2), *_unit(6, 16, 5), nn.MaxPool2d(2)]
    return _with_head(features, input_shape, classes, Mlp(dense=[120, 84], dropout=options.dropout))


def _alexnet(input_shape: Sequence[int], classes: int, options: Alexnet) -> nn.Sequential:
    """Krizhevsky's, with its grouped convolutions. Batch norm, which costs no hardware, replaces its LRN."""
    first, second, middle, hidden = (width // options.narrowing for width in (96, 256, 384, 4096))
    features = [
        *_unit(input_shape[0], first, 11, stride=4),
        nn.MaxPool2d(3, 2),
        *_unit(first, second, 5, padding=2, groups=2),
        nn.MaxPool2d(3, 2),
        *_unit(second, middle, 3, padding=1),
        *_unit(middle, middle, 3, padding=1, groups=2),
        *_unit(middle, second, 3, padding=1, groups=2),
        nn.MaxPool2d(3, 2),
    ]
    return _with_head(features, input_shape, classes, Mlp(dense=[hidden, hidden], dropout=options.dropout))


def _unit(inputs: int, outputs: int, kernel: int, **options: Any) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, kernel, bias=False, **options), nn.BatchNorm2d(outputs), nn.ReLU()]


def _with_head(
    features: list[nn.Module], input_shape: Sequence[int], classes: int, head: Mlp
) -> nn.Sequential:
    shape = _output_shape(nn.Sequential(*features), input_shape, "The network")
    return nn.Sequential(*features, *_mlp(shape, classes, head))


def _custom(input_shape: Sequence[int], classes: int, topology: str, options: dict[str, Any]) -> nn.Module:
    function = load_function(topology)
    try:
        network = function(tuple(input_shape), classes, **options)
    except Exception as error:  # the user's code may raise anything
        raise GatewrightError(
            f"{topology}(input_shape, classes, **options) failed with the options {options}: {error!r}."
        ) from None
    if not isinstance(network, nn.Module):
        raise GatewrightError(f"{topology} must return a torch.nn.Module, not {type(network).__name__}.")
    if (shape := _output_shape(network, input_shape, topology)) != [classes]:
        raise GatewrightError(f"{topology} must give {classes} scores per sample, but gives shape {shape}.")
    return network


@torch.no_grad()
def _output_shape(network: nn.Module, input_shape: Sequence[int], name: str) -> list[int]:
    try:
        return list(getattr(network.eval()(torch.zeros(2, *input_shape)), "shape", ()))[1:]
    except Exception as error:  # the user's code may raise anything
        raise GatewrightError(f"{name} cannot take samples of shape {list(input_shape)}: {error}") from None
