"""board/board.json: what routing gave, for a build's metrics, its summary and the host."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gatewright.eda.route import Routing
from gatewright.records import Record
from gatewright.settings import StreamShape

DEVICE = "ecp5-85f"
BITSTREAM = "ulx3s.bit"
RECORD = "board.json"


class Board(Record):
    """A bitstream, or the reason why the design has none."""

    refused: str | None = None
    identity: int = 0
    clock_mhz: float = 0
    """What the PLL makes, which is never more than the routed design meets."""
    routing: Routing | None = None
    frames: dict[str, StreamShape | None] = {}
    """For the host: the input of the custom RTL `before` the network, and the output of that `after` it."""

    @classmethod
    def of(cls, build: Path) -> Board:
        return cls.load(build / "board" / RECORD)


def routed_metrics(build: Path, cycles_per_frame: float) -> dict[str, Any]:
    """The figures that replace the nominal ones. The frame rate is at the bitstream's own clock."""
    board = Board.of(build)
    if not board.routing:
        return {}
    return {
        "routed_clock_mhz": round(board.routing.clock_mhz, 2),
        "clock_mhz": board.clock_mhz,
        "frames_per_second": board.clock_mhz * 1e6 / cycles_per_frame,
    }


def summary(build: Path) -> str:
    board = Board.of(build)
    if not board.routing:
        return f"There is no bitstream: {board.refused}."
    return (
        f"Routed at {board.routing.clock_mhz:.1f} MHz. {build / 'board' / BITSTREAM} runs it at "
        f"{board.clock_mhz:.4g} MHz on a ULX3S 85F, for `gatewright board`. It is untried on hardware."
    )
