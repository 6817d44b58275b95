"""Chooses every kernel's folding for the shortest latency.

The latency is the longest chain of waits in the schedule, and a chain's length is linear in the cycles of its
kernels. So the integer program of the search for speed serves, with one more variable: a latency that is at
least the length of each chain found so far. Each solution shows new chains, until none is longer.
docs/internals/compiler.md has a worked example.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from gatewright.dataflow.kernels.base import Folding, Foldings, Kernel
from gatewright.dataflow.latency_program import TOLERANCE, Blend, Goal, LatencyProgram, Options
from gatewright.dataflow.plan import Plan
from gatewright.dataflow.program import Option
from gatewright.dataflow.schedule import Duration, Path, Schedule, Step, latency_cycles, length
from gatewright.dataflow.search import Search, undominated
from gatewright.targets.fabric import Cost

_SIZE_WEIGHT = 0.01
"""A design as large as the part is worth this share of the latency, so that nothing is spent for no gain."""
_LEAST_GAIN = 0.02
_MOST_ROUNDS = 10
_DECIDED_TOGETHER = 10
_SLOWER, _FASTER = 4, 2
"""How far a round may move a kernel's cycles: so much slower, or faster than the next faster shape."""
_SHORT_CYCLES = 256
"""In a kernel as quick as this, a shorter pipeline is worth a larger size."""


class LatencySearch:
    def __init__(self, search: Search, period: float | None, plan: Callable[[Foldings], Plan]) -> None:
        """No kernel may take longer than `period`. `plan` gives a design its queues."""
        self._search, self._kernels = search, search.kernels
        self._period, self._plan = period, plan
        finest = {
            kernel.name: max(search.shapes[kernel.name], key=lambda shape: kernel.pace(shape).jobs)
            for kernel in self._kernels
        }
        self._most_jobs = {kernel.name: kernel.pace(finest[kernel.name]).jobs for kernel in self._kernels}
        self._schedule = Schedule(self._kernels, finest, by_element=True)
        self._paths: list[Path] = []
        self._priced: dict[tuple[str, Folding], list[Option]] = {}

    def shortest(self, start: Foldings, budget: Cost) -> Plan:
        """The design in budget with the shortest latency found. It is never longer than that of `start`."""
        found = [self._plan(start)]
        # The program leaves out the queues, and would give all the block RAM to the kernels.
        queues = sum((stage.queue_cost for stage in found[0].stages), Cost())
        budget = Cost(*np.subtract(budget, queues).clip(0))
        goal = Goal(budget, self._period, _SIZE_WEIGHT * latency_cycles(found[0]) * self._search.weights)
        kept = {k.name: [Option(start[k.name], k.cost(start[k.name]))] for k in self._kernels}
        if relaxed := self._relax(kept, goal):
            found += map(self._plan, self._decide(*relaxed))
        return min(found, key=lambda plan: (latency_cycles(plan), plan.cost @ self._search.weights))

    def _relax(self, kept: Options, goal: Goal) -> tuple[LatencyProgram, Blend] | None:
        """Lets each kernel be a blend of options near its last blend, until that gains no more.

        It gives the program of the most promising options and those `kept`, and its solution.
        """
        program = LatencyProgram(self._kernels, kept, self._most_jobs, goal)
        self._find_paths(program.durations(np.ones(len(program.costs))))
        centres = {k.name: float(k.cycles(kept[k.name][0].folding)) for k in self._kernels}
        before, settled = np.inf, None
        for _ in range(_MOST_ROUNDS):
            nearby = {k.name: self._options(k, centres[k.name], goal.budget) for k in self._kernels}
            program = LatencyProgram(self._kernels, _united(nearby, program.options), self._most_jobs, goal)
            if (blend := program.relaxed(self._paths)) is None:
                break
            program = LatencyProgram(
                self._kernels, _united(program.shortlist(blend), kept), self._most_jobs, goal
            )
            if (blend := self._learn_paths(program)) is None:
                break
            settled = program, blend
            if blend.objective > before * (1 - _LEAST_GAIN):
                break
            cycles = blend.values * program.by_option(lambda kernel, folding: kernel.cycles(folding))
            centres = {name: cycles[list(choices)].sum() for name, choices in program.choices.items()}
            before = blend.objective
        return settled

    def _learn_paths(self, program: LatencyProgram) -> Blend | None:
        """Solves the program again and again, while its solutions show longer chains."""
        for _ in range(_MOST_ROUNDS):
            blend = program.relaxed(self._paths)
            if blend is None or not self._find_paths(program.durations(blend.values)):
                break
        return blend

    def _decide(self, program: LatencyProgram, blend: Blend) -> Iterator[Foldings]:
        """Gives a few kernels at a time one option each, the largest first, while the rest stay blends."""
        sizes = blend.values * (program.costs @ self._search.weights)
        order = sorted(program.choices, key=lambda name: -sizes[list(program.choices[name])].sum())
        decided: Foldings = {}
        end, repeats = _DECIDED_TOGETHER, 0
        while True:
            if (values := program.whole(self._paths, order[:end], decided)) is None:
                if not decided:
                    return
                decided = dict(list(decided.items())[:-_DECIDED_TOGETHER])
                continue
            foldings, has_longer_path = program.foldings(values), self._find_paths(program.durations(values))
            if end < len(order):
                decided, end = {name: foldings[name] for name in order[:end]}, end + _DECIDED_TOGETHER
                continue
            yield foldings
            repeats += 1
            if not has_longer_path or repeats == _MOST_ROUNDS:
                return

    def _find_paths(self, durations: dict[Step, Duration]) -> bool:
        """Whether a chain is longer than those known. If so, it learns that one and its rivals."""
        found = [self._schedule.critical_path(durations)]
        known = max((length(path, durations) for path in self._paths), default=0)
        if length(found[0], durations) <= known * (1 + TOLERANCE):
            return False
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
                faster = alike & (cycles < centre * (1 - TOLERANCE))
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
