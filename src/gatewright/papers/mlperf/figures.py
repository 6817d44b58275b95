"""Our latencies beside the published ones, as bars."""

from pathlib import Path

import numpy as np
import pandas as pd

from gatewright.report.style import OURS, PAPER, figure, legend_below

_BAR_HEIGHT = 0.38


def draw_latency(latency: pd.DataFrame, path: Path) -> None:
    """The table's first column has our times, and its second the published ones."""
    rows = np.arange(len(latency))
    with figure(path, size=(7, 1.5 + 0.6 * len(latency))) as axes:
        for column, colour, offset in zip(latency.columns, (OURS, PAPER), (-0.5, 0.5), strict=False):
            times = latency[column].astype(float)
            if times.notna().any():
                bars = axes.barh(rows + offset * _BAR_HEIGHT, times, _BAR_HEIGHT, color=colour, label=column)
                axes.bar_label(bars, fmt="{:,.4g}", padding=3)
        axes.set_yticks(rows, latency.index)
        axes.set(xscale="log", xlabel="latency of one input, µs")
        axes.margins(x=0.1)
        axes.invert_yaxis()
        legend_below(axes)
