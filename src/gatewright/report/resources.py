"""The table and metrics of a design's synthesis."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from gatewright.eda.clock import nominal_limit_mhz
from gatewright.report.metrics import Metric
from gatewright.report.tables import write_table
from gatewright.targets.devices import Resources, load_device


def write_resources(path: Path, device: str | dict[str, Any], clock_mhz: float, stem: Path) -> list[Metric]:
    """From a stored `Synthesis`: a row for each part, and the totals, fit and timing as metrics."""
    synthesis, part = json.loads(path.read_text(encoding="utf-8")), load_device(device)
    total, logic_ns = synthesis["total"], synthesis["logic_ns"]
    listed = synthesis["parts"] | {"total": total, f"{part.name} allows": vars(part.budget)}
    write_table(pd.DataFrame(listed).T.rename_axis("part"), stem)
    figures = [(name, amount, "count") for name, amount in total.items()]
    figures.append(("fits", int(part.fits(Resources(**total))), "bool"))
    if logic_ns is not None:
        in_time = clock_mhz <= nominal_limit_mhz(logic_ns)
        figures += [("logic_ns", logic_ns, "ns"), ("meets_clock", int(in_time), "bool")]
    return [Metric(name, value, unit, "synthesised", part.name) for name, value, unit in figures]
