"""A user's experiment file, checked as far as it can be without reading the data."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gatewright.config import Settings, at_scale, check, merge, read_yaml
from gatewright.errors import GatewrightError
from gatewright.flow.own import SUFFIXES
from gatewright.targets.devices import DEFAULT_DEVICE, load_device

FOLDER = Path("experiments")
_READING = ("image_size", "channels", "layout", "classes", "validation_share", "test_share")
_DEFAULTS = dict(bits=8, sweep=[], seeds=[0], devices=[], training={}, hardware={}, synthesise=True)


@dataclass(frozen=True)
class Experiment:
    settings: Settings
    """With defaults filled in."""
    reading: Settings
    """The arguments of `read_samples`."""
    pretrained: Settings | None
    """The arguments of `quantise` that describe a float model, if one is given."""
    model_files: list[str]
    code: list[str]
    """The user's Python file, if the network comes from one."""

    @property
    def device(self) -> str:
        return load_device(self.settings["hardware"].get("device", DEFAULT_DEVICE)).name

    @property
    def network(self) -> Settings:
        return self.settings["training"].get("network", {})


def find_experiments(listed: Iterable[str]) -> list[Path]:
    """The files in experiments/ and those listed, each once."""
    found = [path for path in sorted(FOLDER.glob("[!.]*")) if path.suffix.lower() in SUFFIXES]
    return list(dict.fromkeys(map(_from_here, found + [Path(path).expanduser() for path in listed])))


def load_experiment(path: Path, scale: str, overrides: Mapping[str, Any]) -> Experiment:
    own = read_yaml(path)
    try:
        layers = (at_scale(layer, scale, "The experiment") for layer in (own, overrides))
        return _resolve(check(merge(*layers), "own"), path.parent)
    except GatewrightError as error:
        raise GatewrightError(f"{path}: {error}") from None


def _resolve(given: Settings, folder: Path) -> Experiment:
    _check_combination(given)
    given["devices"] = list(dict.fromkeys(load_device(name).name for name in given.get("devices", [])))
    reading = {key: given[key] for key in _READING if key in given}
    reading["path"] = _existing(folder, given["data"], "data")
    if isinstance(reading.get("image_size"), int):
        reading["image_size"] = [reading["image_size"]] * 2
    pretrained, files = given.get("pretrained"), []
    if pretrained is None:
        function = given.get("training", {}).get("network", {}).get("topology", "")
    else:
        key, function = ("weights", pretrained["model"]) if "weights" in pretrained else ("model", "")
        if key == "model" and re.fullmatch(r"[\w.]+:\w+", pretrained["model"]):
            raise GatewrightError("Setting `pretrained.weights` is missing. Name the module's state dict.")
        pretrained[key] = _existing(folder, pretrained[key], f"pretrained.{key}")
        files.append(pretrained[key])
        for name in pretrained.keys() & {"mean", "std"}:
            pretrained[name] = pretrained[name] if isinstance(pretrained[name], list) else [pretrained[name]]
    return Experiment(merge(_DEFAULTS, given), reading, pretrained, files, _code(folder, function))


def _check_combination(given: Settings) -> None:
    for key in ("training", "seeds"):
        if "pretrained" in given and key in given:
            raise GatewrightError(
                f"A `pretrained` model is not trained, so `{key}` has no effect. Remove one."
            )
    hardware = given.get("hardware", {})
    if "device" in hardware:
        load_device(hardware["device"])
    for key in ("before", "after"):
        if hardware.get(key):
            raise GatewrightError(
                f"`hardware.{key}` changes what the design takes or gives, so the tables could not score it. "
                "Remove it, and add the stage to the trained model with `gatewright build`."
            )
    if (hardware.get("top_k") or 1) > 1:
        raise GatewrightError(
            "The tables need all scores or the best class. Set `hardware.top_k` to 1 or remove it."
        )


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
    module, colon, _ = function.partition(":")
    if (folder / f"{module}.py").is_file() and colon:
        return [str(folder / f"{module}.py")]
    if colon and not (module.partition(".")[0] and find_spec(module.partition(".")[0])):
        raise GatewrightError(
            f"Cannot find the module of `{function}`. Name a .py file in this folder or a package."
        )
    return []
