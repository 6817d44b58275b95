"""Each network's roofline, with the solvers' fronts and the simulated designs."""

from pathlib import Path

import numpy as np

from gatewright.papers.grid.measurements import Study
from gatewright.papers.grid.settings import AFTER, BEFORE
from gatewright.report.style import COLOURS, PAPER, figure, legend_below

_COLOURS = {BEFORE: COLOURS[2], AFTER: COLOURS[3]}


def draw_rooflines(studies: list[Study], path: Path) -> None:
    with figure(path, columns=len(studies), size=(10, 4)) as panels:
        for axes, study in zip(panels, studies, strict=True):
            searches, shown = study.searches, []
            for (solver, solution), style in zip(searches.solutions.items(), ("o-", "x"), strict=True):
                intensities = [point.operations_per_byte for point in solution.front]
                axes.plot(
                    intensities, [point.gops for point in solution.front], style, label=f"{solver} (modelled)"
                )
                shown += intensities
            for design in study.main_designs:
                operations = 2 * sum(layer["macs"] for layer in study.layers(design))
                intensity = operations / (study.traffic(design) + searches.frame_bytes)
                gops, label = study.builds[design]["gops"], f"{design} (simulated)"
                axes.plot(intensity, gops, "*", color=_COLOURS[design], markersize=12, label=label)
                shown.append(intensity)
            ridge = searches.peak_gops / searches.gigabytes_per_second
            x = np.array([min(*shown, ridge) / 2, ridge, 2 * max(*shown, ridge)])
            axes.plot(x, np.minimum(x, ridge) * searches.gigabytes_per_second, color=PAPER, label="roof")
            title = f"{study.title} on {study.settings.hardware.part.name}"
            axes.set(xscale="log", yscale="log", xlabel="operations per byte", ylabel="GOPS", title=title)
        legend_below(panels[0])
