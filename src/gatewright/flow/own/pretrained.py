"""An experiment's float model, quantised without training and scored like a trained one."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gatewright.data.samples import Samples
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.quantise.calibration import read_samples
from gatewright.quantise.post_training import quantise
from gatewright.training.record import Record


def quantise_and_score(
    samples: Samples, pretrained: Mapping[str, Any], bits: list[int], folder: Path, max_loss: float = 100
) -> None:
    """Calibrate on the training samples. Write model.onnx, test_inputs.npy and a record for each model."""
    result = quantise(
        calibration=samples.part("train").inputs,
        out=folder / "model.onnx",
        weight_bits=bits[0],
        activation_bits=bits[1],
        max_loss=max_loss,
        output_kind="labels",
        # The tables' loss takes the softmax itself.
        logits=True,
        # The host would refuse an outlier among the test samples.
        saturate=not samples.are_pixels,
        **pretrained,
    )
    inputs, *_ = read_samples(samples.part("test").inputs, result.input_shapes).values()
    with atomic_path(folder / "test_inputs.npy") as scratch:
        np.save(scratch, inputs)
    for name, its_bits in (("float32", []), ("quantised", bits)):
        start = time.process_time()
        scores = result.predict(inputs, rounded=name == "quantised")
        seconds = time.process_time() - start
        if isinstance(scores, dict):
            raise GatewrightError(
                f"{pretrained['model']} has the outputs {list(scores)}. Export only its scores."
            )
        scores = scores.reshape(len(inputs), -1)
        if scores.shape[1] != len(samples.classes):
            raise GatewrightError(
                f"{pretrained['model']} gives {scores.shape[1]} outputs, but {samples.name} has "
                f"{len(samples.classes)} classes. The model must give one score per class."
            )
        Record(0, its_bits, "cpu", [], {name: scores.tolist()}, {name: seconds}).save(folder / f"{name}.json")


def write_quantised(
    samples: Path,
    pretrained: dict[str, Any],
    weight_bits: int,
    activation_bits: int,
    model: Path,
    max_loss: float,
) -> None:
    quantise_and_score(
        Samples.load(samples), pretrained, [weight_bits, activation_bits], model.parent, max_loss
    )
