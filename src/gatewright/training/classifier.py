"""Training a classifier in the one loop: AdamW under a cosine schedule, with a seed for each epoch."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from gatewright.data.samples import Samples
from gatewright.training.batches import Batches, score
from gatewright.training.checkpoint import Checkpoint, History
from gatewright.training.loop import cosine, fit
from gatewright.training.scores import measure

Criterion = Callable[[Tensor, Tensor, Tensor], Tensor]
"""The loss of a batch's inputs, the network's outputs and the labels."""
Constraint = Callable[[int], Callable[[], None]]
"""Called with each epoch's number as it starts; what it returns is called after each of its steps."""

_WARM_UP_SHARE = 0.05
_NORM_BATCHES = 64


def fit_classifier(
    network: nn.Module,
    groups: list[dict[str, Any]],
    loss_of: Criterion,
    batches: Batches,
    validation: Samples,
    *,
    epochs: int,
    seed: int,
    title: str,
    checkpoint: Checkpoint | None = None,
    constraint: Constraint | None = None,
    bfloat16: bool = False,
    frozen_norms: bool = False,
) -> History:
    """Train the parameter `groups` and return a row of figures per epoch. Validation is only reported."""
    if not epochs:
        return []
    steps = epochs * len(batches)
    norms = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d)]

    def losses(epoch_steps: range) -> Iterator[Tensor]:
        epoch = epoch_steps.start // len(batches)
        torch.manual_seed(int(np.random.SeedSequence([seed, epoch]).generate_state(1)[0]))
        for layer in norms:
            layer.train(not frozen_norms)
        constrain = constraint(epoch) if constraint else None
        for inputs, labels in batches:
            with torch.autocast(inputs.device.type, torch.bfloat16, enabled=bfloat16):
                loss = loss_of(inputs, network(inputs), labels)
            yield loss
            if constrain:
                constrain()
        if epoch == epochs - 1 and norms and not frozen_norms:
            _settle_batch_norms(network, norms, batches)

    def validate() -> dict[str, float]:
        if not len(validation.labels):
            return {}
        figures = measure(score(network, validation.inputs), validation.labels)
        return {f"validation_{name}": value for name, value in figures.items()}

    schedule = LambdaLR(
        torch.optim.AdamW(groups, fused=True),
        lambda step: min((step + 1) / (_WARM_UP_SHARE * steps), cosine(step / steps)),
    )
    return fit(
        network,
        schedule,
        losses,
        steps=steps,
        steps_per_epoch=len(batches),
        title=title,
        checkpoint=checkpoint,
        validate=validate,
    )


@torch.no_grad()
def _settle_batch_norms(network: nn.Module, norms: list[Any], batches: Batches) -> None:
    """Replace the running statistics, which follow the last few batches, by the mean over many."""
    network.eval()
    momenta = {layer: layer.momentum for layer in norms}
    for layer in norms:
        layer.train().reset_running_stats()
        layer.momentum = None
    for inputs, _ in islice(batches, _NORM_BATCHES):
        network(inputs)
    for layer, momentum in momenta.items():
        layer.eval().momentum = momentum
