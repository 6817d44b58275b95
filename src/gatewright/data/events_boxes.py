"""Boxes of event recordings: YOLO text files and Prophesee's NumPy records."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.data.arrays import load_arrays
from gatewright.data.events import Size
from gatewright.errors import GatewrightError

MAX_TEXT_BYTES = 1 << 20
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_YOLO_ROW = "class, centre x, centre y, width and height"
# Labelling tools let a box reach a little past the edge.
_LARGEST_FRACTION = 1.5


@dataclass(frozen=True)
class Boxes:
    corners: NDArray[np.float64]
    """Rows of left, top, right and bottom in pixels, cut to the sensor."""
    labels: NDArray[np.int64]
    times: NDArray[np.int64] | None
    """When each was seen, in microseconds. YOLO's have none, and stand for the end of the recording."""


def read_boxes(path: Path, sensor: Size, classes: int) -> Boxes:
    is_text = path.suffix.lower() == ".txt"
    rows, positions, times = _read_yolo(path, sensor) if is_text else _read_prophesee(path)
    labels, corners = rows[:, 0], np.clip(rows[:, 1:], 0, [*sensor, *sensor])

    def refuse(wrong: Any, fault: str) -> None:
        if wrong.any():
            place = f"{'line' if is_text else 'record'} {positions[wrong.argmax()]}"
            raise GatewrightError(f"{path}, {place}: the box {fault}.")

    refuse(~np.isfinite(rows).all(axis=1), "has a value that is not finite. Correct it")
    is_known = np.isin(labels, range(classes))
    refuse(~is_known, f"has a class that is not one of 0 to {classes - 1}. Name every class in `classes`")
    refuse((rows[:, 3:] <= rows[:, 1:3]).any(axis=1), "has no area. Correct or remove it")
    is_outside = (corners[:, 2:] <= corners[:, :2]).any(axis=1)
    refuse(is_outside, f"lies outside the sensor of {sensor[0]}x{sensor[1]}. Check `sensor`")
    return Boxes(corners, labels.astype(np.int64), times)


def _read_yolo(path: Path, sensor: Size) -> tuple[NDArray[np.float64], list[int], None]:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise GatewrightError(f"{path} is over {MAX_TEXT_BYTES >> 20} MiB. Give the boxes of one clip only.")
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise GatewrightError(f"{path} is not text in UTF-8. Save it as that.") from None
    rows: list[list[float]] = []
    positions, heading = [], 0
    for number, line in enumerate(lines, start=1):
        line = line.partition("#")[0].replace('"', " ").strip(" \t,;")
        cells = re.split(r"[\s;]+", line.replace(",", "."))  # decimal commas
        if len(cells) != 5 or not all(map(_NUMBER.fullmatch, cells)):
            cells = re.split(r"\s*[,;]\s*|\s+", line)
        if len(cells) == 5 and all(map(_NUMBER.fullmatch, cells)):
            rows.append([float(cell) for cell in cells])
            positions.append(number)
        elif line and (rows or sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > 2):
            raise GatewrightError(f"{path}, line {number}: expected five numbers: {_YOLO_ROW}.")
        elif line:
            heading = heading or number
    if heading and not rows:
        raise GatewrightError(f"{path}, line {heading}: expected five numbers: {_YOLO_ROW}.")
    table = np.reshape(rows, (-1, 5))
    if (too_large := (table[:, 1:] > _LARGEST_FRACTION).any(axis=1)).any():
        line_number = positions[too_large.argmax()]
        raise GatewrightError(
            f"{path}, line {line_number}: give the box in fractions of the sensor, not pixels."
        )
    centres, halves = table[:, 1:3] * sensor, table[:, 3:] * sensor / 2
    return np.hstack([table[:, :1], centres - halves, centres + halves]), positions, None


def _read_prophesee(path: Path) -> tuple[NDArray[np.float64], list[int], NDArray[np.int64]]:
    records: NDArray[Any] = next(iter(load_arrays(path).values()), np.empty(0))
    names = records.dtype.names or ()
    wanted = ("t" if "t" in names else "ts", "x", "y", "w", "h", "class_id")
    if records.ndim != 1 or not all(name in names and records.dtype[name].kind in "iuf" for name in wanted):
        raise GatewrightError(f"{path} needs records with the numbers t (or ts), x, y, w, h and class_id.")
    t, x, y, w, h, labels = (records[name].astype(np.float64) for name in wanted)
    if not np.isfinite(t).all():
        raise GatewrightError(f"{path} has a box whose time is not finite. Correct it.")
    return np.stack([labels, x, y, x + w, y + h], axis=1), list(range(len(t))), t.astype(np.int64)
