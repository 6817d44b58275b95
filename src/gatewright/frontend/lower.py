"""Lowers a QONNX model to an integer network, with what the host does before and after it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto

from gatewright.errors import GatewrightError
from gatewright.frontend.boundary import hardware_nodes, insert_quantiser, split_head, split_tail
from gatewright.frontend.combine import linear
from gatewright.frontend.constants import Folded, fold_constants
from gatewright.frontend.graph import ROUNDERS, Graph, UnsupportedError, load_graph
from gatewright.frontend.input_type import InputTyping
from gatewright.frontend.inputs import Entrance, enter, first_order
from gatewright.frontend.layout import InputOrderWanted, settled
from gatewright.frontend.network import INPUT, OUTPUT, Ints, Network, numbered
from gatewright.frontend.nodes import lower_nodes
from gatewright.frontend.qcdq import tidy_quantisers
from gatewright.frontend.ranking import top_k
from gatewright.frontend.simplify import simplify
from gatewright.frontend.value import PADDING, Builder, Value

RANKERS = ("TopK", "ArgMax", "ArgMin")
_ORDER_KEEPING = {
    "Softmax", "LogSoftmax", "Sigmoid", "Identity", "Flatten", "Reshape", "Squeeze",
    "QuantizeLinear", "DequantizeLinear", "QLinearSoftmax", "Dequantise",
}  # fmt: skip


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
        values = codes[self.places] * self.gain + self.offset
        return np.where(self.places == PADDING, 0, values).astype(np.float32)


@dataclass
class Lowered:
    network: Network
    graph: Graph
    """The whole model, with its constants folded."""
    entrances: list[Entrance]
    top_k: int | None
    readings: dict[str, Reading]
    """The model's tensors that the network holds: each quantiser's output, and those that it gives."""
    host_arrays: dict[str, NDArray]
    """What runtime/host.py needs, with `host_models`."""
    host_models: dict[str, onnx.ModelProto]
    notes: list[str]
    """What the user should know about the host's share."""


def lower(
    path: Path,
    *,
    typing: InputTyping | None = None,
    samples: Callable[[Graph], dict[str, NDArray]] | None = None,
    top: int | None = None,
    reloadable: bool = False,
    like: Network | None = None,
    channels_last: bool = False,
) -> Lowered:
    """`typing` and the raw `samples` serve only inputs that have no quantiser.

    With `channels_last` the input stream is in height, width, channel order, whatever suits the first layer.
    """
    graph = load_graph(path)
    folded = fold_constants(graph)
    tidy_quantisers(graph, folded)
    entrances, notes = _entrances(graph, folded, typing or InputTyping(), samples, channels_last)
    free_orders = set() if channels_last else {entrance.tensor for entrance in entrances}
    while True:
        builder = Builder(Network({}, reloadable=reloadable), like, free_orders)
        try:
            values, arrays = _lower_body(graph, folded, builder, entrances)
            cuts, tail = _cut(graph, builder, values)
            break
        except InputOrderWanted as wanted:
            (entrance,) = (each for each in entrances if each.tensor == wanted.tensor)
            entrance.order = entrance.order[wanted.order]
            free_orders = free_orders - {wanted.tensor}
    builder.free_orders = set()

    checked = [node.output[-1] for node in graph.nodes if node.op_type in ROUNDERS + RANKERS]
    readings = {name: Reading.of(values[name]) for name in (*checked, *cuts) if name in values}
    results = [values[cut] for cut in cuts]
    dtypes = [folded.blanks.get(cut, np.float32(0)).dtype for cut in cuts]
    if top:
        results, tail, dtypes = [_ranked(graph, builder, results, tail, top)], [], [np.dtype(np.int64)]
    results = [_from_a_layer(builder, result) for result in results]
    visible = {reading.tensor for reading in readings.values()}
    renamed = simplify(builder.network, [result.tensor for result in results], visible)
    readings = {k: replace(r, tensor=renamed[r.tensor]) for k, r in readings.items() if r.tensor in renamed}

    arrays |= {"input_names": np.array(list(graph.inputs)), "output_names": np.array(graph.outputs)}
    for number, (result, dtype) in enumerate(zip(results, dtypes, strict=True)):
        reading = Reading.of(result)
        own = {"places": reading.places, "gain": reading.gain, "offset": reading.offset}
        arrays |= _prefixed(numbered(OUTPUT, number), own | {"blank": np.zeros(0, dtype)})
    for number, name in enumerate(graph.outputs):
        if name in graph.codings and not top:
            arrays |= _prefixed(numbered("result", number), graph.codings[name].arrays())
    models = {
        numbered("head", number): graph.model(
            each.head, {each.name: folded.blanks[each.name]}, each.head[-1].output[:1]
        )
        for number, each in enumerate(entrances)
        if each.head
    }
    if tail:
        blanks = {cut: np.zeros(0, dtype) for cut, dtype in zip(cuts, dtypes, strict=True)}
        models["tail"] = graph.model(tail, blanks, graph.outputs)
    if tail or any(dtype.kind == "f" for dtype in dtypes):
        after = ["scaling", *(node.op_type for node in tail)]
        notes.append(f"On the host, after the hardware: {', '.join(after)}.")
    return Lowered(builder.network, graph, entrances, top, readings, arrays, models, notes)


def _entrances(
    graph: Graph,
    folded: Folded,
    typing: InputTyping,
    samples: Callable[[Graph], dict[str, NDArray]] | None,
    channels_last: bool,
) -> tuple[list[Entrance], list[str]]:
    """Each input with its quantiser, which is added where the model has none, and notes on them."""
    entrances, notes = [], []
    for number, (name, source) in enumerate(graph.inputs.items()):
        head, quantiser = split_head(graph, name)
        prepared, input_type = head[-1].output[0] if head else name, None
        which = f" {name!r}" if len(graph.inputs) > 1 else ""
        before = [*source.preprocessing.steps(), *(node.op_type for node in head), "quantisation"]
        notes.append(f"On the host, before the hardware{which and ', for' + which}: {', '.join(before)}.")
        if quantiser is None:
            inputs = graph.model_inputs(samples(graph)) if samples else None
            input_type, loss = typing.choose(graph, name, head, inputs)
            notes.append(f"The model does not quantise its input{which}. It is taken as {input_type}.")
            if loss:
                notes.append(f"With the samples so rounded, {loss}.")
            quantiser = insert_quantiser(graph, prepared, input_type)
        shape = folded.blanks[prepared].shape
        order = first_order(graph, quantiser.output[0], shape, channels_last)
        entrances.append(Entrance(name, numbered(INPUT, number), head, quantiser, input_type, shape, order))
    return entrances, notes


def _lower_body(
    graph: Graph, folded: Folded, builder: Builder, entrances: list[Entrance]
) -> tuple[dict[str, Value], dict[str, NDArray]]:
    """The value of each tensor that hardware can make, and the host's arrays for the inputs."""
    values, arrays = {}, dict[str, NDArray]()
    for entrance in entrances:
        try:
            values[entrance.quantiser.output[0]], own = enter(graph, builder, entrance)
        except UnsupportedError as error:
            raise error.at(entrance.quantiser) from None
        arrays |= _prefixed(entrance.tensor, own)
    on_host = {node.output[0] for each in entrances for node in (*each.head, each.quantiser)}
    nodes = [node for node in graph.nodes if node.output[0] not in on_host]
    return lower_nodes(graph, folded, builder, nodes, values, hardware_nodes(graph)), arrays


def _cut(graph: Graph, builder: Builder, values: dict[str, Value]) -> tuple[list[str], list[NodeProto]]:
    """The tensors that leave the hardware, whose `values` become streams, and the host's nodes after them."""
    cuts, tail = split_tail(graph, lambda name: name in values and not values[name].steps)
    for cut in cuts:
        try:
            values[cut] = settled(builder, linear(builder, values[cut]))
        except UnsupportedError as error:
            raise GatewrightError(f"The model's output {cut!r}: {error}") from None
    return cuts, tail


def _from_a_layer(builder: Builder, result: Value) -> Value:
    """An input that goes straight out passes a layer that copies it."""
    if result.tensor not in builder.network.inputs:
        return result
    copy = builder.per_element("copy", result.tensor, np.ones(1, np.int64))
    return replace(result, terms={copy.name: result.gain})


def _prefixed(prefix: str, arrays: dict[str, NDArray]) -> dict[str, NDArray]:
    return {f"{prefix}_{key}": array for key, array in arrays.items()}


def _ranked(graph: Graph, builder: Builder, results: list[Value], tail: list[NodeProto], k: int) -> Value:
    if len(graph.outputs) > 1:
        raise GatewrightError("`top_k` needs a model with one output. Put a TopK node in the model instead.")
    if other := [node for node in tail if node.op_type not in _ORDER_KEEPING]:
        error = UnsupportedError("it runs on the host, so `top_k` cannot follow it", "Leave `top_k` out")
        raise error.at(other[0])
    (scores,) = results
    axis = min(1, scores.places.ndim - 1)
    if k > (classes := scores.places.shape[axis]):
        raise GatewrightError(f"`top_k` is {k}, but the model has only {classes} classes.")
    builder.node = "top_k"
    try:
        return top_k(builder, scores, axis, k)
    except UnsupportedError as error:
        raise GatewrightError(f"The setting `top_k`: {error}") from None
