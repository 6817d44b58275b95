"""The second stage of training: quantise the float twin and train on, aware of the quantisation."""

from pathlib import Path
from typing import Any

from torch import Tensor, nn

from gatewright.data.samples import Samples
from gatewright.training.loss import require_faithful
from gatewright.training.prune import hold_zeros
from gatewright.training.quantise import quantise
from gatewright.training.run import CALIBRATION_SAMPLES, Run
from gatewright.training.settings import Training
from gatewright.training.whitening import shape_rounding

# `learning_rate` is the rate at this width. It halves with each further bit, as the quantisation step does.
_NOMINAL_BITS = 4
# Stands for the size of biases, batch norms' gains and the logarithms of scales.
_OTHER_SIZE = 0.25


def fine_tune(
    samples: Path,
    settings: dict[str, Any],
    seed: int,
    weights: Path,
    weight_bits: int,
    activation_bits: int,
    model: Path,
    record: Path,
    max_loss: float | None = None,
    threads: int = 1,
) -> None:
    """A run that loses more than `max_loss` keeps its checkpoint, so a higher limit needs no training."""
    training = Training.checked(settings | {"threads": threads})
    run = Run(Samples.load(samples), training, seed, record.parent)
    run.load_weights(weights)
    twin, stage, bits = run.network, training.fine_tune, [weight_bits, activation_bits]
    calibration = run.batches.sample(CALIBRATION_SAMPLES)
    network = quantise(twin, calibration, *bits, pixels=run.samples.are_pixels)
    for layer in network.modules():
        if isinstance(layer, nn.Dropout | nn.Dropout1d | nn.Dropout2d):
            layer.p = 0.0  # The twin that it learns from drops nothing either.

    if stage.shape_rounding:
        shape_rounding(network, calibration)
    all_batches = run.batches.count
    run.batches.count = min(stage.batches or all_batches, all_batches)

    rate = stage.learning_rate * 2.0 ** (_NOMINAL_BITS - min(bits))
    groups = [
        {"params": [parameter], "lr": rate * _size(name, parameter), "weight_decay": 0.0}
        for name, parameter in network.named_parameters()
        if parameter.requires_grad
    ]
    history = run.fit(
        network,
        groups,
        run.distilled_loss(twin, stage.distillation),
        stage.epochs,
        constraint=(lambda _: hold_zeros(network)) if training.prune else None,
        # A few batches are too few to take batch norms' statistics from.
        frozen_norms=run.batches.count < all_batches,
    )
    if max_loss is not None:
        require_faithful(twin, network, run.samples, max_loss)
    run.export(network, model)
    run.finish({"quantised": network}, history, bits, record)


def _size(name: str, parameter: Tensor) -> float:
    """Weights move in proportion to their size, as their quantisation step does."""
    is_weight = name.endswith(".weight") and parameter.ndim > 1
    return float(parameter.detach().square().mean().sqrt()) if is_weight else _OTHER_SIZE
