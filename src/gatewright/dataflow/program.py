"""The integer program that picks one folding for each kernel, and pays for the adapters between them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from gatewright.dataflow.kernels.base import Folding, Foldings, Kernel
from gatewright.dataflow.kernels.movement import adapter_cost
from gatewright.targets.fabric import Cost

_OPTIMALITY_GAP = 0.005


class Option(NamedTuple):
    folding: Folding
    cost: Cost


class Program:
    """Every variable lies in 0 .. 1, and has a cost."""

    def __init__(self, kernels: list[Kernel], options: Mapping[str, list[Option]]) -> None:
        self._costs: list[Cost] = []
        self.totals: list[int] = []
        """What each equation adds up to."""
        self._terms: list[tuple[int, int, int]] = []
        """Equation, variable and coefficient."""
        self._kernels = {kernel.name: kernel for kernel in kernels}
        self.choices: dict[str, dict[int, Folding]] = {}
        """For each kernel, the folding that each of its variables stands for."""
        self.adapters: dict[tuple[str, int], dict[int, tuple[int, int]]] = {}
        """For each kernel and port, the lanes given and wanted that each of its variables stands for."""
        for kernel in kernels:
            self._add_kernel(kernel, options[kernel.name])
        for kernel in kernels:
            for port in range(len(kernel.inputs)):
                self._add_stream(kernel, port)
        equation, variable, coefficient = np.array(self._terms).T
        self.equations = coo_array((coefficient, (equation, variable)))
        self.costs = np.array(self._costs)
        """[variable, resource]"""

    def _variable(self, cost: Cost) -> int:
        self._costs.append(cost)
        return len(self._costs) - 1

    def _equation(self, total: int) -> int:
        self.totals.append(total)
        return len(self.totals) - 1

    def _add_kernel(self, kernel: Kernel, options: list[Option]) -> None:
        """A variable for each option, of which exactly one is chosen."""
        self.choices[kernel.name] = {self._variable(option.cost): option.folding for option in options}
        one_of = self._equation(1)
        self._terms += [(one_of, variable, 1) for variable in self.choices[kernel.name]]

    def _add_stream(self, reader: Kernel, port: int) -> None:
        """A variable for each pair of beat sizes, which costs their adapter and is tied to both ends."""
        writer = self._kernels[reader.inputs[port]]
        given = self._beat_sizes(writer, writer.out_lanes)
        wanted = self._beat_sizes(reader, lambda folding: reader.in_lanes(folding)[port])
        adapters = self.adapters[reader.name, port] = {}
        for before, after in product(given, wanted):
            adapter = self._variable(adapter_cost(reader.fabric, reader.sources[port].bits, before, after))
            self._terms += [(given[before], adapter, 1), (wanted[after], adapter, 1)]
            adapters[adapter] = before, after

    def _beat_sizes(self, kernel: Kernel, lanes_of: Callable[[Folding], int]) -> dict[int, int]:
        """For each size, an equation: the adapters for it add up to the kernel's options that have it."""
        lanes = {variable: lanes_of(folding) for variable, folding in self.choices[kernel.name].items()}
        equations = {size: self._equation(0) for size in sorted(set(lanes.values()))}
        self._terms += [(equations[size], variable, -1) for variable, size in lanes.items()]
        return equations

    def by_option(self, figure: Callable[[Kernel, Folding], float]) -> NDArray:
        """A figure for each variable, which is zero for the adapters."""
        figures = np.zeros(len(self.costs))
        for name, choices in self.choices.items():
            figures[list(choices)] = [figure(self._kernels[name], folding) for folding in choices.values()]
        return figures

    def dram_cycles(self) -> NDArray:
        return self.by_option(lambda kernel, folding: kernel.traffic(folding).cycles)

    def foldings(self, values: NDArray) -> Foldings:
        """The option of each kernel that has the largest of these `values` of the variables."""
        return {name: choices[max(choices, key=values.__getitem__)] for name, choices in self.choices.items()}

    def smallest(self, period: float, budget: Cost, weights: NDArray, whole: bool) -> Foldings | None:
        """Without `whole`, a kernel may be a blend of its options, which is much quicker to solve."""
        constraints = [
            LinearConstraint(self.equations, self.totals, self.totals),
            LinearConstraint(self.costs.T, -np.inf, np.array(budget)),
        ]
        if (dram_share := self.dram_cycles() / period).any():
            constraints.append(LinearConstraint(dram_share, ub=1))
        chosen = milp(
            1000 * self.costs @ weights,
            constraints=constraints,
            integrality=self.by_option(lambda *_: whole),
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": _OPTIMALITY_GAP},
        ).x
        return None if chosen is None else self.foldings(chosen)
