"""Max pooling and top-k."""

from __future__ import annotations

from collections.abc import Iterable

from gatewright.dataflow.kernels.base import Folding, Kernel, Results, admitted, delayed
from gatewright.dataflow.kernels.sliding import SlidingKernel
from gatewright.frontend.exact import divisors
from gatewright.frontend.network import MaxPool, Network, TopK
from gatewright.hdl.module import CLOCKED, Link, Module
from gatewright.targets.fabric import Cost, Fabric


class MaxPoolKernel(SlidingKernel):
    kind = "max pool"

    def __init__(self, layer: MaxPool, network: Network, fabric: Fabric) -> None:
        source, output = network.tensors[layer.inputs[0]], network.tensors[layer.name]
        super().__init__(layer.name, layer.inputs, [source], output, fabric)
        self.window = layer.window

    def _wait(self, f: Folding) -> int:
        return int(self.fabric.late_blocks and f.buffer == "block")

    def latency(self, f: Folding) -> int:
        return (self.terms(f) - 1).bit_length() + 1 + self._wait(f)

    def pipeline_cost(self, f: Folding) -> Cost:
        bits, choices = self.output.bits, self.terms(f) - 1 + (self.beats(f) > 1)
        lane = Cost(
            choices * (bits * self.fabric.luts.choice if bits > 2 else bits),
            (1 + self._wait(f)) * self.terms(f) * bits,
        )
        return f.pixels * f.groups * lane + self.fabric.counter(self.beats(f))

    def emit_pipeline(self, f: Folding, module: Module, source: Link) -> tuple[str, str]:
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


class TopKKernel(Kernel):
    kind = "top-k"

    def __init__(self, layer: TopK, network: Network, fabric: Fabric) -> None:
        source, output = network.tensors[layer.inputs[0]], network.tensors[layer.name]
        super().__init__(layer.name, layer.inputs, [source], output, fabric)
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

    def emit(self, folding: Folding, module: Module, sources: list[Link]) -> Link:
        source = sources[0]
        valid, data = module.signal("index_valid"), module.signal("index", self.k * self.output.bits)
        module.instance(
            "gw_top_k",
            {"K": self.k, "LANES": folding.simd, "STEPS": self.classes // folding.simd, "BITS": source.bits},
            CLOCKED | {"valid_i": admitted(source), "x_i": source.data, "valid_o": valid, "index_o": data},
        )
        return self._results(folding).emit(module, source, valid, data)
