"""Writes a model as the bytes of a TFLite file."""

from __future__ import annotations

from typing import Any

import flatbuffers
import numpy as np
import tflite
from numpy.typing import NDArray

from gatewright.frontend.tflite.model import IDENTIFIER, Model, Operator, Tensor

_SCHEMA_VERSION = 3
_DATA_ALIGNMENT = 16


def serialise(model: Model) -> bytes:
    """Tensor `i` of `model.tensors()` has buffer `i + 1`, and each operator a code of its own."""
    builder, tensors = flatbuffers.Builder(), model.tensors()
    numbers = {tensor: number for number, tensor in enumerate(tensors)}

    def numbered(listed: list[Any]) -> int:
        return builder.CreateNumpyVector(np.array([numbers.get(each, -1) for each in listed], np.int32))

    operators = [
        _table(
            builder,
            "Operator",
            OpcodeIndex=number,
            Inputs=numbered(operator.inputs),
            Outputs=numbered(operator.outputs),
            **_options(builder, operator),
        )
        for number, operator in enumerate(model.operators)
    ]
    graph = _table(
        builder,
        "SubGraph",
        Tensors=_tables(builder, [_tensor(builder, each, numbers[each] + 1) for each in tensors]),
        Inputs=numbered(model.inputs),
        Outputs=numbered(model.outputs),
        Operators=_tables(builder, operators),
    )
    root = _table(
        builder,
        "Model",
        Version=_SCHEMA_VERSION,
        OperatorCodes=_tables(builder, [_code(builder, operator) for operator in model.operators]),
        Subgraphs=_tables(builder, [graph]),
        Buffers=_tables(builder, [_buffer(builder, tensor) for tensor in (None, *tensors)]),
    )
    builder.Finish(root, IDENTIFIER)
    return bytes(builder.Output())


def _table(builder: flatbuffers.Builder, name: str, /, **fields: Any) -> int:
    getattr(tflite, f"{name}Start")(builder)
    for field, value in fields.items():
        getattr(tflite, f"{name}Add{field}")(builder, value)
    return getattr(tflite, f"{name}End")(builder)


def _tables(builder: flatbuffers.Builder, tables: list[int]) -> int:
    builder.StartVector(4, len(tables), 4)
    for table in reversed(tables):
        builder.PrependUOffsetTRelative(table)
    return builder.EndVector()


def _options(builder: flatbuffers.Builder, operator: Operator) -> dict[str, int]:
    if operator.options_type == "NONE":
        return {}
    return {
        "BuiltinOptionsType": getattr(tflite.BuiltinOptions, operator.options_type),
        "BuiltinOptions": _table(builder, operator.options_type, **operator.options),
    }


def _code(builder: flatbuffers.Builder, operator: Operator) -> int:
    code = getattr(tflite.BuiltinOperator, operator.kind)
    short_code = min(code, tflite.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES)
    return _table(
        builder, "OperatorCode", BuiltinCode=code, DeprecatedBuiltinCode=short_code, Version=operator.version
    )


def _tensor(builder: flatbuffers.Builder, tensor: Tensor, buffer: int) -> int:
    fields = {}
    if tensor.scale.size:
        fields["Quantization"] = _table(
            builder,
            "QuantizationParameters",
            Scale=builder.CreateNumpyVector(tensor.scale.astype(np.float32)),
            ZeroPoint=builder.CreateNumpyVector(tensor.zero.astype(np.int64)),
            QuantizedDimension=tensor.axis,
        )
    return _table(
        builder,
        "Tensor",
        Name=builder.CreateString(tensor.name),
        Shape=builder.CreateNumpyVector(np.array(tensor.shape, np.int32)),
        Type=getattr(tflite.TensorType, tensor.type),
        Buffer=buffer,
        **fields,
    )


def _buffer(builder: flatbuffers.Builder, tensor: Tensor | None) -> int:
    if tensor is None or tensor.data is None:
        return _table(builder, "Buffer")
    raw = tensor.data.astype(tensor.dtype).ravel().view(np.uint8)
    if tensor.type == "INT4":
        raw = _packed(raw)
    builder.Prep(_DATA_ALIGNMENT, raw.size)
    return _table(builder, "Buffer", Data=builder.CreateNumpyVector(raw))


def _packed(nibbles: NDArray) -> NDArray:
    pairs = np.pad(nibbles, (0, nibbles.size % 2)).reshape(-1, 2)
    return pairs[:, 0] & 15 | pairs[:, 1] << 4
