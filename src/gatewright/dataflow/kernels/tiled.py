"""The tiled core, which holds whole frames so that each tile of weights is needed once for a batch.

That lets weights stream from DRAM. It also skips taps in the padding and, as the sparse core, pruned weights.
This file is its foldings, timing and cost; tiled_rtl.py writes it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

from gatewright.dataflow import dram
from gatewright.dataflow.kernels.base import Folding, Kernel, Pace, Traffic
from gatewright.dataflow.kernels.matvec import MatVecKernel, taps_inside
from gatewright.dataflow.kernels.sliding import MAX_LANES
from gatewright.dataflow.kernels.sparsity import is_dense
from gatewright.dataflow.kernels.sums import Tile
from gatewright.frontend.exact import divisors
from gatewright.frontend.network import Window
from gatewright.targets.fabric import Cost, ceil_div

_HAND_OVER_CYCLES = 24
"""A batch's buffers are free again only once it has crossed the pipeline, which takes about this long."""
_TILE_HAND_OVER_CYCLES = 4
_MEMORIES: tuple[Literal["lut", "block"], ...] = ("lut", "block")
_CONTROL_LUTS_PER_ADDRESS_BIT = 12


class Tiling(NamedTuple):
    """The sizes that follow from a folding."""

    batch: int
    tiles: int
    tap_steps: int
    """Rows of weights for each tap of the kernel."""
    steps: int
    """Rows of weights in a tile."""
    word: int
    """Inputs in a word of the input buffer."""
    index_bits: int
    """In a row of weights, as are the next two."""
    correction_bits: int
    width: int


class TiledCore(Kernel):
    kind = "matrix"

    def __init__(self, matrix: MatVecKernel, streaming: dram.Streaming) -> None:
        super().__init__(matrix.name, matrix.inputs, matrix.sources, matrix.output, matrix.fabric)
        self.layer, self.tables, self.bank = matrix.layer, matrix.tables, matrix.bank
        self.streaming, self.sparsity, self.dense = streaming, matrix.sparsity, is_dense(matrix.layer)
        self.outputs, self._thresholds_by_position = matrix.outputs, matrix.thresholds_by_position
        self.window = Window(1, 1, self.sources[0].size, 1) if self.dense else matrix.window
        self._taps = taps_inside(self.window)
        self.skips = self._taps < self.window.positions * math.prod(self.window.kernel)
        self.tiling = cache(self._tiling)

    @property
    def _is_possible(self) -> bool:
        w = self.window
        # Pools and additions have one output in a group, and weights too few to stream.
        return (
            (w.groups == 1 or self.outputs > 1)
            and w.dilation == (1, 1)
            and all(pad < w.kernel[axis % 2] for axis, pad in enumerate(w.pads))
            and not self._thresholds_by_position
        )

    def shapes(self) -> Iterator[Folding]:
        if not self._is_possible:
            return
        streamed = self.streaming.layers != "none"
        # Streaming zeros can pay only where selecting inputs would take a buffer for each multiplier.
        unpruned = streamed and (not self.sparsity or self.sparsity.scattered)
        whole = divisors(self.window.group_channels) if unpruned else ()
        for pe in divisors(self.outputs):
            shapes = [Folding(pe=pe, simd=simd, core="tiled", source="dram") for simd in whole]
            for simd in self._sparse_terms():
                shapes.append(Folding(pe=pe, simd=simd, core="sparse"))
                if streamed:
                    shapes.append(Folding(pe=pe, simd=simd, core="sparse", source="dram"))
            yield from (shape for shape in shapes if pe * shape.simd <= MAX_LANES)

    def _sparse_terms(self) -> set[int]:
        """A step takes a share of one block's weights, or those of several whole blocks."""
        if not self.sparsity:
            return set()
        span, kept = self.sparsity
        blocks = () if self.sparsity.scattered else divisors(self.window.channels // span)
        return {*divisors(kept), *(kept * count for count in blocks)}

    def _tiling(self, f: Folding) -> Tiling:
        terms, word, index_bits = self.window.group_channels, f.simd, 0
        if f.core == "sparse" and self.sparsity:
            span, kept = self.sparsity
            terms, index_bits = terms // span * kept, f.pe * f.simd * self.sparsity.index_bits
            word = 1 if self.sparsity.scattered else ceil_div(f.simd, kept) * span
        correction_bits = f.pe * self.tables.sum_bits if self.skips else 0
        return Tiling(
            self.streaming.batch if self.dense and f.source == "dram" else 1,
            len(self.layer.bias) // f.pe,
            terms // f.simd,
            terms // f.simd * math.prod(self.window.kernel),
            word,
            index_bits,
            correction_bits,
            self.tables.width(f.simd, f.pe, f.dsp_outputs, f.dsp_lanes) + index_bits + correction_bits,
        )

    def dots(self, f: Folding) -> tuple[Folding, Tile]:
        """The folding as TableSums sees it. Sparse outputs each have inputs of their own, like groups."""
        tiling = self.tiling(f)
        tile = Tile(f.simd, tiling.steps, tiling.tiles)
        return (f._replace(groups=f.pe, pe=1), tile) if f.core == "sparse" else (f, tile)

    def promising(self, shape: Folding, period: float, budget: Cost) -> bool:
        return self.tables.promising(*self.dots(shape), 1, budget)

    def variants(self, shape: Folding) -> Iterator[Folding]:
        choices = self.tables.choices(*self.dots(shape))
        styles = self.bank.styles(shape.pe, deep=True) if self.bank else [shape.activation]
        for choice, style, buffer, results in product(choices, styles, _MEMORIES, _MEMORIES):
            yield shape._replace(**choice, activation=style, buffer=buffer, results=results)

    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        return [self.tiling(folding).word], folding.pe

    def steps(self, folding: Folding) -> int:
        tiling = self.tiling(folding)
        return tiling.tiles * self._taps * tiling.tap_steps

    def cycles(self, folding: Folding) -> int:
        tiling = self.tiling(folding)
        tile = work = float(tiling.batch * self._taps * tiling.tap_steps)
        if folding.source == "dram":
            fill = dram.packing_for(tiling.width).cycles(tiling.steps)
            tile = max(work, fill, (work + fill + _TILE_HAND_OVER_CYCLES) / 2)
        busy = max(tiling.tiles * tile, tiling.batch * super().cycles(folding))
        return math.ceil((busy + _HAND_OVER_CYCLES) / tiling.batch)

    def batch(self, folding: Folding) -> int:
        return self.tiling(folding).batch

    def traffic(self, folding: Folding) -> Traffic:
        if folding.source != "dram":
            return Traffic()
        tiling = self.tiling(folding)
        words = dram.packing_for(tiling.width).words(tiling.tiles * tiling.steps)
        return Traffic(words * dram.WORD_BYTES / tiling.batch, self.streaming.cycles(words) / tiling.batch)

    def delay(self, folding: Folding, period: float) -> float:
        """A batch gathers, and then its work may be spread over as long again while others use the DRAM."""
        batch = self.tiling(folding).batch * period
        return batch + (batch if folding.source == "dram" else self.cycles(folding)) + _HAND_OVER_CYCLES

    def pace(self, folding: Folding) -> Pace:
        """Nothing starts before the whole batch is in, and nothing leaves before its last tile."""
        batch = self.tiling(folding).batch
        each = max(self.cycles(folding), self.traffic(folding).cycles)
        return Pace(1, self.output.size // folding.pe, (2 * batch - 1) * each)

    def biases_in_block(self, f: Folding) -> bool:
        return self.fabric.cheaper_in_block(*(self._bias_cost(f, block) for block in (False, True)))

    def _bias_cost(self, f: Folding, block: bool) -> Cost:
        return self.fabric.rom(f.pe * self.tables.sum_bits, self.tiling(f).tiles, block)

    def input_depth(self, f: Folding) -> int:
        return 2 * self.tiling(f).batch * self.sources[0].size // self.tiling(f).word

    def cost(self, folding: Folding) -> Cost:
        f, fabric, tiling, bits = folding, self.fabric, self.tiling(folding), self.sources[0].bits
        total = self.tables.pixel_cost(*self.dots(f)) + self._bias_cost(f, self.biases_in_block(f))
        total += Cost(2 * tiling.correction_bits, tiling.width + tiling.correction_bits)
        if f.source == "dram":
            gather, split = dram.packing_for(tiling.width)
            total += fabric.ram(tiling.width, 2 * tiling.steps, f.weights == "block") + dram.stream_cost(
                fabric
            )
            total += fabric.multiplexer(tiling.width, split) + Cost(40, gather * dram.WORD_BITS + 40)
        else:
            total += fabric.rom(tiling.width, tiling.tiles * tiling.steps, f.weights == "block")
        inputs = fabric.ram(tiling.word * bits, self.input_depth(f), f.buffer == "block")
        if f.core == "sparse" and self.sparsity:
            if self.sparsity.scattered:
                inputs = f.pe * f.simd * (inputs + fabric.counter(self.input_depth(f)))
            else:
                inputs += f.pe * f.simd * Cost(bits * ceil_div(self.sparsity.span, fabric.lut_inputs - 2))
        output_depth = 2 * tiling.batch * self.output.size // f.pe
        total += inputs + fabric.ram(f.pe * self.output.bits, output_depth, f.results == "block")
        address_bits = (self.input_depth(f) * tiling.steps * output_depth).bit_length()
        total += Cost(_CONTROL_LUTS_PER_ADDRESS_BIT * address_bits, 5 * address_bits)
        return total + self.bank.cost(f.pe, f.activation) if self.bank else total
