"""The tables of a user's experiment: any classifier's, and one row for each device."""

from pathlib import Path
from typing import Any

import pandas as pd

from gatewright.records import read_record
from gatewright.report.tables import write_table
from gatewright.training.tables import write_tables

_COLUMNS = [
    "device",
    "clock_mhz",
    "frames_per_second",
    "latency_cycles",
    "lut",
    "ff",
    "dsp",
    "bram36",
    "fits",
]


def write_own_tables(folder: Path, devices: list[Path], trained: bool, **measurements: Any) -> None:
    write_tables(folder, **measurements)
    if not trained:
        # It has no epochs to show.
        (folder / "training.png").unlink()
    if devices:
        builds = pd.DataFrame(map(read_record, [measurements["builds"][0], *devices]))
        write_table(builds.filter(_COLUMNS).drop_duplicates(), folder / "devices")
