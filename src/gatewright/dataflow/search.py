"""Chooses every kernel's folding by integer programming, with HiGHS.

For a period, each kernel offers the foldings that meet it. The program picks one for each, pays for the
adapters between neighbours whose beats differ, and keeps every resource and the DRAM's time in budget.
Bisection finds the shortest period for which it is feasible.
"""

from __future__ import annotations

import copy
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from gatewright.config import unknown_name
from gatewright.dataflow.kernels.base import Folding, Kernel
from gatewright.dataflow.kernels.movement import adapter_cost
from gatewright.errors import GatewrightError
from gatewright.targets.devices import Resources
from gatewright.targets.fabric import RESOURCES, Cost

SPARE_SPEED = 3
"""A kernel offers foldings up to this many times as fast as its slowest that meets the period."""
_SIZE_WEIGHTS = np.array([1, 0.05, 0.12, 0.25])
"""What a share of each resource counts for in "smallest". LUTs are what other logic competes for."""
_OPTIMALITY_GAP = 0.005
_DRAM_PERIOD_STEP = 1.01

Foldings = dict[str, Folding]
Option = tuple[Folding, Cost]


class Search:
    def __init__(
        self, kernels: list[Kernel], fixed: Mapping[str, Mapping[str, int | str]], device: Resources
    ) -> None:
        self.kernels = kernels
        self._weights = _SIZE_WEIGHTS / np.maximum(astuple(device), 1)
        self._fixed = _by_kernel(kernels, fixed)
        self.shapes = {kernel.name: self._legal_shapes(kernel) for kernel in kernels}
        self._timings = {kernel.name: _timing(kernel, self.shapes[kernel.name]) for kernel in kernels}
        self._variants: dict[tuple[str, Folding], list[Option]] = {}
        cycles = [own for own, _ in self._timings.values()]
        periods, shortest = np.unique(np.concatenate(cycles)), max(own.min() for own in cycles)
        if reading := sum(max(k.traffic(shape).cycles for shape in self.shapes[k.name]) for k in kernels):
            # The DRAM can set any period.
            count = max(0, math.ceil(math.log(2 * reading / shortest, _DRAM_PERIOD_STEP)))
            periods = np.union1d(periods, (shortest * _DRAM_PERIOD_STEP ** np.arange(count)).astype(int))
        self.periods: list[int] = periods[periods >= shortest].tolist()
        """Every period that some folding has, from the shortest that all kernels can meet."""

    def among(self, shapes: Mapping[str, list[Folding]]) -> Search:
        """The same search, with the kernels named held to these of their shapes."""
        narrowed = copy.copy(self)
        narrowed.shapes = self.shapes | dict(shapes)
        narrowed._timings = self._timings | {
            k.name: _timing(k, shapes[k.name]) for k in self.kernels if k.name in shapes
        }
        return narrowed

    def fastest(self, budget: Cost) -> Foldings | None:
        """The smallest of the fastest designs in budget."""
        too_short, enough = -1, len(self.periods)
        while enough - too_short > 1:
            middle = (too_short + enough) // 2
            if self._solve(self.periods[middle], budget, whole=False) is None:
                too_short = middle
            else:
                enough = middle
        # No period below the relaxed program's can be feasible; the first few above it may not be either.
        return next(filter(None, (self.smallest(period, budget) for period in self.periods[enough:])), None)

    def smallest(self, period: float, budget: Cost) -> Foldings | None:
        return self._solve(period, budget, whole=True)

    def _legal_shapes(self, kernel: Kernel) -> list[Folding]:
        shapes = sorted(kernel.shapes())
        wanted = self._fixed.get(kernel.name, {})
        for field in wanted:
            if field not in Folding._fields:
                raise GatewrightError(
                    unknown_name("setting", field, Folding._fields, f"folding.{kernel.name}.")
                )
        # Parallelism comes first among the fields, so that few shapes are left to list variants for.
        choices = shapes
        for number, field in enumerate(Folding._fields):
            if field == "dsp_outputs" and wanted.keys() & set(Folding._fields[number:]):
                pairs = [(shape, variant) for shape in choices for variant in kernel.variants(shape)]
                for later in wanted.keys() & set(Folding._fields[number:]):
                    _check_offered(kernel, later, wanted[later], [variant for _, variant in pairs])
                    pairs = [pair for pair in pairs if getattr(pair[1], later) == wanted[later]]
                return sorted({shape for shape, _ in pairs})
            if field in wanted:
                _check_offered(kernel, field, wanted[field], choices)
                choices = [shape for shape in choices if getattr(shape, field) == wanted[field]]
        return choices

    def _options(self, number: int, period: float, budget: Cost) -> list[Option]:
        kernel = self.kernels[number]
        shapes, (cycles, steps) = self.shapes[kernel.name], self._timings[kernel.name]
        meets = cycles <= period
        kinds = np.array([hash((shape.arithmetic, shape.core, shape.source)) for shape in shapes])
        offered = np.zeros(len(shapes), bool)
        for family in (meets & (kinds == kind) for kind in np.unique(kinds)):
            offered |= family & (steps * SPARE_SPEED > steps[family].max(initial=0))
        by_lanes: dict[tuple, list[Option]] = defaultdict(list)
        for index in np.flatnonzero(meets if kernel.kind in ("port", "join") else offered):
            if kernel.name in self._fixed or kernel.promising(shapes[index], period, budget):
                given, made = kernel.lanes(shapes[index])
                by_lanes[*given, made, kernel.traffic(shapes[index])] += [
                    (folding, cost)
                    for folding, cost in self._priced(kernel, shapes[index])
                    if cost.within(budget) and (folding.source == "chip" or kernel.cycles(folding) <= period)
                ]
        return [option for options in by_lanes.values() for option in _undominated(options)]

    def _priced(self, kernel: Kernel, shape: Folding) -> list[Option]:
        if (kernel.name, shape) not in self._variants:
            wanted = self._fixed.get(kernel.name, {}).items()
            allowed = (
                v
                for v in kernel.variants(shape)
                if all(getattr(v, field) == value for field, value in wanted)
            )
            self._variants[kernel.name, shape] = _undominated(
                [(variant, kernel.cost(variant)) for variant in allowed]
            )
        return self._variants[kernel.name, shape]

    def _solve(self, period: float, budget: Cost, whole: bool) -> Foldings | None:
        options = []
        for number in range(len(self.kernels)):
            options.append(self._options(number, period, budget))
            if not options[-1]:
                return None
        starts = np.cumsum([0, *map(len, options)])
        costs = [price for own in options for _, price in own]
        rows = [
            (number, column, 1)
            for number in range(len(options))
            for column in range(*starts[number : number + 2])
        ]
        height = len(options)

        # Each stream gets a variable for each pair of beat sizes, tied to the choices at its two ends.
        makers = {kernel.name: number for number, kernel in enumerate(self.kernels)}
        lanes = [
            [k.lanes(folding) for folding, _ in own] for k, own in zip(self.kernels, options, strict=True)
        ]
        for reader, kernel in enumerate(self.kernels):
            for port, name in enumerate(kernel.inputs):
                ends = (
                    (makers[name], [made for _, made in lanes[makers[name]]]),
                    (reader, [given[port] for given, _ in lanes[reader]]),
                )
                sizes = []
                for number, own in ends:
                    sizes.append({size: height + index for index, size in enumerate(sorted(set(own)))})
                    rows += [(sizes[-1][size], starts[number] + index, -1) for index, size in enumerate(own)]
                    height += len(sizes[-1])
                for given, wanted in product(*sizes):
                    rows += [(sizes[0][given], len(costs), 1), (sizes[1][wanted], len(costs), 1)]
                    costs.append(adapter_cost(kernel.fabric, kernel.sources[port].bits, given, wanted))

        row, column, value = np.array(rows).T
        sums, prices = np.arange(height) < len(options), np.array(costs)
        constraints = [
            LinearConstraint(coo_array((value, (row, column))), sums, sums),
            LinearConstraint(prices.T, -np.inf, np.array(budget)),
        ]
        reading = [
            k.traffic(f).cycles / period for k, own in zip(self.kernels, options, strict=True) for f, _ in own
        ]
        if any(reading):
            constraints.append(LinearConstraint(np.pad(reading, (0, len(costs) - len(reading))), ub=1))
        result = milp(
            1000 * prices @ self._weights,
            constraints=constraints,
            integrality=whole * (np.arange(len(costs)) < starts[-1]),
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": _OPTIMALITY_GAP},
        )
        if result.x is None:
            return None
        picks = (result.x[start:end].argmax() for start, end in pairwise(starts))
        return {
            kernel.name: own[pick][0] for kernel, own, pick in zip(self.kernels, options, picks, strict=True)
        }

    def shortfall(self, period: float, budget: Cost) -> str:
        """Why nothing meets `period`, for an error message."""
        for kernel, (cycles, _) in zip(self.kernels, self._timings.values(), strict=True):
            if cycles.min() > period:
                remedy = (
                    f"Raise `{kernel.name}_bits`"
                    if kernel.kind == "port"
                    else "Ask for fewer frames per second"
                )
                return f"{kernel.name} needs at least {cycles.min():,} cycles for a frame. {remedy}."
        chosen = self.smallest(period, Cost(1e9, 1e9, 1e9, 1e9))
        if chosen is None:
            return (
                "DRAM cannot give the weights that fast. Raise `batch`, or ask for fewer frames per second."
            )
        prices = {kernel.name: kernel.cost(chosen[kernel.name]) for kernel in self.kernels}
        total = np.sum(list(prices.values()), axis=0)
        worst = int((total / np.maximum(np.array(budget), 1e-9)).argmax())
        largest = max(self.kernels, key=lambda kernel: prices[kernel.name][worst])
        return (
            f"the smallest design needs about {total[worst]:,.0f} {RESOURCES[worst]} of {budget[worst]:,g}, "
            f"most of them for {largest.name} (node {largest.node!r}). "
            "Use a larger device or budget, fewer frames per second, or fewer and narrower weights."
        )


def _timing(kernel: Kernel, shapes: list[Folding]) -> tuple[NDArray, NDArray]:
    """Each shape's cycles, and those of its arithmetic alone."""
    return np.array([kernel.cycles(s) for s in shapes]), np.array(
        [kernel.steps(s) * kernel.frames for s in shapes]
    )


def _by_kernel(
    kernels: list[Kernel], fixed: Mapping[str, Mapping[str, int | str]]
) -> dict[str, Mapping[str, int | str]]:
    names = {kernel.node: kernel.name for kernel in reversed(kernels) if kernel.node}
    names |= {kernel.name: kernel.name for kernel in kernels}
    for name in fixed.keys() - names.keys():
        raise GatewrightError(unknown_name("layer", name, [kernel.name for kernel in kernels], "folding."))
    return {names[name]: wanted for name, wanted in fixed.items()}


def _check_offered(kernel: Kernel, field: str, value: int | str, foldings: list[Folding]) -> None:
    offered = sorted({getattr(folding, field) for folding in foldings})
    if value not in offered:
        raise GatewrightError(
            f"`folding.{kernel.name}.{field}` cannot be {value!r}. With its other settings, "
            f"it can be {', '.join(map(str, offered))}."
        )


def _undominated(options: list[Option]) -> list[Option]:
    """Those that no other beats in LUTs, DSPs and block RAM alike. Flip-flops count as a few LUTs."""
    kept: list[tuple[float, float, Option]] = []
    for option in sorted(options, key=lambda option: option[1][0] + option[1][1] / 40):
        _, _, dsp, bram = option[1]
        if not any(fewer_dsp <= dsp and fewer_bram <= bram for fewer_dsp, fewer_bram, _ in kept):
            kept.append((dsp, bram, option))
    return [option for _, _, option in kept]
