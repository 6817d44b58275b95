"""The figures of any classifier."""

from pathlib import Path

import numpy as np
import pandas as pd

from gatewright.report.style import COLOURS, figure
from gatewright.report.trials import Trial

_MOST_CLASSES_WITH_COUNTS = 20


def draw_history(seeds: list[Trial], path: Path) -> None:
    panels = {
        "Loss": ("training_loss", "validation_loss"),
        "Score": ("validation_accuracy", "validation_mean_recall"),
    }
    with figure(path, columns=2, size=(9, 3.5)) as axes:
        for axis, (title, names) in zip(axes, panels.items(), strict=True):
            for trial in seeds:
                history = pd.DataFrame(trial.twin.history + trial.quantised.history)
                for name, colour in zip(names, COLOURS, strict=False):
                    if name in history:
                        label = name.replace("_", " ") if trial is seeds[0] else None
                        axis.plot(history.index + 1, history[name], color=colour, linewidth=1, label=label)
            start = len(seeds[0].twin.history) + 0.5
            axis.axvline(start, color="grey", linestyle=":", label="quantised from here")
            axis.set(title=f"{title}, one line per seed", xlabel="epoch")
            axis.legend()


def draw_confusion(matrix: pd.DataFrame, path: Path) -> None:
    counts = matrix.to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(3.5 + 0.3 * len(counts), 16)
    with figure(path, size=(side + 0.7, side)) as axis:
        axis.figure.colorbar(axis.imshow(shares, vmin=0, vmax=1), label="share of the true class", shrink=0.8)
        axis.set_xticks(range(len(counts)), matrix.columns, rotation=45, ha="right")
        axis.set_yticks(range(len(counts)), matrix.index)
        axis.set(
            title="Test samples, summed over the seeds", xlabel="label from the RTL", ylabel="true class"
        )
        if len(counts) <= _MOST_CLASSES_WITH_COUNTS:
            for (row, column), count in np.ndenumerate(counts):
                colour = "white" if shares[row, column] > 0.5 else "black"
                axis.text(column, row, str(count), ha="center", va="center", color=colour)


def draw_sweep(sweep: pd.DataFrame, path: Path) -> None:
    panels = {"accuracy": "Accuracy", "mean_recall": "Mean recall", "lut": "LUTs", "dsp": "DSPs"}
    panels = {
        column: title for column, title in panels.items() if column in sweep and sweep[column].notna().all()
    }
    widths = [f"{row.weight_bits}/{row.activation_bits}" for row in sweep.itertuples()]
    with figure(path, columns=len(panels), size=(2.4 * len(panels), 3)) as axes:
        for axis, (column, title) in zip(axes, panels.items(), strict=True):
            axis.bar_label(axis.bar(widths, sweep[column]), fmt="%.3f" if sweep[column].max() <= 1 else "%d")
            axis.set(title=title, xlabel="weight/activation bits")
