"""What LiteRT's reference kernels make of the untouched file, under the graph's names for its tensors."""

from __future__ import annotations

import math
from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.frontend.model_files import MAX_NODES
from gatewright.frontend.scalings import half_away
from gatewright.frontend.tflite import litert
from gatewright.frontend.tflite.model import Tensor
from gatewright.frontend.tflite.reader import parse
from gatewright.frontend.tflite.to_onnx import end_names, levels_name

Named = dict[str, NDArray]


class Original:
    def __init__(self, path: Path, levels: Collection[str]) -> None:
        """It gives the model's outputs as real values, and those of `levels` that are tensors of the file."""
        self._path, self._model = path, parse(path, MAX_NODES)
        self._ends = end_names(self._model)
        self._inner = [
            each for each in self._model.tensors() if each.is_quantised and levels_name(each) in levels
        ]
        dequantised = {each.output for each in self._model.operators if each.kind == "DEQUANTIZE"}
        self.float_outputs = {
            self._ends[each]
            for each in self._model.outputs
            if each.type == "FLOAT32" and each not in dequantised
        }
        """Those that float operators compute, whose last bits differ between libraries."""

    def run(self, samples: list[Named]) -> list[Named]:
        """Each sample is a batch of one, as real values. The first samples fill up the file's last batch."""
        inputs, wanted = self._model.inputs, [*self._inner, *self._model.outputs]
        size = inputs[0].shape[0]
        rows = np.arange(math.ceil(len(samples) / size) * size).reshape(-1, size) % len(samples)
        batches = [[self._batch(each, [samples[row] for row in own]) for each in inputs] for own in rows]
        try:
            results = litert.run(self._path.read_bytes(), batches, [each.index for each in wanted])
        except litert.LiteRtError as error:
            raise GatewrightError(
                f"LiteRT cannot run {self._path} on these inputs ({error}), so nothing can check the design. "
                "Give typical samples with --inputs."
            ) from None
        named = [
            self._named([np.array_split(array.ravel(), size)[row] for array in arrays])
            for arrays in results
            for row in range(size)
        ]
        return named[: len(samples)]

    def _batch(self, tensor: Tensor, samples: list[Named]) -> NDArray:
        if self._ends[tensor] not in samples[0]:  # no operator reads it
            return np.zeros(tensor.shape, tensor.dtype)
        values = np.concatenate([sample[self._ends[tensor]] for sample in samples])
        if tensor.is_quantised:
            values = np.clip(half_away(values / tensor.scale[0]) + tensor.zero_point, *tensor.codes[[0, -1]])
        return values[: tensor.shape[0]].astype(tensor.dtype)

    def _named(self, arrays: list[NDArray]) -> Named:
        inner, outputs = arrays[: len(self._inner)], arrays[len(self._inner) :]
        named = {
            levels_name(each): _levels(each, array) for each, array in zip(self._inner, inner, strict=True)
        }
        for tensor, array in zip(self._model.outputs, outputs, strict=True):
            named[self._ends[tensor]] = (
                _levels(tensor, array) * tensor.scale[0] if tensor.is_quantised else array
            )
        return named


def _levels(tensor: Tensor, codes: NDArray) -> NDArray[np.float32]:
    return codes.astype(np.float32) - np.float32(tensor.zero_point)
