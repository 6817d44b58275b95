"""Samples on the training device, drawn in balanced, augmented batches."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gatewright.data.samples import PIXEL_SCALE, Samples
from gatewright.errors import GatewrightError
from gatewright.training.settings import Augment, Batching

_SCORING_BATCH = 128


class Batches:
    """Random choices use PyTorch's global generator, which the training loop seeds for each epoch."""

    def __init__(self, samples: Samples, settings: Batching, device: torch.device) -> None:
        self.changes, self.mixup, self.classes = settings.augment, settings.mixup, len(samples.classes)
        self.augments = any(amount for _, amount in self.changes)
        if self.augments and not (samples.are_pixels and samples.inputs.ndim == 4):
            raise GatewrightError(
                f"`augment` works on 8-bit images, which {samples.name} does not hold. Remove it."
            )
        counts = np.bincount(samples.labels, minlength=len(samples.classes))
        if not counts.all():
            raise GatewrightError(
                f"{samples.name} has no training samples of the class {samples.classes[counts.argmin()]}. "
                "Add some, or remove the class."
            )
        self.inputs = _channels_last(samples.inputs).to(device)
        self.labels = torch.from_numpy(samples.labels).to(device)
        self.size = min(settings.batch_size, len(self.labels))
        self.count = len(self.labels) // self.size
        rarity = torch.from_numpy(counts.mean() / counts).float()
        self.class_weights = rarity.to(device) if settings.balance == "weights" else None
        self.chances = rarity[samples.labels] if settings.balance == "sampling" else None

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        """Whole batches only: batch norm is erratic on a short one."""
        for chosen in self._draw(len(self) * self.size).view(-1, self.size):
            inputs, labels = _as_float(self.inputs[chosen]), self.labels[chosen]
            if self.augments:
                augment(inputs, self.changes)
            yield self._mixed(inputs, labels) if self.mixup else (inputs, labels)

    def _mixed(self, inputs: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Each sample blended with its neighbour, and its label likewise."""
        shares = torch.distributions.Beta(self.mixup, self.mixup).sample([len(labels)]).to(inputs)
        chances = nn.functional.one_hot(labels, self.classes).to(inputs)
        inputs, chances = (
            each.lerp(each.roll(1, 0), shares.view(-1, *[1] * (each.ndim - 1))) for each in (inputs, chances)
        )
        return inputs, chances

    def sample(self, count: int) -> Tensor:
        """At most `count` inputs as they are stored, mixed like the batches."""
        return _as_float(self.inputs[self._draw(min(count, len(self.labels)))])

    def _draw(self, count: int) -> Tensor:
        if self.chances is None:
            return torch.randperm(len(self.labels))[:count].to(self.labels.device)
        return torch.multinomial(self.chances, count, replacement=True).to(self.labels.device)


@torch.no_grad()
def score(network: nn.Module, inputs: NDArray[Any]) -> NDArray[np.float32]:
    """The network's outputs, computed on its own device and in its own precision."""
    like = next(network.eval().parameters())
    batches = _channels_last(inputs).split(_SCORING_BATCH)
    return torch.cat([network(_as_float(batch).to(like)) for batch in batches]).float().cpu().numpy()


def augment(images: Tensor, changes: Augment) -> Tensor:
    """Change each image of [N, C, H, W] at random, in place."""
    count, channels, height, width = images.shape

    def gain(amount: float, channels: int = 1) -> Tensor:
        return torch.empty(count, channels, 1, 1, device=images.device).uniform_(1 - amount, 1 + amount)

    def change_half(change: Callable[[Tensor], Tensor]) -> None:
        chosen = torch.rand(count, device=images.device) < 0.5
        images[chosen] = change(images[chosen])

    if changes.flip_horizontal:
        change_half(lambda chosen: chosen.flip(3))
    if changes.flip_vertical:
        change_half(lambda chosen: chosen.flip(2))
    if changes.transpose:
        if height != width:
            raise GatewrightError("`augment.transpose` needs square images. Turn it off.")
        change_half(lambda chosen: chosen.transpose(2, 3))
    if changes.shift:
        down, across = int(changes.shift * height), int(changes.shift * width)
        padded = nn.functional.pad(images, (across, across, down, down), mode="reflect")
        tops, lefts = (torch.randint(2 * most + 1, (count,)).tolist() for most in (down, across))
        for image, source, top, left in zip(images, padded, tops, lefts, strict=True):
            image.copy_(source[:, top : top + height, left : left + width])
    if changes.contrast:
        stretch = gain(changes.contrast)
        offset = (1 - stretch) * images.mean(dim=(2, 3), keepdim=True)
        images.mul_(stretch).add_(offset)
    if changes.brightness or changes.colour or changes.contrast:
        images.mul_(gain(changes.brightness) * gain(changes.colour, channels)).clamp_(0, 1)
    return images


def _channels_last(inputs: NDArray[Any]) -> Tensor:
    """Convolution and pooling are about twice as fast on a CPU in this layout, which indexing keeps."""
    tensor = torch.from_numpy(inputs)
    return tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor


def _as_float(inputs: Tensor) -> Tensor:
    return inputs.float().mul_(PIXEL_SCALE) if inputs.dtype == torch.uint8 else inputs.float()
