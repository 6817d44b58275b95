"""Recall by class before and after, with intervals that draw whole groups of photos."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.data.samples import Samples
from gatewright.training.record import Record
from gatewright.training.scores import interval, mean_recall, predicted

FLOAT = "float"


def labels_of(record: Record) -> NDArray[np.int64]:
    return predicted(np.array(record.scores["quantised" if record.bits else "float32"]))


def share_right(records: Sequence[Record], test: Samples) -> NDArray[np.float64]:
    """For each test crop, the share of the seeds that label it correctly."""
    return np.mean([labels_of(record) == test.labels for record in records], axis=0)


def recall_rows(models: Mapping[str, Sequence[Record]], test: Samples) -> list[dict[str, Any]]:
    """A row for each model. Each cell is the recall, and then its 95% interval."""
    rows = []
    for name, records in models.items():
        right = share_right(records, test)
        row: dict[str, Any] = {"model": name, "seeds": len(records)}
        for label, title in enumerate(test.classes):
            own = right[test.labels == label]
            ends = interval(lambda drawn, own=own: own[drawn].mean(), test.source[test.labels == label])  # type: ignore[misc]
            row[title] = _shown(own.mean(), ends)
        ends = interval(lambda drawn, right=right: mean_recall(right[drawn], test.labels[drawn]), test.source)  # type: ignore[misc]
        rows.append(row | {"mean recall": _shown(mean_recall(right, test.labels), ends)})
    return rows


def loss_points(
    twins: Sequence[Record], models: Sequence[Record], test: Samples
) -> tuple[float, float, float]:
    """The accuracy lost against the float twins, with the ends of its interval."""
    lost = 100 * (share_right(twins, test) - share_right(models, test))
    return float(lost.mean()), *interval(lambda drawn: lost[drawn].mean(), test.source)


def _shown(value: float, ends: tuple[float, float]) -> str:
    return f"{value:.3f} ({ends[0]:.2f} to {ends[1]:.2f})"
