"""Running a model, float or freshly quantised, in ONNX Runtime."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from gatewright.quantise.scales import Grid

QONNX_DOMAIN = "qonnx.custom_op.general"


def session(model: onnx.ModelProto, save_simplified: Path | None = None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The basic level folds constants and batch norms, and leaves only standard operators.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    if save_simplified:
        options.optimized_model_filepath = str(save_simplified)
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def tensors(
    model: onnx.ModelProto, inputs: NDArray[Any], names: Sequence[str]
) -> Iterator[list[NDArray[Any]]]:
    """The named tensors' values for one sample after another."""
    model = _with_standard_operators(model)
    outputs = {output.name for output in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in outputs)
    runner = session(model)
    for sample in inputs:
        yield runner.run(list(names), {model.graph.input[0].name: sample[None]})


def predict(model: onnx.ModelProto, inputs: NDArray[Any]) -> NDArray[Any]:
    """The model's output for each sample, as [N, values]."""
    return np.stack([output.ravel() for (output,) in tensors(model, inputs, [model.graph.output[0].name])])


def _with_standard_operators(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy with each Quant written out. QONNX's own executor starts a session per node and sample."""
    model = copy.deepcopy(model)
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes = []
    for node in model.graph.node:
        if node.domain != QONNX_DOMAIN:
            nodes.append(copy.deepcopy(node))
            continue
        value, scale, _, bits = node.input
        flags = {item.name: bool(item.i) for item in node.attribute}
        grid = Grid(int(numpy_helper.to_array(constants[bits])), flags["signed"], flags["narrow"])
        result = node.output[0]
        for name, bound in (("low", grid.low), ("high", grid.high)):
            model.graph.initializer.append(numpy_helper.from_array(np.array(bound, "f"), f"{result}/{name}"))
        steps = [("Div", [scale]), ("Round", []), ("Max", [f"{result}/low"]), ("Min", [f"{result}/high"])]
        for operator, operands in steps:
            nodes.append(helper.make_node(operator, [value, *operands], [f"{result}/{operator}"]))
            value = nodes[-1].output[0]
        nodes.append(helper.make_node("Mul", [value, scale], [result]))
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    return model
