"""The meaning of the head's outputs: training targets, decoding with suppression, and mAP.

A cell gives its closeness to an object's centre (a logit), the way there and the log of the box's size (both
in cells), and a logit for each class.
"""

from __future__ import annotations

import contextlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from gatewright.blocks.detector.scenes import Scene
from gatewright.blocks.detector.stages import BOX_OUTPUTS
from gatewright.errors import GatewrightError

_LEAST_SPREAD_CELLS, _SPREAD_SHARE = 0.65, 0.15
_LEAST_CLOSENESS, _LEAST_SCORE = 0.1, 0.005
_SAME_OBJECT_IOU = 0.35
_MOST_OBJECTS = 100
_LARGEST_LOG_SIZE = 8

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Detections:
    boxes: Floats
    labels: NDArray[np.int64]
    scores: Floats

    def best(self, least_score: float) -> Iterator[tuple[Floats, int, float]]:
        """Each box once, with its likeliest label and that label's score. mAP also ranks the others."""
        order = np.argsort(-self.scores, kind="stable")[: np.count_nonzero(self.scores >= least_score)]
        kept = order[np.sort(np.unique(self.boxes[order], axis=0, return_index=True)[1])]
        return zip(self.boxes[kept], self.labels[kept], self.scores[kept], strict=True)


def _cell_centres(rows: int, columns: int) -> Floats:
    return np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5


def targets(scene: Scene, cells: int, stride: int) -> Floats:
    """[cells * cells, 6] for a square scene: the box outputs and the label of each cell's closest object."""
    wanted = np.zeros((cells * cells, BOX_OUTPUTS + 1), np.float32)
    if len(scene.labels):
        low, high = scene.boxes[:, :2] / stride, scene.boxes[:, 2:] / stride
        ways = (low + high) / 2 - _cell_centres(cells, cells)[:, None]
        spread = np.maximum(_LEAST_SPREAD_CELLS, _SPREAD_SHARE * (high - low))
        closeness = np.exp(-((ways / spread) ** 2).sum(axis=2) / 2)
        cell, closest = np.arange(len(wanted)), closeness.argmax(axis=1)
        wanted[:, 0], wanted[:, 1:3] = closeness[cell, closest], ways[cell, closest]
        wanted[:, 3:5], wanted[:, 5] = np.log(high - low)[closest], scene.labels[closest]
    return wanted


def decode(outputs: Floats, stride: int) -> Detections:
    """Outputs [rows, columns, channels] as boxes. Cells that a better one suppresses vote on its box."""
    cells = outputs.reshape(-1, outputs.shape[2]).astype(np.float64)
    closeness = expit(cells[:, 0])
    left = np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness > _LEAST_CLOSENESS)]
    centres = _cell_centres(*outputs.shape[:2]) + cells[:, 1:3]
    halves = np.exp(np.clip(cells[:, 3:5], -_LARGEST_LOG_SIZE, _LARGEST_LOG_SIZE)) / 2
    corners = stride * np.hstack([centres - halves, centres + halves])
    boxes: list[Floats] = []
    scores = []
    while len(left) and len(boxes) < _MOST_OBJECTS:
        same = _overlap(corners[left[0]], corners[left]) > _SAME_OBJECT_IOU
        voters, left = left[same], left[~same]
        votes = closeness[voters] ** 2 / (closeness[voters] ** 2).sum()
        boxes.append(votes @ corners[voters])
        # An object's closeness sums to about the same over its cells, wherever in a cell its centre lies.
        scores.append(
            -np.expm1(-closeness[voters].sum()) * (votes @ softmax(cells[voters, BOX_OUTPUTS:], axis=1))
        )
    table = np.reshape(scores, (-1, cells.shape[1] - BOX_OUTPUTS))
    objects, labels = np.nonzero(table > _LEAST_SCORE)
    return Detections(np.reshape(boxes, (-1, 4))[objects], labels, table[objects, labels])


def _overlap(box: Floats, others: Floats) -> Floats:
    shared = np.maximum(0, np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])).prod(
        axis=1
    )
    return shared / ((box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(axis=1) - shared)


def mean_average_precision(
    scenes: Sequence[Scene], found: Sequence[Detections], classes: int
) -> dict[str, Any]:
    """By pycocotools: `map50`, `map` (IoU 0.5 to 0.95), and each class's `ap50`, None if it has no boxes."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def as_coco(images: Sequence[Scene | Detections]) -> Any:
        rows: list[dict[str, Any]] = []
        for image, content in enumerate(images):
            scores = content.scores if isinstance(content, Detections) else np.ones(len(content.labels))
            for (x, y, right, bottom), label, score in zip(
                content.boxes, content.labels, scores, strict=True
            ):
                box = [x, y, right - x, bottom - y]
                row = {"image_id": image, "category_id": label, "bbox": box, "area": box[2] * box[3]}
                rows.append(row | {"id": len(rows) + 1, "iscrowd": 0, "score": score})
        coco = COCO()
        coco.dataset = {
            "images": [{"id": image} for image in range(len(images))],
            "categories": [{"id": label} for label in range(classes)],
            "annotations": rows,
        }
        coco.createIndex()
        return coco

    if not any(len(scene.labels) for scene in scenes):
        raise GatewrightError("The scenes to be scored have no boxes. Label some, or compose more scenes.")
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(as_coco(scenes), as_coco(found), "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = evaluation.params.areaRng[:1], [_MOST_OBJECTS]
        evaluation.evaluate()
        evaluation.accumulate()
    precision = evaluation.eval["precision"][..., 0, 0].mean(axis=1)  # [IoU, class], -1 for an absent class
    present = precision[0] >= 0
    return {
        "map50": float(precision[0, present].mean()),
        "map": float(precision[:, present].mean()),
        "ap50": [float(value) if value >= 0 else None for value in precision[0]],
    }
