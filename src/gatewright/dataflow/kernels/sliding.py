"""Kernels that read their input through a sliding window: the window's foldings, timing, memory and RTL."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import groupby, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.dataflow.kernels.base import SHAPE_FIELDS, Folding, LayerKernel, Pace, Results
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.exact import divisors
from gatewright.frontend.network import Window
from gatewright.hdl.module import Link
from gatewright.targets.fabric import Cost, Fabric, ceil_div

MAX_LANES = 2**17
"""Products or comparisons in a cycle; more than any part has room for."""
_WINDOW_CYCLES = 2
"""From a window's last word to its first beat."""
_UNREGISTERED_PADDING_LUTS = 0.8
"""For each bit, where no register follows whose reset could do the padding."""


class SlidingKernel(LayerKernel):
    """A window, then a pipeline that cannot stall, then the queue of its results."""

    window: Window
    outputs = 1
    """The outputs of each group."""

    def shapes(self) -> Iterator[Folding]:
        w = self.window
        within_group = product([1], divisors(self.outputs), divisors(w.group_channels))
        across_groups = product(divisors(w.groups)[1:], [self.outputs], [w.group_channels])
        for (groups, pe, simd), taps_y, taps_x, pixels in product(
            [*within_group, *across_groups], {1, w.kernel[0]}, {1, w.kernel[1]}, divisors(w.out_width)
        ):
            if pixels * groups * pe * simd * taps_y * taps_x > MAX_LANES:
                continue
            choices = [1]
            if groups * simd == w.channels and taps_x == w.kernel[1]:
                advance = w.width if pixels == w.out_width else pixels * w.stride[1]
                choices = [pixels] if w.pointwise else list(divisors(math.gcd(w.width, advance)))
            yield from (Folding(pixels, groups, pe, simd, taps_y, taps_x, in_pixels) for in_pixels in choices)

    def variants(self, shape: Folding) -> Iterable[Folding]:
        return [shape] if self._direct(shape) else [shape, shape._replace(buffer="block")]

    def rows(self, f: Folding) -> int:
        """Results that make up one position."""
        return self.window.groups // f.groups * (self.outputs // f.pe)

    def terms(self, f: Folding) -> int:
        return f.taps_y * f.taps_x * f.simd

    def beats(self, f: Folding) -> int:
        """Beats that make up one result."""
        return math.prod(self.window.kernel) * self.window.group_channels // self.terms(f)

    def steps(self, folding: Folding) -> int:
        return self.window.positions // folding.pixels * self.rows(folding) * self.beats(folding)

    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        f = folding
        return [f.in_pixels * f.groups * f.simd], f.pixels * self._parts(f) * f.groups * f.pe

    def cost(self, folding: Folding) -> Cost:
        total = self.pipeline_cost(folding) + self._results(folding).cost(self.fabric)
        if self._direct(folding):
            return total
        key = (*folding[:SHAPE_FIELDS], folding.buffer)
        if key not in self._window_costs:
            bits, depth = self.sources[0].bits, self._depth(folding)
            self._window_costs[key] = _window_cost(
                self.window, bits, folding, depth, self.outputs, self.fabric
            )
        return total + self._window_costs[key]

    @cached_property
    def _window_costs(self) -> dict[tuple, Cost]:
        return {}

    def delay(self, folding: Folding, period: float) -> float:
        waiting = 0 if self._direct(folding) else _start(_walk_of(self.window, folding), period) + 1
        return waiting + self._results(folding).delay(period / self.steps(folding))

    def pace(self, folding: Folding) -> Pace:
        if self._direct(folding):
            beats = self.output.size // self.out_lanes(folding)
            return Pace(beats, beats, self._results(folding).delay(0))
        jobs = self.window.positions // folding.pixels
        return Pace(jobs, self.steps(folding), _WINDOW_CYCLES + self._results(folding).delay(0))

    def needs(self, folding: Folding) -> NDArray:
        if self._direct(folding):
            return super().needs(folding)
        walk = _walk_of(self.window, folding)
        return walk.needed / walk.words

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        f, w, source = folding, self.window, sources[0]
        if not self._direct(f):
            parameters = {
                "BITS": source.bits, "HEIGHT": w.height, "WIDTH": w.width, "CHANNELS": w.channels,
                "GROUP_CHANNELS": w.group_channels, "OUT_HEIGHT": w.out_height, "OUT_WIDTH": w.out_width,
                "KERNEL_Y": w.kernel[0], "STRIDE_Y": w.stride[0], "DILATION_Y": w.dilation[0],
                "KERNEL_X": w.kernel[1], "STRIDE_X": w.stride[1], "DILATION_X": w.dilation[1],
                "PAD_TOP": w.pads[0], "PAD_LEFT": w.pads[1],
                "PAD_VALUE": f"{source.bits}'d{w.pad_value}", "IN_PIXELS": f.in_pixels, "PIXELS": f.pixels,
                "GROUPS": f.groups, "TAPS_Y": f.taps_y, "TAPS_X": f.taps_x, "SIMD": f.simd,
                "REPEATS": self.outputs // f.pe, "DEPTH": self._depth(f), "BLOCK": f.buffer == "block",
            }  # fmt: skip
            source = module.stage("gw_window", parameters, source, f.pixels * f.groups * self.terms(f))
        return self._results(f).emit(module, source, *self.emit_pipeline(f, module, source))

    @abstractmethod
    def latency(self, f: Folding) -> int:
        """From a result's last beat until it leaves the pipeline."""

    @abstractmethod
    def pipeline_cost(self, f: Folding) -> Cost: ...

    @abstractmethod
    def emit_pipeline(self, f: Folding, module: LayerModule, source: Link) -> tuple[str, str]:
        """Returns the results' valid flag and data."""

    def _parts(self, f: Folding) -> int:
        """The results that are gathered into an output beat, so that it holds whole pixels in order."""
        return self.rows(f) if f.pixels > 1 else 1

    def _results(self, f: Folding) -> Results:
        parts, lanes = self._parts(f), f.groups * f.pe // f.turns
        return Results(
            f.pixels, parts * f.turns, lanes, self.output.bits, parts * self.beats(f), self.latency(f)
        )

    def _direct(self, f: Folding) -> bool:
        """Whether the input already arrives in the order that the pipeline reads."""
        w = self.window
        in_order = (
            w.whole_map and f.groups * f.simd == w.channels and f.taps_y == f.taps_x == f.in_pixels == 1
        )
        return f.pe == self.outputs and (in_order or (w.pointwise and f.in_pixels == f.pixels))

    def _depth(self, f: Folding) -> int:
        return _ring_depth(
            self.window, f.pixels, f.in_pixels, f.groups * f.simd, self.cycles(f) // self.frames
        )


class Walk(NamedTuple):
    """A window's progress through the words of a frame."""

    words: int
    needed: NDArray
    """For each position, the words that must have arrived."""
    freed: NDArray
    """For each position, the words that it and all later ones have no use for."""


def _walk_of(w: Window, f: Folding) -> Walk:
    return _walk(w, f.pixels, f.in_pixels, f.groups * f.simd)


@cache
def _walk(w: Window, pixels: int, in_pixels: int, word_channels: int) -> Walk:
    planes, columns = w.channels // word_channels, w.width // in_pixels
    y = np.arange(w.out_height)[:, None] * w.stride[0] - w.pads[0]
    x = np.arange(0, w.out_width, pixels) * w.stride[1] - w.pads[1]
    last_y = np.clip(y + (w.kernel[0] - 1) * w.dilation[0], 0, w.height - 1)
    last_x = np.clip(
        (x + (pixels - 1) * w.stride[1] + (w.kernel[1] - 1) * w.dilation[1]) // in_pixels, 0, columns - 1
    )
    freed = np.where(
        y < 0, 0, np.minimum(y * columns + np.clip(x // in_pixels, 0, columns), w.height * columns)
    )
    return Walk(
        w.height * columns * planes,
        (last_y * columns + last_x + 1).ravel() * planes,
        freed.ravel() * planes,
    )


def _start(walk: Walk, period: float) -> float:
    """The earliest start at which evenly spread positions never wait for evenly spread input."""
    words, needed, _ = walk
    return float(((needed - 1) / words - np.arange(len(needed)) / len(needed)).max() * period) + 2


@cache
def _ring_depth(w: Window, pixels: int, in_pixels: int, word_channels: int, period: int) -> int:
    """Room for all that is held when input and output are both spread evenly, so that neither waits."""
    words, _, freed = walk = _walk(w, pixels, in_pixels, word_channels)
    ends = _start(walk, period) + np.arange(1, len(freed) + 1) * period / len(freed) + 2
    held = math.ceil((ends * words / period - freed).max()) + 2
    return 1 << (held - 1).bit_length()


def _window_cost(w: Window, bits: int, f: Folding, depth: int, outputs: int, fabric: Fabric) -> Cost:
    """The cost of gw_window: a ring for each word that a beat reads, and the walk that addresses them."""
    skew = -w.pads[1] % f.in_pixels
    read = {skew + p * w.stride[1] + t * w.dilation[1] for p in range(f.pixels) for t in range(f.taps_x)}
    columns = (list(pixels) for _, pixels in groupby(sorted(read), lambda pixel: pixel // f.in_pixels))
    per_column = [pixels[-1] - pixels[0] + 1 for pixels in columns]
    pixel_bits, address_bits = f.groups * f.simd * bits, depth.bit_length() - 1
    rings = sum((fabric.ram(count * pixel_bits, depth, f.buffer == "block") for count in per_column), Cost())
    mask = (
        _UNREGISTERED_PADDING_LUTS
        if f.arithmetic == "constant" and f.buffer == "lut"
        else fabric.luts.padding
    )
    padding = Cost(len(per_column) * 2 + len(read) * pixel_bits * mask) if any(w.pads) else Cost()
    addresses = Cost((len(per_column) - 1 / f.taps_y) * address_bits * fabric.luts.address)
    dimensions = 1 + [w.out_height > 1, w.out_width > f.pixels, any(w.pads)].count(True)
    count_bits = (2 * _walk_of(w, f).words + depth).bit_length() + 1
    loops = (
        w.out_height, w.out_width // f.pixels, w.groups // f.groups, outputs // f.pe,
        w.kernel[0] // f.taps_y, w.kernel[1] // f.taps_x, ceil_div(w.group_channels, f.simd),
    )  # fmt: skip
    walk = sum(map(fabric.counter, loops), Cost()) + Cost(
        fabric.luts.walk * dimensions * count_bits, 3 * count_bits + 3 * address_bits
    )
    return f.taps_y * (rings + padding + addresses) + walk
