"""A ResNet for the same RTL, quantised as `gatewright quantise` does a user's model."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from gatewright.data.samples import Samples
from gatewright.files import atomic_path
from gatewright.papers.mobilenet.network import MEAN, STD, timm_model
from gatewright.quantise.calibration import model_inputs
from gatewright.quantise.models import to_onnx
from gatewright.quantise.post_training import quantise

_CALIBRATION_PHOTOS, _SIMULATED_PHOTOS = 32, 2


def write_second(samples: Samples, folder: Path, settings: Mapping[str, Any], seed: int) -> None:
    torch.manual_seed(seed)
    # Without training, a residual branch that starts at zero would leave its convolutions untested.
    network = timm_model(settings["name"], pretrained=settings["pretrained"], zero_init_last=False)
    shape, calibration = samples.inputs.shape[1:], samples.part("train").inputs[:_CALIBRATION_PHOTOS]
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(to_onnx(network, settings["name"], shape), floating := Path(scratch, "float.onnx"))
        quantise(floating, calibration, folder / "model.onnx", mean=MEAN, std=STD)
    with atomic_path(folder / "photos.npy") as path:
        np.save(path, model_inputs(samples.part("test").inputs[:_SIMULATED_PHOTOS], shape, MEAN, STD))
