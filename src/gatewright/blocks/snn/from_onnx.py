"""An ONNX model of one time step as a chain of operators.

Its first input and output are the network's. Any others are potentials, which start at zero.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, numpy_helper

from gatewright.blocks.snn import operators as ops
from gatewright.blocks.snn.network import Shape
from gatewright.blocks.snn.operators import Affine, Chain, Neurons, Operator, Rectifier, SpikeMax
from gatewright.blocks.snn.recognise import ELEMENTWISE, Cell, Form, V, elementwise
from gatewright.errors import GatewrightError
from gatewright.frontend.executor import attributes, opset_of
from gatewright.frontend.graph import Graph, UnsupportedError
from gatewright.frontend.model_files import read_model

DOMAIN = "gatewright"
_REMEDY = "See docs/papers/snn.md for what the chip runs"


@dataclass(frozen=True, eq=False)
class _Signal:
    """What an operator makes of an earlier value. Forms are resolved last, when their neurons are known."""

    before: Any
    operator: Operator | None
    shape: Shape
    floored: bool = False


def _is_constant(value: Any) -> bool:
    return value is None or isinstance(value, np.ndarray)


def _chain(value: Any) -> Chain:
    """The operators that lead from the model's input to `value`."""
    operators: list[Operator] = []
    while not isinstance(value, Chain):
        if isinstance(value, Form):
            operators = [*value.operators(), *operators]
            value = value.cell.source
        elif isinstance(value, _Signal) and value.operator:
            operators = [value.operator, *operators]
            value = value.before
        else:
            raise GatewrightError(
                f"The model's output is constant, or is rounded with no ReLU after. {_REMEDY}."
            )
    return Chain(value.input_shape, tuple(operators))


def read_onnx(path: Path) -> Chain:
    model = read_model(path)
    body = model.graph
    values: dict[str, Any] = {tensor.name: numpy_helper.to_array(tensor) for tensor in body.initializer}
    for number, tensor in enumerate([tensor for tensor in body.input if tensor.name not in values]):
        shape = tuple(dimension.dim_value for dimension in tensor.type.tensor_type.shape.dim[1:])
        if not shape or min(shape) < 1:
            raise GatewrightError(
                f"The input {tensor.name!r} of {path} needs a batch axis and then fixed sizes."
            )
        ops.require_size(shape)
        if number == 0:
            values[tensor.name] = Chain(shape)
        else:
            cell = Cell(shape)
            values[tensor.name] = Form(cell, cell.symbol(V))
    runner = Graph([], {}, {}, [], opset_of(model), 1)
    for node in body.node:
        try:
            given = [values[name] if name else None for name in node.input]
            if node.op_type == "Shape" and not isinstance(given[0], np.ndarray):
                given = [np.empty((1, *values[node.input[0]].shape), np.float32)]
            if node.domain != DOMAIN and all(map(_is_constant, given)):
                results: Any = runner.run_node(node, dict(zip(node.input, given, strict=True)))  # type: ignore[arg-type]
            else:
                results = _apply(node, given)
        except UnsupportedError as error:
            raise error.at(node) from None
        except GatewrightError as error:
            raise GatewrightError(f"Node {node.name!r} ({node.op_type}): {error}") from None
        except Exception as error:  # ONNX Runtime's errors have no class in common
            malformed = UnsupportedError(f"it is malformed ({error!r})", "Export the model again")
            raise malformed.at(node) from error
        values.update(zip(node.output, results, strict=False))
    output, *states = [values.get(tensor.name) for tensor in body.output] or [None]
    for state in [output, *states]:
        if isinstance(state, Form):
            state.cell.after = state.terms
    return _chain(output)


def _apply(node: NodeProto, given: list[Any]) -> list[Any]:
    kind, options, first = node.op_type, attributes(node), given[0]
    if node.domain == DOMAIN and kind in ("LIF", "Integrator"):
        firing = {"threshold": options["threshold"], "reset": options.get("reset")} if kind == "LIF" else {}
        leak, gain, whole = options.get("leak", 0.0), options.get("gain", 1.0), bool(options.get("whole"))
        neurons = Neurons(leak, gain, whole=whole, clipped=whole, **firing)
        return [_Signal(first, neurons, first.shape)] * 2
    if kind in ("Identity", "Dropout") or (kind == "Cast" and isinstance(first, Form)):
        return [first]
    if kind in ELEMENTWISE and any(isinstance(value, Form) for value in given):
        return [elementwise(kind, given)]
    varying = [value for value in given if not _is_constant(value)]
    if len(varying) > 1 or (varying[0] is not first and kind not in ("Add", "Sub", "Mul")):
        raise UnsupportedError("it joins two signals, and the chip runs a chain of layers", _REMEDY)
    signal = varying[0]
    if kind == "Floor":
        return [_Signal(signal, None, signal.shape, floored=True)]
    operator = _operator(kind, options, signal.shape, given)
    if isinstance(operator, Rectifier) and getattr(signal, "floored", False):
        signal, operator = signal.before, Rectifier(operator.highest, whole=True)
    return [_Signal(signal, operator, Chain(signal.shape, (operator,)).shape)]


def _operator(kind: str, options: dict[str, Any], shape: Shape, given: list[Any]) -> Operator:
    padded: list[Any] = [*given, None, None]
    first, second, third = padded[:3]
    if kind in ("Add", "Sub", "Mul", "Div"):
        leading = isinstance(first, np.ndarray)
        constant = ops.spread(first if leading else second, shape)
        if kind in ("Mul", "Div"):
            return ops.scaled(shape, constant if kind == "Mul" else 1 / constant)
        sign = -1.0 if kind == "Sub" else 1.0
        return ops.scaled(shape, sign, constant) if leading else ops.scaled(shape, 1.0, sign * constant)
    if kind in ("Gemm", "MatMul") and len(shape) == 1 and not options.get("transA"):
        weights = options.get("alpha", 1.0) * (second if options.get("transB") else second.T)
        return ops.dense(shape, weights, 0.0 if third is None else options.get("beta", 1.0) * third)
    if kind == "BatchNormalization":
        gain, offset, mean, variance = (
            np.repeat(each.astype(float), math.prod(shape[1:])) for each in given[1:]
        )
        gain = gain / np.sqrt(variance + options.get("epsilon", 1e-5))
        return ops.scaled(shape, gain, offset - gain * mean)
    if kind == "Flatten" and options.get("axis", 1) == 1:
        return ops.scaled((math.prod(shape),))
    if kind == "Reshape":
        sizes = [size or old for size, old in zip(second.tolist(), [1, *shape, *second], strict=False)]
        return ops.scaled(np.empty(shape).reshape(sizes[1:]).shape)
    if kind == "Relu":
        return Rectifier()
    if kind == "Clip" and options.get("min", second) == 0:
        return Rectifier(float(options.get("max", math.inf if third is None else third)))
    if kind == "GlobalAveragePool":
        return ops.pooling(shape, shape[1:], 1, 0, mean=True)
    if kind in ("Conv", "AveragePool", "MaxPool"):
        return _window(kind, options, shape, second, third)
    raise UnsupportedError("the chip has no such operator, or not with these settings", _REMEDY)


def _window(kind: str, options: dict[str, Any], shape: Shape, weights: Any, bias: Any) -> Affine | SpikeMax:
    strides, dilations = options.get("strides", 1), options.get("dilations", 1)
    pads = np.reshape(options.get("pads", [0, 0]), (2, -1))
    if options.get("auto_pad", "NOTSET") not in ("NOTSET", "VALID") or options.get("ceil_mode"):
        raise UnsupportedError("it has automatic padding or ceil_mode", "Give it explicit padding")
    if kind == "Conv":
        return ops.convolution(shape, weights, 0.0 if bias is None else bias, strides, pads, dilations)
    if np.max(dilations) > 1 or (
        kind == "AveragePool" and pads.any() and not options.get("count_include_pad")
    ):
        raise UnsupportedError("it is dilated, or leaves its padding out of the mean", _REMEDY)
    window = ops.pooling(shape, options["kernel_shape"], strides, pads, mean=kind == "AveragePool")
    return SpikeMax(window) if kind == "MaxPool" else window
