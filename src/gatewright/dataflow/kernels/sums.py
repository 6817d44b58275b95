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
from gatewright.frontend.network import Ints, MatVec, bits_for
from gatewright.hdl.module import CLOCKED, Bits, Link, Module, to_bits
from gatewright.targets.fabric import Cost, Fabric, ceil_div

MAX_CONSTANT_DIGITS = 10_000
"""In one group. The search for shared adders grows faster than their number."""
_QUICK_DIGITS = 400
_LEAST_BUSY = 1 / 32
"""A large layer that would be busy for less of the time than this is not worth specialising."""
_LEAST_ADDERS_PER_DIGIT = 0.3
_SHALLOW = 16
_MOST_DSP_LANES = 8
_DSP_SHARES = 4
_ADDERS_PER_DSP = 4


class Tile(NamedTuple):
    """A folding's products in each dot, beats in each result, and results in each position."""

    terms: int
    beats: int
    rows: int


class TableSums:
    """gw_matvec."""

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
        self._cost, self._columns = cache(self._uncached_cost), cache(self._uncached_columns)

    def promising(self, f: Folding, tile: Tile, busy: float, budget: Cost) -> bool:
        dots = f.pixels * f.groups * f.pe
        in_dsps = budget.dsp * max(self.dsp, default=0) / tile.terms
        return (dots - in_dsps) * self.lut.cost(tile.terms).lut <= budget.lut

    def choices(self, f: Folding, tile: Tile) -> list[dict[str, Any]]:
        lanes, splits = f.groups * f.pe, [(0, 1)]
        for dsp_lanes in [n for n in self.dsp if n <= f.pe and (f.groups == 1 or f.pe % n == 0)][-2:]:
            units = ceil_div(lanes, dsp_lanes)
            counts = {
                units - 1,
                *(ceil_div(units * share, _DSP_SHARES) for share in range(1, _DSP_SHARES + 1)),
            }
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
            weights = self.fabric.rom(width * (len(set(self.layer.weight_range)) > 1), depth, block)
        else:
            weights = self.fabric.rom_columns(
                self._columns(f.groups, f.pe, f.taps_y, f.taps_x, f.simd), depth
            )
        return f.pixels * pixel + shared + weights

    def pixel_cost(self, f: Folding, tile: Tile) -> Cost:
        """One pixel's multipliers and accumulators."""
        return self._cost(tile, f.groups, f.groups * f.pe, f.dsp_outputs, f.dsp_lanes, False)[0]

    def width(self, terms: int, lanes: int, dsp_outputs: int, dsp_lanes: int) -> int:
        """The bits of the weights of one beat."""
        in_dsps = dsp_outputs * self.dsp[dsp_lanes].w_bits if dsp_outputs else 0
        return terms * (in_dsps + (lanes - dsp_outputs) * self.lut.w_bits)

    def _folded(self, *together: int) -> Ints:
        """The weights as [row and beat, lane and term], for so many groups, outputs, taps and channels."""
        w = self.layer.window
        sizes = (w.groups, len(self.layer.weights) // w.groups, *w.kernel, w.group_channels)
        folds = [n for size, each in zip(sizes, together, strict=True) for n in (size // each, each)]
        split = self.layer.weights.reshape(folds).transpose(0, 2, 4, 6, 8, 1, 3, 5, 7, 9)
        return split.reshape(-1, math.prod(together))

    def _uncached_columns(self, *together: int) -> int:
        """The different columns of a shallow table. Trained weights, with their many zeros, have few."""
        table = to_bits(self.lut.stored(self._folded(*together)), self.lut.w_bits)
        patterns = np.bincount(2 ** np.arange(len(table)) @ table, minlength=2 ** len(table))
        return int(np.count_nonzero(patterns[1:-1]))

    def _uncached_cost(
        self, tile: Tile, groups: int, lanes: int, dsp_outputs: int, dsp_lanes: int, block: bool
    ) -> tuple[Cost, Cost, int]:
        """Each pixel's arithmetic, the biases and counters that pixels share, and the weights' width."""
        fabric, (terms, beats, rows), bits = self.fabric, tile, self.sum_bits
        padding = self._dot_latency(terms, lanes, dsp_outputs, dsp_lanes) - self.lut.latency(terms)
        pixel = (lanes - dsp_outputs) * (
            self.lut.cost(terms) + Cost(bits * (padding > 2), bits * min(padding, 2))
        )
        width = self.width(terms, lanes, dsp_outputs, dsp_lanes)
        if dsp_outputs:
            pixel += self.dsp[dsp_lanes].cost(terms, dsp_outputs)
        pixel += lanes * bits * Cost(fabric.luts.adder + fabric.luts.row * (beats > 1) / 2, 1)
        pixel += Cost(ff=groups * terms * self.x_bits)

        shared = (
            fabric.counter(rows * beats)
            + fabric.counter(rows)
            + fabric.counter(beats)
            + Cost(ff=width * block)
        )
        if self.writable:
            return pixel, shared + fabric.table(lanes * bits, rows, False), width
        varied = self._biases_differ or self.layer.weight_range[0] < self.layer.weight_range[1]
        return pixel, shared + fabric.rom(lanes * bits * varied, rows, False), width

    def encode(self, f: Folding, weights: Ints) -> tuple[Bits, Ints]:
        """[row, beat, lane, term] as gw_dots's [row and beat, bit], and the excess [row, beat, lane]."""
        rows, beats, lanes, terms = weights.shape
        in_dsps, in_luts = weights[:, :, : f.dsp_outputs], weights[:, :, f.dsp_outputs :]
        excess, columns = np.empty((rows, beats, lanes), np.int64), []
        excess[..., f.dsp_outputs :] = self.lut.excess(in_luts).sum(axis=3)
        if f.dsp_outputs:
            dsp = self.dsp[f.dsp_lanes]
            excess[..., : f.dsp_outputs] = dsp.excess(terms)
            columns.append(to_bits(dsp.stored(in_dsps).reshape(rows * beats, -1), dsp.w_bits))
        if in_luts.size:
            columns.append(to_bits(self.lut.stored(in_luts).reshape(rows * beats, -1), self.lut.w_bits))
        return np.hstack(columns), excess

    def dot_parameters(self, f: Folding, tile: Tile) -> dict[str, Any]:
        """Those of gw_dots."""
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

    def emit(self, f: Folding, tile: Tile, module: Module, source: Link, sums: str) -> str:
        terms, beats, rows = tile
        weights = self._folded(f.groups, f.pe, f.taps_y, f.taps_x, f.simd).reshape(rows, beats, -1, terms)
        weight_table, excess = self.encode(f, weights)
        bias_table = to_bits(self.layer.bias.reshape(rows, -1) - excess.sum(axis=1), self.sum_bits)
        parameters = self.dot_parameters(f, tile) | {
            "PIXELS": f.pixels, "STEPS": beats, "ROWS": rows, "BLOCK": f.weights == "block",
            "WEIGHTS_BASE": module.tables.place(weight_table), "BIASES_BASE": module.tables.place(bias_table),
            "WEIGHTS": weight_table, "BIASES": bias_table,
        }  # fmt: skip
        if f.weights == "block" and (bits := self.fabric.rom_slice(*weight_table.shape[::-1])):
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
        weights, bias = (
            layer.weights.reshape(groups, len(layer.bias) // groups, -1),
            layer.bias.reshape(groups, -1),
        )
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
        constants = self.excess * (0 if self.layer.activation else -1)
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
        usable = self.fabric.dsp_chain > 1
        most = len(dsp_candidates(self._graph)) // _ADDERS_PER_DSP * usable
        return sorted({most * share // (2 * _DSP_SHARES) for share in range(2 * _DSP_SHARES + 1)})

    def choices(self, f: Folding, tile: Tile) -> list[dict[str, Any]]:
        return [{"dsp_adders": count} for count in self._dsp_counts]

    def latency(self, f: Folding, tile: Tile) -> int:
        # Block RAM answers too late in the cycle for adders to follow, so a register comes between.
        return self._matrix(f.dsp_adders)[0].latency + (f.buffer == "block")

    def cost(self, f: Folding, tile: Tile) -> Cost:
        register = Cost(ff=self._high.size * self.x_bits * (f.buffer == "block"))
        return self._copies(f) * (self._matrix(f.dsp_adders)[1] + register)

    def emit(self, f: Folding, tile: Tile, module: Module, source: Link, sums: str) -> str:
        name, matrix = f"{module.name}_sums", self._matrix(f.dsp_adders)[0]
        module.helpers[name] = matrix.text(name, self.x_bits)
        module.uses |= {"gw_dsp_add"} if f.dsp_adders else set()
        x = delayed(module, source.data, self.latency(f, tile) - matrix.latency, source.width)
        x_width, width = self._high.size * self.x_bits, len(self._bias) * self.sum_bits
        ports = {"clk": "clk", "x_i": f"{x}[i*{x_width}+:{x_width}]", "sum_o": f"{sums}[i*{width}+:{width}]"}
        module.instance(name, {}, ports, self._copies(f))
        return delayed(module, admitted(source), self.latency(f, tile))


Sums = TableSums | ConstantSums
