"""The settings under `underwater`."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from gatewright.config import Section
from gatewright.settings import Settings
from gatewright.training.settings import Bits, Fraction, Seeds, Training


class SeededPhotos(Section):
    train: PositiveInt
    test: int = Field(ge=2)


class Data(Section):
    source: Literal["suim", "seeded"]
    seeded_photos: SeededPhotos
    least_cover: float = Field(gt=0.5, le=1, description="The share of a tile that its class must cover.")
    validation_share: Fraction = Field(description="Give a fraction of the training photos.")


class Raster(Section):
    width: int = Field(ge=1, le=4096)
    height: int = Field(ge=1, le=4096)
    cell: int = Field(ge=1, le=64, description="The side of the square that is averaged to one pixel.")
    pixels_per_beat: int = Field(ge=1, le=4)


class Board(Section):
    route: bool = Field(description="Also make a bitstream for the ULX3S.")
    pixels_per_beat: int = Field(ge=1, le=4)
    frames_per_second: PositiveFloat
    frames: PositiveInt = Field(description="How many test photos that design is simulated on.")


class Underwater(Section):
    data: Data
    raster: Raster
    board: Board
    bits: Bits
    sweep: list[Bits]
    synthesise_sweep: bool
    seeds: Seeds
    training: Training
    hardware: Settings
