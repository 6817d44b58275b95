"""The detector as it is trained: 3x3 convolutions, batch norm and LIF neurons, then a summing head."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from spikingjelly.activation_based import neuron, surrogate
from torch import Tensor, nn

from gatewright.blocks.detector.reference import (
    BOX_OUTPUTS,
    INPUT_CHANNELS,
    KERNEL,
    LEAK,
    NEVER,
    WEIGHT_BITS,
    Layer,
    Model,
    spike_frames,
)
from gatewright.blocks.spiking.layers import straight_through
from gatewright.blocks.spiking.lif import LEAK_ONE, signed_range
from gatewright.data.events import Events, Size

_LARGEST_WEIGHT = signed_range(WEIGHT_BITS)[1]
_INITIAL_CLOSENESS, _INITIAL_SHIFT = -2.0, 0.1


class SparseConv(nn.Conv2d):
    mask: Tensor

    def __init__(self, inputs: int, outputs: int, stride: int, bias: bool) -> None:
        super().__init__(inputs, outputs, KERNEL, stride, KERNEL // 2, bias=bias)
        self.register_buffer("mask", torch.ones_like(self.weight))
        self.quantised = False

    def used_weight(self) -> Tensor:
        weight = self.weight * self.mask
        if self.quantised:
            unit = weight.detach().abs().amax(dim=(1, 2, 3), keepdim=True).clamp(min=1e-12) / _LARGEST_WEIGHT
            weight = straight_through((weight / unit).round() * unit, weight)
        return weight

    def forward(self, x: Tensor) -> Tensor:
        return self._conv_forward(x, self.used_weight(), self.bias)


class Network(nn.Module):
    def __init__(self, layers: Sequence[Mapping[str, int]], classes: int) -> None:
        super().__init__()
        widths = [INPUT_CHANNELS, *(layer["channels"] for layer in layers)]
        self.convs = [
            SparseConv(widths[i], widths[i + 1], one["stride"], False) for i, one in enumerate(layers)
        ]
        self.convs.append(SparseConv(widths[-1], BOX_OUTPUTS + classes, 1, True))
        self.norms = [nn.BatchNorm2d(width) for width in widths[1:]]
        self.parts = nn.ModuleList([*self.convs, *self.norms])
        self.neuron = neuron.LIFNode(
            LEAK_ONE / LEAK, False, surrogate_function=surrogate.ATan(), detach_reset=True, step_mode="m"
        )
        self.steps = [1] * len(self.convs)
        assert self.convs[-1].bias is not None
        self.convs[-1].bias.data[0] = _INITIAL_CLOSENESS
        for norm in self.norms:
            nn.init.constant_(norm.bias, _INITIAL_SHIFT)

    def forward(self, frames: Tensor) -> Tensor:
        """Frames [steps, batch, rows, columns, channels] to outputs [batch, rows, columns, channels]."""
        spikes = frames
        for conv, norm, steps in zip(self.convs, self.norms, self.steps[1:], strict=False):
            currents = norm(conv(spikes.flatten(0, 1).permute(0, 3, 1, 2))).permute(0, 2, 3, 1)
            currents = currents.unflatten(0, spikes.shape[:2])
            if steps > len(currents):
                currents = currents.repeat_interleave(steps // len(currents), dim=0)
            self.neuron.reset()
            spikes = self.neuron(currents)
        return self.convs[-1](spikes.mean(dim=0).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)

    @torch.no_grad()
    def run(self, events: Events, canvas: Size, window_us: int) -> np.ndarray:
        """The head's outputs [rows, columns, channels] for one window."""
        frames = torch.from_numpy(spike_frames(events, canvas, window_us, self.steps[0]))
        return self(frames[:, None].float())[0].numpy()

    @torch.no_grad()
    def prune(self, density: float, progress: float) -> None:
        """Keep the largest weights; `density` of all at a progress of 1. Small layers keep a larger share."""
        sizes = np.array([conv.weight.numel() for conv in self.convs])
        for conv, size, final in zip(self.convs, sizes, layer_densities(sizes, density), strict=True):
            kept = max(1, int(size * (final + (1 - final) * (1 - progress) ** 3)))
            magnitudes = conv.weight.abs() * conv.mask
            conv.mask.copy_(magnitudes >= magnitudes.flatten().kthvalue(size - kept + 1).values)

    @torch.no_grad()
    def export(self, classes: tuple[str, ...], window_us: int) -> Model:
        """Batch norm becomes each channel's own threshold and bias, so it costs the weights no precision."""
        layers = []
        for conv, norm, steps in zip(self.convs, self.norms, self.steps, strict=False):
            assert norm.running_var is not None and norm.running_mean is not None
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            folded = conv.used_weight() * gain[:, None, None, None]
            weights, bias, per_one = _whole_numbers(folded, norm.bias - gain * norm.running_mean, 1)
            threshold = np.maximum(1, per_one.round()).astype(np.int16)
            layers.append(Layer(weights, bias, threshold, conv.stride[0], steps))
        head, steps = self.convs[-1], self.steps[-1]
        assert head.bias is not None
        weights, bias, per_one = _whole_numbers(head.used_weight() / steps, head.bias, steps)
        layers.append(Layer(weights, bias, np.full(len(bias), NEVER, np.int16), 1, steps))
        return Model(tuple(layers), 1 / per_one, classes, window_us)


def layer_densities(sizes: np.ndarray, density: float) -> np.ndarray:
    """Shares in inverse proportion to the root of each layer's size, none above 1, that make up `density`."""
    full = np.zeros(len(sizes), bool)
    while not full.all():
        shares = (density * sizes.sum() - sizes[full].sum()) / np.sqrt(sizes[~full]).sum() / np.sqrt(sizes)
        if (shares[~full] <= 1).all():
            return np.where(full, 1, shares)
        full |= shares > 1
    return np.ones(len(sizes))


def _whole_numbers(weight: Tensor, offset: Tensor, steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each channel's weights, bias and units in 1.0: as fine as leaves a sum of `steps` in range."""
    values, bias = weight.double().flatten(1).numpy(), offset.double().numpy()
    worst = steps * np.maximum(values.clip(min=0).sum(axis=1), -values.clip(max=0).sum(axis=1)) + np.abs(bias)
    # Rounding can at most double a weight that survives it, or add a half to each.
    room = max(NEVER / 2, NEVER - steps * values.shape[1] / 2) - 2
    largest = np.abs(values).max(axis=1).clip(min=1e-12)
    per_one = np.minimum(_LARGEST_WEIGHT / largest, room / np.maximum(worst, 1))
    weights = (values * per_one[:, None]).round().astype(np.int8).reshape(weight.shape)
    return weights, (bias * per_one).round().astype(np.int16), per_one
