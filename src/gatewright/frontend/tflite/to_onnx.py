"""A TFLite file as an ONNX model, or a list of all the operators that stand in the way."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from gatewright.errors import GatewrightError
from gatewright.frontend.codes import Coding, store_codings
from gatewright.frontend.integer_nodes import DOMAIN, OPSET, functions_for
from gatewright.frontend.tflite import layers, litert, movement  # noqa: F401 (they register translators)
from gatewright.frontend.tflite.elementwise import quantised
from gatewright.frontend.tflite.model import TYPES, Model, Operator, Tensor
from gatewright.frontend.tflite.reader import damaged, parse
from gatewright.frontend.tflite.translation import TRANSLATORS, Refusal, Translation

_OF_SHAPES_ALONE = ("SHAPE", "RANK", "ZEROS_LIKE")
_MAIN_NODES = ("Conv", "ConvTranspose", "Gemm", "MatMul", "MaxPool", "AveragePool", "Resize")
_OTHER_OPERATOR = "Replace it with those in docs/guide/int8.md, or end the model before it"
_REMEDIES = {
    "custom TFLite_Detection_PostProcess": "Export the detector without its post-processing",
    "SPACE_TO_BATCH_ND": "Convert the model with a fixed batch size, so that dilated convolutions are fused",
    "BATCH_TO_SPACE_ND": "Convert the model with a fixed batch size, so that dilated convolutions are fused",
}


def levels_name(tensor: Tensor) -> str:
    """In the graph, for a quantised tensor."""
    return f"{tensor.name.partition(';')[0]}#{tensor.index}"


def end_names(model: Model) -> dict[Tensor, str]:
    """In the graph, for the inputs and outputs. A file may give one name to several."""
    ends = list(dict.fromkeys([*model.inputs, *model.outputs]))
    counts = Counter(tensor.name for tensor in ends)
    return {each: each.name if counts[each.name] == 1 else f"{each.name}_{each.index}" for each in ends}


def translate(path: Path, most_operators: int) -> onnx.ModelProto:
    model = parse(path, most_operators)
    _check_tensors(path, model)
    operators = _live_operators(path, model)
    dynamic = {*model.inputs, *(tensor for operator in operators for tensor in operator.outputs)}
    refusals = {operator: reason for operator in operators if (reason := _unsupported(operator, dynamic))}
    try:
        _settle(path, model, operators)
    except litert.LiteRtError as error:
        if refusals:
            raise _listed(path, refusals) from None
        raise damaged(path, f"LiteRT cannot run it ({error})") from None

    ends = end_names(model)
    graph = _started(model, operators, ends)
    for operator in operators:
        try:
            if operator not in refusals:
                _translate(graph, operator, ends)
        except Refusal as error:
            refusals[operator] = str(error)
        except litert.LiteRtError as error:
            refusals[operator] = f"LiteRT fails on some of its codes ({error}). {_OTHER_OPERATOR}."
        except (LookupError, ValueError, TypeError, ArithmeticError) as error:
            raise damaged(path, f"{operator.name!r} is no valid {operator.kind} ({error!r})") from None
        for tensor in operator.outputs:
            graph.names.setdefault(tensor, levels_name(tensor))
    if refusals:
        raise _listed(path, {each: refusals[each] for each in operators if each in refusals})
    for tensor in dict.fromkeys(model.outputs):
        if tensor.is_quantised:
            graph.operator = Operator("DEQUANTIZE", [], [tensor])
            graph.own_node("Dequantise", graph.names[tensor], tensor.scale[0])
            graph.nodes[-1].output[0] = ends[tensor]
    return _assembled(model, graph, ends)


def _started(model: Model, operators: list[Operator], ends: dict[Tensor, str]) -> Translation:
    """With the inputs, of which the quantised ones arrive as real values."""
    graph = Translation(operators[0], readers=defaultdict(set, {each: {"output"} for each in model.outputs}))
    for operator in operators:
        for tensor in operator.operands:
            graph.readers[tensor].add(operator.kind)
    for name in ends.values():
        graph.unique(name)
    for tensor in model.inputs:
        graph.names[tensor] = ends[tensor]
        if tensor.is_8_bit:
            graph.operator = Operator("QUANTIZE", [], [tensor])
            _name(graph, tensor, quantised(graph, ends[tensor], tensor), levels_name(tensor))
    return graph


def _check_tensors(path: Path, model: Model) -> None:
    tensors = model.tensors()
    if sum(math.prod(tensor.shape) for tensor in tensors if tensor.data is None) > litert.MAX_ELEMENTS:
        raise GatewrightError(
            f"The tensors of {path} have over {litert.MAX_ELEMENTS:,} elements. Use a smaller input or batch."
        )
    for tensor in tensors:
        is_coded = tensor.type in TYPES and tensor.is_quantised and tensor.data is None
        # A channel of zero weights may have a scale of zero.
        is_positive = tensor.scale > 0 if is_coded else tensor.scale >= 0
        if not (is_positive & np.isfinite(tensor.scale)).all():
            raise damaged(path, f"the tensor {tensor.name!r} has a scale that is not a positive number")
        if is_coded and not np.iinfo(tensor.dtype).min <= tensor.zero_point <= np.iinfo(tensor.dtype).max:
            raise damaged(path, f"the zero point of the tensor {tensor.name!r} is not one of its codes")


def _live_operators(path: Path, model: Model) -> list[Operator]:
    """Those that depend on the inputs' values, and on which an output depends."""
    dynamic, found = set(model.inputs), []
    for operator in model.operators:
        if operator.kind not in _OF_SHAPES_ALONE and dynamic.intersection(operator.operands):
            dynamic.update(operator.outputs)
            found.append(operator)
    for tensor in model.outputs:
        if tensor not in dynamic or tensor in model.inputs:
            raise GatewrightError(
                f"No operator of {path} makes its output {tensor.name!r} from its inputs. Leave it out."
            )
    if not model.outputs or any(tensor.data is not None for tensor in dynamic):
        raise damaged(path, "it has no outputs, or it overwrites a constant")
    needed, live = set(model.outputs), []
    for operator in reversed(found):
        if needed.intersection(operator.outputs):
            needed.update(operator.operands)
            live.append(operator)
    return live[::-1]


def _unsupported(operator: Operator, dynamic: set[Tensor]) -> str | None:
    if operator.kind not in TRANSLATORS:
        remedy = _REMEDIES.get(operator.kind, _OTHER_OPERATOR)
        return f"Gatewright has no hardware for this operator. {remedy}."
    for tensor in (*operator.operands, *operator.outputs):
        if tensor.type not in TYPES:
            return f"its tensor {tensor.name!r} is {tensor.type}. Convert the model to int8 or float32."
        if tensor in dynamic and tensor.is_quantised and not tensor.is_8_bit:
            return "its data is not 8-bit with one scale. Convert the model with int8 activations."
    return None


def _settle(path: Path, model: Model, live: list[Operator]) -> None:
    """Runs the model once, for its true shapes and for the constants that it computes."""
    made = {tensor for operator in live for tensor in operator.outputs}
    computed = {tensor for operator in model.operators for tensor in operator.outputs}
    used = dict.fromkeys(tensor for each in live for tensor in (*each.operands, *each.outputs))
    wanted = [tensor for tensor in used if tensor in computed]
    if unknown := [tensor for tensor in model.inputs if tensor.type not in TYPES]:
        raise litert.LiteRtError(f"its input {unknown[0].name!r} is {unknown[0].type}")
    sample = [_trial_input(tensor) for tensor in model.inputs]
    (results,) = litert.run(path.read_bytes(), [sample], [tensor.index for tensor in wanted])
    for tensor, result in zip(wanted, results, strict=True):
        tensor.shape, tensor.data = result.shape, None if tensor in made else result


def _trial_input(tensor: Tensor) -> NDArray:
    """Not zeros, as the int8 softmax crashes on 512 equal scores."""
    random = np.random.default_rng(0)
    values = random.choice(tensor.codes, tensor.shape) if tensor.is_8_bit else random.random(tensor.shape)
    return np.asarray(values, tensor.dtype)


def _translate(graph: Translation, operator: Operator, ends: dict[Tensor, str]) -> None:
    graph.operator, first_node = operator, len(graph.nodes)
    data = [tensor for tensor in operator.operands if tensor.data is None]
    if any(tensor.is_quantised or tensor in graph.after_integers for tensor in data):
        graph.after_integers.update(operator.outputs)
    made = TRANSLATORS[operator.kind](graph, operator)
    for tensor, result in zip(operator.outputs, [made] if isinstance(made, str) else made, strict=True):
        is_end = tensor in ends and not tensor.is_quantised
        _name(graph, tensor, result, ends[tensor] if is_end else levels_name(tensor))
    # Messages and reports name a layer by its main node.
    nodes = graph.nodes[first_node:]
    main = next((node for node in nodes if node.op_type in _MAIN_NODES), nodes[-1])
    main.name = graph.unique(f"{operator.name} ({operator.kind})")


def _name(graph: Translation, tensor: Tensor, result: str, name: str) -> None:
    """Makes `name` the output of the last node, which is an Identity unless it has just made `result`."""
    if result in graph.names.values() or graph.nodes[-1].output[0] != result:
        graph.node("Identity", result)
    graph.nodes[-1].output[0] = graph.names[tensor] = name


def _listed(path: Path, refusals: dict[Operator, str]) -> GatewrightError:
    alike = defaultdict(list)
    for operator, reason in refusals.items():
        alike[operator.kind, reason].append(repr(operator.name))
    lines = [f"{', '.join(names)} ({kind}): {reason}" for (kind, reason), names in alike.items()]
    return GatewrightError("\n".join([f"{path} has operators that Gatewright cannot build:", *lines]))


def _assembled(model: Model, graph: Translation, ends: dict[Tensor, str]) -> onnx.ModelProto:
    def declared(tensor: Tensor) -> onnx.ValueInfoProto:
        dtype = np.dtype(np.float32) if tensor.is_quantised else tensor.dtype
        kind = helper.np_dtype_to_tensor_dtype(dtype)
        return helper.make_tensor_value_info(ends[tensor], kind, tensor.shape)

    # Tables and pools leave the nodes before them unread.
    needed, nodes = set(ends.values()), []
    for node in reversed(graph.nodes):
        if node.output[0] in needed:
            needed.update(node.input)
            nodes.append(node)
    nodes.reverse()
    stored = [
        numpy_helper.from_array(value, name) for name, value in graph.constants.items() if name in needed
    ]
    inputs, outputs = (
        [declared(each) for each in dict.fromkeys(side)] for side in (model.inputs, model.outputs)
    )
    opsets = [helper.make_opsetid("", OPSET)]
    if any(node.domain for node in nodes):
        opsets.append(helper.make_opsetid(DOMAIN, 1))
    result = helper.make_model(
        helper.make_graph(nodes, "tflite", inputs, outputs, stored),
        opset_imports=opsets,
        functions=functions_for(nodes),
        ir_version=10,
    )
    codings = {ends[each]: Coding.of(each.dtype, each.scale, each.zero[0]) for each in ends if each.is_8_bit}
    store_codings(result, codings)
    return result
