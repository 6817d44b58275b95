"""The accumulating core: a pool whose windows do not overlap stores its partial results, and no inputs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gatewright.dataflow.kernels.base import Folding, Kernel, Results, admitted, delayed
from gatewright.dataflow.kernels.compare import MaxPoolKernel
from gatewright.dataflow.kernels.matvec import MatVecKernel
from gatewright.dataflow.kernels.sliding import MAX_LANES
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.exact import divisors
from gatewright.frontend.network import Window
from gatewright.hdl.module import CLOCKED, Link
from gatewright.targets.fabric import Cost

_SMALL_BUFFER_BITS = 8192
"""A sliding window of this size is a few hundred LUTs, or half of the smallest block RAM."""
_MOST_BITS_KEPT_IN_LUTS = 32_768


def accumulates(kernel: MaxPoolKernel | MatVecKernel) -> bool:
    """Whether the layer is a pool that this core can run, and one large enough to gain by it."""
    w = kernel.window
    if isinstance(kernel, MatVecKernel):
        layer = kernel.layer
        if w.group_channels > 1 or kernel.outputs > 1 or layer.bias.any() or (layer.weights != 1).any():
            return False
    apart = all(stride >= size for stride, size in zip(_strides(w), w.kernel, strict=True))
    buffer_bits = w.kernel[0] * w.width * w.channels * kernel.sources[0].bits
    plain = w.kernel != (1, 1) and w.dilation == (1, 1) and not any(w.pads)
    return apart and plain and buffer_bits > _SMALL_BUFFER_BITS


def _strides(w: Window) -> tuple[int, int]:
    """A window with one position along an axis, as a global pool has, strides over the whole map."""
    return w.stride[0] if w.out_height > 1 else w.height, w.stride[1] if w.out_width > 1 else w.width


class AccumulatingKernel(Kernel):
    """A beat is `groups` channels of one pixel, or `in_pixels` whole pixels."""

    def __init__(self, sliding: MaxPoolKernel | MatVecKernel) -> None:
        super().__init__(sliding.name, sliding.inputs, sliding.sources, sliding.output, sliding.fabric)
        self.kind, self.window = sliding.kind, sliding.window
        self._sums = isinstance(sliding, MatVecKernel)
        self._bank = sliding.bank if isinstance(sliding, MatVecKernel) else None
        self._bits = self._bank.x_bits if self._bank else self.output.bits

    def shapes(self) -> Iterator[Folding]:
        w = self.window
        for groups in divisors(w.channels):
            aligned = math.gcd(w.width, w.kernel[1], _strides(w)[1]) if groups == w.channels else 1
            for pixels in divisors(aligned):
                if groups * pixels <= MAX_LANES:
                    yield Folding(groups=groups, in_pixels=pixels, core="accumulating")

    def variants(self, shape: Folding) -> Iterator[Folding]:
        styles = self._bank.styles(shape.groups) if self._bank else [shape.activation]
        for style in styles:
            yield shape._replace(activation=style)
            if self._accumulator_words(shape) > 1 and self._may_use_blocks:
                yield shape._replace(activation=style, buffer="block")

    @property
    def _may_use_blocks(self) -> bool:
        """Updating a word of block RAM takes too long for a fast clock, so there only a large pool may."""
        accumulator_bits = self.window.out_width * self.window.channels * self._bits
        return not self.fabric.deep or accumulator_bits > _MOST_BITS_KEPT_IN_LUTS

    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        return [folding.in_pixels * folding.groups], folding.groups

    def steps(self, folding: Folding) -> int:
        return self.sources[0].size // (folding.in_pixels * folding.groups)

    def _accumulator_words(self, f: Folding) -> int:
        return self.window.out_width * self.window.channels // f.groups

    def _results(self, f: Folding) -> Results:
        """Results come in bursts, in the last row of their windows, and the queue evens them out."""
        latency = (f.in_pixels - 1).bit_length() + 2
        if self._bank:
            latency += self._bank.latency(f.groups, f.activation)
        earliest, latest = _lateness(self.window, f.groups)
        burst = math.ceil((latest - earliest) * self.output.size / f.groups)
        return Results(1, 1, f.groups, self.output.bits, 1, latency, burst, f.buffer == "block")

    def delay(self, folding: Folding, period: float) -> float:
        _, latest = _lateness(self.window, folding.groups)
        return latest * period + self._results(folding).delay(0)

    def needs(self, folding: Folding) -> NDArray:
        return (_last_beats(self.window, folding.groups) + 1) * folding.groups / self.sources[0].size

    def cost(self, folding: Folding) -> Cost:
        f, w, fabric, luts = folding, self.window, self.fabric, self.fabric.luts
        width, words = f.groups * self._bits, self._accumulator_words(f)
        combining = Cost(
            f.in_pixels * width * (luts.adder if self._sums else luts.choice), f.in_pixels * width
        )
        total = combining + Cost(width, width) + self._results(f).cost(fabric)
        if words > 1:
            total += fabric.ram(width, words, f.buffer == "block") + Cost(width) + 3 * fabric.counter(words)
        for count in (w.channels // f.groups, w.height, w.width, *_strides(w)):
            total += fabric.counter(count)
        return total + self._bank.cost(f.groups, f.activation) if self._bank else total

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        f, w, source = folding, self.window, sources[0]
        stride_y, stride_x = _strides(w)
        last, valid = module.signal("last"), module.signal("pooled_valid")
        data = module.signal("pooled", f.groups * self._bits)
        parameters = {
            "SUM": self._sums, "X_BITS": source.bits, "Y_BITS": self._bits, "LANES": f.groups,
            "PIXELS": f.in_pixels, "PLANES": w.channels // f.groups, "BLOCK": f.buffer == "block",
            "HEIGHT": w.height, "KERNEL_Y": w.kernel[0], "STRIDE_Y": stride_y,
            "WIDTH": w.width // f.in_pixels, "KERNEL_X": w.kernel[1] // f.in_pixels,
            "STRIDE_X": stride_x // f.in_pixels,
        }  # fmt: skip
        ports = {
            "valid_i": admitted(source),
            "x_i": source.data,
            "last_o": last,
            "valid_o": valid,
            "y_o": data,
        }
        module.instance("gw_pool", parameters, CLOCKED | ports)
        if self._bank:
            data = self._bank.emit(module, f.groups, 1, f.activation, valid, data)
            valid = delayed(module, valid, self._bank.latency(f.groups, f.activation))
        return self._results(f).emit(module, source, valid, data, counts=last)


def _last_beats(w: Window, lanes: int) -> NDArray:
    """For each result, the input beat that completes it, in beats of so many channels."""
    planes, (stride_y, stride_x) = w.channels // lanes, _strides(w)
    y, x, plane = np.indices((w.out_height, w.out_width, planes)).reshape(3, -1)
    last_pixel = (y * stride_y + w.kernel[0] - 1) * w.width + x * stride_x + w.kernel[1] - 1
    return last_pixel * planes + plane


@cache
def _lateness(w: Window, lanes: int) -> tuple[float, float]:
    """The least and the most by which a result's last input comes after the result's even time, in frames."""
    complete = _last_beats(w, lanes) / (w.height * w.width * w.channels // lanes)
    lateness = complete - np.arange(len(complete)) / len(complete)
    return float(lateness.min()), float(lateness.max())
