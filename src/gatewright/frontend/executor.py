"""The executors that models are held to: ONNX Runtime, and QONNX's for a model with its operators."""

from __future__ import annotations

import copy
import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, helper, numpy_helper

MICROSOFT = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
Shapes = Mapping[str, tuple[int, ...]]


def attributes(node: NodeProto) -> dict[str, Any]:
    values = {a.name: helper.get_attribute_value(a) for a in node.attribute}
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in values.items()}


def opset_of(model: ModelProto) -> int:
    return next((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), 11)


def session(
    model: ModelProto, simplify: bool = False, save_simplified: Path | None = None
) -> onnxruntime.InferenceSession:
    """`simplify` folds constants and batch norms, and leaves only standard operators."""
    levels, options = onnxruntime.GraphOptimizationLevel, onnxruntime.SessionOptions()
    options.graph_optimization_level = levels.ORT_ENABLE_BASIC if simplify else levels.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    if save_simplified:
        options.optimized_model_filepath = str(save_simplified)
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def run_whole(model: ModelProto, samples: list[dict[str, NDArray]]) -> list[dict[str, NDArray]]:
    """The model's flat outputs for each sample, by name, as its user would run it."""
    constants = {tensor.name for tensor in model.graph.initializer}
    inputs = [tensor for tensor in model.graph.input if tensor.name not in constants]
    names = [tensor.name for tensor in model.graph.output]
    batch = max(1, inputs[0].type.tensor_type.shape.dim[0].dim_value)
    # Other samples fill the batch, so that a model which mixes its rows cannot pass for one that does not.
    rows = np.add.outer(np.arange(len(samples)), np.arange(batch)) % len(samples)
    batches = [[np.concatenate([samples[row][each.name] for row in own]) for each in inputs] for own in rows]
    if all(node.domain in ("", "ai.onnx", MICROSOFT) for node in model.graph.node):
        runner, keys = session(model), [tensor.name for tensor in inputs]
        results = [runner.run(None, dict(zip(keys, each, strict=True))) for each in batches]
    else:
        for tensor in inputs:
            tensor.type.tensor_type.shape.dim[0].dim_value = batch
        results = _run_qonnx(model, batches)
    return [
        {name: output.reshape(batch, -1)[0] for name, output in zip(names, outputs, strict=True)}
        for outputs in results
    ]


def _run_qonnx(model: ModelProto, batches: list[list[NDArray]]) -> list[list[NDArray]]:
    from qonnx.core.modelwrapper import ModelWrapper
    from qonnx.core.onnx_exec import execute_onnx
    from qonnx.transformation.infer_shapes import InferShapes

    with warnings.catch_warnings(action="ignore"):
        wrapper = ModelWrapper(model).transform(InferShapes(), make_deepcopy=False, cleanup=False)
        if not wrapper.check_all_tensor_shapes_specified(fix_missing_init_shape=True):
            # QONNX's usual tidying folds the nodes that compute shapes. It also renames the tensors.
            from qonnx.util.cleanup import cleanup_model

            wrapper = cleanup_model(wrapper)
        keys = [each.name for each in wrapper.graph.input if wrapper.get_initializer(each.name) is None]
        results = [execute_onnx(wrapper, dict(zip(keys, each, strict=True))) for each in batches]
        return [[result[output.name] for output in wrapper.graph.output] for result in results]


def with_windows_spelled_out(model: ModelProto, shapes: Shapes | None = None) -> ModelProto:
    """The model without the windows that ONNX Runtime gets wrong, by the ONNX specification.

    It leaves dilation out of SAME padding, and before opset 19 it counts what `ceil_mode` adds in an average.
    `shapes` has those of the nodes' inputs; without it they are inferred.
    """
    if not any(map(_misread, model.graph.node)):
        return model
    model = copy.deepcopy(model)
    del model.graph.value_info[:]
    while node := next(filter(_misread, model.graph.node), None):
        shape = (shapes or _inferred_shapes(model))[node.input[0]]
        place, replacements = list(model.graph.node).index(node), _spelled_out(model, node, shape, shapes)
        del model.graph.node[place]
        for replacement in reversed(replacements):
            model.graph.node.insert(place, replacement)
    return model


def _misread(node: NodeProto) -> bool:
    if node.domain or node.op_type not in ("Conv", "MaxPool", "AveragePool") or any(node.output[1:]):
        return False
    given = attributes(node)
    is_dilated_same = given.get("auto_pad", "").startswith("SAME") and max(given.get("dilations", [1])) > 1
    return is_dilated_same or (node.op_type == "AveragePool" and bool(given.get("ceil_mode")))


def _inferred_shapes(model: ModelProto) -> Shapes:
    graph = onnx.shape_inference.infer_shapes(model).graph
    typed = {info.name: info.type.tensor_type.shape.dim for info in (*graph.input, *graph.value_info)}
    stored = {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
    return {name: tuple(dim.dim_value for dim in dims) for name, dims in typed.items()} | stored


def _spelled_out(
    model: ModelProto, node: NodeProto, shape: tuple[int, ...], shapes: Shapes | None
) -> list[NodeProto]:
    """A convolution gets stated pads. A pool becomes a Pad, a plain pool and, for an average, a scaling."""
    given, sizes = attributes(node), shape[2:]
    kernel = given.get("kernel_shape") or (shapes or _inferred_shapes(model))[node.input[1]][2:]
    before, after, counts = zip(
        *(_axis(given, axis, sizes, kernel[axis]) for axis in range(len(sizes))), strict=True
    )
    kept = {key: given[key] for key in ("kernel_shape", "strides", "dilations", "group") if key in given}
    if node.op_type == "Conv":
        return [helper.make_node("Conv", node.input, node.output, node.name, pads=[*before, *after], **kept)]
    result, pads = node.output[0], [0, 0, *before, 0, 0, *after]

    def constant(name: str, value: NDArray) -> NodeProto:
        return helper.make_node("Constant", [], [f"{result}/{name}"], value=numpy_helper.from_array(value))

    filler = np.float32(np.finfo(np.float32).min if node.op_type == "MaxPool" else 0)
    if opset_of(model) < 11:
        nodes = [helper.make_node("Pad", node.input, [f"{result}/padded"], pads=pads, value=float(filler))]
    else:
        nodes = [constant("pads", np.array(pads)), constant("filler", np.array(filler))]
        nodes.append(
            helper.make_node("Pad", [*node.input, *(n.output[0] for n in nodes)], [f"{result}/padded"])
        )
    pooled = result if node.op_type == "MaxPool" else f"{result}/pooled"
    nodes.append(helper.make_node(node.op_type, [f"{result}/padded"], [pooled], node.name, **kept))
    if node.op_type == "AveragePool":
        nodes.append(
            constant("shares", np.asarray(math.prod(kernel) / math.prod(np.ix_(*counts)), np.float32))
        )
        nodes.append(helper.make_node("Mul", [pooled, f"{result}/shares"], [result]))
    return nodes


def _axis(given: dict[str, Any], axis: int, sizes: tuple[int, ...], kernel: int) -> tuple[int, int, NDArray]:
    """The padding that windows reach before and after one axis, and the taps that each average counts."""
    rank, size = len(sizes), sizes[axis]
    stride, dilation = (given.get(key, [1] * rank)[axis] for key in ("strides", "dilations"))
    span = (kernel - 1) * dilation + 1
    before, after = given.get("pads", [0] * 2 * rank)[axis::rank]
    if given.get("auto_pad", "").startswith("SAME"):
        windows = math.ceil(size / stride)
        total = max((windows - 1) * stride + span - size, 0)
        before = total // 2 if given["auto_pad"] == "SAME_UPPER" else total - total // 2
        after = total - before
    else:
        # With `ceil_mode`, the last window must still start on the map or before it.
        windows = min(
            math.ceil((size + before + after - span) / stride) + 1, math.ceil((size + before) / stride)
        )
    taps = np.arange(windows)[:, None] * stride + np.arange(kernel) * dilation - before
    first, end = (-before, size + after) if given.get("count_include_pad") else (0, size)
    return before, max(int(taps.max()) + 1 - size, 0), ((taps >= first) & (taps < end)).sum(axis=1)
