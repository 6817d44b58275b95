"""Figures of merit for a classifier, whose outputs are scores [N, classes] or labels [N]."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def predicted(outputs: NDArray[Any]) -> NDArray[np.int64]:
    return (outputs.argmax(axis=1) if outputs.ndim == 2 else outputs).astype(np.int64)


def measure(outputs: NDArray[Any], labels: NDArray[np.int64]) -> dict[str, float]:
    """Mean recall is over the classes that occur in `labels`. Labels alone have no cross-entropy loss."""
    right = predicted(outputs) == labels
    loss = np.nan
    if outputs.ndim == 2:
        scores = outputs.astype(np.float64)
        loss = np.mean(np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(labels)), labels])
    return {"loss": float(loss), "accuracy": float(right.mean()), "mean_recall": mean_recall(right, labels)}


def mean_recall(right: NDArray[Any], labels: NDArray[np.int64]) -> float:
    counts = np.bincount(labels)
    return float(np.mean(np.bincount(labels, right)[counts > 0] / counts[counts > 0]))


def confusion(outputs: NDArray[Any], labels: NDArray[np.int64], classes: int) -> NDArray[np.int64]:
    """Counts by true class (rows) and predicted class (columns)."""
    return np.bincount(labels * classes + predicted(outputs), minlength=classes**2).reshape(classes, classes)
