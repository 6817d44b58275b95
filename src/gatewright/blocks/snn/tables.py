"""The tables, figures and metrics of the experiment `snn`, with those of its network and RISC-V unit."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gatewright.blocks.noc.tables import write_noc_tables
from gatewright.blocks.riscv.tables import write_riscv_tables
from gatewright.records import read_record
from gatewright.report.claims import published
from gatewright.report.metrics import Metric, write_metrics
from gatewright.report.resources import write_resources
from gatewright.report.style import OURS, figure
from gatewright.report.tables import write_table

Records = dict[str, dict[str, Any]]


def write_tables(
    folder: Path,
    runs: list[Path],
    raster: Path,
    showcase: Path,
    synthesis: list[Path],
    riscv: list[Path],
    clock_mhz: float,
    device: Any,
    **noc: Any,
) -> None:
    records = {path.parent.name: read_record(path) for path in runs}
    rows = _accuracy(records, clock_mhz, folder)
    _layers(records, folder)
    _draw_raster(raster, folder / "raster.png")
    write_table(pd.DataFrame(read_record(showcase)["rows"]), folder / "neurons")
    for path in synthesis:
        resources = write_resources(path, device, clock_mhz, folder / "chip_resources")
        rows += [replace(row, metric=f"chip_{row.metric}") for row in resources]
    rows += write_noc_tables(folder, records["nmnist"]["dataset"], **noc)
    write_metrics([*rows, *write_riscv_tables(folder, riscv)], folder / "metrics.csv")


def _accuracy(records: Records, clock_mhz: float, folder: Path) -> list[Metric]:
    paper, table, rows = published("snn"), [], []
    for name, record in records.items():
        microseconds, gated = np.array(record["cycles"]) / clock_mhz, 100 * (1 - record["enabled_share"])
        table.append(
            {
                "network": name,
                "data": record["dataset"],
                "mode": "SNN" if record["spiking"] else "ANN",
                "steps": record["steps"],
                "cores used": sum(layer["cores"] for layer in record["layers"]),
                "cores": record["cores"],
                "test samples": record["samples"],
                "accuracy": record["accuracy"],
                "mean us": microseconds.mean(),
                "longest us": microseconds.max(),
                "load us": record["load_cycles"] / clock_mhz,
                "gated %": gated,
            }
        )
        prefix = "" if name == "mnist" else f"{name}_"
        figures = [
            (f"{name}_accuracy", record["accuracy"], "share"),
            (f"{prefix}inference_us", microseconds.mean(), "us"),
            (f"{prefix}longest_inference_us", microseconds.max(), "us"),
            (f"{prefix}gated_percent", gated, "%"),
        ]
        rows += [Metric(*each, "simulated", record["dataset"], paper.get(each[0])) for each in figures]
    write_table(pd.DataFrame(table), folder / "accuracy")
    compared = sum(record["compared"] for record in records.values())
    return [*rows, Metric("outputs_equal_to_spikingjelly", compared, "neuron steps", "simulated")]


def _layers(records: Records, folder: Path) -> None:
    """The sizes are those of each layer's fullest core."""
    rows = [
        {"network": name, "layer": number} | layer | {"shape": "x".join(map(str, layer["shape"]))}
        for name, record in records.items()
        for number, layer in enumerate(record["layers"], 1)
    ]
    write_table(pd.DataFrame(rows).rename(columns={"events": "events a sample"}), folder / "layers")


def _draw_raster(path: Path, picture: Path) -> None:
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
