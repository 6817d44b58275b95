"""Training with surrogate gradients, in stages that each add one technique."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.lr_scheduler import LambdaLR

from gatewright.blocks.detector.boxes import Floats, cell_centres
from gatewright.blocks.detector.reference import BOX_OUTPUTS, INPUT_STRIDE, spike_frames
from gatewright.files import file_digest
from gatewright.papers.detector.network import Network
from gatewright.papers.detector.scenes import Scene, Source
from gatewright.papers.detector.stages import STAGES, stage_steps, stage_updates
from gatewright.training.checkpoint import Checkpoint, load_tensors, run_identity, save_tensors
from gatewright.training.loop import cosine, fit, training_device

_WARM_UP_SHARE, _PRUNING_SHARE, _UPDATES_PER_PRUNING = 0.03, 0.7, 16
_WEIGHT_DECAY, _LABEL_SMOOTHING = 0.1, 0.05
_LEAST_SPREAD_CELLS, _SPREAD_SHARE = 0.65, 0.15
_TEMPERATURE, _TAUGHT_SHARE = 2, 0.6
_LEAST_CLOSENESS = 0.15
"""Cells further from a centre than this learn no box and no class."""
_EPOCHS = 10
"""The data has no end, so a stage is reported and saved this many times."""


def load_network(path: Path | None, stage: str, settings: Mapping[str, Any], classes: int) -> Network:
    """The network as `stage` runs it, with the weights at `path` or else fresh ones."""
    network = Network(settings["layers"], classes)
    if path:
        network.load_state_dict(load_tensors(path)[0])
    network.steps = stage_steps(stage, settings["steps"])
    for conv in network.convs:
        conv.quantised = STAGES[stage].quantised
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def train(
    stage: str,
    source: Source,
    settings: Mapping[str, Any],
    parent: Path | None,
    twin: Path | None,
    path: Path,
) -> Network:
    """Train on from the parent's weights, taught also by the float `twin` if given, and save at `path`."""
    training, device = settings["training"], training_device()
    random = np.random.default_rng([training["seed"], list(STAGES).index(stage)])
    torch.manual_seed(training["seed"])
    network = load_network(parent, stage, settings, len(source.classes)).to(device)
    teacher = load_network(twin, "float", settings, len(source.classes)).to(device).eval() if twin else None
    updates = stage_updates(stage, training["updates"])
    pruning_updates = math.ceil(_PRUNING_SHARE * updates) if stage == "pruned" else 0

    def losses(epoch: range) -> Iterator[Tensor]:
        for update in epoch:
            if update < pruning_updates and (pruning_updates - 1 - update) % _UPDATES_PER_PRUNING == 0:
                network.prune(settings["density"], (update + 1) / pruning_updates)
            frames, wanted = (each.to(device) for each in _batch(source, settings, random))
            with torch.no_grad():
                taught = teacher(frames).flatten(0, 2) if teacher else None
            merged = frames.unflatten(0, (network.steps[0], -1)).amax(dim=1)
            yield _loss(network(merged).flatten(0, 2), wanted, taught)

    def share_of_peak(update: int) -> float:
        first, last = STAGES[stage].rates
        warmth = min(1, (update + 1) / (_WARM_UP_SHARE * updates))
        return (last + (first - last) * cosine(update / updates)) * warmth

    kernels = [parameter for parameter in network.parameters() if parameter.ndim > 1]
    others = [parameter for parameter in network.parameters() if parameter.ndim == 1]
    groups = [{"params": kernels, "weight_decay": _WEIGHT_DECAY}, {"params": others, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, training["learning_rate"], betas=(0.9, 0.99), foreach=True)
    # Scenes are made as they are needed, so a batch of them stands for the data.
    example = (each.numpy() for each in _batch(source, settings, np.random.default_rng(0)))
    identity = run_identity([stage, settings, twin and file_digest(twin)], network, *example)
    checkpoint = Checkpoint(path.with_suffix(".checkpoint"), identity, random)
    if updates:
        fit(
            network,
            LambdaLR(optimiser, share_of_peak),
            losses,
            steps=updates,
            steps_per_epoch=math.ceil(updates / _EPOCHS),
            title=f"The detector's stage `{stage}`",
            checkpoint=checkpoint,
        )
    save_tensors(path, network.state_dict())
    checkpoint.path.unlink(missing_ok=True)
    return network.cpu().eval()


def targets(scene: Scene, cells: int, stride: int) -> Floats:
    """[cells * cells, 6] for a square scene: the box outputs and the label of each cell's closest object."""
    wanted = np.zeros((cells * cells, BOX_OUTPUTS + 1), np.float32)
    if len(scene.labels):
        low, high = scene.boxes[:, :2] / stride, scene.boxes[:, 2:] / stride
        offsets = (low + high) / 2 - cell_centres(cells, cells)[:, None]
        spread = np.maximum(_LEAST_SPREAD_CELLS, _SPREAD_SHARE * (high - low))
        closeness = np.exp(-((offsets / spread) ** 2).sum(axis=2) / 2)
        cell, closest = np.arange(len(wanted)), closeness.argmax(axis=1)
        wanted[:, 0], wanted[:, 1:3] = closeness[cell, closest], offsets[cell, closest]
        wanted[:, 3:5], wanted[:, 5] = np.log(high - low)[closest], scene.labels[closest]
    return wanted


def _batch(source: Source, settings: Mapping[str, Any], random: np.random.Generator) -> tuple[Tensor, Tensor]:
    stride = INPUT_STRIDE * math.prod(layer["stride"] for layer in settings["layers"])
    steps = max(settings["steps"])
    cells = math.ceil(settings["training"]["crop"] / stride)
    side = cells * stride
    scenes = [source.sample(random, side) for _ in range(settings["training"]["batch"])]
    frames = np.stack(
        [spike_frames(one.events, (side, side), settings["window_us"], steps) for one in scenes], 1
    )
    wanted = np.concatenate([targets(scene, cells, stride) for scene in scenes])
    return torch.from_numpy(frames).float(), torch.from_numpy(wanted)


def _loss(outputs: Tensor, wanted: Tensor, taught: Tensor | None) -> Tensor:
    closeness = wanted[:, 0]
    centres = functional.binary_cross_entropy_with_logits(outputs[:, 0], closeness, reduction="sum")
    near = closeness > _LEAST_CLOSENESS
    outputs, wanted, weight = outputs[near], wanted[near], closeness[near]
    box = functional.smooth_l1_loss(
        outputs[:, 1:BOX_OUTPUTS], wanted[:, 1:BOX_OUTPUTS], reduction="none", beta=0.2
    )
    kind = functional.cross_entropy(
        outputs[:, BOX_OUTPUTS:], wanted[:, -1].long(), reduction="none", label_smoothing=_LABEL_SMOOTHING
    )
    if taught is not None:
        soft = (taught[near, BOX_OUTPUTS:] / _TEMPERATURE).softmax(dim=1)
        unlike = functional.cross_entropy(outputs[:, BOX_OUTPUTS:] / _TEMPERATURE, soft, reduction="none")
        kind = kind.lerp(_TEMPERATURE**2 * unlike, _TAUGHT_SHARE)
    return (centres + weight @ (box.sum(dim=1) + 2 * kind)) / weight.sum().clamp(min=1)
