"""Parses a TFLite file, and refuses one that is damaged."""

from __future__ import annotations

import math
import struct
from pathlib import Path
from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.frontend.tflite.model import TYPES, Model, Operator, Tensor


def _names(enumeration: type) -> dict[int, str]:
    return {number: name for name, number in vars(enumeration).items() if not name.startswith("_")}


_KINDS, _OPTIONS, _TYPES = map(_names, (tflite.BuiltinOperator, tflite.BuiltinOptions, tflite.TensorType))
ACTIVATIONS = _names(tflite.ActivationFunctionType)


def damaged(path: Path, reason: object) -> GatewrightError:
    return GatewrightError(
        f"Cannot read {path} as a TFLite model: {str(reason).rstrip('.')}. Copy or convert it again."
    )


def parse(path: Path, most_operators: int) -> Model:
    """The file's first subgraph, which is the one that LiteRT runs."""
    content = path.read_bytes()
    try:
        root = tflite.Model.GetRootAs(content)
        if not root.SubgraphsLength():
            raise damaged(path, "it has no graph")
        graph = root.Subgraphs(0)
        if not 0 < graph.OperatorsLength() <= most_operators:
            raise GatewrightError(
                f"{path} has {graph.OperatorsLength():,} operators; a model needs 1 to {most_operators:,}."
            )
        tensors = [_tensor(content, root, graph, index) for index in range(graph.TensorsLength())]
        operators = [_operator(root, graph.Operators(i), tensors) for i in range(graph.OperatorsLength())]
        inputs, outputs = ([tensors[i] for i in _vector(graph, side)] for side in ("Inputs", "Outputs"))
    except (struct.error, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        # Flatbuffers checks nothing, so a wrong offset fails as whatever it leads to.
        raise damaged(path, f"it is cut short or damaged ({error})") from None
    return Model(operators, inputs, outputs)


def _vector(table: Any, name: str) -> NDArray:
    is_empty = table is None or not getattr(table, f"{name}Length")()
    return np.zeros(0, np.int64) if is_empty else getattr(table, f"{name}AsNumpy")()


def _tensor(content: bytes, root: tflite.Model, graph: tflite.SubGraph, index: int) -> Tensor:
    stored = graph.Tensors(index)
    quantisation = stored.Quantization()
    tensor = Tensor(
        name=(stored.Name() or b"").decode(errors="replace") or f"tensor_{index}",
        shape=tuple(_vector(stored, "Shape").tolist()),
        type=_TYPES.get(stored.Type(), f"type {stored.Type()}"),
        scale=_vector(quantisation, "Scale").astype(np.float32),
        zero=_vector(quantisation, "ZeroPoint"),
        axis=quantisation.QuantizedDimension() if quantisation else 0,
        index=index,
    )
    if tensor.scale.size and not tensor.zero.size:
        tensor.zero = np.zeros(1, np.int64)
    if min(tensor.shape, default=0) < 0:
        raise ValueError(f"the tensor {tensor.name!r} has the shape {list(tensor.shape)}")
    if stored.Buffer() >= max(root.BuffersLength(), 1):
        raise ValueError(f"the tensor {tensor.name!r} has no buffer")
    if stored.Buffer() and tensor.type in TYPES and not stored.Sparsity():
        tensor.data = _data(content, root.Buffers(stored.Buffer()), tensor)
    return tensor


def _data(content: bytes, buffer: tflite.Buffer, tensor: Tensor) -> NDArray | None:
    raw: NDArray
    # Recent converters put the weights after the flatbuffer, and an offset of 1 only holds their place.
    if buffer.Offset() > 1:
        raw = np.frombuffer(content, np.uint8, buffer.Size(), buffer.Offset())
    elif not (raw := _vector(buffer, "Data")).size:
        return None
    if tensor.type == "INT4":
        pairs = raw.view(np.int8)
        raw = np.stack([pairs << 4, pairs], axis=1).ravel()[: math.prod(tensor.shape)] >> 4
    return raw.view(tensor.dtype).reshape(tensor.shape)


def _operator(root: tflite.Model, stored: tflite.Operator, tensors: list[Tensor]) -> Operator:
    if stored.OpcodeIndex() >= root.OperatorCodesLength():
        raise ValueError("an operator has no code")
    code = root.OperatorCodes(stored.OpcodeIndex())
    kind = _KINDS.get(code.BuiltinCode(), f"builtin {code.BuiltinCode()}")
    if kind == "CUSTOM":
        kind = f"custom {code.CustomCode().decode(errors='replace')}"
    options_type = _OPTIONS.get(stored.BuiltinOptionsType(), "NONE") if stored.BuiltinOptions() else "NONE"
    return Operator(
        kind,
        [tensors[i] if i >= 0 else None for i in _vector(stored, "Inputs")],
        [tensors[i] for i in _vector(stored, "Outputs")],
        options_type,
        {} if options_type == "NONE" else _scalars(options_type, stored.BuiltinOptions()),
        code.Version(),
    )


def _scalars(options_type: str, table: Any) -> dict[str, int | float]:
    options = getattr(tflite, options_type)()
    options.Init(table.Bytes, table.Pos)
    fields = [name for name in dir(options) if hasattr(tflite, f"{options_type}Add{name}")]
    return {name: getattr(options, name)() for name in fields if not hasattr(options, f"{name}Length")}
