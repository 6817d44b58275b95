"""Transposed convolutions and linear resizing as integer layers."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.combine import linear, recoded
from gatewright.frontend.exact import rational
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.layout import concatenated, in_order, stream_places
from gatewright.frontend.network import Interpolation, Tensor, Window, bits_for
from gatewright.frontend.value import MAX_SUM_BITS, Builder, Value
from gatewright.frontend.windows import convolved, map_places

_MOST_WEIGHT = 2**16
_MOST_SCALE_DENOMINATOR = 4096
_HALF = Fraction(1, 2)


def transposed_convolution(
    builder: Builder, value: Value, weights: NDArray, shape: tuple[int, ...], given: dict[str, Any]
) -> Value:
    """With a stride of s, an axis's outputs fall into s phases, and each is an ordinary convolution of the
    input with some of the taps. So no zeros are inserted. Phases that read the same inputs share a layer."""
    rank, groups = len(shape) - 2, given.get("group", 1)
    if rank not in (1, 2) or shape[0] != 1:
        raise UnsupportedError(
            f"its output has the shape {list(shape)}", "Use one 1-D or 2-D map for each sample"
        )
    rows = [_phases(axis, value.places.shape, weights.shape, shape, given) for axis in range(rank)]
    phases_y, phases_x = [[{0: 0}], *rows][-2:]
    (height, width), (out_height, out_width) = ((1, *sizes[2:])[-2:] for sizes in (value.places.shape, shape))
    positions = -(-out_height // len(phases_y)), -(-out_width // len(phases_x))
    value = linear(builder, replace(value, places=value.places.reshape(1, -1, height, width)))
    # [group, output, input, tap y, tap x], with a tap of zeros at the end of each axis
    taps = weights.reshape(groups, -1, weights.shape[1], *(1, *weights.shape[2:])[-2:]).swapaxes(1, 2)
    taps = np.pad(taps, [(0, 0)] * 3 + [(0, 1)] * 2)

    alike = defaultdict(list)
    for y, x in product(range(len(phases_y)), range(len(phases_x))):
        alike[tuple(phases_y[y]), tuple(phases_x[x])].append((y, x))
    parts, channels, first = [], np.empty((shape[1], len(phases_y), len(phases_x)), np.int64), 0
    for offsets, members in alike.items():
        picked = [
            taps[..., list(phases_y[y].values()), :][..., list(phases_x[x].values())] for y, x in members
        ]
        kernels = np.stack(picked, axis=1)
        parts.append(
            _convolved_at(builder, value, kernels.reshape(-1, *kernels.shape[3:]), offsets, positions)
        )
        numbers = first + np.arange(len(members) * shape[1]).reshape(groups, len(members), -1)
        for member, (y, x) in enumerate(members):
            channels[:, y, x] = numbers[:, member].ravel()
        first += numbers.size
    joined = concatenated(builder, parts, 1) if parts[1:] else parts[0]
    # From [channel, phase y, phase x, y, x] to a map.
    places = joined.places[0, channels].transpose(0, 3, 1, 4, 2)
    result = replace(joined, places=places.reshape(1, shape[1], positions[0] * len(phases_y), -1))
    if result.places.size > math.prod(shape):
        # Reordering and cropping at once would take a whole frame's buffer.
        result = in_order(builder, result, map_places(result.places.shape))
    return replace(result, places=result.places[..., :out_height, :out_width].reshape(shape))


def _phases(
    axis: int, source: tuple[int, ...], kernel: tuple[int, ...], shape: tuple[int, ...], given: dict[str, Any]
) -> list[dict[int, int]]:
    """For each phase, the tap at each offset: output `stride * q + phase` reads the inputs `q + offset`.

    A phase that no tap reaches gets the tap -1.
    """
    rank, taps = len(shape) - 2, kernel[2 + axis]
    stride, dilation = (given.get(key, [1] * rank)[axis] for key in ("strides", "dilations"))
    cropped = given.get("pads", [0] * rank)[axis]
    if "output_shape" in given or given.get("auto_pad", "").startswith("SAME"):
        full = stride * (source[2 + axis] - 1) + (taps - 1) * dilation + 1
        total = max(full + given.get("output_padding", [0] * rank)[axis] - shape[2 + axis], 0)
        cropped = total // 2 if given.get("auto_pad") == "SAME_UPPER" else total - total // 2
    phases = []
    for phase in range(stride):
        reach = {tap: phase + cropped - tap * dilation for tap in reversed(range(taps))}
        phases.append({way // stride: tap for tap, way in reach.items() if way % stride == 0} or {0: -1})
    return phases


def _convolved_at(
    builder: Builder,
    value: Value,
    weights: NDArray,
    offsets: tuple[tuple[int, ...], ...],
    positions: tuple[int, int],
) -> Value:
    """The convolution whose output q reads the inputs `q + offsets`, for so many `positions` on each axis."""
    kept, before, after, dilation = [], [], [], []
    for size, own, count in zip(value.places.shape[2:], offsets, positions, strict=True):
        first, end = own[0], count + own[-1]
        kept.append(slice(max(first, 0), end))
        before.append(max(-first, 0))
        after.append(max(end - size, 0))
        dilation.append(own[1] - own[0] if own[1:] else 1)
    places = value.places[:, :, kept[0], kept[1]]
    if min(part.stop for part in kept) <= 0 or not places.size:
        raise UnsupportedError("its input is too small for its kernel and padding", "Use less padding")
    _, channels, height, width = places.shape
    window = Window(
        height, width, channels, channels // weights.shape[1], (len(offsets[0]), len(offsets[1])),
        dilation=(dilation[0], dilation[1]), pads=(before[0], before[1], after[0], after[1]),
    )  # fmt: skip
    return convolved(builder, replace(value, places=places), window, weights, (1, len(weights), *positions))


def source_positions(mode: str, size: int, out_size: int, scale: float | None) -> list[Fraction]:
    """Where along one axis each output of a Resize node lies among its inputs, by ONNX's coordinate modes."""
    ratio = (
        Fraction(out_size, size)
        if scale is None
        else Fraction(scale).limit_denominator(_MOST_SCALE_DENOMINATOR)
    )
    if mode == "align_corners" and size * ratio != out_size:
        raise UnsupportedError(
            "it aligns corners and its scale gives no whole size, for which ONNX and ONNX Runtime disagree",
            "Give it sizes instead of scales",
        )
    if mode == "align_corners":
        step, start = Fraction(size - 1, max(out_size - 1, 1)), Fraction(0)
    elif mode == "asymmetric" or (mode == "pytorch_half_pixel" and out_size == 1):
        step, start = 1 / ratio, Fraction(0)
    elif mode in ("half_pixel", "pytorch_half_pixel", "half_pixel_symmetric"):
        step, start = 1 / ratio, _HALF / ratio - _HALF
        if mode == "half_pixel_symmetric":
            start += (size - out_size / ratio) / 2
    else:
        raise UnsupportedError(f"it has the coordinate mode {mode}", "Crop with a Slice node, then resize")
    return [min(max(start + number * step, Fraction(0)), Fraction(size - 1)) for number in range(out_size)]


def interpolated(builder: Builder, value: Value, positions: dict[int, list[Fraction]]) -> Value:
    """Linear resizing, with the outputs' `positions` among the inputs for each axis that changes."""
    value, rank = linear(builder, value), value.places.ndim
    axes = sorted(range(rank), key=lambda axis: (axis > 0, axis not in positions))
    for axis in sorted(positions, key=axes.index):
        total = math.lcm(*(position.denominator for position in positions[axis]))
        firsts, weights = np.divmod([int(position * total) for position in positions[axis]], total)
        if total > _MOST_WEIGHT or builder.tensor(value).bits + bits_for(total) > MAX_SUM_BITS:
            raise UnsupportedError(
                "its weights are too fine", "Quantise its input, and resize by a simple ratio"
            )
        if total == 1:
            value = replace(value, places=value.places.take(firsts, axis))
            continue
        read = np.union1d(firsts, firsts[weights > 0] + 1)
        value = replace(value, places=value.places.take(read, axis))
        shape = value.places.shape
        value = in_order(builder, value, stream_places(shape, axes))
        run = math.prod(shape[faster] for faster in axes[axes.index(axis) + 1 :])
        if run % value.period:
            value = recoded(builder, value, run, with_zero=False)
        places = stream_places((*shape[:axis], len(firsts), *shape[axis + 1 :]), axes)
        high = int(builder.tensor(value).high.max()) * total
        name = builder.add(
            Interpolation, "resize", [value.tensor], Tensor(places.size, bits_for(high), np.array([high])),
            runs=len(read), run=run, firsts=np.searchsorted(read, firsts), weights=weights, total=total,
        )  # fmt: skip
        value = Value({name: value.gain / rational(total)}, value.offset, places)
    return value
