"""Finding the function that a setting names as `module:function`."""

from importlib import import_module
from typing import Any

from gatewright.errors import GatewrightError


def load_function(reference: str) -> Any:
    module, _, name = reference.partition(":")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise GatewrightError(f"Cannot load `{reference}` as module:function: {error}.") from None
