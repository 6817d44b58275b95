"""The JSON records that a build's steps leave, and the figures gathered from them."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from gatewright.files import write_text

FORMAT = 1
DEFAULT_CLOCK_MHZ = 100
LOGIC_SHARE = 0.6
"""Of the clock period. Yosys knows no routing delays, so the rest is left to them."""


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT} | record, indent=1) + "\n")


def read_record(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))


def write_metrics(folder: Path, synthesised: bool, clock_mhz: float = DEFAULT_CLOCK_MHZ) -> None:
    folded, simulated = read_record(folder / "folding.json"), read_record(folder / "simulation.json")
    synthesis = read_record(folder / "synthesis.json") if synthesised else {}
    metrics = simulated | {
        "predicted_cycles_per_frame": folded["cycles_per_frame"],
        "predicted": folded["predicted"],
    }
    if synthesised:
        metrics |= synthesis["total"] | {
            key: synthesis[key] for key in ("device", "fits", "logic_ns", "critical_path")
        }
        # A clock that the logic is too slow for is never quoted.
        clock_mhz = min(clock_mhz, int(1000 * LOGIC_SHARE / synthesis["logic_ns"]))
    metrics |= {"clock_mhz": clock_mhz, "frames_per_second": clock_mhz * 1e6 / simulated["cycles_per_frame"]}
    layers = [layer | synthesis.get("parts", {}).get(layer["name"], {}) for layer in folded["layers"]]
    metrics["layers"] = [
        layer for layer in layers if layer["kind"] != "port" or any(layer["predicted"].values())
    ]
    write_record(folder / "metrics.json", metrics | read_record(folder / "network" / "report.json"))
