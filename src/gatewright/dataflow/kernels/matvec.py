"""Convolutions and dense layers: sums from tables of weights or from constant ones, then the activation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np

from gatewright.dataflow.kernels.activation import ActivationBank
from gatewright.dataflow.kernels.base import Folding, delayed
from gatewright.dataflow.kernels.sliding import SlidingKernel
from gatewright.dataflow.kernels.sparsity import find_sparsity
from gatewright.dataflow.kernels.sums import ConstantSums, Sums, TableSums, Tile
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.exact import divisors
from gatewright.frontend.network import MatVec, Network, Window
from gatewright.frontend.value import highest
from gatewright.hdl.module import CLOCKED, Link
from gatewright.targets.fabric import Cost, Fabric


def taps_inside(w: Window) -> int:
    """Over all positions, the kernel's taps that lie in the map and not in its padding."""
    total = 1
    for axis, (size, count) in enumerate([(w.height, w.out_height), (w.width, w.out_width)]):
        starts = np.arange(count)[:, None] * w.stride[axis] - w.pads[axis]
        taps = starts + np.arange(w.kernel[axis]) * w.dilation[axis]
        total *= int(np.count_nonzero((taps >= 0) & (taps < size)))
    return total


class MatVecKernel(SlidingKernel):
    kind = "matrix"

    def __init__(self, layer: MatVec, network: Network, fabric: Fabric) -> None:
        super().__init__(layer, network, fabric)
        source, output = self.sources[0], self.output
        self.layer, self.window, self.writable = layer, layer.window, network.reloadable
        self.outputs = len(layer.weights) // layer.window.groups
        self.sparsity = None if self.writable else find_sparsity(layer)
        span, kept = self.sparsity or (1, 1)
        self.pruned = 1 - kept / span
        self.macs = len(layer.weights) * self.window.group_channels * taps_inside(self.window) // span * kept
        self.bank = None
        if layer.activation:
            self.bank = ActivationBank(layer.activation, layer.sum_high, output.bits, self.writable, fabric)
        high = np.maximum(highest(source, self.window.channels), self.window.pad_value)
        sum_bits = self.bank.x_bits if self.bank else output.bits
        self.tables = TableSums(layer, high, source.bits, sum_bits, self.writable, fabric)
        self._constant = ConstantSums(layer, high, source.bits, sum_bits, fabric)

    @property
    def thresholds_by_position(self) -> bool:
        """Whether the activation differs from pixel to pixel, and not only by channel."""
        return self.bank is not None and len(self.layer.bias) % len(self.bank.thresholds) != 0

    @cached_property
    def _constant_bank(self) -> ActivationBank | None:
        return self.bank and self.bank.shifted(self._constant.excess, self._constant.sum_bits)

    def _sums(self, f: Folding) -> Sums:
        return self._constant if f.arithmetic == "constant" else self.tables

    def _activation(self, f: Folding) -> ActivationBank | None:
        return self._constant_bank if f.arithmetic == "constant" else self.bank

    def _tile(self, f: Folding) -> Tile:
        return Tile(self.terms(f), self.beats(f), self.rows(f))

    def shapes(self) -> Iterator[Folding]:
        for shape in super().shapes():
            # Pixels share one row of thresholds.
            if self.thresholds_by_position and shape.pixels > 1:
                continue
            yield shape
            if not self.writable and self.beats(shape) == 1 and self._constant.allows(shape):
                yield shape._replace(arithmetic="constant")

    def promising(self, shape: Folding, period: float, budget: Cost) -> bool:
        return self._sums(shape).promising(shape, self._tile(shape), self.cycles(shape) / period, budget)

    def variants(self, shape: Folding) -> Iterator[Folding]:
        bank, choices = self._activation(shape), self._sums(shape).choices(shape, self._tile(shape))
        for turns in self._turns(shape):
            styles = bank.styles(shape.groups * shape.pe // turns) if bank else [shape.activation]
            for base, choice, style in product(super().variants(shape), choices, styles):
                yield base._replace(**choice, activation=style, turns=turns)

    def _turns(self, shape: Folding) -> list[int]:
        """Each output has an activation of its own, or as many share one as a result has beats."""
        if not (self.bank and self.fabric.shares_activations):
            return [1]
        return sorted({1, max(n for n in divisors(shape.groups * shape.pe) if n <= self.beats(shape))})

    def latency(self, f: Folding) -> int:
        latency, bank = self._sums(f).latency(f, self._tile(f)), self._activation(f)
        if f.turns > 1:
            latency += f.turns
        return latency + bank.latency(_activation_lanes(f), f.activation) if bank else latency

    def pipeline_cost(self, f: Folding) -> Cost:
        total, bank = self._sums(f).cost(f, self._tile(f)), self._activation(f)
        if bank is None:
            return total
        if f.turns > 1:
            sum_bits = f.pixels * f.groups * f.pe * bank.x_bits
            total += Cost(sum_bits * (1 - 1 / f.turns) + f.turns, sum_bits + f.turns)
        return total + f.pixels * bank.cost(_activation_lanes(f), f.activation)

    def emit_pipeline(self, f: Folding, module: LayerModule, source: Link) -> tuple[str, str]:
        sums = module.signal("sums", f.pixels * f.groups * f.pe * self._sums(f).sum_bits)
        valid, bank = self._sums(f).emit(f, self._tile(f), module, source, sums), self._activation(f)
        if bank is None:
            return valid, sums
        lanes = _activation_lanes(f)
        if f.turns > 1:
            ports = CLOCKED | {"valid_i": valid, "data_i": sums}
            valid, sums = module.signal("turn_valid"), module.signal("turn", f.pixels * lanes * bank.x_bits)
            parameters = {"PIXELS": f.pixels, "TURNS": f.turns, "WIDTH": lanes * bank.x_bits}
            module.instance("gw_turns", parameters, ports | {"valid_o": valid, "data_o": sums})
        codes = bank.emit(module, lanes, f.pixels, f.activation, valid, sums)
        return delayed(module, valid, bank.latency(lanes, f.activation)), codes


def _activation_lanes(f: Folding) -> int:
    return f.groups * f.pe // f.turns
