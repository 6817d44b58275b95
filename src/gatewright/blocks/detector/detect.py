"""An unlabelled recording through a trained detector, to a table of boxes."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gatewright.blocks.detector.boxes import Detections
from gatewright.blocks.detector.model import Model
from gatewright.data.events import Events
from gatewright.files import atomic_path
from gatewright.report.text import spreadsheet_text


def cut_windows(events: Events, window_us: int, most: int) -> tuple[list[Events], int]:
    """The first windows from the first event on, each on its own clock, and how many there are in all."""
    t = events["t"] - events["t"][0]
    total = int(t[-1]) // window_us + 1
    ends = np.searchsorted(t, window_us * np.arange(1, min(total, most) + 1))
    kept = events[: ends[-1]].copy()
    kept["t"] = t[: ends[-1]] % window_us
    return np.split(kept, ends[:-1]), total


def write_boxes(
    found: Sequence[Detections], model: Model, start_us: int, least_score: float, path: Path
) -> int:
    """A row for each box, with the time at which its window ends. Returns how many."""
    rows = [
        [
            frame,
            start_us + (frame + 1) * model.window_us,
            spreadsheet_text(model.classes[label]),
            f"{score:.3f}",
        ]
        + [f"{side:.1f}" for side in box]
        for frame, one in enumerate(found)
        for box, label, score in one.best(least_score)
    ]
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        header = ["frame", "end_us", "class", "score", "left", "top", "right", "bottom"]
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
    return len(rows)
