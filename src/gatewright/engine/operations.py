"""What the engine runs: operations on maps of 8-bit codes, each one pass through its pipeline."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from gatewright.engine.hardware import BEAT_BYTES, TERMS
from gatewright.frontend.lines import FixedLines
from gatewright.frontend.network import Ints, Window

WEIGHT_LIMIT = 127
"""A larger weight is split over repeats of its word. Packing in a DSP has no room for -128."""
MOST_REPEATS = 256
PATCH = 27


@dataclass(frozen=True)
class Map:
    height: int
    width: int
    channels: int
    element_bytes: int = 1

    @property
    def words(self) -> int:
        """Of a pixel, on chip."""
        return math.ceil(self.channels * self.element_bytes / TERMS)

    @property
    def row_words(self) -> int:
        return self.width * self.words

    @property
    def word_beats(self) -> int:
        """How much of each word is kept in DRAM."""
        return math.ceil(min(self.channels * self.element_bytes, TERMS) / BEAT_BYTES)

    @property
    def row_beats(self) -> int:
        return self.row_words * self.word_beats

    def window(self, groups: int = 1) -> Window:
        return Window(self.height, self.width, self.channels, groups)


@dataclass(frozen=True)
class Stage:
    """Sums over a window, and their requantiser."""

    name: str
    node: str
    window: Window
    weights: Ints
    """[output, kernel y, kernel x, input]. Where `diagonal`, the one input is the output's own channel."""
    diagonal: bool
    lines: FixedLines | None
    """None leaves the sums raw, with `bias` added."""
    bias: Ints
    macs: int = 0
    """Of the model's layer; none for a copy, a pool or a sum."""

    @property
    def output(self) -> Map:
        return Map(self.window.out_height, self.window.out_width, len(self.weights), 1 if self.lines else 4)


@dataclass(frozen=True)
class Pixels:
    """The loader's share of a first 3x3 convolution: it normalises packed pixels and gathers each patch."""

    window: Window
    table: Ints
    """[code, channel]"""

    @property
    def row_beats(self) -> int:
        return math.ceil(self.window.width * self.window.channels / BEAT_BYTES)


@dataclass(frozen=True)
class Operation:
    inputs: list[str]
    """A sum has two, as the two rows of its kernel."""
    array: Stage
    maximum: bool = False
    depthwise: Stage | None = None
    pixels: Pixels | None = None

    @property
    def stages(self) -> list[Stage]:
        return [self.array, *filter(None, [self.depthwise])]

    @property
    def name(self) -> str:
        return self.stages[-1].name

    @property
    def label(self) -> str:
        return "+".join(stage.name for stage in self.stages)

    @property
    def output(self) -> Map:
        return self.stages[-1].output


def scannable(window: Window) -> bool:
    """Whether the line buffers can make this window, and no column too many."""
    stride, (_, left, _, right) = window.stride[0], window.pads
    return (
        (window.kernel, window.dilation) == ((3, 3), (1, 1))
        and window.stride in ((1, 1), (2, 2))
        and max(window.pads) <= 1 < min(window.width, window.height)
        and len(range(2 - left, window.width + (left or right), stride)) == window.out_width
    )


def through_patches(stage: Stage) -> Stage:
    """A 3x3 convolution as a pointwise one of the loader's patches, whose colours end at the third place."""
    weights = np.pad(stage.weights, ((0, 0), (0, 0), (0, 0), (3 - stage.window.channels, 0)))
    window = Window(stage.window.out_height, stage.window.out_width, PATCH, 1)
    return replace(stage, window=window, weights=weights.reshape(-1, 1, 1, PATCH))
