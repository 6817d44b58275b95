"""An unlabelled recording through a trained detector, to a table of boxes."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gatewright.blocks.detector.boxes import Detections, decode
from gatewright.blocks.detector.design import read_geometry
from gatewright.blocks.detector.host import Accelerator
from gatewright.blocks.detector.reference import Model
from gatewright.data.events import Events, read_events
from gatewright.errors import GatewrightError
from gatewright.outputs import writing_file
from gatewright.text import spreadsheet_text


class Detected(NamedTuple):
    boxes: int
    frames: int
    recorded_frames: int


def detect(
    recording: Path, results: Path, out: Path, *, frames: int, least_score: float, in_rtl: bool, columns: str
) -> Detected:
    """Write the boxes that the detector in the folder `results` finds in a recording's first frames."""
    rtl, trained = results / "rtl", results / "stages" / "mixed" / "model.npz"
    if not (rtl.is_dir() and trained.is_file()):
        raise GatewrightError(f"{results} holds no trained detector. Run the target `detector` first.")
    try:
        model, geometry = Model.load(trained), read_geometry(rtl)
        accelerator = Accelerator.load(rtl, results / "simulator", trained) if in_rtl else None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise GatewrightError(
            f"Cannot load the detector in {results} ({error}). Run the target `detector` again."
        ) from None
    if not geometry.holds(model):
        raise GatewrightError(
            f"{rtl} was made for another network than {trained}. Run the target `detector` again."
        )
    events = read_events(recording, (geometry.sensor_width, geometry.sensor_height), columns)
    windows, total = cut_windows(events, model.window_us, frames)
    with writing_file(out) as scratch:
        outputs: Iterable[np.ndarray] = (model.run(window, geometry.canvas) for window in windows)
        if accelerator:
            outputs, _ = accelerator.run_verified(windows, stalled_frames=1)
        found = [decode(frame * model.scales, model.stride) for frame in outputs]
        count = write_boxes(found, model, int(events["t"][0]), least_score, scratch)
    return Detected(count, len(windows), total)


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
    rows = []
    for frame, detections in enumerate(found):
        end_us = start_us + (frame + 1) * model.window_us
        for box, label, score in detections.best(least_score):
            sides = (f"{side:.1f}" for side in box)
            rows.append([frame, end_us, spreadsheet_text(model.classes[label]), f"{score:.3f}", *sides])
    with path.open("w", encoding="utf-8", newline="") as file:
        header = ["frame", "end_us", "class", "score", "left", "top", "right", "bottom"]
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
    return len(rows)
