"""A lowered network's outputs for many inputs, by the engine's fast model."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.dataflow.host import Host
from gatewright.engine.hardware import Engine
from gatewright.engine.model import run_model
from gatewright.engine.translate import translate
from gatewright.frontend.storage import load_network

_BATCH = 50


def engine_outputs(network: Path, inputs: NDArray, scale: float = 1) -> NDArray:
    """`network` is a build's network/ folder. The model takes `inputs` times `scale`."""
    host = Host(network / "host")
    source, operations = translate(load_network(network / "network.onnx"), Engine().lanes)
    batches = (inputs[start : start + _BATCH] * np.float32(scale) for start in range(0, len(inputs), _BATCH))
    return np.concatenate(
        [host.decode(run_model(source, operations, host.encode(batch))) for batch in batches]
    )
