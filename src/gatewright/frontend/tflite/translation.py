"""The ONNX graph that a TFLite model is becoming, and the register of what each operator adds to it.

A float tensor keeps its values. A quantised one is held as levels: its codes less its zero point. Then
padding is zero, and standard nodes make the integer sums.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import NodeProto, helper

from gatewright.frontend.integer_nodes import DOMAIN
from gatewright.frontend.scalings import half_away, multiplier_and_shift
from gatewright.frontend.tflite.model import Operator, Tensor
from gatewright.frontend.tflite.reader import ACTIVATIONS

CLAMPS = {
    "NONE": (-np.inf, np.inf),
    "RELU": (0, np.inf),
    "RELU6": (0, 6),
    "RELU_N1_TO_1": (-1, 1),
    "RELU_0_TO_1": (0, 1),
}


class Refusal(Exception):
    """An operator that cannot be translated."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(f"{reason}. {remedy}.")


@dataclass
class Translation:
    operator: Operator
    """The one being translated, after which new nodes are named."""
    nodes: list[NodeProto] = field(default_factory=list)
    constants: dict[str, NDArray] = field(default_factory=dict)
    names: dict[Tensor, str] = field(default_factory=dict)
    """Of the tensors that depend on the inputs."""
    tables: dict[Tensor, tuple[Tensor, NDArray]] = field(default_factory=dict)
    """Each tensor that is a function of one 8-bit tensor: that source, and its value for each code of it."""
    floored: dict[Tensor, tuple[str | NDArray, NDArray]] = field(default_factory=dict)
    """Each map with a border of the lowest value, which a max pool ignores: its inside, and ONNX's pads."""
    readers: dict[Tensor, set[str]] = field(default_factory=dict)
    """The kinds of operator that read each tensor."""
    after_integers: set[Tensor] = field(default_factory=set)
    """The tensors that depend on a quantised one."""
    _counts: Counter[str] = field(default_factory=Counter)

    def unique(self, name: str) -> str:
        self._counts[name] += 1
        return name if self._counts[name] == 1 else self.unique(f"{name}_{self._counts[name]}")

    def node(self, op_type: str, *inputs: str | ArrayLike, domain: str = "", **attributes: Any) -> str:
        """Adds a node, and returns the name of its output. Inputs are names or constants."""
        output = self.unique(f"{self.operator.name}/{op_type}")
        names = [each if isinstance(each, str) else self._constant(output, each) for each in inputs]
        self.nodes.append(helper.make_node(op_type, names, [output], output, domain=domain, **attributes))
        return output

    def own_node(self, op_type: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        return self.node(op_type, *inputs, domain=DOMAIN, **attributes)

    def _constant(self, reader: str, value: ArrayLike) -> str:
        name = self.unique(f"{reader}/constant")
        self.constants[name] = np.asarray(value)
        return name

    def value(self, tensor: Tensor) -> str | NDArray:
        return self.names[tensor] if tensor.data is None else self.weights(tensor)

    def weights(self, tensor: Tensor) -> NDArray[np.float32]:
        """A constant as levels for a quantised operator, and as real values for a float one."""
        data = constant(tensor)
        if not tensor.is_quantised:
            return data.astype(np.float32)
        levels = (data - tensor.along_axis(tensor.zero)).astype(np.float32)
        return levels if self.operator.output.is_quantised else levels * tensor.along_axis(tensor.scale)

    def shifted(self, x: str, offset: int) -> str:
        return self.node("Add", x, np.float32(offset)) if offset else x

    def channels_first(self, x: str | NDArray) -> str:
        return self.node("Transpose", x, perm=[0, 3, 1, 2])

    def channels_last(self, x: str) -> str:
        return self.node("Transpose", x, perm=[0, 2, 3, 1])

    def reshaped(self, x: str | NDArray, shape: tuple[int, ...]) -> str:
        return self.node("Reshape", x, np.array(shape, np.int64))

    def clamped(self, x: str, low: float, high: float) -> str:
        if (low, high) == CLAMPS["NONE"]:
            return x
        if (low, high) == CLAMPS["RELU"]:
            return self.node("Relu", x)
        return self.node("Clip", x, np.float32(low), np.float32(high))

    def activated(self, x: str) -> str:
        """A float result after the operator's fused activation."""
        return self.clamped(x, *fused_clamp(self.operator))

    def requantised(self, sums: str, scaling: str, *parameters: ArrayLike, bias: ArrayLike = 0) -> str:
        """The levels of the operator's output, by one of `scalings.SCALINGS` and its fused activation."""
        low, high = level_range(self.operator)
        return self.own_node("Requantise", sums, bias, *parameters, scaling=scaling, low=low, high=high)

    def rescaled(self, sums: str, scale: ArrayLike, bias: ArrayLike = 0) -> str:
        """As most kernels requantise."""
        return self.requantised(sums, "rounded_twice", *multiplier_and_shift(scale), bias=bias)

    def rounded(self, mean: str) -> str:
        """The output's levels for a mean of the input's, by a kernel that rounds the mean of the codes."""
        source, result = self.operator.operands[0], self.operator.output
        low, high = (level + result.zero_point for level in level_range(self.operator))
        codes = self.shifted(mean, source.zero_point)
        return self.shifted(
            self.own_node("Quantise", codes, np.float32(1), low=low, high=high), -result.zero_point
        )


def constant(tensor: Tensor) -> NDArray:
    if tensor.data is None:
        raise Refusal(f"its input {tensor.name!r} is not a plain constant", "Convert it as a dense constant")
    return tensor.data


def fused_clamp(operator: Operator) -> tuple[float, float]:
    name = ACTIVATIONS.get(int(operator.options.get("FusedActivationFunction", 0)), "unknown")
    if name not in CLAMPS:
        raise Refusal(f"its fused activation is {name}", "Make the activation a layer of its own")
    return CLAMPS[name]


def level_range(operator: Operator) -> tuple[int, int]:
    """The lowest and highest level of its output, within its fused activation."""
    output = operator.output
    ends = np.clip(np.array(fused_clamp(operator), np.float32) / output.scale[0], -(2**20), 2**20)
    low, high = np.clip(half_away(ends), *(output.codes[[0, -1]] - output.zero_point))
    return int(low), int(high)


Translator = Callable[[Translation, Operator], str | list[str]]
TRANSLATORS: dict[str, Translator] = {}


def translates(*kinds: str) -> Callable[[Translator], Translator]:
    def register(function: Translator) -> Translator:
        TRANSLATORS.update(dict.fromkeys(kinds, function))
        return function

    return register
