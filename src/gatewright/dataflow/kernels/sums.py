"""Two ways to make a layer's sums: multipliers fed from tables, or adders for constant weights."""

from __future__ import annotations

import math
from functools import cache, cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from gatewright.dataflow.kernels.adder_graph import AdderGraph, digits
from gatewright.dataflow.kernels.base import Folding, admitted, delayed
from gatewright.dataflow.kernels.constant_matrix import ConstantMatrix, dsp_candidates
from gatewright.dataflow.kernels.dots import DspDot, LutDot, tree_levels_per_cycle
from gatewright.dataflow.layer_module import LayerModule
from gatewright.dataflow.tables import DotsLayout, MatrixLayout, Together
from gatewright.frontend.network import Ints, MatVec, bits_for
from gatewright.hdl.module import CLOCKED, Link, own_part, to_bits
from gatewright.targets.fabric import Cost, Fabric, ceil_div

MAX_CONSTANT_DIGITS = 10_000
"""In one group. The search for shared adders grows faster than their number."""
_QUICK_DIGITS = 400
_LEAST_BUSY = 1 / 32
"""A large layer that would be busy for less of the time than this is not worth specialising."""
_LEAST_ADDERS_PER_DIGIT = 0.3
_MOST_BITS_QUEUED_IN_LUTS = 4096
_SHALLOW = 16
_MOST_DSP_LANES = 8
_DSP_SHARES = 4
_ADDERS_PER_DSP = 4


class Tile(NamedTuple):
    """A folding's products in each dot, beats in each result, and results in each position."""

    terms: int
    beats: int
    rows: int


def _together(f: Folding) -> Together:
    return Together(f.groups, f.pe, f.taps_y, f.taps_x, f.simd)


class TableSums:
    """Sums by gw_matvec, whose multipliers read tables of weights."""

    def __init__(
        self, layer: MatVec, high: Ints, x_bits: int, sum_bits: int, writable: bool, fabric: Fabric
    ) -> None:
        self.layer, self.x_bits, self.sum_bits = layer, x_bits, sum_bits
        self.writable, self.fabric = writable, fabric
        self.lut = LutDot.of(x_bits, layer.weight_range, layer.bipolar, sum_bits, fabric)
        packings = (
            DspDot.packing(lanes, x_bits, int(high.max()), layer.weight_range, sum_bits, fabric)
            for lanes in range(1, _MOST_DSP_LANES + 1)
        )
        self.dsp = {packing.lanes: packing for packing in packings if packing}
        self._biases_differ = bool(np.ptp(layer.bias))
        self._weights_differ = len(set(layer.weight_range)) > 1
        self._cost, self._columns = cache(self._uncached_cost), cache(self._uncached_columns)

    def promising(self, f: Folding, tile: Tile, busy: float, budget: Cost) -> bool:
        dots = f.pixels * f.groups * f.pe
        in_dsps = budget.dsp * max(self.dsp, default=0) / tile.terms
        return (dots - in_dsps) * self.lut.cost(tile.terms).lut <= budget.lut

    def choices(self, f: Folding, tile: Tile) -> list[dict[str, Any]]:
        """The fields of each variant: shares of the outputs in DSPs, at the two densest packings."""
        lanes, splits = f.groups * f.pe, [(0, 1)]
        packings = [n for n in self.dsp if n <= f.pe and (f.groups == 1 or f.pe % n == 0)]
        for dsp_lanes in packings[-2:]:
            units = ceil_div(lanes, dsp_lanes)
            shares = {ceil_div(units * share, _DSP_SHARES) for share in range(1, _DSP_SHARES + 1)}
            counts = shares | {units - 1}
            splits += [(min(lanes, count * dsp_lanes), dsp_lanes) for count in sorted(counts) if count]
        memories = ["lut", "block"] if tile.rows * tile.beats > 2 else ["lut"]
        return [
            {"dsp_outputs": outputs, "dsp_lanes": dsp_lanes, "weights": memory}
            for (outputs, dsp_lanes), memory in product(splits, memories)
        ]

    def latency(self, f: Folding, tile: Tile) -> int:
        return self._dot_latency(tile.terms, f.groups * f.pe, f.dsp_outputs, f.dsp_lanes) + 2

    def _dot_latency(self, terms: int, lanes: int, dsp_outputs: int, dsp_lanes: int) -> int:
        in_dsps = self.dsp[dsp_lanes].latency(terms) if dsp_outputs else 0
        return max(in_dsps, self.lut.latency(terms) if dsp_outputs < lanes else 0)

    def cost(self, f: Folding, tile: Tile) -> Cost:
        block, depth = f.weights == "block", tile.rows * tile.beats
        pixel, shared, width = self._cost(tile, f.groups, f.groups * f.pe, f.dsp_outputs, f.dsp_lanes, block)
        if self.writable:
            weights = self.fabric.table(width, depth, block)
        elif block and (bits := self.fabric.rom_slice(width, depth)):
            weights = self.fabric.sliced_rom(width, bits)
        elif block or depth > _SHALLOW or f.dsp_outputs == f.groups * f.pe:
            weights = self.fabric.rom(width if self._weights_differ else 0, depth, block)
        else:
            weights = self.fabric.rom_columns(self._columns(_together(f)), depth)
        return f.pixels * pixel + shared + weights

    def pixel_cost(self, f: Folding, tile: Tile) -> Cost:
        """One pixel's multipliers and accumulators."""
        pixel, _, _ = self._cost(tile, f.groups, f.groups * f.pe, f.dsp_outputs, f.dsp_lanes, False)
        return pixel

    def width(self, terms: int, lanes: int, dsp_outputs: int, dsp_lanes: int) -> int:
        """The bits of the weights of one beat."""
        in_dsps = dsp_outputs * self.dsp[dsp_lanes].w_bits if dsp_outputs else 0
        return terms * (in_dsps + (lanes - dsp_outputs) * self.lut.w_bits)

    def _uncached_columns(self, together: Together) -> int:
        """The different columns of a shallow table. Trained weights, with their many zeros, have few."""
        rows = together.fold(self.layer).reshape(-1, math.prod(together))
        table = to_bits(self.lut.stored(rows), self.lut.w_bits)
        patterns = np.bincount(2 ** np.arange(len(table)) @ table, minlength=2 ** len(table))
        return int(np.count_nonzero(patterns[1:-1]))

    def _uncached_cost(
        self, tile: Tile, groups: int, lanes: int, dsp_outputs: int, dsp_lanes: int, block: bool
    ) -> tuple[Cost, Cost, int]:
        """Each pixel's arithmetic, the biases and counters that pixels share, and the weights' width."""
        fabric, (terms, beats, rows), bits = self.fabric, tile, self.sum_bits
        # Dots in LUTs wait for those in DSPs: in registers, or beyond two cycles in a shift register.
        wait = self._dot_latency(terms, lanes, dsp_outputs, dsp_lanes) - self.lut.latency(terms)
        delay = Cost(bits if wait > 2 else 0, bits * min(wait, 2))
        pixel = (lanes - dsp_outputs) * (self.lut.cost(terms) + delay)
        width = self.width(terms, lanes, dsp_outputs, dsp_lanes)
        if dsp_outputs:
            pixel += self.dsp[dsp_lanes].cost(terms, dsp_outputs)
        restart_luts = fabric.luts.row / 2 if beats > 1 else 0
        pixel += lanes * bits * Cost(fabric.luts.adder + restart_luts, 1)
        pixel += Cost(ff=groups * terms * self.x_bits)

        shared = fabric.counter(rows * beats) + fabric.counter(rows) + fabric.counter(beats)
        if block:
            shared += Cost(ff=width)
        if self.writable:
            return pixel, shared + fabric.table(lanes * bits, rows, False), width
        varying_bits = lanes * bits if self._biases_differ or self._weights_differ else 0
        return pixel, shared + fabric.rom(varying_bits, rows, False), width

    def dots_layout(self, f: Folding) -> DotsLayout:
        return DotsLayout(self.lut, self.dsp[f.dsp_lanes] if f.dsp_outputs else None, f.dsp_outputs)

    def dot_parameters(self, f: Folding, tile: Tile) -> dict[str, Any]:
        """The parameters of gw_dots."""
        parameters = {
            "GROUPS": f.groups, "OUTPUTS": f.pe, "TERMS": tile.terms, "X_BITS": self.x_bits,
            "W_BITS": self.lut.w_bits, "SUM_BITS": self.sum_bits, "UNIT_TOP": self.lut.unit_top,
            "CHAIN_ROWS": self.lut.chain_rows, "LEVELS_PER_CYCLE": tree_levels_per_cycle(self.fabric),
            "DOT_LATENCY": self.latency(f, tile) - 2, "DSP_OUTPUTS": f.dsp_outputs, "DSP_LANES": f.dsp_lanes,
        }  # fmt: skip
        if f.dsp_outputs:
            dsp = self.dsp[f.dsp_lanes]
            parameters |= {
                "DSP_W_BITS": dsp.w_bits, "DSP_PITCH": dsp.pitch, "DSP_CHAIN": dsp.chain,
                "DSP_OFFSET": dsp.offset, "DSP_HIGHEST": dsp.highest,
            }  # fmt: skip
        return parameters

    def emit(self, f: Folding, tile: Tile, module: LayerModule, source: Link, sums: str) -> str:
        layout = MatrixLayout(_together(f), self.dots_layout(f), self.sum_bits)
        weights, biases = layout.tables(self.layer)
        layout = module.tables.place_matrix(module.layer, layout, weights, biases)
        parameters = self.dot_parameters(f, tile) | {
            "PIXELS": f.pixels, "STEPS": tile.beats, "ROWS": tile.rows, "BLOCK": f.weights == "block",
            "WEIGHTS_BASE": layout.weights_base, "BIASES_BASE": layout.biases_base,
            "WEIGHTS": weights, "BIASES": biases,
        }  # fmt: skip
        depth, width = weights.shape
        if f.weights == "block" and (bits := self.fabric.rom_slice(width, depth)):
            parameters["SLICE"] = bits
        valid = module.signal("sums_valid")
        ports = {"load_i": module.load, "valid_i": admitted(source), "x_i": source.data}
        module.instance("gw_matvec", parameters, CLOCKED | ports | {"valid_o": valid, "sum_o": sums})
        return valid


class ConstantSums:
    """Copies of a module written for the layer's weights. If an activation follows, it takes out the bias."""

    def __init__(self, layer: MatVec, high: Ints, x_bits: int, sum_bits: int, fabric: Fabric) -> None:
        self.layer, self.x_bits, self.fabric, self._exact_bits = layer, x_bits, fabric, sum_bits
        groups = layer.window.groups
        weights = layer.weights.reshape(groups, len(layer.bias) // groups, -1)
        bias = layer.bias.reshape(groups, -1)
        high = np.tile(high.reshape(groups, -1), weights.shape[2] // layer.window.group_channels)
        if (weights == weights[0]).all() and (bias == bias[0]).all():
            # Groups that are all alike, as in a pool or an addition, are copies of one.
            weights, high, bias = weights[:1], high.max(axis=0, keepdims=True), bias[:1]
        self._weights, self._high, self._bias = weights, high, bias.ravel()
        self._matrix = cache(self._uncached_matrix)

    @cached_property
    def _digits(self) -> int:
        return digits(self._weights)

    @cached_property
    def _graph(self) -> AdderGraph:
        return AdderGraph(self._weights, self._high)

    @property
    def excess(self) -> Ints:
        """How much more than the layer's sums the adders give."""
        return self._graph.excess - self._bias

    @cached_property
    def sum_bits(self) -> int:
        if self.layer.activation is None:
            return self._exact_bits
        return bits_for((self.layer.sum_high.reshape(-1, len(self._bias)) + self.excess).max() + 1)

    def _uncached_matrix(self, dsps: int) -> tuple[ConstantMatrix, Cost]:
        constants = np.zeros_like(self.excess) if self.layer.activation else -self.excess
        matrix = ConstantMatrix(self._graph, constants, self.sum_bits, dsps, self.fabric)
        return matrix, matrix.cost()

    def _copies(self, f: Folding) -> int:
        return f.pixels * f.groups // len(self._weights)

    def allows(self, f: Folding) -> bool:
        groups, outputs, _ = self._weights.shape
        return f.pe == outputs and groups in (1, f.groups) and self._digits <= groups * MAX_CONSTANT_DIGITS

    def promising(self, f: Folding, tile: Tile, busy: float, budget: Cost) -> bool:
        least = self._copies(f) * (_LEAST_ADDERS_PER_DIGIT * self._digits - len(self._bias)) * self.x_bits
        return least <= budget.lut and (busy >= _LEAST_BUSY or self._digits <= _QUICK_DIGITS)

    @cached_property
    def _dsp_counts(self) -> list[int]:
        if self.fabric.dsp_chain == 1:
            return [0]
        most = len(dsp_candidates(self._graph)) // _ADDERS_PER_DSP
        return sorted({most * share // (2 * _DSP_SHARES) for share in range(2 * _DSP_SHARES + 1)})

    def choices(self, f: Folding, tile: Tile) -> list[dict[str, Any]]:
        return [{"dsp_adders": count} for count in self._dsp_counts]

    def latency(self, f: Folding, tile: Tile) -> int:
        matrix, _ = self._matrix(f.dsp_adders)
        return matrix.latency + 1 if self._registers_input(f) else matrix.latency

    def _registers_input(self, f: Folding) -> bool:
        """Block RAM answers too late for adders to follow: a window's or, at a fast clock, a queue's too."""
        w = self.layer.window
        may_be_queued = w.height * w.width * w.channels * self.x_bits > _MOST_BITS_QUEUED_IN_LUTS
        return f.buffer == "block" or (self.fabric.deep and may_be_queued)

    def cost(self, f: Folding, tile: Tile) -> Cost:
        _, each = self._matrix(f.dsp_adders)
        if self._registers_input(f):
            each += Cost(ff=self._high.size * self.x_bits)
        return self._copies(f) * each

    def emit(self, f: Folding, tile: Tile, module: LayerModule, source: Link, sums: str) -> str:
        matrix, _ = self._matrix(f.dsp_adders)
        adders = matrix.module(f"{module.name}_sums", self.x_bits)
        module.helpers[adders.name] = adders.text()
        module.uses |= adders.uses
        x = delayed(module, source.data, self.latency(f, tile) - matrix.latency, source.width)
        x_width, width = self._high.size * self.x_bits, len(self._bias) * self.sum_bits
        ports = {"clk": "clk", "x_i": own_part(x, x_width), "sum_o": own_part(sums, width)}
        module.instance(adders.name, {}, ports, self._copies(f))
        return delayed(module, admitted(source), self.latency(f, tile))


Sums = TableSums | ConstantSums
