"""The spikes of one sample."""

from pathlib import Path

import numpy as np

from gatewright.report.style import OURS, figure


def draw_raster(path: Path, picture: Path) -> None:
    with np.load(path) as file:
        *layers, scores = (file[name] for name in file.files if name.startswith("arr_"))
        label = int(file["label"])
    with figure(picture, rows=len(layers) + 1, size=(7, 1.5 * len(layers) + 2)) as axes:
        for number, (plot, values) in enumerate(zip(axes, layers, strict=False)):
            steps, neurons = np.nonzero(values)
            plot.hlines(neurons, steps + 0.65, steps + 1.35, color=OURS, linewidth=0.35)
            plot.set(
                ylabel=f"layer {number}" if number else "input", xticklabels=[], ylim=(0, values.shape[1])
            )
        steps = np.arange(1, len(scores) + 1)
        axes[-1].plot(steps, scores, color="#999999", linewidth=0.8)
        axes[-1].plot(steps, scores[:, label], color=OURS, label=f"the true digit, {label}")
        axes[-1].set(xlabel="time step", ylabel="read-out potential")
        axes[-1].legend()
        axes[0].set_title("Spikes of the first test recording, as the RTL sent them")
        for plot in axes:
            plot.set(xlim=(0.5, len(scores) + 0.5), xticks=steps)
