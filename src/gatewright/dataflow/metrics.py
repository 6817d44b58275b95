"""Gathers a build's figures from the records that its steps leave."""

from __future__ import annotations

from pathlib import Path

from gatewright.eda.clock import nominal_limit_mhz
from gatewright.records import read_record, write_record

DEFAULT_CLOCK_MHZ = 100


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
        clock_mhz = min(clock_mhz, int(nominal_limit_mhz(synthesis["logic_ns"])))
    metrics |= {"clock_mhz": clock_mhz, "frames_per_second": clock_mhz * 1e6 / simulated["cycles_per_frame"]}
    layers = [layer | synthesis.get("parts", {}).get(layer["name"], {}) for layer in folded["layers"]]
    metrics["layers"] = [
        layer for layer in layers if layer["kind"] != "port" or any(layer["predicted"].values())
    ]
    if multipliers := sum(layer.get("multipliers", 0) for layer in layers):
        macs = sum(layer.get("macs", 0) for layer in layers)
        metrics["gops"] = 2e-9 * macs * metrics["frames_per_second"]
        metrics["multiplier_busy"] = macs / (multipliers * simulated["cycles_per_frame"])
    write_record(folder / "metrics.json", metrics | read_record(folder / "network" / "report.json"))
