"""Kernels that only move elements: reordering, joining, and the adapters between beats of different sizes."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from gatewright.dataflow.kernels.base import Folding, LayerKernel
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.exact import divisors
from gatewright.frontend.network import Concat, Network, Reorder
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


class ReorderKernel(LayerKernel):
    kind = "reorder"

    def __init__(self, layer: Reorder, network: Network, fabric: Fabric) -> None:
        super().__init__(layer, network, fabric)
        self.segment = layer.segment
        # Elements move in aligned runs that the table need not spell out.
        breaks = np.flatnonzero(np.diff(layer.sources, prepend=-2) != 1)
        self.run = math.gcd(
            layer.segment, len(layer.sources), *breaks.tolist(), *layer.sources[breaks].tolist()
        )
        self.starts = layer.sources[:: self.run]

    def shapes(self) -> Iterable[Folding]:
        return [Folding(simd=lanes) for lanes in divisors(self.run)]

    def variants(self, shape: Folding) -> Iterable[Folding]:
        return [shape, shape._replace(buffer="block")]

    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        return [folding.simd], folding.simd

    def _depth(self, f: Folding) -> int:
        return 1 << (2 * self.segment // f.simd + 3).bit_length()

    def cost(self, folding: Folding) -> Cost:
        depth, block = self._depth(folding), folding.buffer == "block"
        changing = np.bitwise_or.reduce(self.starts // folding.simd).bit_count()
        buffer = self.fabric.ram(folding.simd * self.output.bits, depth, block)
        table = self.fabric.rom(changing, len(self.starts), block)
        out_beats = len(self.starts) * self.run // folding.simd
        return buffer + table + 3 * self.fabric.counter(depth) + self.fabric.counter(out_beats)

    def delay(self, folding: Folding, period: float) -> float:
        return period * self.segment / self.sources[0].size + 2

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        depth = self._depth(folding)
        parameters = {
            "WIDTH": sources[0].width, "RUN": self.run // folding.simd, "IN_RUNS": self.segment // self.run,
            "OUT_RUNS": len(self.starts), "DEPTH": depth, "BLOCK": folding.buffer == "block",
            "SOURCES": to_bits(self.starts // folding.simd, depth.bit_length() - 1),
        }  # fmt: skip
        return module.stage("gw_reorder", parameters, sources[0], folding.simd)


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
