"""The grid experiment's tables and metrics."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.data.samples import Samples, evenly_spaced
from gatewright.dataflow.kernels.base import Folding
from gatewright.papers.grid.figures import draw_rooflines
from gatewright.papers.grid.measurements import TITLES, Searches, Solution, Study
from gatewright.papers.grid.settings import AFTER, BEFORE, Classifier
from gatewright.records import read_record
from gatewright.report.claims import published
from gatewright.report.estimates import Estimate, estimate_mean, estimate_mean_recall
from gatewright.report.metrics import Metric, interval_rows, metric_rows, write_metrics
from gatewright.report.tables import Row, write_table
from gatewright.training.record import Record
from gatewright.training.scores import mean_recall, predicted


def write_tables(folder: Path, settings: dict[str, Any], **inputs: Any) -> None:
    """Each of `inputs` is named after its network, as in `lenet_builds`."""
    studies = [_load(name, Classifier(**settings[name]), inputs) for name in TITLES]
    tables = dict(parameters=_parameters, speed=_speed, accuracy=_accuracy, search=_search, front=_front)
    for stem, rows_of in tables.items():
        write_table(
            ({"network": study.title, **row} for study in studies for row in rows_of(study)), folder / stem
        )
    write_table(_techniques(studies[0]), folder / "techniques")
    draw_rooflines(studies, folder / "roofline.png")

    rows = [row for study in studies for row in _metrics(study)]
    for name, worse in (("accuracy_loss_points", max), ("mean_recall", min), ("dense_pruned", min)):
        both = [row for row in rows if row.metric in (f"{network}_{name}" for network in TITLES)]
        rows.append(replace(worse(both, key=lambda row: row.value), metric=name))
    paper = published("grid") if settings["data"]["source"] != "seeded" else {}
    write_metrics(rows, folder / "metrics.csv", paper)


def _load(name: str, settings: Classifier, inputs: dict[str, Any]) -> Study:
    models = defaultdict(list)
    for path in inputs[f"{name}_records"]:
        models[path.parent.name].append(Record.load(path))
    builds = dict(zip(settings.designs, map(read_record, inputs[f"{name}_builds"]), strict=True))
    outputs = dict(zip(settings.designs, inputs[f"{name}_outputs"], strict=True))
    test = Samples.load(inputs[f"{name}_samples"]).part("test")
    return Study(name, settings, test, models, builds, outputs, Searches.load(inputs[f"{name}_searches"]))


def _parameters(study: Study) -> Iterator[Row]:
    for design in study.main_designs:
        for layer in study.layers(design):
            folding = Folding(**layer["folding"])
            batched = folding.source == "dram" and layer["name"].startswith("dense")
            yield {
                "design": design,
                "layer": layer["name"],
                "core": folding.core,
                "weights": folding.source,
                **dict(zip(("Tm", "Tn", "Th"), folding.unrolling, strict=True)),
                "G": study.hardware(design).batch if batched else 1,
                "useful MACs": layer["macs"],
                "busy": layer["macs"] / (layer["multipliers"] * study.builds[design]["cycles_per_frame"]),
            }


def _speed(study: Study) -> Iterator[Row]:
    for design, build in study.builds.items():
        if "lut" in build or design in study.main_designs:
            yield _speed_row(study, design)


def _speed_row(study: Study, design: str) -> Row:
    build = study.builds[design]
    return {
        "design": design,
        "device": study.hardware(design).part.name,
        "MHz": build["clock_mhz"],
        "GOPS": build["gops"],
        "multipliers": sum(layer["multipliers"] for layer in study.layers(design)),
        "busy": build["multiplier_busy"],
        "µs per image": 1e6 / build["frames_per_second"],
        "latency µs": build["latency_cycles"] / build["clock_mhz"],
        "GOPS per DSP": build["gops"] / build["dsp"] if build.get("dsp") else None,
        "LUT": build.get("lut"),
        "DSP": build.get("dsp"),
        "bram36": build.get("bram36"),
        "logic ns": build.get("logic_ns"),
        "fits": build.get("fits"),
    }


def _techniques(study: Study) -> Iterator[Row]:
    """The designs at the widths of `after`."""
    bits = study.model(AFTER)[0].bits
    for design in (name for name in study.builds if study.model(name)[0].bits == bits):
        hardware, speed = study.hardware(design), _speed_row(study, design)
        yield {
            "design": design,
            "unrolling": hardware.unrolling,
            "pruned": not study.settings.designs[design].model.endswith("unpruned"),
            "G": hardware.batch,
            **{key: speed[key] for key in ("µs per image", "GOPS", "multipliers", "busy")},
            "DRAM bytes per image": study.traffic(design),
            "as simulated, with read-ahead": study.builds[design].get("dram_bytes_per_frame", 0),
        }


def _labels(record: Record) -> NDArray[np.int64]:
    return predicted(np.array(record.scores["quantised" if record.bits else "float32"]))


def _share_right(records: list[Record], test: Samples) -> NDArray[np.float64]:
    """For each test crop, the share of the seeds that label it correctly."""
    return np.mean([_labels(record) == test.labels for record in records], axis=0)


def _accuracy(study: Study) -> Iterator[Row]:
    """Each model's recall by class. A model is named after a design that uses it, a main one if it can be."""

    def shown(recall: Estimate) -> str:
        return f"{recall.value:.3f} ({recall.low:.2f} to {recall.high:.2f})"

    test = study.test
    for model, records in study.models.items():
        users = [name for name, design in study.settings.designs.items() if design.model == model]
        users.sort(key=lambda name: name not in study.main_designs)
        right = _share_right(records, test)
        row = {
            "dataset": test.name,
            "model": f"{users[0]}: {model}" if users else model,
            "seeds": len(records),
        }
        for label, name in enumerate(test.classes):
            row[name] = shown(estimate_mean(right[test.labels == label], test.source[test.labels == label]))
        yield row | {"mean recall": shown(estimate_mean_recall(right, test))}


def _best_gops(solution: Solution) -> float:
    return max((point.gops for point in solution.front), default=0)


def _hypervolume(solution: Solution) -> float:
    intensities = [point.operations_per_byte for point in solution.front]
    return float(np.diff(intensities, prepend=0) @ [point.gops for point in solution.front])


def _gap_percent(found: float, exact: float) -> float:
    return 100 * (1 - found / exact) if exact else np.nan


def _search(study: Study) -> Iterator[Row]:
    exact = study.searches.exact
    for solver, solution in study.searches.solutions.items():
        yield {
            "solver": solver,
            "variables": study.searches.variables,
            "CPU seconds": solution.seconds,
            "points": len(solution.front),
            "best GOPS": _best_gops(solution),
            "best operations per byte": max(
                (point.operations_per_byte for point in solution.front), default=0
            ),
            "GOPS gap %": _gap_percent(_best_gops(solution), _best_gops(exact)),
            "hypervolume gap %": _gap_percent(_hypervolume(solution), _hypervolume(exact)),
        }


def _front(study: Study) -> Iterator[Row]:
    for solver, solution in study.searches.solutions.items():
        for point in solution.front:
            yield {
                "solver": solver,
                "GOPS": point.gops,
                "operations per byte": point.operations_per_byte,
                "busy": point.busy,
                "G": point.batch,
                "Tm x Tn x Th": " ".join("x".join(map(str, each)) for each in point.layers.values()),
                "in DRAM": " ".join(point.streamed),
            }


def _metrics(study: Study) -> list[Metric]:
    test, after, searches = study.test, study.builds[AFTER], study.searches
    rows: list[Metric] = []

    def add(basis: str, prefix: str = "", **figures: tuple[float, str]) -> None:
        rows.extend(metric_rows(basis, test.name, f"{study.name}_{prefix}", **figures))

    for design, build in study.builds.items():
        prefix = "" if design == AFTER else f"{design}_"
        add(
            "simulated",
            prefix,
            gops=(build["gops"], "GOPS"),
            multiplier_busy=(build["multiplier_busy"], "fraction"),
            image_us=(1e6 / build["frames_per_second"], "µs"),
        )
        units = {"lut": "count", "dsp": "count", "bram36": "count", "logic_ns": "ns"}
        add("synthesised", prefix, **{key: (build[key], unit) for key, unit in units.items() if key in build})
    if after.get("dsp"):
        add("synthesised", gops_per_dsp=(after["gops"] / after["dsp"], "GOPS"))
    if before := study.builds.get(BEFORE):
        add("simulated", speed_up=(after["frames_per_second"] / before["frames_per_second"], "times"))

    dense = [layer for layer in study.layers(AFTER) if layer["name"].startswith("dense")]
    right, float_right = _share_right(study.model(AFTER), test), _share_right(study.models["float"], test)
    add(
        "software",
        dense_pruned=(min(layer["pruned"] for layer in dense), "fraction"),
        mean_recall=(mean_recall(right, test.labels), "fraction"),
        float_mean_recall=(mean_recall(float_right, test.labels), "fraction"),
    )
    lost = estimate_mean(100 * (float_right - right), test.source)
    rows += interval_rows(f"{study.name}_accuracy_loss_points", lost, "points", "software", test.name)
    rtl = predicted(np.load(study.outputs[AFTER]))
    same = rtl == _labels(study.model(AFTER)[0])[evenly_spaced(len(test.labels), len(rtl))]
    add("simulated", rtl_agreement=(same.mean(), "fraction"), rtl_crops=(len(rtl), "count"))
    add(
        "modelled",
        genetic_gap_percent=(_gap_percent(_best_gops(searches.genetic), _best_gops(searches.exact)), "%"),
    )
    add(
        "software",
        exact_seconds=(searches.exact.seconds, "s"),
        genetic_seconds=(searches.genetic.seconds, "s"),
    )
    return rows
