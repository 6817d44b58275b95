"""Four classes cut from the photos, all with one size of window, so that blur gives no class away."""

from collections.abc import Mapping
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.data.images import fit
from gatewright.data.samples import SPLITS, Samples
from gatewright.papers.grid.photos import Photo, insulator_photos, seeded_photos

CLASSES = ("broken", "flashover", "intact", "background")
_TEST_EVERY = 5
_TRIES = 64


def write_crops(samples: Path, **settings: Any) -> None:
    cut_samples(**settings).save(samples)


def cut_samples(data: Mapping[str, Any], side: int, folder: Path | None = None) -> Samples:
    """Crops scaled to `side`. Every fifth group is for testing; `validation` holds out other fifths."""
    photos = insulator_photos(folder) if folder else seeded_photos(data["seeded_photos"])
    random = np.random.default_rng(0)
    candidates = [_windows(photo, data["window"], random) for photo in photos]
    rows = []
    for split in ("train", "test"):
        members = [
            i for i, photo in enumerate(photos) if (photo.group % _TEST_EVERY == 0) == (split == "test")
        ]
        for label in range(len(CLASSES)):
            # One crop from every photo before a second from any.
            queues = [[(i, window) for window in candidates[i][label]] for i in random.permutation(members)]
            for index, window in islice(filter(None, chain(*zip_longest(*queues))), data["crops"][split]):
                photo = photos[index]
                held = photo.group % _TEST_EVERY in data["validation"]
                pixels = fit(photo.image.crop(tuple(window)), (3, side, side))
                rows.append((pixels, label, "validation" if held else split, f"group {photo.group}", ""))
    inputs, labels, splits, sources, groups = map(np.array, zip(*rows, strict=True))
    name = "Insulator-Defect Detection" if folder else "seeded insulators (stand-in)"
    return Samples(name, CLASSES, inputs, labels, splits.astype(np.array(SPLITS).dtype), sources, groups)


def _windows(photo: Photo, size: int, random: np.random.Generator) -> list[NDArray[np.int64]]:
    """For each class, the windows that the photo offers, in random order."""
    insulators, broken, flashover = photo.boxes.values()
    faults = np.concatenate([broken, flashover])
    extent = np.array(photo.image.size)

    def around(centres: NDArray[np.float64]) -> NDArray[np.int64]:
        corners = np.rint(centres - size / 2).clip(0, extent - size).astype(np.int64)
        return np.hstack([corners, corners + size])

    def within(boxes: NDArray[np.float64], reach: float) -> NDArray[np.float64]:
        place = 0.5 + reach * random.uniform(-0.5, 0.5, (len(boxes), 2))
        return boxes[:, :2] + place * (boxes[:, 2:] - boxes[:, :2])

    # The corners of a slanting insulator's box are background, so intact crops keep to its middle.
    intact = around(within(insulators.repeat(_TRIES, axis=0), 0.3))
    anywhere = around(random.uniform(0, extent, (_TRIES, 2)))
    windows = [
        around(within(broken, 0)),
        _clear_of(around(within(flashover, 0)), broken),
        _clear_of(intact, faults),
        _clear_of(anywhere, np.concatenate([insulators, faults])),
    ]
    return [random.permutation(each) for each in windows]


def _clear_of(windows: NDArray[np.int64], boxes: NDArray[np.float64]) -> NDArray[np.int64]:
    overlap = (windows[:, None, :2] < boxes[:, 2:]) & (windows[:, None, 2:] > boxes[:, :2])
    return windows[~np.any(overlap.all(axis=2), axis=1)]
