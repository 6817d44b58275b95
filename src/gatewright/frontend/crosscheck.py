"""Compares the hardware's arithmetic with the model's, from the raw input to the decoded output.

The model is run node by node with QONNX's and ONNX Runtime's own code, which shares none with the lowering.
That sums in float32, so it may round the other way where the exact value lies almost on a boundary. After
each quantiser it carries on from the exact values, so every difference is judged where it starts. The first
samples also go through the real executor on the untouched file, which checks our reading of that file.
"""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from gatewright.errors import GatewrightError
from gatewright.frontend.boundary import dynamic_inputs
from gatewright.frontend.executor import attributes, run_whole, with_windows_spelled_out
from gatewright.frontend.graph import QUANTISERS, Graph
from gatewright.frontend.lower import RANKERS, Lowered
from gatewright.frontend.model_files import read_model
from gatewright.frontend.network import Ints, MatVec
from gatewright.frontend.report import Agreement

NEAR = 2.0**-16
"""How close a near-tie is to its boundary, as a share of the largest value since the last quantiser."""
MAX_SAMPLES = 1024
_WHOLE_FILE_SAMPLES, _WHOLE_FILE_MACS = 4, 10**8
"""The real executor is slow, so it gets at most so many samples, or as many as make so many products."""
_OUTPUT_TOLERANCE = 1e-4
"""Of the largest output: what float32 loses in the sums after the last quantiser and in the host's tail."""
Named = dict[str, NDArray]
log = logging.getLogger(__name__)


def crosscheck(
    lowered: Lowered, path: Path, inputs: Named | None, codes: Ints, decode: Callable[[Ints], Named]
) -> Agreement:
    """Raises for any difference that is not a near-tie.

    `codes` are what the host made of the model's `inputs`, and `decode` is the host's too. Where custom RTL
    makes the codes there are no such inputs, and the check starts at the input's quantiser.
    """
    network, graph, first = lowered.network, lowered.graph, lowered.entrances[0]
    codes, start = codes[:MAX_SAMPLES], first.quantiser.output[0]
    nodes = graph.nodes if inputs else graph.descendants(start)
    samples = _each_sample(inputs) if inputs else []
    ties: list[Counter[str]] = []
    outputs: list[Named] = []
    for batch in network.batches(len(codes)):
        tensors = network.compute(codes[batch])
        outputs += _each_sample(decode(network.output_codes(tensors)))
        for row in range(len(codes[batch])):
            sample = len(ties)
            exact = {name: each.read(tensors[each.tensor][row]) for name, each in lowered.readings.items()}
            given = samples[sample] if inputs else {start: exact[start]}
            results, sample_ties = _compare(graph, nodes, given, exact, sample)
            if not all(_is_output(lowered, outputs[sample][name], results[name]) for name in graph.outputs):
                raise _fault(sample, "the host's decoded output differs from the model's")
            ties.append(sample_ties)
    if not inputs and not first.head:
        samples = [{first.name: lowered.readings[start].read(frame)} for frame in codes[:_WHOLE_FILE_SAMPLES]]
    return Agreement(
        samples=len(ties),
        samples_with_near_ties=sum(map(bool, ties)),
        near_ties=sum(ties, Counter()),
        whole_file_samples=_compare_whole(lowered, path, samples, outputs, ties) if samples else 0,
    )


def _each_sample(arrays: Named) -> list[Named]:
    """Each as a batch of one."""
    rows = zip(*(array[:, None] for array in arrays.values()), strict=True)
    return [dict(zip(arrays, row, strict=True)) for row in rows]


def _fault(sample: int, what: str) -> GatewrightError:
    return GatewrightError(f"On input {sample}, {what}, and not by a near-tie. Please report this fault.")


def _compare(
    graph: Graph, nodes: list[NodeProto], given: Named, exact: Named, sample: int
) -> tuple[Named, Counter[str]]:
    """The model's tensors for one sample, and its near-ties by node."""
    values, ties = graph.constants | given, Counter[str]()
    largest = {name: _largest(value) for name, value in given.items()}
    for node in nodes:
        before = max(largest[name] for name in dynamic_inputs(graph, node))
        results = dict(zip(node.output, graph.run_node(node, values), strict=False))
        for name, found in results.items():
            largest[name] = max(_largest(found), 0 if node.op_type in QUANTISERS else before)
            if name not in exact:
                continue
            near = NEAR * max(largest[name], before)
            differing = int((np.abs(found - exact[name]) > near / 16).sum())
            if differing and not _is_near_tie(graph, node, values, found, exact[name], near):
                raise _fault(
                    sample,
                    f"the integer network differs from QONNX's executor at {node.name!r} ({node.op_type})",
                )
            if differing and node.op_type in QUANTISERS + RANKERS:
                ties[node.name] += differing
            results[name] = exact[name].astype(found.dtype)
        values |= results
    return values, ties


def _largest(values: NDArray) -> float:
    return float(np.abs(values.astype(float)).max(initial=0))


def _is_near_tie(
    graph: Graph, node: NodeProto, values: dict[str, NDArray], found: NDArray, exact: NDArray, near: float
) -> bool:
    if node.op_type not in QUANTISERS + RANKERS:
        return bool((np.abs(found - exact) <= near).all())
    given = values[node.input[0]]
    if node.op_type in RANKERS:
        axis = attributes(node).get("axis", -1 if node.op_type == "TopK" else 0) % given.ndim
        shape = (*given.shape[:axis], -1, *given.shape[axis + 1 :])
        chosen, wanted = (
            np.take_along_axis(given, i.astype(int).reshape(shape), axis) for i in (found, exact)
        )
        return bool((np.abs(chosen - wanted) <= near).all())
    ends = [graph.run_node(node, values | {node.input[0]: given + step})[0] for step in (-near, near)]
    return bool(((np.minimum(*ends) - near / 16 <= exact) & (exact <= np.maximum(*ends) + near / 16)).all())


def _is_output(lowered: Lowered, decoded: NDArray, result: NDArray) -> bool:
    """Whether the host's `decoded` output stands for the model's `result`. With `top_k` it holds indices."""
    if lowered.top_k:
        axis = min(1, result.ndim - 1)
        indices = decoded.reshape(*result.shape[:axis], -1, *result.shape[axis + 1 :])
        best = np.flip(np.sort(result, axis), axis).take(range(lowered.top_k), axis)
        decoded, result = np.take_along_axis(result, indices, axis), best
    return decoded.size == result.size and _distance(decoded, result) <= _tolerance(result)


def _distance(first: NDArray, second: NDArray) -> float:
    with np.errstate(invalid="ignore"):
        return _largest(
            np.where(first.ravel() == second.ravel(), 0, first.ravel().astype(float) - second.ravel())
        )


def _tolerance(result: NDArray) -> float:
    return (
        _OUTPUT_TOLERANCE * max(_largest(result[np.isfinite(result)]), 1e-2)
        if result.dtype.kind == "f"
        else 0
    )


def _compare_whole(
    lowered: Lowered, path: Path, samples: list[Named], outputs: list[Named], ties: list[Counter[str]]
) -> int:
    """Holds the first decoded outputs to the real executor's, and returns how many it could."""
    graph = lowered.graph
    macs = sum(layer.macs for layer in lowered.network.layers if isinstance(layer, MatVec))
    samples = samples[: min(_WHOLE_FILE_SAMPLES, 1 + _WHOLE_FILE_MACS // (macs + 1))]
    try:
        results = run_whole(with_windows_spelled_out(read_model(path), graph.shapes), samples)
    except Exception as error:  # the executors' errors share no narrower class
        log.info("The model's own executor cannot run the whole file: %r", error)
        return 0
    our_quantisers = {each.quantiser.output[0] for each in lowered.entrances if each.input_type}
    for sample, real in enumerate(results):
        # A near-tie, or our rounding of an unquantised input, may move the output. It must then be where
        # the nodes take it when nothing is put right on the way.
        unpinned = graph.constants | samples[sample]
        for node in graph.nodes:
            is_ours = node.output[0] in our_quantisers
            made = [unpinned[node.input[0]]] if is_ours else graph.run_node(node, unpinned)
            unpinned.update(zip(node.output, made, strict=False))
        for name in graph.outputs:
            own, result, decoded = unpinned[name], real[name], outputs[sample][name]
            if own.size != result.size:
                raise _fault(sample, f"{name!r} has {own.size} elements, and {result.size} in its executor")
            if _is_output(lowered, decoded, result.reshape(own.shape)):
                continue
            drift = 0 if lowered.top_k else _distance(own, decoded)
            if not (ties[sample] or our_quantisers) or _distance(own, result) > drift + _tolerance(result):
                raise _fault(
                    sample, f"the output differs from what the model's own executor gives for {path}"
                )
    return len(results)
