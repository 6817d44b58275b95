"""The inputs and outputs that an int8 file holds as integer codes. The graph has them as real values."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from gatewright.errors import GatewrightError

KEY = "gatewright.codes"


class Coding(BaseModel):
    """A real value is `(code - zero) * scale`."""

    type: Literal["int8", "uint8", "int16", "uint16"]
    scale: float = Field(gt=0, allow_inf_nan=False)
    zero: int

    @classmethod
    def of(cls, dtype: np.dtype, scale: NDArray, zero: NDArray) -> Coding:
        return cls.model_validate({"type": dtype.name, "scale": scale.item(), "zero": zero.item()})

    def real(self, codes: NDArray) -> NDArray[np.float32]:
        return (codes.astype(np.float32) - self.zero) * np.float32(self.scale)

    def arrays(self) -> dict[str, NDArray]:
        """For runtime/host.py."""
        return {"code_scale": np.array(self.scale, np.float32), "code_zero": np.array(self.zero, self.type)}


_BY_NAME = TypeAdapter(dict[str, Coding])


def store_codings(model: ModelProto, codings: dict[str, Coding]) -> None:
    if codings:
        model.metadata_props.add(key=KEY, value=_BY_NAME.dump_json(codings).decode())


def codings_of(model: ModelProto) -> dict[str, Coding]:
    """By the name of the input or output."""
    stored = {entry.key: entry.value for entry in model.metadata_props}
    try:
        return _BY_NAME.validate_json(stored.get(KEY, "{}"))
    except ValidationError:
        raise GatewrightError(f"The model's metadata `{KEY}` is damaged. Remove it.") from None
