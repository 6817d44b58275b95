"""The second stage of training: quantise the float twin and train on, aware of the quantisation."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from gatewright.data.samples import Samples
from gatewright.training.checkpoint import load_tensors
from gatewright.training.prune import hold_zeros
from gatewright.training.quantise import export, quantise
from gatewright.training.twin import CALIBRATION_SAMPLES, Run
from gatewright.training.whitening import shape_rounding

# `learning_rate` is the rate at this width. It halves with each further bit, as the quantisation step does.
_NOMINAL_BITS = 4
# Stands for the size of biases, batch norms' gains and the logarithms of scales.
_OTHER_SIZE = 0.25


def fine_tune(
    samples: Samples, settings: Mapping[str, Any], seed: int, weights: Path, bits: list[int], folder: Path
) -> None:
    """Write model.onnx and record.json to `folder`. `bits` are those of weights and of activations."""
    run = Run(samples, settings, seed, folder)
    twin, stage = run.network.eval(), settings["fine_tune"]
    twin.load_state_dict(load_tensors(weights)[0])
    calibration = run.batches.sample(CALIBRATION_SAMPLES)
    network = quantise(twin, calibration, *bits, pixels=samples.inputs.dtype == np.uint8)
    for layer in network.modules():
        if isinstance(layer, nn.Dropout | nn.Dropout1d | nn.Dropout2d):
            layer.p = 0.0  # The twin that it learns from drops nothing either.

    if stage.get("shape_rounding"):
        shape_rounding(network, calibration)
    # A few batches are too few to take batch norms' statistics from.
    is_short = stage.get("batches", run.batches.count) < run.batches.count
    run.batches.count = stage["batches"] if is_short else run.batches.count

    rate = stage["learning_rate"] * 2.0 ** (_NOMINAL_BITS - min(bits))
    groups = [
        {"params": [parameter], "lr": rate * _size(name, parameter), "weight_decay": 0.0}
        for name, parameter in network.named_parameters()
        if parameter.requires_grad
    ]
    loss_of = run.distilled_loss(twin, stage["distillation"])
    zeros = hold_zeros(network) if "prune" in settings else None
    history = run.fit(
        network, groups, loss_of, stage["epochs"], (lambda _: zeros) if zeros else None, is_short
    )
    export(network, run.input_shape, folder / "model.onnx")
    run.finish({"quantised": network}, history, bits)


def _size(name: str, parameter: Tensor) -> float:
    """Weights move in proportion to their size, as their quantisation step does."""
    is_weight = name.endswith(".weight") and parameter.ndim > 1
    return float(parameter.detach().square().mean().sqrt()) if is_weight else _OTHER_SIZE
