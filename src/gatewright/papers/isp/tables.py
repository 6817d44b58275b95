"""The ISP's metrics and tables, from its stored measurements."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gatewright.blocks.isp.host import Speed
from gatewright.blocks.isp.process import Processed
from gatewright.papers.isp import figures
from gatewright.papers.isp.studies import Accuracy, Speeds
from gatewright.records import read_record
from gatewright.report.claims import published
from gatewright.report.metrics import Metric, metric_rows, write_metrics
from gatewright.report.resources import quoted_clock_mhz, write_resources
from gatewright.report.tables import named_rows, write_table
from gatewright.targets.devices import load_device

PAPER_SIZE, PAPER = (1280, 960), published("isp")
SCENE, CAPTURES = "sensor model on Middlebury motorcycle", "tof-dual-frequency"
AGREEMENT = [
    "fixed_point_rms_mm",
    "fixed_point_largest_mm",
    "point_rms_mm",
    "intensity_rms_codes",
    "confidence_rms",
]


def write_tables(
    folder: Path,
    processed: list[Path],
    accuracy: Path,
    pictures: Path,
    speeds: Path,
    cpu: Path,
    synthesis: Path,
    profiles: list[str],
    device: str | dict[str, Any],
    captures: Path | None = None,
    capture_pictures: Path | None = None,
    capture_frames: Path | None = None,
) -> None:
    runs = {path.name: Processed.load(path / "metrics.json") for path in processed}
    asked_mhz = runs[profiles[0]].clock_mhz
    clock_mhz, part = quoted_clock_mhz(synthesis, asked_mhz), load_device(device).name
    rows = _speed(folder, runs, profiles, Speeds.load(speeds), read_record(cpu)["times"], clock_mhz)
    rows += write_resources(synthesis, device, asked_mhz, folder / "resources")
    rows.append(Metric("clock_mhz", clock_mhz, "MHz, nominal", "modelled", part, PAPER["clock_mhz"]))
    measured = Accuracy.load(accuracy)
    rows += _accuracy(folder, measured)
    figures.draw_model(folder, np.load(pictures), measured.errors)
    errors = {f"{name}, {SCENE}": runs[name].fixed_point_rms_mm for name in profiles}
    if captures and capture_pictures and capture_frames:
        rows += _captures(folder, read_record(captures)["captures"], np.load(capture_pictures))
        runs[CAPTURES] = Processed.load(capture_frames / "metrics.json")
        errors[CAPTURES] = runs[CAPTURES].fixed_point_rms_mm
    agreement = named_rows({name: dict(run) for name, run in runs.items()}, "recording")
    write_table(agreement[["valid_percent", *AGREEMENT, "same_flags_percent"]], folder / "fixed_point")
    worst = max(errors, key=lambda name: errors[name] or 0)
    if (error := errors[worst]) is not None:
        rows.append(Metric("fixed_point_rms_mm", error, "mm", "simulated", worst))
    write_metrics([row for row in rows if row.value is not None], folder / "metrics.csv")


def _speed_row(run: Speed, clock_mhz: float) -> dict[str, Any]:
    traffic = run.read_bytes_per_frame + run.written_bytes_per_frame
    rate = clock_mhz * 1e6 / run.cycles_per_frame if run.cycles_per_frame else None
    strategy = "{layout}, chunks of {chunk_pixels}, {frames} buffered".format(**dict(run.buffering))
    return {
        "resolution": f"{run.width}x{run.height}",
        "frequencies": run.frequencies,
        "input": f"{run.phases} phases" if run.input == "raw" else run.input,
        "buffering": strategy if run.input == "raw" else "none",
        "cycles_per_frame": run.cycles_per_frame,
        "frames_per_second": rate,
        "latency_ms": run.latency_cycles / clock_mhz / 1000,
        "written_mb": run.written_bytes_per_frame / 1e6,
        "read_mb": run.read_bytes_per_frame / 1e6,
        "traffic_gb_per_s": traffic * rate / 1e9 if rate else None,
        "seeks_per_frame": round(run.seeks_per_frame),
    }


def _speed(
    folder: Path,
    runs: dict[str, Processed],
    profiles: list[str],
    speeds: Speeds,
    times: list[Any],
    clock_mhz: float,
) -> list[Metric]:
    (arithmetic,) = speeds.arithmetic
    listed = {name: _speed_row(run, clock_mhz) for name, run in {**runs, "I/Q stream": arithmetic}.items()}
    write_table(named_rows(listed, "profile"), folder / "speed")
    first, dataset = runs[profiles[0]], f"{profiles[0]}, {SCENE}"
    strategies = pd.DataFrame(_speed_row(run, clock_mhz) for run in [first, *speeds.strategies])
    write_table(strategies.drop(columns=["resolution", "frequencies", "input"]), folder / "buffering")

    rates = {name: listed[name]["frames_per_second"] for name in profiles}
    cpu = pd.DataFrame(times, index=pd.Index(profiles, name="profile"))
    cpu["rtl_ms"] = [1000 / rate for rate in rates.values()]
    cpu["times_faster_than_float32"] = cpu["float32_ms"] / cpu["rtl_ms"]
    write_table(cpu, folder / "cpu")

    as_paper = (first.width, first.height) == PAPER_SIZE and clock_mhz == PAPER["clock_mhz"]
    paper = PAPER["frames_per_second"] if as_paper else None
    per_cycle = arithmetic.width * arithmetic.height / listed["I/Q stream"]["cycles_per_frame"]
    streamed = f"{arithmetic.frequencies} frequencies, {SCENE}"
    return [
        Metric("frames_per_second", rates[profiles[0]], "frames/s", "simulated", dataset, paper),
        *metric_rows(
            "simulated",
            dataset,
            cycles_per_frame=(listed[profiles[0]]["cycles_per_frame"], "cycles"),
            latency_cycles=(first.latency_cycles, "cycles"),
            memory_traffic=(listed[profiles[0]]["traffic_gb_per_s"], "GB/s"),
        ),
        Metric("arithmetic_pixels_per_cycle", per_cycle, "pixels/cycle", "simulated", streamed),
        Metric("cpu_ms_per_frame", times[0]["float32_ms"], "ms", "software", dataset),
        *(
            Metric(f"frames_per_second_{name}", rates[name], "frames/s", "simulated", f"{name}, {SCENE}")
            for name in profiles[1:]
        ),
    ]


def _accuracy(folder: Path, accuracy: Accuracy) -> list[Metric]:
    errors = pd.DataFrame(accuracy.errors).rename(columns=lambda name: name.removeprefix("direct_"))
    errors["mhz"] = [", ".join(f"{mhz:g}" for mhz in listed) for listed in errors["mhz"]]
    errors.index = pd.RangeIndex(1, len(errors) + 1, name="frequencies")
    write_table(
        errors.rename(columns=lambda name: name.replace("second_", "multipath_")), folder / "frequencies"
    )
    write_table(pd.DataFrame(accuracy.detection), folder / "multipath")
    write_table(pd.DataFrame(accuracy.stages), folder / "stages")

    figures.draw_sweep(folder, errors)
    last = accuracy.errors[-1]
    values = {
        "range_m": (last["range_m"], "m"),
        "depth_rms_mm": (last["direct_rms_mm"], "mm"),
        "wrong_wraps_percent": (last["direct_wrong_wraps_percent"], "%"),
    }
    if accuracy.detection:
        for name in ("precision_percent", "recall_percent"):
            values[f"multipath_{name}"] = (accuracy.detection[-1][name], "%")
    return metric_rows("simulated", f"{len(errors)} frequencies, {SCENE}", **values)


def _captures(folder: Path, captures: list[dict[str, Any]], pictures: Any) -> list[Metric]:
    write_table(pd.DataFrame(captures), folder / "captures")
    figures.draw_captures(folder, captures, pictures)
    units = {"median_difference_mm": "mm", "bias_mm": "mm", "wraps_agree_percent": "%", "valid_percent": "%"}
    return [
        Metric(f"captures_{name}", captures[-1][name], unit, "simulated", CAPTURES)
        for name, unit in units.items()
    ]
