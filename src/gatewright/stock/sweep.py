"""FINN's `SetFolding`, swept over its target and `mvau_wwidth_max`. It knows nothing of the device."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from finn.analysis.fpgadataflow.exp_cycles_per_layer import exp_cycles_per_layer
from finn.transformation.fpgadataflow.set_folding import SetFolding, divisors
from finn.util.fpgadataflow import is_rtl_node
from finn.util.logging import log as finn_log
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp

_DSP_A_BITS = 25


@dataclass(frozen=True, order=True)
class Candidate:
    cycles: int
    """FINN's estimate for its slowest layer."""
    dsp: int
    target: int
    mvau_wwidth_max: int


def dsp_lanes(matrix: Any) -> int:
    """Products in one DSP48E1, as mvu.sv packs narrow weights. FINN's own estimate always assumes four."""
    weight, activation = (matrix.get_input_datatype(port).bitwidth() for port in (1, 0))
    return 1 + (_DSP_A_BITS - weight) // (weight + activation - 1)


def dsp_count(matrix: Any, pe: int, simd: int) -> int:
    return math.ceil(pe / dsp_lanes(matrix)) * simd


def _matrices(model: ModelWrapper) -> list[Any]:
    return [getCustomOp(node) for node in model.get_nodes_by_op_type("MVAU_rtl")]


def _partition(model: ModelWrapper) -> ModelWrapper:
    """FINN's own layers alone, without the weights that each pass would copy."""
    chain = ModelWrapper(model.model, make_deepcopy=True)
    del chain.graph.initializer[:]
    del chain.graph.node[:]
    chain.graph.node.extend(filter(is_rtl_node, model.graph.node))
    for before, after in pairwise(chain.graph.node):
        after.input[0] = before.output[0]
    return chain


def apply_folding(model: ModelWrapper, candidate: Candidate) -> ModelWrapper:
    folded = _fold(_partition(model), candidate.target, candidate.mvau_wwidth_max)
    model = ModelWrapper(model.model, make_deepcopy=True)
    for node, chosen in zip(filter(is_rtl_node, model.graph.node), folded.graph.node, strict=True):
        del node.attribute[:]
        node.attribute.extend(chosen.attribute)
    return model


def _fold(model: ModelWrapper, target: int, mvau_wwidth_max: int) -> ModelWrapper:
    level = finn_log.level
    finn_log.setLevel(logging.CRITICAL)  # it warns of every target that it misses
    try:
        return model.transform(SetFolding(target, mvau_wwidth_max), cleanup=False)
    finally:
        finn_log.setLevel(level)


def _options(matrix: Any) -> list[tuple[int, int]]:
    """The cycles and DSPs of each legal folding."""
    width, height = matrix.get_nodeattr("MW"), matrix.get_nodeattr("MH")
    macs = width * height * math.prod(matrix.get_nodeattr("numInputVectors"))
    return [
        (macs // (pe * simd), dsp_count(matrix, pe, simd))
        for pe in divisors(height)
        for simd in divisors(width)
    ]


def _targets(model: ModelWrapper, dsp: int) -> list[int]:
    """Each speed that a matrix unit can have, if some folding of all of them reaches it within `dsp`."""
    options = [_options(matrix) for matrix in _matrices(model)]

    def fewest_dsps(target: int) -> float:
        return sum(
            min((used for cycles, used in own if cycles <= target), default=math.inf) for own in options
        )

    return sorted({cycles for own in options for cycles, _ in own if fewest_dsps(cycles) <= dsp})


def hand_folded_bound(model: ModelWrapper, dsp: int) -> int:
    """No folding of FINN's kernels, even one chosen by hand for each layer, takes fewer cycles."""
    unrolled = _fold(_partition(model), 1, 2**30)
    return max(*exp_cycles_per_layer(unrolled).values(), *_targets(model, dsp)[:1])


def candidates(model: ModelWrapper, dsp: int, period: int | None = None) -> Iterator[Candidate]:
    """For each speed, fastest first, the sweep's design with the fewest DSPs, if they are at most `dsp`.

    With `period`, only the smallest design that is so fast.
    """
    model = _partition(model)
    # Between two of these, the limit gives the same folding.
    widths = {
        matrix.get_input_datatype(1).bitwidth() * simd
        for matrix in _matrices(model)
        for simd in divisors(matrix.get_nodeattr("MW"))
    }
    found: dict[int, Candidate] = {}
    reached = 0
    for target in [period] if period else _targets(model, dsp):
        for width in sorted(widths):
            folded = _fold(model, target, width)
            used = sum(dsp_count(m, m.get_nodeattr("PE"), m.get_nodeattr("SIMD")) for m in _matrices(folded))
            candidate = Candidate(max(exp_cycles_per_layer(folded).values()), used, target, width)
            if used <= dsp:
                found[candidate.cycles] = min(candidate, found.get(candidate.cycles, candidate))
        # A slower target gives nothing faster than this one that this one has not given.
        settled = sorted(each for each in found.values() if reached < each.cycles <= target)
        yield from sorted(settled, key=lambda each: each.dsp)[:1] if period else settled
        reached = max([reached, *(each.cycles for each in settled)])
    if not period:
        yield from sorted(each for each in found.values() if each.cycles > reached)
