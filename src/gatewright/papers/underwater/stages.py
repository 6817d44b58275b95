"""The custom RTL around the network, as the hardware settings `before` and `after` describe it."""

from collections.abc import Mapping
from typing import Any

from gatewright.errors import GatewrightError
from gatewright.paths import RTL

CLASSES = ("water", "plant", "reef", "rock")
WATER = CLASSES.index("water")
GRID = 4
_LABEL_BITS = (len(CLASSES) - 1).bit_length()


def tiler(raster: Mapping[str, int], queued: bool = False) -> dict[str, Any]:
    """The stage before the network. `queued` adds the registers that an ECP5 needs."""
    width, height, cell, lanes = (raster[key] for key in ("width", "height", "cell", "pixels_per_beat"))
    side = GRID * cell
    if width % side or height % side or min(width, height) < 2 * side or width % lanes or lanes > cell:
        raise GatewrightError(
            f"A {width}x{height} raster cannot be cut {GRID}x{GRID} into cells of {cell} at {lanes} pixels a "
            f"beat. In `underwater.raster`, make both sides multiples of {side} (two or more), the width a "
            "multiple of `pixels_per_beat`, and `cell` no less than `pixels_per_beat`."
        )
    own = [RTL / "underwater" / f"gw_{name}.sv" for name in ("cell_mean", "tile_order", "tiler")]
    return {
        "module": "gw_tiler",
        "files": list(map(str, own)),
        "parameters": {
            "WIDTH": width,
            "HEIGHT": height,
            "GRID": GRID,
            "CELL": cell,
            "LANES": lanes,
            "QUEUED": int(queued),
        },
        "reference": "gatewright.underwater.reference:tile_frames",
        "input": {"shape": [height, width, 3], "bits": 8, "lanes": 3 * lanes},
        "output": {"shape": [GRID**2, height // side, width // side, 3], "bits": 8, "lanes": 3},
    }


def board_settings(raster: Mapping[str, int], board: Mapping[str, Any]) -> dict[str, Any]:
    """What differs in the design for the ULX3S."""
    return {
        "device": "ecp5-85f",
        "frames_per_second": board["frames_per_second"],
        "before": tiler({**raster, "pixels_per_beat": board["pixels_per_beat"]}, queued=True),
    }


def hazard_flag() -> dict[str, Any]:
    """The stage after the network."""
    return {
        "module": "gw_hazard_flag",
        "files": [str(RTL / "underwater" / "gw_hazard_flag.sv")],
        "parameters": {"LABEL_BITS": _LABEL_BITS, "SAFE_LABELS": 1 << WATER},
        "reference": "gatewright.underwater.reference:flag_labels",
        "input": {"shape": [GRID**2], "bits": _LABEL_BITS, "lanes": 1},
        "output": {"shape": [GRID**2, 2], "bits": _LABEL_BITS, "lanes": 2},
    }
