"""The design of an accelerator that gives every layer the same unrolling, for comparison."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from gatewright.dataflow.kernels.base import Folding
from gatewright.dataflow.search import Foldings, Search
from gatewright.targets.fabric import Cost

Offer = tuple[tuple[Folding, ...], ...]
"""The shapes that one unrolling leaves each layer."""
_AS_FAST = 1.01
"""Where DRAM sets the pace, thousands of idle multipliers could gain a hair by how their weights pack."""


def widest_within(unrollings: NDArray[np.int64], limit: tuple[int, ...]) -> NDArray[np.bool_]:
    """Which of the [shape, (Tm, Tn, Th)] have the most multipliers without passing `limit`."""
    multipliers = unrollings.prod(axis=1) * (unrollings <= limit).all(axis=1)
    return (multipliers == multipliers.max(initial=0)) & (multipliers > 0)


def best_uniform(search: Search, budget: Cost, period: float | None) -> Foldings | None:
    """The (Tm, Tn, Th) with the fewest multipliers that reaches `period`, or is as fast as any that fits.

    A layer whose sizes it does not divide gets the most multipliers that it can use within it.
    """
    layers = [(kernel, search.shapes[kernel.name]) for kernel in search.kernels if kernel.macs]
    unrollings = [np.array([shape.unrolling for shape in shapes]) for _, shapes in layers]
    streamed = [np.array([shape.source == "dram" for shape in shapes]) for _, shapes in layers]
    limits = product(*map(np.unique, np.vstack([np.ones((1, 3), np.int64), *unrollings]).T))
    designs: dict[Offer, tuple[float, int]] = {}
    for limit in limits:
        offered = tuple(
            tuple(
                shapes[index]
                for place in (False, True)
                for index in np.flatnonzero(in_dram == place)[widest_within(own[in_dram == place], limit)]
            )
            for (_, shapes), own, in_dram in zip(layers, unrollings, streamed, strict=True)
        )
        if all(offered) and offered not in designs:
            pairs = [(kernel, own) for (kernel, _), own in zip(layers, offered, strict=True)]
            compute = max((min(map(kernel.cycles, own)) for kernel, own in pairs), default=0)
            reading = sum(max(kernel.traffic(shape).cycles for shape in own) for kernel, own in pairs)
            multipliers = sum(min(shape.multipliers for shape in own) for own in offered)
            designs[offered] = max(compute, math.ceil(reading), search.periods[0]), multipliers

    def first_that_fits(order: Iterable[Offer], period: float | None) -> tuple[float, Foldings] | None:
        for offered in order:
            cycles = period or designs[offered][0]
            among = search.among({k.name: list(own) for (k, _), own in zip(layers, offered, strict=True)})
            if foldings := among.smallest(cycles, budget):
                return cycles, foldings
        return None

    if period is None and (fastest := first_that_fits(sorted(designs, key=designs.__getitem__), None)):
        period = _AS_FAST * fastest[0]
    fast_enough = (offered for offered, (cycles, _) in designs.items() if period and cycles <= period)
    found = first_that_fits(sorted(fast_enough, key=lambda offered: designs[offered][1]), period)
    return found[1] if found else None
