"""Placing calibrated Quant nodes in a float ONNX graph."""

from __future__ import annotations

import copy
import math
from typing import Any

import networkx as nx
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from gatewright.errors import GatewrightError
from gatewright.quantise.execute import QONNX_DOMAIN, tensors
from gatewright.quantise.scales import Grid, best_scales
from gatewright.quantise.weights import Layer

_WEIGHTED = ("Conv", "Gemm", "MatMul")
_SUMMING = (*_WEIGHTED, "AveragePool", "GlobalAveragePool", "ReduceMean")
_JOINING = ("Add", "Sub", "Concat")
# These only move or pick values, so a quantiser before them holds after them too, on narrower streams.
_MOVING = {"Concat", "Flatten", "GlobalMaxPool", "Identity", "MaxPool", "Reshape", "Resize", "Squeeze"}
_MOVING |= {"Transpose", "Unsqueeze", "Upsample"}
_VALUES_KEPT = 1 << 18
_VECTORS_KEPT = 1 << 13
_PIXEL_LEVELS = 255


def quantise_graph(
    model: onnx.ModelProto,
    calibration: NDArray[np.float32],
    weight_bits: int,
    activation_bits: int,
    input_bits: int,
) -> onnx.ModelProto:
    """A copy of a simplified float model with quantised input, weights and activations.

    Weights get a scale per output channel. Biases and the last layer's output stay as they are.
    """
    model = copy.deepcopy(model)
    graph = model.graph
    source = graph.input[0].name
    groups = _activation_groups(graph)
    layers = _layers(graph)
    observed = _observe(model, calibration, [name for group in groups for name in group], layers)
    quantisers: dict[str, tuple[NDArray[Any], Grid]] = {}
    for group in groups:
        grids = {
            name: Grid(
                input_bits if name == source else activation_bits, signed=bool(observed[name].min() < 0)
            )
            for name in group
        }
        scale = best_scales([(observed[name][None], grid) for name, grid in grids.items()])[0]
        if group == [source] and input_bits == 8 and _are_pixels(calibration):
            scale = np.float32(1 / _PIXEL_LEVELS)
        quantisers |= {name: (scale, grid) for name, grid in grids.items()}
    _insert(graph, quantisers, layers, Grid(weight_bits, signed=True, narrow=True))
    model.opset_import.append(helper.make_opsetid(QONNX_DOMAIN, 1))
    return model


def _activation_groups(graph: onnx.GraphProto) -> list[list[str]]:
    """The tensors to quantise. Those that are added or concatenated share a group, and so a scale."""
    producer = {output: node for node in graph.node for output in node.output}
    source = graph.input[0].name

    def streams(node: onnx.NodeProto) -> list[str]:
        return [name for name in node.input if name in producer or name == source]

    def origins(name: str) -> list[str]:
        node = producer.get(name)
        if node is None or node.op_type not in _MOVING:
            return [name]
        return [origin for stream in streams(node) for origin in origins(stream)]

    shared: nx.Graph[str] = nx.empty_graph([source])
    for node in graph.node:
        if node.op_type in _SUMMING or (node.op_type in _JOINING and len(streams(node)) > 1):
            nx.add_path(shared, [origin for stream in streams(node) for origin in origins(stream)])
    return [sorted(group) for group in nx.connected_components(shared)]


def _layers(graph: onnx.GraphProto) -> dict[str, Layer]:
    """The layers with weights, by the name of their output."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    layers = {}
    for node in graph.node:
        if node.op_type in _WEIGHTED:
            if node.input[1] not in constants:
                raise GatewrightError(
                    f"The second input of {node.op_type} node {node.name} is not a constant. Only layers "
                    "with fixed weights can be quantised."
                )
            layers[node.output[0]] = Layer(node, numpy_helper.to_array(constants[node.input[1]]))
    return layers


def _observe(
    model: onnx.ModelProto, calibration: NDArray[Any], names: list[str], layers: dict[str, Layer]
) -> dict[str, NDArray[Any]]:
    """A seeded sample of each named tensor's values, with its extremes. Each layer is shown its inputs."""
    random = np.random.default_rng(0)
    quota = math.ceil(_VALUES_KEPT / len(calibration))
    kept: dict[str, list[NDArray[Any]]] = {name: [] for name in names}
    watched = sorted(
        {*names, *(layer.node.input[0] for layer in layers.values()), model.graph.output[0].name}
    )
    for arrays in tensors(model, calibration, watched):
        values = dict(zip(watched, arrays, strict=True))
        for name, value in values.items():
            if not np.isfinite(value).all():
                raise GatewrightError(
                    f"The model's tensor {name} is NaN or infinite on the calibration samples. Check its "
                    "weights, and that the samples are scaled as in training."
                )
            if name in kept:
                some = value.ravel() if value.size <= quota else random.choice(value.ravel(), quota)
                kept[name].append(np.append(some, [value.min(), value.max()]))
        for layer in layers.values():
            layer.observe(values[layer.node.input[0]], math.ceil(_VECTORS_KEPT / len(calibration)), random)
    tables = {name: np.stack(rows) for name, rows in kept.items()}
    return {name: np.append(table[:, :-2], [table.min(), table.max()]) for name, table in tables.items()}


def _are_pixels(values: NDArray[Any]) -> bool:
    """Whether these are 8-bit pixels over 255, which then pass unchanged even if none is white."""
    codes = values * _PIXEL_LEVELS
    return bool(np.abs(codes - np.clip(np.rint(codes), 0, _PIXEL_LEVELS)).max() < 1e-3)


def _insert(
    graph: onnx.GraphProto,
    activations: dict[str, tuple[NDArray[Any], Grid]],
    layers: dict[str, Layer],
    weight_grid: Grid,
) -> None:
    nodes: list[onnx.NodeProto] = []

    def add_quant(value: str, result: str, scale: NDArray[Any], grid: Grid) -> str:
        operands = {f"{result}_scale": scale, f"{result}_zero": 0, f"{result}_bits": grid.bits}
        graph.initializer.extend(
            numpy_helper.from_array(np.array(x, "f"), name) for name, x in operands.items()
        )
        flags: dict[str, Any] = {
            "signed": int(grid.signed),
            "narrow": int(grid.narrow),
            "rounding_mode": "ROUND",
        }
        nodes.append(
            helper.make_node("Quant", [value, *operands], [result], result, domain=QONNX_DOMAIN, **flags)
        )
        return result

    quantised: dict[str, str] = {}
    for node in map(copy.deepcopy, graph.node):
        for position, name in enumerate(node.input):
            if name in activations and name not in quantised:
                quantised[name] = add_quant(name, f"{name}_quant", *activations[name])
            node.input[position] = quantised.get(name, name)
        if node.output[0] in layers:
            weights, scale = layers[node.output[0]].quantised(weight_grid)
            name = f"{node.output[0]}_weights"
            graph.initializer.append(numpy_helper.from_array(weights, name))
            node.input[1] = add_quant(name, f"{name}_quant", scale, weight_grid)
        nodes.append(node)
    used = {name for node in nodes for name in node.input}
    constants = [copy.deepcopy(tensor) for tensor in graph.initializer if tensor.name in used]
    del graph.node[:], graph.initializer[:]
    graph.node.extend(nodes)
    graph.initializer.extend(constants)
