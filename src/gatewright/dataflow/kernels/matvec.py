"""Convolutions and dense layers: dot products from tables or from constant weights, then the activation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import product

import numpy as np

from gatewright.dataflow.fabric import Cost, Fabric, ceil_div, cost
from gatewright.dataflow.kernels.activation import ActivationBank
from gatewright.dataflow.kernels.base import Folding, admitted, delayed
from gatewright.dataflow.kernels.constant_matrix import ConstantMatrix
from gatewright.dataflow.kernels.dots import DspDot, LutDot, tree_levels_per_cycle
from gatewright.dataflow.kernels.sliding import SlidingKernel
from gatewright.dataflow.verilog import CLOCKED, Link, Module, to_bits
from gatewright.frontend.exact import aligned
from gatewright.frontend.network import Ints, MatVec, Network

MAX_CONSTANT_WEIGHTS = 8192
"""Non-zero weights in one group. The search for shared adders grows faster than their number."""
_SMALL_WEIGHTS = 256
_MOST_DSP_LANES = 8
_DSP_SHARES = 4


class MatVecKernel(SlidingKernel):
    kind = "matrix"

    def __init__(self, layer: MatVec, network: Network, fabric: Fabric) -> None:
        source, output = network.tensors[layer.inputs[0]], network.tensors[layer.name]
        super().__init__(layer.name, layer.inputs, [source], output, fabric)
        self.layer, self.window, self.writable = layer, layer.window, network.reloadable
        self.outputs = len(layer.weights) // layer.window.groups
        self.activation = layer.activation and ActivationBank(
            layer.activation, layer.sum_high, output.bits, network.reloadable, fabric
        )
        self.sum_bits = self.activation.x_bits if self.activation else output.bits
        self.lut = LutDot.of(source.bits, layer.weight_range, layer.bipolar, self.sum_bits, fabric)
        channels = aligned(source.high, multiple_of=self.window.channels)[0].reshape(-1, self.window.channels)
        self._high = np.maximum(channels.max(axis=0), self.window.pad_value)
        packings = (
            DspDot.packing(
                lanes, source.bits, int(self._high.max()), layer.weight_range, self.sum_bits, fabric
            )
            for lanes in range(1, _MOST_DSP_LANES + 1)
        )
        self.dsp = {packing.lanes: packing for packing in packings if packing}
        self.small = layer.weights.size <= _SMALL_WEIGHTS
        self._matrix_cost = cache(self._uncached_matrix_cost)

    @cached_property
    def _groups(self) -> tuple[Ints, Ints, Ints]:
        """Weights [group, output, term], the inputs' highs and the biases; of one group if all are alike."""
        groups = self.window.groups
        weights, bias = (
            self.layer.weights.reshape(groups, self.outputs, -1),
            self.layer.bias.reshape(groups, -1),
        )
        high = np.tile(self._high.reshape(groups, -1), weights.shape[2] // self.window.group_channels)
        if (weights == weights[0]).all() and (bias == bias[0]).all():
            return weights[:1], high.max(axis=0, keepdims=True), bias[:1]
        return weights, high, bias

    @cached_property
    def constant(self) -> ConstantMatrix:
        return ConstantMatrix(*self._groups, self.sources[0].bits, self.sum_bits, self.fabric)

    @cached_property
    def _constant_cost(self) -> Cost:
        return self.constant.cost()

    def shapes(self) -> Iterator[Folding]:
        weights = self._groups[0]
        specialise = (
            not self.writable and np.count_nonzero(weights, axis=(1, 2)).max() <= MAX_CONSTANT_WEIGHTS
        )
        by_position = self.activation and len(self.layer.bias) % len(self.activation.thresholds)
        for shape in super().shapes():
            if by_position and shape.pixels > 1:
                continue
            yield shape
            unrolled = self.beats(shape) == 1 and shape.pe == self.outputs
            if specialise and unrolled and len(weights) in (1, shape.groups):
                yield shape._replace(arithmetic="constant")

    def variants(self, shape: Folding) -> Iterator[Folding]:
        lanes, tables = shape.groups * shape.pe, shape.arithmetic == "tables"
        splits = [(0, 1)]
        packings = [n for n in self.dsp if n <= shape.pe and (shape.groups == 1 or shape.pe % n == 0)]
        for dsp_lanes in packings[-2:] if tables else []:
            units = ceil_div(lanes, dsp_lanes)
            counts = {
                units - 1,
                *(ceil_div(units * share, _DSP_SHARES) for share in range(1, _DSP_SHARES + 1)),
            }
            splits += [(min(lanes, count * dsp_lanes), dsp_lanes) for count in sorted(counts) if count]
        memories = ["lut", "block"] if tables and self.rows(shape) * self.beats(shape) > 2 else ["lut"]
        styles = self.activation.styles(lanes) if self.activation else [shape.activation]
        for base, (dsp_outputs, dsp_lanes), memory, style in product(
            super().variants(shape), splits, memories, styles
        ):
            yield base._replace(
                dsp_outputs=dsp_outputs, dsp_lanes=dsp_lanes, weights=memory, activation=style
            )  # type: ignore[arg-type]

    def latency(self, f: Folding) -> int:
        sums = self.constant.latency if f.arithmetic == "constant" else self._dot_latency(f) + 2
        return sums + (self.activation.latency(f.activation) if self.activation else 0)

    def pipeline_cost(self, f: Folding) -> Cost:
        total = self._matrix_cost(f._replace(in_pixels=1, buffer="lut", activation="thresholds"))
        return (
            total + f.pixels * self.activation.cost(f.groups * f.pe, f.activation)
            if self.activation
            else total
        )

    def emit_pipeline(self, f: Folding, module: Module, source: Link) -> tuple[str, str]:
        sums = module.signal("sums", f.pixels * f.groups * f.pe * self.sum_bits)
        valid = (self._emit_constant if f.arithmetic == "constant" else self._emit_tables)(
            f, module, source, sums
        )
        if not self.activation:
            return valid, sums
        codes = self.activation.emit(module, f.groups * f.pe, f.pixels, f.activation, valid, sums)
        return delayed(module, valid, self.activation.latency(f.activation)), codes

    def _dot_latency(self, f: Folding) -> int:
        in_dsps = self.dsp[f.dsp_lanes].latency(self.terms(f)) if f.dsp_outputs else 0
        return max(in_dsps, self.lut.latency(self.terms(f)) if f.dsp_outputs < f.groups * f.pe else 0)

    def _uncached_matrix_cost(self, f: Folding) -> Cost:
        if f.arithmetic == "constant":
            return f.pixels * f.groups // len(self._groups[0]) * self._constant_cost
        fabric, terms, lanes, rows, beats = (
            self.fabric,
            self.terms(f),
            f.groups * f.pe,
            self.rows(f),
            self.beats(f),
        )
        in_luts = lanes - f.dsp_outputs
        padding = self._dot_latency(f) - self.lut.latency(terms)
        pixel = in_luts * (
            self.lut.cost(terms) + cost(self.sum_bits * (padding > 2), self.sum_bits * min(padding, 2))
        )
        width = in_luts * terms * self.lut.w_bits
        if f.dsp_outputs:
            pixel += self.dsp[f.dsp_lanes].cost(terms, f.dsp_outputs)
            width += f.dsp_outputs * terms * self.dsp[f.dsp_lanes].w_bits
        pixel += cost(
            lanes * self.sum_bits * (fabric.adder + fabric.row * (beats > 1) / 2), lanes * self.sum_bits
        )
        pixel += cost(ff=f.groups * terms * self.sources[0].bits)
        if self.writable:
            chunks = [(32, width // 32), (width % 32, 1)]
            tables = sum(
                n * fabric.ram(bits, rows * beats, f.weights == "block") + n * cost(4)
                for bits, n in chunks
                if bits
            )
            tables += fabric.ram(lanes * self.sum_bits, rows, False)
        else:
            varied = self.layer.weight_range[0] < self.layer.weight_range[1]
            tables = varied * fabric.rom(width, rows * beats, f.weights == "block")
            tables += fabric.rom(lanes * self.sum_bits * (varied or np.ptp(self.layer.bias) > 0), rows, False)
        return (
            f.pixels * pixel
            + tables
            + fabric.counter(rows * beats)
            + fabric.counter(rows)
            + fabric.counter(beats)
        )

    def _emit_constant(self, f: Folding, module: Module, source: Link, sums: str) -> str:
        name, copies = f"{module.name}_sums", f.pixels * f.groups // len(self._groups[0])
        module.helpers[name] = self.constant.text(name)
        x_width, width = source.width // copies, len(self.constant.outputs) * self.sum_bits
        ports = {
            "clk": "clk",
            "x_i": f"{source.data}[i*{x_width}+:{x_width}]",
            "sum_o": f"{sums}[i*{width}+:{width}]",
        }
        module.instance(name, {}, ports, copies)
        return delayed(module, admitted(source), self.constant.latency)

    def _emit_tables(self, f: Folding, module: Module, source: Link, sums: str) -> str:
        w, rows, beats, terms = self.window, self.rows(f), self.beats(f), self.terms(f)
        folds = zip(
            (w.groups, self.outputs, *w.kernel, w.group_channels),
            (f.groups, f.pe, f.taps_y, f.taps_x, f.simd),
            strict=True,
        )
        split = self.layer.weights.reshape(
            [n for size, together in folds for n in (size // together, together)]
        )
        weights = split.transpose(0, 2, 4, 6, 8, 1, 3, 5, 7, 9).reshape(rows, beats, -1, terms)
        in_dsps, in_luts = weights[:, :, : f.dsp_outputs], weights[:, :, f.dsp_outputs :]
        biases = self.layer.bias.reshape(rows, -1).copy()
        biases[:, f.dsp_outputs :] -= self.lut.excess(in_luts).sum(axis=(1, 3))
        columns, packing = [], {"DSP_OUTPUTS": f.dsp_outputs, "DSP_LANES": f.dsp_lanes}
        if f.dsp_outputs:
            dsp = self.dsp[f.dsp_lanes]
            biases[:, : f.dsp_outputs] -= beats * dsp.excess(terms)
            columns.append(to_bits(dsp.stored(in_dsps).reshape(rows * beats, -1), dsp.w_bits))
            packing |= {
                "DSP_W_BITS": dsp.w_bits, "DSP_PITCH": dsp.pitch, "DSP_CHAIN": dsp.chain,
                "DSP_OFFSET": dsp.offset, "DSP_HIGHEST": dsp.highest,
            }  # fmt: skip
        if in_luts.size:
            columns.append(to_bits(self.lut.stored(in_luts).reshape(rows * beats, -1), self.lut.w_bits))
        weight_table, bias_table = np.hstack(columns), to_bits(biases, self.sum_bits)
        parameters = {
            "PIXELS": f.pixels, "GROUPS": f.groups, "OUTPUTS": f.pe, "TERMS": terms, "STEPS": beats, "ROWS": rows,
            "X_BITS": source.bits, "W_BITS": self.lut.w_bits, "SUM_BITS": self.sum_bits, "UNIT_TOP": self.lut.unit_top,
            "CHAIN_ROWS": self.fabric.adders_per_cycle, "LEVELS_PER_CYCLE": tree_levels_per_cycle(self.fabric),
            "DOT_LATENCY": self._dot_latency(f), **packing, "BLOCK": f.weights == "block",
            "WEIGHTS_BASE": module.tables.place(weight_table), "BIASES_BASE": module.tables.place(bias_table),
            "WEIGHTS": weight_table, "BIASES": bias_table,
        }  # fmt: skip
        valid = module.signal("sums_valid")
        ports = {
            "load_i": module.load,
            "valid_i": admitted(source),
            "x_i": source.data,
            "valid_o": valid,
            "sum_o": sums,
        }
        module.instance("gw_matvec", parameters, CLOCKED | ports)
        return valid
