"""Balanced pruning of dense layers, with retraining: every neuron keeps as many weights as every other.

A neuron's inputs are cut into blocks, in the order in which hardware streams them, and it keeps its largest
weights in each. The block's size is then the size of the sparse core's input selector.
"""

import copy
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from gatewright.data.samples import Samples
from gatewright.errors import GatewrightError
from gatewright.training.run import Run
from gatewright.training.settings import Training

# The rest of the epochs retrain at the final sparsity.
_PRUNING_SHARE = 0.5


def prune_twin(
    samples: Path,
    settings: dict[str, Any],
    seed: int,
    unpruned: Path,
    weights: Path,
    record: Path,
    threads: int = 1,
) -> None:
    training = Training.checked(settings | {"threads": threads})
    run = Run(Samples.load(samples), training, seed, record.parent)
    run.load_weights(unpruned)
    network, stage = run.network, training.prune
    assert stage
    layers = dense_layers(network, run.batches.sample(2))
    if not layers:
        raise GatewrightError(
            "`prune` thins out torch.nn.Linear layers, and the network has none. Remove it."
        )
    rounds = math.ceil(_PRUNING_SHARE * stage.epochs)

    def prune(epoch: int) -> Callable[[], None]:
        progress = 1 - (1 - min(1, (epoch + 1) / rounds)) ** 2
        for layer, channels in layers.items():
            block, kept = pattern(layer.in_features, stage.share, stage.block)
            keep_largest(layer.weight.data, channels, block, round(block - progress * (block - kept)))
        return hold_zeros(network)

    loss_of = run.distilled_loss(copy.deepcopy(network), stage.distillation)
    history = run.fit(network, run.groups(stage.learning_rate), loss_of, stage.epochs, constraint=prune)
    run.save_weights(weights)
    run.finish({"float32": network}, history, [], record)


def pattern(inputs: int, share: float, largest_block: int) -> tuple[int, int]:
    """The block, a divisor of `inputs`, and the weights kept in it, that prune just `share` or more."""
    blocks = [block for block in range(1, min(largest_block, inputs) + 1) if inputs % block == 0]
    patterns = [(block, math.floor(block * (1 - share) + 1e-9)) for block in blocks]
    block, kept = max(patterns, key=lambda each: (each[1] / each[0], each[0]))
    if not kept:
        raise GatewrightError(
            f"A dense layer has {inputs} inputs, and no divisor up to `prune.block` ({largest_block}) "
            f"keeps a weight when {share:.0%} go. Raise `prune.block`, or change the layer's width."
        )
    return block, kept


def keep_largest(weight: Tensor, channels: int, block: int, kept: int) -> None:
    """In place. The inputs are a flattened map of `channels`, which hardware streams channel fastest."""
    streamed = weight.view(len(weight), channels, -1).transpose(1, 2)
    for rows in streamed.split(256):  # Indices take twice the memory of weights.
        blocks = rows.abs().reshape(len(rows), -1, block)
        largest = blocks.topk(kept, sorted=False).indices
        rows.mul_(torch.zeros_like(blocks).scatter_(2, largest, 1).view(rows.shape))


def hold_zeros(network: nn.Module) -> Callable[[], None]:
    """What to call after each step, so that the dense weights that are zero now stay so."""
    weights = [layer.weight.data for layer in network.modules() if isinstance(layer, nn.Linear)]
    masks = [weight == 0 for weight in weights]

    def restore() -> None:
        for weight, mask in zip(weights, masks, strict=True):
            weight.masked_fill_(mask, 0)

    return restore


def dense_layers(network: nn.Module, inputs: Tensor) -> dict[nn.Linear, int]:
    """Each dense layer, with the channels of the map that was flattened for it, or 1."""
    owners = {layer.weight: layer for layer in network.modules() if isinstance(layer, nn.Linear)}
    channels_of_size: dict[int, int] = {}
    found: dict[nn.Linear, int] = {}

    class Watch(TorchFunctionMode):
        def __torch_function__(self, function: Any, _: Any, arguments: Any = (), options: Any = None) -> Any:
            result = function(*arguments, **options or {})
            source = arguments[0] if arguments else None
            if function is nn.functional.linear and arguments[1] in owners:
                found[owners[arguments[1]]] = channels_of_size.pop(arguments[0].shape[-1], 1)
            elif isinstance(source, Tensor) and isinstance(result, Tensor) and source.ndim > result.ndim == 2:
                channels_of_size[source[0].numel()] = source.shape[1]
            return result

    with torch.no_grad(), Watch():
        network(inputs)
    return found
