"""The contents and addresses of a layer's tables: the stored format of reloadable designs.

The kernels fill their tables through these layouts, and a reloadable build saves them, so new weights need
nothing of the kernels that built it. Hardware in the field depends on every bit here. To change a table, add
a field whose default means the old form.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.exact import repeat
from gatewright.frontend.network import Activation, Ints, MatVec, Network
from gatewright.hdl.module import Bits, to_bits
from gatewright.hdl.weights import DspEncoding, LutEncoding
from gatewright.records import Record

FIXED = -1
"""The address of a table that cannot be written."""
_WORD_BITS = 32


@dataclass(frozen=True)
class DotsLayout:
    """A row of gw_dots's weights: those of the first `dsp_outputs` lanes for DSPs, then the rest for LUTs."""

    lut: LutEncoding
    dsp: DspEncoding | None = None
    dsp_outputs: int = 0

    def encode(self, weights: Ints) -> tuple[Bits, Ints]:
        """[row, beat, lane, term] as a table [row and beat, bit], and the sums' excess [row, beat, lane]."""
        rows, beats, lanes, terms = weights.shape
        in_dsps, in_luts = weights[:, :, : self.dsp_outputs], weights[:, :, self.dsp_outputs :]
        excess, columns = np.empty((rows, beats, lanes), np.int64), []
        excess[..., self.dsp_outputs :] = self.lut.excess(in_luts).sum(axis=3)
        if self.dsp:
            excess[..., : self.dsp_outputs] = self.dsp.excess(terms)
            columns.append(to_bits(self.dsp.stored(in_dsps).reshape(rows * beats, -1), self.dsp.w_bits))
        if in_luts.size:
            columns.append(to_bits(self.lut.stored(in_luts).reshape(rows * beats, -1), self.lut.w_bits))
        return np.hstack(columns), excess


class Together(NamedTuple):
    """How much of a layer's weights one beat uses, as in `Folding`."""

    groups: int
    pe: int
    taps_y: int
    taps_x: int
    simd: int

    def fold(self, layer: MatVec) -> Ints:
        """The weights as [row, beat, lane, term]. A row makes `groups * pe` outputs."""
        w = layer.window
        sizes = (w.groups, len(layer.weights) // w.groups, *w.kernel, w.group_channels)
        split = [n for size, each in zip(sizes, self, strict=True) for n in (size // each, each)]
        steps_first = layer.weights.reshape(split).transpose(0, 2, 4, 6, 8, 1, 3, 5, 7, 9)
        lanes, terms = self.groups * self.pe, self.taps_y * self.taps_x * self.simd
        return steps_first.reshape(len(layer.weights) // lanes, -1, lanes, terms)


@dataclass(frozen=True)
class MatrixLayout:
    """The tables of a gw_matvec."""

    together: Together
    dots: DotsLayout
    sum_bits: int
    weights_base: int = FIXED
    biases_base: int = FIXED

    def tables(self, layer: MatVec) -> tuple[Bits, Bits]:
        """The weights, and the biases less the excess of the products."""
        weights, excess = self.dots.encode(self.together.fold(layer))
        return weights, to_bits(layer.bias.reshape(len(excess), -1) - excess.sum(axis=1), self.sum_bits)

    def writes(self, layer: MatVec) -> list[Ints]:
        weights, biases = self.tables(layer)
        return [_writes(weights, self.weights_base), _writes(biases, self.biases_base)]


def padded_thresholds(activation: Activation, x_high: Ints, y_bits: int) -> Ints:
    """[channel, 2**y_bits - 1]. The spare thresholds are never reached or, in a falling channel, always."""
    x_high = repeat(x_high, len(activation.thresholds))[:, None]
    spare = 2**y_bits - 1 - activation.top
    rising = np.hstack([activation.thresholds, np.repeat(x_high + 1, spare, axis=1)])
    padded = np.where(
        activation.falling[:, None], np.pad(activation.thresholds, ((0, 0), (spare, 0))), rising
    )
    # One value for every threshold that is never reached lets more channels be the same.
    return np.where(padded > x_high, x_high.max() + 1, padded)


def search_steps(thresholds: Ints) -> list[Ints]:
    """For each step of a binary search, the thresholds that it may try, as [row, lane, bits found so far]."""
    y_bits = thresholds.shape[2].bit_length()
    return [thresholds[:, :, 2 ** (left - 1) - 1 :: 2**left] for left in range(y_bits, 0, -1)]


@dataclass(frozen=True)
class ThresholdLayout:
    """The tables of a gw_threshold."""

    rows: int
    lanes: int
    x_bits: int
    y_bits: int
    thresholds_base: int = FIXED
    stride: int = 0
    falling_base: int = FIXED

    def tables(self, thresholds: Ints, falling: NDArray[np.bool_]) -> tuple[list[Bits], Bits]:
        """From arrays by channel: a table for each lane and step of the search, and one of the directions."""
        count = self.rows * self.lanes
        steps = search_steps(repeat(thresholds, count).reshape(self.rows, self.lanes, -1))
        columns = (step[:, lane].reshape(-1, 1) for lane in range(self.lanes) for step in steps)
        directions = repeat(falling, count).reshape(self.rows, self.lanes).astype(np.uint8)
        return [to_bits(column, self.x_bits) for column in columns], directions

    def writes(self, activation: Activation, x_high: Ints) -> list[Ints]:
        steps, falling = self.tables(padded_thresholds(activation, x_high, self.y_bits), activation.falling)
        writes = [_writes(table, self.thresholds_base + n * self.stride) for n, table in enumerate(steps)]
        return [*writes, _writes(falling, self.falling_base)]


class Layout(Record):
    """The writable tables of a design, by layer."""

    matrices: dict[str, MatrixLayout] = {}
    thresholds: dict[str, ThresholdLayout] = {}

    def writes(self, network: Network) -> Ints:
        """[write, (byte address, word)] that load the network's weights and thresholds."""
        writes = [np.empty((0, 2), np.int64)]
        for layer in (layer for layer in network.layers if isinstance(layer, MatVec)):
            if layer.name in self.matrices:
                writes += self.matrices[layer.name].writes(layer)
            if layer.activation:
                writes += self.thresholds[layer.name].writes(layer.activation, layer.sum_high)
        return np.vstack(writes)


@dataclass
class AddressMap:
    """Gives the tables of a design that is being built their addresses, in 32-bit words."""

    writable: bool = False
    words: int = 0
    layout: Layout = field(default_factory=Layout)

    def place_matrix(self, layer: str, layout: MatrixLayout, weights: Bits, biases: Bits) -> MatrixLayout:
        if self.writable:
            weights_base, biases_base = self._reserve(_span(weights)), self._reserve(_span(biases))
            layout = self.layout.matrices[layer] = replace(
                layout, weights_base=weights_base, biases_base=biases_base
            )
        return layout

    def place_thresholds(
        self, layer: str, layout: ThresholdLayout, steps: list[Bits], falling: Bits
    ) -> ThresholdLayout:
        if self.writable:
            stride = max(map(_span, steps))
            base, falling_base = self._reserve(stride, len(steps)), self._reserve(_span(falling))
            layout = self.layout.thresholds[layer] = replace(
                layout, thresholds_base=base, stride=stride, falling_base=falling_base
            )
        return layout

    def _reserve(self, span: int, count: int = 1) -> int:
        base = math.ceil(self.words / span) * span
        self.words = base + span * count
        return base


def _row_bits(table: Bits) -> int:
    return max(1, len(table) - 1).bit_length()


def _span(table: Bits) -> int:
    """The power of two of words that holds a table [row, bit]."""
    return 1 << (_row_bits(table) + ((table.shape[1] - 1) // _WORD_BITS).bit_length())


def _writes(table: Bits, base: int) -> Ints:
    """As gw_table decodes them: the row is in an address's low bits, and the row's word above it."""
    padded = np.pad(table, ((0, 0), (0, -table.shape[1] % _WORD_BITS)))
    words = np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view("<u4")
    rows, chunks = np.indices(words.shape)
    addresses = base + (chunks << _row_bits(table)) + rows
    return np.stack([4 * addresses.ravel(), words.ravel()], axis=1)
