"""The design of an accelerator that gives every layer the same unrolling, for comparison."""

from __future__ import annotations

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.dataflow.kernels.base import Folding, Foldings, Kernel
from gatewright.dataflow.search import Search
from gatewright.targets.fabric import Cost

Offer = tuple[tuple[Folding, ...], ...]
"""The shapes that one unrolling leaves each layer."""
_AS_FAST = 1.01
"""Where DRAM sets the pace, thousands of idle multipliers could gain a hair by how their weights pack."""


def widest_within(unrollings: NDArray[np.int64], limit: tuple[int, ...]) -> NDArray[np.bool_]:
    """Which of the [shape, (Tm, Tn, Th)] have the most multipliers without passing `limit`."""
    multipliers = unrollings.prod(axis=1) * (unrollings <= limit).all(axis=1)
    return (multipliers == multipliers.max(initial=0)) & (multipliers > 0)


class _Estimate(NamedTuple):
    cycles: float
    multipliers: int


def best_uniform(search: Search, budget: Cost, period: float | None) -> Foldings | None:
    """The (Tm, Tn, Th) with the fewest multipliers that reaches `period`, or is as fast as any that fits.

    A layer whose sizes it does not divide gets the most multipliers that it can use within it.
    """
    layers = [kernel for kernel in search.kernels if kernel.macs]
    designs = {offer: _estimate(layers, offer, search.periods[0]) for offer in _offers(search, layers)}

    def smallest(offer: Offer, cycles: float) -> Foldings | None:
        shapes = {kernel.name: list(shapes) for kernel, shapes in zip(layers, offer, strict=True)}
        return search.among(shapes).smallest(cycles, budget)

    if period is None:
        by_speed = sorted(designs, key=designs.__getitem__)
        fastest = next((offer for offer in by_speed if smallest(offer, designs[offer].cycles)), None)
        if fastest is None:
            return None
        period = _AS_FAST * designs[fastest].cycles
    for offer in sorted(designs, key=lambda offer: designs[offer].multipliers):
        if designs[offer].cycles <= period and (foldings := smallest(offer, period)):
            return foldings
    return None


def _offers(search: Search, layers: list[Kernel]) -> list[Offer]:
    """For every limit on the unrolling, each layer's widest shapes within it, on the chip and in DRAM."""
    pools = []
    for kernel in layers:
        shapes = search.shapes[kernel.name]
        by_source = [[shape for shape in shapes if shape.source == source] for source in ("chip", "dram")]
        pools.append([(pool, np.array([shape.unrolling for shape in pool])) for pool in by_source if pool])
    every = np.vstack(
        [np.ones((1, 3), np.int64), *(unrollings for layer in pools for _, unrollings in layer)]
    )

    def widest(layer: list[tuple[list[Folding], NDArray]], limit: tuple[int, ...]) -> tuple[Folding, ...]:
        return tuple(
            pool[index]
            for pool, unrollings in layer
            for index in np.flatnonzero(widest_within(unrollings, limit))
        )

    offers = (tuple(widest(layer, limit) for layer in pools) for limit in product(*map(np.unique, every.T)))
    return [offer for offer in dict.fromkeys(offers) if all(offer)]


def _estimate(layers: list[Kernel], offer: Offer, shortest: int) -> _Estimate:
    pairs = list(zip(layers, offer, strict=True))
    compute = max((min(map(kernel.cycles, shapes)) for kernel, shapes in pairs), default=0)
    reading = sum(max(kernel.traffic(shape).cycles for shape in shapes) for kernel, shapes in pairs)
    multipliers = sum(min(shape.multipliers for shape in shapes) for shapes in offer)
    return _Estimate(max(compute, math.ceil(reading), shortest), multipliers)
