"""What each ONNX and QONNX operator does to a value. Those on single elements are in elementwise.py."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto
from qonnx.custom_op.general.intquant import max_int, min_int

from gatewright.frontend import windows
from gatewright.frontend.combine import ordered
from gatewright.frontend.exact import Exact, aligned, rational
from gatewright.frontend.executor import attributes
from gatewright.frontend.graph import Graph, UnsupportedError
from gatewright.frontend.layout import along_stream, concatenated, settled
from gatewright.frontend.network import Window
from gatewright.frontend.quantise import SIGN, Levels, quantised
from gatewright.frontend.ranking import top_k
from gatewright.frontend.upsampling import interpolated, source_positions, transposed_convolution
from gatewright.frontend.value import PADDING, Builder, Value


@dataclass
class Call:
    """A node, with a value, a constant or None for each of its inputs."""

    graph: Graph
    builder: Builder
    node: NodeProto
    inputs: list[Any]
    shape: tuple[int, ...]
    host_may_run: bool = False
    """Whether no weights or quantiser follow it."""

    def prefer_host(self) -> None:
        """Leaves the node to the host if that may run it, as hardware would gain nothing by it."""
        if self.host_may_run:
            raise UnsupportedError("it is better left to the host", "Put a quantiser after it")

    def attribute(self, name: str, default: Any = None) -> Any:
        return attributes(self.node).get(name, default)

    def constant(self, number: int, default: Any = None) -> NDArray:
        given = self.inputs[number] if number < len(self.inputs) else None
        if isinstance(given, Value):
            raise UnsupportedError(
                f"its input {self.node.input[number]!r} depends on the data", "That input must be a constant"
            )
        return np.asarray(default if given is None else given)

    def operands(self, *constants: NDArray, number: int = 0) -> tuple[Any, ...]:
        """Input `number`, then each constant as an array that repeats along that value's stream."""
        value = self.inputs[number]
        if not isinstance(value, Value):
            raise UnsupportedError("its data input is a constant and its parameters are not", "Swap them")
        value = replace(value, places=np.broadcast_to(value.places, self.shape))
        if any(constant.size > 1 for constant in constants) or (value.places == PADDING).any():
            value = settled(self.builder, value)
        return value, *(along_stream(value, constant) for constant in constants)


Operator = Callable[[Call], Value | list[Value | None]]
OPERATORS: dict[str, Operator] = {}
ONE, ZERO = rational(1), rational(0)


def operator(*names: str, prefer_host: bool = False) -> Callable[[Operator], Operator]:
    def register(function: Operator) -> Operator:
        def unless_the_host_may(call: Call) -> Value | list[Value | None]:
            call.prefer_host()
            return function(call)

        OPERATORS.update(dict.fromkeys(names, unless_the_host_may if prefer_host else function))
        return function

    return register


@operator("Reshape", "Flatten", "Transpose", "Squeeze", "Unsqueeze", "Identity", "Dropout", "Slice", "Split")
@operator("Gather", "Expand", "Tile", "DepthToSpace", "SpaceToDepth", "Pad")
def _move(call: Call) -> list[Value | None]:
    """Runs the node on the places themselves, counted from one so that padding is zero."""
    node, value = call.node, call.inputs[0]
    constants = {name: call.constant(i) for i, name in enumerate(node.input) if i and name}
    if node.op_type == "Pad" and call.constant(2, call.attribute("value", 0)) != 0:
        raise UnsupportedError("it pads with a value other than zero", "Pad with zeros")
    moved = call.graph.run_node(node, constants | {node.input[0]: (value.places + 1).astype(np.float32)})
    return [replace(value, places=places.astype(np.int64) - 1) for places in moved]


@operator("Resize", "Upsample")
def _resize(call: Call) -> Value | list[Value | None]:
    mode, value = call.attribute("mode", "nearest"), call.inputs[0]
    if mode == "nearest":
        return _move(call)
    call.prefer_host()
    sizes = list(zip(value.places.shape, call.shape, strict=True))
    if mode == "cubic" or (call.attribute("antialias") and any(new < old for old, new in sizes)):
        raise UnsupportedError(
            "it is cubic or antialiased", "Use linear or nearest mode, without antialiasing"
        )
    if call.attribute("keep_aspect_ratio_policy", "stretch") != "stretch":
        raise UnsupportedError("it keeps the aspect ratio by a policy", "Give it the sizes that result")
    is_old = len(call.inputs) < 3
    given = call.constant(1 if is_old else 2, call.attribute("scales", [])).tolist()
    axes = [axis % len(sizes) for axis in call.attribute("axes", range(len(sizes)))]
    scales = dict(zip(axes, given, strict=False))
    coordinates = call.attribute("coordinate_transformation_mode", "asymmetric" if is_old else "half_pixel")
    positions = {
        axis: source_positions(coordinates, old, new, scales.get(axis))
        for axis, (old, new) in enumerate(sizes)
        if old != new or scales.get(axis, 1) != 1
    }
    return interpolated(call.builder, value, positions)


@operator("Cast")
def _cast(call: Call) -> Value:
    if call.attribute("to") not in (TensorProto.FLOAT, TensorProto.DOUBLE):
        raise UnsupportedError("it casts data to a type other than float or double", "Use a Quant node")
    return call.inputs[0]


@operator("Concat")
def _concat(call: Call) -> Value:
    if not all(isinstance(value, Value) for value in call.inputs):
        raise UnsupportedError(
            "it joins a constant to the data", "Move the constant into the next layer's bias"
        )
    values = [ordered(call.builder, value) for value in call.inputs]
    return (
        concatenated(call.builder, values, call.attribute("axis") % len(call.shape))
        if values[1:]
        else values[0]
    )


def nonzero(divisor: NDArray) -> NDArray:
    if not divisor.all():
        raise UnsupportedError("it divides by zero", "Check the training")
    return divisor


def bit_width(given: NDArray) -> int:
    if np.ptp(given) or given.flat[0] % 1 or given.flat[0] < 1:
        raise UnsupportedError(
            "its bit width is not one whole number", "Use one bit width for the whole tensor"
        )
    return int(given.flat[0])


def level_range(node: NodeProto, bits: int) -> tuple[int, int]:
    signed, narrow = (
        attributes(node).get("signed", 1),
        attributes(node).get("narrow", node.op_type == "Quant"),
    )
    return int(min_int(signed, narrow, bits)), int(max_int(signed, narrow, bits))


def _requantised(call: Call, value: Value, levels: Levels, given: list[Exact]) -> Value:
    """`given` holds the input's scale and zero point, then the output's."""
    scale, zero, out_scale, out_zero = aligned(*given)
    value = ordered(call.builder, value).scaled(1 / scale, zero)
    result = quantised(call.builder, value, levels, int(out_zero[0]))
    if levels is SIGN:
        result = result.scaled(2 * ONE, ONE)
    return result.scaled(out_scale, -out_zero * out_scale)


@operator("Quant")
def _quant(call: Call) -> Value:
    value, scale, zero = call.operands(nonzero(call.constant(1)), call.constant(2))
    bits = bit_width(call.constant(3))
    levels = Levels(*level_range(call.node, bits), call.attribute("rounding_mode", "ROUND"))
    return _requantised(
        call, value, SIGN if bits == 1 and call.attribute("signed", 1) else levels, [scale, zero] * 2
    )


@operator("BipolarQuant")
def _bipolar_quant(call: Call) -> Value:
    value, scale = call.operands(call.constant(1))
    return _requantised(call, value, SIGN, [ONE, ZERO, scale, ZERO])


@operator("Trunc")
def _trunc(call: Call) -> Value:
    mode = call.attribute("rounding_mode", "FLOOR")
    if len(call.inputs) == 5:
        value, scale, zero = call.operands(nonzero(call.constant(1)), call.constant(2))
        divisor = 2.0 ** (bit_width(call.constant(3)) - bit_width(call.constant(4)))
        return _requantised(call, value, Levels(-(2**40), 2**40, mode, divisor), [scale, zero] * 2)
    value, scale, zero, out_scale = call.operands(
        nonzero(call.constant(1)), call.constant(2), call.constant(4)
    )
    divisors = 2 ** np.round(np.log2(call.constant(4) / call.constant(1)))
    if np.ptp(divisors):
        raise UnsupportedError("it drops a different number of bits in each channel", "Use a Quant node")
    divisor = float(divisors.flat[0])
    levels = Levels(*level_range(call.node, bit_width(call.constant(5))), mode, divisor)
    return _requantised(call, value, levels, [scale, zero, out_scale, zero / mpq(divisor)])


def _with_bias(call: Call, value: Value, bias: NDArray, gain: Exact = ONE) -> Value:
    value, offset = replace(call, inputs=[value]).operands(bias)
    return value.scaled(ONE, offset * gain)


@operator("Conv")
def _conv(call: Call) -> Value:
    weights, value = call.constant(1), call.inputs[0]
    given = {"kernel_shape": weights.shape[2:]} | attributes(call.node)
    window = windows.window_of(value.places.shape, call.shape, call.attribute("group", 1), given)
    result = windows.convolved(call.builder, value, window, weights, call.shape)
    return _with_bias(call, result, call.constant(2, 0.0).reshape([-1] + [1] * (len(call.shape) - 2)))


@operator("ConvTranspose")
def _transposed_conv(call: Call) -> Value:
    result = transposed_convolution(
        call.builder, call.inputs[0], call.constant(1), call.shape, attributes(call.node)
    )
    return _with_bias(call, result, call.constant(2, 0.0).reshape([-1] + [1] * (len(call.shape) - 2)))


@operator("MatMul", "Gemm")
def _matmul(call: Call) -> Value:
    number = int(not isinstance(call.inputs[0], Value))
    value, weights = call.inputs[number], call.constant(1 - number)
    if not isinstance(value, Value) or weights.ndim < 2 or weights.size != np.prod(weights.shape[-2:]):
        raise UnsupportedError("it does not multiply the data by one constant matrix", "Use a dense layer")

    def swapped(value: Value, wanted: int) -> Value:
        return (
            replace(value, places=value.places.swapaxes(-1, -2))
            if wanted and value.places.ndim > 1
            else value
        )

    # With the weights on the left, transpose the whole product.
    flips = [call.attribute("transA", 0) != number, call.attribute("transB", 0) != number]
    weights = weights.reshape(weights.shape[-2:])
    product = windows.multiplied(
        call.builder, swapped(value, flips[number]), weights.T if flips[1 - number] else weights
    )
    product = swapped(product, number).scaled(rational(call.attribute("alpha", 1.0)), ZERO)
    product = replace(product, places=product.places.reshape(call.shape))
    return _with_bias(call, product, call.constant(2, 0.0), rational(call.attribute("beta", 1.0)))


@operator("MaxPool", "GlobalMaxPool", "AveragePool", "GlobalAveragePool")
def _pool(call: Call) -> Value:
    value = call.inputs[0]
    shape = value.places.shape
    given = {"kernel_shape": shape[2:]} | attributes(call.node)
    window = windows.window_of(shape, call.shape, shape[1], given)
    if "Max" in call.node.op_type:
        value = value if value.is_monotonic else _quantised_early(call, value)
        return windows.max_pooled(call.builder, value, window, call.shape)
    counted = window
    if given.get("count_include_pad"):
        # Stated padding counts; what ceil_mode adds beyond it does not.
        top, left, bottom, right = window.pads
        below, beyond = (
            [0, *given.get("pads", [])[len(shape) - 2 :]][-2:] if "pads" in given else (bottom, right)
        )
        below, beyond = min(below, bottom), min(beyond, right)
        height, width = window.height + top + below, window.width + left + beyond
        counted = replace(window, height=height, width=width, pads=(0, 0, bottom - below, right - beyond))
    return windows.averaged(call.builder, value, window, counted, call.shape)


def _quantised_early(call: Call, value: Value) -> Value:
    """Only codes can be pooled, so a quantiser right after a maximum is applied before it too."""
    quantiser, *others = call.graph.readers()[call.node.output[0]] or [call.node]
    constants = [call.graph.constants.get(name) for name in quantiser.input[1:]]
    is_fixed = all(each is not None and each.size == 1 and each.item() >= 0 for each in constants)
    if quantiser.op_type != "Quant" or others or not is_fixed or call.node.output[0] in call.graph.outputs:
        return value
    early = _quant(replace(call, node=quantiser, inputs=[value, *constants], shape=value.places.shape))
    assert isinstance(early, Value)
    return early


@operator("ReduceMean", "ReduceSum", "ReduceMax")
def _reduce(call: Call) -> Value:
    """A pool over the reduced axes."""
    places = call.inputs[0].places
    given = call.constant(1, call.attribute("axes", [])).tolist()
    if not given and call.attribute("noop_with_empty_axes"):
        return call.inputs[0]
    axes = sorted(axis % places.ndim for axis in given or range(places.ndim))
    moved = np.moveaxis(places, axes, range(-len(axes), 0))
    results, terms = math.prod(call.shape), places.size // math.prod(call.shape)
    runs = np.sort(moved.reshape(results, terms), axis=1)
    order = np.argsort(runs[:, 0])
    is_along_stream = results > 1 and np.array_equal(runs[order].ravel(), np.arange(places.size))
    if is_along_stream and not call.builder.network.reloadable:
        # Each result's terms arrive together, as the channels of a pixel do, so nothing is reordered.
        moved, shape = runs[order].reshape(1, 1, 1, -1), (1, 1, 1, results)
        window = Window(1, places.size, 1, 1, kernel=(1, terms), stride=(1, terms))
    else:
        moved, shape, order = (
            moved.reshape(1, results, -1, moved.shape[-1]),
            (1, results, 1, 1),
            np.arange(results),
        )
        _, _, height, width = moved.shape
        window = Window(height, width, results, results, (height, width))
    value = replace(call.inputs[0], places=moved)
    if call.node.op_type == "ReduceMax":
        result = windows.max_pooled(call.builder, value, window, shape)
    else:
        result = windows.averaged(call.builder, value, window, window, shape)
        result = result.scaled(ONE * (terms if call.node.op_type == "ReduceSum" else 1), ZERO)
    return replace(result, places=result.places.ravel()[np.argsort(order)].reshape(call.shape))


@operator("TopK")
def _top_k(call: Call) -> list[Value | None]:
    k, axis = int(call.constant(1, call.attribute("k")).item()), call.attribute("axis", -1)
    return [None, top_k(call.builder, call.inputs[0], axis, k, bool(call.attribute("largest", 1)))]


@operator("ArgMax", "ArgMin")
def _arg_max(call: Call) -> Value:
    if call.attribute("select_last_index"):
        raise UnsupportedError("it gives ties to the last index", "Give them to the first")
    result = top_k(call.builder, call.inputs[0], call.attribute("axis", 0), 1, call.node.op_type == "ArgMax")
    return replace(result, places=result.places.reshape(call.shape))
