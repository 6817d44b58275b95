"""The settings under `grid`."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveInt, field_validator

from gatewright.config import Section, each_once
from gatewright.settings import Settings
from gatewright.training.settings import Seeds, Training

BEFORE, AFTER = "before", "after"
"""The designs without and with the paper's three techniques."""


class Crops(Section):
    train: int = Field(ge=2)
    test: PositiveInt


class Data(Section):
    source: Literal["insulator-defect", "seeded"]
    seeded_photos: int = Field(ge=10)
    window: int = Field(ge=8, le=128, description="The side of a crop, in the photo's pixels.")
    crops: Crops = Field(description="The most crops of each class.")
    validation: Annotated[list[Literal[1, 2, 3, 4]], AfterValidator(each_once)] = Field(
        max_length=3, description="The fifths of the groups that are held out of training."
    )


class Search(Section):
    batches: Annotated[list[Annotated[int, Field(ge=1, le=256)]], AfterValidator(each_once)] = Field(
        min_length=1
    )
    crossover: float = Field(ge=0, le=1)
    mutation: float = Field(ge=0, le=1)
    population_per_variable: PositiveInt
    generations: PositiveInt


class Variant(Section):
    model: str = Field(
        pattern=r"^w([2-9]|1[0-6])a([2-9]|1[0-6])(-unpruned)?$",
        description="Write the widths, as in w8a8 or w8a8-unpruned.",
    )
    crops: PositiveInt = Field(description="How many test crops its RTL is fed.")
    hardware: Settings
    synthesise: bool = False


class Classifier(Section):
    side: int = Field(ge=16, le=512, description="Of the network's input.")
    seeds: Seeds
    training: Training
    hardware: Settings
    designs: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Variant]

    @field_validator("designs")
    @classmethod
    def _has_after(cls, designs: dict[str, Variant]) -> dict[str, Variant]:
        if AFTER not in designs:
            raise ValueError(f"One design must be named `{AFTER}`")
        return designs


class Grid(Section):
    data: Data
    search: Search
    lenet: Classifier
    alexnet: Classifier
