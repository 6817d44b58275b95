"""Learn a first convolution in coordinates in which input patches are uncorrelated.

Neighbouring pixels are nearly equal, so gradient descent finds colour long before texture. Whitening
evens that out. It is linear, so it folds into the weights and leaves no trace in the trained network.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from gatewright.errors import GatewrightError

# Directions with less than this share of the mean variance are noise, and are not amplified further.
_VARIANCE_FLOOR = 5e-3
_DAMPING = 1e-4


class _Whiten(nn.Module):
    def __init__(self, matrix: Tensor) -> None:
        super().__init__()
        self.matrix = matrix

    def forward(self, weight: Tensor) -> Tensor:
        return (weight.flatten(1) @ self.matrix).view(weight.shape)


def _first_convolution(network: nn.Module, inputs: Tensor, setting: str) -> tuple[nn.Conv2d, Tensor]:
    """The layer, and [weight, patch] of what it meets."""
    first = next((layer for layer in network.modules() if hasattr(layer, "weight")), None)
    if not isinstance(first, nn.Conv2d) or first.weight.shape[1] != inputs.shape[1]:
        raise GatewrightError(
            f"`{setting}` needs a network that starts with a full 2-D convolution. Turn it off."
        )
    patches = nn.functional.unfold(inputs, first.kernel_size, first.dilation, stride=first.kernel_size)
    return first, patches.transpose(0, 1).flatten(1).double()


@contextmanager
def whitened(network: nn.Module, inputs: Tensor) -> Iterator[None]:
    first, patches = _first_convolution(network, inputs, "whiten")
    variances, axes = torch.linalg.eigh(torch.atleast_2d(patches.cov()))
    matrix = axes * (variances + _VARIANCE_FLOOR * variances.mean()).rsqrt() @ axes.T
    parametrize.register_parametrization(first, "weight", _Whiten(matrix.float()))
    yield
    parametrize.remove_parametrizations(first, "weight")


@torch.no_grad()
def shape_rounding(network: nn.Module, inputs: Tensor) -> None:
    """Round a Brevitas network's first convolution weight by weight, and freeze it.

    Whitened filters are large, and nearly cancel on smooth patches; plain rounding upsets that. Here the
    weights still to be rounded make up for each error, as in GPTQ (Frantar et al., 2023).
    """
    first: Any
    first, patches = _first_convolution(network, inputs, "fine_tune.shape_rounding")
    moments = patches @ patches.T
    moments.diagonal().add_(_DAMPING * moments.diagonal().mean())
    shares = torch.linalg.cholesky(moments.inverse(), upper=True)
    grid = first.quant_weight()
    step, largest = grid.scale.flatten().double(), 2 ** (int(grid.bit_width) - 1) - 1
    weights = first.weight.flatten(1).double()
    for index, share in enumerate(shares):
        rounded = (weights[:, index] / step).round().clamp(-largest, largest) * step
        weights -= torch.outer(weights[:, index] - rounded, share / share[index])
    first.weight.copy_(weights.view(first.weight.shape))
    first.requires_grad_(False)
