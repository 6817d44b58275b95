"""The paper's two-objective roofline model, with the dataflow kernels' own timing and costs.

A design is an option for each convolution and dense layer, with one batch size G for all. The objectives are
operations per second and per byte of DRAM traffic. Block RAM is counted in whole blocks, which covers both
its capacity and its ports. Pools and adapters bound the speed, but their small size is left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.dataflow.dram import Streaming
from gatewright.dataflow.fitting import planning_budget
from gatewright.dataflow.kernels.base import Folding, Kernel
from gatewright.dataflow.kernels.cores import with_other_cores
from gatewright.dataflow.kernels.matvec import MatVecKernel
from gatewright.dataflow.kernels.sparsity import is_dense
from gatewright.dataflow.kernels.sums import TableSums
from gatewright.dataflow.pipeline import kernel_for
from gatewright.frontend.network import INPUT, Network
from gatewright.papers.grid.measurements import Point
from gatewright.settings import Settings
from gatewright.targets.fabric import LUTS_PER_BRAM36, fabric_for

LEAST_BUSY = 0.8
CYCLES, LOGIC, BRAM, READING, BYTES, MULTIPLIERS = range(6)
"""Columns of `Options.figures`. LOGIC is LUTs, were every multiplier made of them; READING is DRAM time."""
_TYPICAL_TERMS = 48
_STYLES = ("lut", "block")
Picks = NDArray[np.int64]
"""[design, layer]: the row of each layer's `Options` that a design takes."""


@dataclass
class Options:
    """The ways to build one layer, a row each."""

    name: str
    unrollings: NDArray[np.int64]
    streamed: NDArray[np.bool_]
    batches: NDArray[np.int64]
    """G, or 0 in a layer that does not depend on it."""
    figures: NDArray[np.float64]


class Roofline:
    def __init__(self, network: Network, settings: Settings, batches: Sequence[int]) -> None:
        fabric, budget = fabric_for(settings.part, settings.clock_mhz), planning_budget(settings)
        kernels = [kernel_for(layer, network, fabric) for layer in network.layers]
        matrices = [kernel for kernel in kernels if isinstance(kernel, MatVecKernel)]
        first, last = network.tensors[INPUT], network.tensors[network.output]
        saved, each = _multiplier_luts(max(matrices, key=lambda kernel: kernel.macs).tables)
        self.batches, self.hertz = list(batches), settings.clock_mhz * 1e6
        self.logic, self.bram36 = budget.lut + budget.dsp * saved, budget.bram36
        self.gigabytes_per_second = 1e-9 * Streaming.of(settings).bytes_per_cycle * self.hertz
        self.peak_gops = 2e-9 * self.hertz * self.logic / each
        self.macs = sum(kernel.macs for kernel in matrices)
        self.frame_bytes = (first.size * first.bits + last.size * last.bits) / 8
        others = (min(map(kernel.cycles, kernel.shapes())) for kernel in kernels if kernel not in matrices)
        self.shortest = max([first.size * first.bits / settings.input_bits, *others])
        self.layers = [self._options(kernel, settings.clock_mhz, self.logic / each) for kernel in matrices]

    def _options(self, matrix: MatVecKernel, clock_mhz: float, most_multipliers: float) -> Options:
        best: dict[tuple[Any, ...], tuple[float, ...]] = {}
        for batch in self.batches if is_dense(matrix.layer) else [0]:
            kernel = with_other_cores(matrix, Streaming("dense", batch or 1, clock_mhz))
            for shape in kernel.shapes():
                unwanted = shape.arithmetic == "constant" or (matrix.sparsity and shape.core != "sparse")
                if not unwanted and shape.multipliers <= most_multipliers:
                    key = (shape.unrolling, shape.source == "dram", batch)
                    figures = _figures(kernel, matrix, shape)
                    best[key] = min(best.get(key, figures), figures)
        unrollings, streamed, batches = map(np.array, zip(*best, strict=True))
        return Options(matrix.name, unrollings, streamed, batches, np.array(list(best.values())))

    def evaluate(self, picks: Picks) -> dict[str, NDArray[np.float64]]:
        """The designs' figures. `excess` [design, limit] is positive where one is broken."""
        chosen = np.stack([layer.figures[rows] for layer, rows in zip(self.layers, picks.T, strict=True)])
        total = chosen.sum(axis=0).T
        period = np.ceil(
            np.maximum(np.maximum(chosen[..., CYCLES].max(axis=0), total[READING]), self.shortest)
        )
        busy = self.macs / (total[MULTIPLIERS] * period)
        shares_of_limits = [total[LOGIC] / self.logic, total[BRAM] / self.bram36, LEAST_BUSY / busy]
        return {
            "cycles_per_frame": period,
            "gops": 2e-9 * self.macs * self.hertz / period,
            "operations_per_byte": 2 * self.macs / (total[BYTES] + self.frame_bytes),
            "busy": busy,
            "excess": np.stack(shares_of_limits, axis=1) - 1,
        }

    def front(self, picks: Picks) -> list[Point]:
        """The allowed designs that no other beats in both objectives, fastest first."""
        figures, points = self.evaluate(picks), list[Point]()
        allowed, intensity = figures.pop("excess").max(axis=1) <= 0, figures["operations_per_byte"]
        for index in np.lexsort([-intensity, -figures["gops"]]):
            if allowed[index] and all(intensity[index] > faster.operations_per_byte for faster in points):
                chosen = list(zip(self.layers, picks[index], strict=True))
                point = Point(
                    **{name: values[index] for name, values in figures.items()},
                    batch=max(1, *(int(layer.batches[row]) for layer, row in chosen)),
                    layers={layer.name: layer.unrollings[row].tolist() for layer, row in chosen},
                    streamed=[layer.name for layer, row in chosen if layer.streamed[row]],
                )
                points.append(point)
        return points


def _multiplier_luts(sums: TableSums) -> tuple[float, float]:
    """The LUTs that a DSP saves, and those of one multiplier."""
    each = sums.lut.cost(_TYPICAL_TERMS).lut / _TYPICAL_TERMS
    savings = (n * each - dsp.cost(_TYPICAL_TERMS, n).lut / _TYPICAL_TERMS for n, dsp in sums.dsp.items())
    return max(savings, default=0), each


def _figures(kernel: Kernel, matrix: MatVecKernel, shape: Folding) -> tuple[float, ...]:
    """A row of `Options.figures`, with each memory where it is cheapest."""
    if bank := matrix.bank:
        lanes = shape.unrolling[0]
        styles = {
            style: bank.cost(lanes, style) for style in bank.styles(lanes, deep=shape.core != "sliding")
        }
        style: Any = min(
            styles, key=lambda s: styles[s].lut + LUTS_PER_BRAM36 * (styles[s].bram36 + styles[s].dsp)
        )
        shape = shape._replace(activation=style)
    memories: Any = product(_STYLES, _STYLES, ["lut"] if shape.core == "sliding" else _STYLES)
    costs = (kernel.cost(shape._replace(weights=w, buffer=b, results=r)) for w, b, r in memories)
    cost = min(costs, key=lambda cost: cost.lut + LUTS_PER_BRAM36 * cost.bram36)
    traffic = kernel.traffic(shape)
    return kernel.cycles(shape), cost.lut, cost.bram36, traffic.cycles, traffic.bytes, shape.multipliers
