"""Chooses every kernel's folding by integer programming, with HiGHS.

For a period, each kernel offers the foldings that meet it. The program picks one for each, pays for the
adapters between neighbours whose beats differ, and keeps every resource and the DRAM's time in budget.
Bisection finds the shortest period for which it is feasible. docs/internals/compiler.md has a worked example.
"""

from __future__ import annotations

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import astuple
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from gatewright.config import unknown_name
from gatewright.dataflow.kernels.base import SHAPE_FIELDS, Folding, Foldings, Kernel
from gatewright.dataflow.kernels.movement import adapter_cost
from gatewright.errors import GatewrightError
from gatewright.targets.devices import Resources
from gatewright.targets.fabric import Cost

SPARE_SPEED = 3
"""A kernel offers foldings up to this many times as fast as its slowest that meets the period."""
_SIZE_WEIGHTS = np.array(Cost(lut=1, ff=0.05, dsp=0.12, bram36=0.25))
"""What a share of each resource counts for in "smallest". LUTs are what other logic competes for."""
_OPTIMALITY_GAP = 0.005
_DRAM_PERIOD_STEP = 1.01
_FLIP_FLOPS_PER_LUT = 40
"""What flip-flops count for when options are compared before the search."""


class Option(NamedTuple):
    folding: Folding
    cost: Cost


class _Timing(NamedTuple):
    """For each of a kernel's shapes."""

    cycles: NDArray
    steps: NDArray
    """The cycles of its arithmetic alone."""

    @classmethod
    def of(cls, kernel: Kernel, shapes: list[Folding]) -> _Timing:
        steps = [kernel.steps(shape) * kernel.frames for shape in shapes]
        return cls(np.array([kernel.cycles(shape) for shape in shapes]), np.array(steps))


class Search:
    def __init__(
        self, kernels: list[Kernel], fixed: Mapping[str, Mapping[str, int | str]], device: Resources
    ) -> None:
        """`fixed` is the setting `folding`, and shares of `device` measure a design's size."""
        self.kernels = kernels
        self._weights = _SIZE_WEIGHTS / np.maximum(astuple(device), 1)
        self._fixed = _by_kernel(kernels, fixed)
        self.shapes = {kernel.name: self._legal_shapes(kernel) for kernel in kernels}
        self._timings = {kernel.name: _Timing.of(kernel, self.shapes[kernel.name]) for kernel in kernels}
        self._variants: dict[tuple[str, Folding], list[Option]] = {}
        periods = np.unique(np.concatenate([timing.cycles for timing in self._timings.values()]))
        shortest = max(timing.cycles.min() for timing in self._timings.values())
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
            k.name: _Timing.of(k, shapes[k.name]) for k in self.kernels if k.name in shapes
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
        """The smallest design in budget that meets `period`."""
        return self._solve(period, budget, whole=True)

    def _legal_shapes(self, kernel: Kernel) -> list[Folding]:
        """The shapes that have a variant with all that the user fixed."""
        shapes, wanted = sorted(kernel.shapes()), self._fixed.get(kernel.name, {})
        for field in wanted:
            if field not in Folding._fields:
                raise GatewrightError(
                    unknown_name("setting", field, Folding._fields, f"folding.{kernel.name}.")
                )
        # The shape's fields come first, so that few shapes are left to list variants for.
        for field in filter(wanted.__contains__, Folding._fields[:SHAPE_FIELDS]):
            _check_offered(kernel, field, wanted[field], shapes)
            shapes = [shape for shape in shapes if getattr(shape, field) == wanted[field]]
        if not (resources := [field for field in Folding._fields[SHAPE_FIELDS:] if field in wanted]):
            return shapes
        pairs = [(shape, variant) for shape in shapes for variant in kernel.variants(shape)]
        for field in resources:
            _check_offered(kernel, field, wanted[field], [variant for _, variant in pairs])
            pairs = [(shape, variant) for shape, variant in pairs if getattr(variant, field) == wanted[field]]
        return sorted({shape for shape, _ in pairs})

    def _offered_shapes(self, kernel: Kernel, period: float) -> list[Folding]:
        """Those that meet the period and, for each way to build the kernel, are not needlessly fast."""
        shapes, (cycles, steps) = self.shapes[kernel.name], self._timings[kernel.name]
        offered = cycles <= period
        if not kernel.any_speed:
            ways = np.array([hash((shape.arithmetic, shape.core, shape.source)) for shape in shapes])
            for way in np.unique(ways):
                alike = offered & (ways == way)
                offered[alike] = steps[alike] * SPARE_SPEED > steps[alike].max(initial=0)
        return [shapes[index] for index in np.flatnonzero(offered)]

    def _options(self, kernel: Kernel, period: float, budget: Cost) -> list[Option]:
        # Options compete only with those that look the same to their neighbours and to the DRAM.
        by_interface: dict[tuple, list[Option]] = defaultdict(list)
        for shape in self._offered_shapes(kernel, period):
            if kernel.name in self._fixed or kernel.promising(shape, period, budget):
                in_lanes, out_lanes = kernel.lanes(shape)
                by_interface[*in_lanes, out_lanes, kernel.traffic(shape)] += [
                    option
                    for option in self._priced(kernel, shape)
                    if option.cost.within(budget)
                    and (shape.source == "chip" or kernel.cycles(option.folding) <= period)
                ]
        return [option for options in by_interface.values() for option in _undominated(options)]

    def _priced(self, kernel: Kernel, shape: Folding) -> list[Option]:
        if (kernel.name, shape) not in self._variants:
            wanted = self._fixed.get(kernel.name, {}).items()
            options = [
                Option(variant, kernel.cost(variant))
                for variant in kernel.variants(shape)
                if all(getattr(variant, field) == value for field, value in wanted)
            ]
            self._variants[kernel.name, shape] = _undominated(options)
        return self._variants[kernel.name, shape]

    def _solve(self, period: float, budget: Cost, whole: bool) -> Foldings | None:
        """Without `whole`, a kernel may be a blend of its options, which is much quicker to solve."""
        program = _Program()
        for kernel in self.kernels:
            if not (options := self._options(kernel, period, budget)):
                return None
            program.add_kernel(kernel, options)
        for kernel in self.kernels:
            for port in range(len(kernel.inputs)):
                program.add_stream(kernel, port)
        return program.solve(period, budget, self._weights, whole)


class _Program:
    """The integer program for one period. Every variable lies in 0 .. 1, and has a cost."""

    def __init__(self) -> None:
        self._costs: list[Cost] = []
        self._totals: list[int] = []
        """What each equation adds up to."""
        self._terms: list[tuple[int, int, int]] = []
        """Equation, variable and coefficient."""
        self._kernels: dict[str, Kernel] = {}
        self._choices: dict[str, dict[int, Folding]] = {}
        """For each kernel, the folding that each of its variables stands for."""

    def _variable(self, cost: Cost) -> int:
        self._costs.append(cost)
        return len(self._costs) - 1

    def _equation(self, total: int) -> int:
        self._totals.append(total)
        return len(self._totals) - 1

    def add_kernel(self, kernel: Kernel, options: list[Option]) -> None:
        """A variable for each option, of which exactly one is chosen."""
        self._kernels[kernel.name] = kernel
        self._choices[kernel.name] = {self._variable(option.cost): option.folding for option in options}
        one_of = self._equation(1)
        self._terms += [(one_of, variable, 1) for variable in self._choices[kernel.name]]

    def add_stream(self, reader: Kernel, port: int) -> None:
        """A variable for each pair of beat sizes, which costs their adapter and is tied to both ends."""
        writer = self._kernels[reader.inputs[port]]
        given = self._beat_sizes(writer, writer.out_lanes)
        wanted = self._beat_sizes(reader, lambda folding: reader.in_lanes(folding)[port])
        for before, after in product(given, wanted):
            adapter = self._variable(adapter_cost(reader.fabric, reader.sources[port].bits, before, after))
            self._terms += [(given[before], adapter, 1), (wanted[after], adapter, 1)]

    def _beat_sizes(self, kernel: Kernel, lanes_of: Callable[[Folding], int]) -> dict[int, int]:
        """For each size, an equation: the adapters for it add up to the kernel's options that have it."""
        lanes = {variable: lanes_of(folding) for variable, folding in self._choices[kernel.name].items()}
        equations = {size: self._equation(0) for size in sorted(set(lanes.values()))}
        self._terms += [(equations[size], variable, -1) for variable, size in lanes.items()]
        return equations

    def solve(self, period: float, budget: Cost, weights: NDArray, whole: bool) -> Foldings | None:
        equation, variable, coefficient = np.array(self._terms).T
        costs = np.array(self._costs)
        constraints = [
            LinearConstraint(coo_array((coefficient, (equation, variable))), self._totals, self._totals),
            LinearConstraint(costs.T, -np.inf, np.array(budget)),
        ]
        dram_share, is_whole = np.zeros(len(costs)), np.zeros(len(costs), int)
        for name, choices in self._choices.items():
            traffic = self._kernels[name].traffic
            dram_share[list(choices)] = [traffic(folding).cycles / period for folding in choices.values()]
            is_whole[list(choices)] = whole
        if dram_share.any():
            constraints.append(LinearConstraint(dram_share, ub=1))
        chosen = milp(
            1000 * costs @ weights,
            constraints=constraints,
            integrality=is_whole,
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": _OPTIMALITY_GAP},
        ).x
        if chosen is None:
            return None
        return {
            name: choices[max(choices, key=chosen.__getitem__)] for name, choices in self._choices.items()
        }


def _by_kernel(
    kernels: list[Kernel], fixed: Mapping[str, Mapping[str, int | str]]
) -> dict[str, Mapping[str, int | str]]:
    """`fixed` by the kernels' names, where the user may have named a node of the model."""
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
    kept: list[Option] = []
    for option in sorted(options, key=lambda option: option.cost.lut + option.cost.ff / _FLIP_FLOPS_PER_LUT):
        if not any(cost.dsp <= option.cost.dsp and cost.bram36 <= option.cost.bram36 for _, cost in kept):
            kept.append(option)
    return kept
