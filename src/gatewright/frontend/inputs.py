"""Where each of a model's inputs enters the hardware: the host's share of it, its quantiser and its order."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from gatewright.frontend.boundary import dynamic_inputs
from gatewright.frontend.constants import linear_parameters
from gatewright.frontend.exact import rational
from gatewright.frontend.executor import attributes
from gatewright.frontend.fixed_point import MAX_BITS, FixedPoint
from gatewright.frontend.graph import QUANTISERS, Graph, UnsupportedError
from gatewright.frontend.layout import along_stream
from gatewright.frontend.network import Ints, Tensor, bits_for
from gatewright.frontend.operators import bit_width, level_range
from gatewright.frontend.value import Builder, Value, plain

_IN_PLACE = {
    "Add",
    "Sub",
    "Mul",
    "Div",
    "BatchNormalization",
    "Relu",
    "Clip",
    "DequantizeLinear",
    "Identity",
    *QUANTISERS,
}


@dataclass
class Entrance:
    """One input of the model."""

    name: str
    tensor: str
    """Its name in the integer network."""
    head: list[NodeProto]
    """The nodes that the host runs before the quantiser."""
    quantiser: NodeProto
    input_type: FixedPoint | None
    """If that quantiser is ours and not the model's."""
    shape: tuple[int, ...]
    """Of the quantised tensor."""
    order: Ints
    """For each element of the stream, its index in that tensor."""


@dataclass
class _Grid:
    """A quantiser rounds `x / scale + zero` to a level in `low` .. `high`, and gives
    `(level - zero) * gain + offset`."""

    scale: NDArray
    zero: NDArray
    low: int
    high: int
    rounding: str
    gain: NDArray
    offset: int = 0


def first_order(graph: Graph, quantised: str, shape: tuple[int, ...], channels_last: bool) -> Ints:
    """The order to try first for the stream of the tensor `quantised`."""
    indices = np.arange(math.prod(shape)).reshape(shape)
    has_channels_first = len(shape) > 2 and shape[1] <= shape[-1]
    # A layer that normalises the input fixes its order, so a convolution behind that must be foreseen.
    later = (node.op_type for node in graph.descendants(quantised) if node.op_type not in _IN_PLACE)
    if next(later, "") in ("Conv", "ConvTranspose", "QLinearConv") or (channels_last and has_channels_first):
        indices = np.moveaxis(indices, 1, -1)
    return indices.ravel()


def enter(graph: Graph, builder: Builder, entrance: Entrance) -> tuple[Value, dict[str, NDArray]]:
    """The quantised input as codes counted from its lowest level, and what the host needs to make them."""
    quantiser, order, source = entrance.quantiser, entrance.order, graph.inputs[entrance.name]
    if dynamic_inputs(graph, quantiser) != quantiser.input[:1]:
        raise UnsupportedError("its scale depends on the data", "Use a static scale")
    grid = _grid(graph, quantiser, entrance.shape)
    bipolar = grid.rounding == "SIGN"
    top = 1 if bipolar else grid.high - grid.low
    if bits_for(top) > MAX_BITS or (grid.scale <= 0).any():
        raise UnsupportedError(
            f"it has {bits_for(top)} bits and a lowest scale of {grid.scale.min():g}",
            f"Quantise the input to at most {MAX_BITS} bits, with a positive scale",
        )
    builder.network.tensors[entrance.tensor] = Tensor(order.size, bits_for(top), np.array([top]))
    value = plain(entrance.tensor, np.argsort(order).reshape(entrance.shape))
    value = value.scaled(rational(2 if bipolar else 1), grid.low - along_stream(value, grid.zero))
    arrays = {
        "order": order,
        "scale": grid.scale,
        "zero": grid.zero,
        "levels": np.array([grid.low, grid.high]),
        "rounding": np.array(grid.rounding),
        "blank": source.blank(),
        "pixels": np.array(source.preprocessing.pixels),
    }
    if source.preprocessing.normalises:
        arrays["mean"], arrays["std"] = source.preprocessing.along_channels(len(source.shape))
    if entrance.name in graph.codings:
        arrays |= graph.codings[entrance.name].arrays()
    return value.scaled(along_stream(value, grid.gain), rational(grid.offset)), arrays


def _grid(graph: Graph, quantiser: NodeProto, shape: tuple[int, ...]) -> _Grid:
    given, no_zero = attributes(quantiser), np.zeros((), np.float32)
    scale, *rest = (graph.constants[name] for name in quantiser.input[1:] if name)
    if quantiser.op_type == "Quantise":
        return _Grid(scale, no_zero, given["low"], given["high"], "HALF_AWAY", np.ones(1))
    if quantiser.op_type == "QuantizeLinear":
        scale, zero = linear_parameters(graph, quantiser, shape)
        if zero.size > 1:
            raise UnsupportedError("it has several zero points", "Give the input one zero point")
        codes, offset = np.iinfo(zero.dtype), int(zero)
        return _Grid(scale, no_zero, codes.min - offset, codes.max - offset, "ROUND", np.ones(1), offset)
    zero, bits = (rest[0], bit_width(rest[1])) if rest else (no_zero, 1)
    if bits == 1 and given.get("signed", 1):
        return _Grid(scale, zero, -1, 1, "SIGN", scale)
    return _Grid(
        scale, zero, *level_range(quantiser, bits), given.get("rounding_mode", "ROUND").upper(), scale
    )
