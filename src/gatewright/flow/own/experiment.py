"""A user's experiment file, checked as far as it can be without reading the data."""

import os
import re
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, field_validator, model_validator

from gatewright.config import Section, at_scale, each_once, merge, read_yaml
from gatewright.data.reading import Reading
from gatewright.errors import GatewrightError
from gatewright.fidelity import DEFAULT_MAX_LOSS
from gatewright.flow.own import SUFFIXES
from gatewright.settings import Settings
from gatewright.targets.devices import load_device
from gatewright.training.settings import Bits, Custom, Seeds, Training

FOLDER = Path("experiments")
_PER_CHANNEL = BeforeValidator(lambda given: given if isinstance(given, list) else [given])
_DeviceName = Annotated[str, AfterValidator(lambda name: load_device(name).name)]


class Pretrained(Section):
    """Arguments of `quantise`."""

    model: str = Field(description="Name an ONNX file, or a module:function that returns a PyTorch module.")
    weights: str | None = None
    mean: Annotated[list[float], _PER_CHANNEL] = Field([0.0], min_length=1)
    std: Annotated[list[PositiveFloat], _PER_CHANNEL] = Field([1.0], min_length=1)


class Experiment(Reading):
    format: Literal[1] = Field(1, description="This version of Gatewright reads settings of format 1.")
    bits: Bits = 8
    sweep: list[Bits] = []
    seeds: Seeds = [0]
    max_loss: float = Field(DEFAULT_MAX_LOSS, ge=0, description="Give a percentage.")
    training: Training = Field(default_factory=Training)
    pretrained: Pretrained | None = None
    hardware: Settings = Field(default_factory=Settings)
    devices: Annotated[list[_DeviceName], AfterValidator(each_once)] = Field(
        [], description="List further devices to build the first network for, such as [xc7z045, ecp5-85f]."
    )
    synthesise: bool = True

    @field_validator("hardware")
    @classmethod
    def _can_be_scored(cls, hardware: Settings) -> Settings:
        if hardware.custom_stages:
            raise ValueError(
                "`before` and `after` change what the design takes or gives, so the tables could not score "
                "it. Remove them, and add the stage to the trained model with `gatewright build`"
            )
        if hardware.top_k not in (None, 1):
            raise ValueError("The tables need all scores or the best class. Set `hardware.top_k` to 1")
        if hardware.model_fields_set & {"max_loss", "output_kind"}:
            raise ValueError("`max_loss` goes beside `data`, and `output_kind` has no effect on a classifier")
        return hardware

    @model_validator(mode="after")
    def _is_trained_or_pretrained(self) -> Self:
        for key in ("training", "seeds"):
            if self.pretrained and key in self.model_fields_set:
                raise ValueError(f"A `pretrained` model is not trained, so `{key}` has no effect. Remove one")
        return self

    @property
    def function(self) -> str | None:
        """The user's `module:function`, if the network comes from one."""
        if self.pretrained:
            return self.pretrained.model if self.pretrained.weights else None
        return self.training.network.topology if isinstance(self.training.network, Custom) else None

    def given(self, *keys: str) -> dict[str, Any]:
        """Those of `keys` that the user has set, or all such, as plain data for rules' `params`."""
        return self.model_dump(mode="json", exclude_unset=True, include=set(keys) or None)


def find_experiments(listed: Iterable[str]) -> list[Path]:
    """The files in experiments/ and those listed, each once."""
    found = [path for path in sorted(FOLDER.glob("[!.]*")) if path.suffix.lower() in SUFFIXES]
    return list(dict.fromkeys(map(_from_here, found + [Path(path).expanduser() for path in listed])))


def load_experiment(path: Path, scale: str, overrides: Mapping[str, Any]) -> tuple[Experiment, list[str]]:
    """Its settings, with paths from the working folder, and the user's Python file if it has one."""
    own, folder = read_yaml(path), path.parent
    try:
        layers = (at_scale(layer, scale, "The experiment") for layer in (own, overrides))
        experiment = Experiment.checked(merge(*layers))
        experiment.data = _existing(folder, experiment.data, "data")
        if experiment.pretrained:
            _locate(experiment.pretrained, folder)
        return experiment, _code(folder, experiment.function) if experiment.function else []
    except GatewrightError as error:
        raise GatewrightError(f"{path}: {error}") from None


def _locate(pretrained: Pretrained, folder: Path) -> None:
    if pretrained.weights:
        pretrained.weights = _existing(folder, pretrained.weights, "pretrained.weights")
    elif re.fullmatch(r"[\w.]+:\w+", pretrained.model):
        raise GatewrightError("Setting `pretrained.weights` is missing. Name the module's state dict.")
    else:
        pretrained.model = _existing(folder, pretrained.model, "pretrained.model")


def _from_here(path: Path) -> Path:
    """Relative to the working folder, so that moving the whole project repeats nothing."""
    return Path(os.path.relpath(path.parent.resolve() / path.name))


def _existing(folder: Path, name: str, key: str) -> str:
    path = _from_here(folder / os.path.expanduser(name))
    if not path.exists():
        raise GatewrightError(
            f"`{key}` names {os.path.abspath(path)}, which is missing. Paths start from this file's folder."
        )
    return str(path)


def _code(folder: Path, function: str) -> list[str]:
    module = function.partition(":")[0]
    if (folder / f"{module}.py").is_file():
        return [str(folder / f"{module}.py")]
    package = module.partition(".")[0]
    if not (package and find_spec(package)):
        raise GatewrightError(
            f"Cannot find the module of `{function}`. Name a .py file in this folder or a package."
        )
    return []
