"""Layers that more than one core can run. A folding's `core` says which does."""

from __future__ import annotations

from collections.abc import Iterable

from numpy.typing import NDArray

from gatewright.dataflow.dram import Streaming
from gatewright.dataflow.kernels.base import Folding, Kernel, Pace, Traffic
from gatewright.dataflow.kernels.compare import MaxPoolKernel
from gatewright.dataflow.kernels.matvec import MatVecKernel
from gatewright.dataflow.kernels.pool import AccumulatingKernel, accumulates
from gatewright.dataflow.kernels.tiled_rtl import TiledKernel
from gatewright.dataflow.layer_module import LayerModule
from gatewright.hdl.module import Link
from gatewright.targets.fabric import Cost


def with_other_cores(kernel: Kernel, streaming: Streaming) -> Kernel:
    """The kernel, with the choice of a second core where one suits its layer."""
    if isinstance(kernel, MaxPoolKernel | MatVecKernel) and accumulates(kernel):
        return EitherCore(kernel, AccumulatingKernel(kernel))
    if isinstance(kernel, MatVecKernel) and (kernel.sparsity or streaming.layers != "none"):
        tiled = TiledKernel(kernel, streaming)
        return EitherCore(kernel, tiled, only_streamed=tiled.dense and streaming.layers == "dense")
    return kernel


class EitherCore(Kernel):
    def __init__(self, sliding: Kernel, other: Kernel, only_streamed: bool = False) -> None:
        super().__init__(sliding.name, sliding.inputs, sliding.sources, sliding.output, sliding.fabric)
        self.kind, self.node, self.macs, self.pruned = (
            sliding.kind,
            sliding.node,
            sliding.macs,
            sliding.pruned,
        )
        self._sliding, self._other, self._only_streamed = sliding, other, only_streamed

    def _core(self, folding: Folding) -> Kernel:
        return self._sliding if folding.core == "sliding" else self._other

    def shapes(self) -> Iterable[Folding]:
        if self._only_streamed:
            return [shape for shape in self._other.shapes() if shape.source == "dram"]
        return [*self._sliding.shapes(), *self._other.shapes()]

    def promising(self, shape: Folding, period: float, budget: Cost) -> bool:
        return self._core(shape).promising(shape, period / self.frames, budget)

    def variants(self, shape: Folding) -> Iterable[Folding]:
        return self._core(shape).variants(shape)

    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        return self._core(folding).lanes(folding)

    def steps(self, folding: Folding) -> int:
        return self._core(folding).steps(folding)

    def cycles(self, folding: Folding) -> int:
        return self.frames * self._core(folding).cycles(folding)

    def batch(self, folding: Folding) -> int:
        return self._core(folding).batch(folding)

    def traffic(self, folding: Folding) -> Traffic:
        return Traffic(*(self.frames * amount for amount in self._core(folding).traffic(folding)))

    def cost(self, folding: Folding) -> Cost:
        return self._core(folding).cost(folding)

    def delay(self, folding: Folding, period: float) -> float:
        return self._core(folding).delay(folding, period)

    def pace(self, folding: Folding) -> Pace:
        return self._core(folding).pace(folding)

    def needs(self, folding: Folding) -> NDArray:
        return self._core(folding).needs(folding)

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        return self._core(folding).emit(folding, module, sources)
