"""A ResNet for the same RTL, quantised as `gatewright quantise` does a user's model."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch

from gatewright.data.samples import Samples
from gatewright.files import atomic_path
from gatewright.papers.mobilenet.network import MEAN, STD
from gatewright.papers.mobilenet.pretrained import timm_model
from gatewright.quantise.post_training import quantise

_CALIBRATION_PHOTOS, _SIMULATED_PHOTOS = 32, 2


def write_second(
    photos: Path, model: Path, inputs: Path, name: str, seed: int, pretrained: Path | None = None
) -> None:
    samples = Samples.load(photos)
    torch.manual_seed(seed)
    # Without training, a residual branch that starts at zero would leave its convolutions untested.
    network = timm_model(name, pretrained, zero_init_last=False)
    calibration = samples.part("train").inputs[:_CALIBRATION_PHOTOS]
    # The engine holds 8 bits. This network is only timed, so no loss is too much.
    quantise(network, calibration, model, mean=MEAN, std=STD, max_bits=8, max_loss=100)
    with atomic_path(inputs) as path:
        np.save(path, samples.part("test").inputs[:_SIMULATED_PHOTOS])
