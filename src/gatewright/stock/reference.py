"""What stock FINN's RTL must give: its streamlined graph under QONNX's executor."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx

from gatewright.errors import GatewrightError
from gatewright.frontend.network import Ints
from gatewright.stock import convert
from gatewright.stock.convert import REMEDY, finn_step, hardware_nodes, input_quantiser


@dataclass
class Expected:
    layers: ModelWrapper
    streams: dict[str, Ints]
    """Each tensor between hardware layers in order, [frame, element] in two's complement."""
    output_shape: list[int]
    differing: int
    """Samples on which FINN's graph and the original disagree."""

    @property
    def sent(self) -> Ints:
        return next(iter(self.streams.values()))

    @property
    def received(self) -> Ints:
        return next(reversed(self.streams.values()))

    def outputs(self, codes: Ints) -> NDArray:
        """The host's float tail, run on what the RTL gave."""
        name = hardware_nodes(self.layers)[-1].output[0]
        kind, shape = self.layers.get_tensor_datatype(name), self.layers.get_tensor_shape(name)
        sign_bit = 2 ** (kind.bitwidth() - 1) if kind.signed() else 0
        values = ((codes ^ sign_bit) - sign_bit).astype(np.float32).reshape(-1, *shape)
        if tail := self.layers.find_consumer(name):
            results = (execute_onnx(self.layers, {name: frame}, start_node=tail) for frame in values)
            values = np.stack([result[self.layers.graph.output[0].name] for result in results])
        return values.reshape(-1, *self.output_shape[1:] if self.output_shape[0] == 1 else self.output_shape)


@dataclass
class Graphs:
    """A model at three of FINN's steps."""

    original: ModelWrapper
    streamlined: ModelWrapper
    layers: ModelWrapper

    @classmethod
    def convert(cls, model: Path, top_k: int | None) -> Graphs:
        original = convert.load(model, top_k)
        streamlined = convert.streamline(original)
        return cls(original, streamlined, convert.to_hardware(streamlined))

    @classmethod
    def load(cls, folder: Path) -> Graphs:
        return cls(*(ModelWrapper(str(folder / f"{field.name}.onnx")) for field in fields(cls)))

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for name, graph in vars(self).items():
            graph.save(str(folder / f"{name}.onnx"))

    def compute(self, inputs: NDArray) -> Expected:
        """The hardware layers name the streams, and must end in exactly what the streamlined graph does."""
        nodes, quantiser = hardware_nodes(self.layers), input_quantiser(self.original)
        streams: dict[str, list[NDArray]] = {
            name: [] for name in (nodes[0].input[0], *(n.output[0] for n in nodes))
        }
        differing = 0
        for number, sample in enumerate(inputs):
            with finn_step("executing its graph"):
                wanted, tensors = _execute(self.original, sample)
                integers = np.rint(tensors[quantiser.output[0]] / tensors[quantiser.input[1]])
                expected, _ = _execute(self.streamlined, integers)
                found, tensors = _execute(self.layers, integers)
            if not np.array_equal(found, expected):
                raise GatewrightError(
                    f"Stock FINN's hardware layers differ from its own graph on input {number}. {REMEDY}"
                )
            differing += not np.allclose(expected, wanted, rtol=0, atol=1e-4 * np.abs(wanted).max())
            for name, frames in streams.items():
                bits = self.layers.get_tensor_datatype(name).bitwidth()
                frames.append(tensors[name].ravel().astype(np.int64) % 2**bits)
        shape = self.original.get_tensor_shape(self.original.graph.output[0].name)
        return Expected(
            self.layers, {name: np.stack(frames) for name, frames in streams.items()}, shape, differing
        )


def _execute(model: ModelWrapper, sample: NDArray) -> tuple[NDArray, dict[str, NDArray]]:
    name = model.graph.input[0].name
    given = {name: np.asarray(sample, np.float32).reshape(model.get_tensor_shape(name))}
    tensors = execute_onnx(model, given, return_full_exec_context=True)
    return tensors[model.graph.output[0].name].ravel(), tensors
