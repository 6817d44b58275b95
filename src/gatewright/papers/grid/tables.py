"""The grid experiment's tables, roofline and metrics."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gatewright.data.samples import Samples
from gatewright.dataflow.kernels.base import Folding
from gatewright.papers.grid.accuracy import FLOAT, labels_of, loss_points, recall_rows, share_right
from gatewright.papers.grid.crops import spread
from gatewright.records import read_record
from gatewright.report.claims import published
from gatewright.report.metrics import Metric, write_metrics
from gatewright.report.style import COLOURS, PAPER, figure
from gatewright.report.tables import write_table
from gatewright.training.record import Record
from gatewright.training.scores import mean_recall, predicted

TITLES = {"lenet": "LeNet-5", "alexnet": "AlexNet"}
BEFORE, AFTER = "before", "after"
_SOLVERS = {"exact": "exact search", "genetic": "genetic algorithm"}


@dataclass
class Study:
    """One network's measurements."""

    name: str
    settings: dict[str, Any]
    test: Samples
    models: dict[str, list[Record]]
    """By folder name, for each seed."""
    builds: dict[str, dict[str, Any]]
    outputs: dict[str, Path]
    searches: dict[str, Any]

    def layers(self, design: str) -> list[dict[str, Any]]:
        return [layer for layer in self.builds[design]["layers"] if "macs" in layer]

    def model(self, design: str) -> list[Record]:
        return self.models[self.settings["designs"][design]["model"]]

    def traffic(self, design: str) -> float:
        """Bytes of weights and indices for each frame, in steady state."""
        return float(sum(layer["dram_bytes"] for layer in self.layers(design)))


def write_tables(folder: Path, settings: dict[str, Any], **inputs: Any) -> None:
    studies = [_load(name, settings[name], inputs) for name in TITLES]
    speed = pd.DataFrame(_speed(study, design) for study in studies for design in study.builds)
    tables = {
        "parameters": pd.DataFrame(row for study in studies for row in _parameters(study)),
        "speed": speed[speed["LUT"].notna() | speed["design"].isin([BEFORE, AFTER])],
        "techniques": pd.DataFrame(_techniques(studies[0])),
        "accuracy": pd.DataFrame(
            {"network": TITLES[study.name], "dataset": study.test.name} | row
            for study in studies
            for row in recall_rows(_named_models(study), study.test)
        ),
        "search": pd.DataFrame(row for study in studies for row in _search(study)),
        "front": pd.DataFrame(row for study in studies for row in _front(study)),
    }
    for stem, table in tables.items():
        write_table(table, folder / stem)
    _draw_rooflines(studies, folder / "roofline.png")

    rows = [row for study in studies for row in _metrics(study)]
    for name, worse in (("accuracy_loss_points", max), ("mean_recall", min), ("dense_pruned", min)):
        both = [row for row in rows if row.metric in (f"{network}_{name}" for network in TITLES)]
        rows.append(replace(worse(both, key=lambda row: row.value), metric=name))
    paper = published("grid") if settings["data"]["source"] != "seeded" else {}
    write_metrics((replace(row, paper=paper.get(row.metric)) for row in rows), folder / "metrics.csv")


def _load(name: str, settings: dict[str, Any], inputs: dict[str, Any]) -> Study:
    models = defaultdict(list)
    for path in inputs[f"{name}_records"]:
        models[path.parent.name].append(Record.load(path))
    builds = dict(zip(settings["designs"], map(read_record, inputs[f"{name}_builds"]), strict=True))
    outputs = dict(zip(settings["designs"], inputs[f"{name}_outputs"], strict=True))
    test = Samples.load(inputs[f"{name}_samples"]).part("test")
    return Study(name, settings, test, models, builds, outputs, read_record(inputs[f"{name}_searches"]))


def _named_models(study: Study) -> dict[str, list[Record]]:
    def title(model: str) -> str:
        designs = [name for name, design in study.settings["designs"].items() if design["model"] == model]
        return f"{min(designs, key=lambda name: name not in (BEFORE, AFTER))}: {model}" if designs else model

    return {title(model): records for model, records in study.models.items()}


def _hardware(study: Study, design: str) -> dict[str, Any]:
    return dict(study.settings["hardware"] | study.settings["designs"][design]["hardware"])


def _parameters(study: Study) -> Iterator[dict[str, Any]]:
    for design in (name for name in (BEFORE, AFTER) if name in study.builds):
        for layer in study.layers(design):
            folding, period = Folding(**layer["folding"]), study.builds[design]["cycles_per_frame"]
            batched = folding.source == "dram" and layer["name"].startswith("dense")
            yield {
                "network": TITLES[study.name], "design": design, "layer": layer["name"], "core": folding.core,
                "weights": folding.source, **dict(zip(("Tm", "Tn", "Th"), folding.unrolling, strict=True)),
                "G": _hardware(study, design).get("batch", 1) if batched else 1,
                "useful MACs": layer["macs"], "busy": layer["macs"] / (layer["multipliers"] * period),
            }  # fmt: skip


def _speed(study: Study, design: str) -> dict[str, Any]:
    build = study.builds[design]
    return {
        "network": TITLES[study.name], "design": design, "device": _hardware(study, design)["device"],
        "MHz": build["clock_mhz"], "GOPS": build["gops"],
        "multipliers": sum(layer["multipliers"] for layer in study.layers(design)),
        "busy": build["multiplier_busy"], "µs per image": 1e6 / build["frames_per_second"],
        "latency µs": build["latency_cycles"] / build["clock_mhz"],
        "GOPS per DSP": build["gops"] / build["dsp"] if build.get("dsp") else None,
        "LUT": build.get("lut"), "DSP": build.get("dsp"), "bram36": build.get("bram36"),
        "logic ns": build.get("logic_ns"), "fits": build.get("fits"),
    }  # fmt: skip


def _techniques(study: Study) -> Iterator[dict[str, Any]]:
    bits = study.model(AFTER)[0].bits
    for design in (name for name in study.builds if study.model(name)[0].bits == bits):
        hardware, speed = _hardware(study, design), _speed(study, design)
        yield {
            "design": design, "unrolling": hardware.get("unrolling", "per_layer"),
            "pruned": not study.settings["designs"][design]["model"].endswith("unpruned"),
            "G": hardware.get("batch", 1),
            **{key: speed[key] for key in ("µs per image", "GOPS", "multipliers", "busy")},
            "DRAM bytes per image": study.traffic(design),
            "as simulated, with read-ahead": study.builds[design].get("dram_bytes_per_frame", 0),
        }  # fmt: skip


def _gap(study: Study) -> float:
    """How far the genetic algorithm's fastest design falls short of the exact one's, in per cent."""
    exact, genetic = (max((p["gops"] for p in study.searches[s]["front"]), default=0) for s in _SOLVERS)
    return float(100 * (1 - genetic / exact)) if exact else np.nan


def _search(study: Study) -> Iterator[dict[str, Any]]:
    areas = {}
    for solver, title in _SOLVERS.items():
        front = study.searches[solver]["front"]
        gops, intensity = (
            np.array([point[key] for point in front]) for key in ("gops", "operations_per_byte")
        )
        areas[solver] = float(gops @ np.diff(intensity, prepend=0))
        yield {
            "network": TITLES[study.name], "solver": title, "variables": study.searches["variables"],
            "CPU seconds": study.searches[solver]["seconds"], "points": len(front),
            "best GOPS": gops.max(initial=0), "best operations per byte": intensity.max(initial=0),
            "GOPS gap %": _gap(study) * (solver != "exact"),
            "hypervolume gap %": 100 * (1 - areas[solver] / areas["exact"]) if areas["exact"] else None,
        }  # fmt: skip


def _front(study: Study) -> Iterator[dict[str, Any]]:
    for solver, title in _SOLVERS.items():
        for point in study.searches[solver]["front"]:
            yield {
                "network": TITLES[study.name], "solver": title, "GOPS": point["gops"],
                "operations per byte": point["operations_per_byte"], "busy": point["busy"],
                "G": point["batch"],
                "Tm x Tn x Th": " ".join("x".join(map(str, each)) for each in point["layers"].values()),
                "in DRAM": " ".join(point["streamed"]),
            }  # fmt: skip


def _draw_rooflines(studies: list[Study], path: Path) -> None:
    with figure(path, columns=len(studies), size=(10, 4)) as axes:
        for axis, study in zip(axes, studies, strict=True):
            found, seen = study.searches, []
            for (solver, title), style in zip(_SOLVERS.items(), ("o-", "x"), strict=True):
                front = found[solver]["front"]
                seen += (intensities := [point["operations_per_byte"] for point in front])
                axis.plot(intensities, [point["gops"] for point in front], style, label=f"{title} (modelled)")
            for design, colour in zip((BEFORE, AFTER), COLOURS[2:], strict=False):
                if design in study.builds:
                    operations = 2 * sum(layer["macs"] for layer in study.layers(design))
                    seen.append(operations / (study.traffic(design) + found["frame_bytes"]))
                    gops = study.builds[design]["gops"]
                    axis.plot(seen[-1], gops, "*", color=colour, markersize=12, label=f"{design} (simulated)")
            ridge = found["peak_gops"] / found["gigabytes_per_second"]
            x = np.array([min(*seen, ridge) / 2, ridge, 2 * max(*seen, ridge)])
            axis.plot(x, np.minimum(x, ridge) * found["gigabytes_per_second"], color=PAPER, label="roof")
            title = f"{TITLES[study.name]} on {study.settings['hardware']['device']}"
            axis.set(xscale="log", yscale="log", xlabel="operations per byte", ylabel="GOPS", title=title)
        axes[0].figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)


def _metrics(study: Study) -> Iterator[Metric]:
    test, after = study.test, study.builds[AFTER]

    def metric(name: str, value: float, unit: str, basis: str) -> Metric:
        return Metric(f"{study.name}_{name}", value, unit, basis, test.name)

    for design, build in study.builds.items():
        prefix = "" if design == AFTER else f"{design}_"
        yield metric(f"{prefix}gops", build["gops"], "GOPS", "simulated")
        yield metric(f"{prefix}multiplier_busy", build["multiplier_busy"], "fraction", "simulated")
        yield metric(f"{prefix}image_us", 1e6 / build["frames_per_second"], "µs", "simulated")
        for key in (key for key in ("lut", "dsp", "bram36", "logic_ns") if key in build):
            yield metric(f"{prefix}{key}", build[key], "ns" if key == "logic_ns" else "count", "synthesised")
    if after.get("dsp"):
        yield metric("gops_per_dsp", after["gops"] / after["dsp"], "GOPS", "synthesised")
    if before := study.builds.get(BEFORE):
        yield metric(
            "speed_up", after["frames_per_second"] / before["frames_per_second"], "times", "simulated"
        )
    dense = [layer for layer in study.layers(AFTER) if layer["name"].startswith("dense")]
    yield metric("dense_pruned", min(layer["pruned"] for layer in dense), "fraction", "software")

    for name, records in (("mean_recall", study.model(AFTER)), ("float_mean_recall", study.models[FLOAT])):
        yield metric(name, mean_recall(share_right(records, test), test.labels), "fraction", "software")
    losses = loss_points(study.models[FLOAT], study.model(AFTER), test)
    for suffix, value in zip(("", "_low", "_high"), losses, strict=True):
        yield metric(f"accuracy_loss_points{suffix}", value, "points", "software")
    rtl = predicted(np.load(study.outputs[AFTER]))
    same = rtl == labels_of(study.model(AFTER)[0])[spread(len(test.labels), len(rtl))]
    yield metric("rtl_agreement", same.mean(), "fraction", "simulated")
    yield metric("rtl_crops", len(rtl), "count", "simulated")
    yield metric("genetic_gap_percent", _gap(study), "%", "modelled")
    for solver in _SOLVERS:
        yield metric(f"{solver}_seconds", study.searches[solver]["seconds"], "s", "software")
