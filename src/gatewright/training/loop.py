"""The training loop: AdamW under a cosine schedule, resumable after any epoch with the same result."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from gatewright.data.samples import Samples
from gatewright.errors import GatewrightError
from gatewright.training.batches import Batches, score
from gatewright.training.checkpoint import Checkpoint
from gatewright.training.scores import measure

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]
"""Of a batch's inputs, the network's outputs and the labels."""
Constraint = Callable[[int], Callable[[], None]]
"""Called with each epoch's number as it starts; what it returns is called after each of its steps."""

_WARM_UP_SHARE = 0.05
_NORM_BATCHES = 64
_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d)
_log = logging.getLogger(__name__)


def fit(
    network: nn.Module,
    groups: list[dict[str, Any]],
    loss_of: Loss,
    batches: Batches,
    validation: Samples,
    *,
    epochs: int,
    seed: int,
    checkpoint: Checkpoint,
    title: str,
    constraint: Constraint | None = None,
    bfloat16: bool = False,
    frozen_norms: bool = False,
) -> list[dict[str, float]]:
    """Train the parameter `groups` and return a row of figures per epoch. Validation is only reported."""
    optimiser = torch.optim.AdamW(groups, fused=True)
    peaks = [group["lr"] for group in optimiser.param_groups]
    history = checkpoint.restore(network, optimiser)
    if history:
        _log.info("Resuming %s after epoch %d.", title, len(history))
    steps = epochs * len(batches)
    with tqdm(desc=title, total=steps, initial=len(history) * len(batches), disable=None) as bar:
        for epoch in range(len(history), epochs):
            torch.manual_seed(int(np.random.SeedSequence([seed, epoch]).generate_state(1)[0]))
            network.train()
            for layer in network.modules():
                if frozen_norms and isinstance(layer, _NORMS):
                    layer.eval()
            constrain = constraint(epoch) if constraint else None
            total = torch.zeros((), device=batches.labels.device)
            for step, (inputs, labels) in enumerate(batches, start=epoch * len(batches)):
                share = min((step + 1) / (_WARM_UP_SHARE * steps), (1 + math.cos(math.pi * step / steps)) / 2)
                for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                    group["lr"] = peak * share
                optimiser.zero_grad()
                with torch.autocast(inputs.device.type, torch.bfloat16, enabled=bfloat16):
                    loss = loss_of(inputs, network(inputs), labels)
                loss.backward()
                optimiser.step()
                if constrain:
                    constrain()
                total += loss.detach()
                bar.update()
            if not total.isfinite():
                raise GatewrightError(f"{title} diverged in epoch {epoch + 1}. Lower its `learning_rate`.")
            if epoch == epochs - 1 and not frozen_norms:
                _settle_batch_norms(network, batches)
            row = {"training_loss": total.item() / len(batches)}
            if len(validation.labels):
                figures = measure(score(network, validation.inputs), validation.labels)
                row |= {f"validation_{name}": value for name, value in figures.items()}
            history.append(row)
            checkpoint.save(network, optimiser, history)
            summary = ", ".join(f"{name} {value:.3f}" for name, value in row.items())
            bar.set_postfix_str(summary)
            _log.info("Epoch %d: %s", epoch + 1, summary)
    return history


@torch.no_grad()
def _settle_batch_norms(network: nn.Module, batches: Batches) -> None:
    """Replace the running statistics, which follow the last few batches, by the mean over many."""
    network.eval()
    momenta = {layer: layer.momentum for layer in network.modules() if isinstance(layer, _NORMS)}
    for layer in momenta:
        layer.train().reset_running_stats()
        layer.momentum = None
    for _, (inputs, _) in zip(range(_NORM_BATCHES * bool(momenta)), batches, strict=False):
        network(inputs)
    for layer, momentum in momenta.items():
        layer.eval().momentum = momentum
