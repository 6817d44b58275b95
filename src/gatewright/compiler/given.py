"""What a caller may give as a model or as inputs, turned into the files that the stages read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.runtime.samples import read_inputs, save_arrays

PathLike = str | os.PathLike[str]


def existing(path: PathLike) -> Path:
    if not Path(path).is_file():
        raise GatewrightError(f"There is no file {path}.")
    return Path(path)


def as_array(inputs: Any) -> NDArray:
    """From an array, a PyTorch tensor or nested lists."""
    try:
        array = np.asarray(inputs.detach().cpu() if hasattr(inputs, "detach") else inputs)
    except (ValueError, TypeError) as error:
        raise GatewrightError(f"The inputs are not one array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise GatewrightError(f"The inputs are of the type {array.dtype}, and must be real numbers.")
    return array


def as_inputs(inputs: Any) -> Path | NDArray | dict[str, NDArray]:
    if isinstance(inputs, Mapping):
        return {str(name): as_array(samples) for name, samples in inputs.items()}
    return existing(inputs) if isinstance(inputs, str | os.PathLike) else as_array(inputs)


@contextmanager
def as_files(model: Any, inputs: Any, folder: Path) -> Iterator[tuple[Path, Path | None]]:
    """The model's file and the inputs'. Live objects are saved in `folder`, which messages do not name."""
    saved_model, saved_inputs = folder / "model.onnx", folder / "inputs.npz"
    folder.mkdir(parents=True, exist_ok=True)
    given = None if inputs is None else as_inputs(inputs)
    if isinstance(given, np.ndarray | dict):
        save_arrays(saved_inputs, given if isinstance(given, dict) else {"inputs": given})
        given = saved_inputs
    try:
        yield _model_file(model, given, saved_model), given
    except GatewrightError as error:
        message = str(error).replace(f"{saved_inputs}: ", "").replace(str(saved_inputs), "the inputs")
        message = message.replace(str(saved_model), "the model")
        raise GatewrightError(message) from None


def _model_file(model: Any, inputs: Path | None, path: Path) -> Path:
    if isinstance(model, str | os.PathLike):
        return existing(model)
    # QONNX's ModelWrapper holds its model so.
    if isinstance(proto := getattr(model, "model", None), onnx.ModelProto):
        model = proto
    if isinstance(model, onnx.ModelProto):
        onnx.save(model, path)
        return path
    if not hasattr(model, "state_dict"):
        raise GatewrightError(
            f"A model is a path, an ONNX model or a PyTorch module, not {type(model).__name__}."
        )
    if inputs is None:
        raise GatewrightError("A PyTorch module does not know the shape of its input. Give `inputs`.")
    from gatewright.training.quantise import export

    samples = read_inputs(inputs)
    export(model, (samples["inputs"] if isinstance(samples, dict) else samples).shape[1:], path)
    return path
