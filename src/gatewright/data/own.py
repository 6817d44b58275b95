"""A user's own data set, checked and split."""

import hashlib
import logging
import math
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gatewright.data.arrays import MAX_BYTES, Labelled, read_npz
from gatewright.data.catalogue import read_catalogue
from gatewright.data.images import fit, read_images
from gatewright.data.reading import Reading
from gatewright.data.samples import SPLITS, Samples, hold_out
from gatewright.errors import GatewrightError

DEFAULT_IMAGE_SIZE = (32, 32)
MAX_CLASSES = 10_000
# Splits do not follow the training seed, so that every seed is scored on the same samples.
_SPLIT_SEED = 0
_log = logging.getLogger(__name__)


def write_samples(
    samples: Path, reading: dict[str, Any], fixed_order: bool, threads: int, stamp: str
) -> None:
    """`stamp` is only there to make the job run again when the data changes."""
    read_samples(reading.pop("data"), fixed_order=fixed_order, threads=threads, **reading).save(samples)


def read_samples(
    path: str | Path, *, fixed_order: bool = False, threads: int = 1, **settings: Any
) -> Samples:
    """The samples in a folder of images per class, a CSV file of paths and labels, or an .npz file.

    `settings` are those of Reading. `fixed_order` says that a trained model depends on the order of the
    classes, so that it is not guessed.
    """
    path, reading = Path(path), Reading.checked({"data": str(path), **settings})
    channels, image_size = reading.channels, reading.image_size
    if path.is_dir() or path.suffix.lower() in (".csv", ".tsv", ".txt"):
        given = _read_listed(path, (channels or 3, *(image_size or DEFAULT_IMAGE_SIZE)), threads)
    elif path.suffix.lower() == ".npz":
        given = _resized(read_npz(path, reading.layout), channels, image_size, path)
    else:
        raise GatewrightError(
            f"{path} is not a folder, a .csv or an .npz file. Save the data as one of them."
        )
    names = _ordered_classes(given, tuple(reading.classes), fixed_order, path)
    _check_classes(names, path)
    number = {name: index for index, name in enumerate(names)}
    labels = np.array([number[name] for name in given.labels.tolist()], np.int64)
    source = _sources(given)
    split = _complete_split(given.split, source, labels, reading.validation_share, reading.test_share)
    name = os.path.basename(os.path.abspath(path)) if path.is_dir() else path.stem
    samples = Samples(name, names, given.inputs, labels, split, source, _one_spelling(given.group))
    _check_splits(samples, path)
    return samples


def _read_listed(path: Path, shape: tuple[int, ...], threads: int) -> Labelled:
    entries = read_catalogue(path)
    _check_size(len(entries), shape, path)
    inputs = read_images([entry.path for entry in entries], shape, threads)
    columns = [[getattr(entry, name) for entry in entries] for name in ("label", "split", "group", "source")]
    labels, split, group, source = map(np.array, columns)
    return Labelled(inputs, labels, split, group, source)


def _check_size(count: int, shape: Sequence[int], path: Path) -> None:
    if count * math.prod(shape) > MAX_BYTES:
        raise GatewrightError(
            f"The {count:,} images of {path} would take more than {MAX_BYTES >> 30} GiB. Lower `image_size`."
        )


def _resized(given: Labelled, channels: int | None, size: Sequence[int] | None, path: Path) -> Labelled:
    inputs = given.inputs
    shape = (channels or inputs.shape[1], *(size or inputs.shape[2:]))
    if shape == inputs.shape[1:]:
        return given
    if inputs.dtype != np.uint8 or inputs.ndim != 4 or inputs.shape[1] > 4 or shape[0] not in (1, 3):
        raise GatewrightError(
            f"The samples in {path} are {inputs.dtype} of shape {inputs.shape[1:]}, not {shape}. Only "
            "uint8 images are resized, to 1 or 3 channels: remove `image_size` and `channels`."
        )
    _check_size(len(inputs), shape, path)
    images = inputs[:, 0] if inputs.shape[1] == 1 else inputs.transpose(0, 2, 3, 1)
    return replace(given, inputs=np.stack([fit(Image.fromarray(image), shape) for image in images]))


def _ordered_classes(given: Labelled, wanted: tuple[str, ...], fixed: bool, path: Path) -> tuple[str, ...]:
    found = given.classes or tuple(sorted(set(given.labels.tolist()), key=_natural_order))
    if wanted and (differing := sorted(set(wanted) ^ set(found))):
        raise GatewrightError(
            f"`classes` and {path} disagree on {differing[0]!r}. List these, in any order: "
            f"{', '.join(found)}."
        )
    # Libraries number folders alphabetically, with 10 before 2. Arrays bring their own numbers.
    if fixed and not wanted and path.suffix.lower() != ".npz" and list(found) != sorted(found):
        raise GatewrightError(
            f"The classes of {path} sort differently as text and as numbers. List them under `classes`, in "
            "the order of the model's outputs."
        )
    return wanted or found


def _natural_order(name: str) -> list[Any]:
    """Class 2 comes before class 10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


def _check_classes(classes: tuple[str, ...], path: Path) -> None:
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise GatewrightError(
            f"{path} has {len(classes)} class(es), starting with {classes[0]!r}; an experiment takes 2 to "
            f"{MAX_CLASSES:,}. Check the labels, or that `data` is the folder directly above the classes."
        )
    spellings: dict[str, str] = {}
    for name in classes:
        # The letters A and a may well be two classes.
        key = name.casefold() if len(name) > 1 else name
        if key in spellings:
            raise GatewrightError(
                f"{path} has the classes {spellings[key]!r} and {name!r}. Spell them alike if they are one "
                "class, or tell them apart by more than letter case."
            )
        spellings[key] = name


def _one_spelling(names: NDArray[np.str_]) -> NDArray[np.str_]:
    """North and north are one group."""
    first: dict[str, str] = {}
    return np.array([first.setdefault(name.casefold(), name) for name in names.tolist()])


def _sources(given: Labelled) -> NDArray[np.str_]:
    """Where the user names no source, copies of one sample share one, and so stay within a split."""
    return np.array(
        [
            source or f"{split}#{hashlib.blake2b(sample.tobytes(), digest_size=8).hexdigest()}"
            for source, split, sample in zip(
                _one_spelling(given.source), given.split, given.inputs, strict=True
            )
        ]
    )


def _complete_split(
    given: NDArray[np.str_],
    source: NDArray[np.str_],
    labels: NDArray[np.int64],
    validation_share: float,
    test_share: float,
) -> NDArray[np.str_]:
    """Keep the user's splits, and take those that are missing out of the training samples."""
    split = np.where(given == "", "train", given).astype(f"U{max(map(len, SPLITS))}")
    if "test" not in split:
        # With only two splits, the second is the one that people score on.
        split[split == "validation"] = "test"
    for name, share in (("test", test_share), ("validation", validation_share)):
        training = np.flatnonzero(split == "train")
        if name not in split and len(training):
            split[training[hold_out(source[training], labels[training], share, _SPLIT_SEED)]] = name
    return split


def _check_splits(samples: Samples, path: Path) -> None:
    counts = {
        split: np.bincount(samples.labels[samples.split == split], minlength=len(samples.classes))
        for split in SPLITS
    }
    for index, name in enumerate(samples.classes):
        spread = ", ".join(f"{counts[split][index]} {split}" for split in SPLITS)
        _log.info("%s: %s", name, spread)
        if not (counts["train"][index] and counts["test"][index] and counts["validation"].any()):
            raise GatewrightError(
                f"The class {name!r} of {path} has too few samples ({spread}). Each class needs some to "
                "train and to test on, which takes 3 different samples or sources. Add more, or remove it."
            )
