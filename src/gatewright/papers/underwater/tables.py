"""The underwater experiment's results: those of any classifier, the flags, the paper's figures, a photo."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from gatewright.config import read_yaml
from gatewright.data.samples import Samples
from gatewright.papers.underwater.photos import OTHER
from gatewright.papers.underwater.stages import CLASSES, GRID, WATER
from gatewright.records import read_record
from gatewright.report.claims import published
from gatewright.report.classifier import platforms, report
from gatewright.report.metrics import Metric, write_metrics
from gatewright.report.style import COLOURS, figure
from gatewright.report.tables import write_table
from gatewright.report.trials import Trial, load_trials, main_trials

_RESOURCES = ("lut", "ff", "dsp", "bram36")
_SAFE_COLOUR, _DANGER_COLOUR = COLOURS[2], COLOURS[3]


def write_tables(
    folder: Path,
    samples: Path,
    truth: Path,
    claims: Path,
    comparable: bool,
    board: Path | None = None,
    **measurements: Any,
) -> None:
    """`comparable` says that the run had real photos at 1080p; only then do the paper's figures appear."""
    data, known = Samples.load(samples), dict(np.load(truth))
    labelled = known["labels"] != OTHER
    trials = load_trials(
        **measurements, per_sample=lambda frames: frames[labelled][:, 0], samples_per_frame=GRID**2
    )
    seeds = main_trials(trials)
    # [seeds, photos, tiles, (label, flag)]. The seeds are the first of the trials.
    frames = np.stack([np.load(path) for path in measurements["outputs"][: len(seeds)]]).astype(np.int64)
    paper = published("underwater") if comparable else {}
    theirs = read_yaml(claims)["figures"]["platforms"] if comparable else []

    flags = _flags(known["labels"], frames[..., 1])
    write_table(flags, folder / "flags")
    write_table(_comparison(data, seeds, theirs), folder / "comparison")
    shown = int(known["shown"])
    title = f"{data.name}, {known['name']}: the RTL's labels and flags (true class in brackets)"
    _draw_overlay(known["photo"], frames[0, shown], known["labels"][shown], title, folder / "overlay.png")

    water = known["labels"] == WATER
    rate = GRID**2 * seeds[0].hardware["frames_per_second"]
    rows = [
        *report(folder, data, trials),
        Metric("tiles_per_second", rate, "1/s", "simulated", data.name),
        Metric("safe_recall", 1 - frames[:, water, 1].mean(), "fraction", "simulated", data.name),
        Metric("dangerous_recall", frames[:, ~water, 1].mean(), "fraction", "simulated", data.name),
        *(_board(read_record(board), folder) if board else []),
    ]
    write_metrics((replace(row, paper=paper.get(row.metric)) for row in rows), folder / "metrics.csv")


def _board(build: dict[str, Any], folder: Path) -> list[Metric]:
    """The clock is that of the whole ULX3S top level; the resources leave its serial link out."""
    shown = ("device", "routed_clock_mhz", "clock_mhz", "cycles_per_frame", "frames_per_second", *_RESOURCES)
    write_table(pd.DataFrame([{key: build[key] for key in shown}]), folder / "board")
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


def _draw_overlay(
    photo: NDArray[np.uint8], outputs: NDArray[np.int64], labels: NDArray[np.int64], title: str, path: Path
) -> None:
    with figure(path, size=(9, 9 * photo.shape[0] / photo.shape[1] + 0.3)) as axis:
        axis.imshow(photo, extent=(0, GRID, GRID, 0), aspect="auto")
        for (row, column), (label, dangerous), true in zip(
            np.ndindex(GRID, GRID), outputs, labels, strict=True
        ):
            colour = _DANGER_COLOUR if dangerous else _SAFE_COLOUR
            axis.add_patch(Rectangle((column + 0.01, row + 0.02), 0.98, 0.96, fill=False, color=colour, lw=2))
            text = f"{CLASSES[label]}, {'dangerous' if dangerous else 'safe'}"
            text += f" ({'mixed' if true == OTHER else CLASSES[true]})"
            box = {"facecolor": colour, "edgecolor": "none", "pad": 2}
            axis.text(column + 0.04, row + 0.08, text, color="white", va="top", bbox=box)
        axis.set_title(title)
        axis.set_axis_off()
