"""Chooses every kernel's folding for the shortest latency.

The latency is the longest chain of waits in the schedule, and a chain's length is linear in the cycles of its
kernels. So the integer program of the search for speed serves, with one more variable: a latency that is at
least the length of each chain found so far. Each solution shows new chains, until none is longer.
docs/internals/compiler.md has a worked example.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from scipy.sparse import coo_array, hstack

from gatewright.dataflow.kernels.base import Folding, Foldings, Kernel
from gatewright.dataflow.kernels.movement import adapter_delay
from gatewright.dataflow.program import Option, Program
from gatewright.dataflow.schedule import Duration, Path, Schedule, Step
from gatewright.dataflow.search import Search, undominated
from gatewright.targets.fabric import Cost

_SIZE_WEIGHT = 0.01
"""A design as large as the part is worth this share of the latency, so that nothing is spent for no gain."""
_TOLERANCE = 0.002
_MOST_RELAXED_ROUNDS, _MOST_WHOLE_ROUNDS, _MOST_NODES = 24, 3, 300
_SLOWER, _FASTER = 4, 2
"""How far a round may move a kernel's cycles: so much slower, or faster than the next faster shape."""
_SHORTLISTED_SPEEDS, _SHORTLISTED_FOR_EACH = 6, 10
_SHORT_CYCLES = 256
"""In a kernel as quick as this, a shorter pipeline is worth a larger size."""

Options = dict[str, list[Option]]


class LatencySearch:
    def __init__(self, search: Search, period: float | None, latency_of: Callable[[Foldings], int]) -> None:
        """No kernel may take longer than `period`. `latency_of` judges a design with its queues."""
        self._search, self._kernels = search, search.kernels
        self._period, self._latency_of = period, latency_of
        finest = {
            kernel.name: max(search.shapes[kernel.name], key=lambda shape: kernel.pace(shape).jobs)
            for kernel in self._kernels
        }
        self._most_jobs = {kernel.name: kernel.pace(finest[kernel.name]).jobs for kernel in self._kernels}
        self._schedule = Schedule(self._kernels, finest, by_element=True)
        self._paths: list[Path] = []
        self._priced: dict[tuple[str, Folding], list[Option]] = {}

    def shortest(self, start: Foldings, budget: Cost) -> Foldings:
        """The design in budget with the shortest latency found. It is never longer than that of `start`."""
        scale = self._latency_of(start)
        kept = {k.name: [Option(start[k.name], k.cost(start[k.name]))] for k in self._kernels}
        shortlist = self._relax(kept, budget, scale)
        program = _LatencyProgram(self._kernels, _united(shortlist, kept), self._most_jobs)
        found = [start]
        for _ in range(_MOST_WHOLE_ROUNDS):
            values = program.whole(*self._problem(program, budget, scale))
            if values is None:
                break
            found.append(program.foldings(values))
            if not self._find_paths(program, values):
                break
        return min(found, key=lambda foldings: (self._latency_of(foldings), self._size(foldings)))

    def _size(self, foldings: Foldings) -> float:
        return float(
            sum(kernel.cost(foldings[kernel.name]) @ self._search.weights for kernel in self._kernels)
        )

    def _relax(self, kept: Options, budget: Cost, scale: float) -> Options:
        """The best options, once each kernel's blend of those near its last blend has settled."""
        centres = {k.name: float(k.cycles(kept[k.name][0].folding)) for k in self._kernels}
        shortlist, before = kept, np.inf
        for _ in range(_MOST_RELAXED_ROUNDS):
            nearby = {k.name: self._options(k, centres[k.name], budget) for k in self._kernels}
            program = _LatencyProgram(self._kernels, _united(nearby, shortlist), self._most_jobs)
            while True:
                if (solution := program.relaxed(*self._problem(program, budget, scale))) is None:
                    return shortlist
                values, regrets, objective = solution
                if not self._find_paths(program, values):
                    break
            shortlist = program.shortlist(values, regrets)
            if objective > before * (1 - _TOLERANCE):
                break
            before, cycles = (
                objective,
                values * program.by_option(lambda kernel, folding: kernel.cycles(folding)),
            )
            centres = {name: cycles[list(choices)].sum() for name, choices in program.choices.items()}
        return shortlist

    def _problem(
        self, program: _LatencyProgram, budget: Cost, scale: float
    ) -> tuple[NDArray, NDArray, NDArray]:
        """The objective, inequalities and their limits. The last variable is the latency over `scale`."""
        dram = program.dram_cycles()
        lengths = np.array([dram, *map(program.length, self._paths)])
        used = np.vstack([program.costs.T, dram])
        rows = np.block([[used, np.zeros((len(used), 1))], [lengths / scale, -np.ones((len(lengths), 1))]])
        limits = np.array([*budget, self._period or dram.sum(), *np.zeros(len(lengths))])
        return np.append(_SIZE_WEIGHT * program.costs @ self._search.weights, 1), rows, limits

    def _find_paths(self, program: _LatencyProgram, values: NDArray) -> bool:
        """Whether the solution has a longer chain than those known. If so, it learns that and its rivals."""
        durations = program.durations(values)
        longest = self._schedule.critical_path(durations)
        known = max((program.length(path) @ values for path in self._paths), default=0)
        if program.length(longest) @ values <= known * (1 + _TOLERANCE):
            return False
        found = [longest]
        for step in (Step(kernel.name) for kernel in self._kernels):
            slowed = Duration(2 * durations[step].cycles, durations[step].lag)
            found.append(self._schedule.critical_path(durations | {step: slowed}))
        for path in found:
            if path not in self._paths:
                self._paths.append(path)
        return True

    def _options(self, kernel: Kernel, centre: float, budget: Cost) -> list[Option]:
        # Options compete only with those that look the same to their neighbours, the DRAM and the schedule.
        alike: dict[tuple, list[Option]] = defaultdict(list)
        for shape in self._shapes_near(kernel, centre):
            if self._search.promising(kernel, shape, _SLOWER * centre, budget):
                in_lanes, out_lanes = kernel.lanes(shape)
                for option in self._variants(kernel, shape):
                    if option.cost.within(budget) and kernel.cycles(option.folding) <= (
                        self._period or np.inf
                    ):
                        key = (*in_lanes, out_lanes, kernel.traffic(shape), *_timing(kernel, option.folding))
                        alike[key].append(option)
        return [option for options in alike.values() for option in undominated(options)]

    def _shapes_near(self, kernel: Kernel, centre: float) -> list[Folding]:
        shapes, (cycles, steps) = self._search.shapes[kernel.name], self._search.timings[kernel.name]
        near = cycles <= _SLOWER * centre
        if not kernel.any_speed:
            ways = np.array([hash(shape.way) for shape in shapes])
            for alike in (ways == way for way in np.unique(ways)):
                faster = alike & (cycles < centre * (1 - _TOLERANCE))
                near[alike] &= steps[alike] * _FASTER >= steps[faster].max(initial=0)
        return [shapes[index] for index in np.flatnonzero(near)]

    def _variants(self, kernel: Kernel, shape: Folding) -> list[Option]:
        if kernel.cycles(shape) > _SHORT_CYCLES:
            return self._search.priced(kernel, shape)
        if (kernel.name, shape) not in self._priced:
            by_lag = defaultdict(list)
            for option in self._search.variants(kernel, shape):
                by_lag[kernel.pace(option.folding).lag].append(option)
            self._priced[kernel.name, shape] = [
                best for alike in by_lag.values() for best in undominated(alike)
            ]
        return self._priced[kernel.name, shape]


def _timing(kernel: Kernel, folding: Folding) -> tuple[float, ...]:
    """As much of an option's pace as is worth telling apart."""
    pace = kernel.pace(folding)
    return pace if kernel.cycles(folding) <= _SHORT_CYCLES else (pace.jobs, pace.work, kernel.cycles(folding))


def _united(first: Options, second: Options) -> Options:
    return {name: list(dict.fromkeys(options + second[name])) for name, options in first.items()}


class _LatencyProgram(Program):
    """The program, with what each variable adds to the steps of the schedule."""

    def __init__(self, kernels: list[Kernel], options: Options, most_jobs: Mapping[str, int]) -> None:
        super().__init__(kernels, options)
        self._options = options
        self._steps: dict[Step, tuple[list[int], NDArray]] = {}
        """The variables of which a step's duration is a blend, and their [variable, (cycles, lag)]."""
        for kernel in kernels:
            choices, durations = self.choices[kernel.name], []
            for jobs, work, lag in map(kernel.pace, choices.values()):
                # The schedule has the kernel's smallest jobs. A larger one holds its first results back.
                durations.append((kernel.frames * work, lag + work / jobs - work / most_jobs[kernel.name]))
            self._steps[Step(kernel.name)] = list(choices), np.array(durations)
            for port, source in enumerate(kernel.sources):
                adapters = self.adapters[kernel.name, port]
                intakes = [
                    (kernel.frames * source.size / wanted, 1 + adapter_delay(given, wanted, 0))
                    for given, wanted in adapters.values()
                ]
                self._steps[Step(kernel.name, port)] = list(adapters), np.array(intakes)
        self._balance = hstack([self.equations, coo_array((len(self.totals), 1))])

    def durations(self, values: NDArray) -> dict[Step, Duration]:
        return {step: Duration(*values[variables] @ each) for step, (variables, each) in self._steps.items()}

    def length(self, path: Path) -> NDArray:
        """What each variable adds to a chain's cycles."""
        cycles = np.zeros(len(self.costs))
        for step, share in path.items():
            variables, each = self._steps[step]
            cycles[variables] = each @ (share, 1)
        return cycles

    def relaxed(
        self, objective: NDArray, rows: NDArray, limits: NDArray
    ) -> tuple[NDArray, NDArray, float] | None:
        """The variables' values, what choosing each would add to the objective, and the objective."""
        result = linprog(objective, rows, limits, self._balance, self.totals)
        return (result.x[:-1], result.lower.marginals[:-1], result.fun) if result.success else None

    def whole(self, objective: NDArray, rows: NDArray, limits: NDArray) -> NDArray | None:
        chosen = milp(
            1000 * objective,
            constraints=[
                LinearConstraint(self._balance, self.totals, self.totals),
                LinearConstraint(rows, ub=limits),
            ],
            integrality=np.append(self.by_option(lambda *_: 1), 0),
            bounds=Bounds(0, np.inf),
            options={"mip_rel_gap": _TOLERANCE, "node_limit": _MOST_NODES},
        ).x
        return None if chosen is None else chosen[:-1]

    def shortlist(self, values: NDArray, regrets: NDArray) -> Options:
        """For each kernel, the most promising options at each of its most promising speeds."""
        shortlist = {}
        for name, options in self._options.items():
            variables, durations = self._steps[Step(name)]
            by_speed = defaultdict(list)
            for index in np.lexsort((regrets[variables], -values[variables])):
                by_speed[durations[index, 0]].append(options[index])
            speeds = list(by_speed.values())[:_SHORTLISTED_SPEEDS]
            shortlist[name] = [option for alike in speeds for option in alike[:_SHORTLISTED_FOR_EACH]]
        return shortlist
