"""Finds the design that the settings ask for, and refolds until it fits."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import astuple

import numpy as np

from gatewright.dataflow.kernels.base import Foldings, Kernel
from gatewright.dataflow.latency import LatencySearch
from gatewright.dataflow.plan import Plan, plan_for
from gatewright.dataflow.schedule import waiting_beats
from gatewright.dataflow.search import Search
from gatewright.dataflow.shortfall import shortfall
from gatewright.dataflow.uniform import best_uniform
from gatewright.errors import GatewrightError
from gatewright.settings import Settings
from gatewright.targets.devices import Resources
from gatewright.targets.fabric import RESOURCES, Cost

_MARGIN = np.array([0.97, 0.85, 1, 1])
"""The share of each resource that the cost model may plan for, given its error."""
_MOST_ATTEMPTS = 8
log = logging.getLogger(__name__)


def planned(kernels: list[Kernel], foldings: Foldings, settings: Settings) -> Plan:
    used = sum(kernel.cost(foldings[kernel.name])[3] for kernel in kernels)
    plan = plan_for(kernels, foldings, settings.budget.bram36 - used)
    if settings.optimise == "latency" and (held := waiting_beats(plan)):
        return plan_for(kernels, foldings, settings.budget.bram36 - used, held)
    return plan


def planning_budget(settings: Settings) -> Cost:
    return Cost(*np.array(astuple(settings.budget)) * _MARGIN)


def _latency_search(search: Search, period: float | None, settings: Settings) -> LatencySearch | None:
    if settings.optimise != "latency":
        return None
    if settings.unrolling == "uniform":
        raise GatewrightError(
            "`optimise: latency` gives each layer an unrolling of its own, so it cannot go with "
            "`unrolling: uniform`. Drop one."
        )
    return LatencySearch(search, period, lambda foldings: planned(search.kernels, foldings, settings))


def fit(
    kernels: list[Kernel],
    settings: Settings,
    measure: Callable[[Plan], Resources] | None = None,
    search: Search | None = None,
) -> Plan:
    """`measure` synthesises a plan. Without it, only the cost model says what fits."""
    search = search or Search(kernels, settings.folding, settings.part.budget)
    period = settings.clock_mhz * 1e6 / settings.frames_per_second if settings.frames_per_second else None
    allowed, for_latency = planning_budget(settings), _latency_search(search, period, settings)
    for _ in range(_MOST_ATTEMPTS):
        if settings.unrolling == "uniform":
            foldings = best_uniform(search, allowed, period)
        else:
            foldings = search.smallest(period, allowed) if period else search.fastest(allowed)
        if foldings is None:
            goal = f"reaches {settings.frames_per_second:g} frames per second on" if period else "fits"
            reason = shortfall(search, period or search.periods[-1], allowed, Cost(*astuple(settings.budget)))
            if settings.unrolling == "uniform" and search.smallest(period or search.periods[-1], allowed):
                reason = "not with the same unrolling for every layer. Use `unrolling: per_layer`."
            raise GatewrightError(f"No design {goal} {settings.part.name}: {reason}")
        plan = (
            for_latency.shortest(foldings, allowed) if for_latency else planned(kernels, foldings, settings)
        )
        log.info("%s cycles per frame in about %s", plan.period, plan.cost.rounded())
        # The search leaves out the queues, and the cost model the user's own RTL.
        excess = np.subtract(tuple(plan.cost), tuple(planning_budget(settings))).round(3).clip(0)
        if measure and not excess.any():
            log.info("Synthesised: %s", used := measure(plan))
            excess = np.subtract(astuple(used), astuple(settings.budget)).clip(0)
        if not excess.any():
            return plan
        fewer = np.minimum(tuple(allowed), tuple(plan.cost)) - 1.1 * excess
        allowed = Cost(*np.where(excess > 0, fewer.clip(0), tuple(allowed)))
    over = ", ".join(
        f"{amount:,.0f} {name}" for name, amount in zip(RESOURCES, excess, strict=True) if amount
    )
    raise GatewrightError(
        f"After {_MOST_ATTEMPTS} foldings the design is still {over} over budget on {settings.part.name}. "
        "Use a larger device or budget, or fewer and narrower weights."
    )
