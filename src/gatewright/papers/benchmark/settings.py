"""The settings under `benchmark`."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from gatewright.config import Section
from gatewright.settings import Settings

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")]
Count = Annotated[int, Field(ge=1, le=65536)]
Bits = Annotated[int, Field(ge=2, le=8)]


class Layer(Section):
    conv: Count | None = None
    kernel: Count | None = None
    stride: Count = 1
    padding: NonNegativeInt = 0
    pool: Count | None = None
    dense: Count | None = None

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        given = self.model_dump(exclude_unset=True, exclude_none=True).keys()
        if given not in ({"pool"}, {"dense"}) and given - {"stride", "padding"} != {"conv", "kernel"}:
            raise ValueError("A layer has one of conv (with kernel), pool and dense")
        return self


class RandomNetwork(Section):
    input: list[Count] = Field(min_length=1, max_length=3, description="The input's shape, channels first.")
    input_bits: Bits = 8
    weight_bits: Bits
    activation_bits: Bits
    layers: list[Layer] = Field(min_length=1)
    held_out: bool = Field(False, description="It played no part in tuning the kernels or the cost model.")
    settings: Settings = Settings()


class PublishedNetwork(Section):
    file: str | None = None
    cnv_bits: int | None = Field(None, ge=1, le=8)
    settings: Settings = Settings()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if len(self.model_fields_set - {"settings"}) != 1 or not (self.file or self.cnv_bits):
            raise ValueError("Give either file or cnv_bits")
        return self


class Benchmark(Section):
    seed: NonNegativeInt
    samples: int = Field(ge=2, le=1024, description="The number of test vectors.")
    settings: Settings = Field(description="For both sides. A network's own are laid over them.")
    model_folders: list[str] = Field(description="Give a list of folders, in which to look for each `file`.")
    networks: dict[Name, RandomNetwork] = Field(min_length=1)
    published: dict[Name, PublishedNetwork]

    @field_validator("model_folders")
    @classmethod
    def _exist(cls, folders: list[str]) -> list[str]:
        for folder in folders:
            if not Path(folder).expanduser().is_dir():
                raise ValueError(f"{folder} is no folder")
        return folders

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if shared := self.networks.keys() & self.published.keys():
            raise ValueError(f"`{min(shared)}` is under both `networks` and `published`. Rename one")
        return self
