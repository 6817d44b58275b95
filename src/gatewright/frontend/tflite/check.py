"""What LiteRT's reference kernels make of the untouched file, under the graph's names for its tensors."""

from __future__ import annotations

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
        """Each sample is a batch of one, as real values."""
        inputs, outputs = self._model.inputs, self._model.outputs
        batches = [[_filled(each, sample.get(self._ends[each])) for each in inputs] for sample in samples]
        try:
            results = litert.run(
                self._path.read_bytes(), batches, [each.index for each in (*self._inner, *outputs)]
            )
        except litert.LiteRtError as error:
            raise GatewrightError(
                f"LiteRT cannot run {self._path} on these inputs ({error}), so nothing can check the design. "
                "Give typical samples with --inputs."
            ) from None
        return [self._named(arrays) for arrays in results]

    def _named(self, arrays: list[NDArray]) -> Named:
        batch, named = self._model.inputs[0].shape[0], {}
        for number, (tensor, array) in enumerate(
            zip([*self._inner, *self._model.outputs], arrays, strict=True)
        ):
            first = array.reshape(batch, -1)[0]
            if number < len(self._inner):
                named[levels_name(tensor)] = first.astype(np.float32) - tensor.zero_point
            elif tensor.is_quantised:
                named[self._ends[tensor]] = (first.astype(np.float32) - tensor.zero_point) * tensor.scale[0]
            else:
                named[self._ends[tensor]] = first
        return named


def _filled(tensor: Tensor, real: NDArray | None) -> NDArray:
    """The sample in every row of the file's batch. An input that no operator reads has no sample."""
    values = np.zeros(1, np.float32) if real is None else real
    if tensor.is_quantised:
        values = np.clip(half_away(values / tensor.scale[0]) + tensor.zero_point, *tensor.codes[[0, -1]])
    return np.broadcast_to(values, tensor.shape).astype(tensor.dtype)
