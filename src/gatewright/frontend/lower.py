"""Lowers a QONNX model to an integer network, with what the host does before and after it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto

from gatewright.errors import GatewrightError
from gatewright.frontend.boundary import dynamic_inputs, insert_quantiser, split_head, split_tail
from gatewright.frontend.combine import linear
from gatewright.frontend.constants import Folded, fold_constants
from gatewright.frontend.exact import rational, repeat
from gatewright.frontend.executor import attributes
from gatewright.frontend.fixed_point import MAX_BITS, FixedPoint
from gatewright.frontend.graph import QUANTISERS, Graph, UnsupportedError, load_graph
from gatewright.frontend.input_type import InputTyping
from gatewright.frontend.layout import InputOrderWanted, along_stream, settled
from gatewright.frontend.network import INPUT, Ints, MatVec, Network, Tensor, bits_for
from gatewright.frontend.operators import OPERATORS, Call, bit_width, level_range
from gatewright.frontend.qcdq import merge_quantise_pairs
from gatewright.frontend.ranking import top_k
from gatewright.frontend.value import Builder, Value, plain

RANKERS = ("TopK", "ArgMax", "ArgMin")
_IN_PLACE = {"Add", "Sub", "Mul", "Div", "BatchNormalization", "Relu", "Clip", *QUANTISERS}
_ORDER_KEEPING = {"Softmax", "LogSoftmax", "Sigmoid", "Identity", "Flatten", "Reshape", "Squeeze"}


@dataclass(frozen=True)
class Reading:
    """How to read a tensor of the model off an integer one: `codes[places] * gain + offset`."""

    tensor: str
    places: Ints
    gain: NDArray
    offset: NDArray

    @classmethod
    def of(cls, value: Value) -> Reading:
        gain, offset = (a.astype(np.float64)[value.places % len(a)] for a in (value.gain, value.offset))
        return cls(value.tensor, value.places, gain, offset)

    def read(self, codes: Ints) -> NDArray[np.float32]:
        return (codes[self.places] * self.gain + self.offset).astype(np.float32)


@dataclass
class Lowered:
    network: Network
    graph: Graph
    """The whole model, with its constants folded."""
    quantiser: NodeProto
    """The input's, where the host's share ends."""
    input_type: FixedPoint | None
    """If that quantiser is ours and not the model's."""
    top_k: int | None
    readings: dict[str, Reading]
    """The model's tensors that the network holds: each quantiser's output and the last."""
    host_arrays: dict[str, NDArray]
    host_models: dict[str, onnx.ModelProto]
    notes: list[str]
    """What the user should know about the host's share."""


class _Body(NamedTuple):
    """The nodes after the input's quantiser, lowered."""

    values: dict[str, Value]
    cut: str
    """The last tensor in hardware."""
    tail: list[NodeProto]
    input_arrays: dict[str, NDArray]


def lower(
    path: Path,
    *,
    typing: InputTyping | None = None,
    samples: Callable[[Graph], NDArray] | None = None,
    top: int | None = None,
    reloadable: bool = False,
    like: Network | None = None,
    channels_last: bool = False,
) -> Lowered:
    """`typing` and the raw `samples` serve only an input that has no quantiser.

    With `channels_last` the input stream is in height, width, channel order, whatever suits the first layer.
    """
    graph = load_graph(path)
    folded = fold_constants(graph)
    merge_quantise_pairs(graph, folded)
    head, quantiser = split_head(graph)
    prepared, input_type = head[-1].output[0] if head else graph.input, None
    before = [*graph.preprocessing.steps(), *(node.op_type for node in head), "quantisation"]
    notes = [f"On the host, before the hardware: {', '.join(before)}."]
    if quantiser is None:
        inputs = graph.model_inputs(samples(graph)) if samples else None
        input_type, loss = (typing or InputTyping()).choose(graph, head, inputs)
        notes.append(f"The model does not quantise its input. It is taken as {input_type}.")
        if loss:
            notes.append(f"With the samples so rounded, {loss}.")
        quantiser = insert_quantiser(graph, prepared, input_type)
    later = replace(graph, nodes=[node for node in graph.nodes if node not in (*head, quantiser)])
    order = _input_order(later, folded.blanks[prepared].shape, channels_last)
    try:
        builder = Builder(Network({}, reloadable=reloadable), like, order_is_free=not channels_last)
        body = _lower_nodes(later, folded, builder, quantiser, order)
    except InputOrderWanted as wanted:
        builder = Builder(Network({}, reloadable=reloadable), like)
        body = _lower_nodes(later, folded, builder, quantiser, order[wanted.order])
    values, cut, tail = body.values, body.cut, body.tail
    result, dtype = values[cut], folded.blanks.get(cut, np.float32(0)).dtype
    checked = [node.output[-1] for node in graph.nodes if node.op_type in QUANTISERS + RANKERS]
    readings = {name: Reading.of(values[name]) for name in (*checked, cut) if name in values}
    if top:
        result, tail, dtype = _ranked(builder, result, tail, top), [], np.dtype(np.int64)
    if not builder.network.layers or result.tensor == INPUT:
        copy = builder.per_element("copy", result.tensor, np.ones(1, np.int64))
        result = replace(result, terms={copy.name: result.gain})
    renamed = _simplify(builder.network, result.tensor, {reading.tensor for reading in readings.values()})
    readings = {k: replace(r, tensor=renamed[r.tensor]) for k, r in readings.items() if r.tensor in renamed}
    models = {}
    if head:
        models["head"] = graph.model(head, {graph.input: folded.blanks[graph.input]}, [prepared])
    if tail:
        models["tail"] = graph.model(tail, {cut: folded.blanks[cut]}, [graph.output])
    if tail or dtype.kind == "f":
        after = ["scaling", *(node.op_type for node in tail)]
        notes.append(f"On the host, after the hardware: {', '.join(after)}.")
    arrays = body.input_arrays | _host_arrays(graph, Reading.of(result), dtype)
    return Lowered(builder.network, graph, quantiser, input_type, top, readings, arrays, models, notes)


def _input_order(graph: Graph, shape: tuple[int, ...], channels_last: bool) -> Ints:
    """For each element of the input stream, its index in the quantised input."""
    indices = np.arange(math.prod(shape)).reshape(shape)
    has_channels_first = len(shape) > 2 and shape[1] <= shape[-1]
    # A layer that normalises the input fixes its order, so a convolution behind that must be foreseen.
    feeds_conv = next((node.op_type for node in graph.nodes if node.op_type not in _IN_PLACE), "") == "Conv"
    if feeds_conv or (channels_last and has_channels_first):
        indices = np.moveaxis(indices, 1, -1)
    return indices.ravel()


def _host_arrays(graph: Graph, output: Reading, dtype: np.dtype) -> dict[str, NDArray]:
    """What runtime/host.py needs, besides the input's quantiser."""
    arrays = {
        "input_blank": np.zeros(graph.input_shape, graph.input_dtype),
        "input_pixels": np.array(graph.preprocessing.pixels),
        "output_places": output.places,
        "output_gain": output.gain,
        "output_offset": output.offset,
        "output_blank": np.zeros(0, dtype),
    }
    if graph.preprocessing.normalises:
        arrays["input_mean"], arrays["input_std"] = graph.preprocessing.along_channels(len(graph.input_shape))
    return arrays


def _lower_nodes(graph: Graph, folded: Folded, builder: Builder, quantiser: NodeProto, order: Ints) -> _Body:
    try:
        value, arrays = _input(graph, builder, quantiser, folded.blanks[quantiser.input[0]].shape, order)
    except UnsupportedError as error:
        raise error.at(quantiser) from None
    values = {quantiser.output[0]: value}
    # A node that fails may yet turn out to be in the tail, so its error waits.
    refusals: list[GatewrightError] = []
    for node in graph.nodes:
        if all(name in values for name in dynamic_inputs(graph, node)):
            try:
                values |= _lower_node(graph, folded, builder, node, values)
            except UnsupportedError as error:
                refusals.append(error.at(node))

    split = split_tail(graph, lambda name: name in values and not values[name].steps)
    if split is None and graph.output not in values:
        raise (
            refusals[0]
            if refusals
            else GatewrightError("Only the indices of a TopK node can feed later layers.")
        )
    cut, tail = split or (graph.output, [])
    try:
        values[cut] = settled(builder, linear(builder, values[cut]))
    except UnsupportedError as error:
        raise GatewrightError(f"The model's output {cut!r}: {error}") from None
    return _Body(values, cut, tail, arrays)


def _lower_node(
    graph: Graph, folded: Folded, builder: Builder, node: NodeProto, values: dict[str, Value]
) -> dict[str, Value]:
    if node.op_type not in OPERATORS or (node.domain and node.op_type not in QUANTISERS):
        raise UnsupportedError(
            "Gatewright has no hardware for this operator",
            "Replace it with those in docs/reference/models.md, or move it after the last weighted layer and quantiser",
        )
    builder.node = node.name
    inputs = [values[name] if name in values else folded.exact.get(name) for name in node.input]
    results = OPERATORS[node.op_type](Call(graph, builder, node, inputs, folded.blanks[node.output[0]].shape))
    listed = results if isinstance(results, list) else [results]
    return {name: value for name, value in zip(node.output, listed, strict=False) if value is not None}


def _input(
    graph: Graph, builder: Builder, quantiser: NodeProto, shape: tuple[int, ...], order: Ints
) -> tuple[Value, dict[str, NDArray]]:
    """The quantised input as codes counted from its lowest level, and what the host needs to make them."""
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
    builder.network.tensors[INPUT] = Tensor(order.size, bits_for(top), np.array([top]))
    value = plain(INPUT, np.argsort(order).reshape(shape))
    value = value.scaled(rational(2 if bipolar else 1), low - along_stream(value, zero))
    arrays = {
        "input_order": order,
        "input_scale": scale,
        "input_zero": zero,
        "input_levels": np.array([low, high]),
        "input_rounding": np.array(
            "SIGN" if bipolar else attributes(quantiser).get("rounding_mode", "ROUND").upper()
        ),
    }
    return value.scaled(along_stream(value, scale), rational(0)), arrays


def _ranked(builder: Builder, value: Value, tail: list[NodeProto], k: int) -> Value:
    classes = value.places.shape[min(1, value.places.ndim - 1)]
    if other := [node for node in tail if node.op_type not in _ORDER_KEEPING]:
        raise UnsupportedError("it runs on the host, so `top_k` cannot follow it", "Leave `top_k` out").at(
            other[0]
        )
    if k > classes:
        raise GatewrightError(f"`top_k` is {k}, but the model has only {classes} classes.")
    builder.node = "top_k"
    try:
        return top_k(builder, value, min(1, value.places.ndim - 1), k)
    except UnsupportedError as error:
        raise GatewrightError(f"The setting `top_k`: {error}") from None


def _simplify(network: Network, output: str, read: set[str]) -> dict[str, str]:
    """Drops the layers that `output` does not need, and moves each activation into the layer before it.

    Returns the new name of each tensor that is left. Those in `read` stay visible.
    """
    needed = {output}
    for layer in reversed(network.layers):
        if layer.name in needed:
            needed.update(layer.inputs)
    layers = {layer.name: layer for layer in network.layers if layer.name in needed}
    readers = Counter(name for layer in layers.values() for name in layer.inputs)
    renamed = {name: name for name in needed}
    for layer in list(layers.values()):
        source = layer.inputs[0]
        layer.inputs = [renamed[name] for name in layer.inputs]
        before = layers.get(renamed[source])
        if not (isinstance(layer, MatVec) and layer.activation and isinstance(before, MatVec)):
            continue
        if before.activation is None and readers[source] == 1 and source not in read:
            period = np.lcm(len(layer.activation.thresholds), len(before.bias))
            thresholds, falling = (
                repeat(a, period) for a in (layer.activation.thresholds, layer.activation.falling)
            )
            before.activation = replace(layer.activation, thresholds=thresholds, falling=falling)
            network.tensors[before.name] = network.tensors[layer.name]
            renamed[layer.name] = before.name
            del layers[layer.name], renamed[source]
    network.layers = list(layers.values())
    network.tensors = {name: network.tensors[name] for name in (INPUT, *layers)}
    return renamed
