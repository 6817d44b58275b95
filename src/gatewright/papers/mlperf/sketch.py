"""Seeded int8 TFLite models with random weights, written layer by layer."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
import tflite
from numpy.typing import ArrayLike

from gatewright.frontend.tflite.model import TYPES, Model, Operator, Tensor
from gatewright.frontend.tflite.writer import serialise

_LEVEL_SPREAD = 50
"""The deviation of a typical tensor's levels, which each layer's scale is chosen to keep."""


class Sketch:
    """With `kind` UINT8 or FLOAT32, the same calls give a model of that type."""

    def __init__(self, seed: int = 0, kind: str = "INT8") -> None:
        self.random, self.kind = np.random.default_rng(seed), kind
        self.model = Model([], [], [])

    def tensor(
        self, shape: tuple[int, ...], scale: ArrayLike | None = None, zero: int | None = None
    ) -> Tensor:
        """A new one. `zero` is given as for int8; what is not given is random."""
        tensor = Tensor("", tuple(map(int, shape)), self.kind)
        if self.kind != "FLOAT32":
            zero = int(self.random.integers(-40, 40)) if zero is None else zero
            tensor.scale = np.atleast_1d(self.random.uniform(0.02, 0.08) if scale is None else scale).astype(
                "f"
            )
            tensor.zero = np.full(tensor.scale.size, zero + 128 * (self.kind == "UINT8"))
        return tensor

    def like(self, source: Tensor, shape: tuple[int, ...]) -> Tensor:
        return Tensor("", tuple(map(int, shape)), source.type, source.scale, source.zero)

    def input(self, tensor: Tensor) -> Tensor:
        tensor.name = f"input_{len(self.model.inputs)}"
        self.model.inputs.append(tensor)
        return tensor

    def filled(self, tensor: Tensor) -> Tensor:
        """The tensor as a constant, with random values."""
        if tensor.is_quantised:
            tensor.data = self.random.choice(tensor.codes[1:], tensor.shape).astype(tensor.dtype)
        else:
            tensor.data = self.random.normal(0, 0.3, tensor.shape).astype(np.float32)
        return tensor

    def add(
        self, kind: str, inputs: list[Any], output: Tensor, options_type: str = "NONE", **options: Any
    ) -> Tensor:
        """Adds an operator. Inputs that are no tensors become int32 constants."""
        output.name = f"{kind.lower()}_{len(self.model.operators)}"
        operands = [each if isinstance(each, Tensor | None) else _integers(each) for each in inputs]
        self.model.operators.append(Operator(kind, operands, [output], options_type, options))
        return output

    def parameters(self, x: Tensor, shape: tuple[int, ...], axis: int | None, channels: int) -> list[Tensor]:
        """Weights with a scale for each index along `axis`, if that is given, and a bias."""
        count = channels if axis is not None and self.kind == "INT8" else 1
        zero = int(self.random.integers(-9, 9)) * (self.kind == "UINT8")
        weights = self.filled(self.tensor(shape, self.random.uniform(0.002, 0.004, count), zero))
        weights.axis = axis or 0
        if not weights.is_quantised:
            return [weights, self.filled(self.tensor((channels,)))]
        bias = _integers(self.random.integers(-3000, 3000, channels))
        bias.scale, bias.zero = x.scale * weights.scale, np.zeros(count, np.int64)
        return [weights, bias]

    def sums(self, x: Tensor, shape: tuple[int, ...], terms: int, activation: str) -> Tensor:
        """The output of a layer that adds so many products."""
        deviation = float(x.scale[0]) * _LEVEL_SPREAD * 0.22 * math.sqrt(terms) if x.is_quantised else 1
        scale = deviation / _LEVEL_SPREAD * self.random.uniform(0.8, 1.2)
        return self.tensor(shape, scale, -128 if activation == "RELU" else None)

    def convolution(
        self,
        x: Tensor,
        channels: int,
        kernel: int = 3,
        stride: int = 1,
        activation: str = "RELU",
        depthwise: bool = False,
        padding: str = "SAME",
        dilation: int = 1,
    ) -> Tensor:
        depth = 1 if depthwise else x.shape[3]
        shape = (1, kernel, kernel, channels) if depthwise else (channels, kernel, kernel, depth)
        sizes = window_positions(x, (kernel - 1) * dilation + 1, stride, padding)
        return self.add(
            "DEPTHWISE_CONV_2D" if depthwise else "CONV_2D",
            [x, *self.parameters(x, shape, 3 if depthwise else 0, channels)],
            self.sums(x, (x.shape[0], *sizes, channels), kernel**2 * depth, activation),
            "DepthwiseConv2DOptions" if depthwise else "Conv2DOptions",
            DilationHFactor=dilation,
            DilationWFactor=dilation,
            **window_options(stride, padding, activation),
            **({"DepthMultiplier": channels // x.shape[3]} if depthwise else {}),
        )

    def dense(self, x: Tensor, features: int, activation: str = "NONE", per_channel: bool = False) -> Tensor:
        terms = math.prod(x.shape[1:])
        return self.add(
            "FULLY_CONNECTED",
            [x, *self.parameters(x, (features, terms), 0 if per_channel else None, features)],
            self.sums(x, (x.shape[0], features), terms, activation),
            "FullyConnectedOptions",
            **fused(activation),
        )

    def pool(
        self, x: Tensor, kind: str, kernel: int, stride: int, padding: str = "VALID", activation: str = "NONE"
    ) -> Tensor:
        output = self.like(x, (x.shape[0], *window_positions(x, kernel, stride, padding), x.shape[3]))
        options = window_options(stride, padding, activation)
        return self.add(
            kind, [x], output, "Pool2DOptions", FilterHeight=kernel, FilterWidth=kernel, **options
        )

    def softmax(self, x: Tensor, beta: float = 1) -> Tensor:
        return self.add("SOFTMAX", [x], self.tensor(x.shape, 1 / 256, -128), "SoftmaxOptions", Beta=beta)

    def save(self, path: Path, *outputs: Tensor) -> Path:
        self.model.outputs = list(outputs)
        path.write_bytes(serialise(self.model))
        return path


def _integers(values: ArrayLike) -> Tensor:
    data = np.asarray(values, TYPES["INT32"])
    return Tensor("", data.shape, "INT32", data=data)


def fused(activation: str) -> dict[str, Any]:
    return {"FusedActivationFunction": getattr(tflite.ActivationFunctionType, activation)}


def window_options(stride: int, padding: str, activation: str) -> dict[str, Any]:
    return {"StrideH": stride, "StrideW": stride, "Padding": getattr(tflite.Padding, padding)} | fused(
        activation
    )


def window_positions(x: Tensor, span: int, stride: int, padding: str) -> list[int]:
    return [math.ceil((size if padding == "SAME" else size - span + 1) / stride) for size in x.shape[1:3]]
