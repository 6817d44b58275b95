"""The ISP's result for a pixel, as it leaves on the output stream."""

from enum import IntFlag

import numpy as np
from numpy.typing import NDArray


class Flag(IntFlag):
    SATURATED = 1
    DARK = 2
    AMBIGUOUS = 4
    OUT_OF_RANGE = 8
    FLYING = 16
    MULTIPATH = 32


INVALID = int(Flag.SATURATED | Flag.DARK | Flag.AMBIGUOUS | Flag.OUT_OF_RANGE | Flag.FLYING)
INTENSITY_PER_CODE = 8

PIXEL = np.dtype(
    [
        ("distance", "<u2"),
        ("intensity", "<u2"),
        ("confidence", "u1"),
        ("flags", "u1"),
        ("z", "<u2"),
        ("x", "<i4"),
        ("y", "<i4"),
    ]
)
"""One 128-bit beat. Lengths are in mm; they and the confidence are zero where the pixel is invalid."""


def is_valid(flags: NDArray) -> NDArray:
    return (flags & INVALID) == 0


def flag_bits(conditions: dict[Flag, NDArray]) -> NDArray:
    return np.bitwise_or.reduce([where * np.uint8(flag) for flag, where in conditions.items()])


def neighbours(image: NDArray) -> dict[tuple[int, int], NDArray]:
    """The image seen from each (row, column) offset of a 3x3 window; zero or False beyond the border."""
    padded, (height, width) = np.pad(image, 1), image.shape
    offsets = (-1, 0, 1)
    return {(r, c): padded[1 + r : 1 + r + height, 1 + c : 1 + c + width] for r in offsets for c in offsets}
