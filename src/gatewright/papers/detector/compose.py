"""Scenes of drifting digits with noise. The digits' events are recorded; their layout is synthetic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

from gatewright.data.events import Events, Size, make_events
from gatewright.data.events_digits import DURATION_US, SIDE, Digit
from gatewright.errors import GatewrightError
from gatewright.papers.detector.scenes import Scene, Source
from gatewright.papers.detector.settings import Scenes

_SPLITS = ("validation", "test")
_VALIDATION_EVERY = 7
# Centres keep this far apart on one axis, and half as far from the edge. A digit is some 22 pixels high.
_SPACING = 24
_TRIES = 40
# An event is part of a stroke if its 3x3 pixels have this many in the same third of the recording.
_STROKE_EVENTS = 12
_PIXELS_PER_TRAINING_DIGIT = 1300
_BEND_PIXELS, _BEND_RADIANS_PER_PIXEL = 1.3, 0.25


@dataclass(frozen=True)
class _Sprite:
    t: NDArray[np.int64]
    position: NDArray[np.floating]
    """[x and y, events], from the middle of the recording."""
    p: NDArray[np.uint8]
    stroke: NDArray[np.bool_]
    label: int

    @classmethod
    def of(cls, digit: Digit) -> _Sprite:
        t, x, y, p = (np.ascontiguousarray(digit.events[name]) for name in "txyp")
        where = (np.minimum(3 * t // DURATION_US, 2), y, x)
        counts = np.zeros((3, SIDE, SIDE))
        np.add.at(counts, where, 1)
        # The cap keeps a hot pixel from passing for a stroke.
        around = 9 * uniform_filter(np.minimum(counts, _STROKE_EVENTS / 3), (1, 3, 3), mode="constant")
        position = (np.stack([x, y]) + 0.5 - SIDE / 2).astype(np.float32)
        return cls(t, position, p, around[where] > _STROKE_EVENTS - 0.5, digit.label)


def composed_source(
    name: str, digits: Mapping[str, list[Digit]], sensor: Size, window_us: int, settings: Scenes
) -> Source:
    """Test scenes hold only test recordings. Every seventh training recording of a class only validates."""
    if not DURATION_US // 6 <= window_us <= DURATION_US or min(sensor) < 2 * _SPACING:
        raise GatewrightError(
            f"Scenes of digits need a `window_us` from {DURATION_US // 6} to {DURATION_US}, and a "
            f"`sensor` of at least {2 * _SPACING}x{2 * _SPACING}."
        )
    ordered = sorted(digits["train"], key=lambda digit: digit.label)
    split_digits = {
        "train": [digit for index, digit in enumerate(ordered) if index % _VALIDATION_EVERY],
        "validation": ordered[::_VALIDATION_EVERY],
        "test": digits["test"],
    }

    @cache
    def sprites(split: str) -> list[_Sprite]:
        return [_Sprite.of(digit) for digit in split_digits[split]]

    def sample(random: np.random.Generator, side: int) -> Scene:
        most = max(1, side * side // _PIXELS_PER_TRAINING_DIGIT)
        chosen = random.integers(0, len(sprites("train")), random.integers(most // 3 + 1, most + 1))
        cast = [sprites("train")[index] for index in chosen]
        return _compose(cast, (side, side), window_us, settings, random, augment=True)

    def scenes(split: str) -> list[Scene]:
        random, pool = np.random.default_rng([settings.seed, _SPLITS.index(split)]), sprites(split)
        fewest, most = sorted(settings.digits)
        counts = random.integers(fewest, most + 1, getattr(settings, split))
        # Whole shuffles in a row, so that every recording appears about equally often.
        turns = np.concatenate([random.permutation(len(pool)) for _ in range(counts.sum() // len(pool) + 1)])
        casts = np.split(turns, np.cumsum(counts))[:-1]
        return [
            _compose([pool[i] for i in cast], sensor, window_us, settings, random, augment=False)
            for cast in casts
        ]

    return Source(name, tuple("0123456789"), sample, scenes)


def _compose(
    cast: Sequence[_Sprite],
    size: Size,
    window_us: int,
    settings: Scenes,
    random: np.random.Generator,
    augment: bool,
) -> Scene:
    noise = random.poisson(random.uniform(0, 2) * settings.noise_hz * size[0] * size[1] * window_us / 1e6)
    parts: list[Events] = [make_events(*(random.integers(0, high, noise) for high in (window_us, *size, 2)))]
    boxes, labels = [], []
    for sprite, centre in zip(cast, _centres(len(cast), size, random), strict=False):
        start = random.integers(0, DURATION_US - window_us + 1)
        kept = slice(*np.searchsorted(sprite.t, [start, start + window_us]))
        t, position = sprite.t[kept] - start, sprite.position[:, kept]
        if augment:
            position = _distort(position, random)
        velocity = random.uniform(-1, 1, (2, 1)) * settings.drift_pixels_per_second / 1e6
        x, y = np.floor(position + centre[:, None] + velocity * (t - window_us / 2))
        seen = (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])
        stroke = seen & sprite.stroke[kept]
        if stroke.any():
            boxes.append([x[stroke].min(), y[stroke].min(), x[stroke].max() + 1, y[stroke].max() + 1])
            labels.append(sprite.label)
        if augment:
            seen &= random.random(len(t)) < random.uniform(0.6, 1.4)
        parts.append(make_events(t[seen], x[seen], y[seen], sprite.p[kept][seen]))
    return Scene(np.concatenate(parts), np.array(boxes, float).reshape(-1, 4), np.array(labels, np.int64))


def _distort(position: NDArray[np.floating], random: np.random.Generator) -> NDArray[np.float64]:
    """Another hand's version of the digit: bent by a smooth wave on each axis, then warped."""
    waves = random.uniform(-1, 1, (2, 2)).astype(np.float32) * _BEND_RADIANS_PER_PIXEL
    phases = random.uniform(0, 2 * np.pi, (2, 1)).astype(np.float32)
    bend = random.uniform(0, _BEND_PIXELS, (2, 1)) * np.sin(waves @ position + phases)
    return _random_warp(random, degrees=13, zoom=0.15, shear=0.25) @ (position + bend)


def _centres(count: int, size: Size, random: np.random.Generator) -> list[NDArray[np.float64]]:
    """Up to `count` centres; fewer if the canvas is crowded."""
    centres: list[list[float]] = []
    for x, y in random.uniform(_SPACING / 2, np.subtract(size, _SPACING / 2), (_TRIES * count, 2)).tolist():
        if all(max(abs(x - u), abs(y - v)) >= _SPACING for u, v in centres):
            centres.append([x, y])
            if len(centres) == count:
                break
    return list(np.array(centres))


def _random_warp(
    random: np.random.Generator, degrees: float, zoom: float, shear: float
) -> NDArray[np.float64]:
    """A matrix that turns, shears and zooms each axis by up to so much."""
    angle = np.radians(random.uniform(-degrees, degrees))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    sizes = np.exp(random.uniform(-zoom, zoom) * 0.6 + random.uniform(-zoom, zoom, 2) * 0.6)
    return turn @ np.array([[sizes[0], random.uniform(-shear, shear)], [0, sizes[1]]])
