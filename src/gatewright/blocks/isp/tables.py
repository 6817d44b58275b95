"""The ISP's metrics, tables and figures, from its stored measurements."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewright.records import read_record
from gatewright.report.claims import published
from gatewright.report.metrics import Metric, write_metrics
from gatewright.report.resources import write_resources
from gatewright.report.style import figure
from gatewright.report.tables import write_table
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
    captures: list[Path],
    profiles: list[str],
    device: str | dict[str, Any],
) -> None:
    """`captures` is empty, or the real captures' comparison, pictures and metrics."""
    folder = Path(folder)
    runs = {path.parent.name: read_record(path) for path in processed}
    first = runs[profiles[0]]
    rows = _speed(folder, runs, profiles, read_record(speeds), read_record(cpu)["times"])
    clock_mhz, part = first["clock_mhz"], load_device(device).name
    rows += write_resources(synthesis, device, clock_mhz, folder / "resources")
    rows.append(Metric("clock_mhz", clock_mhz, "MHz, nominal", "modelled", part, PAPER["clock_mhz"]))
    rows += _accuracy(folder, read_record(accuracy))
    _model_pictures(folder, np.load(pictures), read_record(accuracy)["errors"])
    scored = {f"{name}, {SCENE}": runs[name] for name in profiles}
    if captures:
        rows += _captures(folder, read_record(captures[0])["captures"], np.load(captures[1]))
        runs[CAPTURES] = scored[CAPTURES] = read_record(captures[2])
    agreement = pd.DataFrame(runs).T.rename_axis("recording")
    write_table(agreement[["valid_percent", *AGREEMENT, "same_flags_percent"]], folder / "fixed_point")
    worst = max(scored, key=lambda name: scored[name]["fixed_point_rms_mm"] or 0)
    rows.append(Metric("fixed_point_rms_mm", scored[worst]["fixed_point_rms_mm"], "mm", "simulated", worst))
    write_metrics([row for row in rows if row.value is not None], folder / "metrics.csv")


def _speed_row(run: dict[str, Any]) -> dict[str, Any]:
    traffic, rate = run["read_bytes_per_frame"] + run["written_bytes_per_frame"], run["frames_per_second"]
    strategy = "{layout}, chunks of {chunk_pixels}, {frames} buffered".format(**run["buffering"])
    return {
        "resolution": f"{run['width']}x{run['height']}",
        "frequencies": run["frequencies"],
        "input": f"{run['phases']} phases" if run["input"] == "raw" else run["input"],
        "buffering": strategy if run["input"] == "raw" else "none",
        "cycles_per_frame": run["cycles_per_frame"],
        "frames_per_second": rate,
        "latency_ms": run["latency_cycles"] / run["clock_mhz"] / 1000,
        "written_mb": run["written_bytes_per_frame"] / 1e6,
        "read_mb": run["read_bytes_per_frame"] / 1e6,
        "traffic_gb_per_s": rate and traffic * rate / 1e9,
        "seeks_per_frame": round(run["seeks_per_frame"]),
    }


def _speed(
    folder: Path, runs: dict[str, Any], profiles: list[str], speeds: dict[str, Any], times: list[Any]
) -> list[Metric]:
    (arithmetic,) = speeds["arithmetic"]
    listed = {**runs, "I/Q stream": arithmetic}
    write_table(
        pd.DataFrame([{"profile": name, **_speed_row(run)} for name, run in listed.items()]), folder / "speed"
    )
    first, dataset = runs[profiles[0]], f"{profiles[0]}, {SCENE}"
    strategies = pd.DataFrame(map(_speed_row, [first, *speeds["strategies"]]))
    write_table(strategies.drop(columns=["resolution", "frequencies", "input"]), folder / "buffering")

    cpu = pd.DataFrame(times, index=pd.Index(profiles, name="profile"))
    cpu["rtl_ms"] = [1000 / runs[name]["frames_per_second"] for name in profiles]
    cpu["times_faster_than_float32"] = cpu["float32_ms"] / cpu["rtl_ms"]
    write_table(cpu, folder / "cpu")

    as_paper = ((first["width"], first["height"]), first["clock_mhz"]) == (PAPER_SIZE, PAPER["clock_mhz"])
    paper = PAPER["frames_per_second"] if as_paper else None
    per_cycle = arithmetic["width"] * arithmetic["height"] / arithmetic["cycles_per_frame"]
    rows = [
        Metric("frames_per_second", first["frames_per_second"], "frames/s", "simulated", dataset, paper),
        Metric("cycles_per_frame", first["cycles_per_frame"], "cycles", "simulated", dataset),
        Metric("latency_cycles", first["latency_cycles"], "cycles", "simulated", dataset),
        Metric("memory_traffic", _speed_row(first)["traffic_gb_per_s"], "GB/s", "simulated", dataset),
        Metric(
            "arithmetic_pixels_per_cycle",
            per_cycle,
            "pixels/cycle",
            "simulated",
            f"{arithmetic['frequencies']} frequencies, {SCENE}",
        ),
        Metric("cpu_ms_per_frame", times[0]["float32_ms"], "ms", "software", dataset),
    ]
    return rows + [
        Metric(
            f"frames_per_second_{name}",
            runs[name]["frames_per_second"],
            "frames/s",
            "simulated",
            f"{name}, {SCENE}",
        )
        for name in profiles[1:]
    ]


def _accuracy(folder: Path, accuracy: dict[str, Any]) -> list[Metric]:
    errors = pd.DataFrame(accuracy["errors"]).rename(columns=lambda name: name.removeprefix("direct_"))
    errors["mhz"] = [", ".join(f"{mhz:g}" for mhz in listed) for listed in errors["mhz"]]
    errors.index = pd.RangeIndex(1, len(errors) + 1, name="frequencies")
    write_table(
        errors.rename(columns=lambda name: name.replace("second_", "multipath_")), folder / "frequencies"
    )
    write_table(pd.DataFrame(accuracy["detection"]), folder / "multipath")
    write_table(pd.DataFrame(accuracy["stages"]), folder / "stages")

    with figure(folder / "frequencies.png", 1, 3, size=(10, 3)) as (reach, noise, wraps):
        reach.bar(errors.index, errors["range_m"])
        for prefix, label in (("", "direct light"), ("dim_", "dim light"), ("second_", "multipath")):
            noise.plot(errors[f"{prefix}rms_mm"].astype(float), "o-", label=label)
            wraps.plot(errors[f"{prefix}wrong_wraps_percent"].astype(float), "o-")
        wraps.set_yscale("symlog", linthresh=0.01)
        noise.legend()
        for axes, title in ((reach, "Range (m)"), (noise, "RMS error (mm)"), (wraps, "Wrong wraps (%)")):
            axes.set(title=title, xlabel="frequencies", xticks=errors.index, ylim=(0, None))
            axes.yaxis.set_major_formatter("{x:g}")

    last, dataset = accuracy["errors"][-1], f"{len(errors)} frequencies, {SCENE}"
    figures = [("range_m", last["range_m"], "m"), ("depth_rms_mm", last["direct_rms_mm"], "mm")]
    figures.append(("wrong_wraps_percent", last["direct_wrong_wraps_percent"], "%"))
    for detection in accuracy["detection"][-1:]:
        figures += [
            (f"multipath_{name}", detection[name], "%") for name in ("precision_percent", "recall_percent")
        ]
    return [Metric(name, value, unit, "simulated", dataset) for name, value, unit in figures]


def _show_distance(axes: Any, distance_mm: NDArray, title: str, farthest_m: float) -> Any:
    """Invalid pixels, which are zero, stay blank."""
    axes.set(title=title, xticks=[], yticks=[])
    return axes.imshow(
        np.ma.masked_equal(distance_mm, 0) / 1000,
        cmap="turbo",
        vmin=0,
        vmax=farthest_m,
        interpolation="nearest",
    )


def _model_pictures(folder: Path, pictures: Any, errors: list[dict[str, Any]]) -> None:
    counts = sorted({1, min(2, len(errors)), len(errors)})
    titles = {
        f"direct_{n}": f"{n} of {len(errors)} frequencies, range {errors[n - 1]['range_m']:.1f} m"
        for n in counts
    }
    shown, farthest_m = {"truth": "Ground truth"} | titles, pictures["truth"].max() / 1000
    with figure(folder / "depth.png", 1, len(shown), size=(3.4 * len(shown), 2.8)) as row:
        for axes, (name, title) in zip(row, shown.items(), strict=True):
            image = _show_distance(axes, pictures[name], title, farthest_m)
        axes.figure.colorbar(image, ax=row, label="distance (m)", shrink=0.8)
    with figure(folder / "multipath.png", 1, 2, size=(7, 2.9)) as row:
        for axes, name, title in zip(
            row, ("second_path", "flagged"), ("Second path", "Flagged"), strict=True
        ):
            axes.imshow(pictures[name])
            axes.set(title=title, xticks=[], yticks=[])


def _captures(folder: Path, captures: list[dict[str, Any]], pictures: Any) -> list[Metric]:
    write_table(pd.DataFrame(captures), folder / "captures")
    titles = {"single": "70 MHz alone", "fused": "40 and 70 MHz", "theirs": "Su et al."}
    with figure(folder / "captures.png", len(captures) - 1, 3, size=(10, 7.2)) as grid:
        for index, row in enumerate(grid):
            for axes, (name, title) in zip(row, titles.items(), strict=True):
                image = _show_distance(axes, pictures[name][index], title if index == 0 else "", 4)
            row[0].set_ylabel(captures[index]["capture"])
        axes.figure.colorbar(image, ax=grid, label="distance (m)", shrink=0.6, extend="max")
    units = {"median_difference_mm": "mm", "bias_mm": "mm", "wraps_agree_percent": "%", "valid_percent": "%"}
    return [
        Metric(f"captures_{name}", captures[-1][name], unit, "simulated", CAPTURES)
        for name, unit in units.items()
    ]
