"""Photos with a class for each pixel: SUIM's, or seeded scenes that stand in for them."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gatewright.data.images import fit, read_image

OTHER = -1
"""The label of what is none of the classes: a diver, say, or a tile that no class dominates."""

# SUIM's codes are water, diver, plant, wreck, robot, reef, fish and sea floor or rock.
_SUIM_LABELS = np.array([0, OTHER, 1, OTHER, OTHER, 2, OTHER, 3], np.int8)
_SUIM_FOLDERS = {
    "train": ("train_val/images", "train_val/masks"),
    "test": ("test_val/images", "test_val/masks/whole"),
}
# For each class of the stand-in: colour, strength of texture, and its grain across and down in cells.
_SURFACES = (
    ((60, 130, 170), 5, (16, 16)),
    ((70, 130, 90), 35, (1, 6)),
    ((140, 115, 110), 45, (2, 2)),
    ((130, 130, 115), 25, (5, 1)),
)
# The share of red, green and blue light that reaches each depth.
_DEPTHS = {"shallow": (1.0, 1.0, 1.0), "middle": (0.7, 0.9, 0.95), "deep": (0.4, 0.65, 0.8)}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Photo:
    name: str
    frame: NDArray[np.uint8]
    """[H, W, 3], as the camera would send it."""
    mask: NDArray[np.int8]
    """A label for each pixel, at any resolution."""
    group: str = ""


def suim_photos(folder: Path, split: str, height: int, width: int) -> Iterator[Photo]:
    images, masks = (folder / name for name in _SUIM_FOLDERS[split])
    for path in sorted(images.glob("*.jpg")):
        with Image.open(path) as image, Image.open(masks / f"{path.stem}.bmp") as mask:
            if image.size != mask.size:  # Some are so in the whole of SUIM, though none in our listing.
                _log.warning("Left out %s, whose mask has another size.", path)
                continue
            red, green, blue = (np.asarray(band) >> 7 for band in mask.convert("RGB").split())
        frame = read_image(path, (3, height, width)).transpose(1, 2, 0)
        yield Photo(f"{images.parent.name}/{path.stem}", frame, _SUIM_LABELS[4 * red + 2 * green + blue])


def seeded_scenes(count: int, split: str, height: int, width: int, cell: int) -> Iterator[Photo]:
    """Water above patches of textured ground, at the paper's three depths."""
    rows, columns = height // cell, width // cell

    def noise(across: float, down: float) -> NDArray[np.float32]:
        coarse = random.standard_normal((int(rows / down) + 2, int(columns / across) + 2), np.float32)
        return np.asarray(Image.fromarray(coarse).resize((columns, rows), Image.Resampling.BILINEAR))

    for index in range(count):
        random = np.random.default_rng([split == "test", index])
        depth, light = list(_DEPTHS.items())[index % len(_DEPTHS)]
        strengths = np.stack([noise(columns / 1.5, rows) for _ in _SURFACES])
        strengths[0] += np.linspace(2.5, -2.5, rows)[:, None]
        mask = strengths.argmax(axis=0).astype(np.int8)
        scene = np.empty((rows, columns, 3))
        for label, (colour, texture, grain) in enumerate(_SURFACES):
            surface = random.normal(colour, 15) + texture * noise(*grain)[..., None]
            scene[mask == label] = surface[mask == label]
        image = Image.fromarray((scene * light).clip(0, 255).astype(np.uint8))
        yield Photo(f"{split}/{index}", fit(image, (3, height, width)).transpose(1, 2, 0), mask, depth)
