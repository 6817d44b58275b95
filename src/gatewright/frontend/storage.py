"""The integer network as an ONNX file of FINN custom operators, which Netron shows and FINN's tools load."""

from __future__ import annotations

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from gatewright.frontend.network import Activation, Layer, Network, Tensor, Window

DOMAIN = "gatewright.dataflow.finn_ops"
"""Fixed by the stored format. QONNX finds a domain's operators by importing it, so that module stays."""
RTL_DOMAIN = "finn.custom_op.fpgadataflow.rtl"
"""Where FINN's analyses and code generation look for nodes."""
LAYERS = {kind.__name__: kind for kind in Layer.__subclasses__()}
_PARTS = {"window": Window, "activation": Activation, "output": Tensor}


def to_node(layer: Layer, output: Tensor) -> NodeProto:
    """Every field is an attribute, with those of nested parts named as `window.height`."""
    flat = {f.name: getattr(layer, f.name) for f in fields(layer) if f.name not in ("name", "inputs")}
    flat["output"] = output
    for name in _PARTS:
        if (part := flat.pop(name, None)) is not None:
            flat |= {f"{name}.{key}": value for key, value in vars(part).items()}
    stored = {k: numpy_helper.from_array(v) if isinstance(v, np.ndarray) else v for k, v in flat.items()}
    return helper.make_node(
        type(layer).__name__,
        layer.inputs,
        [layer.name],
        layer.name,
        domain=DOMAIN,
        backend="fpgadataflow",
        **stored,
    )


def from_node(node: NodeProto) -> tuple[Layer, Tensor]:
    flat: dict[str, Any] = {}
    for attribute in node.attribute:
        value = helper.get_attribute_value(attribute)
        if isinstance(value, TensorProto):
            value = numpy_helper.to_array(value)
        flat[attribute.name] = (
            value.decode() if isinstance(value, bytes) else tuple(value) if isinstance(value, list) else value
        )
    for name, kind in _PARTS.items():
        if part := {
            key.partition(".")[2]: value for key, value in flat.items() if key.startswith(f"{name}.")
        }:
            flat[name] = kind(**part)
    kind = LAYERS[node.op_type]
    own = {f.name: flat[f.name] for f in fields(kind) if f.name in flat}
    return kind(name=node.output[0], inputs=list(node.input), **own), flat["output"]


def save_network(network: Network, path: Path) -> None:
    typed = {
        name: helper.make_tensor_value_info(name, TensorProto.INT64, [1, tensor.size])
        for name, tensor in network.tensors.items()
    }
    nodes = [to_node(layer, network.tensors[layer.name]) for layer in network.layers]
    inputs, outputs = network.inputs, list(dict.fromkeys(network.outputs))
    first, last = ([typed.pop(name) for name in names] for names in (inputs, outputs))
    graph: GraphProto = helper.make_graph(nodes, "network", first, last, value_info=list(typed.values()))
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 13), helper.make_opsetid(DOMAIN, 1)]
    )
    notes: dict[str, Any] = {"reloadable": network.reloadable, "outputs": network.outputs}
    for name in inputs:
        notes[name] = asdict(network.tensors[name]) | {"high": network.tensors[name].high.tolist()}
    helper.set_model_props(model, {key: json.dumps(note) for key, note in notes.items()})
    onnx.save(model, path)


def stored_inputs(model: onnx.ModelProto) -> dict[str, Tensor]:
    notes = {entry.key: entry.value for entry in model.metadata_props}
    stored = {given.name: json.loads(notes[given.name]) for given in model.graph.input if given.name in notes}
    return {name: Tensor(**note | {"high": np.array(note["high"])}) for name, note in stored.items()}


def load_network(path: Path) -> Network:
    model = onnx.load(path)
    notes = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    network = Network(stored_inputs(model), [], notes["reloadable"], notes.get("outputs", []))
    for node in model.graph.node:
        layer, network.tensors[node.output[0]] = from_node(node)
        network.layers.append(layer)
    return network
