"""From QONNX to FINN's RTL layers, by the transformations of FINN's default build steps.

`finn.builder` cannot be imported without Vivado, so they are called here in its order.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
from finn.transformation.fpgadataflow.convert_to_hw.conv_inp_gen import InferConvInpGen
from finn.transformation.fpgadataflow.convert_to_hw.quantized_matrix_vector_activation import (
    InferQuantizedMatrixVectorActivation,
)
from finn.transformation.fpgadataflow.convert_to_hw.thresholding import InferThresholdingLayer
from finn.transformation.fpgadataflow.minimize_accumulator_width import MinimizeAccumulatorWidth
from finn.transformation.fpgadataflow.minimize_weight_bit_width import MinimizeWeightBitWidth
from finn.transformation.fpgadataflow.specialize_layers import SpecializeLayers
from finn.transformation.move_reshape import RemoveCNVtoFCFlatten
from finn.transformation.qonnx.convert_qonnx_to_finn import ConvertQONNXtoFINN
from finn.transformation.streamline import Streamline, absorb, reorder
from finn.transformation.streamline.round_thresholds import RoundAndClipThresholds
from finn.util.fpgadataflow import is_fpgadataflow_node, is_hls_node
from onnx import NodeProto, helper
from qonnx.core.datatype import DataType
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp
from qonnx.transformation.base import Transformation
from qonnx.transformation.change_3d_tensors_to_4d import Change3DTo4DTensors
from qonnx.transformation.general import GiveUniqueNodeNames, RemoveUnusedTensors
from qonnx.transformation.infer_data_layouts import InferDataLayouts
from qonnx.transformation.infer_datatypes import InferDataTypes
from qonnx.transformation.infer_shapes import InferShapes
from qonnx.transformation.insert_topk import InsertTopK
from qonnx.transformation.lower_convs_to_matmul import LowerConvsToMatMul
from qonnx.util.cleanup import cleanup_model

from gatewright.errors import GatewrightError
from gatewright.frontend.model_files import read_model
from gatewright.frontend.network import Layer, MaxPool, Tensor, TopK, Window, bits_for
from gatewright.frontend.storage import DOMAIN, LAYERS, to_node

FPGA_PART = "xc7z020clg400-1"
"""FINN takes only the kind of DSP from it, which all 7-series parts share."""
REMEDY = "Leave out `--kernels finn` to build it with Gatewright's own kernels."
_WEIGHTED = ("Conv", "MatMul", "Gemm", "ConvTranspose")
_HOST_HEAD = ("Transpose", "Reshape", "Flatten")
_HOST_TAIL = (*_HOST_HEAD, "Mul", "Add", "Sub", "Div", "Softmax", "LogSoftmax", "Identity")


@contextmanager
def finn_step(name: str) -> Iterator[None]:
    """FINN and QONNX stop with assertions and exceptions of any class."""
    try:
        yield
    except GatewrightError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise GatewrightError(f"Stock FINN stops while {name}: {reason}. {REMEDY}") from error


def refusal(node: NodeProto, reason: str) -> GatewrightError:
    return GatewrightError(f"Stock FINN cannot build node {node.name!r} ({node.op_type}): {reason}. {REMEDY}")


def _run(model: ModelWrapper, *steps: Transformation) -> ModelWrapper:
    for step in steps:
        model = model.transform(step)
    return model


def load(path: Path, top_k: int | None) -> ModelWrapper:
    stored = read_model(path)
    with finn_step("tidying the model"):
        model = cleanup_model(ModelWrapper(stored), override_inpsize=1)
        if len(model.graph.input) != 1 or len(model.graph.output) != 1:
            raise GatewrightError("The model must have one input and one output.")
        for node in model.graph.node:
            if model.get_initializer(node.input[0]) is None and len(model.find_consumers(node.input[0])) > 1:
                raise refusal(node, "its input forks, and FINN's forks are HLS kernels, which need Vivado")
            if node.op_type in ("Conv", "MaxPool"):
                _state_defaults(node, len(model.get_tensor_shape(node.input[0])) - 2)
        return cleanup_model(model.transform(InsertTopK(k=top_k))) if top_k else model


def _state_defaults(node: NodeProto, axes: int) -> None:
    """ONNX's optional attributes, which QONNX's transformations take for granted."""
    given = {attribute.name: attribute for attribute in node.attribute}
    defaults: dict[str, int | list[int]] = {"strides": [1] * axes}
    if "auto_pad" not in given or given["auto_pad"].s == b"NOTSET":
        defaults["pads"] = [0] * 2 * axes
    if node.op_type == "Conv":
        defaults |= {"dilations": [1] * axes, "group": 1}
    node.attribute.extend(helper.make_attribute(k, v) for k, v in defaults.items() if k not in given)


def input_quantiser(model: ModelWrapper) -> NodeProto:
    """It and the nodes before it run on the host, as FINN's users feed integers."""
    node = model.find_consumer(model.graph.input[0].name)
    while node.op_type not in (*_WEIGHTED, "Quant") and (after := model.find_consumer(node.output[0])):
        node = after
    if node.op_type != "Quant":
        raise refusal(node, "its RTL kernels need an input that is quantised to 2 bits or more")
    if model.get_initializer(node.input[2]).any():
        raise refusal(node, "it takes no zero point on the input")
    return node


def streamline(original: ModelWrapper) -> ModelWrapper:
    """FINN's graph of integer products and thresholds. Its input is the input quantiser's integers."""
    model = ModelWrapper(original.model, make_deepcopy=True)
    quantiser = input_quantiser(model)
    kind, shape = (
        getCustomOp(quantiser).get_integer_datatype(model),
        model.get_tensor_shape(quantiser.output[0]),
    )
    scaling = helper.make_node("Mul", ["codes", quantiser.input[1]], quantiser.output)
    while quantiser is not None:
        node, quantiser = quantiser, model.find_producer(quantiser.input[0])
        model.graph.node.remove(node)
    model.graph.node.insert(0, scaling)
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("codes", onnx.TensorProto.FLOAT, shape))
    model.set_tensor_datatype("codes", kind)
    with finn_step("converting from QONNX"):
        model = cleanup_model(model).transform(ConvertQONNXtoFINN())
        if len(shape) == 3 and model.get_nodes_by_op_type("Conv"):
            model = model.transform(Change3DTo4DTensors())
            for pool in model.get_nodes_by_op_type("MaxPool"):
                for attribute in pool.attribute:
                    if attribute.name == "dilations" and len(attribute.ints) == 1:
                        attribute.ints.append(1)  # QONNX leaves this one attribute in 1-D
    with finn_step("streamlining"):
        return _run(
            model, absorb.AbsorbScalarBiasIntoMultiThreshold(), Streamline(),
            reorder.MoveScalarLinearPastInvariants(), Streamline(), LowerConvsToMatMul(),
            reorder.MakeMaxPoolNHWC(), absorb.AbsorbTransposeIntoMultiThreshold(), reorder.MakeMaxPoolNHWC(),
            absorb.AbsorbConsecutiveTransposes(), Streamline(), absorb.AbsorbScalarMulAddIntoTopK(),
            InferDataLayouts(), RemoveUnusedTensors(),
        )  # fmt: skip


def to_hardware(streamlined: ModelWrapper) -> ModelWrapper:
    """FINN's hardware layers with their widths minimised, and ours where it has only HLS."""
    with finn_step("inferring hardware layers"):
        model = _run(
            streamlined, InferThresholdingLayer(), InferQuantizedMatrixVectorActivation(), InferConvInpGen(),
            absorb.AbsorbConsecutiveTransposes(), MinimizeWeightBitWidth(), MinimizeAccumulatorWidth(),
            InferDataTypes(), RoundAndClipThresholds(), InferDataTypes(), MinimizeWeightBitWidth(),
            InferDataTypes(), _InferOwnLayers(), RemoveCNVtoFCFlatten(), GiveUniqueNodeNames(),
        )  # fmt: skip
    hardware_nodes(model)
    return model


def specialise(layers: ModelWrapper) -> ModelWrapper:
    """Every FINN layer as RTL, which FINN would not choose unasked below 4 bits."""
    model = ModelWrapper(layers.model, make_deepcopy=True)
    for node in hardware_nodes(model):
        operator = getCustomOp(node)
        operator.set_nodeattr("preferred_impl_style", "rtl")
        if node.op_type == "MVAU":
            kind = operator.get_input_datatype(1)
            if model.get_initializer(node.input[1]).min() == kind.min() and kind.bitwidth() > 1:
                # One more bit makes full-range weights narrow, as the DSP48E1 kernel needs.
                wider = DataType[f"INT{kind.bitwidth() + 1}"]
                operator.set_nodeattr("weightDataType", wider.name)
                model.set_tensor_datatype(node.input[1], wider)
    with finn_step("choosing RTL kernels"):
        model = _run(model, SpecializeLayers(FPGA_PART), InferShapes())
    for node in filter(is_hls_node, model.graph.node):
        raise refusal(node, "for operands of these widths it has only an HLS kernel, which needs Vivado")
    return model


def hardware_nodes(model: ModelWrapper) -> list[NodeProto]:
    """The one chain of hardware layers, between a change of layout and a float tail."""
    nodes = list(model.graph.node)
    places = [place for place, node in enumerate(nodes) if is_fpgadataflow_node(node)] or [len(nodes)]
    for place, node in enumerate(nodes):
        allowed = _HOST_HEAD if place < places[0] else _HOST_TAIL if place > places[-1] else ()
        if place not in places and node.op_type not in allowed:
            raise refusal(node, "streamlining leaves it, and FINN has no RTL kernel for it")
    if places[0] == len(nodes):
        raise GatewrightError("The model has no layer to put in hardware.")
    return nodes[places[0] : places[-1] + 1]


def is_own(node: NodeProto) -> bool:
    """Whether it is one of our layers, which FINN finds as custom operators."""
    return node.op_type.removesuffix("_rtl") in LAYERS


class _InferOwnLayers(Transformation):
    """Max pooling and top-k on integers become our operators."""

    def apply(self, model: ModelWrapper) -> tuple[ModelWrapper, bool]:
        for node in model.graph.node:
            kind = model.get_tensor_datatype(node.input[0])
            if node.op_type not in ("MaxPoolNHWC", "TopK") or not kind.is_integer() or kind.bitwidth() < 2:
                continue
            name, size = node.output[-1], math.prod(model.get_tensor_shape(node.input[0]))
            shape, layer = model.get_tensor_shape(name), self._layer(model, node)
            result = DataType[f"UINT{bits_for(layer.classes - 1)}"] if isinstance(layer, TopK) else kind
            source, output = (
                Tensor(count, each.bitwidth(), np.array([2 ** each.bitwidth() - 1]))
                for count, each in ((size, kind), (math.prod(shape), result))
            )
            node.CopyFrom(to_node(layer, output))
            model.get_tensor_valueinfo(name).type.tensor_type.elem_type = onnx.TensorProto.FLOAT
            operator = getCustomOp(node)
            operator.set_sources([source], [kind])
            operator.set_nodeattr("outputDataType", result.name)
            operator.set_nodeattr("outputShape", shape)
            operator.infer_node_datatype(model)
        model.set_opset_import(DOMAIN, 1)
        return model, False

    @staticmethod
    def _layer(model: ModelWrapper, node: NodeProto) -> Layer:
        given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        names = (node.output[-1], node.name, node.input[:1])
        shape, result = model.get_tensor_shape(node.input[0]), model.get_tensor_shape(node.output[-1])
        if node.op_type == "TopK":
            if given.get("axis", -1) % len(shape) != len(shape) - 1 or not given.get("largest", 1):
                raise refusal(node, "only the largest along the last axis can be ranked")
            return TopK(*names, shape[-1], result[-1])
        window = Window(
            shape[1], shape[2], shape[3], shape[3], tuple(given["kernel_shape"]),
            tuple(given["strides"]), tuple(given.get("dilations", (1, 1))), tuple(given.get("pads", [0] * 4)),
        )  # fmt: skip
        if [window.out_height, window.out_width] != result[1:3]:
            raise refusal(node, "it rounds its output's size up")
        return MaxPool(*names, window)
