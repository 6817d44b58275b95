"""The trainer's figures."""

from pathlib import Path

import numpy as np

from gatewright.blocks.trainer.tanh import RANGE
from gatewright.papers.trainer.problems import Problem
from gatewright.papers.trainer.records import Runs, TanhUnit
from gatewright.report.style import COLOURS, PAPER, figure

_COLOURS = dict(zip(("fast", "paper", "baseline"), COLOURS, strict=False))
_MOST_CURVES = 12


def tanh_errors(path: Path, units: dict[str, TanhUnit]) -> None:
    with figure(path) as axes:
        for setting, unit in units.items():
            x = np.linspace(0, 2 * RANGE, len(unit.envelope), endpoint=False)
            label = f"{setting}: {unit.activation.replace('_', ' ')}"
            axes.semilogy(x, unit.envelope, color=_COLOURS[setting], label=label, linewidth=1)
        axes.axhline(0.01, color=PAPER, linestyle="--", label="the paper's bound")
        axes.set(xlabel="x", ylabel="largest error of the RTL's tanh", xlim=(0, 6), ylim=(2e-5, 0.02))
        axes.legend(loc="center right")


def learning_curves(
    path: Path,
    tasks: dict[str, Problem],
    trained: dict[tuple[str, str], Runs],
    clocks_mhz: dict[str, float],
    criteria: dict[str, float],
) -> None:
    """Every seed's error against time, under the first criterion."""
    with figure(path, columns=len(tasks), size=(5 * len(tasks), 4)) as panels:
        for axes, (key, task) in zip(np.atleast_1d(panels), tasks.items(), strict=True):
            for setting in (setting for problem, setting in trained if problem == key):
                first, *_ = runs = trained[key, setting].runs
                ms_per_epoch = first.cycles_per_epoch / clocks_mhz[setting] / 1000
                for run in (run for run in runs if run.criterion == first.criterion):
                    epochs, errors = np.array(run.curve)
                    style = {"color": _COLOURS[setting], "linewidth": 0.7, "alpha": 0.6}
                    axes.loglog(
                        (epochs + 1) * ms_per_epoch, errors, label=setting if run is first else None, **style
                    )
            if "half_sse" in criteria:
                axes.axhline(criteria["half_sse"], color=PAPER, linestyle="--")
            axes.set(title=f"{task.name}, {task.shape}", xlabel="ms at the nominal clock")
            axes.set_ylabel("half the summed squared error")
            axes.legend()


def fitted_curves(path: Path, tasks: dict[str, Problem], trained: dict[tuple[str, str], Runs]) -> None:
    """The fast setting's first seed: its first output along the first input, and against its target."""
    with figure(path, len(tasks), 2, size=(9, 3.5 * len(tasks))) as panels:
        for (along, against), (key, task) in zip(np.atleast_2d(panels), tasks.items(), strict=True):
            inputs, name = task.shape.inputs, task.columns[task.shape.inputs]
            for split, marker, colour in (("training", "o", COLOURS[0]), ("held_out", "x", COLOURS[3])):
                rows = getattr(task, split)
                outputs = np.reshape(trained[key, "fast"].fit[split], (-1, task.shape.outputs))[:, 0]
                style = {
                    "marker": marker,
                    "color": colour,
                    "s": 12,
                    "label": split.replace("_", " "),
                    "zorder": 3,
                }
                along.scatter(rows[:, 0], outputs, **style)
                against.scatter(rows[:, inputs], outputs, **style)
            # On a grid, a line joins the targets that share the other inputs.
            rows = task.training[np.argsort(task.training[:, 0])]
            groups = np.unique(rows[:, 1:inputs], axis=0, return_inverse=True)[1].ravel()
            if groups.max() < _MOST_CURVES:
                for group in np.unique(groups):
                    label = None if group else "target"
                    along.plot(
                        *rows[groups == group][:, [0, inputs]].T, color=PAPER, linewidth=1, label=label
                    )
            against.axline((rows[0, inputs],) * 2, slope=1, color=PAPER, linewidth=1)
            along.set(title=f"{task.name}, {task.shape}", xlabel=task.columns[0], ylabel=f"learnt {name}")
            against.set(xlabel=f"target {name}", ylabel=f"learnt {name}")
            along.legend()
