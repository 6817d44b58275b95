"""Running a graph, float or quantised, on many samples."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from gatewright.frontend.graph import Graph

Batch = list[NDArray]
"""One tensor's value for each sample."""


def run_on_each(graph: Graph, node: NodeProto, values: dict[str, Batch]) -> dict[str, Batch]:
    """One node's results for all samples."""
    varying = [name for name in node.input if name in values]
    fixed = {name: graph.constants[name] for name in node.input if name and name not in values}
    samples = zip(*(values[name] for name in varying), strict=True)
    results = [graph.run_node(node, fixed | dict(zip(varying, sample, strict=True))) for sample in samples]
    return dict(zip(filter(None, node.output), map(list, zip(*results, strict=True)), strict=True))


def outputs_of(graph: Graph, inputs: dict[str, NDArray]) -> dict[str, NDArray]:
    """Each output for all samples of the model's `inputs`."""
    outputs: dict[str, Batch] = {name: [] for name in graph.outputs}
    for sample in zip(*inputs.values(), strict=True):
        values = graph.run(
            graph.nodes, {name: value[None] for name, value in zip(inputs, sample, strict=True)}
        )
        for name, batch in outputs.items():
            batch.append(values[name])
    return {name: np.stack(batch) for name, batch in outputs.items()}
