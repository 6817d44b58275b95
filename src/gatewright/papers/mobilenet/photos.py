"""The experiment's two tasks as samples: ImageNet photos and potato leaves, or bundled digits for both."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gatewright.data.images import fit, read_images
from gatewright.data.samples import Samples

CALIBRATION_PHOTOS = 100
_TRAINING_LEAVES = 112
_DIGITS, _TRAINING_DIGITS = 900, 800


def _samples(
    name: str, classes: Sequence[str], pixels: NDArray[np.uint8], labels: Sequence[int], train: NDArray
) -> Samples:
    sources = np.arange(len(labels)).astype(str)
    split = np.where(train, "train", "test")
    return Samples(name, tuple(classes), pixels, np.array(labels), split, sources, np.full(len(labels), ""))


def imagenet(folder: Path, size: int) -> Samples:
    """The first photos by name calibrate, as the split `train`. The others are scored."""
    root = folder / "ILSVRC2012_VAL_SET"
    rows = (line.split(",") for line in (root / "dataset.txt").read_text().splitlines() if line.strip())
    labels = {root / name.strip(): int(label) for name, label in rows}
    paths = sorted(path for path in labels if path.exists())
    return _samples(
        folder.name,
        (root / "synset_words.txt").read_text().splitlines(),
        read_images(paths, (3, size, size)),
        [labels[path] for path in paths],
        np.arange(len(paths)) < CALIBRATION_PHOTOS,
    )


def potato(folder: Path, size: int) -> Samples:
    """Photos of one leaf have neighbouring numbers, so each class is split by that number."""
    classes = sorted((folder / "PlantVillage").iterdir())
    ordered = [
        sorted(kind.iterdir(), key=lambda path: int(re.findall(r"\d+", path.stem)[-1])) for kind in classes
    ]
    return _samples(
        folder.name,
        [kind.name for kind in classes],
        read_images([path for paths in ordered for path in paths], (3, size, size)),
        [label for label, paths in enumerate(ordered) for _ in paths],
        np.concatenate([np.arange(len(paths)) < _TRAINING_LEAVES for paths in ordered]),
    )


def digits(size: int) -> Samples:
    """scikit-learn's handwritten digits as colour images, which stand in where nothing may be downloaded."""
    from sklearn.datasets import load_digits

    images, labels = (array[:_DIGITS] for array in load_digits(return_X_y=True))
    grey = (images.reshape(-1, 8, 8) * 15).astype(np.uint8)
    pixels = np.stack([fit(Image.fromarray(image), (3, size, size)) for image in grey])
    return _samples("digits", list("0123456789"), pixels, labels, np.arange(_DIGITS) < _TRAINING_DIGITS)


def write_samples(samples: Path, size: int, folder: Path | None = None) -> None:
    """Store a fetched data set, known by its folder's name, or without one the digits."""
    readers = {"imagenet-val": imagenet, "plantvillage-potato": potato}
    (readers[folder.name](folder, size) if folder else digits(size)).save(samples)
