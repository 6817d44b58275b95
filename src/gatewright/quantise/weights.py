"""Rounding a layer's weights so that its outputs, not the weights themselves, change least."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gatewright.frontend.executor import attributes
from gatewright.quantise.scales import Grid, best_scales, compact

# Past this many inputs to a neuron the covariance costs too much, and weights round to nearest.
_WIDEST_COMPENSATED = 4096
_DAMPING = 0.01


class Layer:
    """A node with weights as [groups, outputs, inputs] matrices, and the input vectors that it saw.

    The weights are the node's input number `position`.
    """

    def __init__(self, node: onnx.NodeProto, weights: NDArray[Any], position: int = 1) -> None:
        self.node, self.weights, self.position = node, weights, position
        self._options = attributes(node)
        self._groups = self._options.get("group", 1)
        places: NDArray[Any] = np.arange(weights.size).reshape(weights.shape)
        if node.op_type == "Conv":
            self.input_axis = self.output_axis = 1
        elif node.op_type == "ConvTranspose":
            self.input_axis = self.output_axis = 1
            places = places.reshape(self._groups, -1, *weights.shape[1:]).swapaxes(1, 2)
            places = places.reshape(-1, *places.shape[2:])
        else:
            flipped = [bool(self._options.get(flag)) for flag in ("transA", "transB")]
            self.input_axis = -1 if flipped[1 - position] != bool(position) else -2
            self.output_axis = -1 if position else -2
            places = places.reshape(-1, weights.shape[-1])
            places = places.T if flipped[position] != bool(position) else places
        self._places = places.reshape(self._groups, len(places) // self._groups, places.shape[1], -1)
        """[group, output, input channel, tap]: where each weight is stored."""
        self._seen: list[NDArray[Any]] = []

    @property
    def input(self) -> str:
        return self.node.input[1 - self.position]

    @property
    def is_padded(self) -> bool:
        is_same = self._options.get("auto_pad", "").startswith("SAME")
        return is_same or any(self._options.get("pads", [])) or self.node.op_type == "ConvTranspose"

    def input_power(self) -> NDArray[np.float64]:
        """For each input channel, the sum of its squared weights."""
        return np.square(self.weights.take(self._places), dtype=float).sum(axis=(1, 3)).ravel()

    def times(self, factors: NDArray[Any]) -> NDArray[np.float32]:
        """The weights, with those of each input channel multiplied by its factor."""
        return self._stored(self.weights.take(self._places) * factors.reshape(self._groups, 1, -1, 1))

    def observe(self, value: NDArray[Any], count: int, random: np.random.Generator) -> None:
        """Keep up to `count` of the vectors that the layer multiplies for this value of its input."""
        width = self._places[0, 0].size
        if width > _WIDEST_COMPENSATED or self.node.op_type == "ConvTranspose":
            return
        if self.node.op_type == "Conv":
            vectors = self._windows(value[0])
            positions = vectors.shape[: value.ndim - 2]
        else:
            vectors = np.moveaxis(value, self.input_axis, -1).reshape(-1, width)
            positions = vectors.shape[:1]
        chosen = np.unravel_index(random.permutation(np.prod(positions))[:count], positions)
        self._seen.append(vectors[chosen].reshape(-1, self._groups, width))

    def quantised(self, grid: Grid, may_clip: bool = True) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The weights on the grid, and the scale of each output channel, shaped to multiply them."""
        matrices = self.weights.take(self._places).reshape(*self._places.shape[:2], -1)
        scales = best_scales([(matrices.reshape(-1, matrices.shape[2]), grid)], may_clip).reshape(
            matrices.shape[:2]
        )
        if self._seen:
            rounded = _round_with_feedback(matrices, scales, grid, np.concatenate(self._seen))
        else:
            rounded = grid.rounded(matrices, scales[..., None])
        return self._stored(rounded), compact(
            self._stored(np.broadcast_to(scales[..., None], matrices.shape))
        )

    def _stored(self, matrices: NDArray[Any]) -> NDArray[np.float32]:
        stored = np.empty(self.weights.shape, np.float32)
        stored.put(self._places, matrices)
        return stored

    def _windows(self, image: NDArray[Any]) -> NDArray[Any]:
        """[*positions, channels, *kernel]. Strides are ignored, as they hardly change the statistics."""
        kernel = np.array(self.weights.shape[2:])
        rank = len(kernel)
        dilations = self._options.get("dilations", [1] * rank)
        extent = (kernel - 1) * dilations + 1
        padded = self._options.get("auto_pad", "").startswith("SAME")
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
    vectors = np.ascontiguousarray(seen.transpose(1, 0, 2), np.float64)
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
