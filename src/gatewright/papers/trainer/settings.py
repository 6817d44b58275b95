"""What config/experiments/trainer.yaml may say."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from gatewright.blocks.trainer.setting import Setting
from gatewright.config import Section, each_once

Name = Literal["fast", "paper", "baseline"]
Names = Annotated[list[Name], AfterValidator(each_once)]


class OwnData(Section):
    file: str = Field(description="A CSV file with a header row.")
    targets: list[str] = Field(min_length=1, description="The headings to learn, as in [flow].")
    inputs: list[str] = Field([], min_length=1, description="The headings to learn from, as in [x1, x2].")
    hidden: PositiveInt = Field(description="Hidden neurons.")
    held_out: float = Field(0.2, ge=0, lt=1, description="The fraction of the rows that is only scored.")


class Criteria(Section):
    half_sse: PositiveFloat | None = Field(description="The limit on half the summed squared error.")
    max_error: PositiveFloat | None = Field(description="The limit on the largest error.")

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if not (self.half_sse or self.max_error):
            raise ValueError("give half_sse or max_error a limit")
        return self


class Builds(Section):
    fast: Setting
    paper: Setting
    baseline: Setting


class TrainerSettings(Section):
    clock_mhz: PositiveFloat = Field(description="The clock, unless a build's logic is slower.")
    problems: Annotated[list[Literal["sin", "T"]], AfterValidator(each_once)] = Field(min_length=1)
    data: OwnData | None = Field(description="Your own samples, in place of `problems`.")
    compare: Annotated[list[Literal["paper", "baseline"]], AfterValidator(each_once)]
    criteria: Criteria
    seeds: int = Field(ge=1, le=1000, description="The number of seeds.")
    external_rtl_seeds: PositiveInt = Field(description="How many run in RTL with external weights.")
    epoch_limit: int = Field(ge=1, le=10_000_000)
    settings: Builds
    synthesise: dict[str, Names] = Field(description="For each device, the settings to synthesise.")
    route: Names = Field(description="The settings to route on ecp5-85f.")
