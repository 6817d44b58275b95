"""A user's labelled recordings: cut into windows once, then read from disk as they are needed."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gatewright.data.events import EVENT, Size, make_events, read_events
from gatewright.data.events_boxes import read_boxes
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.papers.detector.folders import Pair, find_pairs
from gatewright.papers.detector.scenes import Scene, Source
from gatewright.papers.detector.settings import Recordings
from gatewright.records import read_record, write_record

_ZOOM, _SHARE_ON_AN_OBJECT = 0.25, 0.75
_log = logging.getLogger(__name__)


def store_windows(recordings: Recordings, sensor: Size, window_us: int, folder: Path) -> None:
    """Write every labelled window's events to one file, and its place there and its boxes to another."""
    index: dict[str, list[dict[str, Any]]] = {"train": [], "validation": [], "test": []}
    with atomic_path(folder) as scratch:
        scratch.mkdir()
        with (scratch / "events.bin").open("wb") as file:
            for pair in find_pairs(recordings):
                for scene in _windows(pair, recordings, sensor, window_us):
                    span = {"first": file.tell() // EVENT.itemsize, "count": len(scene.events)}
                    index[pair.split].append(
                        span | {"boxes": scene.boxes.tolist(), "labels": scene.labels.tolist()}
                    )
                    file.write(scene.events.tobytes())
        for split, windows in index.items():
            boxes = sum(len(window["labels"]) for window in windows)
            _log.info("%s: %d windows with %d boxes", split, len(windows), boxes)
            if not boxes and (windows or split != "validation"):
                raise GatewrightError(
                    f"The {split} recordings in {recordings.events} have no boxes. Add some."
                )
        write_record(scratch / "windows.json", index)


def _windows(pair: Pair, recordings: Recordings, sensor: Size, window_us: int) -> Iterator[Scene]:
    """A window ends with each moment that has boxes."""
    events = read_events(pair.events, sensor, recordings.columns)
    boxes, t = read_boxes(pair.boxes, sensor, len(recordings.classes)), np.ascontiguousarray(events["t"])
    if boxes.times is None:  # the boxes, if any, are those of the recording's end
        times, ends = np.full(len(boxes.labels), t[-1]), t[-1:]
    else:
        times, ends = boxes.times, np.unique(boxes.times)
    for end in ends:
        if not t[0] - window_us <= end < t[-1] + window_us:
            raise GatewrightError(
                f"{pair.boxes} has boxes at {end} us, but the events of {pair.events} run from {t[0]} to "
                f"{t[-1]} us. They are truncated, or on another clock."
            )
        start = end + 1 - window_us
        window = events[slice(*np.searchsorted(t, [start, end + 1]))].copy()
        window["t"] -= start
        yield Scene(window, boxes.corners[times == end], boxes.labels[times == end])


def recorded_source(recordings: Recordings, sensor: Size, folder: Path) -> Source:
    index, events = read_record(folder / "windows.json"), np.memmap(folder / "events.bin", EVENT, "r")

    def scene_of(window: Mapping[str, Any]) -> Scene:
        own = np.asarray(events[window["first"] : window["first"] + window["count"]])
        return Scene(own, np.reshape(window["boxes"], (-1, 4)), np.array(window["labels"], np.int64))

    def sample(random: np.random.Generator, side: int) -> Scene:
        scene = scene_of(index["train"][random.integers(len(index["train"]))])
        middle = random.uniform(0, sensor)
        if len(scene.labels) and random.random() < _SHARE_ON_AN_OBJECT:
            middle = (
                random.choice(scene.boxes).reshape(2, 2).mean(axis=0) + random.uniform(-side, side, 2) / 3
            )
        zoom = np.full(2, np.exp(random.uniform(-_ZOOM, _ZOOM)))
        if recordings.mirror and random.random() < 0.5:
            zoom[0] *= -1
        x, y = (
            np.floor((scene.events[axis] + 0.5 - middle[i]) * zoom[i] + side / 2)
            for i, axis in enumerate("xy")
        )
        seen = (x >= 0) & (x < side) & (y >= 0) & (y < side)
        # Boxes stay whole, so that a cell learns an object's true size wherever the crop ends.
        corners = np.sort((scene.boxes.reshape(-1, 2, 2) - middle) * zoom + side / 2, axis=1).reshape(-1, 4)
        cropped = make_events(scene.events["t"][seen], x[seen], y[seen], scene.events["p"][seen])
        return Scene(cropped, corners, scene.labels)

    return Source(
        recordings.name,
        tuple(map(str, recordings.classes)),
        sample,
        lambda split: list(map(scene_of, index[split])),
    )
