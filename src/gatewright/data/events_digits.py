"""Event recordings of single digits: N-MNIST, and a modelled stand-in that needs no download."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gatewright.data.events import Events, make_events, read_events

SIDE = 34
DURATION_US = 300_000
_FOLDER = "test/test_files/NMNISTsmall"
_LISTS = {"train": "train1K.txt", "test": "test100.txt"}
# The camera goes round a triangle, in pixels, a side in each third of the recording.
_CORNERS = np.array([(-2.0, -2.0), (0.0, 2.0), (2.0, -2.0), (-2.0, -2.0)])
_MOMENTS, _CONTRAST, _NOISE_EVENTS = 30, 0.12, 60


@dataclass(frozen=True)
class Digit:
    events: Events
    label: int


def load_nmnist(folder: Path) -> dict[str, list[Digit]]:
    """The `train` and `test` recordings of the data set `nmnist`, whose lists also name absent files."""
    splits: dict[str, list[Digit]] = {}
    for split, name in _LISTS.items():
        rows = np.loadtxt(Path(folder, _FOLDER, name), dtype=int)
        paths = ((Path(folder, _FOLDER, f"{number}.bs2"), int(label)) for number, label in rows)
        splits[split] = [
            Digit(read_events(path, (SIDE, SIDE)), label) for path, label in paths if path.exists()
        ]
    return splits


def simulated_digits(seed: int, train: int = 350, test: int = 100) -> dict[str, list[Digit]]:
    """scikit-learn's handwritten digits, as seen by a modelled camera that moves like N-MNIST's."""
    from sklearn.datasets import load_digits

    bundle, random = load_digits(), np.random.default_rng(seed)
    # The set is in order of writer, so its two ends share none.
    chosen = {"train": range(train), "test": range(len(bundle.target) - test, len(bundle.target))}
    return {
        split: [Digit(_watch(bundle.images[i] / 16, random), int(bundle.target[i])) for i in indices]
        for split, indices in chosen.items()
    }


def _watch(image: np.ndarray, random: np.random.Generator) -> Events:
    """A pixel fires each time its brightness crosses a multiple of the contrast."""
    moments = np.linspace(0, 3, _MOMENTS + 1)
    offsets = np.stack([np.interp(moments, range(4), axis) for axis in _CORNERS.T])
    # Linear interpolation of the image, enlarged 2.5 times, as a matrix for each axis and moment.
    source = (np.arange(SIDE) - (SIDE - 1) / 2 - offsets[..., None]) / 2.5 + (len(image) - 1) / 2
    across, down = np.maximum(0, 1 - np.abs(source[..., None] - np.arange(len(image))))
    crossings = np.diff(np.floor(down @ image @ across.mT / _CONTRAST + 0.5), axis=0).astype(int)
    moment, y, x = (np.repeat(axis, np.abs(crossings[crossings != 0])) for axis in np.nonzero(crossings))
    t = (moment + random.random(len(moment))) * DURATION_US / _MOMENTS
    noise = [random.integers(0, high, _NOISE_EVENTS) for high in (DURATION_US, SIDE, SIDE, 2)]
    events = np.concatenate([make_events(t, x, y, crossings[moment, y, x] > 0), make_events(*noise)])
    return events[np.argsort(events["t"], kind="stable")]
