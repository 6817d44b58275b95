"""A user's float model, from ONNX or PyTorch, as a plain ONNX graph for one sample at a time."""

from __future__ import annotations

import io
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx

from gatewright.errors import GatewrightError
from gatewright.frontend.model_files import read_model
from gatewright.loading import load_function
from gatewright.quantise.execute import session

_EXPORT_OPSET = 17
_OLDEST_OPSET = 11
_QUANTISERS = ("Quant", "IntQuant", "BipolarQuant", "QuantizeLinear", "DequantizeLinear", "MultiThreshold")


def load_onnx(path: Path) -> onnx.ModelProto:
    try:
        model = read_model(path)
    except GatewrightError as error:
        hint = "Give a PyTorch model as module:function, with its state dict as the weights."
        raise GatewrightError(f"{error}\n{hint}") from None
    for node in model.graph.node:
        if node.op_type in _QUANTISERS:
            raise GatewrightError(
                f"{path} is already quantised ({node.op_type} node {node.name}). Give the float model, or "
                "pass a QONNX model straight to `gatewright build`."
            )
    constants = {tensor.name for tensor in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in constants]
    if (len(inputs), len(model.graph.output)) != (1, 1):
        raise GatewrightError(
            f"{path} has {len(inputs)} inputs and {len(model.graph.output)} outputs. Export one of each."
        )
    if inputs[0].type.tensor_type.elem_type != onnx.TensorProto.FLOAT:
        raise GatewrightError(f"The input of {path} is not float32. Export the model in float32.")
    # Old exporters list the weights as inputs too, which would keep them from being folded.
    model.graph.ClearField("input")
    model.graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 4)
    return model


def sample_shape(model: onnx.ModelProto) -> tuple[int | None, ...]:
    """The input's shape after the batch axis; None where the model leaves a size open."""
    return tuple(axis.dim_value or None for axis in model.graph.input[0].type.tensor_type.shape.dim[1:])


def export_torch(reference: str, weights: Path, shape: Sequence[int]) -> onnx.ModelProto:
    """The module that `reference` returns when called without arguments, with the weights loaded."""
    import safetensors.torch
    import torch

    network = load_function(reference)()
    if not isinstance(network, torch.nn.Module):
        raise GatewrightError(f"`{reference}` returned {type(network).__name__}. Return a torch.nn.Module.")
    if not weights.is_file():
        raise GatewrightError(f"There is no file {weights}. Name the file of the model's state dict.")
    state: Any
    try:
        if weights.suffix.lower() == ".safetensors":
            state = safetensors.torch.load_file(weights)
        else:
            state = torch.load(weights, map_location="cpu", weights_only=True)
    except Exception:
        raise GatewrightError(
            f"{weights} is damaged, or holds pickled objects, which could run code. Save the weights alone: "
            "torch.save(model.state_dict(), PATH), or as .safetensors."
        ) from None
    try:
        # Training scripts commonly keep the weights beside the optimiser's state.
        nested = [state[key] for key in ("state_dict", "model_state_dict", "model") if key in state]
        state = nested[0] if nested else state
        torch.nn.modules.utils.consume_prefix_in_state_dict_if_present(state, "module.")
        network.load_state_dict(state)
    except (RuntimeError, TypeError, AttributeError) as error:
        raise GatewrightError(f"{weights} does not hold the weights of `{reference}`. {error}") from None
    return to_onnx(network, reference, shape)


def to_onnx(network: Any, reference: str, shape: Sequence[int]) -> onnx.ModelProto:
    """A PyTorch module as ONNX. `reference` names it in messages."""
    import torch

    exported = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            example = (torch.zeros(1, *shape),)
            torch.onnx.export(network.eval(), example, exported, dynamo=False, opset_version=_EXPORT_OPSET)  # type: ignore[arg-type]
    except (RuntimeError, ValueError) as error:
        raise GatewrightError(
            f"`{reference}` does not run or export on samples of shape {tuple(shape)}: {error}"
        ) from None
    return onnx.load_from_string(exported.getvalue())


def simplify(model: onnx.ModelProto, shape: Sequence[int]) -> onnx.ModelProto:
    """The model for a batch of one sample of `shape`, with constants and batch norms folded."""
    axes = model.graph.input[0].type.tensor_type.shape.dim
    if axes and axes[0].dim_value > 1:
        raise GatewrightError(
            f"The model is fixed to batches of {axes[0].dim_value}. Export it with a batch of 1."
        )
    del axes[:]
    axes.extend(onnx.TensorShapeProto.Dimension(dim_value=size) for size in (1, *shape))
    model.graph.output[0].type.tensor_type.ClearField("shape")
    model.graph.ClearField("value_info")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            if any(not item.domain and item.version < _OLDEST_OPSET for item in model.opset_import):
                model = onnx.version_converter.convert_version(model, _OLDEST_OPSET)
            session(model, save_simplified=Path(scratch, "model.onnx"))
            simplified = onnx.shape_inference.infer_shapes(onnx.load(Path(scratch, "model.onnx")))
        except Exception as error:
            raise GatewrightError(
                f"The model does not run on samples of shape {tuple(shape)}: {error}"
            ) from None
    simplified.ClearField("opset_import")
    simplified.opset_import.extend(item for item in model.opset_import if item.domain in ("", "ai.onnx"))
    return simplified
