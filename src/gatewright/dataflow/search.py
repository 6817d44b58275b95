"""Chooses every kernel's folding by integer programming, with HiGHS.

For a period, each kernel offers the foldings that meet it. The program picks one for each, pays for the
adapters between neighbours whose beats differ, and keeps every resource and the DRAM's time in budget.
Bisection finds the shortest period for which it is feasible. docs/internals/compiler.md has a worked example.
"""

from __future__ import annotations

import copy
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.config import unknown_name
from gatewright.dataflow.kernels.base import SHAPE_FIELDS, Folding, Foldings, Kernel
from gatewright.dataflow.program import Option, Program
from gatewright.errors import GatewrightError
from gatewright.targets.devices import Resources
from gatewright.targets.fabric import Cost

SPARE_SPEED = 3
"""A kernel offers foldings up to this many times as fast as its slowest that meets the period."""
_SIZE_WEIGHTS = np.array(Cost(lut=1, ff=0.05, dsp=0.12, bram36=0.25))
"""What a share of each resource counts for in "smallest". LUTs are what other logic competes for."""
_DRAM_PERIOD_STEP = 1.01
_FLIP_FLOPS_PER_LUT = 40
"""What flip-flops count for when options are compared before the search."""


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
        self.weights = _SIZE_WEIGHTS / np.maximum(astuple(device), 1)
        self._fixed = _by_kernel(kernels, fixed)
        self.shapes = {kernel.name: self._legal_shapes(kernel) for kernel in kernels}
        self.timings = {kernel.name: _Timing.of(kernel, self.shapes[kernel.name]) for kernel in kernels}
        self._variants: dict[tuple[str, Folding], list[Option]] = {}
        periods = np.unique(np.concatenate([timing.cycles for timing in self.timings.values()]))
        shortest = max(timing.cycles.min() for timing in self.timings.values())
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
        narrowed.timings = self.timings | {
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
        shapes, (cycles, steps) = self.shapes[kernel.name], self.timings[kernel.name]
        offered = cycles <= period
        if not kernel.any_speed:
            ways = np.array([hash(shape.way) for shape in shapes])
            for way in np.unique(ways):
                alike = offered & (ways == way)
                offered[alike] = steps[alike] * SPARE_SPEED > steps[alike].max(initial=0)
        return [shapes[index] for index in np.flatnonzero(offered)]

    def _options(self, kernel: Kernel, period: float, budget: Cost) -> list[Option]:
        # Options compete only with those that look the same to their neighbours and to the DRAM.
        by_interface: dict[tuple, list[Option]] = defaultdict(list)
        for shape in self._offered_shapes(kernel, period):
            if self.promising(kernel, shape, period, budget):
                in_lanes, out_lanes = kernel.lanes(shape)
                by_interface[*in_lanes, out_lanes, kernel.traffic(shape)] += [
                    option
                    for option in self.priced(kernel, shape)
                    if option.cost.within(budget)
                    and (shape.source == "chip" or kernel.cycles(option.folding) <= period)
                ]
        return [option for options in by_interface.values() for option in undominated(options)]

    def promising(self, kernel: Kernel, shape: Folding, period: float, budget: Cost) -> bool:
        return kernel.name in self._fixed or kernel.promising(shape, period, budget)

    def variants(self, kernel: Kernel, shape: Folding) -> list[Option]:
        """Those that have all that the user fixed."""
        wanted = self._fixed.get(kernel.name, {}).items()
        return [
            Option(variant, kernel.cost(variant))
            for variant in kernel.variants(shape)
            if all(getattr(variant, field) == value for field, value in wanted)
        ]

    def priced(self, kernel: Kernel, shape: Folding) -> list[Option]:
        """The variants that no other beats in size."""
        if (kernel.name, shape) not in self._variants:
            self._variants[kernel.name, shape] = undominated(self.variants(kernel, shape))
        return self._variants[kernel.name, shape]

    def _solve(self, period: float, budget: Cost, whole: bool) -> Foldings | None:
        offered = {}
        for kernel in self.kernels:
            if not (options := self._options(kernel, period, budget)):
                return None
            offered[kernel.name] = options
        return Program(self.kernels, offered).smallest(period, budget, self.weights, whole)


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


def undominated(options: list[Option]) -> list[Option]:
    """Those that no other beats in LUTs, DSPs and block RAM alike. Flip-flops count as a few LUTs."""
    kept: list[Option] = []
    for option in sorted(options, key=lambda option: option.cost.lut + option.cost.ff / _FLIP_FLOPS_PER_LUT):
        if not any(cost.dsp <= option.cost.dsp and cost.bram36 <= option.cost.bram36 for _, cost in kept):
            kept.append(option)
    return kept
