"""The benchmark's speedups, as bars."""

from pathlib import Path

import pandas as pd

from gatewright.report.style import OURS, PAPER, draw_bars, figure


def draw_speed(speed: pd.DataFrame, path: Path) -> None:
    names = [f"{name} (held out)" if mark == "yes" else str(name) for name, mark in speed["held out"].items()]
    labels = [
        f"{row['speedup']:.2f}: {row['our cycles']:,g} against {row['FINN cycles']:,g} cycles"
        for _, row in speed.iterrows()
    ]
    with figure(path, size=(7, 1.2 + 0.4 * len(speed))) as axes:
        draw_bars(axes, names, speed["speedup"], labels, height=0.6, color=OURS)
        axes.axvline(1, color=PAPER)
        axes.set(xlabel="frames per second, as a multiple of stock FINN's RTL kernels")
        axes.set_xlim(0, 1.6 * max(1, *speed["speedup"]))
