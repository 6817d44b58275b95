"""The operators that sum many elements: convolutions, dense layers, pools, means and bilinear resizing."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import tflite
from numpy.typing import ArrayLike, NDArray

from gatewright.frontend.scalings import multiplier_and_shift
from gatewright.frontend.tflite.model import Operator, Tensor
from gatewright.frontend.tflite.translation import Refusal, Translation, constant, level_range, translates

_RESIZE_UNIT = 1024
"""The int8 kernel holds positions in such parts of a pixel."""


def _window(operator: Operator, kernel: tuple[int, ...], sizes: tuple[int, ...]) -> dict[str, Any]:
    """ONNX's attributes for the operator's window over a map of these `sizes`."""
    options = operator.options
    strides = np.array([options["StrideH"], options["StrideW"]])
    dilations = np.array([options.get("DilationHFactor", 1), options.get("DilationWFactor", 1)])
    reach = (np.array(sizes) - 1) // strides * strides + (np.array(kernel) - 1) * dilations + 1
    padding = np.maximum(reach - sizes, 0) * (options["Padding"] == tflite.Padding.SAME)
    window = {"kernel_shape": kernel, "strides": strides, "pads": [*padding // 2, *padding - padding // 2]}
    if dilations.max() > 1:
        window["dilations"] = dilations
    return {name: [int(each) for each in values] for name, values in window.items()}


def _float_bias(graph: Translation, operator: Operator, bias: list[Tensor]) -> list[NDArray]:
    """The input that a float node takes. A quantised layer's bias joins its requantisation instead."""
    return [] if operator.output.is_quantised else [graph.weights(each) for each in bias]


def _require_no_overflow(
    graph: Translation, operator: Operator, weights: Tensor, bias: ArrayLike, scale: NDArray
) -> None:
    """Old converters clip the bias of a channel with tiny weights, and the kernel's sum then wraps."""
    if operator.kind == "BATCH_MATMUL":
        return
    by_output = np.moveaxis(graph.weights(weights), -1 if operator.kind == "DEPTHWISE_CONV_2D" else 0, 0)
    largest = np.abs(by_output).reshape(len(by_output), -1).sum(axis=1, dtype=float) * 255 + np.abs(bias)
    if ((largest * np.maximum(2 * scale, 1) >= 2**31) & (largest * scale >= 0.25)).any():
        raise Refusal("its sums can overflow 32 bits in LiteRT", "Convert the model with a current converter")


def _finished(
    graph: Translation, operator: Operator, sums: str, source: Tensor, weights: Tensor, bias: list[Tensor]
) -> str:
    """The output of a weighted layer whose `sums` have their channels last."""
    output = operator.output
    if not output.is_quantised:
        return graph.activated(sums)
    offsets = constant(bias[0]).astype(np.int64).ravel() if bias else 0
    scale = source.scale.astype(np.float64) * weights.scale / output.scale
    _require_no_overflow(graph, operator, weights, offsets, scale)
    if operator.kind == "FULLY_CONNECTED":
        return graph.requantised(sums, "in_float64", scale, bias=offsets)
    return graph.rescaled(sums, scale, offsets)


@translates("CONV_2D", "DEPTHWISE_CONV_2D")
def _convolution(graph: Translation, operator: Operator) -> str:
    source, weights, *bias = operator.operands
    axes = (0, 3, 1, 2) if operator.kind == "CONV_2D" else (3, 0, 1, 2)
    kernels = graph.weights(weights).transpose(axes)
    sums = graph.node(
        "Conv",
        graph.channels_first(graph.value(source)),
        kernels,
        *_float_bias(graph, operator, bias),
        group=source.shape[3] // kernels.shape[1],
        **_window(operator, kernels.shape[2:], source.shape[1:3]),
    )
    return _finished(graph, operator, graph.channels_last(sums), source, weights, bias)


@translates("TRANSPOSE_CONV")
def _transposed_convolution(graph: Translation, operator: Operator) -> str:
    _, weights, source, *bias = operator.operands
    sizes = operator.output.shape[1:3]
    window = _window(operator, weights.shape[1:3], sizes)
    spread = (np.array(source.shape[1:3]) - 1) * window["strides"] + weights.shape[1:3]
    surplus = spread - window["pads"][:2] - sizes
    window["pads"][2:] = np.maximum(surplus, 0).tolist()
    sums = graph.node(
        "ConvTranspose",
        graph.channels_first(graph.value(source)),
        graph.weights(weights).transpose(3, 0, 1, 2),
        *_float_bias(graph, operator, bias),
        output_padding=np.maximum(-surplus, 0).tolist(),
        **window,
    )
    return _finished(graph, operator, graph.channels_last(sums), source, weights, bias)


@translates("FULLY_CONNECTED")
def _dense(graph: Translation, operator: Operator) -> str:
    source, weights, *bias = operator.operands
    if operator.options.get("WeightsFormat"):
        raise Refusal("its weights are shuffled", "Convert the model with a current converter")
    rows, features = graph.value(source), weights.shape[1]
    if source.shape[1:] != (features,):
        rows = graph.reshaped(rows, (-1, features))
    sums = graph.node("Gemm", rows, graph.weights(weights), *_float_bias(graph, operator, bias), transB=1)
    if len(operator.output.shape) != 2:
        sums = graph.reshaped(sums, operator.output.shape)
    return _finished(graph, operator, sums, source, weights, bias)


@translates("BATCH_MATMUL")
def _matrix_product(graph: Translation, operator: Operator) -> str:
    factors = []
    for tensor, option in zip(operator.operands, ("AdjX", "AdjY"), strict=True):
        *others, rows, columns = range(len(tensor.shape))
        factor, swapped = graph.value(tensor), [*others, columns, rows]
        factors.append(graph.node("Transpose", factor, perm=swapped) if operator.options[option] else factor)
    left, right = operator.operands
    return _finished(graph, operator, graph.node("MatMul", *factors), left, right, [])


@translates("AVERAGE_POOL_2D", "MAX_POOL_2D")
def _pool(graph: Translation, operator: Operator) -> str:
    source, output = operator.operands[0], operator.output
    kernel = (int(operator.options["FilterHeight"]), int(operator.options["FilterWidth"]))
    op_type = "MaxPool" if operator.kind == "MAX_POOL_2D" else "AveragePool"
    window = _window(operator, kernel, source.shape[1:3])
    maps = graph.value(source)
    if op_type == "MaxPool" and source in graph.floored:
        inside, border = graph.floored[source]
        if (pads := border + np.reshape(window["pads"], (2, 2))).max() < min(kernel):
            maps, window["pads"] = inside, pads.ravel().tolist()
    pooled = graph.channels_last(graph.node(op_type, graph.channels_first(maps), **window))
    if not output.is_quantised:
        return graph.activated(pooled)
    is_clamped = np.ptp(level_range(operator)) < np.ptp(output.codes)
    if op_type == "AveragePool" or is_clamped:
        return graph.rounded(pooled)
    return graph.shifted(pooled, source.zero_point - output.zero_point)


@translates("MEAN", "SUM", "REDUCE_MAX")
def _reduction(graph: Translation, operator: Operator) -> str:
    (source, given), output = operator.operands, operator.output
    axes = np.unique(constant(given).astype(np.int64) % len(source.shape))
    op_type = {"MEAN": "ReduceSum" if output.is_quantised else "ReduceMean", "SUM": "ReduceSum"}.get(
        operator.kind, "ReduceMax"
    )
    keep = int(len(output.shape) == len(source.shape))
    reduced = graph.node(op_type, graph.value(source), axes, keepdims=keep, noop_with_empty_axes=1)
    if not output.is_quantised or operator.kind == "REDUCE_MAX":
        return reduced
    multiplier, shift = multiplier_and_shift(source.scale.astype(np.float64) / output.scale)
    if operator.kind == "MEAN":
        count = math.prod(source.shape[axis] for axis in axes)
        spare_bits = np.minimum(count.bit_length() - 1, 31 + shift)
        multiplier, shift = (multiplier << spare_bits) // count, shift - spare_bits
    return graph.requantised(reduced, "rounded_twice", multiplier, shift)


@translates("RESIZE_BILINEAR")
def _bilinear(graph: Translation, operator: Operator) -> str:
    source, output = operator.operands[0], operator.output
    corners, centres = (bool(operator.options.get(name)) for name in ("AlignCorners", "HalfPixelCenters"))
    maps = graph.channels_first(graph.value(source))
    ratios = [
        (size - 1, count - 1) if corners and count > 1 else (size, count)
        for size, count in zip(source.shape[1:3], output.shape[1:3], strict=True)
    ]
    is_rounded = any(_RESIZE_UNIT // (1 + centres) * size % count for size, count in ratios)
    if output.type == "INT8" and is_rounded:
        # No Resize node has the kernel's rounded positions, but a matrix for each axis does.
        for axis, (size, count) in zip((2, 1), ratios[::-1], strict=True):
            step = (_RESIZE_UNIT * size + count // 2) // count
            shares = _shares(source.shape[axis], output.shape[axis], step, centres)
            maps = graph.node("Transpose", graph.node("MatMul", maps, shares), perm=[0, 1, 3, 2])
    elif output.is_quantised and is_rounded:
        raise Refusal("its uint8 kernel rounds in float32 at this ratio", "Convert the model to int8")
    else:
        mode = "align_corners" if corners else "half_pixel" if centres else "asymmetric"
        sizes = np.array([output.shape[axis] for axis in (0, 3, 1, 2)])
        maps = graph.node("Resize", maps, "", "", sizes, mode="linear", coordinate_transformation_mode=mode)
    return graph.rounded(graph.channels_last(maps)) if output.is_quantised else graph.channels_last(maps)


def _shares(size: int, count: int, step: int, centres: bool) -> NDArray[np.float32]:
    """[input, output]: the weight of each input pixel, for outputs that are `step` apart."""
    outputs = np.arange(count)
    positions = outputs * step + (step // 2 - _RESIZE_UNIT // 2) * centres
    before = np.clip(positions // _RESIZE_UNIT, 0, size - 1)
    after = np.clip(-(-positions // _RESIZE_UNIT), 0, size - 1)
    parts = positions / _RESIZE_UNIT - before
    shares = np.zeros((size, count), np.float32)
    shares[before, outputs] += 1 - parts
    shares[after, outputs] += parts
    return shares
