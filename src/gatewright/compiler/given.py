"""What a caller may give as a model or as inputs, turned into the files that the stages read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import onnx
from numpy.typing import NDArray

from gatewright.backend import Build
from gatewright.compiler.quantising import prepared
from gatewright.errors import GatewrightError
from gatewright.runtime.samples import as_array, read_inputs, save_arrays
from gatewright.settings import Quantising
from gatewright.training.signature import argument_names

PathLike = str | os.PathLike[str]


def existing(path: PathLike) -> Path:
    if not Path(path).is_file():
        raise GatewrightError(f"There is no file {path}.")
    return Path(path)


def as_inputs(inputs: Any) -> Path | NDArray | dict[str, NDArray]:
    if isinstance(inputs, Mapping):
        return {str(name): as_array(samples) for name, samples in inputs.items()}
    if isinstance(inputs, str | os.PathLike):
        return Path(inputs) if Path(inputs).is_dir() else existing(inputs)
    return as_array(inputs)


@contextmanager
def as_files(request: Build, model: Any, inputs: Any, calibration: Any, folder: Path) -> Iterator[Build]:
    """The request with its files. Live objects are saved in `folder`, and messages name none of our files."""
    saved = {
        "model": folder / "model.onnx",
        "inputs": folder / "inputs.npz",
        "calibration": folder / "calibration.npz",
    }
    folder.mkdir(parents=True, exist_ok=True)
    ours = {str(path): f"the {name}" for name, path in saved.items()}
    try:
        inputs, calibration = _file_of(inputs, saved["inputs"]), _file_of(calibration, saved["calibration"])
        request = replace(request, inputs=inputs, calibration=calibration)
        request = replace(request, model=_model_file(model, request, saved["model"]))
        later = prepared(request)
        ours = {str(later.model): str(request.model), str(later.inputs): str(inputs or calibration)} | ours
        yield request
    except GatewrightError as error:
        message = str(error)
        for path, name in ours.items():
            message = message.replace(path, name)
        raise GatewrightError(message.removeprefix("the inputs: ")) from None


def _file_of(samples: Any, path: Path) -> Path | None:
    given = None if samples is None else as_inputs(samples)
    if given is None or isinstance(given, Path):
        return given
    save_arrays(path, given if isinstance(given, dict) else {"inputs": given})
    return path


def _model_file(model: Any, request: Build, path: Path) -> Path:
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
    if request.calibration:
        from gatewright.quantise.models import FloatModel

        module = FloatModel(model)
        samples = module.read_samples(request.calibration, request.quantising or Quantising())
        onnx.save(module.as_onnx(samples), path)
        return path
    if (inputs := request.inputs) is None:
        raise GatewrightError(
            "A PyTorch module does not know the shape of its input. Give `inputs` or `calibration`."
        )
    from gatewright.training.quantise import export

    names = argument_names(model)
    given = read_inputs(inputs, names)
    samples = given if isinstance(given, dict) else {names[0]: given}
    export(model, {name: values.shape[1:] for name, values in samples.items()}, path)
    return path
