"""Compares the integer network with QONNX's executor, which shares no code with the lowering.

The executor sums in float32, so it may round the other way where the exact value lies almost on a boundary.
After each quantiser it carries on from the exact values, so every difference is judged where it starts.
"""

from __future__ import annotations

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto
from pydantic import BaseModel

from gatewright.errors import GatewrightError
from gatewright.frontend.boundary import dynamic_inputs
from gatewright.frontend.graph import QUANTISERS, attributes
from gatewright.frontend.lower import RANKERS, Lowered, Reading
from gatewright.frontend.network import Ints

NEAR = 2.0**-16
"""How close a near-tie is to its boundary, as a share of the largest value since the last quantiser."""
MAX_SAMPLES = 1024


class Agreement(BaseModel):
    samples: int
    samples_with_near_ties: int
    near_ties: dict[str, int]
    """By node, the elements that QONNX's executor rounds or ranks the other way."""


def crosscheck(lowered: Lowered, codes: Ints) -> Agreement:
    """Raises for any difference that is not a near-tie."""
    codes = codes[:MAX_SAMPLES]
    ties: list[Counter[str]] = []
    for batch in lowered.network.batches(len(codes)):
        tensors = lowered.network.compute(codes[batch])
        for row in range(len(codes[batch])):
            exact = {
                name: _read(reading, tensors[reading.tensor][row])
                for name, reading in lowered.readings.items()
            }
            ties.append(_compare(lowered, exact, len(ties)))
    return Agreement(
        samples=len(ties), samples_with_near_ties=sum(map(bool, ties)), near_ties=sum(ties, Counter())
    )


def _read(reading: Reading, codes: Ints) -> NDArray:
    return (codes[reading.places] * reading.gain + reading.offset).astype(np.float32)


def _compare(lowered: Lowered, exact: dict[str, NDArray], sample: int) -> Counter[str]:
    graph, ties = lowered.graph, Counter[str]()
    start = next(iter(exact))
    values = graph.constants | {start: exact[start]}
    largest = {start: float(np.abs(exact[start]).max())}
    for node in graph.nodes:
        before = max(largest[name] for name in dynamic_inputs(graph, node))
        results = dict(zip(node.output, graph.run_node(node, values), strict=False))
        for name, found in results.items():
            largest[name] = max(float(np.abs(found).max()), 0 if node.op_type in QUANTISERS else before)
            if name not in exact:
                continue
            slack = NEAR * max(largest[name], before) / 16
            differing = int((np.abs(found - exact[name]) > slack).sum())
            if differing and not _explained(
                lowered, node, values, found, exact[name], NEAR * max(before, largest[name])
            ):
                raise GatewrightError(
                    f"On input {sample}, the integer network differs from QONNX's executor at "
                    f"{node.name!r} ({node.op_type}), and not by a near-tie. Please report this fault."
                )
            if differing and node.op_type in QUANTISERS + RANKERS:
                ties[node.name] += differing
            results[name] = exact[name].astype(found.dtype)
        values |= results
    return ties


def _explained(
    lowered: Lowered, node: NodeProto, values: dict[str, NDArray], found: NDArray, exact: NDArray, near: float
) -> bool:
    given = values[node.input[0]]
    if node.op_type in RANKERS:
        axis = attributes(node).get("axis", -1 if node.op_type == "TopK" else 0) % given.ndim
        shape = (*given.shape[:axis], -1, *given.shape[axis + 1 :])
        chosen, wanted = (
            np.take_along_axis(given, i.astype(int).reshape(shape), axis) for i in (found, exact)
        )
        return bool((np.abs(chosen - wanted) <= near).all())
    if node.op_type not in QUANTISERS:
        return bool((np.abs(found - exact) <= near).all())
    ends = [lowered.graph.run_node(node, values | {node.input[0]: given + step})[0] for step in (-near, near)]
    return bool(((np.minimum(*ends) - near / 16 <= exact) & (exact <= np.maximum(*ends) + near / 16)).all())
