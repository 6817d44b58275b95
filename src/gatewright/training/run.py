"""What the stages of training share: the data, the network, the loss, and the record that they leave."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from gatewright.data.samples import Samples
from gatewright.errors import GatewrightError
from gatewright.training.batches import Batches, score
from gatewright.training.checkpoint import Checkpoint, History, load_tensors, run_identity, save_tensors
from gatewright.training.classifier import Criterion, fit_classifier
from gatewright.training.loop import training_device
from gatewright.training.quantise import export
from gatewright.training.record import Record
from gatewright.training.scaling import InputScaling
from gatewright.training.settings import Training
from gatewright.training.topologies import build_network

CALIBRATION_SAMPLES = 256
_SCALING = "input_scaling."


class Run:
    """One seeded run: the data on its device, a fresh float network, and the folder for what it makes."""

    def __init__(self, samples: Samples, settings: Training, seed: int, folder: Path) -> None:
        if "test" not in samples.split:
            raise GatewrightError(f"{samples.name} has no test samples. Hold some out.")
        self.scaling = None if samples.are_pixels else InputScaling.fitted(samples.part("train"))
        if self.scaling:
            samples = replace(samples, inputs=self.scaling(torch.from_numpy(samples.inputs)).numpy())
        self.samples, self.settings, self.seed, self.folder = samples, settings, seed, folder
        self.device = training_device()
        torch.set_num_threads(settings.threads)
        torch.manual_seed(seed)
        self.batches = Batches(samples.part("train"), settings, self.device)
        self.network = build_network(samples.inputs.shape[1:], len(samples.classes), settings.network)
        self.network.to(self.device)
        self.checkpoint = folder / "checkpoint.safetensors"

    def save_weights(self, path: Path) -> None:
        """With the scaling, so that the weights cannot be taken for those of a network on raw samples."""
        scaling = self.scaling.state_dict(prefix=_SCALING) if self.scaling else {}
        save_tensors(path, self.network.state_dict() | scaling)

    def load_weights(self, path: Path) -> None:
        tensors, _ = load_tensors(path)
        own = {name: tensor for name, tensor in tensors.items() if not name.startswith(_SCALING)}
        self.network.eval().load_state_dict(own)

    def export(self, quantised: nn.Module, path: Path) -> None:
        """As a model that takes the samples as the data set has them."""
        whole = nn.Sequential(self.scaling, quantised) if self.scaling else quantised
        export(whole, self.samples.inputs.shape[1:], path, pixels=self.samples.are_pixels)

    def groups(self, learning_rate: float) -> list[dict[str, Any]]:
        """The float network's parameters, of which only the weights decay."""
        weights = [each for each in self.network.parameters() if each.ndim > 1]
        others = [each for each in self.network.parameters() if each.ndim <= 1]
        return [
            {"params": weights, "lr": learning_rate, "weight_decay": self.settings.weight_decay},
            {"params": others, "lr": learning_rate, "weight_decay": 0.0},
        ]

    def distilled_loss(self, teacher: nn.Module | None, share: float) -> Criterion:
        """Cross-entropy, of which `share` follows the teacher's outputs instead of the labels."""

        def loss_of(inputs: Tensor, outputs: Tensor, labels: Tensor) -> Tensor:
            loss = nn.functional.cross_entropy(outputs, labels, self.batches.class_weights)
            if teacher is None or not share:
                return loss
            with torch.no_grad():
                taught = teacher(inputs).float().softmax(dim=1)
            return loss.lerp(nn.functional.cross_entropy(outputs, taught), share)

        return loss_of

    def fit(
        self,
        network: nn.Module,
        groups: list[dict[str, Any]],
        loss_of: Criterion,
        epochs: int,
        **options: Any,
    ) -> History:
        """`options` are those of `fit_classifier`."""
        data = (self.samples.inputs, self.samples.labels, self.samples.split)
        identity = run_identity([self.settings.model_dump(), self.seed, epochs], network, *data)
        return fit_classifier(
            network,
            groups,
            loss_of,
            self.batches,
            self.samples.part("validation"),
            epochs=epochs,
            seed=self.seed,
            checkpoint=Checkpoint(self.checkpoint, identity),
            title="/".join(self.folder.parts[-2:]),
            # Its 8 bits of precision would blur the rounding that a quantised network has to learn.
            bfloat16=self.settings.bfloat16 and network is self.network,
            **options,
        )

    def finish(
        self, networks: Mapping[str, nn.Module], history: History, bits: list[int], record: Path
    ) -> None:
        """Score and time the test samples on one CPU thread."""
        torch.set_num_threads(1)
        inputs = self.samples.part("test").inputs
        scores, seconds = {}, {}
        for arithmetic, network in networks.items():
            score(network.cpu(), inputs[:1])  # The first call loads kernels.
            start = time.process_time()
            outputs = score(network, inputs)
            seconds[arithmetic] = time.process_time() - start
            scores[arithmetic] = outputs.tolist()
        Record(self.seed, bits, self.device.type, history, scores, seconds).save(record)
        self.checkpoint.unlink(missing_ok=True)
