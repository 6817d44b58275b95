"""The settings under `mlperf`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from gatewright.config import Section
from gatewright.settings import Settings

MODELS = "mlperf-tiny"
"""The data set that holds the models' files."""
TEST_DATA = {"cifar": ["cifar-sample", "cifar-labels"], "keywords": ["kws-features"]}
"""The further data sets behind each value of `data`."""


class TinyModel(Section):
    file: str | None = Field(None, description="Its path in mlperf-tiny. Without one, it is the stand-in.")
    data: Literal["cifar", "keywords"] | None = Field(None, description="Without any, inputs are seeded.")
    samples: int = Field(ge=1, le=100_000, description="The most inputs to run.")
    hardware: Settings = Field(Settings(), description="Laid over the experiment's.")

    @model_validator(mode="after")
    def _data_has_its_model(self) -> Self:
        if self.data and not self.file:
            raise ValueError("The stand-in takes no test data. Give a `file`, or leave out `data`")
        return self


class MlperfSettings(Section):
    seed: NonNegativeInt
    hardware: Settings
    models: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")], TinyModel] = Field(min_length=1)


def datasets_of(model: Mapping[str, Any]) -> list[str]:
    """The data sets that a model of the settings reads."""
    return [MODELS, *TEST_DATA.get(model.get("data") or "", [])] if model.get("file") else []
