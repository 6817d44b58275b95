"""Hodgkin and Huxley's neuron on the RTL, beside its float solution."""

from pathlib import Path

import numpy as np

from gatewright.blocks.riscv.hodgkin_huxley import STEP_MS, Floats
from gatewright.report.style import OURS, PAPER, figure

_SHOWN = ("step of 10", "release from -8", "noise")


def draw_potentials(fixed: dict[str, Floats], exact: dict[str, Floats], path: Path) -> None:
    with figure(path, 2, len(_SHOWN), size=(10, 4.5)) as axes:
        for (above, below), name in zip(axes.T, _SHOWN, strict=True):
            times = STEP_MS * np.arange(1, len(exact[name]) + 1)
            above.plot(times, exact[name], color=PAPER, linewidth=3, label="SciPy, float64")
            above.plot(times, fixed[name], color=OURS, linewidth=1, label="RTL, fixed point")
            above.set_title(f"Hodgkin-Huxley, {name} (µA/cm²)")
            below.plot(times, fixed[name] - exact[name], color=OURS, linewidth=1)
            below.set_xlabel("time (ms)")
        axes[0, 0].set_ylabel("potential (mV)")
        axes[1, 0].set_ylabel("RTL minus float (mV)")
        axes[0, 1].legend(loc="upper right")
