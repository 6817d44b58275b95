"""The underwater experiment's results: those of any classifier, the flags, the paper's figures, a photo."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewright.data.samples import Samples
from gatewright.papers.underwater.figures import draw_overlay
from gatewright.papers.underwater.photos import OTHER
from gatewright.papers.underwater.stages import CLASSES, GRID, WATER
from gatewright.records import read_record
from gatewright.report.claims import load_claims, published
from gatewright.report.classifier import platforms, report
from gatewright.report.metrics import Metric, metric_rows, write_metrics
from gatewright.report.resources import RESOURCES
from gatewright.report.tables import write_table
from gatewright.report.trials import Trial, load_trials, main_trials

_LABEL, _FLAG = 0, 1


def write_tables(
    folder: Path,
    samples: Path,
    truth: Path,
    comparable: bool,
    board: Path | None = None,
    **measurements: Any,
) -> None:
    """`comparable` says that the run had real photos at 1080p; only then do the paper's figures appear."""
    data, known = Samples.load(samples), dict(np.load(truth))
    labelled = known["labels"] != OTHER
    trials = load_trials(
        **measurements, per_sample=lambda frames: frames[labelled][:, _LABEL], samples_per_frame=GRID**2
    )
    seeds = main_trials(trials)
    # [seeds, photos, tiles, (label, flag)]. The seeds are the first of the trials.
    frames = np.stack([np.load(path) for path in measurements["outputs"][: len(seeds)]]).astype(np.int64)
    dangerous = frames[..., _FLAG]
    paper = published("underwater") if comparable else {}
    theirs = load_claims("underwater").figures["platforms"] if comparable else []

    write_table(_flags(known["labels"], dangerous), folder / "flags")
    write_table(_comparison(data, seeds, theirs), folder / "comparison")
    shown = int(known["shown"])
    title = f"{data.name}, {known['name']}: the RTL's labels and flags (true class in brackets)"
    draw_overlay(known["photo"], frames[0, shown], known["labels"][shown], title, folder / "overlay.png")

    water = known["labels"] == WATER
    rows = report(folder, data, trials) + metric_rows(
        "simulated",
        data.name,
        tiles_per_second=(GRID**2 * seeds[0].hardware["frames_per_second"], "1/s"),
        safe_recall=(1 - dangerous[:, water].mean(), "fraction"),
        dangerous_recall=(dangerous[:, ~water].mean(), "fraction"),
    )
    if board:
        rows += _board(read_record(board), folder)
    write_metrics(rows, folder / "metrics.csv", paper)


def _board(build: dict[str, Any], folder: Path) -> list[Metric]:
    """The clock is that of the whole ULX3S top level; the resources leave its serial link out."""
    shown = ("device", "routed_clock_mhz", "clock_mhz", "cycles_per_frame", "frames_per_second", *RESOURCES)
    write_table([{key: build[key] for key in shown}], folder / "board")
    return [
        Metric("routed_clock_mhz", build["routed_clock_mhz"], "MHz", "routed"),
        Metric("routed_frames_per_second", build["frames_per_second"], "1/s", "routed"),
    ]


def _flags(labels: NDArray[np.int64], dangerous: NDArray[np.int64]) -> pd.DataFrame:
    """Over every tile of the test photos. As in the paper, a tile that is not clearly water is dangerous."""
    rows = [
        {
            "true class": name,
            "should be": "safe" if label == WATER else "dangerous",
            "tiles": chosen.sum(),
            "flagged dangerous": dangerous[:, chosen].mean(),
        }
        for label, name in [*enumerate(CLASSES), (OTHER, "mixed or other")]
        if (chosen := labels == label).any()
    ]
    return pd.DataFrame(rows)


def _comparison(data: Samples, seeds: list[Trial], paper: list[dict[str, Any]]) -> pd.DataFrame:
    ours = platforms(data.part("test"), seeds).rename(columns={"samples_per_second": "tiles_per_second"})
    ours.insert(0, "dataset", data.name)
    rows = ours.to_dict("records") + [{"dataset": "the paper's (private)"} | row for row in paper]
    columns = ["dataset", "group", "platform", "loss", "accuracy", "seconds", "tiles_per_second"]
    return pd.DataFrame(rows, columns=columns)
