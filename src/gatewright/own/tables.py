"""The tables of a model that was quantised without training."""

from pathlib import Path
from typing import Any

from gatewright.training.tables import write_tables


def write_pretrained_tables(folder: Path, **measurements: Any) -> None:
    write_tables(folder, **measurements)
    # It has no epochs to show.
    (folder / "training.png").unlink()
