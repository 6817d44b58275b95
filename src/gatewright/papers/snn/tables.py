"""The tables, figures and metrics of the experiment `snn`, with those of its network and RISC-V unit."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gatewright.papers.noc.tables import write_noc_tables
from gatewright.papers.riscv.tables import write_riscv_tables
from gatewright.papers.snn.figures import draw_raster
from gatewright.papers.snn.studies import Measured
from gatewright.records import read_record
from gatewright.report.claims import published
from gatewright.report.metrics import Metric, write_metrics
from gatewright.report.resources import quoted_clock_mhz, write_resources
from gatewright.report.tables import write_table

Records = dict[str, Measured]


def write_tables(
    folder: Path,
    runs: list[Path],
    raster: Path,
    showcase: Path,
    synthesis: list[Path],
    riscv_solution: Path,
    riscv_neurons: list[Path],
    riscv_synthesis: list[Path],
    clock_mhz: float,
    device: Any,
    **noc: Any,
) -> None:
    records = {path.parent.name: Measured.load(path) for path in runs}
    quoted_mhz = min((quoted_clock_mhz(path, clock_mhz) for path in synthesis), default=clock_mhz)
    rows = _accuracy(records, quoted_mhz, folder)
    _layers(records, folder)
    draw_raster(raster, folder / "raster.png")
    write_table(read_record(showcase)["rows"], folder / "neurons")
    for path in synthesis:
        resources = write_resources(path, device, clock_mhz, folder / "chip_resources")
        rows += [replace(row, metric=f"chip_{row.metric}") for row in resources]
    rows += write_noc_tables(folder, records["nmnist"].dataset, **noc)
    rows += write_riscv_tables(folder, riscv_solution, riscv_neurons, riscv_synthesis)
    write_metrics(rows, folder / "metrics.csv")


def _accuracy(records: Records, clock_mhz: float, folder: Path) -> list[Metric]:
    paper, table, rows = published("snn"), [], []
    for name, record in records.items():
        microseconds, gated = np.array(record.cycles) / clock_mhz, 100 * (1 - record.enabled_share)
        table.append(
            {
                "network": name,
                "data": record.dataset,
                "mode": "SNN" if record.spiking else "ANN",
                "steps": record.steps,
                "cores used": sum(layer.cores for layer in record.layers),
                "cores": record.cores,
                "test samples": record.samples,
                "accuracy": record.accuracy,
                "mean us": microseconds.mean(),
                "longest us": microseconds.max(),
                "load us": record.load_cycles / clock_mhz,
                "gated %": gated,
            }
        )
        prefix = "" if name == "mnist" else f"{name}_"
        figures = [
            (f"{name}_accuracy", record.accuracy, "share"),
            (f"{prefix}inference_us", microseconds.mean(), "us"),
            (f"{prefix}longest_inference_us", microseconds.max(), "us"),
            (f"{prefix}gated_percent", gated, "%"),
        ]
        rows += [Metric(*each, "simulated", record.dataset, paper.get(each[0])) for each in figures]
    write_table(table, folder / "accuracy")
    compared = sum(record.compared for record in records.values())
    return [*rows, Metric("outputs_equal_to_spikingjelly", compared, "neuron steps", "simulated")]


def _layers(records: Records, folder: Path) -> None:
    rows = [
        {"network": name, "layer": number} | dict(layer) | {"shape": "x".join(map(str, layer.shape))}
        for name, record in records.items()
        for number, layer in enumerate(record.layers, 1)
    ]
    write_table(pd.DataFrame(rows).rename(columns={"events": "events a sample"}), folder / "layers")
