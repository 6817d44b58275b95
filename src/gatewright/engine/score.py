"""A lowered network's outputs for a whole test set, by the engine's fast model."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gatewright.engine.hardware import Engine
from gatewright.engine.model import run_model
from gatewright.engine.translate import translate
from gatewright.files import atomic_path
from gatewright.frontend.storage import load_network
from gatewright.records import FORMAT
from gatewright.runtime.host import Host

_BATCH = 50


class Labelled(Protocol):
    """What this needs of gatewright.data.samples.Samples."""

    @property
    def name(self) -> str: ...

    @property
    def labels(self) -> NDArray: ...

    def network_inputs(self) -> NDArray: ...


def write_scores(network: Path, samples: Labelled, path: Path) -> None:
    """`network` is a build's network/ folder. The .npz file holds `outputs`, `labels` and `dataset`."""
    host, inputs = Host(network / "host"), samples.network_inputs()
    source, operations = translate(load_network(network / "network.onnx"), Engine().lanes)
    batches = (host.encode(inputs[start : start + _BATCH]) for start in range(0, len(inputs), _BATCH))
    outputs = np.concatenate([host.decode(run_model(source, operations, codes)) for codes in batches])
    with atomic_path(path) as scratch:
        np.savez(scratch, format=FORMAT, outputs=outputs, labels=samples.labels, dataset=samples.name)
