"""The table and metrics of a design's synthesis, and the clock at which its speed may be quoted."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from gatewright.eda.clock import nominal_clock_mhz
from gatewright.eda.synthesise import Synthesis
from gatewright.report.metrics import Metric, metric_rows
from gatewright.report.tables import named_rows, write_table
from gatewright.targets.devices import load_device

RESOURCES = {"lut": "LUT", "ff": "FF", "dsp": "DSP", "bram36": "BRAM36"}
"""What synthesis counts, with the units."""


def quoted_clock_mhz(synthesis: Path, asked_mhz: float) -> float:
    """The clock for all of a design's rates and times: the one asked for, or less if its logic is slower."""
    return nominal_clock_mhz(asked_mhz, Synthesis.load(synthesis).logic_ns)


def write_resources(path: Path, device: str | dict[str, Any], asked_mhz: float, stem: Path) -> list[Metric]:
    """Write a row for each part of a stored `Synthesis`, and return its totals, fit and timing."""
    synthesis, part = Synthesis.load(path), load_device(device)
    listed = synthesis.parts | {"total": synthesis.total, f"{part.name} allows": part.budget}
    write_table(named_rows({name: asdict(used) for name, used in listed.items()}, "part"), stem)
    figures = {name: (amount, "count") for name, amount in asdict(synthesis.total).items()}
    figures["fits"] = (int(part.fits(synthesis.total)), "bool")
    if synthesis.logic_ns is not None:
        figures["logic_ns"] = (synthesis.logic_ns, "ns")
        figures["meets_clock"] = (int(nominal_clock_mhz(asked_mhz, synthesis.logic_ns) == asked_mhz), "bool")
    return metric_rows("synthesised", part.name, **figures)
