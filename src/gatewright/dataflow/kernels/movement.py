"""Kernels that only move elements: joining, and the adapters between beats of different sizes."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from gatewright.dataflow.kernels.base import Folding, LayerKernel
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.exact import divisors
from gatewright.frontend.network import Concat, Network
from gatewright.hdl.module import CLOCKED, Link, joined, to_bits
from gatewright.targets.fabric import Cost, Fabric


def adapter_cost(fabric: Fabric, bits: int, given: int, wanted: int) -> Cost:
    """Beats widen to a multiple of both sizes, then narrow."""
    both, total = math.lcm(given, wanted), Cost()
    for lanes in (given, wanted):
        if both > lanes:
            total += Cost(3, both * bits + 1) + fabric.counter(both // lanes)
    return total + fabric.multiplexer(wanted * bits, both // wanted)


def adapter_delay(given: int, wanted: int, beat_cycles: float) -> float:
    """Cycles from an adapter's first input beat to its first output beat."""
    both = math.lcm(given, wanted)
    widening = (both // given - 1) * beat_cycles + 1 if both > given else 0
    narrowing = 1 if both > wanted else 0
    return widening + narrowing


def emit_adapter(module: LayerModule, source: Link, lanes: int) -> Link:
    both = math.lcm(source.lanes, lanes)
    if both > source.lanes:
        source = module.stage(
            "gw_widen", {"WIDTH": source.width, "RATIO": both // source.lanes}, source, both
        )
    if both > lanes:
        source = module.stage(
            "gw_narrow", {"WIDTH": lanes * source.bits, "RATIO": both // lanes}, source, lanes
        )
    return source


class ConcatKernel(LayerKernel):
    """Either `pixels` whole blocks of every input in a beat, or `simd` elements of one input at a time."""

    kind = "join"
    any_speed = True

    def __init__(self, layer: Concat, network: Network, fabric: Fabric) -> None:
        super().__init__(layer, network, fabric)
        self.blocks = layer.blocks
        self.rounds = self.output.size // sum(layer.blocks)

    def shapes(self) -> Iterable[Folding]:
        together = [Folding(pixels=sets, groups=len(self.blocks)) for sets in divisors(self.rounds)]
        return together + [Folding(simd=lanes) for lanes in divisors(math.gcd(*self.blocks))]

    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        if folding.groups > 1:
            return [folding.pixels * block for block in self.blocks], folding.pixels * sum(self.blocks)
        return [folding.simd] * len(self.blocks), folding.simd

    def cost(self, folding: Folding) -> Cost:
        if folding.groups > 1:
            return Cost(2)
        choice = self.fabric.multiplexer(folding.simd * self.output.bits, len(self.blocks))
        return choice + self.fabric.counter(sum(self.blocks) // folding.simd + 1) + Cost(2 * len(self.blocks))

    def delay(self, folding: Folding, period: float) -> float:
        return 0 if folding.groups > 1 else period / self.rounds

    def input_wait(self, folding: Folding, period: float) -> float:
        return 2 * self.delay(folding, period)

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        bits = self.output.bits
        data = [_widened(link, bits) for link in sources]
        sink = module.link("joined", self.out_lanes(folding), bits)
        ports = sink.as_sink() | {
            "s_data_i": joined(data),
            "s_valid_i": joined([link.valid for link in sources]),
            "s_ready_o": joined([link.ready for link in sources]),
        }
        blocks = np.array(self.blocks) // folding.simd
        common = {"INPUTS": len(sources), "TOTAL": int(blocks.sum()), "BLOCKS": to_bits(blocks, 32)}
        if folding.groups > 1:
            module.instance("gw_zip", common | {"BITS": bits, "SETS": folding.pixels}, ports)
        else:
            module.instance("gw_alternate", common | {"WIDTH": sink.width}, CLOCKED | ports)
        return sink


def _widened(link: Link, bits: int) -> str:
    """The link's data with each element extended to `bits`."""
    if link.bits == bits:
        return link.data
    return joined([f"{bits}'({link.data}[{lane * link.bits}+:{link.bits}])" for lane in range(link.lanes)])
