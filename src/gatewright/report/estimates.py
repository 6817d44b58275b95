"""Scores over test samples, with 95% intervals that draw whole sources."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from gatewright.data.samples import Samples
from gatewright.training.scores import interval, mean_recall


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def estimate_mean(values: NDArray[Any], sources: NDArray[Any]) -> Estimate:
    return Estimate(float(values.mean()), *interval(lambda drawn: values[drawn].mean(), sources))


def estimate_mean_recall(right: NDArray[Any], test: Samples) -> Estimate:
    """`right` is, for each sample, the share of the seeds that label it correctly."""
    ends = interval(lambda drawn: mean_recall(right[drawn], test.labels[drawn]), test.source)
    return Estimate(mean_recall(right, test.labels), *ends)
