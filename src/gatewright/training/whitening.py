"""Learn a first convolution in coordinates in which input patches are uncorrelated.

Neighbouring pixels are nearly equal, so gradient descent finds colour long before texture. Whitening
evens that out. It is linear, so it folds into the weights and leaves no trace in the trained network.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from gatewright.errors import GatewrightError

# Directions with less than this share of the mean variance are noise, and are not amplified further.
_VARIANCE_FLOOR = 5e-3


class _Whiten(nn.Module):
    def __init__(self, matrix: Tensor) -> None:
        super().__init__()
        self.matrix = matrix

    def forward(self, weight: Tensor) -> Tensor:
        return (weight.flatten(1) @ self.matrix).view(weight.shape)


@contextmanager
def whitened(network: nn.Module, inputs: Tensor) -> Iterator[None]:
    first = next((layer for layer in network.modules() if hasattr(layer, "weight")), None)
    if not isinstance(first, nn.Conv2d) or first.weight.shape[1] != inputs.shape[1]:
        raise GatewrightError(
            "`whiten` needs a network that starts with a full 2-D convolution. Turn it off."
        )
    patches = nn.functional.unfold(inputs, first.kernel_size, first.dilation, stride=first.kernel_size)
    variances, axes = torch.linalg.eigh(torch.atleast_2d(patches.transpose(0, 1).flatten(1).double().cov()))
    matrix = axes * (variances + _VARIANCE_FLOOR * variances.mean()).rsqrt() @ axes.T
    parametrize.register_parametrization(first, "weight", _Whiten(matrix.float()))
    yield
    parametrize.remove_parametrizations(first, "weight")
