"""Reading settings, and checking them against the Section that states them."""

import copy
import difflib
import operator
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_origin

import pydantic
import yaml

from gatewright.errors import GatewrightError
from gatewright.paths import ROOT

SCALES = ("quick", "paper")
_UNION_MEMBER = re.compile(r"int|str|float|bool|constrained-\w+|.*\[.*|(?:[A-Z][a-z]+)+")
"""How pydantic names the member of a union in a fault's path."""


class _Loader(yaml.CSafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise GatewrightError(
                    f"line {key.start_mark.line + 1}: `{key.value}` is set twice. Keep one."
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


class Section(pydantic.BaseModel):
    """A group of settings. Each is stated once, as a field with its default, bounds and description."""

    model_config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, given: Any, where: str = "") -> Self:
        """The settings, or one message on the first that is wrong. `where` is the key that holds them."""
        try:
            return cls.model_validate(given)
        except pydantic.ValidationError as error:
            raise GatewrightError(_explain_fault(cls, error, where)) from None

    @pydantic.field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        """`--config` passes nested values as text. And pydantic would take YAML's `yes` for the number 1."""
        kinds = _kinds(cls.model_fields[str(info.field_name)].annotation)
        if isinstance(value, bool) and not kinds & {bool, Any}:
            raise ValueError("Input should not be true or false")
        if value == "null" and type(None) in kinds:
            return None
        listed = int if str in kinds else int | str
        choices = {str(kind).lower(): kind for kind in kinds if isinstance(kind, listed)}
        return choices.get(value.lower(), value) if isinstance(value, str) else value


def _kinds(annotation: Any) -> set[Any]:
    """The types and literal values that an annotation names, at any depth."""
    parts = get_args(annotation)
    if get_origin(annotation) is Literal:
        return set(parts)
    if get_origin(annotation) is Annotated:
        return _kinds(parts[0])
    return set().union(*map(_kinds, parts)) if parts else {annotation}


def _sections(model: type[Section], key: str) -> list[type[Section]]:
    kinds = _kinds(model.model_fields[key].annotation)
    return [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)]


def _homes(model: type[Section], key: str) -> Iterator[str]:
    """The paths of the sections under `model` that have this key."""
    for name in model.model_fields:
        for section in _sections(model, name):
            if key in section.model_fields:
                yield name
            yield from (f"{name}.{path}" for path in _homes(section, key))


def _located(model: type[Section], fault: Any) -> tuple[list[str], type[Section] | None, str]:
    """A fault's path as the user wrote it, the innermost section on it, and the setting's description."""
    path, purpose, parts = [], "", list(map(str, fault["loc"]))
    holder: type[Section] | None = model
    unknown = [parts.pop()] if fault["type"] == "extra_forbidden" else []
    for part in parts:
        if holder and part in holder.model_fields:
            purpose = holder.model_fields[part].description or ""
            sections = _sections(holder, part)
            named = [section for section in sections if section.__name__ in parts]
            holder = next(iter(named or sections), None)
        elif _UNION_MEMBER.fullmatch(part):
            continue
        path.append(part)
    return path + unknown, holder, purpose


def _explain_fault(model: type[Section], error: pydantic.ValidationError, where: str) -> str:
    # A misspelt key also shows as a missing one, and of a union's faults the deepest says the most.
    fault = max(error.errors(), key=lambda fault: (fault["type"] == "extra_forbidden", len(fault["loc"])))
    path, holder, purpose = _located(model, fault)
    key = ".".join([where, *path] if where else path)
    if fault["type"] == "extra_forbidden" and holder:
        name = path[-1]
        prefix = key.removesuffix(name)
        if home := next(_homes(holder, name), None):
            return f"Move the setting `{key}` under `{prefix}{home}`."
        return unknown_name("setting", name, holder.model_fields, prefix)
    if fault["type"] == "missing":
        return f"Setting `{key}` is missing. {purpose}".strip()
    reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if fault["type"] == "model_type":
        reason = "Input should be a mapping of settings"
    if not isinstance(fault["input"], dict):
        reason += f", not {fault['input']!r}"
    return f"Setting `{key}` is wrong: {reason}. {purpose}".strip() if key else f"{reason}."


def each_once(items: Any) -> Any:
    """A validator for a list of names."""
    if len(set(items)) != len(items):
        raise ValueError("name each only once")
    return items


def read_yaml(path: Path) -> dict[str, Any]:
    """A YAML file of `key: value` lines."""
    try:
        content = yaml.load(path.read_bytes(), Loader=_Loader)
    except OSError as error:
        raise GatewrightError(f"Cannot read {path}: {error.strerror}.") from None
    except GatewrightError as error:
        raise GatewrightError(f"{path}, {error}") from None
    except yaml.YAMLError as error:
        raise GatewrightError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise GatewrightError(f"{path} must consist of `key: value` lines.")
    return content


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win; mappings merge key by key and anything else is replaced."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, Mapping):
                earlier = merged.get(key)
                value = merge(earlier, value) if isinstance(earlier, dict) else merge(value)
            merged[key] = copy.deepcopy(value)
    return merged


def at_scale(settings: Mapping[str, Any], scale: str, where: str) -> dict[str, Any]:
    """Settings with their `quick` or `paper` section laid over the rest."""
    if not isinstance(settings, Mapping) or not isinstance(section := settings.get(scale) or {}, Mapping):
        raise GatewrightError(f"{where} must be a mapping of settings, as must its `{scale}` section.")
    return merge({key: value for key, value in settings.items() if key not in SCALES}, section)


def layered_settings(name: str, scale: str, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """config/experiments/NAME.yaml at one scale, with the user's overrides laid over it, unchecked."""
    own = read_yaml(ROOT / "config" / "experiments" / f"{name}.yaml")
    return merge(at_scale(own, scale, name), at_scale(overrides, scale, f"Setting `{name}`"))


def experiment_settings(
    name: str,
    scale: str,
    overrides: Mapping[str, Any],
    model: type[Section] | None = None,
    hardware: Any = dict,
) -> dict[str, Any]:
    """An experiment's settings, checked by `model` or else against its file's own keys and types.

    In that case, `hardware` is the type of every key of that name.
    """
    given = layered_settings(name, scale, overrides)
    if model is None:
        model = _type_like(merge(*(layered_settings(name, each, {}) for each in (*SCALES, scale))), hardware)
    return model.checked(given, name).model_dump(mode="json", exclude_unset=True)


def _type_like(value: Any, hardware: Any) -> Any:
    """The type of a setting that has this default."""
    if isinstance(value, dict) and value and all(str(key).isidentifier() for key in value):
        fields: dict[str, Any] = {
            key: (hardware if key == "hardware" else _type_like(item, hardware), None)
            for key, item in value.items()
        }
        with warnings.catch_warnings(action="ignore"):  # of keys such as `copy`, which pydantic uses too
            return pydantic.create_model("Settings", __base__=Section, **fields)
    if isinstance(value, list) and value:
        return list[reduce(operator.or_, (_type_like(item, hardware) for item in value))]  # type: ignore[misc]
    return Any if value is None else type(value)


def unknown_name(kind: str, name: str, known: Iterable[str], prefix: str = "") -> str:
    """The message for a name that is not among the known ones."""
    choices = sorted(known)
    close = difflib.get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean `{prefix}{close[0]}`?" if close else ""
    return f"Unknown {kind} `{prefix}{name}`.{hint} Known: {', '.join(choices)}."
