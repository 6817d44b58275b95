"""The meaning of the head's outputs, and their decoding to boxes.

A cell gives its closeness to an object's centre (a logit), the offset to it and the log of the box's size
(both in cells), and a logit for each class.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from gatewright.blocks.detector.reference import BOX_OUTPUTS

_LEAST_CLOSENESS, _LEAST_SCORE = 0.1, 0.005
_SAME_OBJECT_IOU = 0.35
MOST_OBJECTS = 100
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


def cell_centres(rows: int, columns: int) -> Floats:
    return np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5


def decode(outputs: Floats, stride: int) -> Detections:
    """Outputs [rows, columns, channels] as boxes. Cells that a better one suppresses vote on its box."""
    cells = outputs.reshape(-1, outputs.shape[2]).astype(np.float64)
    closeness = expit(cells[:, 0])
    remaining = np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness > _LEAST_CLOSENESS)]
    centres = cell_centres(*outputs.shape[:2]) + cells[:, 1:3]
    halves = np.exp(np.clip(cells[:, 3:5], -_LARGEST_LOG_SIZE, _LARGEST_LOG_SIZE)) / 2
    corners = stride * np.hstack([centres - halves, centres + halves])
    boxes: list[Floats] = []
    scores = []
    while len(remaining) and len(boxes) < MOST_OBJECTS:
        same = _overlap(corners[remaining[0]], corners[remaining]) > _SAME_OBJECT_IOU
        voters, remaining = remaining[same], remaining[~same]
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
    """Intersection over union, of boxes as left, top, right and bottom."""
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    shared = np.maximum(0, sides).prod(axis=1)
    return shared / ((box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(axis=1) - shared)
