"""The host's one job: putting both clouds on the same grid of 15-bit coordinates."""

import math
from dataclasses import dataclass

import numpy as np

from gatewright.blocks.knn.clouds import Cloud
from gatewright.blocks.knn.reference import Integers
from gatewright.blocks.knn.settings import MAX_COORDINATE
from gatewright.errors import GatewrightError

# One stray point far away can make the grid so coarse that the rest fall together.
_LEAST_DISTINCT_SHARE = 0.9


@dataclass(frozen=True)
class FixedPair:
    """A coordinate is origin + step * its fixed-point value, to within half a step."""

    points: Integers
    queries: Integers
    origin: Cloud
    step: float


def to_fixed(points: Cloud, queries: Cloud, step: float | None = None) -> FixedPair:
    """By default on the finest grid that holds both clouds. Nothing is ever clipped."""
    both = np.concatenate([points, queries])
    origin = both.min(axis=0)
    extent = max(high - low for high, low in zip(both.max(axis=0).tolist(), origin.tolist(), strict=True))
    if extent > 1e150:
        raise GatewrightError(f"The clouds span {extent:g}, too far to square. Remove their stray points.")
    if step is not None and not (math.isfinite(step) and step > 0):
        raise GatewrightError(f"The step must be a positive number, not {step:g}.")
    if step is not None and extent / step >= MAX_COORDINATE + 0.5:
        raise GatewrightError(
            f"The clouds span {extent:g}, which is out of range for {MAX_COORDINATE:,} steps of {step:g}. "
            f"Crop them, or give a step of at least {extent / MAX_COORDINATE * 1.001:.4g}."
        )
    chosen = step or extent / MAX_COORDINATE or 1.0
    fixed = np.rint((both - origin) / chosen).astype(np.int64)
    pair = FixedPair(fixed[: len(points)], fixed[len(points) :], origin, chosen)
    if step is None:
        distinct = len(np.unique(pair.points @ (1, 2**16, 2**32)))
        if distinct < _LEAST_DISTINCT_SHARE * len(points):
            _require_few_merged(distinct, len(np.unique(points, axis=0)), extent)
    return pair


def _require_few_merged(distinct: int, before: int, extent: float) -> None:
    if distinct < _LEAST_DISTINCT_SHARE * before:
        raise GatewrightError(
            f"The clouds span {extent:g}, and on a grid that wide their {before:,} distinct points fall "
            f"on only {distinct:,}. Remove stray points or crop the clouds; or accept this with "
            f"--step {extent / MAX_COORDINATE * 1.001:.4g}."
        )
