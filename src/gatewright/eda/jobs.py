"""What the workflow does to any design's folder."""

from pathlib import Path
from typing import Any

from gatewright.design import Design
from gatewright.eda.simulate import build_simulator
from gatewright.eda.synthesise import synthesise
from gatewright.targets.devices import load_device


def write_simulator(rtl: Path, folder: Path, threads: int) -> None:
    build_simulator(Design.load(rtl), folder, jobs=threads)


def write_synthesis(rtl: Path, record: Path, device: str | dict[str, Any], threads: int) -> None:
    synthesise(Design.load(rtl), load_device(device), record.parent, jobs=threads).save(record)
