"""The roofline model's front by the back end's method: bisection on the period, and integer programs."""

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
    Picks,
    Roofline,
)

TRAFFIC_STEP = 0.01
"""Each point of the front has at least this share less traffic than the one before."""


def exact_front(model: Roofline) -> Picks:
    """Each design is the fastest with less traffic than the last, and has the least at that speed."""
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
    """The integer program, with a binary variable for each option of each layer."""

    def __init__(self, model: Roofline) -> None:
        self.model = model
        self.layer_of = np.concatenate(
            [np.full(len(layer.figures), n) for n, layer in enumerate(model.layers)]
        )
        self.figures = np.vstack([layer.figures for layer in model.layers])
        self.batches = np.concatenate([layer.batches for layer in model.layers])
        self.dominated_from = np.concatenate([_dominated_from(layer) for layer in model.layers])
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
                    reached = int(self.model.evaluate(picks[None])["cycles_per_frame"][0])
                    enough = max(too_short + 1, min(middle, reached))
            least = enough
        return least

    def solve(self, period: int, least: int, most_bytes: float, least_traffic: bool = False) -> Picks | None:
        """One design within `period` and `most_bytes`, busy enough if its period were `least`."""
        model = self.model
        offered = np.flatnonzero((self.figures[:, CYCLES] <= period) & (period < self.dominated_from))
        figures, batches = self.figures[offered], self.batches[offered]
        in_layer = self.layer_of[offered] == np.arange(len(model.layers))[:, None]
        limits = {LOGIC: model.logic, BRAM: model.bram36, READING: period, BYTES: most_bytes}
        limits[MULTIPLIERS] = math.floor(model.macs / (LEAST_BUSY * least))
        uses, most = figures[:, list(limits)].T, np.array(list(limits.values()))
        if (
            not in_layer.any(axis=1).all()
            or (sum(uses[:, mask].min(axis=1) for mask in in_layer) > most).any()
        ):
            return None
        constraints = [LinearConstraint(in_layer, 1, 1), LinearConstraint(uses, ub=most)]
        # All layers that depend on the batch size take the same one.
        first, *others = [mask.astype(float) for mask in in_layer if batches[mask].any()] or [in_layer[0]]
        if alike := [(first - other) * (batches == batch) for other in others for batch in model.batches]:
            constraints.append(LinearConstraint(alike, 0, 0))
        result = milp(
            figures[:, BYTES] if least_traffic else np.zeros(len(figures)),
            constraints=constraints,
            integrality=1,
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": 0},
        )
        if result.x is None:
            return None
        chosen = offered[result.x > 0.5]
        return chosen - np.searchsorted(self.layer_of, self.layer_of[chosen])


def _dominated_from(layer: Options) -> NDArray[np.float64]:
    """For each option, the period from which another is available that takes no more of anything."""
    periods = np.empty(len(layer.figures))
    for batch in np.unique(layer.batches):
        rows = layer.figures[layer.batches == batch]
        no_worse = (rows[None, :, CYCLES + 1 :] <= rows[:, None, CYCLES + 1 :]).all(axis=2)
        periods[layer.batches == batch] = np.where(no_worse & ~no_worse.T, rows[:, CYCLES], np.inf).min(
            axis=1
        )
    return periods
