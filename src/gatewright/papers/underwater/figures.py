"""A test photo with the RTL's labels and flags."""

from pathlib import Path

import numpy as np
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from gatewright.papers.underwater.photos import OTHER
from gatewright.papers.underwater.stages import CLASSES, GRID
from gatewright.report.style import COLOURS, figure

_SAFE_COLOUR, _DANGER_COLOUR = COLOURS[2], COLOURS[3]


def draw_overlay(
    photo: NDArray[np.uint8], outputs: NDArray[np.int64], labels: NDArray[np.int64], title: str, path: Path
) -> None:
    with figure(path, size=(9, 9 * photo.shape[0] / photo.shape[1] + 0.3)) as axes:
        axes.imshow(photo, extent=(0, GRID, GRID, 0), aspect="auto")
        for (row, column), (label, dangerous), true in zip(
            np.ndindex(GRID, GRID), outputs, labels, strict=True
        ):
            colour = _DANGER_COLOUR if dangerous else _SAFE_COLOUR
            axes.add_patch(Rectangle((column + 0.01, row + 0.02), 0.98, 0.96, fill=False, color=colour, lw=2))
            text = f"{CLASSES[label]}, {'dangerous' if dangerous else 'safe'}"
            text += f" ({'mixed' if true == OTHER else CLASSES[true]})"
            box = {"facecolor": colour, "edgecolor": "none", "pad": 2}
            axes.text(column + 0.04, row + 0.08, text, color="white", va="top", bbox=box)
        axes.set_title(title)
        axes.set_axis_off()
