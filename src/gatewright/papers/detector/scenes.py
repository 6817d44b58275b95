"""A scene is one window of events with its boxes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gatewright.data.events import Events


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
