"""How a network and a sensor lie in the accelerator: the design's sizes, and the image that it loads."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from operator import floordiv

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.detector.reference import INPUT_CHANNELS, INPUT_STRIDE, KERNEL, Model
from gatewright.blocks.spiking.lif import POTENTIAL_BITS
from gatewright.data.events import Size
from gatewright.eda.beats import pack
from gatewright.errors import GatewrightError

GROUP_CHANNELS, VALUES_PER_WORD = 4, 8
MASK_BITS = GROUP_CHANNELS * KERNEL**2
_MOST_SPIKE_WORDS, _MOST_PATCH_ROWS, _MOST_TABLE_WORDS = 1 << 16, 1 << 10, (1 << 20) - 1


@dataclass(frozen=True)
class Geometry:
    """The constants of gw_detector_config_pkg."""

    sensor_width: int
    sensor_height: int
    cell_shift: int
    cell_rows: int
    columns: int
    rows: int
    steps: int
    layers: int
    neurons: int
    mask_words: int
    value_words: int
    spike_words: int

    @classmethod
    def plan(cls, sensor: Size, shapes: Sequence[tuple[int, int]], steps: int, lanes: int) -> Geometry:
        """For layers of (channels, stride), unpruned, with `steps` in each, on up to `lanes` lanes."""
        strides = [stride for _, stride in shapes]
        stride = INPUT_STRIDE * math.prod(strides)
        columns, cells_down = (math.ceil(side / stride) for side in sensor)
        width, _ = sensor
        if columns > lanes:
            raise GatewrightError(
                f"A sensor {width} wide needs {columns} lanes at a stride of {stride}. Raise `lanes`."
            )
        cell_rows = math.ceil(cells_down / (lanes // columns))
        channels = [INPUT_CHANNELS, *(count for count, _ in shapes)]
        widths = accumulate(strides, floordiv, initial=stride // INPUT_STRIDE)
        maps = [count * cell_rows * width**2 * steps for count, width in zip(channels, widths, strict=True)]
        weights = KERNEL**2 * sum(inputs * outputs for inputs, outputs in pairwise(channels))
        # A layer reads from one end of the memory and writes to the other.
        spike_words = max(read + written for read, written in pairwise([*maps[1:-1], 0]))
        if max(maps[0], spike_words) > _MOST_SPIKE_WORDS or cell_rows * stride // 2 > _MOST_PATCH_ROWS:
            raise GatewrightError("A lane's share of the spike maps is too large. Raise `lanes`.")
        if weights // VALUES_PER_WORD >= _MOST_TABLE_WORDS:
            raise GatewrightError(f"The accelerator cannot hold {weights:,} weights. Use fewer `channels`.")
        return cls(
            *sensor,
            cell_shift=stride.bit_length() - 1,
            cell_rows=cell_rows,
            columns=columns,
            rows=math.ceil(cells_down / cell_rows),
            steps=steps,
            layers=len(shapes),
            neurons=sum(channels[1:]),
            mask_words=weights // MASK_BITS,
            value_words=math.ceil(weights / VALUES_PER_WORD),
            spike_words=spike_words,
        )

    def holds(self, model: Model) -> bool:
        """Whether it was planned for the layers of `model`."""
        shapes = [(len(layer.bias), layer.stride) for layer in model.layers]
        if model.stride != 1 << self.cell_shift or max(layer.steps for layer in model.layers) > self.steps:
            return False
        return self == self.plan((self.sensor_width, self.sensor_height), shapes, self.steps, self.lanes)

    @property
    def lanes(self) -> int:
        return self.rows * self.columns

    @property
    def canvas(self) -> Size:
        """The sensor, filled up with silent pixels to whole patches."""
        return self.columns << self.cell_shift, self.rows * self.cell_rows << self.cell_shift


def network_image(model: Model, geometry: Geometry) -> NDArray[np.uint8]:
    """The bytes that the host puts in DRAM: the sections of gw_detector_pkg.sv, in 64-bit words."""
    shapes, maps, base, width = [], [], 0, model.stride // INPUT_STRIDE
    for index, layer in enumerate(model.layers):
        outputs, inputs = layer.weights.shape[:2]
        head = index == len(model.layers) - 1
        repeats = 1 if head else model.layers[index + 1].steps // layer.steps
        positions, pitch = geometry.cell_rows * width**2, layer.steps if index else geometry.steps
        written = outputs * positions // layer.stride**2 * layer.steps * repeats
        out_base = 0 if head or index % 2 == 0 else geometry.spike_words - written
        counts = [(layer.steps, 4), (repeats, 4), (inputs // GROUP_CHANNELS, 8), (outputs, 10)]
        lasts = [(count - 1, bits) for count, bits in [*counts, (geometry.cell_rows * width, 10)]]
        shapes.append(_word(*lasts, (width.bit_length() - 1, 3), (layer.stride - 1, 1), (head, 1)))
        maps.append(_word((base, 16), (out_base, 16), (positions * pitch, 16), (pitch, 5)))
        base, width = out_base, width // layer.stride
    # In the order of the masks' bits: output, group, tap, channel within the group.
    weights = np.concatenate(
        [layer.weights.reshape(-1, GROUP_CHANNELS, KERNEL**2).swapaxes(1, 2) for layer in model.layers]
    ).reshape(-1, MASK_BITS)
    constants = np.concatenate([np.stack([layer.bias, layer.threshold], axis=1) for layer in model.layers])
    steps = model.layers[0].steps
    sections = [
        (np.array([_word((model.window_us // steps, 32), (steps - 1, 4))], "<u8"), 1),
        (np.array(shapes, "<u8"), geometry.layers),
        (np.array(maps, "<u8"), geometry.layers),
        (np.pad(pack(constants, POTENTIAL_BITS), [(0, 0), (0, 4)]), geometry.neurons),
        (np.pad(pack(weights != 0, 1), [(0, 0), (0, 3)]), geometry.mask_words),
        (weights[weights != 0], geometry.value_words),
    ]
    return np.concatenate(
        [np.pad(data.ravel().view(np.uint8), (0, 8 * words - data.nbytes)) for data, words in sections]
    )


def _word(*fields: tuple[int, int]) -> int:
    """Pack pairs of a value and its width, the lowest bits first, as shape_t and map_t lie."""
    word = 0
    for value, bits in reversed(fields):
        assert 0 <= value < 1 << bits
        word = word << bits | value
    return word
