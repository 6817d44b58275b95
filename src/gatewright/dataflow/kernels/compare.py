"""Max pooling and top-k."""

from __future__ import annotations

from collections.abc import Iterable

from gatewright.dataflow.kernels.base import Folding, LayerKernel, Results, admitted, delayed
from gatewright.dataflow.kernels.sliding import SlidingKernel
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.exact import divisors
from gatewright.frontend.network import MaxPool, Network, TopK
from gatewright.hdl.module import CLOCKED, Link
from gatewright.targets.fabric import Cost, Fabric


class MaxPoolKernel(SlidingKernel):
    kind = "max pool"

    def __init__(self, layer: MaxPool, network: Network, fabric: Fabric) -> None:
        super().__init__(layer, network, fabric)
        self.window = layer.window

    def _wait(self, f: Folding) -> int:
        """The cycles of a register between a block RAM that answers late and the comparisons."""
        return 1 if self.fabric.late_blocks and f.buffer == "block" else 0

    def latency(self, f: Folding) -> int:
        return (self.terms(f) - 1).bit_length() + 1 + self._wait(f)

    def pipeline_cost(self, f: Folding) -> Cost:
        bits, terms = self.output.bits, self.terms(f)
        comparisons = terms if self.beats(f) > 1 else terms - 1
        comparison_luts = bits * self.fabric.luts.choice if bits > 2 else bits
        lane = Cost(comparisons * comparison_luts, (1 + self._wait(f)) * terms * bits)
        return f.pixels * f.groups * lane + self.fabric.counter(self.beats(f))

    def emit_pipeline(self, f: Folding, module: LayerModule, source: Link) -> tuple[str, str]:
        lanes = f.pixels * f.groups
        valid, data = module.signal("max_valid"), module.signal("max", lanes * source.bits)
        is_beat, beat = admitted(source), delayed(module, source.data, self._wait(f), source.width)
        is_beat = delayed(module, is_beat, 1) if self._wait(f) else is_beat
        module.instance(
            "gw_max",
            {"LANES": lanes, "TERMS": self.terms(f), "STEPS": self.beats(f), "BITS": source.bits},
            CLOCKED | {"valid_i": is_beat, "x_i": beat, "valid_o": valid, "max_o": data},
        )
        return valid, data


class TopKKernel(LayerKernel):
    kind = "top-k"

    def __init__(self, layer: TopK, network: Network, fabric: Fabric) -> None:
        super().__init__(layer, network, fabric)
        self.classes, self.k = layer.classes, layer.k

    def shapes(self) -> Iterable[Folding]:
        return [Folding(simd=lanes) for lanes in divisors(self.classes if self.k == 1 else 1)]

    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        return [folding.simd], self.k

    def steps(self, folding: Folding) -> int:
        return self.sources[0].size // folding.simd

    def _results(self, f: Folding) -> Results:
        return Results(1, 1, self.k, self.output.bits, self.classes // f.simd, (f.simd - 1).bit_length() + 1)

    def cost(self, folding: Folding) -> Cost:
        entry_bits = self.sources[0].bits + self.output.bits
        choices = (folding.simd - 1 + self.k) * Cost(entry_bits * self.fabric.luts.choice, entry_bits)
        return choices + self.fabric.counter(self.classes) + self._results(folding).cost(self.fabric)

    def delay(self, folding: Folding, period: float) -> float:
        return self._results(folding).delay(period / self.steps(folding))

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        source = sources[0]
        valid, data = module.signal("index_valid"), module.signal("index", self.k * self.output.bits)
        module.instance(
            "gw_top_k",
            {"K": self.k, "LANES": folding.simd, "STEPS": self.classes // folding.simd, "BITS": source.bits},
            CLOCKED | {"valid_i": admitted(source), "x_i": source.data, "valid_o": valid, "index_o": data},
        )
        return self._results(folding).emit(module, source, valid, data)
