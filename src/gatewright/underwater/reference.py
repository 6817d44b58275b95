"""What the modules in rtl/underwater/ compute, in NumPy. Arguments are the modules' parameters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def tile_frames(frames: NDArray[Any], *, grid: int, cell: int, **_: int) -> NDArray[np.uint8]:
    """gw_tiler: [N, H, W, 3] to [N, grid * grid, h, w, 3], each pixel the rounded mean of a square cell."""
    count, height, width, channels = frames.shape
    rows, columns = height // cell, width // cell
    means = np.empty((count, rows, columns, channels), np.uint8)
    for mean, frame in zip(means, frames, strict=True):  # One at a time, as frames may be memory-mapped.
        strips = frame.reshape(rows, cell, width * channels).sum(axis=1, dtype=np.uint32)
        sums = strips.reshape(rows, columns, cell, channels).sum(axis=2)
        mean[:] = (2 * sums + cell * cell) // (2 * cell * cell)
    tiles = means.reshape(count, grid, rows // grid, grid, columns // grid, channels).swapaxes(2, 3)
    return tiles.reshape(count, grid * grid, rows // grid, columns // grid, channels)


def flag_labels(labels: NDArray[Any], *, safe_labels: int, **_: int) -> NDArray[np.int64]:
    """gw_hazard_flag: [...] to [..., 2], each label followed by 1 if it is dangerous and 0 if it is safe."""
    safe = [label for label in range(safe_labels.bit_length()) if safe_labels >> label & 1]
    return np.stack([labels, ~np.isin(labels, safe)], axis=-1).astype(np.int64)
