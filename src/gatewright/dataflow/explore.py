"""Frames per second against resources, from the cost model alone."""

from __future__ import annotations

import numpy as np

from gatewright.dataflow.fitting import fit, planned, planning_budget
from gatewright.dataflow.pipeline import build_pipeline
from gatewright.dataflow.plan import Plan
from gatewright.dataflow.search import Search
from gatewright.frontend.network import Network
from gatewright.settings import Settings

POINTS = 8
SLOWEST = 256
"""The slowest design shown takes this many times the cycles of the fastest."""


def explore(network: Network, settings: Settings) -> list[Plan]:
    """The best design that fits by `optimise`, then the smallest at each of several lower speeds."""
    kernels = build_pipeline(network, settings)
    search = Search(kernels, settings.folding, settings.part.budget)
    plans = [fit(kernels, settings.model_copy(update={"frames_per_second": None}), search=search)]
    slowest = min(plans[0].period * SLOWEST, search.periods[-1])
    for period in np.geomspace(plans[0].period, slowest, POINTS)[1:]:
        if foldings := search.smallest(period, planning_budget(settings)):
            plans.append(planned(kernels, foldings, settings))
    return list({plan.period: plan for plan in reversed(plans)}.values())[::-1]
