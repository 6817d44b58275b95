"""The unit's tables, figure and metrics."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gatewright.blocks.riscv.hodgkin_huxley import POTENTIAL_PER_MV, Floats, spike_times
from gatewright.eda.synthesise import Synthesis
from gatewright.papers.riscv.figures import draw_potentials
from gatewright.papers.riscv.studies import Measured
from gatewright.report.metrics import Metric, metric_rows, write_metrics
from gatewright.report.resources import RESOURCES
from gatewright.report.tables import write_table


def write_metrics_alone(record: Path, **inputs: Any) -> None:
    write_metrics(write_riscv_tables(record.parent, **inputs), record)


def write_riscv_tables(
    folder: Path, riscv_solution: Path, riscv_neurons: list[Path], riscv_synthesis: list[Path]
) -> list[Metric]:
    neurons = {path.name: path for path in riscv_neurons}
    measured = {name: Measured.load(path / "measured.json") for name, path in neurons.items()}
    speeds = [{"neuron": name} | dict(each) for name, each in measured.items()]
    write_table(speeds, folder / "riscv_neurons")

    with np.load(riscv_solution) as stored:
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
    draw_potentials(fixed, exact, folder / "hodgkin_huxley.png")

    rows = metric_rows(
        "simulated",
        hh_cycles_per_update=(measured["hodgkin_huxley"].cycles_per_update, "cycles"),
        hh_spike_count_error=((errors["spikes"] - errors["float_spikes"]).abs().sum(), "spikes"),
        hh_spike_time_error_ms=(errors["worst_spike_error_ms"].max(), "ms"),
        hh_rms_error_mv=(errors["rms_error_mv"].max(), "mV"),
    )
    for synthesis in map(Synthesis.load, riscv_synthesis):
        figures = {name: (getattr(synthesis.total, name), unit) for name, unit in RESOURCES.items()}
        if synthesis.logic_ns is not None:
            figures["logic_ns"] = (synthesis.logic_ns, "ns")
        rows += metric_rows("synthesised", "", "riscv_", **figures)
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
