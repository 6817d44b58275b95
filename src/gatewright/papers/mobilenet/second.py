"""A ResNet for the same RTL, quantised as `gatewright quantise` does a user's model."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch

from gatewright.data.samples import Samples
from gatewright.files import atomic_path
from gatewright.papers.mobilenet.network import MEAN, STD
from gatewright.papers.mobilenet.pretrained import timm_model
from gatewright.quantise.calibration import model_inputs
from gatewright.quantise.models import to_onnx
from gatewright.quantise.post_training import quantise

_CALIBRATION_PHOTOS, _SIMULATED_PHOTOS = 32, 2


def write_second(
    photos: Path, model: Path, inputs: Path, name: str, seed: int, pretrained: Path | None = None
) -> None:
    samples = Samples.load(photos)
    torch.manual_seed(seed)
    # Without training, a residual branch that starts at zero would leave its convolutions untested.
    network = timm_model(name, pretrained, zero_init_last=False)
    shape, calibration = samples.inputs.shape[1:], samples.part("train").inputs[:_CALIBRATION_PHOTOS]
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(to_onnx(network, name, shape), floating := Path(scratch, "float.onnx"))
        quantise(floating, calibration, model, mean=MEAN, std=STD)
    with atomic_path(inputs) as path:
        np.save(path, model_inputs(samples.part("test").inputs[:_SIMULATED_PHOTOS], shape, MEAN, STD))
