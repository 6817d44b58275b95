"""metrics.csv: the figures of an experiment, each with what it rests on."""

import csv
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path
from typing import Any

from gatewright.data.csv_file import read_table
from gatewright.files import atomic_path
from gatewright.text import spreadsheet_text

BASES = ("simulated", "synthesised", "routed", "software", "modelled")
_BARE_UNITS = ("fraction", "share", "ratio", "count", "bool", "boolean", "yes or no")


@dataclass(frozen=True)
class Metric:
    metric: str
    value: float
    unit: str
    basis: str
    dataset: str = ""
    paper: float | str | None = None
    """The paper's figure for the same thing, where it has a comparable one."""

    def __post_init__(self) -> None:
        if self.basis not in BASES:
            raise ValueError(f"The basis of {self.metric} is {self.basis!r}, not one of {', '.join(BASES)}.")

    @property
    def spoken_unit(self) -> str:
        """The unit as it is written after a figure."""
        return "" if self.unit in _BARE_UNITS else self.unit.replace("1/s", "per s")


def metric_rows(
    basis: str, dataset: str = "", prefix: str = "", /, **figures: tuple[float, str]
) -> list[Metric]:
    """Rows that rest on the same thing, each given as `name=(value, unit)`."""
    return [Metric(prefix + name, value, unit, basis, dataset) for name, (value, unit) in figures.items()]


def interval_rows(name: str, estimate: Iterable[float], unit: str, basis: str, dataset: str) -> list[Metric]:
    """A value and the ends of its interval, as NAME, NAME_low and NAME_high."""
    named = zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True)
    return [Metric(metric, value, unit, basis, dataset) for metric, value in named]


def write_metrics(
    rows: Iterable[Metric], path: str | os.PathLike[str], paper: Mapping[str, float | str] | None = None
) -> None:
    """Write metrics.csv. `paper`, as from `claims.published`, fills the last column by the rows' names."""
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(field.name for field in fields(Metric))
        for row in rows:
            if paper and row.metric in paper:
                row = replace(row, paper=paper[row.metric])
            writer.writerow(map(_cell, astuple(row)))


def read_metrics(path: str | os.PathLike[str]) -> dict[str, Metric]:
    """The rows by name. The paper's figures stay text."""
    table = read_table(Path(path), lambda row, _: row if "metric" in row else None, "the column `metric`.")
    rows: list[dict[str, Any]] = [dict(zip(table.header, row, strict=True)) for row in table.rows.values()]
    for row in rows:
        row["value"] = float(row["value"] or "nan")
    return {row["metric"]: Metric(**row) for row in rows}


def _cell(value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return spreadsheet_text(value or "")
    return str(int(value)) if isinstance(value, numbers.Integral) else f"{float(value):.10g}"
