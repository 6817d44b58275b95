"""Where each of a model's inputs enters the hardware: the host's share of it, its quantiser and its order."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from gatewright.frontend.boundary import dynamic_inputs
from gatewright.frontend.exact import rational
from gatewright.frontend.executor import attributes
from gatewright.frontend.fixed_point import MAX_BITS, FixedPoint
from gatewright.frontend.graph import QUANTISERS, Graph, UnsupportedError
from gatewright.frontend.layout import along_stream
from gatewright.frontend.network import Ints, Tensor, bits_for
from gatewright.frontend.operators import bit_width, level_range
from gatewright.frontend.value import Builder, Value, plain

_IN_PLACE = {"Add", "Sub", "Mul", "Div", "BatchNormalization", "Relu", "Clip", *QUANTISERS}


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


def first_order(graph: Graph, quantised: str, shape: tuple[int, ...], channels_last: bool) -> Ints:
    """The order to try first for the stream of the tensor `quantised`."""
    indices = np.arange(math.prod(shape)).reshape(shape)
    has_channels_first = len(shape) > 2 and shape[1] <= shape[-1]
    # A layer that normalises the input fixes its order, so a convolution behind that must be foreseen.
    later = (node.op_type for node in graph.descendants(quantised) if node.op_type not in _IN_PLACE)
    if next(later, "") in ("Conv", "ConvTranspose") or (channels_last and has_channels_first):
        indices = np.moveaxis(indices, 1, -1)
    return indices.ravel()


def enter(graph: Graph, builder: Builder, entrance: Entrance) -> tuple[Value, dict[str, NDArray]]:
    """The quantised input as codes counted from its lowest level, and what the host needs to make them."""
    quantiser, order, source = entrance.quantiser, entrance.order, graph.inputs[entrance.name]
    if dynamic_inputs(graph, quantiser) != quantiser.input[:1]:
        raise UnsupportedError("its scale depends on the data", "Use a static scale")
    scale, *rest = (graph.constants[name] for name in quantiser.input[1:])
    zero, bits = (rest[0], bit_width(rest[1])) if rest else (np.zeros((), np.float32), 1)
    bipolar = bits == 1 and attributes(quantiser).get("signed", 1)
    low, high = (-1, 1) if bipolar else level_range(quantiser, bits)
    if bits > MAX_BITS or (scale <= 0).any():
        raise UnsupportedError(
            f"it has {bits} bits and a lowest scale of {scale.min():g}",
            f"Quantise the input to at most {MAX_BITS} bits, with a positive scale",
        )
    top = 1 if bipolar else high - low
    builder.network.tensors[entrance.tensor] = Tensor(order.size, bits_for(top), np.array([top]))
    value = plain(entrance.tensor, np.argsort(order).reshape(entrance.shape))
    value = value.scaled(rational(2 if bipolar else 1), low - along_stream(value, zero))
    rounding = "SIGN" if bipolar else attributes(quantiser).get("rounding_mode", "ROUND").upper()
    arrays = {
        "order": order,
        "scale": scale,
        "zero": zero,
        "levels": np.array([low, high]),
        "rounding": np.array(rounding),
        "blank": source.blank(),
        "pixels": np.array(source.preprocessing.pixels),
    }
    if source.preprocessing.normalises:
        arrays["mean"], arrays["std"] = source.preprocessing.along_channels(len(source.shape))
    return value.scaled(along_stream(value, scale), rational(0)), arrays
