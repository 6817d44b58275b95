"""What stock FINN's RTL must give: its streamlined graph under QONNX's executor."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx

from gatewright.errors import GatewrightError
from gatewright.frontend.network import Ints
from gatewright.stock.convert import REMEDY, finn_step, hardware_nodes, input_quantiser

RANDOM_SAMPLES = 8


@dataclass
class Reference:
    layers: ModelWrapper
    streams: dict[str, Ints]
    """Each tensor between hardware layers, [frame, element] in two's complement."""
    output_shape: list[int]
    differing: int
    """Samples on which FINN's graph and the original disagree."""

    def outputs(self, codes: Ints) -> NDArray:
        """The host's float tail, run on what the RTL gave."""
        last = hardware_nodes(self.layers)[-1]
        name, tail = last.output[0], self.layers.find_consumer(last.output[0])
        kind, shape = self.layers.get_tensor_datatype(name), self.layers.get_tensor_shape(name)
        signs = 2 ** (kind.bitwidth() - 1) * kind.signed()
        values = ((codes ^ signs) - signs).astype(np.float32).reshape(-1, *shape)
        if tail is not None:
            results = (execute_onnx(self.layers, {name: frame}, start_node=tail) for frame in values)
            values = np.stack([result[self.layers.graph.output[0].name] for result in results])
        return values.reshape(-1, *self.output_shape[self.output_shape[0] == 1 :])


def random_samples(original: ModelWrapper) -> NDArray:
    """Seeded, over the input quantiser's range if the input goes straight into it, or else from 0 to 1."""
    name, quantiser = original.graph.input[0].name, input_quantiser(original)
    kind, (low, high) = original.get_tensor_datatype(quantiser.output[0]), (0.0, 1.0)
    if quantiser.input[0] == name:
        levels = 2 ** (kind.bitwidth() - kind.signed()) * float(
            original.get_initializer(quantiser.input[1]).mean()
        )
        low, high = -levels * kind.signed(), levels
    return np.random.default_rng(0).uniform(low, high, (RANDOM_SAMPLES, *original.get_tensor_shape(name)[1:]))


def compute(
    original: ModelWrapper, streamlined: ModelWrapper, layers: ModelWrapper, samples: NDArray
) -> Reference:
    """The hardware layers name the streams, and must end in exactly what the streamlined graph does."""
    nodes, quantiser = hardware_nodes(layers), input_quantiser(original)
    streams: dict[str, list[NDArray]] = {
        name: [] for name in (nodes[0].input[0], *(n.output[0] for n in nodes))
    }
    differing = 0
    for number, sample in enumerate(samples):
        with finn_step("executing its graph"):
            wanted, tensors = _execute(original, sample)
            integers = np.rint(tensors[quantiser.output[0]] / tensors[quantiser.input[1]])
            (expected, _), (found, tensors) = _execute(streamlined, integers), _execute(layers, integers)
        if not np.array_equal(found, expected):
            raise GatewrightError(
                f"Stock FINN's hardware layers differ from its own graph on input {number}. {REMEDY}"
            )
        differing += not np.allclose(expected, wanted, rtol=0, atol=1e-4 * np.abs(wanted).max())
        for name, frames in streams.items():
            frames.append(
                tensors[name].ravel().astype(np.int64) % 2 ** layers.get_tensor_datatype(name).bitwidth()
            )
    shape = original.get_tensor_shape(original.graph.output[0].name)
    return Reference(layers, {name: np.stack(frames) for name, frames in streams.items()}, shape, differing)


def _execute(model: ModelWrapper, sample: NDArray) -> tuple[NDArray, dict[str, NDArray]]:
    name = model.graph.input[0].name
    given = {name: np.asarray(sample, np.float32).reshape(model.get_tensor_shape(name))}
    tensors = execute_onnx(model, given, return_full_exec_context=True)
    return tensors[model.graph.output[0].name].ravel(), tensors
