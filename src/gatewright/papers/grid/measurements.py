"""What the grid experiment measures of each network."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from gatewright.data.samples import Samples
from gatewright.papers.grid.settings import AFTER, BEFORE, Classifier
from gatewright.records import Record
from gatewright.settings import Settings
from gatewright.training import record as training

TITLES = {"lenet": "LeNet-5", "alexnet": "AlexNet"}


class Point(BaseModel):
    """One design on a front of the roofline model."""

    cycles_per_frame: float
    gops: float
    operations_per_byte: float
    busy: float
    batch: int
    layers: dict[str, list[int]]
    """Each layer's Tm, Tn and Th."""
    streamed: list[str]
    """The layers whose weights are in DRAM."""


class Solution(BaseModel):
    seconds: float
    front: list[Point]


class Searches(Record):
    variables: int
    peak_gops: float
    gigabytes_per_second: float
    frame_bytes: float
    exact: Solution
    genetic: Solution

    @property
    def solutions(self) -> dict[str, Solution]:
        return {"exact search": self.exact, "genetic algorithm": self.genetic}


@dataclass
class Study:
    """One network's measurements."""

    name: str
    settings: Classifier
    test: Samples
    models: dict[str, list[training.Record]]
    """By folder name, for each seed."""
    builds: dict[str, dict[str, Any]]
    """Each design's metrics.json."""
    outputs: dict[str, Path]
    searches: Searches

    @property
    def title(self) -> str:
        return TITLES[self.name]

    @property
    def main_designs(self) -> list[str]:
        return [design for design in (BEFORE, AFTER) if design in self.builds]

    def layers(self, design: str) -> list[dict[str, Any]]:
        """Its convolutions and dense layers."""
        return [layer for layer in self.builds[design]["layers"] if "macs" in layer]

    def model(self, design: str) -> list[training.Record]:
        return self.models[self.settings.designs[design].model]

    def hardware(self, design: str) -> Settings:
        own = self.settings.designs[design].hardware
        return self.settings.hardware.model_copy(
            update={key: getattr(own, key) for key in own.model_fields_set}
        )

    def traffic(self, design: str) -> float:
        """Bytes of weights and indices for each frame, in steady state."""
        return float(sum(layer["dram_bytes"] for layer in self.layers(design)))
