"""A TFLite model as plain Python objects."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

IDENTIFIER = b"TFL3"
"""Bytes 4 to 7 of every TFLite file."""
TYPES: dict[str, np.dtype] = {
    "FLOAT32": np.dtype(np.float32),
    "FLOAT16": np.dtype(np.float16),
    "INT64": np.dtype(np.int64),
    "INT32": np.dtype(np.int32),
    "INT16": np.dtype(np.int16),
    "INT8": np.dtype(np.int8),
    "UINT8": np.dtype(np.uint8),
    "INT4": np.dtype(np.int8),
    "BOOL": np.dtype(bool),
}


def is_tflite(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(8)[4:] == IDENTIFIER
    except OSError:
        return False


@dataclass(eq=False)
class Tensor:
    name: str
    shape: tuple[int, ...]
    type: str = "INT8"
    """As the schema names it."""
    scale: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    zero: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    axis: int = 0
    """Along which `scale` and `zero` run, if there are several."""
    data: NDArray | None = None
    index: int = -1
    """Its number in the file that it was read from."""

    @property
    def dtype(self) -> np.dtype:
        return TYPES[self.type]

    @property
    def is_quantised(self) -> bool:
        return self.scale.size > 0 and "INT" in self.type

    @property
    def is_8_bit(self) -> bool:
        return self.type in ("INT8", "UINT8") and self.scale.size == 1

    @property
    def zero_point(self) -> int:
        return int(self.zero[0]) if self.is_quantised else 0

    @property
    def codes(self) -> NDArray[np.int64]:
        """Every value of an integer type, ascending."""
        limits = np.iinfo(self.dtype)
        return np.arange(limits.min, limits.max + 1)

    def along_axis(self, values: NDArray) -> NDArray:
        """`scale` or `zero`, shaped to broadcast against the data."""
        if values.size == 1:
            return values.reshape(())
        # Old converters give a depthwise layer's bias the axis of its weights.
        axis = min(self.axis, len(self.shape) - 1)
        return values.reshape([-1 if each == axis else 1 for each in range(len(self.shape))])


@dataclass(eq=False)
class Operator:
    kind: str
    """The builtin's name, such as CONV_2D, or a custom operator's own."""
    inputs: list[Tensor | None]
    outputs: list[Tensor]
    options_type: str = "NONE"
    options: dict[str, int | float] = field(default_factory=dict)
    """The scalar fields of the table `options_type`, named as in the schema's Python code."""
    version: int = 1

    @property
    def name(self) -> str:
        """The first of the fused layers that converters list in its output's name."""
        return self.outputs[0].name.partition(";")[0] if self.outputs else ""

    @property
    def output(self) -> Tensor:
        return self.outputs[0]

    @property
    def operands(self) -> list[Tensor]:
        """The inputs without the optional ones that are left out."""
        return [tensor for tensor in self.inputs if tensor]


@dataclass
class Model:
    operators: list[Operator]
    inputs: list[Tensor]
    outputs: list[Tensor]

    def tensors(self) -> list[Tensor]:
        used = (tensor for operator in self.operators for tensor in (*operator.operands, *operator.outputs))
        return list(dict.fromkeys([*self.inputs, *used, *self.outputs]))
