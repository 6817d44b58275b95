"""How raw samples become a model's input. It is stored in the model, and goes on into the host's code."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, helper
from pydantic import BaseModel, ConfigDict, ValidationError

from gatewright.errors import GatewrightError

KEY = "gatewright.input"


class Preprocessing(BaseModel):
    """The default, for a model from elsewhere, leaves every sample as it is."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    pixels: bool = False
    """Whether uint8 samples are divided by 255 first. Other types never are."""
    mean: list[float] = [0.0]
    std: list[float] = [1.0]
    """One value, or one for each channel."""
    channels_last: bool = False

    @classmethod
    def of(cls, model: ModelProto, name: str = "") -> Preprocessing:
        """That of the input `name`, or else the one for all inputs."""
        stored = _metadata(model)
        try:
            return cls.model_validate_json(stored.get(f"{KEY}.{name}") or stored.get(KEY, "{}"))
        except ValidationError as error:
            raise GatewrightError(
                f"The model's metadata `{KEY}` is damaged: {error.errors()[0]['msg']}. Quantise it again."
            ) from None

    def store(self, model: ModelProto, name: str = "") -> None:
        """For the input `name`, or else for all."""
        key = f"{KEY}.{name}" if name else KEY
        helper.set_model_props(model, _metadata(model) | {key: self.model_dump_json()})

    @property
    def normalises(self) -> bool:
        return any(self.mean) or set(self.std) != {1}

    def apply(self, samples: NDArray[Any]) -> NDArray[np.float32]:
        """[sample, channel, ...] as the model's input."""
        values = samples.astype(np.float32)
        if self.pixels and samples.dtype == np.uint8:
            values /= 255
        mean, std = self.along_channels(samples.ndim)
        return (values - mean) / std

    def along_channels(self, axes: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The mean and deviation, shaped to broadcast against samples of so many axes."""
        shape = (-1,) if self.channels_last else (-1,) + (1,) * (axes - 2)
        return np.array(self.mean, np.float32).reshape(shape), np.array(self.std, np.float32).reshape(shape)

    def steps(self) -> list[str]:
        """In words, for the interface sheet."""
        steps = ["uint8 pixels over 255"] if self.pixels else []
        if self.normalises:
            steps.append(f"less the mean {self.mean} and over the deviation {self.std}")
        return steps


def _metadata(model: ModelProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in model.metadata_props}
