"""The benchmark's tables and metrics.csv, from each build's metrics.json."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import pandas as pd

from gatewright.papers.benchmark.figures import draw_speed
from gatewright.records import read_record
from gatewright.report.claims import load_claims
from gatewright.report.metrics import Metric, metric_rows, write_metrics
from gatewright.report.resources import RESOURCES
from gatewright.report.tables import named_rows, write_table
from gatewright.settings import DEFAULT_CLOCK_MHZ

Builds = Mapping[str, Mapping[str, Any]]
_MODELLED = ("lut", "dsp", "bram36")
_DATASET = "random weights"


def write_tables(
    folder: Path, stock: list[Path], tuned: list[Path], networks: Builds, published: Builds
) -> None:
    finn, ours = ({path.parents[1].name: read_record(path) for path in paths} for paths in (stock, tuned))
    held_out = {name for name, spec in networks.items() if spec.get("held_out")}
    speed, errors = _speed(finn, ours, networks), _cost_errors(ours, held_out)
    write_table(speed, folder / "speed")
    write_table(_resources(finn, ours), folder / "resources")
    write_table(errors, folder / "cost_model")
    metrics = [*_speed_metrics(speed, held_out), *_error_metrics(errors, held_out)]
    if published:
        claimed = load_claims("benchmark").figures
        write_table(_published(ours, published, claimed), folder / "published")
        metrics += _published_metrics(ours, published, claimed)
    draw_speed(speed, folder / "speed.png")
    write_metrics(metrics, folder / "metrics.csv")


def _speed(finn: Builds, ours: Builds, networks: Builds) -> pd.DataFrame:
    rows = {}
    for name, spec in networks.items():
        theirs, own = finn[name], ours[name]
        # FINN is never marked down for a long logic path, and we always are.
        finn_rate = theirs["requested_clock_mhz"] * 1e6 / theirs["cycles_per_frame"]
        rows[name] = {
            "held out": "yes" if spec.get("held_out") else "no",
            "bits": f"w{spec['weight_bits']} a{spec['activation_bits']}",
            "FINN estimate": theirs["predicted_cycles_per_frame"],
            "FINN by hand, at best": theirs["sweep"]["hand_folded_bound"],
            "FINN cycles": theirs["cycles_per_frame"],
            "our cycles": own["cycles_per_frame"],
            "FINN frames/s": finn_rate,
            "our frames/s": own["frames_per_second"],
            "speedup": own["frames_per_second"] / finn_rate,
        }
    return named_rows(rows, "network")


def _resources(finn: Builds, ours: Builds) -> pd.DataFrame:
    columns = (*RESOURCES, "fits", "logic_ns", "clock_mhz", "latency_cycles")
    return pd.DataFrame(
        {"network": name, "kernels": side} | {column: builds[name][column] for column in columns}
        for name in finn
        for side, builds in (("stock FINN", finn), ("Gatewright", ours))
    )


def _cost_errors(ours: Builds, held_out: set[str]) -> pd.DataFrame:
    rows = {}
    for name, build in ours.items():
        row: dict[str, Any] = {"held out": "yes" if name in held_out else "no"}
        for resource in _MODELLED:
            predicted, counted = build["predicted"][resource], build[resource]
            # Where Yosys counts none, the error is taken against one.
            error = 100 * (predicted - counted) / (counted or 1)
            row |= {
                f"{resource} predicted": predicted,
                f"{resource} Yosys": counted,
                f"{resource} error %": error,
            }
        rows[name] = row
    return named_rows(rows, "network")


def _published(ours: Builds, published: Builds, claims: Builds) -> pd.DataFrame:
    rows = {}
    for name, spec in published.items():
        own, claim = ours.get(name, {}), claims.get(name, {})
        their_rate = (
            DEFAULT_CLOCK_MHZ * 1e6 / claim["cycles_per_frame"] / claim["lut"] if "lut" in claim else None
        )
        rows[name] = {
            "our cycles": own.get("cycles_per_frame"),
            "their cycles": claim.get("cycles_per_frame"),
            "our latency": own.get("latency_cycles"),
            "their latency": claim.get("latency_cycles"),
            "our LUT (Yosys)": own.get("lut"),
            "our DSP": own.get("dsp"),
            "our bram36": own.get("bram36"),
            "their LUT": claim.get("lut"),
            "our frames/s per LUT": own["frames_per_second"] / own["lut"] if own else None,
            f"their frames/s per LUT at {DEFAULT_CLOCK_MHZ} MHz": their_rate,
            "their cycles are from": claim.get("source"),
            "their LUTs are from": claim.get("lut_source"),
            "note": None if own else f"Left out: no folder of benchmark.model_folders holds {spec['file']}.",
        }
    return named_rows(rows, "network")


def _speed_metrics(speed: pd.DataFrame, held_out: set[str]) -> list[Metric]:
    ratios = speed["speedup"]
    figures = {"speedup_geomean": (geometric_mean(ratios), "ratio"), "speedup_min": (ratios.min(), "ratio")}
    if held_out:
        figures["speedup_geomean_held_out"] = (geometric_mean(ratios[sorted(held_out)]), "ratio")
    for name, row in speed.iterrows():
        figures[f"speedup_{name}"] = (row["speedup"], "ratio")
        figures[f"cycles_per_frame_{name}"] = (row["our cycles"], "cycles")
        figures[f"finn_cycles_per_frame_{name}"] = (row["FINN cycles"], "cycles")
    return metric_rows("simulated", _DATASET, **figures)


def _error_metrics(errors: pd.DataFrame, held_out: set[str]) -> Iterator[Metric]:
    for resource in _MODELLED:
        column, metric = errors[f"{resource} error %"], f"cost_model_{resource}_error"
        yield Metric(f"{metric}_max", column.abs().max(), "%", "synthesised")
        if held_out:
            yield Metric(f"{metric}_max_held_out", column[sorted(held_out)].abs().max(), "%", "synthesised")
        yield from (Metric(f"{metric}_{name}", error, "%", "synthesised") for name, error in column.items())


def _published_metrics(ours: Builds, published: Builds, claims: Builds) -> Iterator[Metric]:
    for name, spec in published.items():
        if name in ours:
            own, claim, dataset = ours[name], claims.get(name, {}), spec.get("file", _DATASET)
            for key, unit, basis in (
                ("cycles_per_frame", "cycles", "simulated"),
                ("lut", "LUT", "synthesised"),
            ):
                yield Metric(f"{key}_{name}", own[key], unit, basis, dataset, claim.get(key))
