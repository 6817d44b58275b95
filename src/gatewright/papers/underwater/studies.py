"""Cut photos into the labelled tiles that training sees, and keep the test frames that the RTL is fed."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from gatewright.data.samples import SPLITS, Samples, hold_out
from gatewright.files import atomic_path
from gatewright.papers.underwater.photos import OTHER, Photo, seeded_scenes, suim_photos
from gatewright.papers.underwater.stages import CLASSES, GRID
from gatewright.underwater.reference import tile_frames


def tile_labels(mask: NDArray[np.int8], least_cover: float) -> NDArray[np.int64]:
    """For each tile in reading order, the class that covers at least `least_cover` of it, or OTHER."""
    height, width = mask.shape
    labels = np.full(GRID**2, OTHER)
    for index, (row, column) in enumerate(np.ndindex(GRID, GRID)):
        band = mask[row * height // GRID : (row + 1) * height // GRID]
        tile = band[:, column * width // GRID : (column + 1) * width // GRID]
        cover = np.array([np.mean(tile == label) for label in range(len(CLASSES))])
        if cover.max() >= least_cover:
            labels[index] = cover.argmax()
    return labels


def write_tiles(
    samples: Path,
    frames: Path,
    truth: Path,
    *,
    seeded_photos: Mapping[str, int],
    least_cover: float,
    validation_share: float,
    width: int,
    height: int,
    cell: int,
    suim: Path | None = None,
) -> None:
    """Write the labelled tiles, the test frames, and the labels of all their tiles with one photo to show."""

    def photos(split: str) -> Iterator[Photo]:
        if suim:
            return suim_photos(suim, split, height, width)
        return seeded_scenes(seeded_photos[split], split, height, width, cell)

    rows, test_frames = [], []
    for split in ("train", "test"):
        for photo in tqdm(photos(split), f"{split} photos", disable=None):
            tiles = tile_frames(photo.frame[None], grid=GRID, cell=cell)[0].transpose(0, 3, 1, 2)
            rows.append((tiles, tile_labels(photo.mask, least_cover), split, photo.name, photo.group))
            if split == "test":
                test_frames.append(photo.frame)
    tiles, labels, splits, names, groups = map(np.array, zip(*rows, strict=True))
    kept = labels != OTHER
    split_of, name_of, group_of = (
        column[kept.nonzero()[0]] for column in (splits.astype(np.array(SPLITS).dtype), names, groups)
    )
    training = np.flatnonzero(split_of == "train")
    held = hold_out(name_of[training], labels[kept][training], validation_share, seed=0)
    split_of[training[held]] = "validation"
    title = "SUIM" if suim else "seeded scenes (stand-in)"
    Samples(title, CLASSES, tiles[kept], labels[kept], split_of, name_of, group_of).save(samples)

    with atomic_path(frames) as scratch:
        stored = np.lib.format.open_memmap(scratch, "w+", np.uint8, (len(test_frames), height, width, 3))
        np.stack(test_frames, out=stored).flush()
    test = splits == "test"
    # Chosen by its true labels alone, so that the picture is no pick of a good result.
    variety = [(len(set(row) - {OTHER}), np.sum(row != OTHER)) for row in labels[test]]
    shown = variety.index(max(variety))
    with atomic_path(truth) as scratch:
        np.savez(scratch, labels=labels[test], shown=shown, name=names[test][shown], photo=test_frames[shown])


def write_board_frames(frames: Path, chosen: Path, most: int) -> None:
    """Keep at most so many of the test frames, evenly spaced."""
    every = np.load(frames, mmap_mode="r")
    with atomic_path(chosen) as scratch:
        np.save(scratch, every[:: max(1, len(every) // most)][:most])
