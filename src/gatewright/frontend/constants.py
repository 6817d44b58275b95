"""Folds a graph's constant nodes, and finds the shape of every other tensor."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper

from gatewright.frontend.executor import attributes
from gatewright.frontend.graph import MAX_TENSOR_ELEMENTS, Graph, UnsupportedError

# These keep quantised values exact in float64: they move them, or scale them by one float32.
_EXACT_IN_FLOAT64 = {
    "Transpose",
    "Reshape",
    "Flatten",
    "Squeeze",
    "Unsqueeze",
    "Identity",
    "Concat",
    "Mul",
    "Div",
}


@dataclass
class Folded:
    exact: dict[str, NDArray]
    """Constants; quantised ones as code times scale in float64, as float32 would round the product."""
    blanks: dict[str, NDArray]
    """Each other tensor for an input of zeros."""


def fold_constants(graph: Graph) -> Folded:
    """Leaves only the nodes that depend on the input's values in `graph`."""
    values = graph.constants | {name: source.blank() for name, source in graph.inputs.items()}
    exact: dict[str, NDArray] = {}
    dynamic = []
    for node in graph.nodes:
        try:
            with np.errstate(all="ignore"):
                results = dict(zip(node.output, _run(graph, node, values), strict=False))
        except UnsupportedError as error:
            raise error.at(node) from None
        values |= results
        if node.op_type in ("Shape", "Size"):
            graph.constants |= results
        elif all(name in graph.constants for name in node.input if name):
            graph.constants |= results
            exact |= _exact_results(graph, node, exact)
        else:
            dynamic.append(node)
    graph.nodes = dynamic
    return Folded(graph.constants | exact, {k: v for k, v in values.items() if k not in graph.constants})


def _run(graph: Graph, node: NodeProto, values: dict[str, NDArray]) -> list[NDArray]:
    try:
        results = graph.run_node(node, values)
    except Exception as error:  # ONNX Runtime's errors share no narrower class.
        reason = str(error).strip().splitlines()[0][:300].rstrip(".") if str(error).strip() else repr(error)
        raise UnsupportedError(
            f"QONNX's executor cannot run it ({reason})",
            "Export the model with standard ONNX and QONNX operators",
        ) from None
    # Weights may be of any size, and so may their quantised or transposed copies.
    largest = max(
        [MAX_TENSOR_ELEMENTS, *(graph.constants[n].size for n in node.input if n in graph.constants)]
    )
    if any(result.size > largest and not node.op_type.endswith("Quant") for result in results):
        raise UnsupportedError(f"its output has over {MAX_TENSOR_ELEMENTS:,} elements", "Use a smaller input")
    return results


def linear_parameters(graph: Graph, node: NodeProto, shape: tuple[int, ...]) -> tuple[NDArray, NDArray]:
    """The scale and zero point of a QuantizeLinear or DequantizeLinear node, to broadcast against `shape`."""
    names, given = list(filter(None, node.input[1:])), attributes(node)
    if any(name not in graph.constants for name in names):
        raise UnsupportedError("its scale depends on the data", "Use a static scale")
    scale, *rest = (graph.constants[name] for name in names)
    dtype = helper.tensor_dtype_to_np_dtype(given.get("output_dtype") or TensorProto.UINT8)
    axis, block = given.get("axis", 1) % max(len(shape), 1), given.get("block_size")

    def spread(values: NDArray) -> NDArray:
        if (values == values.flat[0]).all():
            return values.ravel()[:1].reshape(())
        if block:
            return values.take(np.arange(shape[axis]) // block, axis)
        return values.reshape([-1 if each == axis else 1 for each in range(len(shape))])

    return spread(scale), spread(rest[0] if rest else np.zeros(1, dtype))


def _exact_results(graph: Graph, node: NodeProto, exact: dict[str, NDArray]) -> dict[str, NDArray]:
    given = [graph.constants[name] for name in node.input if name]
    if node.op_type == "Quant":
        # The codes are those that the executor finds, as in training.
        scale, zero = (value.astype(np.float64) for value in given[1:3])
        codes = np.rint(graph.constants[node.output[0]] / scale + zero)
        return {node.output[0]: (codes - zero) * scale}
    if node.op_type == "DequantizeLinear":
        scale, zero = (each.astype(np.float64) for each in linear_parameters(graph, node, given[0].shape))
        return {node.output[0]: (given[0] - zero) * scale}
    if node.op_type in _EXACT_IN_FLOAT64 and any(name in exact for name in node.input):
        wide = {name: exact.get(name, value.astype(np.float64) if value.dtype.kind == "f" else value)
                for name, value in zip(node.input, given, strict=False)}  # fmt: skip
        return {node.output[0]: graph.run_node(node, wide)[0]}
    return {}
