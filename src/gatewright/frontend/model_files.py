"""Reading an ONNX or TFLite file within Gatewright's limits, and finding every file that it consists of."""

from collections.abc import Iterator
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx.external_data_helper import ExternalDataInfo, uses_external_data

from gatewright.errors import GatewrightError
from gatewright.frontend.tflite.model import is_tflite

MAX_FILE_BYTES = 2**30
MAX_NODES = 20_000


def read_model(path: Path, with_external_data: bool = True) -> onnx.ModelProto:
    """A TFLite file, whatever its name, comes translated."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise GatewrightError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB, the limit for a model.")
        if is_tflite(path):
            return _read_tflite(path)
        # ONNX refuses external data from outside the model's folder.
        model = onnx.load(path.resolve(), format="protobuf", load_external_data=with_external_data)
    except (OSError, DecodeError, onnx.checker.ValidationError, ValueError) as error:
        raise GatewrightError(f"Cannot read {path} as an ONNX or TFLite model: {error}") from error
    if not 0 < len(model.graph.node) <= MAX_NODES:
        raise GatewrightError(
            f"{path} has {len(model.graph.node):,} nodes; a model needs 1 to {MAX_NODES:,}."
        )
    return model


def _read_tflite(path: Path) -> onnx.ModelProto:
    from gatewright.frontend.tflite.to_onnx import translate

    return translate(path, MAX_NODES)


def quantising_node(model: onnx.ModelProto) -> onnx.NodeProto | None:
    """The first node that shows the model to be quantised; None for a float model."""
    marks = ("Quant", "QLinear", "Dequant", "Integer", "MultiThreshold", "Trunc")
    return next((node for node in model.graph.node if any(mark in node.op_type for mark in marks)), None)


def model_files(path: Path) -> list[Path]:
    """The model's file, and those of its external data, whatever their names."""
    if is_tflite(path):
        return [path]
    tensors = filter(uses_external_data, _tensors(read_model(path, with_external_data=False).graph))
    locations = sorted({ExternalDataInfo(tensor).location for tensor in tensors})
    folder = path.resolve().parent
    files = [(folder / location).resolve() for location in locations]
    return [path, *(file for file in files if file.is_relative_to(folder) and file.is_file())]


def _tensors(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    yield from graph.initializer
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        yield from (attribute.t, *attribute.tensors)
        for inner in (attribute.g, *attribute.graphs):
            yield from _tensors(inner)
