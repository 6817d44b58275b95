"""The experiment's models. Each gets a folder with model.onnx, a few test photos and its float scores."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gatewright.data.samples import PIXEL_SCALE, Samples
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.papers.mobilenet.int8 import quantised
from gatewright.papers.mobilenet.network import MobileNetV2, count_macs, from_timm, pruned, with_classes
from gatewright.papers.mobilenet.photos import CALIBRATION_PHOTOS
from gatewright.papers.mobilenet.pretrained import timm_model
from gatewright.papers.mobilenet.settings import Training
from gatewright.records import write_record
from gatewright.training.batches import Batches
from gatewright.training.checkpoint import Checkpoint, run_identity
from gatewright.training.classifier import fit_classifier
from gatewright.training.quantise import export

_PRUNING_PHOTOS = 32
_SCORING_BATCH = 8
"""More would leave the processor's cache."""


def write_general(
    photos: Sequence[Path],
    files: Sequence[Path],
    weights: Path,
    settings: Mapping[str, Any],
    pretrained: Path | None = None,
) -> None:
    """Write one network, quantised at the first size of `photos`, into a folder of `files` for each size."""
    torch.manual_seed(settings["seed"])
    samples, folders = list(map(Samples.load, photos)), _folders(files)
    layout, classes = dict(settings["network"]), len(samples[0].classes)
    name = layout.pop("pretrained")
    network = from_timm(timm_model(name, pretrained)) if name else MobileNetV2(**layout, classes=classes)
    if network.layout["classes"] != classes:
        raise GatewrightError(
            f"{name} does not have the {classes} classes of {samples[0].name}. Change `general.data`."
        )
    rate = settings["training"]["learning_rate"]
    _train(network, samples[0], settings, settings["general"]["epochs"], rate, folders[0])
    network.save(weights)
    twin = quantised(network, _calibration(samples[0], CALIBRATION_PHOTOS))
    for own, folder in zip(samples, folders, strict=True):
        _write(folder, network, twin, own, settings)


def write_farm(photos: Path, weights: Path, files: Sequence[Path], settings: Mapping[str, Any]) -> None:
    """The network fine-tuned and quantised; then pruned, fine-tuned again, and trained aware of int8."""
    torch.manual_seed(settings["seed"])
    samples, (whole, small) = Samples.load(photos), _folders(files)
    farm, rate = settings["farm"], settings["training"]["learning_rate"]
    calibration = _calibration(samples, CALIBRATION_PHOTOS)
    network = with_classes(MobileNetV2.load(weights), len(samples.classes))
    _train(network, samples, settings, farm["epochs"], rate, whole)
    _write(whole, network, quantised(network, calibration), samples, settings)

    network = pruned(network, _calibration(samples, _PRUNING_PHOTOS), farm["kept_macs"])
    _train(network, samples, settings, farm["epochs"], rate, small)
    twin = quantised(network, calibration)
    _train(twin, samples, settings, farm["aware_epochs"], farm["aware_learning_rate"], small)
    _write(small, network, twin, samples, settings)


def _folders(files: Sequence[Path]) -> list[Path]:
    return list(dict.fromkeys(file.parent for file in files))


def _calibration(samples: Samples, count: int) -> Tensor:
    pixels = samples.part("train").inputs
    return (
        torch.from_numpy(pixels[np.sort(np.random.default_rng(0).permutation(len(pixels))[:count])])
        * PIXEL_SCALE
    )


def _train(
    network: MobileNetV2,
    samples: Samples,
    settings: Mapping[str, Any],
    epochs: int,
    rate: float,
    folder: Path,
) -> None:
    if not epochs:
        return
    batches = Batches(samples.part("train"), Training.checked(settings["training"]), torch.device("cpu"))
    identity = run_identity([settings, epochs, rate], network, samples.inputs, samples.labels, samples.split)
    checkpoint = Checkpoint(folder / "checkpoint.safetensors", identity)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    fit_classifier(
        network,
        [{"params": list(network.parameters()), "lr": rate, "weight_decay": 0.0}],
        lambda _, outputs, labels: nn.functional.cross_entropy(outputs, labels, batches.class_weights),
        batches,
        samples.part("validation"),
        epochs=epochs,
        seed=settings["seed"],
        checkpoint=checkpoint,
        title=folder.name,
    )
    checkpoint.path.unlink()
    network.eval()


@torch.no_grad()
def _write(
    folder: Path, network: MobileNetV2, twin: MobileNetV2, samples: Samples, settings: Mapping[str, Any]
) -> None:
    pixels = torch.from_numpy(samples.part("test").inputs).contiguous(memory_format=torch.channels_last)
    scores = torch.cat([network.eval()(batch * PIXEL_SCALE) for batch in pixels.split(_SCORING_BATCH)])
    photos = pixels[: settings["simulated_photos"]].contiguous() * PIXEL_SCALE
    for name, array in (("float", scores), ("photos", photos), ("photo", photos[:1])):
        with atomic_path(folder / f"{name}.npy") as scratch:
            np.save(scratch, array.numpy())
    export(twin, pixels.shape[1:], folder / "model.onnx", pixels=True)
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
    sizes = {
        "size": pixels.shape[-1],
        "macs": count_macs(network.layout, pixels.shape[-1]),
        "float_bytes": 4 * sum(parameter.numel() for parameter in network.parameters()),
        # A byte for each weight, and a 32-bit bias for each channel.
        "int8_bytes": sum(layer.weight.numel() + 4 * len(layer.weight) for layer in layers),
    }
    write_record(folder / "model.json", sizes | {"layout": network.layout})
