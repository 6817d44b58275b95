"""The range, and so the steps, of each activation's quantiser."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gatewright.quantise.observation import Seen
from gatewright.quantise.placement import Site
from gatewright.quantise.scales import Grid, compact

FEWEST_BITS_UNCLIPPED = 8
_SHARES = np.linspace(1, 0.1, 19)
"""Of the full range. At few bits, clipping rare large values costs less than a coarse step."""
_LEAST_INPUT_SHARE = 0.4
"""Below it, the host would refuse the calibration's own largest values as far out of range."""
_MARGINS = np.append(0, 2.0 ** np.arange(-4, 4.5, 0.5))
"""Room to try for samples that calibration has not seen, as a share of a channel's span."""
_MARGIN_PER_SPARE_BIT = 1 / 16
_TAIL_LENGTHS = 1.5
"""The least room. About a fifth as many new samples then pass the range as pass the highest one seen."""
_TAIL_SAMPLES = 8
_FINEST_USEFUL = 0.5
"""No step is made so fine that it matters less than this share of the typical one: range is worth more."""
_FLOAT_PRECISION = 2.0**-22
_MOST_SHIFT = 6
"""A sum's weights are then no wider than a layer's."""
_TINY = 1e-30


@dataclass(frozen=True)
class Steps:
    """A quantiser. Its arrays broadcast against the tensor."""

    scale: NDArray[np.float32]
    zero: NDArray[np.float32]
    grid: Grid

    def rounded(self, values: NDArray) -> NDArray:
        codes = np.clip(np.rint(values / self.scale + self.zero), self.grid.low, self.grid.high)
        return (codes - self.zero) * self.scale


def choose_steps(site: Site, seen: Seen, bits: int, per_channel: bool, symmetric: bool) -> Steps:
    importance = site.importance
    if not per_channel:
        seen, importance = seen.merged(), np.ones(1)
    low, high = _bounds(seen, importance, bits)
    grid, centre = Grid(bits, signed=symmetric and bool(low.min() < 0)), np.clip(0, low, high)

    def covering(share: float) -> Steps:
        ends = centre + (low - centre) * share, centre + (high - centre) * share
        if symmetric:
            return _steps(np.abs(ends).max(axis=0) / grid.high, ends, grid, zero=np.zeros(1))
        if site.needs_zero:
            scale, zero = _around_one_zero(ends, grid.high, importance)
            return _steps(scale, ends, grid, zero)
        return _steps((ends[1] - ends[0]) / grid.high, ends, grid)

    def error(steps: Steps) -> float:
        return float(np.square((steps.rounded(seen.values.T) - seen.values.T) * importance).sum())

    best = covering(1)
    if bits < FEWEST_BITS_UNCLIPPED:
        best = min(
            map(covering, _SHARES[_SHARES >= _LEAST_INPUT_SHARE] if site.source else _SHARES), key=error
        )
    scale, zero = (compact(array) for array in (best.scale, best.zero))
    scale, zero = (array.reshape(site.along_channels if array.size > 1 else ()) for array in (scale, zero))
    return Steps(scale, zero, grid)


def tied(group: dict[Site, Steps], per_channel: bool, alike: bool) -> dict[Site, Steps]:
    """The steps, made coarser until each tensor's scales are the others' times one power of two.

    Their sum then needs only a shift. With `alike`, it needs not even that.
    """
    if len(group) < 2:
        return group
    scales = np.array(np.broadcast_arrays(*(steps.scale for steps in group.values())))
    shifts = [0 if alike else np.rint(np.median(np.log2(scale / scales[0]))) for scale in scales]
    factors = np.exp2(np.clip(shifts, -_MOST_SHIFT, _MOST_SHIFT), dtype=np.float32)
    unit = np.max(
        [scale / factor for scale, factor in zip(scales, factors, strict=True)],
        axis=0 if per_channel else None,
    )
    result = {}
    for (site, steps), factor in zip(group.items(), factors, strict=True):
        scale = np.asarray(unit * factor)
        zero = steps.zero if site.needs_zero else np.rint(steps.zero * steps.scale / scale)
        result[site] = Steps(scale, np.asarray(zero), steps.grid)
    return result


def _steps(scale: NDArray, ends: tuple[NDArray, NDArray], grid: Grid, zero: NDArray | None = None) -> Steps:
    """Without a `zero`, the codes start at each channel's lower end."""
    scale = np.maximum(scale, np.abs(ends).max(axis=0) * _FLOAT_PRECISION)
    # A channel of zeros is exact at any scale.
    scale = np.where(scale > _TINY, scale, scale.max() if scale.max() > _TINY else 1).astype(np.float32)
    zero = np.rint(-ends[0] / scale) if zero is None else zero
    return Steps(scale, zero.astype(np.float32), grid)


def _around_one_zero(ends: tuple[NDArray, NDArray], top: int, importance: NDArray) -> tuple[NDArray, NDArray]:
    """The scales, and the one code for zero that gives the least error."""
    below, above = np.maximum(-ends[0], 0), np.maximum(ends[1], 0)
    own = np.rint(top * below / np.maximum(below + above, _TINY))
    zeros = np.unique(np.clip(own, int(below.any()), top - int(above.any())))[:, None]
    scales = np.maximum(below / np.maximum(zeros, 1), above / np.maximum(top - zeros, 1))
    best = np.square(scales * importance).sum(axis=1).argmin()
    return scales[best], zeros[best]


def _bounds(seen: Seen, importance: NDArray, bits: int) -> tuple[NDArray, NDArray]:
    """Each channel's lowest and highest value to allow for."""
    if seen.required is not None and seen.is_bounded:
        return seen.required.min(axis=1).astype(float), seen.required.max(axis=1).astype(float)
    # The low side is the high side of the negated values. Each row runs from its most extreme sample.
    sides = [-np.sort(-extremes.astype(float), axis=1) for extremes in (-seen.lows, seen.highs)]
    ends = _floored([side[:, 0] for side in sides], importance)
    others = _floored([side[:, :2][:, -1] for side in sides], importance)
    span = ends[0] + ends[1]
    for number, side in enumerate(sides):
        margin = _margin(side[:, 0] - others[number], others[0] + others[1], importance, seen, bits)
        ends[number] = ends[number] + np.maximum(margin * span, _TAIL_LENGTHS * _tail_length(side))
        # A highest value that comes up repeatedly is the limit of a ReLU or clip.
        if (side == side.max()).sum() > 1:
            ends[number] = np.minimum(ends[number], side.max())
    low, high = -ends[0], ends[1]
    if seen.required is None:
        return low, high
    return np.minimum(low, seen.required.min(axis=1)), np.maximum(high, seen.required.max(axis=1))


def _tail_length(side: NDArray) -> NDArray:
    """For each channel, the mean distance by which its most extreme samples pass the next one."""
    tail = side[:, : min(_TAIL_SAMPLES, side.shape[1] // 4) + 1]
    return (tail - tail[:, -1:]).sum(axis=1) / max(tail.shape[1] - 1, 1)


def _floored(ends: list[NDArray], importance: NDArray) -> list[NDArray]:
    """Channels that have shown little and matter little get more range, as far as other channels reach."""
    span = ends[0] + ends[1]
    effects = span * importance
    if not (effects > 0).any():
        return ends
    wanted = _FINEST_USEFUL * np.median(effects[effects > 0]) / np.maximum(importance, _TINY)
    extra = np.clip(np.minimum(wanted, np.max(span)) - span, 0, None)
    below = np.minimum(extra / 2, ends[0].max() - ends[0])
    return [ends[0] + below, ends[1] + np.minimum(extra - below, ends[1].max() - ends[1])]


def _margin(excess: NDArray, span: NDArray, importance: NDArray, seen: Seen, bits: int) -> float:
    """The margin with the least squared error, if the most extreme sample of each channel had been unseen.

    That sample lies `excess` beyond the others, which cover `span`. So more bits earn a wider margin.
    """
    margins = _MARGINS[:, None]
    clipped = np.square(np.maximum(excess - margins * span, 0)) * len(span) / (seen.size * seen.lows.shape[1])
    rounded = np.square((1 + margins) * span / 2**bits) / 12
    best = _MARGINS[((clipped + rounded) @ np.square(importance)).argmin()]
    return max(float(best), (bits - FEWEST_BITS_UNCLIPPED) * _MARGIN_PER_SPARE_BIT)
