"""The settings that say how a user's data set is read. Rule files import this, so it needs no images."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from gatewright.config import Section, each_once

_Side = Annotated[int, Field(ge=1, le=4096)]
_Share = Annotated[float, Field(gt=0, lt=1, description="Give a fraction such as 0.2.")]


class Reading(Section):
    data: str = Field(
        min_length=1,
        description="Name a folder of images per class, a CSV file of paths and labels, or an .npz file.",
    )
    image_size: tuple[_Side, _Side] | None = Field(
        None, description="Give the side of a square, or [height, width], from 1 to 4096 pixels."
    )
    channels: Literal[1, 3] | None = None
    layout: Literal["NCHW", "NHWC", "NHW", "NCL", "NLC"] | None = None
    classes: list[str] = Field(
        [],
        min_length=2,
        description='List them in the order of the outputs, with quotes around names like "yes" and "01".',
    )
    validation_share: _Share = 0.15
    test_share: _Share = 0.2

    @field_validator("image_size", mode="before")
    @classmethod
    def _square(cls, size: Any) -> Any:
        return (size, size) if type(size) in (int, str) and size != "null" else size

    @field_validator("classes", mode="before")
    @classmethod
    def _numbers_as_names(cls, classes: Any) -> Any:
        if not isinstance(classes, list):
            return classes
        return [str(name) if type(name) is int else name for name in classes]

    _distinct = field_validator("classes")(each_once)
