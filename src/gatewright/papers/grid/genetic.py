"""The roofline model's front by the paper's genetic algorithm, as pymoo's NSGA-II."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM
from pymoo.operators.repair.rounding import RoundingRepair
from pymoo.operators.sampling.rnd import IntegerRandomSampling
from pymoo.optimize import minimize

from gatewright.dataflow.uniform import widest_within
from gatewright.papers.grid.roofline import Options, Picks, Roofline
from gatewright.papers.grid.settings import Search

_LIMITS = 3


class Genome(Problem):
    """Integer genes: G, and each layer's Tm, Tn, Th and source of weights, wherever there is a choice."""

    def __init__(self, model: Roofline) -> None:
        self.model, self._tables = model, [_decoder(layer, model.batches) for layer in model.layers]
        self._sizes = np.array([len(model.batches), *(n for table in self._tables for n in table.shape[1:])])
        largest = self._sizes[self._sizes > 1] - 1
        super().__init__(n_var=len(largest), n_obj=2, n_ieq_constr=_LIMITS, xl=0, xu=largest, vtype=int)

    def decode(self, genes: NDArray[Any]) -> NDArray[np.int64]:
        full = np.zeros((len(self._sizes), len(genes)), np.int64)
        full[self._sizes > 1] = genes.T
        by_layer = full[1:].reshape(len(self._tables), -1, len(genes))
        return np.stack(
            [table[full[0], *choices] for table, choices in zip(self._tables, by_layer, strict=True)], 1
        )

    def _evaluate(self, genes: NDArray[Any], out: dict[str, Any], *_: Any, **__: Any) -> None:
        figures = self.model.evaluate(self.decode(genes))
        out["F"] = -np.stack([figures["gops"], figures["operations_per_byte"]], 1)
        out["G"] = figures["excess"]


def genetic_front(genome: Genome, settings: Search, seed: int = 0) -> Picks:
    """The designs of the last generation."""
    # A small index makes the steps large enough to survive rounding.
    integers = {"eta": 3, "vtype": float, "repair": RoundingRepair()}
    algorithm = NSGA2(
        pop_size=settings.population_per_variable * genome.n_var,
        sampling=IntegerRandomSampling(),
        crossover=SBX(prob=settings.crossover, **integers),
        mutation=PM(prob=settings.mutation, **integers),
        eliminate_duplicates=False,
    )
    result = minimize(genome, algorithm, ("n_gen", settings.generations), seed=seed)
    return np.unique(genome.decode(result.pop.get("X")), axis=0)


def _decoder(layer: Options, batches: list[int]) -> NDArray[np.int64]:
    """[G, Tm, Tn, Th, source] to an option. Genes that no core offers give the widest within them."""
    values, sources = [np.unique(column) for column in layer.unrollings.T], np.unique(layer.streamed)
    table = np.empty((len(batches), *map(len, values), len(sources)), np.int64)
    for number, batch in enumerate(batches):
        if number and not layer.batches.any():
            table[number] = table[0]
            continue
        for source, streamed in enumerate(sources):
            rows = np.flatnonzero((layer.streamed == streamed) & np.isin(layer.batches, (0, batch)))
            for at in np.ndindex(*table.shape[1:-1]):
                limit = tuple(choices[index] for choices, index in zip(values, at, strict=True))
                table[number, *at, source] = rows[widest_within(layer.unrollings[rows], limit).argmax()]
    return table
