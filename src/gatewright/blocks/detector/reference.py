"""The detector in whole numbers: what is stored, and the reference that the RTL must match."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gatewright.blocks.spiking.lif import LEAK_ONE, POTENTIAL_BITS, lif, signed_range
from gatewright.data.arrays import load_arrays
from gatewright.data.events import Events, Size
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path

FORMAT = 1
INPUT_STRIDE, INPUT_CHANNELS = 2, 8
"""Each square of 2x2 pixels, with two polarities, becomes one position of eight channels."""
BOX_OUTPUTS = 5
"""The head has these outputs, and one for each class."""
KERNEL, WEIGHT_BITS, LEAK = 3, 8, LEAK_ONE // 2
NEVER = signed_range(POTENTIAL_BITS)[1]
"""The head's threshold, which is not used. No sum of any layer can pass it, so no accumulator overflows."""
_ARRAYS = ("weights", "bias", "threshold")


@dataclass(frozen=True)
class Layer:
    weights: NDArray[np.int8]
    """[outputs, inputs, 3, 3]"""
    bias: NDArray[np.int16]
    threshold: NDArray[np.int16]
    stride: int
    steps: int
    """How many spike frames it convolves. If the next layer has more, each sum drives the neurons again."""


@dataclass(frozen=True)
class Model:
    layers: tuple[Layer, ...]
    """The last is the head, which adds up its steps and has no neurons."""
    scales: NDArray[np.float64]
    """What one unit of each of the head's outputs stands for."""
    classes: tuple[str, ...]
    window_us: int

    @property
    def stride(self) -> int:
        return INPUT_STRIDE * math.prod(layer.stride for layer in self.layers)

    def run(self, events: Events, canvas: Size) -> NDArray[np.int64]:
        """The head's outputs [rows, columns, channels] for one window."""
        spikes = spike_frames(events, canvas, self.window_us, self.layers[0].steps)
        for layer, following in zip(self.layers, self.layers[1:], strict=False):
            currents = _convolve(spikes, layer) + layer.bias
            spikes = lif(currents.repeat(following.steps // layer.steps, axis=0), layer.threshold, LEAK)
        head = self.layers[-1]
        return _convolve(spikes.sum(axis=0, keepdims=True), head)[0] + head.bias

    def save(self, path: Path) -> None:
        shape = [[layer.stride, layer.steps] for layer in self.layers]
        notes = {"format": FORMAT, "layers": shape, "classes": self.classes, "window_us": self.window_us}
        arrays = {
            f"{name}{i}": getattr(layer, name) for i, layer in enumerate(self.layers) for name in _ARRAYS
        }
        with atomic_path(path) as scratch:
            np.savez_compressed(scratch, notes=json.dumps(notes), scales=self.scales, **arrays)

    @classmethod
    def load(cls, path: Path) -> Model:
        arrays = load_arrays(path)
        notes = json.loads(str(arrays.get("notes", "{}")))
        if notes.get("format") != FORMAT:
            raise GatewrightError(f"{path} is not a detector of format {FORMAT}. Give a trained model.npz.")
        layers = tuple(
            Layer(arrays[f"weights{i}"], arrays[f"bias{i}"], arrays[f"threshold{i}"], stride, steps)
            for i, (stride, steps) in enumerate(notes["layers"])
        )
        return cls(layers, arrays["scales"], tuple(notes["classes"]), notes["window_us"])


def spike_frames(events: Events, canvas: Size, window_us: int, steps: int) -> NDArray[np.bool_]:
    """[steps, rows, columns, channels]: whether a pixel had an event of a polarity in a step."""
    width, height = canvas
    frames = np.zeros((steps, height // INPUT_STRIDE, width // INPUT_STRIDE, INPUT_CHANNELS), np.bool_)
    x, y, step = events["x"], events["y"], events["t"] // (window_us // steps)
    frames[step, y >> 1, x >> 1, 4 * (y & 1) + 2 * (x & 1) + events["p"]] = True
    return frames


def _convolve(spikes: NDArray[np.generic], layer: Layer) -> NDArray[np.int64]:
    # float32 is exact for sums of 16 bits, and has a fast matrix product.
    padded = np.pad(spikes.astype(np.float32), [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = sliding_window_view(padded, (KERNEL, KERNEL), axis=(1, 2))[:, :: layer.stride, :: layer.stride]
    weights = layer.weights.transpose(2, 3, 1, 0).astype(np.float32)
    return np.tensordot(np.moveaxis(windows, 3, 5), weights, 3).astype(np.int64)
