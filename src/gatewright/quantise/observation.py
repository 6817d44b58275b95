"""What the float model's tensors hold on the calibration samples."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.quantise.calibration import Calibration
from gatewright.quantise.placement import Placement, Site, by_channel

_VALUES_KEPT = 1 << 17


@dataclass(frozen=True)
class Seen:
    """One site's extremes [channel, sample], and a seeded choice of its `values` [channel, any]."""

    lows: NDArray
    highs: NDArray
    values: NDArray
    size: int
    """Of the tensor."""
    required: NDArray | None = None
    """For an input, [channel, any]: values that must be in range."""
    is_bounded: bool = False
    """No other sample can lie beyond those, as with pixels."""

    def merged(self) -> Seen:
        """As one channel."""
        required = None if self.required is None else self.required.reshape(1, -1)
        lows, highs = self.lows.min(axis=0, keepdims=True), self.highs.max(axis=0, keepdims=True)
        return replace(self, lows=lows, highs=highs, values=self.values.reshape(1, -1), required=required)


@dataclass(frozen=True)
class Observation:
    seen: dict[Site, Seen]
    means: dict[str, NDArray]
    """Of each output channel of each layer with weights."""


def observe(placement: Placement, calibration: Calibration) -> Observation:
    """Runs the float model on the samples that serve calibration."""
    graph, count = placement.graph, calibration.fitted
    kept: dict[Site, list[NDArray]] = defaultdict(list)
    results: dict[Site, list[NDArray]] = defaultdict(list)
    means: dict[str, list[NDArray]] = defaultdict(list)
    trimmed = {site: result for site in placement.sites if (result := _only_use(placement, site))}
    for number in range(count):
        values = graph.run(graph.nodes, calibration.sample(number))
        random = np.random.default_rng(number)
        for site in placement.sites:
            rows = by_channel(values[site.tensor], site.axis)
            channels, positions = rows.shape
            chosen = random.integers(
                positions, size=min(positions, math.ceil(_VALUES_KEPT / count / channels))
            )
            kept[site].append(np.column_stack([rows.min(axis=1), rows.max(axis=1), rows[:, chosen]]))
            if not np.isfinite(kept[site][-1]).all():
                raise not_finite(site.tensor)
            if site in trimmed:
                results[site].append(values[trimmed[site]].take(chosen))
        for name, layer in placement.layers.items():
            means[name].append(by_channel(values[name], layer.output_axis).mean(axis=1, dtype=float))
    seen = {}
    for site in placement.sites:
        table, size = np.stack(kept[site], axis=1), math.prod(placement.shapes[site.tensor])
        seen[site] = Seen(table[..., 0], table[..., 1], table[..., 2:].reshape(len(table), -1), size)
        if site in trimmed:
            seen[site] = _without_flat_ends(seen[site], np.concatenate(results[site]))
        if site.source:
            seen[site] = _with_extremes(seen[site], site, placement, calibration)
    return Observation(seen, {name: np.mean(rows, axis=0) for name, rows in means.items()})


def not_finite(tensor: str) -> GatewrightError:
    return GatewrightError(
        f"The model's tensor {tensor!r} is NaN or infinite on the calibration samples. Check its weights, "
        "and that the samples are scaled as in training."
    )


def _only_use(placement: Placement, site: Site) -> str | None:
    """The result of the table that the site addresses, if nothing else reads it."""
    if site.addresses is None or site.addresses.address != site.tensor or site.source:
        return None
    result = site.addresses.last.output[0]
    inside = placement.graph.ancestors(result)
    return result if all(node in inside for node in placement.graph.readers()[site.tensor]) else None


def _without_flat_ends(seen: Seen, results: NDArray) -> Seen:
    """Where a function has stopped changing, as SiLU far below zero, its table needs no entries."""
    order = np.argsort(seen.values[0])
    values, results = seen.values[0, order], results[order]
    tolerance, ends = np.ptp(results) * 2.0**-12, []
    for step, open_end in ((1, -np.inf), (-1, np.inf)):
        flat = np.cumprod(np.abs(results[::step] - results[::step][0]) <= tolerance).sum()
        ends.append(values[::step][flat - 1] if len(values) // 1000 + 8 < flat < len(values) else open_end)
    lows, highs, values = (np.clip(array, ends[0], ends[1]) for array in (seen.lows, seen.highs, seen.values))
    return replace(seen, lows=lows, highs=highs, values=values)


def _with_extremes(seen: Seen, site: Site, placement: Placement, calibration: Calibration) -> Seen:
    """An input's quantiser covers every sample that was given, whether it served calibration or not."""
    graph, source, tensor = placement.graph, str(site.source), site.tensor
    ends = [
        graph.run(graph.ancestors(tensor), {source: end[None]})[tensor]
        for end in calibration.extremes[source]
    ]
    required = np.hstack([by_channel(end, site.axis) for end in ends])
    if not np.isfinite(required).all():
        return seen
    return replace(seen, required=required, is_bounded=source in calibration.pixels)
