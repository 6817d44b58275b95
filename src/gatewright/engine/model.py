"""A fast model of the engine's arithmetic, bit for bit, to score whole test sets."""

from __future__ import annotations

import numba
import numpy as np
from numpy.typing import NDArray

from gatewright.engine.operations import Map, Operation, Stage
from gatewright.frontend.lines import LEAST_SHIFT, SHIFT_STEP, TIE_BITS, X_BITS
from gatewright.frontend.network import INPUT, Ints, Window

_EXACT_IN_FLOAT32 = 2**24
_BATCH_ELEMENTS = 2**18


def run_model(source: Map, operations: list[Operation], codes: NDArray) -> Ints:
    """The output codes [frame, element] for input `codes` [frame, element]."""
    matrices = {operation.name: _matrix(operation.array) for operation in operations}
    step, results = max(1, _BATCH_ELEMENTS // codes.shape[1]), []
    for start in range(0, len(codes), step):
        batch = codes[start : start + step].astype(np.uint8)
        values = {INPUT: batch.reshape(len(batch), source.height, source.width, -1)}
        for operation in operations:
            inputs = [values[name] for name in operation.inputs]
            values[operation.name] = _run(operation, matrices[operation.name], *inputs)
        results.append(values[operations[-1].name].reshape(len(batch), -1))
    return np.concatenate(results).astype(np.int64)


def _matrix(stage: Stage) -> NDArray:
    """Floating point is much faster, and exact while the sums fit its mantissa."""
    rows = stage.weights.reshape(len(stage.weights), -1)
    largest = 255 * max(np.maximum(side, 0).sum(axis=1).max() for side in (rows, -rows))
    return np.ascontiguousarray(rows.T, np.float32 if largest < _EXACT_IN_FLOAT32 else np.float64)


def _run(operation: Operation, matrix: NDArray, x: NDArray, other: NDArray | None = None) -> NDArray:
    stage = operation.array
    if pixels := operation.pixels:
        levels = pixels.table.astype(np.uint8)[x, np.arange(x.shape[-1])]
        spare = ((0, 0), (0, 0), (0, 0), (3 - x.shape[-1], 0))
        x = np.concatenate([np.pad(tap, spare) for tap in pixels.window.taps(levels)], axis=-1)
    if operation.maximum:
        sums = np.max(list(stage.window.taps(x)), axis=0).astype(np.int32)
    elif other is not None:
        weights = stage.weights.reshape(-1, 2).astype(np.int32)
        sums = x * weights[:, 0] + other * weights[:, 1]
    elif stage.diagonal:
        sums = _filtered(stage.window, stage.weights, x)
    else:
        patches = x if stage.window.pointwise else np.concatenate(list(stage.window.taps(x)), axis=-1)
        sums = (patches.reshape(-1, len(matrix)).astype(matrix.dtype) @ matrix).astype(np.int32)
    x = _levels(stage, sums)
    if filtered := operation.depthwise:
        x = _levels(filtered, _filtered(filtered.window, filtered.weights, x))
    return x


def _filtered(window: Window, weights: Ints, x: NDArray) -> NDArray:
    top, left, bottom, right = window.pads
    padded = np.pad(x, ((0, 0), (top, bottom), (left, right), (0, 0)), constant_values=window.pad_value)
    sums = np.zeros((len(x), window.out_height, window.out_width, window.channels), np.int32)
    taps = np.ascontiguousarray(np.moveaxis(weights[..., 0], 0, -1), np.int32)
    _accumulate(padded, taps, window.stride, window.dilation, sums)
    return sums


@numba.njit(cache=True)
def _accumulate(x: NDArray, taps: NDArray, stride: tuple, dilation: tuple, sums: NDArray) -> None:
    for frame, y, column in np.ndindex(sums.shape[:3]):
        total = sums[frame, y, column]
        for ky, kx in np.ndindex(taps.shape[:2]):
            seen = x[frame, y * stride[0] + ky * dilation[0], column * stride[1] + kx * dilation[1]]
            weights = taps[ky, kx]
            for channel in range(len(total)):
                total[channel] += seen[channel] * weights[channel]


def _levels(stage: Stage, sums: NDArray) -> NDArray:
    shape, rows = stage.output, sums.reshape(-1, len(stage.bias))
    result = _requantise(rows, *vars(stage.lines).values()) if stage.lines else rows + stage.bias
    return result.reshape(-1, shape.height, shape.width, shape.channels)


@numba.njit(cache=True)
def _requantise(
    sums: NDArray, offset: Ints, gain: Ints, bias: Ints, shift: Ints, falling: Ints,
    ties: Ints, odd: Ints, low: Ints, span: Ints,
) -> NDArray:  # fmt: skip
    levels, limit = np.empty(sums.shape, np.uint8), 1 << X_BITS - 1
    for row in range(len(sums)):
        for c in range(sums.shape[1]):
            x = min(max(sums[row, c] + offset[c], -limit), limit - 1) ^ -falling[c]
            shown = x * gain[c] + bias[c] >> LEAST_SHIFT - TIE_BITS + SHIFT_STEP * shift[c]
            tie = ties[c] & (shown & (2 << TIE_BITS) - 1 == odd[c] << TIE_BITS)
            levels[row, c] = low[c] + min(max((shown >> TIE_BITS) + 1 - tie, 0), span[c])
    return levels
