"""MobileNetV2 of any widths, with a place for each quantiser, and its pruning."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from gatewright.errors import GatewrightError
from gatewright.training.checkpoint import load_tensors, save_tensors

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CHANNEL_STEP = 32
"""The engine reads this many channels at once, so pruning to anything finer saves no time."""


class Unit(nn.Module):
    """Convolution, batch norm and perhaps ReLU6."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)
        self.relu: nn.Module = nn.ReLU6(inplace=True) if relu else nn.Identity()
        self.quant: nn.Module = nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.quant(self.relu(self.norm(self.conv(x))))


class Block(nn.Module):
    """An inverted residual. It has no expansion where `hidden` is 0."""

    def __init__(self, inputs: int, hidden: int, outputs: int, stride: int) -> None:
        super().__init__()
        wide = hidden or inputs
        self.expand = Unit(inputs, wide) if hidden else nn.Identity()
        self.depthwise = Unit(wide, wide, 3, stride, groups=wide)
        self.project = Unit(wide, outputs, relu=False)
        self.quant: nn.Module = nn.Identity()
        self.residual = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        y = self.project(self.depthwise(self.expand(x)))
        return self.quant(x + y) if self.residual else y


class MobileNetV2(nn.Module):
    """Takes pixels over 255. Each of `blocks` is [hidden channels, output channels, stride]."""

    mean: Tensor
    std: Tensor

    def __init__(self, stem: int, blocks: Sequence[Sequence[int]], head: int, classes: int) -> None:
        super().__init__()
        self.layout: dict[str, Any] = {"stem": stem, "blocks": blocks, "head": head, "classes": classes}
        self.register_buffer("mean", torch.tensor(MEAN).view(1, 3, 1, 1))
        self.register_buffer("std", torch.tensor(STD).view(1, 3, 1, 1))
        self.pixels: nn.Module = nn.Identity()
        self.normalised: nn.Module = nn.Identity()
        self.stem = Unit(3, stem, 3, 2)
        widths = [stem, *(outputs for _, outputs, _ in blocks)]
        self.blocks = nn.Sequential(
            *(Block(inputs, *block) for inputs, block in zip(widths, blocks, strict=False))
        )
        self.head = Unit(widths[-1], head)
        self.pooled: nn.Module = nn.Identity()
        self.classifier = nn.Linear(head, classes)

    def forward(self, x: Tensor) -> Tensor:
        x = self.normalised((self.pixels(x) - self.mean) / self.std)
        x = self.head(self.blocks(self.stem(x)))
        return self.classifier(self.pooled(nn.functional.adaptive_avg_pool2d(x, 1).flatten(1)))

    def units(self) -> Iterator[Unit]:
        return (module for module in self.modules() if isinstance(module, Unit))

    def save(self, path: Path) -> None:
        save_tensors(path, self.state_dict(), layout=self.layout)

    @classmethod
    def load(cls, path: Path) -> MobileNetV2:
        tensors, notes = load_tensors(path)
        network = cls(**notes["layout"])
        network.load_state_dict(tensors)
        return network.eval()


def from_timm(source: Any) -> MobileNetV2:
    """A copy of one of timm's MobileNetV2s."""
    blocks = [
        [block.conv_dw.in_channels, block.conv_pwl.out_channels, block.conv_dw.stride[0]]
        if hasattr(block, "conv_pwl")
        else [0, block.conv_pw.out_channels, block.conv_dw.stride[0]]
        for stage in source.blocks
        for block in stage
    ]
    network = MobileNetV2(source.conv_stem.out_channels, blocks, source.num_features, source.num_classes)
    for kind in (nn.Conv2d, nn.BatchNorm2d, nn.Linear):
        ours, theirs = (
            [part for part in whole.modules() if isinstance(part, kind)] for whole in (network, source)
        )
        for layer, given in zip(ours, theirs, strict=True):
            layer.load_state_dict(given.state_dict())
    return network.eval()


def with_classes(network: MobileNetV2, classes: int) -> MobileNetV2:
    network.classifier = nn.Linear(network.layout["head"], classes)
    nn.init.zeros_(network.classifier.weight)
    network.layout["classes"] = classes
    return network


def count_macs(layout: Mapping[str, Any], size: int) -> int:
    side, inputs = -(-size // 2), layout["stem"]
    total = side**2 * 27 * inputs
    for hidden, outputs, stride in layout["blocks"]:
        total += side**2 * inputs * hidden
        side = -(-side // stride)
        total += side**2 * (hidden or inputs) * (9 + outputs)
        inputs = outputs
    return total + layout["head"] * (side**2 * inputs + layout["classes"])


@torch.no_grad()
def pruned(network: MobileNetV2, calibration: Tensor, share: float) -> MobileNetV2:
    """A copy with at most `share` of the MACs, without the hidden channels that move their block least."""
    size, full = calibration.shape[-1], network.layout

    def narrowed(percent: int) -> dict[str, Any]:
        def kept(hidden: int) -> int:
            return min(hidden, CHANNEL_STEP * max(1, round(hidden * percent / 100 / CHANNEL_STEP)))

        return full | {"blocks": [[kept(hidden), *rest] for hidden, *rest in full["blocks"]]}

    layouts = map(narrowed, range(100, 0, -1))
    layout = next((x for x in layouts if count_macs(x, size) <= share * count_macs(full, size)), None)
    if layout is None:
        raise GatewrightError(
            f"Pruning hidden channels cannot reach {share:g} of the MACs. Raise `kept_macs`."
        )

    state, x = network.eval().state_dict(), network.stem((calibration - network.mean) / network.std)
    for index, (block, (hidden, *_)) in enumerate(zip(network.blocks, layout["blocks"], strict=True)):
        if hidden:
            prefix = f"blocks.{index}."
            seen = block.depthwise(block.expand(x))  # type: ignore[operator]
            weights, mean = (
                state[f"{prefix}project.{name}"] for name in ("conv.weight", "norm.running_mean")
            )
            gains = state[f"{prefix}project.norm.weight"] / state[f"{prefix}project.norm.running_var"].sqrt()
            effect = seen.std(dim=(0, 2, 3)) * (weights.flatten(1) * gains[:, None]).norm(dim=0)
            order = effect.argsort(descending=True, stable=True)
            keep, drop = order[:hidden].sort().values, order[hidden:]
            for name, tensor in state.items():
                if name.startswith((f"{prefix}expand.", f"{prefix}depthwise.")) and tensor.ndim:
                    state[name] = tensor[keep]
            state[f"{prefix}project.conv.weight"] = weights[:, keep]
            # What the dropped channels add on average stays, in the batch norm.
            state[f"{prefix}project.norm.running_mean"] = (
                mean - weights.flatten(1)[:, drop] @ seen.mean(dim=(0, 2, 3))[drop]
            )
        x = block(x)
    smaller = MobileNetV2(**layout)
    smaller.load_state_dict(state)
    return smaller.eval()
