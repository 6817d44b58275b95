"""The names that a PyTorch module's inputs and outputs get in ONNX."""

import inspect
from collections.abc import Mapping
from typing import Any


def argument_names(network: Any) -> list[str]:
    """Those that a module's `forward` cannot do without."""
    parameters = inspect.signature(network.forward).parameters.values()
    positional = [
        each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
    ]
    return [each.name for each in positional if each.default is each.empty] or ["input"]


def output_names(results: Any) -> list[str]:
    if isinstance(results, Mapping):
        return [str(key) for key in results]
    # Brevitas's quantised tensor is a named tuple, and one output.
    if isinstance(results, tuple | list) and not hasattr(results, "bit_width"):
        return [f"output_{number}" for number in range(len(results))]
    return ["output"]
