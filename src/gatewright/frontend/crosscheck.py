"""Compares the hardware's arithmetic with the model's, from the raw input to the decoded output.

The model is run node by node with QONNX's and ONNX Runtime's own code, which shares none with the lowering.
That sums in float32, so it may round the other way where the exact value lies almost on a boundary. After
each quantiser it carries on from the exact values, so every difference is judged where it starts. The first
samples also go through the real executor on the untouched file, which checks our reading of that file.

An int8 TFLite file has no near-ties: every sample goes through LiteRT, and every tensor must be equal.
"""

from __future__ import annotations

import copy
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from gatewright.errors import GatewrightError
from gatewright.frontend.boundary import dynamic_inputs
from gatewright.frontend.executor import attributes, run_whole, with_windows_spelled_out
from gatewright.frontend.graph import ROUNDERS, Graph
from gatewright.frontend.int8_forms import OUTPUT_SCALE, normalise
from gatewright.frontend.lower import RANKERS, Lowered
from gatewright.frontend.model_files import read_model
from gatewright.frontend.network import Ints, MatVec
from gatewright.frontend.report import Agreement
from gatewright.frontend.tflite.model import is_tflite

NEAR = 2.0**-16
"""How close a near-tie is to its boundary, as a share of the largest value since the last quantiser."""
_EXACT_COORDINATES = 32
"""Resizing finds its coordinates in float32, so its errors grow with a map's side beyond this."""
MAX_SAMPLES = 1024
_WHOLE_FILE_SAMPLES, _WHOLE_FILE_MACS = 4, 10**8
"""The real executor is slow, so it gets at most so many samples, or as many as make so many products."""
_OUTPUT_TOLERANCE = 1e-4
"""Of the largest output: what float32 loses in the sums after the last quantiser and in the host's tail."""
_FLOAT_INSIDE = ("QLinearAdd", "QLinearMul", "QLinearAveragePool", "QLinearConcat")
"""The QOperator nodes that compute in float32 on real values. All others must be met exactly."""
Named = dict[str, NDArray]
log = logging.getLogger(__name__)


def sample_limit(lowered: Lowered, path: Path) -> int | None:
    """How many samples are checked; None for all."""
    is_int8_tflite = is_tflite(path) and not any(each.input_type for each in lowered.entrances)
    return None if is_int8_tflite else MAX_SAMPLES


def crosscheck(
    lowered: Lowered, path: Path, inputs: Named | None, codes: Ints, decode: Callable[[Ints], Named]
) -> Agreement:
    """Raises for any difference that is not a near-tie.

    `codes` are what the host made of the model's `inputs`, and `decode` is the host's too. Where custom RTL
    makes the codes there are no such inputs, and the check starts at the input's quantiser.
    """
    graph, first, limit = lowered.graph, lowered.entrances[0], sample_limit(lowered, path)
    if limit is None and (inputs or not first.head):
        return _compare_with_litert(lowered, path, inputs, codes, decode)
    codes, start = codes[:limit], first.quantiser.output[0]
    nodes = graph.nodes if inputs else graph.descendants(start)
    samples = _each_sample(inputs) if inputs else []
    ties: list[Counter[str]] = []
    outputs: list[Named] = []
    for _, readings, decoded in _computed(lowered, codes, decode):
        outputs += decoded
        for exact in readings:
            sample = len(ties)
            given = samples[sample] if inputs else {start: exact[start]}
            results, sample_ties = _compare(graph, nodes, given, exact, sample)
            if not all(_is_output(lowered, outputs[sample][name], results[name]) for name in graph.outputs):
                raise _fault(sample, "the host's decoded output differs from the model's")
            ties.append(sample_ties)
    if not inputs and not first.head:
        samples = _real_inputs(lowered, codes[:_WHOLE_FILE_SAMPLES])
    return Agreement(
        samples=len(ties),
        samples_with_near_ties=sum(map(bool, ties)),
        near_ties=sum(ties, Counter()),
        whole_file_samples=_compare_whole(lowered, path, samples, outputs, ties) if samples else 0,
    )


def _computed(
    lowered: Lowered, codes: Ints, decode: Callable[[Ints], Named]
) -> Iterator[tuple[slice, list[Named], list[Named]]]:
    """For each batch of frames: the model's tensors that the network holds, and the outputs, by sample."""
    network = lowered.network
    for batch in network.batches(len(codes)):
        tensors = network.compute(codes[batch])
        readings = [
            {name: each.read(tensors[each.tensor][row]) for name, each in lowered.readings.items()}
            for row in range(len(codes[batch]))
        ]
        yield batch, readings, _each_sample(decode(network.output_codes(tensors)))


def _real_inputs(lowered: Lowered, codes: Ints) -> list[Named]:
    """Samples of the one input that its quantiser turns into these frames."""
    (entrance,), arrays = lowered.entrances, lowered.host_arrays
    levels = codes[:, np.argsort(entrance.order)].reshape(-1, *entrance.shape)
    levels = levels * (2 if arrays["input_rounding"] == "SIGN" else 1) + arrays["input_levels"][0]
    real = (levels - arrays["input_zero"]) * arrays["input_scale"]
    return [{entrance.name: sample} for sample in real.astype(np.float32)]


def _compare_with_litert(
    lowered: Lowered, path: Path, inputs: Named | None, codes: Ints, decode: Callable[[Ints], Named]
) -> Agreement:
    from gatewright.frontend.tflite.check import Original

    original = Original(path, lowered.readings)
    samples = _each_sample(inputs) if inputs else _real_inputs(lowered, codes)
    for batch, readings, decoded in _computed(lowered, codes, decode):
        compared = zip(original.run(samples[batch]), readings, decoded, strict=True)
        for sample, (real, exact, outputs) in enumerate(compared, batch.start):
            for name, values in real.items():
                if name in outputs and (lowered.top_k or name in original.float_outputs):
                    agrees = _is_output(lowered, outputs[name], values[None])
                else:
                    agrees = np.array_equal((exact | outputs)[name].ravel(), values)
                if not agrees:
                    raise _fault(sample, f"the tensor {name!r} differs from LiteRT's reference kernels'")
    count = len(codes)
    return Agreement(
        samples=count, samples_with_near_ties=0, near_ties={}, whole_file_samples=count, litert=True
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
            largest[name] = max(_largest(found), 0 if node.op_type in ROUNDERS else before)
            if (
                node.op_type in ("Resize", "Upsample")
                and attributes(node).get("mode", "nearest") != "nearest"
            ):
                largest[name] *= max(1, max(found.shape) / _EXACT_COORDINATES)
            if found.dtype.kind != "f" and (node.op_type in OUTPUT_SCALE or before == 0):
                largest[name] = 0  # codes have no rounding errors
            if name not in exact:
                continue
            near = NEAR * max(largest[name], before)
            differing = int((np.abs(found - exact[name]) > near / 16).sum())
            if differing and not _is_near_tie(graph, node, values, found, exact[name], near):
                raise _fault(
                    sample,
                    f"the integer network differs from QONNX's executor at {node.name!r} ({node.op_type})",
                )
            if differing and node.op_type in ROUNDERS + RANKERS:
                ties[node.name] += differing
            results[name] = exact[name].astype(found.dtype)
        values |= results
    return values, ties


def _largest(values: NDArray) -> float:
    return float(np.abs(values.astype(float)).max(initial=0))


def _is_near_tie(
    graph: Graph, node: NodeProto, values: dict[str, NDArray], found: NDArray, exact: NDArray, near: float
) -> bool:
    if node.op_type in _FLOAT_INSIDE:
        # The output's scale may be an input's too, so it gets a name of its own.
        place, alone = OUTPUT_SCALE[node.op_type], copy.copy(node)
        scale, alone.input[place] = values[node.input[place]], f"{node.output[0]}/scale"
        given = values | {alone.input[place]: scale}
        return _lies_between(graph, alone, given, exact, alone.input[place], 4 * NEAR * scale.item())
    if node.op_type not in ROUNDERS + RANKERS:
        return bool((np.abs(found - exact) <= near).all())
    if node.op_type in RANKERS:
        scores = values[node.input[0]]
        axis = attributes(node).get("axis", -1 if node.op_type == "TopK" else 0) % scores.ndim
        shape = (*scores.shape[:axis], -1, *scores.shape[axis + 1 :])
        chosen, wanted = (
            np.take_along_axis(scores, i.astype(int).reshape(shape), axis) for i in (found, exact)
        )
        return bool((np.abs(chosen - wanted) <= near).all())
    return near > 0 and _lies_between(graph, node, values, exact, node.input[0], near, near / 16)


def _lies_between(
    graph: Graph, node: NodeProto, values: Named, exact: NDArray, moved: str, step: float, slack: float = 0
) -> bool:
    """Whether `exact` lies between the node's outputs with its input `moved` a `step` down and up."""
    ends = [
        graph.run_node(node, values | {moved: values[moved] + each})[0].astype(float)
        for each in (-step, step)
    ]
    return bool(((np.minimum(*ends) - slack <= exact) & (exact <= np.maximum(*ends) + slack)).all())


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
        model = normalise(read_model(path), path)
        results = run_whole(with_windows_spelled_out(model, graph.shapes), samples)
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
