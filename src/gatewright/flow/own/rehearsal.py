"""Takes a user's topology, untrained, as far as the integer network, so that a refusal costs no training."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gatewright.data.samples import Samples
from gatewright.errors import GatewrightError
from gatewright.frontend.lower import lower
from gatewright.training.quantise import export, quantise
from gatewright.training.topologies import build_network

_BITS = 4
_SAMPLES = 16


def rehearse(samples: Samples, network: Mapping[str, Any]) -> None:
    torch.manual_seed(0)
    shape = samples.inputs.shape[1:]
    untrained = build_network(shape, len(samples.classes), **network)
    calibration = torch.from_numpy(samples.part("train").network_inputs()[:_SAMPLES])
    quantised = quantise(untrained, calibration, _BITS, _BITS, pixels=samples.inputs.dtype == np.uint8)
    with tempfile.TemporaryDirectory() as scratch:
        export(quantised, shape, Path(scratch, "model.onnx"))
        try:
            lower(Path(scratch, "model.onnx"))
        except GatewrightError as error:
            raise GatewrightError(f"`{network['topology']}` cannot become hardware. {error}") from None
