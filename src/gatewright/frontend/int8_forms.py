"""Brings a quantised ONNX model to a form that computes the same, and that every step after it can take."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from gatewright.errors import GatewrightError
from gatewright.frontend.codes import Coding, store_codings
from gatewright.frontend.executor import attributes

OUTPUT_SCALE = {
    "QuantizeLinear": 1, "QLinearConcat": 0, "QGemm": 7,
    "QLinearConv": 6, "QLinearMatMul": 6, "QLinearAdd": 6, "QLinearMul": 6,
    "QLinearSigmoid": 3, "QLinearLeakyRelu": 3, "QLinearSoftmax": 3,
    "QLinearAveragePool": 3, "QLinearGlobalAveragePool": 3,
}  # fmt: skip
"""For each node that makes codes, the input that holds their scale. The next holds their zero point."""
CODE_KEEPING = {
    "Reshape", "Flatten", "Transpose", "Squeeze", "Unsqueeze", "Identity", "Slice", "Split", "MaxPool",
}  # fmt: skip
_PRODUCT_INPUTS = {
    "QLinearConv": (2, 3, 5), "QLinearMatMul": (2, 3, 5), "QGemm": (2, 3, 5),
    "ConvInteger": (2, 1, 3), "MatMulInteger": (2, 1, 3),
}  # fmt: skip
"""The places of the data's zero point, the weights and their zero point."""
_CODE_TYPES = (TensorProto.INT8, TensorProto.UINT8, TensorProto.INT16, TensorProto.UINT16)
_FOUR_BITS: dict[int, NDArray] = {
    TensorProto.INT4: np.array([-8, 7], np.int8),
    TensorProto.UINT4: np.array([0, 15], np.uint8),
}
_DYNAMIC = ("DynamicQuantizeLinear", "DynamicQuantizeMatMul", "DynamicQuantizeLSTM", "MatMulNBits")


def normalise(model: ModelProto, path: Path | str) -> ModelProto:
    """Changes the model in place, and returns it."""
    if dynamic := [node for node in model.graph.node if node.op_type in _DYNAMIC]:
        names = ", ".join(f"{node.name or node.output[0]!r} ({node.op_type})" for node in dynamic)
        raise GatewrightError(
            f"{path} is quantised dynamically or in its weights alone, at {names}, and hardware needs a "
            "fixed scale for every tensor. Quantise the float model with ONNX Runtime's `quantize_static`, "
            "or build the float model with --calibration."
        )
    _widen_four_bits(model)
    _make_weights_unsigned(model)
    _make_ends_real(model)
    return model


def _constants(model: ModelProto) -> dict[str, TensorProto]:
    nodes = (node for node in model.graph.node if node.op_type == "Constant" and node.attribute)
    inline = {node.output[0]: node.attribute[0].t for node in nodes if node.attribute[0].name == "value"}
    return inline | {tensor.name: tensor for tensor in model.graph.initializer}


def _store(model: ModelProto, name: str, value: NDArray) -> str:
    model.graph.initializer.append(numpy_helper.from_array(value, name))
    return name


def _widen_four_bits(model: ModelProto) -> None:
    """NumPy and ONNX Runtime cannot pass 4-bit tensors to each other."""
    constants = _constants(model)
    for place, node in reversed(list(enumerate(model.graph.node))):
        if node.op_type != "QuantizeLinear":
            continue
        zero = constants.get([*node.input, ""][2])
        kind = attributes(node).get("output_dtype") if zero is None else zero.data_type
        if kind not in _FOUR_BITS:
            continue
        codes, ends = node.output[0], _FOUR_BITS[kind]
        for attribute in node.attribute:
            if attribute.name == "output_dtype":
                attribute.i = helper.np_dtype_to_tensor_dtype(ends.dtype)
        node.output[0] = f"{codes}/wide"
        limits = [_store(model, f"{codes}/limit{number}", ends[number]) for number in (0, 1)]
        model.graph.node.insert(place + 1, helper.make_node("Clip", [node.output[0], *limits], [codes]))
    for tensor in constants.values():
        if tensor.data_type in _FOUR_BITS:
            wide = numpy_helper.to_array(tensor).astype(_FOUR_BITS[tensor.data_type].dtype)
            tensor.CopyFrom(numpy_helper.from_array(wide, tensor.name))
    for declared in (*model.graph.input, *model.graph.value_info, *model.graph.output):
        if (kind := declared.type.tensor_type.elem_type) in _FOUR_BITS:
            declared.type.tensor_type.elem_type = helper.np_dtype_to_tensor_dtype(_FOUR_BITS[kind].dtype)


def _make_weights_unsigned(model: ModelProto) -> None:
    """On x86 without VNNI, ONNX Runtime saturates sums of uint8 codes times int8 weights, and so errs."""
    constants = _constants(model)
    for node in model.graph.node:
        places = _PRODUCT_INPUTS.get(node.op_type)
        if places is None or len(node.input) <= max(places):
            continue
        given = [constants.get(node.input[number], TensorProto()) for number in places]
        if [each.data_type for each in given] == [TensorProto.UINT8, TensorProto.INT8, TensorProto.INT8]:
            for number, signed in zip(places[1:], given[1:], strict=True):
                lifted = (numpy_helper.to_array(signed).astype(np.int16) + 128).astype(np.uint8)
                node.input[number] = _store(model, f"{node.output[0]}/unsigned{number}", lifted)


def _make_ends_real(model: ModelProto) -> None:
    """Puts a quantiser after each input that is integer codes, and its inverse before each such output."""
    graph, constants, codings = model.graph, _constants(model), {}
    for declared in (*graph.input, *graph.output):
        kind, name, is_input = declared.type.tensor_type, declared.name, declared in graph.input
        if kind.elem_type not in _CODE_TYPES or name in constants:
            continue
        given = (_read_with if is_input else _made_with)(list(graph.node), name)
        arrays = [numpy_helper.to_array(constants[each]) for each in given if each in constants]
        if not given or len(arrays) < len(given) or max(map(np.size, arrays)) > 1 or not arrays[0].item() > 0:
            continue
        dtype = helper.tensor_dtype_to_np_dtype(kind.elem_type)
        scale, zero = (array.reshape(()) for array in [*arrays, np.zeros((), dtype)][:2])
        codings[name] = Coding.of(dtype, scale, zero)
        for node in graph.node:
            for names in (node.input, node.output):
                names[:] = [f"{name}/codes" if each == name else each for each in names]
        parameters = [_store(model, f"{name}/scale", scale), _store(model, f"{name}/zero", zero)]
        kind.elem_type = TensorProto.FLOAT
        if is_input:
            graph.node.insert(
                0, helper.make_node("QuantizeLinear", [name, *parameters], [f"{name}/codes"], name)
            )
        else:
            graph.node.append(helper.make_node("DequantizeLinear", [f"{name}/codes", *parameters], [name]))
    store_codings(model, codings)


def _read_with(nodes: list[NodeProto], tensor: str) -> list[str]:
    """The scale, and the zero point if there is one, of the first node that reads `tensor` as codes."""
    reached = {tensor}
    for node in nodes:
        for place, name in enumerate(node.input):
            if name in reached and node.op_type in ("DequantizeLinear", *OUTPUT_SCALE):
                return list(filter(None, node.input[place + 1 : place + 3]))
            if name in reached and node.op_type in CODE_KEEPING:
                reached.update(node.output)
    return []


def _made_with(nodes: list[NodeProto], tensor: str) -> list[str]:
    """The same of the node that made the codes in `tensor`."""
    makers = {name: node for node in nodes for name in node.output}
    while (node := makers.pop(tensor, NodeProto())).op_type in (*CODE_KEEPING, "Cast", "Clip"):
        tensor = node.input[0]
    place = OUTPUT_SCALE.get(node.op_type, len(node.input))
    return list(filter(None, node.input[place : place + 2]))
