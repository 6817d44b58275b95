"""The one training loop. It resumes after any epoch with the same result, and runs on any device."""

import logging
import math
import os
import warnings
from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler
from tqdm import tqdm

from gatewright.errors import GatewrightError
from gatewright.training.checkpoint import Checkpoint, History

_log = logging.getLogger(__name__)


def training_device() -> torch.device:
    """A GPU if there is one, set to repeat its results."""
    # cuBLAS does so only with a fixed workspace.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.backends.cudnn.deterministic = True
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def cosine(progress: float) -> float:
    """Falls from 1 to 0 as `progress` goes from 0 to 1."""
    return (1 + math.cos(math.pi * progress)) / 2


def fit(
    network: nn.Module,
    schedule: LRScheduler,
    losses: Callable[[range], Iterator[Tensor]],
    *,
    steps: int,
    steps_per_epoch: int,
    title: str,
    checkpoint: Checkpoint | None = None,
    validate: Callable[[], dict[str, float]] = dict,
) -> History:
    """Take `steps` steps of the schedule's optimiser, and return a row of figures for each epoch.

    `losses` is given the numbers of an epoch's steps and yields the loss of each. It continues only once
    the weights have been updated, so it can constrain them. What `validate` returns is only reported.
    """
    optimiser = schedule.optimizer
    history = checkpoint.restore(network, optimiser) if checkpoint else []
    done = min(steps, len(history) * steps_per_epoch)
    if done:
        _log.info("Resuming %s after epoch %d.", title, len(history))
    with warnings.catch_warnings(action="ignore"):  # PyTorch expects an update before each of these.
        for _ in range(done):
            schedule.step()
    with tqdm(desc=title, total=steps, initial=done, disable=None) as bar:
        for first in range(done, steps, steps_per_epoch):
            network.train()
            seen = []
            for loss in losses(range(first, min(first + steps_per_epoch, steps))):
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
                seen.append(loss.detach())
                bar.update()
            mean = float(sum(seen)) / len(seen)
            if not math.isfinite(mean):
                raise GatewrightError(
                    f"{title} diverged in epoch {len(history) + 1}. Lower its `learning_rate`."
                )
            history.append({"training_loss": mean} | validate())
            if checkpoint:
                checkpoint.save(network, optimiser, history)
            summary = ", ".join(f"{name} {value:.3f}" for name, value in history[-1].items())
            bar.set_postfix_str(summary)
            _log.info("%s, epoch %d: %s", title, len(history), summary)
    return history
