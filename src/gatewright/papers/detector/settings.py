"""What config/experiments/detector.yaml may say."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from gatewright.config import Section, each_once

_MOST_HALVINGS = 6
Side = Annotated[int, Field(ge=8, le=2048)]
DigitCount = Annotated[int, Field(ge=1, le=100)]


class Recordings(Section):
    events: str = Field(description="It names a folder with train/, test/ and perhaps val/.")
    boxes: str | None = Field(None, description="It names a folder with the same splits as `events`.")
    classes: Annotated[list[str | int], AfterValidator(each_once)] = Field(min_length=1, max_length=1000)
    columns: Annotated[str, Field(pattern="^[txyp]{4}$"), AfterValidator(each_once)] = Field(
        "txyp", description="Give an order of t, x, y and p, as in xytp."
    )
    mirror: bool = Field(False, description="Whether training may flip left and right.")
    name: str = Field("own recordings", description="It labels the results.")


class Scenes(Section):
    digits_from: Literal["nmnist", "simulated"]
    digits: tuple[DigitCount, DigitCount] = Field(description="The fewest and the most in a scene.")
    validation: int = Field(ge=1, le=10_000)
    test: int = Field(ge=1, le=10_000)
    seed: NonNegativeInt
    noise_hz: float = Field(ge=0, le=100, description="The mean for each pixel.")
    drift_pixels_per_second: float = Field(ge=0, le=1000)


class LayerShape(Section):
    channels: int = Field(ge=4, le=1024, multiple_of=4)
    stride: int = Field(ge=1, le=2)


class Updates(Section):
    start: PositiveInt
    quantised: PositiveInt
    pruned: PositiveInt
    mixed: PositiveInt


class Training(Section):
    seed: NonNegativeInt
    crop: int = Field(ge=32, le=2048, description="The side of a training scene, in pixels.")
    batch: int = Field(ge=2)
    learning_rate: PositiveFloat
    updates: Updates


class Frames(Section):
    stalled: PositiveInt
    compared: int = Field(ge=2, description="A frame rate needs two frames or more.")
    final: int = Field(ge=2, description="A frame rate needs two frames or more.")


class DataSettings(Section):
    sensor: tuple[Side, Side] = Field(description="It is the width and height in pixels.")
    window_us: int = Field(ge=16, le=100_000_000, description="The events of one frame.")
    recordings: Recordings | None = Field(description="Your own, in place of `scenes`.")
    scenes: Scenes


class DetectorSettings(DataSettings):
    device: str | dict[str, Any] = Field(description="Name a part of config/devices.yaml, or describe one.")
    clock_mhz: PositiveFloat
    lanes: int = Field(ge=1, le=4096, description="The most accumulators.")
    layers: list[LayerShape] = Field(min_length=1, max_length=31)
    steps: list[Annotated[int, Field(ge=1, le=16)]] = Field(description="Spike frames of each layer.")
    density: float = Field(gt=0, le=1, description="The share of the weights that pruning keeps.")
    training: Training
    frames: Frames

    @model_validator(mode="after")
    def _go_together(self) -> Self:
        if len(self.steps) != len(self.layers) + 1:
            raise ValueError(
                f"`steps` needs {len(self.layers) + 1} numbers: one for each of `layers` and one for the head"
            )
        if any(later % earlier for earlier, later in pairwise(self.steps)):
            raise ValueError(f"`steps` is {self.steps}. Make each a multiple of the one before")
        if self.window_us % max(self.steps):
            raise ValueError(f"`window_us` must be a multiple of the {max(self.steps)} steps")
        if sum(layer.stride == 2 for layer in self.layers) > _MOST_HALVINGS:
            raise ValueError(f"`layers` may have a stride of 2 at most {_MOST_HALVINGS} times")
        return self
