"""The roofline model's front by the back end's method: bisection on the period, and integer programs."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, milp

from gatewright.papers.grid.roofline import (
    BRAM,
    BYTES,
    CYCLES,
    LEAST_BUSY,
    LOGIC,
    MULTIPLIERS,
    READING,
    Options,
    Roofline,
)

TRAFFIC_STEP = 0.01
"""Each point of the front has at least this share less traffic than the one before."""
Picks = NDArray[np.int64]


def exact_front(model: Roofline) -> Picks:
    """[design, layer]. Each is the fastest design with less traffic than the last, and then has the least."""
    program, designs = _Program(model), []
    period, most_bytes = math.ceil(model.shortest), math.inf
    while most_bytes > 0 and (found := program.shortest_period(period, most_bytes)):
        period = found
        picks = program.solve(period, period, most_bytes, least_traffic=True)
        assert picks is not None
        designs.append(picks)
        traffic = 2 * model.macs / model.evaluate(picks[None])["operations_per_byte"][0]
        most_bytes = (1 - TRAFFIC_STEP) * traffic - model.frame_bytes
    return np.array(designs, np.int64).reshape(-1, len(model.layers))


class _Program:
    def __init__(self, model: Roofline) -> None:
        self.model = model
        self.owners = np.concatenate([np.full(len(own.figures), n) for n, own in enumerate(model.layers)])
        self.figures = np.vstack([layer.figures for layer in model.layers])
        self.batches = np.concatenate([layer.batches for layer in model.layers])
        self.beaten_from = np.concatenate([_beaten_from(layer) for layer in model.layers])
        self.longest = int(model.macs / LEAST_BUSY / len(model.layers))

    def shortest_period(self, least: int, most_bytes: float) -> int | None:
        """Slower designs may have fewer multipliers, so that limit is taken at `least`, which then rises."""
        while self.solve(least, least, most_bytes) is None:
            too_short, enough = least, least
            while enough == too_short or self.solve(enough, least, most_bytes) is None:
                if enough > self.longest:
                    return None
                too_short, enough = enough, 4 * enough
            while enough - too_short > 1:
                middle = (too_short + enough) // 2
                picks = self.solve(middle, least, most_bytes)
                if picks is None:
                    too_short = middle
                else:
                    enough = max(
                        too_short + 1,
                        min(middle, int(self.model.evaluate(picks[None])["cycles_per_frame"][0])),
                    )
            least = enough
        return least

    def solve(self, period: int, least: int, most_bytes: float, least_traffic: bool = False) -> Picks | None:
        model = self.model
        offered = np.flatnonzero((self.figures[:, CYCLES] <= period) & (period < self.beaten_from))
        figures, batches = self.figures[offered], self.batches[offered]
        owned = self.owners[offered] == np.arange(len(model.layers))[:, None]
        limits = {LOGIC: model.logic, BRAM: model.bram36, READING: period, BYTES: most_bytes}
        limits[MULTIPLIERS] = math.floor(model.macs / (LEAST_BUSY * least))
        uses, most = figures[:, list(limits)].T, np.array(list(limits.values()))
        if not owned.any(axis=1).all() or (sum(uses[:, own].min(axis=1) for own in owned) > most).any():
            return None
        constraints = [LinearConstraint(owned, 1, 1), LinearConstraint(uses, ub=most)]
        first, *others = [own.astype(float) for own in owned if batches[own].any()] or [owned[0]]
        if alike := [(first - other) * (batches == batch) for other in others for batch in model.batches]:
            constraints.append(LinearConstraint(alike, 0, 0))
        result = milp(
            figures[:, BYTES] * least_traffic,
            constraints=constraints,
            integrality=1,
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": 0},
        )
        if result.x is None:
            return None
        chosen = offered[result.x > 0.5]
        return chosen - np.searchsorted(self.owners, self.owners[chosen])


def _beaten_from(layer: Options) -> NDArray[np.float64]:
    """For each option, the period from which another is available that takes no more of anything."""
    periods = np.empty(len(layer.figures))
    for batch in np.unique(layer.batches):
        own = layer.figures[layer.batches == batch]
        no_worse = (own[None, :, CYCLES + 1 :] <= own[:, None, CYCLES + 1 :]).all(axis=2)
        periods[layer.batches == batch] = np.where(no_worse & ~no_worse.T, own[:, CYCLES], np.inf).min(axis=1)
    return periods
