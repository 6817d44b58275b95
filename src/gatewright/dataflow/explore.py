"""Frames per second against resources, from the cost model alone."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from gatewright.dataflow.fitting import fit, planned, planning_budget
from gatewright.dataflow.pipeline import build_pipeline
from gatewright.dataflow.search import Search
from gatewright.frontend.network import Network
from gatewright.report.style import figure
from gatewright.settings import Settings
from gatewright.targets.fabric import RESOURCES

POINTS = 8
SLOWEST = 256
"""The slowest design shown takes this many times the cycles of the fastest."""
_LABELS = {"lut": "LUTs", "ff": "flip-flops", "dsp": "DSPs", "bram36": "block RAM"}


def explore(network: Network, settings: Settings) -> pd.DataFrame:
    """The fastest design that fits, then the smallest at each of several lower speeds."""
    kernels = build_pipeline(network, settings)
    search = Search(kernels, settings.folding, settings.part.budget)
    plans = [fit(kernels, settings.model_copy(update={"frames_per_second": None}), search=search)]
    slowest = min(plans[0].period * SLOWEST, search.periods[-1])
    for period in np.geomspace(plans[0].period, slowest, POINTS)[1:]:
        if foldings := search.smallest(period, planning_budget(settings)):
            plans.append(planned(kernels, foldings, settings))
    rows = [
        {"frames_per_second": settings.clock_mhz * 1e6 / plan.period, "cycles_per_frame": plan.period}
        | vars(plan.cost.rounded())
        for plan in plans
    ]
    return pd.DataFrame(rows).drop_duplicates("cycles_per_frame")


def plot(designs: pd.DataFrame, settings: Settings, title: str, path: Path) -> None:
    with figure(path) as axes:
        for resource in RESOURCES:
            share = 100 * designs[resource] / max(getattr(settings.part, resource), 1)
            axes.plot(designs["frames_per_second"], share, "o-", label=_LABELS[resource])
        axes.set(xscale="log", ylim=(0, 100), title=f"{title}: predicted, not synthesised")
        axes.set(
            xlabel=f"frames per second at {settings.clock_mhz:g} MHz", ylabel=f"% of {settings.part.name}"
        )
        axes.legend()
