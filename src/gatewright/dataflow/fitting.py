"""Finds the design that the settings ask for, and refolds until it fits."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import astuple

import numpy as np

from gatewright.dataflow.fabric import RESOURCES, as_resources
from gatewright.dataflow.kernels.base import Kernel
from gatewright.dataflow.plan import Plan, plan_for
from gatewright.dataflow.search import Foldings, Search
from gatewright.dataflow.settings import Settings
from gatewright.devices import Resources
from gatewright.errors import GatewrightError

_MARGIN = np.array([0.97, 0.85, 1, 1])
"""The share of each resource that the cost model may plan for, given its error."""
_MOST_ATTEMPTS = 8
log = logging.getLogger(__name__)


def planned(kernels: list[Kernel], foldings: Foldings, settings: Settings) -> Plan:
    used = sum(kernel.cost(foldings[kernel.name])[3] for kernel in kernels)
    return plan_for(kernels, foldings, settings.budget.bram36 - used)


def fit(
    kernels: list[Kernel], settings: Settings, measure: Callable[[Plan], Resources] | None = None
) -> Plan:
    """`measure` synthesises a plan. Without it, only the cost model says what fits."""
    search, budget = (
        Search(kernels, settings.folding, settings.part.budget),
        np.array(astuple(settings.budget), float),
    )
    period = settings.clock_mhz * 1e6 / settings.frames_per_second if settings.frames_per_second else None
    allowed = budget * _MARGIN
    for _ in range(_MOST_ATTEMPTS):
        limit = Resources(*allowed)
        foldings = search.smallest(period, limit) if period else search.fastest(limit)
        if foldings is None:
            goal = f"reaches {settings.frames_per_second:g} frames per second on" if period else "fits"
            reason = search.shortfall(period or search.periods[-1], limit)
            raise GatewrightError(f"No design {goal} {settings.part.name}: {reason}")
        plan = planned(kernels, foldings, settings)
        # The search leaves out the queues and the user's own RTL; synthesis leaves out nothing.
        used, most = plan.cost, budget * _MARGIN
        log.info("%s cycles per frame in about %s", plan.period, as_resources(used))
        if measure and (used <= most + 1e-6).all():
            used, most = np.array(astuple(measure(plan)), float), budget
            log.info("Synthesised: %s", as_resources(used))
        excess = np.where(used > most + 1e-6, used - most, 0)
        if not excess.any():
            return plan
        allowed = np.where(excess > 0, np.minimum(allowed, plan.cost) - 1.1 * excess, allowed).clip(0)
    over = ", ".join(
        f"{amount:,.0f} {name}" for name, amount in zip(RESOURCES, excess, strict=True) if amount
    )
    raise GatewrightError(
        f"After {_MOST_ATTEMPTS} foldings the design is still {over} over its budget on {settings.part.name}. "
        "Use a larger device or budget, or fewer and narrower weights."
    )
