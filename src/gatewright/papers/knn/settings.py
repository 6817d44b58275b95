"""The settings of config/experiments/knn.yaml."""

from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, field_validator, model_validator

from gatewright.blocks.knn.settings import MAX_POINTS, Channels, NeighbourCount, Reach, Settings, Shape
from gatewright.config import Section, each_once

Size = Annotated[int, Field(ge=16, le=MAX_POINTS)]
Pair = Annotated[list[NonNegativeInt | str], Field(min_length=1, max_length=2)]


class Tuning(Section):
    pairs: list[str] = Field(min_length=1)
    changes: list[Settings]


class KnnExperiment(Section):
    device: str | dict[str, Any] = Field(description="Name a part of config/devices.yaml, or describe one.")
    max_clock_mhz: PositiveFloat
    seed: NonNegativeInt
    search: Settings
    design: Shape
    pairs: dict[str, Pair] = Field(description="Give one or two clouds' files, or modelled scans' numbers.")
    scored: str
    scenes: list[str]
    points: Size
    sizes: list[Size] = Field(min_length=1)
    neighbours: list[NeighbourCount] = Field(min_length=1)
    channels: list[Channels] = Field(min_length=1)
    reaches: list[Reach]
    tolerances: list[PositiveFloat]
    tuning: Tuning
    comparable: bool

    _distinct = field_validator("scenes", "sizes", "neighbours", "channels", "reaches", "tolerances")(
        each_once
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in (self.scored, *self.scenes, *self.tuning.pairs):
            if name not in self.pairs:
                raise ValueError(f"`pairs` has no {name!r}; it has {', '.join(self.pairs)}")
        for settings in (self.search, *self.tuning.changes):
            if settings.model_fields_set & {"exact", "branches", "channels"}:
                raise ValueError("the studies choose a search's `exact`, `branches` and `channels`")
        return self
