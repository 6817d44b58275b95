"""The tables of a user's experiment: any classifier's, and one row for each device."""

from pathlib import Path
from typing import Any

import pandas as pd

from gatewright.records import read_record
from gatewright.report.classifier import write_tables
from gatewright.report.tables import write_table

_COLUMNS = ["clock_mhz", "frames_per_second", "latency_cycles", "lut", "ff", "dsp", "bram36", "fits"]


def write_own_tables(folder: Path, other_builds: list[Path], devices: list[str], **measurements: Any) -> None:
    """`devices` are those of the first build and then of `other_builds`."""
    write_tables(folder, **measurements)
    if other_builds:
        builds = map(read_record, [measurements["builds"][0], *other_builds])
        write_table(
            pd.DataFrame(builds, pd.Index(devices, name="device")).filter(_COLUMNS), folder / "devices"
        )
