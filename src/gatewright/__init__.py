"""Gatewright: from a neural network to verified FPGA hardware, with open tools alone."""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "build": "compiler.hardware",
    "load": "compiler.hardware",
    "Hardware": "compiler.hardware",
    "Metrics": "compiler.metrics",
    "explore": "compiler.exploration",
    "Exploration": "compiler.exploration",
    "Settings": "settings",
    "GatewrightError": "errors",
}
"""The names in docs/guide/python.md. Each is imported on first use, so that commands start quickly."""
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
