"""A user's float model, from a file, ONNX or PyTorch, as a graph for one sample at a time."""

from __future__ import annotations

import copy
import io
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.frontend.executor import opset_of
from gatewright.frontend.graph import Graph, graph_of
from gatewright.frontend.model_files import quantising_node, read_model
from gatewright.loading import load_function
from gatewright.quantise.calibration import preprocessing, read_samples
from gatewright.settings import Quantising
from gatewright.training.signature import argument_names, output_names

_EXPORT_OPSET = 17
_OLDEST_OPSET = 11


class FloatModel:
    """An ONNX model, or a PyTorch module that is exported once the shapes of its inputs are known."""

    def __init__(self, model: Any, weights: str | Path | None = None) -> None:
        self.name = "the model"
        if isinstance(model, str | os.PathLike):
            self.name = str(model)
            model = _load_file(Path(model)) if weights is None else _load_module(self.name, Path(weights))
        elif weights is not None:
            raise GatewrightError("`weights` goes with a module:function. Load them into the model yourself.")
        # QONNX's ModelWrapper holds its model so.
        if isinstance(getattr(model, "model", None), onnx.ModelProto):
            model = model.model
        if not (isinstance(model, onnx.ModelProto) or hasattr(model, "state_dict")):
            raise GatewrightError(
                f"A model is a path, an ONNX model or a PyTorch module, not {type(model).__name__}."
            )
        self._model = model
        if isinstance(model, onnx.ModelProto):
            self._require_float(model)

    def read_samples(self, given: Any, asked: Quantising) -> dict[str, NDArray]:
        shapes = self._input_shapes()
        if asked.input_shape and len(shapes) > 1:
            raise GatewrightError(
                f"`input_shape` is for a model with one input, not {list(shapes)}. Leave it out."
            )
        for each in (asked.mean, asked.std):
            if isinstance(each, dict) and (unknown := each.keys() - shapes.keys()):
                raise GatewrightError(
                    f"`mean` or `std` names {min(unknown)!r}, but the inputs are {list(shapes)}."
                )
        return read_samples(given, {name: asked.input_shape or shape for name, shape in shapes.items()})

    def _input_shapes(self) -> dict[str, tuple[int | None, ...]]:
        """After the batch axis: None for a size that the model leaves open, and empty if it says nothing."""
        if not isinstance(self._model, onnx.ModelProto):
            return dict.fromkeys(argument_names(self._model), ())
        return {
            value.name: tuple(axis.dim_value or None for axis in value.type.tensor_type.shape.dim[1:])
            for value in _inputs(self._model)
        }

    def graph(self, samples: dict[str, NDArray], asked: Quantising) -> Graph:
        graph = graph_of(self.as_onnx(samples), self.name)
        for name, source in graph.inputs.items():
            source.preprocessing = preprocessing(asked, name, source.shape[1:])
        return graph

    def as_onnx(self, samples: dict[str, NDArray]) -> onnx.ModelProto:
        """A copy whose inputs have the shapes of these samples."""
        shapes = {name: values.shape[1:] for name, values in samples.items()}
        if isinstance(self._model, onnx.ModelProto):
            model = copy.deepcopy(self._model)
        else:
            model = to_onnx(self._model, self.name, *shapes.values())
            self._require_float(model)
        for value in _inputs(model):
            axes = value.type.tensor_type.shape.dim
            batch = axes[0].dim_value if axes else 1
            del axes[:]
            axes.extend(
                onnx.TensorShapeProto.Dimension(dim_value=n) for n in (batch or 1, *shapes[value.name])
            )
        return model if opset_of(model) >= _OLDEST_OPSET else self._upgraded(model)

    def _upgraded(self, model: onnx.ModelProto) -> onnx.ModelProto:
        try:
            return onnx.version_converter.convert_version(model, _OLDEST_OPSET)
        except Exception as error:  # the converter's errors share no narrower class
            raise GatewrightError(
                f"Cannot bring {self.name} to opset {_OLDEST_OPSET} ({error}). Export it with a later opset."
            ) from None

    def _require_float(self, model: onnx.ModelProto) -> None:
        if node := quantising_node(model):
            raise GatewrightError(
                f"There is nothing to calibrate: {self.name} is already quantised ({node.op_type} node "
                f"{node.name!r}). Build it as it is, without --calibration, or give the float model."
            )
        for value in _inputs(model):
            if value.type.tensor_type.elem_type != onnx.TensorProto.FLOAT:
                raise GatewrightError(
                    f"The input {value.name!r} of {self.name} is not float32. Export the model in float32."
                )


def _inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """Old exporters list the weights as inputs too."""
    constants = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in constants]


def _load_file(path: Path) -> onnx.ModelProto:
    if ":" in str(path) and not path.exists():
        raise GatewrightError(f"`{path}` is not a file. If it is a module:function, give its weights too.")
    try:
        return read_model(path)
    except GatewrightError as error:
        hint = "Give a PyTorch model as module:function, with its state dict as the weights."
        raise GatewrightError(f"{error}\n{hint}") from None


def _load_module(reference: str, weights: Path) -> Any:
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
    return network


def to_onnx(network: Any, reference: str, *shapes: Sequence[int]) -> onnx.ModelProto:
    """A copy of a PyTorch module as ONNX, for inputs of these shapes. `reference` names it in messages."""
    import torch

    if any(type(part).__module__.startswith("brevitas.") for part in network.modules()):
        raise GatewrightError(
            f"There is nothing to calibrate: {reference} is already quantised. Build it as it is."
        )
    exported, example = io.BytesIO(), tuple(torch.zeros(1, *shape) for shape in shapes)
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            network = copy.deepcopy(network).cpu().float().eval()
            names: dict[str, Any] = {
                "input_names": argument_names(network),
                "output_names": output_names(network(*example)),
            }
            torch.onnx.export(network, example, exported, dynamo=False, opset_version=_EXPORT_OPSET, **names)  # type: ignore[arg-type]
    except Exception as error:  # the user's code may raise anything
        sizes = ", ".join(str(tuple(shape)) for shape in shapes)
        raise GatewrightError(
            f"Cannot run or export {reference} on samples of shape {sizes}: {error}"
        ) from None
    return onnx.load_from_string(exported.getvalue())
