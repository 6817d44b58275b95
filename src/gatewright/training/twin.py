"""The first stage of training: the float twin."""

from __future__ import annotations

import copy
import hashlib
import json
import os
import shutil
import time
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gatewright.data.samples import Samples
from gatewright.errors import GatewrightError
from gatewright.training.batches import Batches, score
from gatewright.training.checkpoint import Checkpoint, save_tensors
from gatewright.training.classifier import Constraint, fit_classifier
from gatewright.training.classifier import Criterion as Loss
from gatewright.training.record import Record
from gatewright.training.topologies import build_network
from gatewright.training.whitening import whitened

CALIBRATION_SAMPLES = 256


class Run:
    """One seeded run: the data on its device, a fresh network, and the folder for what it makes."""

    def __init__(self, samples: Samples, settings: Mapping[str, Any], seed: int, folder: Path) -> None:
        self.samples, self.settings, self.seed, self.folder = samples, settings, seed, folder
        if "test" not in samples.split:
            raise GatewrightError(f"{samples.name} has no test samples. Hold some out.")
        # cuBLAS repeats its results only with a fixed workspace.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.backends.cudnn.deterministic = True
        torch.set_num_threads(settings["threads"])
        torch.manual_seed(seed)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.batches = Batches(samples.part("train"), settings, self.device)
        self.input_shape = samples.inputs.shape[1:]
        self.network = build_network(self.input_shape, len(samples.classes), **settings["network"])
        self.network.to(self.device)
        self._checkpoint = folder / "checkpoint.safetensors"

    def groups(self, learning_rate: float) -> list[dict[str, Any]]:
        """The float network's parameters, of which only the weights decay."""
        return [
            {
                "params": [each for each in self.network.parameters() if (each.ndim > 1) == decays],
                "lr": learning_rate,
                "weight_decay": self.settings["weight_decay"] * decays,
            }
            for decays in (True, False)
        ]

    def distilled_loss(self, teacher: nn.Module, share: float) -> Loss:
        """Cross-entropy, of which `share` follows the teacher's outputs instead of the labels."""

        def loss_of(inputs: Tensor, outputs: Tensor, labels: Tensor) -> Tensor:
            loss = nn.functional.cross_entropy(outputs, labels, self.batches.class_weights)
            if not share:
                return loss
            with torch.no_grad():
                taught = teacher(inputs).float().softmax(dim=1)
            return loss.lerp(nn.functional.cross_entropy(outputs, taught), share)

        return loss_of

    def fit(
        self,
        network: nn.Module,
        groups: list[dict[str, Any]],
        loss_of: Loss,
        epochs: int,
        constraint: Constraint | None = None,
        frozen_norms: bool = False,
    ) -> list[dict[str, float]]:
        identity = hashlib.sha256(json.dumps([self.settings, self.seed, epochs], sort_keys=True).encode())
        start = [tensor.cpu().numpy() for tensor in network.state_dict().values()]
        for array in (self.samples.inputs, self.samples.labels, self.samples.split, *start):
            identity.update(np.ascontiguousarray(array).data)
        return fit_classifier(
            network,
            groups,
            loss_of,
            self.batches,
            self.samples.part("validation"),
            epochs=epochs,
            seed=self.seed,
            checkpoint=Checkpoint(self._checkpoint, identity.hexdigest()),
            title="/".join(self.folder.parts[-2:]),
            constraint=constraint,
            frozen_norms=frozen_norms,
            # Its 8 bits of precision would blur the rounding that a quantised network has to learn.
            bfloat16=self.settings.get("bfloat16", False) and network is self.network,
        )

    def finish(
        self, networks: Mapping[str, nn.Module], history: list[dict[str, float]], bits: list[int]
    ) -> None:
        """Score and time the test samples on one CPU thread, and write record.json."""
        torch.set_num_threads(1)
        inputs = self.samples.part("test").inputs
        scores, seconds = {}, {}
        for arithmetic, network in networks.items():
            score(network.cpu(), inputs[:1])  # The first call loads kernels.
            start = time.process_time()
            outputs = score(network, inputs)
            seconds[arithmetic] = time.process_time() - start
            scores[arithmetic] = outputs.tolist()
        Record(self.seed, bits, self.device.type, history, scores, seconds).save(self.folder / "record.json")
        self._checkpoint.unlink(missing_ok=True)


def train_twin(samples: Samples, settings: Mapping[str, Any], seed: int, folder: Path) -> None:
    """Write weights.safetensors and record.json to `folder`."""
    teacher = None
    if "teacher" in settings:
        lessons = Run(samples, {**settings, "mixup": 0, **settings["teacher"]}, seed, folder / "teacher")
        _train(lessons, None)
        teacher = lessons.network.eval()
    run = Run(samples, settings, seed, folder)
    network, history = run.network, _train(run, teacher)
    save_tensors(folder / "weights.safetensors", network.state_dict())
    run.finish({"float32": network, "float16": copy.deepcopy(network).half()}, history, bits=[])
    shutil.rmtree(folder / "teacher", ignore_errors=True)


def _train(run: Run, teacher: nn.Module | None) -> list[dict[str, float]]:
    network, settings = run.network, run.settings
    with whitened(network, run.batches.sample(CALIBRATION_SAMPLES)) if settings["whiten"] else nullcontext():
        loss_of = run.distilled_loss(teacher or network, teacher is not None)
        return run.fit(network, run.groups(settings["learning_rate"]), loss_of, settings["epochs"])
