"""An experiment's float model, quantised without training and scored like a trained one."""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gatewright.data.samples import Samples
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.quantise.calibration import model_inputs
from gatewright.quantise.execute import predict
from gatewright.quantise.post_training import quantise
from gatewright.training.record import Record


def quantise_and_score(
    samples: Samples, pretrained: Mapping[str, Any], bits: list[int], folder: Path
) -> None:
    """Calibrate on the training samples. Write model.onnx, test_inputs.npy and a record for each model."""
    # The tables' loss takes the softmax itself.
    options: dict[str, Any] = {"weight_bits": bits[0], "activation_bits": bits[1], "logits": True}
    result = quantise(
        calibration=samples.part("train").inputs, out=folder / "model.onnx", **pretrained, **options
    )
    normalisation = {key: pretrained[key] for key in ("mean", "std") if key in pretrained}
    inputs = model_inputs(samples.part("test").inputs, result.inputs.shape[1:], **normalisation)
    with atomic_path(folder / "test_inputs.npy") as scratch:
        np.save(scratch, inputs)
    for name, model, its_bits in (("float32", result.float_model, []), ("quantised", result.model, bits)):
        start = time.process_time()
        scores = predict(model, inputs)
        seconds = time.process_time() - start
        if scores.shape[1] != len(samples.classes):
            raise GatewrightError(
                f"{pretrained['model']} gives {scores.shape[1]} outputs, but {samples.name} has "
                f"{len(samples.classes)} classes. The model must give one score per class."
            )
        Record(0, its_bits, "cpu", [], {name: scores.tolist()}, {name: seconds}).save(folder / f"{name}.json")


def write_quantised(
    samples: Path, pretrained: dict[str, Any], weight_bits: int, activation_bits: int, model: Path
) -> None:
    quantise_and_score(Samples.load(samples), pretrained, [weight_bits, activation_bits], model.parent)
