"""The tables and metrics of any classifier. Figures are means over the seeds unless a table has `seed`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewright.data.samples import SPLITS, Samples
from gatewright.report.classifier_figures import draw_confusion, draw_history, draw_sweep
from gatewright.report.estimates import estimate_mean, estimate_mean_recall
from gatewright.report.metrics import Metric, interval_rows, metric_rows, write_metrics
from gatewright.report.resources import RESOURCES
from gatewright.report.tables import write_table
from gatewright.report.trials import RTL, Trial, load_trials, main_trials, sweep_trials
from gatewright.training.scores import confusion, mean_recall, measure, predicted

# Entries of a build's metrics.json: unit and basis.
_HARDWARE = {
    "frames_per_second": ("1/s", "simulated"),
    "cycles_per_frame": ("cycles", "simulated"),
    "latency_cycles": ("cycles", "simulated"),
    "clock_mhz": ("MHz, nominal", "modelled"),
    **{name: (unit, "synthesised") for name, unit in RESOURCES.items()},
    "logic_ns": ("ns", "synthesised"),
    "fits": ("boolean", "synthesised"),
}


def write_tables(folder: Path, samples: Path, history: bool = True, **measurements: Any) -> None:
    """Write all of a classifier's results from the inputs that `add_classifier` returns."""
    rows = report(folder, Samples.load(samples), load_trials(**measurements), history)
    write_metrics(rows, folder / "metrics.csv")


def report(folder: Path, samples: Samples, trials: list[Trial], history: bool = True) -> list[Metric]:
    """Write the tables and figures, with `history` those of training too. Return the rows for metrics.csv."""
    test, seeds = samples.part("test"), main_trials(trials)
    counts = sum(confusion(trial.outputs[RTL], test.labels, len(test.classes)) for trial in seeds)
    matrix = pd.DataFrame(counts, pd.Index(test.classes, name="true / predicted"), test.classes)
    sweep = _sweep(test, sweep_trials(trials))
    write_table(_samples(samples), folder / "samples")
    write_table(_training(test, seeds), folder / "training")
    write_table(platforms(test, seeds), folder / "platforms")
    write_table(_recall(test, seeds), folder / "recall")
    write_table(matrix, folder / "confusion")
    write_table(sweep, folder / "sweep")
    if history:
        draw_history(seeds, folder / "training.png")
    draw_confusion(matrix, folder / "confusion.png")
    draw_sweep(sweep, folder / "sweep.png")
    return list(_metrics(test, seeds))


def platforms(test: Samples, seeds: list[Trial]) -> pd.DataFrame:
    """The scores and speed of the float network, its quantised form and the RTL."""
    rows = []
    for keys, chosen in _groups(test):
        for platform in seeds[0].outputs:
            figures = [measure(trial.outputs[platform][chosen], test.labels[chosen]) for trial in seeds]
            seconds = np.mean([trial.seconds[platform] for trial in seeds]) * chosen.mean()
            timing = {"seconds": seconds, "samples_per_second": chosen.sum() / seconds}
            rows.append(keys | {"platform": platform} | pd.DataFrame(figures).mean().to_dict() | timing)
    return pd.DataFrame(rows)


def _groups(samples: Samples) -> Iterator[tuple[dict[str, Any], NDArray[np.bool_]]]:
    """Leading cells and a mask for each group and for the whole; without groups, for the whole alone."""
    names = np.unique(samples.group).tolist() if (samples.group != "").any() else []
    for name in names:
        yield {"group": name or "(none)"}, samples.group == name
    yield {"group": "(all)"} if names else {}, np.ones(len(samples.labels), bool)


def _samples(samples: Samples) -> pd.DataFrame:
    rows = []
    for keys, in_group in _groups(samples):
        for split in SPLITS:
            chosen = in_group & (samples.split == split)
            counts = np.bincount(samples.labels[chosen], minlength=len(samples.classes))
            rows.append(
                [*keys.values(), split, len(np.unique(samples.source[chosen])), chosen.sum(), *counts]
            )
    # Not a dictionary, where a class called "split" would displace that column.
    return pd.DataFrame(rows, columns=[*keys, "split", "sources", "samples", *samples.classes])


def _training(test: Samples, seeds: list[Trial]) -> pd.DataFrame:
    rows = []
    for keys, chosen in _groups(test):
        for trial in seeds:
            for platform, record in (("float32", trial.twin), ("quantised", trial.quantised)):
                row = keys | {"seed": record.seed, "network": platform, "epochs": len(record.history)}
                figures = measure(trial.outputs[platform][chosen], test.labels[chosen])
                last = record.history[-1] if record.history and chosen.all() else {}
                rows.append(row | {f"test_{name}": value for name, value in figures.items()} | last)
    return pd.DataFrame(rows)


def _right(test: Samples, seeds: list[Trial], platform: str) -> NDArray[np.float64]:
    """For each sample, the share of the seeds that label it correctly."""
    return np.mean([predicted(trial.outputs[platform]) == test.labels for trial in seeds], axis=0)


def _recall(test: Samples, seeds: list[Trial]) -> pd.DataFrame:
    twin, rtl = _right(test, seeds, "float32"), _right(test, seeds, RTL)
    rows = []
    for keys, in_group in _groups(test):
        for label, name in enumerate(test.classes):
            chosen = in_group & (test.labels == label)
            row = keys | {"class": name, "samples": chosen.sum()}
            if chosen.any():
                recall = estimate_mean(rtl[chosen], test.source[chosen])
                row |= {
                    "float32": twin[chosen].mean(),
                    RTL: recall.value,
                    "RTL_low": recall.low,
                    "RTL_high": recall.high,
                }
            rows.append(row)
    return pd.DataFrame(rows)


def _sweep(test: Samples, trials: list[Trial]) -> pd.DataFrame:
    rows = []
    for trial in trials:
        twin, rtl = (measure(trial.outputs[platform], test.labels) for platform in ("float32", RTL))
        row = dict(zip(("weight_bits", "activation_bits"), trial.quantised.bits, strict=True)) | {
            "accuracy": rtl["accuracy"],
            "mean_recall": rtl["mean_recall"],
            "accuracy_loss_points": 100 * (twin["accuracy"] - rtl["accuracy"]),
        }
        rows.append(row | {name: trial.hardware[name] for name in _HARDWARE if name in trial.hardware})
    return pd.DataFrame(rows)


def _metrics(test: Samples, seeds: list[Trial]) -> Iterator[Metric]:
    twin, rtl = _right(test, seeds, "float32"), _right(test, seeds, RTL)
    for name, estimate, unit in (
        ("accuracy", estimate_mean(rtl, test.source), "fraction"),
        ("mean_recall", estimate_mean_recall(rtl, test), "fraction"),
        ("accuracy_loss_points", estimate_mean(100 * (twin - rtl), test.source), "points"),
    ):
        yield from interval_rows(name, estimate, unit, "simulated", test.name)
    losses = [measure(trial.outputs["float32"], test.labels)["loss"] for trial in seeds]
    yield from metric_rows(
        "software",
        test.name,
        float_accuracy=(twin.mean(), "fraction"),
        float_mean_recall=(mean_recall(twin, test.labels), "fraction"),
        float_loss=(float(np.mean(losses)), "nats"),
        majority_rate=(np.bincount(test.labels).max() / len(test.labels), "fraction"),
        test_samples=(len(test.labels), "samples"),
        seeds=(len(seeds), "runs"),
    )
    for name, (unit, basis) in _HARDWARE.items():
        if seeds[0].hardware.get(name) is not None:
            yield Metric(name, seeds[0].hardware[name], unit, basis, test.name)
