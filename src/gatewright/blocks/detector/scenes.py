"""A scene is one window of events with its boxes. Spike frames are what the network sees of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.detector.stages import INPUT_CHANNELS, INPUT_STRIDE
from gatewright.data.events import Events, Size


@dataclass(frozen=True)
class Scene:
    events: Events
    """In any order, with times from the start of the window."""
    boxes: NDArray[np.float64]
    """Rows of left, top, right and bottom. Pixel (x, y) covers x to x + 1 and y to y + 1."""
    labels: NDArray[np.int64]


@dataclass(frozen=True)
class Source:
    name: str
    classes: tuple[str, ...]
    sample: Callable[[np.random.Generator, int], Scene]
    """Draws an augmented training scene that is a square of the given side."""
    scenes: Callable[[str], list[Scene]]
    """The whole scenes of `validation` or `test`."""


def spike_frames(events: Events, canvas: Size, window_us: int, steps: int) -> NDArray[np.bool_]:
    """[steps, rows, columns, channels]: whether a pixel had an event of a polarity in a step."""
    width, height = canvas
    frames = np.zeros((steps, height // INPUT_STRIDE, width // INPUT_STRIDE, INPUT_CHANNELS), np.bool_)
    x, y = events["x"], events["y"]
    frames[events["t"] // (window_us // steps), y >> 1, x >> 1, 4 * (y & 1) + 2 * (x & 1) + events["p"]] = (
        True
    )
    return frames


def random_warp(
    random: np.random.Generator, degrees: float, zoom: float, shear: float
) -> NDArray[np.float64]:
    """A matrix that turns, shears and zooms each axis by up to so much."""
    angle = np.radians(random.uniform(-degrees, degrees))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    sizes = np.exp(random.uniform(-zoom, zoom) * 0.6 + random.uniform(-zoom, zoom, 2) * 0.6)
    return turn @ np.array([[sizes[0], random.uniform(-shear, shear)], [0, sizes[1]]])
