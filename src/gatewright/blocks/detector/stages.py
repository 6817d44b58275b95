"""The stages of training, and the network's shape in each. Rule files import this, so it stays light."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from gatewright.errors import GatewrightError

INPUT_STRIDE, INPUT_CHANNELS = 2, 8
"""Each square of 2x2 pixels, with two polarities, becomes one position of eight channels."""
BOX_OUTPUTS = 5
"""The head has these outputs, and one for each class."""
_LARGEST_STRIDE = 128


class Stage(NamedTuple):
    title: str
    parent: str | None
    quantised: bool
    rates: tuple[float, float]
    """The learning rate at its start and end, as shares of the peak."""
    teacher: str | None = None


STAGES = {
    "start": Stage("shared start", None, False, (1, 1)),
    "float": Stage("dense float twin", "start", False, (1, 0)),
    "quantised": Stage("8-bit weights", "float", True, (0.02, 0)),
    "pruned": Stage("+ pruning", "start", True, (1, 0.5), "float"),
    "mixed": Stage("+ mixed time steps", "pruned", True, (1, 0), "float"),
}
SCORED = tuple(name for name, stage in STAGES.items() if stage.parent)
ON_HARDWARE = tuple(name for name, stage in STAGES.items() if stage.quantised)


def stage_steps(stage: str, steps: Sequence[int]) -> list[int]:
    return list(steps) if stage == "mixed" else [max(steps)] * len(steps)


def stage_updates(stage: str, updates: Mapping[str, int]) -> int:
    """The float twin learns for as long as the final network does."""
    return updates["pruned"] + updates["mixed"] if stage == "float" else updates[stage]


def total_stride(layers: Sequence[Mapping[str, int]]) -> int:
    return INPUT_STRIDE * math.prod(layer["stride"] for layer in layers)


def check_network(settings: Mapping[str, Any]) -> None:
    """What the schema cannot say."""
    steps, layers = settings["steps"], settings["layers"]
    if len(steps) != len(layers) + 1:
        raise GatewrightError(
            f"detector.steps needs {len(layers) + 1} numbers: one for each of `layers`, and one for the head."
        )
    if any(later % earlier for earlier, later in pairwise(steps)):
        raise GatewrightError(f"detector.steps is {steps}. Make each a multiple of the one before.")
    if settings["window_us"] % max(steps):
        raise GatewrightError(f"detector.window_us must be a multiple of the {max(steps)} steps.")
    if total_stride(layers) > _LARGEST_STRIDE:
        raise GatewrightError("detector.layers may have a stride of 2 at most six times.")
