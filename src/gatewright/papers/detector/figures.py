"""The detector's figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle

from gatewright.blocks.detector.boxes import Detections
from gatewright.report.style import COLOURS, draw_bars, figure

_SHOWN_SCORE = 0.25
_PANELS = {
    "map50": "mAP at IoU 0.5",
    "cycles_per_frame": "Cycles a frame",
    "weight_kbit": "Weight memory (kbit)",
    "accumulator_updates": "Accumulator updates a frame",
}


def draw_techniques(techniques: pd.DataFrame, path: Path) -> None:
    with figure(path, 1, len(_PANELS), size=(12, 2.6)) as panels:
        for axes, (column, title) in zip(panels, _PANELS.items(), strict=True):
            values = techniques[column]
            labels = [_label(value) for value in values]
            draw_bars(axes, techniques.index, values.fillna(0), labels)
            axes.set(title=title, xticks=[], xlim=(0, 1.45 * values.max() or 1))
            axes.tick_params(labelleft=axes is panels[0])


def draw_boxes(pictures: Any, classes: Sequence[str], dataset: str, path: Path) -> None:
    count = sum(name.startswith("counts") for name in pictures)
    with figure(path, 1, count, size=(6 * count, 5)) as panels:
        panels[0].figure.suptitle(f"Boxes from the RTL (solid) and true boxes (dashed): {dataset}")
        for index, axes in enumerate(panels):
            counts, boxes, labels, scores, truth = (
                pictures[f"{name}{index}"] for name in ("counts", "boxes", "labels", "scores", "truth")
            )
            height, width, _ = counts.shape
            axes.imshow(counts.sum(axis=2), cmap="Greys", vmin=0, vmax=4, extent=(0, width, height, 0))
            axes.set(xticks=[], yticks=[], xlim=(0, width), ylim=(height, 0))
            for box in truth:
                axes.add_patch(Rectangle(box[:2], *box[2:] - box[:2], fill=False, color=COLOURS[2], ls="--"))
            for box, label, score in Detections(boxes, labels, scores).best(_SHOWN_SCORE):
                text = f"{classes[label]}: {score:.2f}"
                axes.add_patch(Rectangle(tuple(box[:2]), *box[2:] - box[:2], fill=False, color=COLOURS[3]))
                axes.text(box[0], max(box[1] - 2, height / 30), text, color=COLOURS[3], clip_on=True)


def _label(value: float) -> str:
    if np.isnan(value):
        return ""
    return f"{value:.3f}" if value < 10 else f"{value:,.0f}"
