"""The operators that move elements or rank them. Their kernels copy codes, whatever the scales."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import helper

from gatewright.frontend.scalings import half_away
from gatewright.frontend.tflite.elementwise import looked_up
from gatewright.frontend.tflite.litert import tabulate
from gatewright.frontend.tflite.model import Operator, Tensor
from gatewright.frontend.tflite.translation import Refusal, Translation, constant, translates

_SYMMETRIC = 1
"""Of the schema's MirrorPadMode."""
_PADDED_WINDOWS = {"CONV_2D", "DEPTHWISE_CONV_2D", "AVERAGE_POOL_2D"}
"""These add a border of zeros themselves, at no cost."""
_FLOAT_FLOOR = -1e30


def _copied(graph: Translation, source: Tensor, output: Tensor) -> str | NDArray:
    """The source as levels of the output."""
    value, offset = graph.value(source), source.zero_point - output.zero_point
    return graph.shifted(value, offset) if isinstance(value, str) else value + np.float32(offset)


def _data(graph: Translation, operator: Operator) -> str | NDArray:
    return _copied(graph, operator.operands[0], operator.output)


def _integers(operator: Operator, number: int) -> NDArray[np.int64]:
    return constant(operator.operands[number]).astype(np.int64)


def _picked(graph: Translation, x: str | NDArray, shape: tuple[int, ...], indices: list[ArrayLike]) -> str:
    """The elements at `indices` along each axis. An axis kept whole, such as the batch, has no node."""
    for axis, chosen in enumerate(map(np.atleast_1d, indices)):
        if np.array_equal(chosen, np.arange(shape[axis])):
            continue
        step = chosen[1] - chosen[0] if len(chosen) > 1 else 1
        if step > 0 and (np.diff(chosen) == step).all():
            x = graph.node(
                "Slice", x, *(np.array([each]) for each in (chosen[0], chosen[-1] + 1, axis, step))
            )
        else:
            x = graph.node("Gather", x, chosen, axis=axis)
    return x if isinstance(x, str) else graph.node("Identity", x)


@translates("RESHAPE", "SQUEEZE", "EXPAND_DIMS")
def _reshape(graph: Translation, operator: Operator) -> str:
    return graph.reshaped(_data(graph, operator), operator.output.shape)


@translates("TRANSPOSE")
def _transpose(graph: Translation, operator: Operator) -> str:
    axes = _integers(operator, 1)
    return graph.node("Transpose", _data(graph, operator), perm=(axes % len(axes)).tolist())


@translates("TILE")
def _tile(graph: Translation, operator: Operator) -> str:
    return graph.node("Tile", _data(graph, operator), _integers(operator, 1))


@translates("BROADCAST_TO")
def _broadcast(graph: Translation, operator: Operator) -> str:
    return graph.node("Expand", _data(graph, operator), np.array(operator.output.shape))


@translates("GATHER")
def _gather(graph: Translation, operator: Operator) -> str:
    source, indices = operator.operands
    if operator.options.get("BatchDims"):
        raise Refusal("it has batch dimensions", "Gather with the same indices for every sample")
    chosen = graph.names[indices] if indices.data is None else indices.data
    return graph.node(
        "Gather", _copied(graph, source, operator.output), chosen, axis=operator.options["Axis"]
    )


@translates("DEPTH_TO_SPACE", "SPACE_TO_DEPTH")
def _blocks(graph: Translation, operator: Operator) -> str:
    op_type = "DepthToSpace" if operator.kind == "DEPTH_TO_SPACE" else "SpaceToDepth"
    maps = graph.channels_first(_data(graph, operator))
    return graph.channels_last(graph.node(op_type, maps, blocksize=operator.options["BlockSize"]))


@translates("SLICE")
def _slice(graph: Translation, operator: Operator) -> str:
    starts, sizes = _integers(operator, 1), operator.output.shape
    indices = [start + np.arange(size) for start, size in zip(starts, sizes, strict=True)]
    return _picked(graph, _data(graph, operator), operator.operands[0].shape, list(indices))


@translates("STRIDED_SLICE")
def _strided_slice(graph: Translation, operator: Operator) -> str:
    shape, options = operator.operands[0].shape, operator.options
    starts, ends, steps = (_integers(operator, number).tolist() for number in (1, 2, 3))

    def has(mask: str, place: int) -> bool:
        return bool(int(options[f"{mask}Mask"]) >> place & 1)

    new_axes = sum(has("NewAxis", place) for place in range(len(starts)))
    indices: list[ArrayLike] = []
    for place, (start, end, step) in enumerate(zip(starts, ends, steps, strict=True)):
        if has("Ellipsis", place):
            skipped = len(shape) - (len(starts) - 1 - new_axes)
            indices += [np.arange(size) for size in shape[len(indices) :][:skipped]]
        elif not has("NewAxis", place):
            whole, end = np.arange(shape[len(indices)]), start + end if options.get("Offset") else end
            first, last = None if has("Begin", place) else start, None if has("End", place) else end
            indices.append(whole[first or 0] if has("ShrinkAxis", place) else whole[first:last:step])
    picked = _picked(graph, _data(graph, operator), shape, indices)
    keeps_axes = not (options["ShrinkAxisMask"] or new_axes)
    return picked if keeps_axes else graph.reshaped(picked, operator.output.shape)


@translates("SPLIT", "SPLIT_V", "UNPACK")
def _split(graph: Translation, operator: Operator) -> list[str]:
    source = operator.operands[operator.kind == "SPLIT"]
    if operator.kind == "UNPACK":
        axis = int(operator.options["Axis"]) % len(source.shape)
    else:
        axis = _integers(operator, 0 if operator.kind == "SPLIT" else 2).item() % len(source.shape)
    parts, start = [], 0
    for output in operator.outputs:
        size = 1 if operator.kind == "UNPACK" else output.shape[axis]
        indices = [*map(np.arange, source.shape[:axis]), start + np.arange(size)]
        part = _picked(graph, _copied(graph, source, output), source.shape, list(indices))
        parts.append(graph.reshaped(part, output.shape) if operator.kind == "UNPACK" else part)
        start += size
    return parts


@translates("REVERSE_V2")
def _reverse(graph: Translation, operator: Operator) -> str:
    shape = operator.output.shape
    axes = _integers(operator, 1) % len(shape)
    indices = [np.arange(size)[:: -1 if axis in axes else 1] for axis, size in enumerate(shape)]
    return _picked(graph, _data(graph, operator), shape, list(indices))


@translates("PAD", "PADV2")
def _pad(graph: Translation, operator: Operator) -> str:
    (source, _, *given), output = operator.operands, operator.output
    x, pads = _data(graph, operator), _integers(operator, 1)
    filler = graph.weights(given[0]).reshape(()) if given else np.float32(0)
    is_border = len(pads) == 4 and not pads[[0, 3]].any()
    if is_border and filler <= (output.codes[0] - output.zero_point if output.is_quantised else _FLOAT_FLOOR):
        graph.floored[output] = x, pads[1:3].T
    if not output.is_quantised or (is_border and not filler and graph.readers[output] <= _PADDED_WINDOWS):
        return graph.node("Pad", x, pads.T.ravel(), filler)
    # Elsewhere the edge is repeated, and then overwritten.
    indices = [np.pad(np.arange(size), pair, "edge") for size, pair in zip(source.shape, pads, strict=True)]
    inside = np.pad(np.ones(np.where(pads.any(axis=1), source.shape, 1), np.float32), pads)
    kept = graph.node("Mul", _picked(graph, x, source.shape, list(indices)), inside)
    return graph.node("Add", kept, (1 - inside) * filler)


@translates("MIRROR_PAD")
def _mirror_pad(graph: Translation, operator: Operator) -> str:
    shape, pads = operator.operands[0].shape, _integers(operator, 1)
    if operator.options["Mode"] != _SYMMETRIC:
        return graph.node("Pad", _data(graph, operator), pads.T.ravel(), mode="reflect")
    indices = [np.pad(np.arange(size), pair, "symmetric") for size, pair in zip(shape, pads, strict=True)]
    return _picked(graph, _data(graph, operator), shape, list(indices))


@translates("RESIZE_NEAREST_NEIGHBOR")
def _nearest(graph: Translation, operator: Operator) -> str:
    shape, out_shape = operator.operands[0].shape, operator.output.shape
    corners, centres = (bool(operator.options.get(name)) for name in ("AlignCorners", "HalfPixelCenters"))
    indices = []
    for size, count in zip(shape[1:3], out_shape[1:3], strict=True):
        less = int(corners and count > 1)
        step = np.float32(size - less) / np.float32(count - less)
        positions = (np.arange(count, dtype=np.float32) + np.float32(centres / 2)) * step
        indices.append(np.minimum(half_away(positions) if corners else positions, size - 1).astype(np.int64))
    factors = [count // size for size, count in zip(shape[1:3], out_shape[1:3], strict=True)]
    repeats = [np.arange(size).repeat(factor) for size, factor in zip(shape[1:3], factors, strict=True)]
    if not all(map(np.array_equal, indices, repeats)):
        return _picked(graph, _data(graph, operator), shape, [np.arange(shape[0]), *indices])
    resized = graph.node(
        "Resize", graph.channels_first(_data(graph, operator)), "", np.array([1, 1, *factors], np.float32),
        mode="nearest", coordinate_transformation_mode="asymmetric", nearest_mode="floor",
    )  # fmt: skip
    return graph.channels_last(resized)


@translates("CONCATENATION", "PACK")
def _concatenation(graph: Translation, operator: Operator) -> str:
    axis = int(operator.options["Axis"]) % len(operator.output.shape)
    parts = [_joined_part(graph, operator, tensor) for tensor in operator.operands]
    if operator.kind == "PACK":
        parts = [graph.node("Unsqueeze", part, np.array([axis])) for part in parts]
    joined = graph.node("Concat", *parts, axis=axis)
    return joined if operator.output.is_quantised else graph.activated(joined)


def _joined_part(graph: Translation, operator: Operator, part: Tensor) -> str | NDArray:
    """The uint8 kernel alone rescales its inputs."""
    output = operator.output
    if output.type != "UINT8" or operator.kind == "PACK":
        return _copied(graph, part, output)
    alone = replace(operator, inputs=[part], options={"Axis": 0})
    levels = tabulate(alone, {part: part.codes}).astype(np.int64) - output.zero_point
    return looked_up(graph, part, levels) if part.data is None else levels[part.data].astype(np.float32)


@translates("CAST")
def _cast(graph: Translation, operator: Operator) -> str:
    (source,), output = operator.operands, operator.output
    if output.is_quantised:
        raise Refusal("it casts to a quantised type", "Convert the model with QUANTIZE in its place")
    codes = graph.shifted(graph.names[source], source.zero_point)
    return graph.node("Cast", codes, to=helper.np_dtype_to_tensor_dtype(output.dtype))


@translates("ARG_MAX", "ARG_MIN")
def _arg_max(graph: Translation, operator: Operator) -> str:
    op_type, axis = "ArgMax" if operator.kind == "ARG_MAX" else "ArgMin", _integers(operator, 1).item()
    index = graph.node(op_type, graph.value(operator.operands[0]), axis=axis, keepdims=0)
    if operator.output.type == "INT64":
        return index
    return graph.node("Cast", index, to=helper.np_dtype_to_tensor_dtype(operator.output.dtype))
