"""The unit's tables, figure and metrics."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from gatewright.blocks.riscv.hodgkin_huxley import POTENTIAL_PER_MV, STEP_MS, Floats, spike_times
from gatewright.records import read_record
from gatewright.report.metrics import Metric
from gatewright.report.style import OURS, PAPER, figure
from gatewright.report.tables import write_table

_SHOWN = ("step of 10", "release from -8", "noise")
_UNITS = {"lut": "LUT", "ff": "FF", "dsp": "DSP", "bram36": "BRAM36"}


def write_riscv_tables(folder: Path, riscv: list[Path]) -> list[Metric]:
    """`riscv` is RISCV_INPUTS: the float solution, each neuron's folder, and perhaps the synthesis."""
    solution, *rest = riscv
    neurons = {path.name: path for path in rest if path.is_dir()}
    speeds = pd.DataFrame(
        {"neuron": name} | read_record(path / "measured.json") for name, path in neurons.items()
    )
    write_table(speeds, folder / "riscv_neurons")

    with np.load(solution) as stored:
        exact = dict(zip(stored["names"].tolist(), stored["potentials"].T, strict=True))
    fixed = dict(
        zip(exact, np.load(neurons["hodgkin_huxley"] / "potentials.npy").T / POTENTIAL_PER_MV, strict=True)
    )
    spikes = np.load(neurons["hodgkin_huxley"] / "spikes.npy").sum(axis=0)
    errors = pd.DataFrame(
        {"current (uA/cm2)": name} | _errors(fixed[name], exact[name], count)
        for name, count in zip(exact, spikes, strict=True)
    )
    write_table(errors, folder / "hodgkin_huxley")
    _draw(fixed, exact, folder / "hodgkin_huxley.png")

    rows = [
        Metric("hh_cycles_per_update", speeds["cycles_per_update"][0], "cycles", "simulated"),
        Metric(
            "hh_spike_count_error",
            (errors["spikes"] - errors["float_spikes"]).abs().sum(),
            "spikes",
            "simulated",
        ),
        Metric("hh_spike_time_error_ms", errors["worst_spike_error_ms"].max(), "ms", "simulated"),
        Metric("hh_rms_error_mv", errors["rms_error_mv"].max(), "mV", "simulated"),
    ]
    for synthesis in (read_record(path) for path in rest if path.is_file()):
        rows += [
            Metric(f"riscv_{key}", synthesis["total"][key], unit, "synthesised")
            for key, unit in _UNITS.items()
        ]
        rows.append(Metric("riscv_logic_ns", synthesis["logic_ns"], "ns", "synthesised"))
    return rows


def _errors(fixed: Floats, exact: Floats, spikes: int) -> dict[str, float | None]:
    ours, theirs = spike_times(fixed), spike_times(exact)
    return {
        "spikes": spikes,
        "float_spikes": len(theirs),
        "worst_spike_error_ms": max((abs(a - b) for a, b in zip(ours, theirs, strict=False)), default=None),
        "rms_error_mv": float(np.sqrt(np.mean((fixed - exact) ** 2))),
        "worst_error_mv": float(abs(fixed - exact).max()),
    }


def _draw(fixed: dict[str, Floats], exact: dict[str, Floats], path: Path) -> None:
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
