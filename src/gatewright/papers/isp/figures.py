"""The ISP's figures."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewright.report.style import figure


def draw_sweep(folder: Path, errors: pd.DataFrame) -> None:
    with figure(folder / "frequencies.png", 1, 3, size=(10, 3)) as (reach, noise, wraps):
        reach.bar(errors.index, errors["range_m"])
        for prefix, label in (("", "direct light"), ("dim_", "dim light"), ("second_", "multipath")):
            noise.plot(errors[f"{prefix}rms_mm"].astype(float), "o-", label=label)
            wraps.plot(errors[f"{prefix}wrong_wraps_percent"].astype(float), "o-")
        wraps.set_yscale("symlog", linthresh=0.01)
        noise.legend()
        for axes, title in ((reach, "Range (m)"), (noise, "RMS error (mm)"), (wraps, "Wrong wraps (%)")):
            axes.set(title=title, xlabel="frequencies", xticks=errors.index, ylim=(0, None))
            axes.yaxis.set_major_formatter("{x:g}")


def _show_distance(axes: Any, distance_mm: NDArray, title: str, farthest_m: float) -> Any:
    """Invalid pixels, which are zero, stay blank."""
    axes.set(title=title, xticks=[], yticks=[])
    return axes.imshow(
        np.ma.masked_equal(distance_mm, 0) / 1000,
        cmap="turbo",
        vmin=0,
        vmax=farthest_m,
        interpolation="nearest",
    )


def draw_model(folder: Path, pictures: Any, errors: list[dict[str, Any]]) -> None:
    counts = sorted({1, min(2, len(errors)), len(errors)})
    titles = {
        f"direct_{n}": f"{n} of {len(errors)} frequencies, range {errors[n - 1]['range_m']:.1f} m"
        for n in counts
    }
    shown, farthest_m = {"truth": "Ground truth"} | titles, pictures["truth"].max() / 1000
    with figure(folder / "depth.png", 1, len(shown), size=(3.4 * len(shown), 2.8)) as row:
        for axes, (name, title) in zip(row, shown.items(), strict=True):
            image = _show_distance(axes, pictures[name], title, farthest_m)
        axes.figure.colorbar(image, ax=row, label="distance (m)", shrink=0.8)
    with figure(folder / "multipath.png", 1, 2, size=(7, 2.9)) as row:
        for axes, name, title in zip(
            row, ("second_path", "flagged"), ("Second path", "Flagged"), strict=True
        ):
            axes.imshow(pictures[name])
            axes.set(title=title, xticks=[], yticks=[])


def draw_captures(folder: Path, captures: list[dict[str, Any]], pictures: Any) -> None:
    titles = {"single": "70 MHz alone", "fused": "40 and 70 MHz", "theirs": "Su et al."}
    with figure(folder / "captures.png", len(captures) - 1, 3, size=(10, 7.2)) as grid:
        for index, row in enumerate(grid):
            for axes, (name, title) in zip(row, titles.items(), strict=True):
                image = _show_distance(axes, pictures[name][index], title if index == 0 else "", 4)
            row[0].set_ylabel(captures[index]["capture"])
        axes.figure.colorbar(image, ax=grid, label="distance (m)", shrink=0.6, extend="max")
