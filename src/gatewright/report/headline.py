"""The one picture of all results: how many times faster than each paper's our hardware is."""

from pathlib import Path

from gatewright.report.findings import Findings
from gatewright.report.style import OURS, PAPER, draw_bars, figure
from gatewright.report.tables import shown


def draw_headline(experiments: list[Findings], path: Path) -> bool:
    """Draw the claims marked `headline` that could be judged, and say whether there were any."""
    bars = {}
    for row in (row for each in experiments if each.comparable for row in each.claims):
        if row.claim.headline and row.ours:
            figures = f"{shown(row.ours.value)} against {shown(row.claim.value)} {row.ours.spoken_unit}"
            bars[f"{row.claim.headline}\n{figures}"] = row.claim.gain(row.ours.value)
    if bars:
        with figure(path, size=(8, 0.9 + 0.45 * len(bars))) as axes:
            labels = [f"{gain:.3g} times" for gain in bars.values()]
            draw_bars(
                axes, bars, [gain - 1 for gain in bars.values()], labels, left=1, color=OURS, height=0.6
            )
            axes.axvline(1, color=PAPER)
            axes.set(xscale="log", xlabel="speed, as a multiple of the published figure")
            axes.set_xlim(right=2 * max(1, *bars.values()))
    return bool(bars)
