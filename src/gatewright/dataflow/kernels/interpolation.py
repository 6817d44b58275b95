"""Linear resizing along one axis, from a buffer of a few runs."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from gatewright.dataflow.kernels.base import Folding, admitted, delayed
from gatewright.dataflow.kernels.elementwise import MOST_LANES, MULTIPLY_CYCLES, Multiplier, PipelineKernel
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.exact import divisors
from gatewright.frontend.network import Interpolation, Network, bits_for
from gatewright.hdl.module import CLOCKED, Link, own_part, to_bits
from gatewright.targets.fabric import Cost, Fabric

_BUFFER_CYCLES = 2
_SPARE_WORDS = 4


class InterpolationKernel(PipelineKernel):
    """A result is `first * total + (second - first) * weight`."""

    kind = "resize"
    latency = MULTIPLY_CYCLES

    def __init__(self, layer: Interpolation, network: Network, fabric: Fabric) -> None:
        super().__init__(layer, network, fabric)
        self.layer = layer
        self._weight_bits = bits_for(layer.weights.max())
        self._multiplier = Multiplier(self.sources[0].bits + 1, self._weight_bits + 1, self.output.bits)
        # The even schedule, in the time of one input run: each output waits until its inputs are whole.
        starts = np.arange(len(layer.firsts) + 1) * layer.runs / len(layer.firsts)
        self._lag = float((layer.firsts + 1 + (layer.weights > 0) - starts[:-1]).max())
        self._runs_held = float((self._lag + starts[1:] - layer.firsts).max())

    def shapes(self) -> Iterable[Folding]:
        return [Folding(simd=lanes) for lanes in divisors(self.layer.run) if lanes <= MOST_LANES]

    def variants(self, shape: Folding) -> Iterable[Folding]:
        buffers = [shape, shape._replace(buffer="block")]
        return [variant for each in buffers for variant in self._multiplier.variants(each, self.fabric)]

    def _bank_depth(self, f: Folding) -> int:
        words = int(np.ceil(self._runs_held / 2)) * self.layer.run // f.simd
        return 1 << bits_for(words + _SPARE_WORDS - 1)

    def cost(self, folding: Folding) -> Cost:
        fabric, depth, width = self.fabric, self._bank_depth(folding), folding.simd * self.sources[0].bits
        bank = fabric.ram(width, depth, folding.buffer == "block") + 3 * fabric.counter(depth)
        schedule = fabric.rom(self._weight_bits + 2, len(self.layer.firsts), False)
        counters = 2 * fabric.counter(self.layer.run // folding.simd) + fabric.counter(len(self.layer.firsts))
        lanes = Cost(lut=(2 + self.layer.total.bit_count()) * width) + self._multiplier.cost(folding)
        return 2 * bank + schedule + counters + lanes + self.results(folding).cost(fabric)

    def delay(self, folding: Folding, period: float) -> float:
        run_cycles = period * self.layer.run / self.sources[0].size
        return self._lag * run_cycles + _BUFFER_CYCLES + super().delay(folding, period)

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        layer, source, (a_bits, b_bits, bits) = self.layer, sources[0], self._multiplier
        done = np.diff(layer.firsts, append=layer.runs)
        first, second = module.link("first", source.lanes, source.bits), module.signal("second", source.width)
        weight, blends = (
            module.signal("weight", self._weight_bits),
            module.signal("blends", folding.simd * bits),
        )
        parameters = {
            "WIDTH": source.width, "RUN": layer.run // folding.simd, "OUT_RUNS": len(done),
            "WEIGHT_BITS": self._weight_bits, "DEPTH": self._bank_depth(folding),
            "BLOCK": folding.buffer == "block",
            "SCHEDULE": to_bits(layer.weights << 2 | done, self._weight_bits + 2),
        }  # fmt: skip
        ports = source.as_source() | first.as_sink() | {"m_second_o": second, "m_weight_o": weight}
        module.instance("gw_neighbours", parameters, CLOCKED | ports)

        low, high = own_part(first.data, source.bits), own_part(second, source.bits)
        shifts = [shift for shift in range(bits) if layer.total >> shift & 1]
        ports = {
            "clk": "clk",
            "a_i": f"{a_bits}'({high}) - {a_bits}'({low})",
            "b_i": f"{b_bits}'({weight})",
            "c_i": " + ".join(f"({bits}'({low}) << {shift})" for shift in shifts) or "'0",
            "y_o": own_part(blends, bits),
        }
        sizes = {"A_BITS": a_bits, "B_BITS": b_bits, "BITS": bits, "IN_DSP": folding.dsp_outputs > 0}
        module.instance("gw_multiply", sizes, ports, folding.simd)
        return self.results(folding).emit(
            module, first, delayed(module, admitted(first), self.latency), blends
        )
