"""Shuffles, slices, transposes and repeats, each with no more buffer than it needs."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from gatewright.dataflow.kernels.base import Folding, LayerKernel
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.exact import divisors
from gatewright.frontend.network import Network, Reorder, bits_for
from gatewright.hdl.module import Link, joined, to_bits
from gatewright.targets.fabric import Cost, Fabric

_WIDEST_WIRING = 2048
"""In bits of a beat."""
_SPARE_BEATS = 5


class ReorderKernel(LayerKernel):
    """A beat of whole segments is only rewired. Of narrower beats, a slice queues those that it keeps, and
    anything else stores a segment before it reads it."""

    kind = "reorder"
    any_speed = True

    def __init__(self, layer: Reorder, network: Network, fabric: Fabric) -> None:
        super().__init__(layer, network, fabric)
        self.segment, self.order = layer.segment, layer.sources
        # Elements move in aligned runs that the tables need not spell out.
        breaks = np.flatnonzero(np.diff(self.order, prepend=-2) != 1)
        self.run = math.gcd(self.segment, len(self.order), *breaks.tolist(), *self.order[breaks].tolist())
        self.starts = self.order[:: self.run]
        self.is_slice = bool((np.diff(self.order) > 0).all())
        self.spans = np.stack([self.order[breaks], np.roll(self.order[breaks - 1], -1) + 1], axis=1)
        """[span, (first, end)] of the elements that a slice keeps."""
        # In a slice's even schedule, how far each element arrives behind its turn to leave.
        lateness = self.order * len(self.order) / self.segment - np.arange(len(self.order))
        self._latest, self._spread = float(lateness.max()), float(np.ptp(lateness))

    def shapes(self) -> Iterable[Folding]:
        widest = max(self.segment, len(self.order)) * self.output.bits
        segments = [n for n in divisors(self.sources[0].size // self.segment) if n * widest <= _WIDEST_WIRING]
        lanes = {*divisors(self.run), *(count * self.segment for count in segments)}
        return [Folding(simd=count) for count in sorted(lanes)]

    def _is_wiring(self, f: Folding) -> bool:
        widest = f.simd // self.segment * max(self.segment, len(self.order)) * self.output.bits
        return f.simd % self.segment == 0 and widest <= _WIDEST_WIRING

    def variants(self, shape: Folding) -> Iterable[Folding]:
        return [shape] if self._is_wiring(shape) else [shape, shape._replace(buffer="block")]

    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        if self._is_wiring(folding):
            return [folding.simd], folding.simd // self.segment * len(self.order)
        return [folding.simd], folding.simd

    def _depth(self, f: Folding) -> int:
        if self.is_slice:
            return math.ceil(self._spread / f.simd) + _SPARE_BEATS
        return 1 << (2 * self.segment // f.simd + 3).bit_length()

    def cost(self, folding: Folding) -> Cost:
        if self._is_wiring(folding):
            return Cost()
        fabric, depth, block = self.fabric, self._depth(folding), folding.buffer == "block"
        width = folding.simd * self.output.bits
        if self.is_slice:
            place_bits = bits_for(self.segment // folding.simd)
            spans = fabric.rom(2 * place_bits, len(self.spans), False) + fabric.counter(len(self.spans))
            place = fabric.counter(self.segment // folding.simd) + Cost(2 * place_bits * fabric.luts.compare)
            return fabric.fifo(width, depth, block) + spans + place
        changing = np.bitwise_or.reduce(self.starts // folding.simd).bit_count()
        counters = 3 * fabric.counter(depth) + fabric.counter(len(self.order) // folding.simd)
        return fabric.ram(width, depth, block) + fabric.rom(changing, len(self.starts), block) + counters

    def delay(self, folding: Folding, period: float) -> float:
        if self._is_wiring(folding):
            return 0
        if self.is_slice:
            return period * self._latest / self.output.size + 2
        return period * self.segment / self.sources[0].size + 2

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        source, block = sources[0], folding.buffer == "block"
        if self._is_wiring(folding):
            return self._rewired(module, source, self.out_lanes(folding))
        depth, words = self._depth(folding), self.segment // folding.simd
        if self.is_slice:
            spans = to_bits((self.spans // folding.simd - [0, 1]).ravel(), bits_for(words - 1))
            parameters = {"WIDTH": source.width, "WORDS": words, "COUNT": len(self.spans), "SPANS": spans}
            kept = module.stage("gw_slice", parameters, source, folding.simd)
            queue = {"WIDTH": source.width, "DEPTH": depth, "BLOCK": block}
            return module.stage("gw_fifo", queue, kept, folding.simd)
        parameters = {
            "WIDTH": source.width, "RUN": self.run // folding.simd, "IN_RUNS": self.segment // self.run,
            "OUT_RUNS": len(self.starts), "DEPTH": depth, "BLOCK": block,
            "SOURCES": to_bits(self.starts // folding.simd, depth.bit_length() - 1),
        }  # fmt: skip
        return module.stage("gw_reorder", parameters, source, folding.simd)

    def _rewired(self, module: LayerModule, source: Link, lanes: int) -> Link:
        sink = module.link("rewired", lanes, source.bits)
        starts = np.arange(0, source.lanes, self.segment)[:, None] + self.starts
        runs = [f"{source.data}[{start * source.bits}+:{self.run * source.bits}]" for start in starts.flat]
        module.connect(source, sink, joined(runs))
        return sink
