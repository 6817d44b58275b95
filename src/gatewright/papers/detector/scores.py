"""Mean average precision, by pycocotools."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from gatewright.blocks.detector.boxes import MOST_OBJECTS, Detections
from gatewright.errors import GatewrightError
from gatewright.papers.detector.records import Precision
from gatewright.papers.detector.scenes import Scene


def mean_average_precision(scenes: Sequence[Scene], found: Sequence[Detections], classes: int) -> Precision:
    def as_coco(images: Sequence[Scene | Detections]) -> Any:
        rows: list[dict[str, Any]] = []
        for image, content in enumerate(images):
            scores = content.scores if isinstance(content, Detections) else np.ones(len(content.labels))
            for (x, y, right, bottom), label, score in zip(
                content.boxes, content.labels, scores, strict=True
            ):
                width, height = right - x, bottom - y
                row = {
                    "image_id": image,
                    "category_id": label,
                    "bbox": [x, y, width, height],
                    "area": width * height,
                }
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
        evaluation.params.areaRng, evaluation.params.maxDets = evaluation.params.areaRng[:1], [MOST_OBJECTS]
        evaluation.evaluate()
        evaluation.accumulate()
    precision = evaluation.eval["precision"][..., 0, 0].mean(axis=1)  # [IoU, class], -1 for an absent class
    present = precision[0] >= 0
    return Precision(
        map50=precision[0, present].mean(),
        map=precision[:, present].mean(),
        ap50=[value if value >= 0 else None for value in precision[0]],
        scenes=len(scenes),
        boxes=sum(len(scene.labels) for scene in scenes),
    )
