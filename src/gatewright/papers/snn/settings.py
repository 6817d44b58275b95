"""The settings of config/experiments/snn.yaml."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from gatewright.blocks.snn.chip import Chip
from gatewright.config import Section, unknown_name

Count = Annotated[int, Field(ge=1, le=1 << 16)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]{1,64}$")]


class Dense(Section):
    dense: Count


class Convolution(Section):
    conv: Count
    kernel: Count
    stride: Count
    padding: int = Field(0, ge=0)


class NetworkSettings(Section):
    data: Literal["mnist", "nmnist"]
    chip: str
    layers: list[Dense | Convolution] = Field(min_length=1, description="The hidden layers.")
    steps: int = Field(ge=1, le=100)
    leak: int | None = Field(None, ge=0, le=255, description="In 256ths. Without one it runs in ANN mode.")
    learning_rate: float = Field(gt=0)
    spike_cost: float = Field(0, ge=0, description="The weight of the spike rate in the loss.")
    epochs: Count
    samples: Count = Field(description="Test samples that run on the RTL.")
    stalled: Count = Field(description="How many of them also run with random stalls.")
    tiles: list[tuple[Count, Count, Count]] = Field(
        description="The rows, columns and channels that a core takes of each of the first layers."
    )


class SnnSettings(Section):
    device: str | dict[str, Any]
    clock_mhz: float = Field(ge=1, le=1000)
    seed: int = Field(ge=0)
    mapper: Literal["round_robin", "ilp", "dp"]
    recordings: bool = Field(description="Whether N-MNIST is the real data set, or modelled events.")
    synthesise: str | None = Field(description="The chip to synthesise.")
    showcase_steps: int = Field(ge=1, le=65535)
    chips: dict[Name, Chip]
    networks: dict[Name, NetworkSettings]

    @model_validator(mode="after")
    def _chips_exist(self) -> Self:
        for name in [self.synthesise, *(network.chip for network in self.networks.values())]:
            if name and name not in self.chips:
                raise ValueError(unknown_name("chip", name, self.chips))
        return self
