"""The experiment's networks in SpikingJelly, trained in whole numbers with surrogate gradients."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from spikingjelly.activation_based import functional, layer
from torch import Tensor, nn
from torch.optim.lr_scheduler import OneCycleLR

from gatewright.blocks.snn.export import FORMS, export_onnx
from gatewright.blocks.spiking.layers import (
    IntegerConv2d,
    IntegerIntegrator,
    IntegerLIFNode,
    IntegerLinear,
    IntegerReLU,
)
from gatewright.data.samples import Samples
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.frontend.executor import session
from gatewright.frontend.model_files import read_model
from gatewright.papers.snn.digits import encode, mnist, nmnist
from gatewright.records import FORMAT
from gatewright.training.checkpoint import Checkpoint, run_identity
from gatewright.training.loop import fit, training_device

SCALE = 128
"""The threshold, and so the integer of a weight of one."""
_SHIFT = 7
_INPUT_SHIFT = 2
"""ANN mode's first layer divides by four more, so that activations have room above a pixel's 255."""
_BATCH, _PROFILE = 32, 20


def build_network(layers: Sequence[Mapping[str, int]], shape: Sequence[int], leak: int | None) -> nn.Module:
    """Hidden layers as in config/experiments/snn.yaml, then ten read-out neurons. No leak means ANN mode."""
    modules: list[nn.Module] = []
    for index, spec in enumerate([*layers, {"dense": 10}]):
        synapses: nn.Module
        if "dense" in spec:
            if len(shape) > 1:
                modules.append(layer.Flatten())
                shape = [math.prod(shape)]
            synapses = IntegerLinear(shape[0], spec["dense"], scale=SCALE)
        else:
            window = {"stride": spec["stride"], "padding": spec.get("padding", 0)}
            synapses = IntegerConv2d(shape[0], spec["conv"], spec["kernel"], scale=SCALE, **window)
        shape = synapses(torch.zeros(1, *shape)).shape[1:]
        modules.append(synapses)
        if index == len(layers):
            if leak is not None:
                modules.append(IntegerIntegrator())
        elif leak is None:
            modules.append(IntegerReLU(_SHIFT + _INPUT_SHIFT if index == 0 else _SHIFT))
        else:
            # Sparse inputs would leave a layer silent, and so without gradients, at PyTorch's usual size.
            synapses.weight.data *= 2.5
            modules.append(IntegerLIFNode(SCALE, leak))
    network = nn.Sequential(*modules)
    functional.set_step_mode(network, "m")
    return network


def activity(network: nn.Module, inputs: Tensor) -> list[Tensor]:
    """What each layer of neurons gives for inputs [steps, samples, ...], in the same layout."""
    functional.reset_net(network)
    modules, outputs = list(network.children()), []
    for module in modules:
        inputs = module(inputs)
        if isinstance(module, (IntegerLIFNode, IntegerReLU)) or module is modules[-1]:
            outputs.append(inputs)
    return outputs


@torch.no_grad()
def framework_activity(network: nn.Module, inputs: NDArray[Any]) -> list[NDArray[np.int32]]:
    """`activity` for inputs [samples, steps, ...], each layer as [samples, steps, neurons]."""
    device = next(network.parameters()).device
    chunks = torch.from_numpy(inputs).split(_BATCH)
    parts = [activity(network, chunk.to(device).float().transpose(0, 1)) for chunk in chunks]
    layers = (torch.cat(each, 1) for each in zip(*parts, strict=True))
    return [each.transpose(0, 1).flatten(2).int().cpu().numpy() for each in layers]


def train(
    samples: Samples, settings: Mapping[str, Any], seed: int, checkpoint: Path | None = None
) -> nn.Module:
    """Train on the training split, resuming from `checkpoint`. The validation split is only reported."""
    torch.manual_seed(seed)
    data, validation, device = samples.part("train"), samples.part("validation"), training_device()
    leak = settings.get("leak")
    network = build_network(settings["layers"], encode(data.inputs[:1], settings).shape[2:], leak).to(device)
    inputs, labels = torch.from_numpy(data.inputs), torch.from_numpy(data.labels).to(device)
    output_unit = SCALE * (256 >> _INPUT_SHIFT if leak is None else settings["steps"] / 4)

    def losses(steps: range) -> Iterator[Tensor]:
        for chosen in torch.randperm(len(labels)).tensor_split(len(steps)):
            batch = torch.from_numpy(encode(_distorted(inputs[chosen]).numpy(), settings)).to(device)
            *hidden, output = activity(network, batch.float().transpose(0, 1))
            loss = nn.functional.cross_entropy(output[-1] / output_unit, labels[chosen], label_smoothing=0.05)
            # Every spike is a packet, so fewer of them make the chip faster.
            yield loss + settings.get("spike_cost", 0) * sum(spikes.mean() for spikes in hidden)

    def validate() -> dict[str, float]:
        *hidden, scores = framework_activity(network, encode(validation.inputs, settings))
        rates = {f"activity_{index}": float(np.mean(spikes != 0)) for index, spikes in enumerate(hidden)}
        return {"validation_accuracy": float(np.mean(scores[:, -1].argmax(1) == validation.labels))} | rates

    batches = math.ceil(len(labels) / _BATCH)
    steps = settings["epochs"] * batches
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    identity = run_identity([settings, seed], network, data.inputs, data.labels)
    fit(
        network,
        OneCycleLR(optimiser, settings["learning_rate"], total_steps=steps, pct_start=0.1),
        losses,
        steps=steps,
        steps_per_epoch=batches,
        title=samples.name,
        checkpoint=Checkpoint(checkpoint, identity) if checkpoint else None,
        validate=validate,
    )
    functional.reset_net(network)
    return network.cpu().eval()


def _distorted(images: Tensor) -> Tensor:
    """Each image turned, sheared, scaled, moved and bent a little, at random."""
    count, _, height, width = images.shape
    spread = torch.tensor([[0.12, 0.2, 0.12], [0.2, 0.12, 0.12]])
    affine = torch.eye(2, 3) + spread * (2 * torch.rand(count, 2, 3) - 1)
    grid = nn.functional.affine_grid(affine, list(images.shape), align_corners=False)
    bend = nn.functional.interpolate(0.05 * torch.randn(count, 2, 4, 4), (height, width), mode="bilinear")
    moved = nn.functional.grid_sample(images.float(), grid + bend.permute(0, 2, 3, 1), align_corners=False)
    return moved.round().byte()


def run_basic_onnx(path: Path, inputs: NDArray[Any]) -> NDArray[np.float32]:
    """The outputs [samples, steps, neurons] of an export in standard operators, from ONNX Runtime."""
    runner = session(read_model(path))
    names, outputs = [each.name for each in runner.get_inputs()], []
    potentials = [np.zeros((len(inputs), *each.shape[1:]), np.float32) for each in runner.get_inputs()[1:]]
    for step in inputs.astype(np.float32).swapaxes(0, 1):
        output, *potentials = runner.run(None, dict(zip(names, [step, *potentials], strict=True)))
        outputs.append(output.reshape(len(inputs), -1))
    return np.stack(outputs, axis=1)


def write_trained(
    recordings: list[Path], settings: Mapping[str, Any], seed: int, folder: Path, threads: int
) -> None:
    """Train, and write what studies.Trained reads: both exports, and SpikingJelly's test activity."""
    torch.set_num_threads(threads)
    recorded = recordings[0] if recordings else None
    samples = mnist() if settings["data"] == "mnist" else nmnist(recorded, settings["steps"])
    checkpoint = folder.with_suffix(".checkpoint")
    network, test = train(samples, settings, seed, checkpoint), samples.part("test")
    inputs = encode(test.inputs[: settings["samples"]], settings)
    activities = framework_activity(network, inputs)
    with atomic_path(folder) as scratch:
        for form in FORMS:
            export_onnx(network, inputs.shape[2:], scratch / f"{form}.onnx", form)
        if not np.array_equal(run_basic_onnx(scratch / "basic.onnx", inputs), activities[-1]):
            raise GatewrightError("ONNX Runtime's outputs for the basic export differ from SpikingJelly's.")
        np.savez_compressed(
            scratch / "reference.npz",
            *activities,
            format=FORMAT,
            dataset=samples.name,
            profile=encode(samples.part("train").inputs[:_PROFILE], settings),
            inputs=inputs,
            labels=test.labels[: len(inputs)],
        )
    checkpoint.unlink()
