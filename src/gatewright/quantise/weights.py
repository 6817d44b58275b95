"""Rounding a layer's weights so that its outputs, not the weights themselves, change least."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx.helper import get_attribute_value

from gatewright.quantise.scales import Grid, best_scales

# Past this many inputs to a neuron the covariance costs too much, and weights round to nearest.
_WIDEST_COMPENSATED = 4096
_DAMPING = 0.01


class Layer:
    """A Conv, Gemm or MatMul as [groups, outputs, inputs] matrices, and the input vectors that it saw."""

    def __init__(self, node: onnx.NodeProto, weights: NDArray[Any]) -> None:
        self.node, self._weights = node, weights
        self._options = {item.name: get_attribute_value(item) for item in node.attribute}
        self._axis = 0 if node.op_type == "Conv" or self._options.get("transB") else weights.ndim - 1
        self._outputs_first = np.moveaxis(weights, self._axis, 0)
        groups = self._options.get("group", 1)
        self._matrices = self._outputs_first.reshape(groups, weights.shape[self._axis] // groups, -1)
        self._seen: list[NDArray[Any]] = []

    def observe(self, value: NDArray[Any], count: int, random: np.random.Generator) -> None:
        """Keep up to `count` of the vectors that the layer multiplies for this value of its input."""
        groups, _, width = self._matrices.shape
        if width > _WIDEST_COMPENSATED:
            return
        if self.node.op_type == "Conv":
            vectors = self._windows(value[0])
            positions = vectors.shape[: value.ndim - 2]
        else:
            vectors = value.reshape(-1, width)
            positions = vectors.shape[:1]
        chosen = np.unravel_index(random.permutation(np.prod(positions))[:count], positions)
        self._seen.append(vectors[chosen].reshape(-1, groups, width))

    def quantised(self, grid: Grid) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The weights on the grid, and the scale of each output channel, shaped to multiply them."""
        groups, outputs, width = self._matrices.shape
        scales = best_scales([(self._matrices.reshape(-1, width), grid)]).reshape(groups, outputs)
        if self._seen:
            rounded = _round_with_feedback(self._matrices, scales, grid, np.concatenate(self._seen))
        else:
            rounded = grid.rounded(self._matrices, scales[..., None])
        weights = np.moveaxis(rounded.reshape(self._outputs_first.shape), 0, self._axis)
        shape = [-1 if axis == self._axis else 1 for axis in range(weights.ndim)]
        return weights.astype(np.float32), scales.reshape(shape)

    def _windows(self, image: NDArray[Any]) -> NDArray[Any]:
        """[*positions, channels, *kernel]. Strides are ignored, as they hardly change the statistics."""
        kernel = np.array(self._weights.shape[2:])
        rank = len(kernel)
        dilations = self._options.get("dilations", [1] * rank)
        extent = (kernel - 1) * dilations + 1
        padded = self._options.get("auto_pad", b"").startswith(b"SAME")
        pads = [*extent // 2] * 2 if padded else self._options.get("pads", [0] * 2 * rank)
        image = np.pad(image, [(0, 0), *zip(pads[:rank], pads[rank:], strict=True)])
        windows = sliding_window_view(image, tuple(extent), tuple(range(1, rank + 1)))
        taps: tuple[Any, ...] = (..., *(slice(None, None, step) for step in dilations))
        return np.moveaxis(windows[taps], 0, rank)


def _round_with_feedback(
    matrices: NDArray[Any], scales: NDArray[Any], grid: Grid, seen: NDArray[Any]
) -> NDArray[np.float64]:
    """Round one input's weights at a time, and let those of correlated inputs make up for the error.

    This is the method of GPTQ (Frantar et al., 2023). `seen` is [vectors, groups, inputs].
    """
    vectors = seen.transpose(1, 0, 2).astype(np.float64)
    width = vectors.shape[-1]
    covariance = vectors.mT @ vectors
    power = np.trace(covariance, axis1=1, axis2=2) / width
    # Fewer vectors than inputs say little about the covariance, so rounding then stays closer to nearest.
    damping = np.where(power > 0, power, 1) * _DAMPING * max(1, 10 * width / len(seen))
    factor = np.linalg.cholesky(np.linalg.inv(covariance + damping[:, None, None] * np.eye(width)))
    rounded, errors = np.zeros(matrices.shape), np.zeros(matrices.shape)
    for index in range(width):
        wanted = matrices[..., index] - np.matvec(errors[..., :index], factor[:, index, :index])
        rounded[..., index] = grid.rounded(wanted, scales)
        errors[..., index] = (wanted - rounded[..., index]) / factor[:, index, index, None]
    return rounded
