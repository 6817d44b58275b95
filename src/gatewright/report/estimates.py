"""Scores over test samples, with 95% intervals that draw whole sources."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.data.samples import Samples
from gatewright.training.scores import mean_recall

_RESAMPLES = 2000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def estimate_mean(values: NDArray[Any], sources: NDArray[Any]) -> Estimate:
    return _estimate(lambda drawn: values[drawn].mean(), sources)


def estimate_mean_recall(right: NDArray[Any], test: Samples) -> Estimate:
    """`right` is, for each sample, the share of the seeds that label it correctly."""
    return _estimate(lambda drawn: mean_recall(right[drawn], test.labels[drawn]), test.source)


def _estimate(statistic: Callable[[NDArray[np.int64]], float], sources: NDArray[Any]) -> Estimate:
    """`statistic` takes samples' indices. Whole sources are drawn, because those cut from one are alike."""
    _, source_of = np.unique(sources, return_inverse=True)
    count, samples = source_of.max() + 1, np.arange(len(sources))
    random = np.random.default_rng(0)
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(_RESAMPLES))
    values = [statistic(np.repeat(samples, drawn[source_of])) for drawn in draws]
    low, high = np.percentile(values, [2.5, 97.5])
    return Estimate(float(statistic(samples)), float(low), float(high))
