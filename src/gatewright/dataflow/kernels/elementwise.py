"""Kernels that make each element from one element of each input: tables and products."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gatewright.dataflow.kernels.base import Folding, LayerKernel, Results, admitted, delayed
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.exact import divisors, repeat
from gatewright.frontend.network import Network, Product, Table, bits_for
from gatewright.hdl.module import CLOCKED, Link, own_part, to_bits
from gatewright.targets.fabric import NARROWEST_DSP_PRODUCT, Cost, Fabric

MOST_LANES = 256
MULTIPLY_CYCLES = 3
_LUTS_FOR_EACH_PARTIAL_BIT = 1.1


class Multiplier(NamedTuple):
    """A gw_multiply, of signed operands of these widths."""

    a_bits: int
    b_bits: int
    bits: int

    def fits_a_dsp(self, fabric: Fabric) -> bool:
        sizes = sorted((self.a_bits, self.b_bits), reverse=True)
        fits = all(size <= port for size, port in zip(sizes, fabric.multiplier, strict=True))
        return fits and min(sum(sizes), self.bits) > NARROWEST_DSP_PRODUCT and min(sizes) > 2

    def variants(self, shape: Folding, fabric: Fabric) -> list[Folding]:
        return [shape, shape._replace(dsp_outputs=shape.simd)] if self.fits_a_dsp(fabric) else [shape]

    def cost(self, f: Folding) -> Cost:
        """For all the lanes."""
        operands = self.a_bits + self.b_bits
        if f.dsp_outputs:
            return f.simd * Cost(lut=self.bits, ff=operands + 2 * self.bits, dsp=1)
        luts = _LUTS_FOR_EACH_PARTIAL_BIT * self.a_bits * self.b_bits + 2 * self.bits
        return f.simd * Cost(lut=luts, ff=operands + 3 * self.bits)


class PipelineKernel(LayerKernel):
    """A pipeline of `simd` lanes that takes a beat of each input for each beat of output."""

    latency: int

    def shapes(self) -> Iterable[Folding]:
        return [Folding(simd=lanes) for lanes in divisors(self.output.size) if lanes <= MOST_LANES]

    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        return [folding.simd] * len(self.inputs), folding.simd

    def results(self, f: Folding) -> Results:
        return Results(1, 1, f.simd, self.output.bits, 1, self.latency)

    def delay(self, folding: Folding, period: float) -> float:
        return self.results(folding).delay(0)


class TableKernel(PipelineKernel):
    kind = "table"
    latency = 1

    def __init__(self, layer: Table, network: Network, fabric: Fabric) -> None:
        super().__init__(layer, network, fabric)
        self.entries = layer.entries
        self._changing_bits = np.bitwise_or.reduce(self.entries ^ self.entries[0, 0], axis=None).bit_count()

    def variants(self, shape: Folding) -> Iterable[Folding]:
        return [shape, shape._replace(weights="block")]

    def _rows(self, f: Folding) -> int:
        """The channels that one lane meets."""
        return math.lcm(len(self.entries), f.simd) // f.simd

    def cost(self, folding: Folding) -> Cost:
        depth = self._rows(folding) * self.entries.shape[1]
        table = self.fabric.rom(self._changing_bits, depth, folding.weights == "block")
        rest = self.fabric.counter(self._rows(folding)) + self.results(folding).cost(self.fabric)
        return folding.simd * table + rest

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        source, rows, bits = sources[0], self._rows(folding), self.output.bits
        # Lanes that would hold the same tables are copies of one bank.
        lanes = len(self.entries) if rows == 1 else folding.simd
        entries = repeat(self.entries, rows * lanes).reshape(rows, lanes, -1).swapaxes(0, 1)
        parameters = {
            "LANES": lanes, "ROWS": rows, "X_BITS": source.bits, "Y_BITS": bits,
            "BLOCK": folding.weights == "block", "ENTRIES": to_bits(entries, bits),
        }  # fmt: skip
        codes = module.signal("codes", folding.simd * bits)
        ports = {"x_i": own_part(source.data, lanes * source.bits), "y_o": own_part(codes, lanes * bits)}
        module.instance(
            "gw_lookup", parameters, CLOCKED | {"valid_i": admitted(source)} | ports, folding.simd // lanes
        )
        return self.results(folding).emit(module, source, delayed(module, admitted(source), 1), codes)


class ProductKernel(PipelineKernel):
    kind = "product"
    latency = MULTIPLY_CYCLES

    def __init__(self, layer: Product, network: Network, fabric: Fabric) -> None:
        super().__init__(layer, network, fabric)
        self.layer = layer
        a_bits, b_bits = (
            1 + bits_for(max(int(source.high.max()) - zero, zero - 1))
            for source, zero in zip(self.sources, layer.zeros, strict=True)
        )
        self._multiplier = Multiplier(a_bits, b_bits, self.output.bits)

    def variants(self, shape: Folding) -> Iterable[Folding]:
        return self._multiplier.variants(shape, self.fabric)

    def cost(self, folding: Folding) -> Cost:
        differences = sum(
            each.bits for each, zero in zip(self.sources, self.layer.zeros, strict=True) if zero
        )
        rest = Cost(lut=folding.simd * differences / 2 + 2) + self.results(folding).cost(self.fabric)
        return self._multiplier.cost(folding) + rest

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        (first, second), (a_bits, b_bits, bits) = sources, self._multiplier
        valid, ready = module.signal("pair_tvalid"), module.signal("pair_tready")
        pair = Link("pair", folding.simd, bits)
        module.lines.append(f"assign {valid} = {first.valid} && {second.valid};")
        module.lines += [f"assign {source.ready} = {valid} && {ready};" for source in sources]
        products = module.signal("products", folding.simd * bits)
        a_zero, b_zero = self.layer.zeros
        ports = {
            "clk": "clk",
            "a_i": f"{a_bits}'({own_part(first.data, first.bits)}) - {a_bits}'d{a_zero}",
            "b_i": f"{b_bits}'({own_part(second.data, second.bits)}) - {b_bits}'d{b_zero}",
            "c_i": f"{bits}'d{self.layer.bias % 2**bits}",
            "y_o": own_part(products, bits),
        }
        parameters = {"A_BITS": a_bits, "B_BITS": b_bits, "BITS": bits, "IN_DSP": folding.dsp_outputs > 0}
        module.instance("gw_multiply", parameters, ports, folding.simd)
        return self.results(folding).emit(
            module, pair, delayed(module, admitted(pair), self.latency), products
        )
