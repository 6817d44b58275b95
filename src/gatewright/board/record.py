"""board/board.json: what routing gave, for a build's metrics, its summary and the host."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gatewright.records import read_record

DEVICE = "ecp5-85f"
BITSTREAM = "ulx3s.bit"
RECORD = "board.json"


def routed_metrics(build: Path, cycles_per_frame: float) -> dict[str, Any]:
    """The figures that replace the nominal ones. The frame rate is at the bitstream's own clock."""
    board = read_record(build / "board" / RECORD)
    if "refused" in board:
        return {}
    return {
        "routed_clock_mhz": round(board["routing"]["clock_mhz"], 2),
        "clock_mhz": board["clock_mhz"],
        "frames_per_second": board["clock_mhz"] * 1e6 / cycles_per_frame,
    }


def summary(build: Path) -> str:
    board = read_record(build / "board" / RECORD)
    if "refused" in board:
        return f"There is no bitstream: {board['refused']}."
    return (
        f"Routed at {board['routing']['clock_mhz']:.1f} MHz. {build / 'board' / BITSTREAM} runs it at "
        f"{board['clock_mhz']:.4g} MHz on a ULX3S 85F, for `gatewright board`. It is untried on hardware."
    )
