"""The stages of training, and the network's shape in each. Rule files import this, so it stays light."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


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
