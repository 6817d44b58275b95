"""Photos of insulators with boxes round them and their faults: real, or seeded drawings as stand-ins."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

KINDS = ("insulator", "broken", "pollution-flashover")
# Photos whose numbers are this close may show the same tower.
_SAME_TOWER = 6


@dataclass(frozen=True)
class Photo:
    group: int
    """Photos that may show the same tower share it."""
    image: Image.Image
    boxes: dict[str, NDArray[np.float64]]
    """For each of KINDS, rows of left, top, right and bottom."""


def insulator_photos(folder: Path) -> list[Photo]:
    """The upstream train and val folders hold mirror images of each other, so they are ignored."""
    paths = sorted(folder.glob("project/*/img/*.jpg"), key=lambda path: (_number(path), path.name))
    numbers = np.array([_number(path) for path in paths])
    groups = np.cumsum(np.diff(numbers, prepend=numbers[0]) > _SAME_TOWER)
    photos = []
    for path, group in zip(paths, groups.tolist(), strict=True):
        objects = json.loads((path.parents[1] / "ann" / f"{path.name}.json").read_bytes())["objects"]
        corners = {k: [o["points"]["exterior"] for o in objects if o["classTitle"] == k] for k in KINDS}
        with Image.open(path) as image:
            photos.append(Photo(group, image.convert("RGB"), _boxes(corners)))
    return photos


def seeded_photos(count: int) -> list[Photo]:
    """A string of discs against mottled ground, with one disc chipped and another scorched."""
    photos = []
    for index in range(count):
        random = np.random.default_rng(index)
        ground = random.normal(random.uniform(70, 150, 3), 25, (12, 20, 3)).clip(0, 255).astype(np.uint8)
        image = Image.fromarray(ground).resize((320, 360), Image.Resampling.BICUBIC)
        draw, middle = ImageDraw.Draw(image), int(random.integers(80, 240))
        glaze = tuple(random.integers(170, 240, 3).tolist())
        rows = range(30, 330, 20)
        chipped, scorched = random.choice(rows, 2, replace=False).tolist()
        for row in rows:
            draw.ellipse((middle - 30, row - 7, middle + (0 if row == chipped else 30), row + 7), glaze)
        draw.ellipse((middle - 18, scorched - 5, middle - 4, scorched + 5), (60, 40, 30))
        corners = (
            [middle - 30, 20, middle + 30, 320],
            [middle, chipped - 7, middle + 30, chipped + 7],
            [middle - 18, scorched - 5, middle - 4, scorched + 5],
        )
        photos.append(Photo(index, image, _boxes(dict(zip(KINDS, corners, strict=True)))))
    return photos


def _number(path: Path) -> int:
    digits = re.sub(r"\D", "", path.stem)
    return int(digits if digits.startswith("000") else digits[:6])


def _boxes(corners: dict[str, list]) -> dict[str, NDArray[np.float64]]:
    return {
        kind: np.sort(np.array(points, np.float64).reshape(-1, 2, 2), axis=1).reshape(-1, 4)
        for kind, points in corners.items()
    }
