"""provenance.json: the versions, seeds and settings behind an experiment's results."""

import json
import platform
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from gatewright.eda import tools
from gatewright.errors import GatewrightError
from gatewright.records import read_record, write_record
from gatewright.report.logs import recorded_usage

_NAME = "provenance.json"


def record_provenance(folder: str | Path, settings: dict[str, Any], overridden: bool) -> None:
    """`overridden` says that the user changed the experiment's own settings."""
    settings = json.loads(json.dumps(settings, default=str))
    record = {"versions": _versions(), "seeds": dict(_seeds(settings)), "settings": settings}
    write_record(Path(folder, _NAME), record | {"overridden": overridden})


def read_provenance(folder: Path) -> dict[str, Any] | None:
    return read_record(folder / _NAME) if (folder / _NAME).is_file() else None


def job_usages(folder: Path) -> list[dict[str, Any]]:
    """What each finished job took, from the logs under `folder`."""
    return [usage for log in sorted(folder.rglob("*.log")) if (usage := recorded_usage(log))]


def cpu_minutes(folder: Path) -> float:
    return sum(usage["cpu_seconds"] for usage in job_usages(folder)) / 60


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in ["gatewright", *(Requirement(line).name for line in requires("gatewright") or [])]:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    for name in ("verilator", "yosys", "cxx"):
        # An experiment that has run without a tool did not need it.
        with suppress(GatewrightError):
            found[name] = tools.tool(name).version
    return found


def _seeds(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if "seed" in key:
            yield f"{prefix}{key}", value
        elif isinstance(value, dict):
            yield from _seeds(value, f"{prefix}{key}.")
