"""Labelled samples: the one form in which every data set reaches training, simulation and the tables."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path

FORMAT = 1
SPLITS = ("train", "validation", "test")
PIXEL_SCALE = 1 / 255


@dataclass(frozen=True)
class Samples:
    """Every array has one entry per sample."""

    name: str
    """The data set, as tables name it."""
    classes: tuple[str, ...]
    inputs: NDArray[Any]
    """[N, C, H, W], [N, C, L] or [N, F]: uint8 pixels, which a network sees over 255, or float32."""
    labels: NDArray[np.int64]
    split: NDArray[np.str_]
    """One of SPLITS."""
    source: NDArray[np.str_]
    """The photo or recording that the sample was cut from. A source lies in one split only."""
    group: NDArray[np.str_]
    """What the tables are split by, such as a site or a depth; empty text where the data has no groups."""

    def __post_init__(self) -> None:
        if any(len(array) != len(self.labels) for array in self._arrays().values()):
            raise GatewrightError(f"{self.name}: every sample needs one input, label, split and source.")
        pairs = np.unique(np.stack([self.source, self.split], axis=1), axis=0)
        sources, splits = np.unique(pairs[:, 0], return_counts=True)
        if (splits > 1).any():
            raise GatewrightError(
                f"{self.name}: {sources[splits > 1][0]} has samples in more than one split, which would "
                "inflate the scores. Keep each source in one split."
            )

    @property
    def are_pixels(self) -> bool:
        return self.inputs.dtype == np.uint8

    def part(self, split: str) -> Samples:
        chosen = self.split == split
        return replace(self, **{name: array[chosen] for name, array in self._arrays().items()})

    def network_inputs(self) -> NDArray[np.float32]:
        values = self.inputs.astype(np.float32)
        return values * np.float32(PIXEL_SCALE) if self.are_pixels else values

    def save(self, path: Path) -> None:
        with atomic_path(path) as partial, partial.open("wb") as stream:
            np.savez(stream, format=FORMAT, name=self.name, classes=self.classes, **self._arrays())

    @classmethod
    def load(cls, path: Path) -> Samples:
        with np.load(path, allow_pickle=False) as stored:
            if stored.get("format") != FORMAT:
                raise GatewrightError(f"{path} is not a sample file of format {FORMAT}. Delete it and rerun.")
            arrays = {name: stored[name] for name in cls._array_names()}
            return cls(str(stored["name"]), tuple(stored["classes"].tolist()), **arrays)

    @classmethod
    def _array_names(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.name not in ("name", "classes")]

    def _arrays(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._array_names()}


def write_test_inputs(samples: Path, inputs: Path, most: int | None = None) -> None:
    """The test samples as a model's inputs, or only `most` of them, at even distances."""
    test = Samples.load(samples).part("test").network_inputs()
    with atomic_path(inputs) as scratch:
        np.save(scratch, test[evenly_spaced(len(test), most or len(test))])


def evenly_spaced(total: int, count: int) -> NDArray[np.int64]:
    """At most `count` indices below `total`."""
    return np.arange(min(count, total)) * total // min(count, total)


def hold_out(
    sources: NDArray[np.str_], labels: NDArray[np.int64], share: float, seed: int
) -> NDArray[np.bool_]:
    """Mark about `share` of the samples of each class, taking whole sources.

    A source counts towards its rarest class, so that a class found in few sources reaches both sides.
    """
    names, source_of = np.unique(sources, return_inverse=True)
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))[labels]
    stratum = np.full(len(names), rarity.max())
    np.minimum.at(stratum, source_of, rarity)
    random = np.random.default_rng(seed)
    held = np.zeros(len(names), bool)
    for value in np.unique(stratum):
        members = random.permutation(np.flatnonzero(stratum == value))
        fewest = 1 if share else 0
        count = min(max(round(share * len(members)), fewest), len(members) - 1)
        held[members[:count]] = True
    return held[source_of]
