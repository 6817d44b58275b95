"""The folding program with the durations of the schedule's steps, and a latency that no chain may pass."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from scipy.sparse import block_array, csr_array, eye_array

from gatewright.dataflow.kernels.base import Foldings, Kernel
from gatewright.dataflow.kernels.movement import adapter_delay
from gatewright.dataflow.program import Option, Program
from gatewright.dataflow.schedule import Duration, Path, Step
from gatewright.targets.fabric import Cost

TOLERANCE = 0.005
_MOST_NODES = 50
"""A limit on the solver's work that, unlike one on its time, gives the same design on every machine."""
_SHORTLISTED_SPEEDS, _SHORTLISTED_FOR_EACH = 5, 8

Options = dict[str, list[Option]]


class Goal(NamedTuple):
    budget: Cost
    period: float | None
    prices: NDArray
    """The cycles of latency that a unit of each resource is worth."""


class Blend(NamedTuple):
    """A solution in which a kernel may be partly each of its options."""

    values: NDArray
    regrets: NDArray
    """What choosing each variable would add to the objective."""
    objective: float


class LatencyProgram(Program):
    """After the program's own variables come the cycles and the lag of each step, and then the latency."""

    def __init__(
        self, kernels: list[Kernel], options: Options, most_jobs: Mapping[str, int], goal: Goal
    ) -> None:
        """`most_jobs` are each kernel's jobs in the schedule that the chains come from."""
        super().__init__(kernels, options)
        self.options, self._goal = options, goal
        self._blended: dict[Step, dict[int, Duration]] = {}
        """For each step, the variables of which its duration is a blend."""
        for kernel in kernels:
            self._add_steps(kernel, most_jobs[kernel.name])
        self._columns = {step: 2 * number for number, step in enumerate(self._blended)}
        """Among the further variables, each step's cycles. Its lag is the next."""
        terms = [
            (self._columns[step] + field, variable, amount)
            for step, durations in self._blended.items()
            for variable, duration in durations.items()
            for field, amount in enumerate(duration)
        ]
        row, variable, amount = zip(*terms, strict=True)
        count = 2 * len(self._columns)
        self._durations = csr_array((amount, (row, variable)), (count, len(self.costs)))
        self._balance = block_array([[self.equations, None], [self._durations, -eye_array(count, count + 1)]])
        self._totals = np.append(self.totals, np.zeros(count))
        self._objective = np.concatenate([self.costs @ goal.prices, np.zeros(count), [1]])
        self._dram = self.dram_cycles()

    def _add_steps(self, kernel: Kernel, most_jobs: int) -> None:
        work = self._blended[Step(kernel.name)] = {}
        for variable, folding in self.choices[kernel.name].items():
            jobs, cycles, lag = kernel.pace(folding)
            # A larger job than the schedule's holds its first results back.
            work[variable] = Duration(kernel.frames * cycles, lag + cycles / jobs - cycles / most_jobs)
        for port, source in enumerate(kernel.sources):
            self._blended[Step(kernel.name, port)] = {
                variable: Duration(kernel.frames * source.size / wanted, adapter_delay(given, wanted, 0))
                for variable, (given, wanted) in self.adapters[kernel.name, port].items()
            }

    def durations(self, values: NDArray) -> dict[Step, Duration]:
        blends = self._durations @ values
        return {step: Duration(*blends[column : column + 2]) for step, column in self._columns.items()}

    def _inequalities(self, paths: list[Path]) -> tuple[csr_array, NDArray]:
        """Resources and the DRAM's time stay in budget, and the latency covers that time and each chain."""
        chains = np.zeros((1 + len(paths), 2 * len(self._columns) + 1))
        chains[:, -1] = -1
        for chain, path in zip(chains[1:], paths, strict=True):
            for step, share in path.items():
                chain[self._columns[step] : self._columns[step] + 2] = share, 1
        used = np.vstack([self.costs.T, self._dram])
        rows = block_array(
            [[csr_array(used), None], [self._dram[None], chains[:1]], [None, csr_array(chains[1:])]]
        )
        limits = [*self._goal.budget, self._goal.period or self._dram.sum()]
        return rows, np.append(limits, np.zeros(len(chains)))

    def relaxed(self, paths: list[Path]) -> Blend | None:
        result = linprog(self._objective, *self._inequalities(paths), self._balance, self._totals)
        own = slice(len(self.costs))
        return Blend(result.x[own], result.lower.marginals[own], result.fun) if result.success else None

    def whole(self, paths: list[Path], names: list[str], decided: Foldings) -> NDArray | None:
        """The program's own variables, with one option for each kernel named; `decided` ones as given."""
        rows, limits = self._inequalities(paths)
        integrality, highest = np.zeros(len(self._objective)), np.full(len(self._objective), np.inf)
        for name in names:
            for variable, folding in self.choices[name].items():
                integrality[variable] = 1
                highest[variable] = decided.get(name, folding) == folding
        chosen = milp(
            self._objective,
            constraints=[
                LinearConstraint(self._balance, self._totals, self._totals),
                LinearConstraint(rows, ub=limits),
            ],
            integrality=integrality,
            bounds=Bounds(0, highest),
            options={"mip_rel_gap": TOLERANCE, "node_limit": _MOST_NODES},
        ).x
        return None if chosen is None else chosen[: len(self.costs)]

    def shortlist(self, blend: Blend) -> Options:
        """For each kernel, the most promising options at each of its most promising speeds."""
        shortlist = {}
        for name, options in self.options.items():
            variables, by_speed = list(self.choices[name]), defaultdict(list)
            for index in np.lexsort((blend.regrets[variables], -blend.values[variables])):
                by_speed[self._blended[Step(name)][variables[index]].cycles].append(options[index])
            speeds = list(by_speed.values())[:_SHORTLISTED_SPEEDS]
            shortlist[name] = [option for alike in speeds for option in alike[:_SHORTLISTED_FOR_EACH]]
        return shortlist
