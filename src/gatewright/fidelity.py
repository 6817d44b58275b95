"""What rounding has cost: the one measure, and limit, for everything that Gatewright itself quantises."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError

OutputKind = Literal["labels", "logit", "probability", "regression", "map"]
DEFAULT_MAX_LOSS = 5.0
"""In percent. The setting `max_loss` and the option --max-loss raise it."""

_NEAR_TIE = 0.1
"""A decision is a near-tie if its margin is at most this share of that margin's spread over the samples."""
_COLLAPSED = 50.0
"""Scores that are this many percent of their spread away no longer follow the input."""
_MEDIAN_DEVIATION = 0.6745
"""Of a normal distribution, in standard deviations."""
_LEAST_PROBABILITY = 1e-7


@dataclass(frozen=True)
class Loss:
    kind: OutputKind
    percent: float
    assumed: bool = False
    """Nothing showed the kind, so this is the worst of those that the outputs could be."""

    def __str__(self) -> str:
        if self.kind in ("regression", "map"):
            return f"the outputs differ from the float model's by {self.percent:.1f}% of their spread"
        return f"{self.percent:.1f}% of the float model's decisions are lost"

    def require_within(self, max_loss: float, cause: str, remedy: str) -> None:
        """`cause` names what was rounded, or the layers to blame."""
        if not self.percent <= max_loss:
            raise self.refusal(max_loss, cause, remedy)

    def refusal(self, max_loss: float, cause: str, remedy: str) -> GatewrightError:
        return GatewrightError(
            f"{cause}: {self}, and the limit is {max_loss:g}%. {remedy}, or accept it with --max-loss "
            "(the setting `max_loss`)."
        )


def measure_loss(
    expected: NDArray,
    found: NDArray,
    kind: OutputKind | None = None,
    *,
    labels: NDArray | None = None,
    last_operator: str = "",
) -> Loss:
    """How far `found` is from the float model's outputs, both [sample, ...], from 0 to 100 percent.

    Without a `kind`, the outputs and the model's `last_operator` (its ONNX name) are asked. With the true
    `labels`, a decision that rounding has mended makes up for one that it has spoilt.
    """
    expected = _without_single_axes(np.asarray(expected, float))
    found = np.asarray(found, float).reshape(expected.shape)
    if kind is None and labels is not None and expected.shape[1] > 1:
        kind = "labels"
    kinds = [kind] if kind else _possible_kinds(expected, last_operator, labels is not None)
    if not np.isfinite(found).all():
        return Loss(kinds[0], 100.0)
    losses = [Loss(each, _percent_lost(expected, found, each, labels)) for each in kinds]
    return replace(max(losses, key=lambda loss: loss.percent), assumed=len(kinds) > 1)


def _without_single_axes(outputs: NDArray) -> NDArray:
    """[sample, value] for vectors, however they are wrapped. A map stays as it is."""
    is_map = sum(size > 1 for size in outputs.shape[1:]) > 1
    return outputs if is_map else outputs.reshape(len(outputs), -1)


def _possible_kinds(expected: NDArray, last_operator: str, has_labels: bool) -> list[OutputKind]:
    if last_operator == "ArgMax" or _is_softmax(expected) or _is_softmax(np.exp(np.minimum(expected, 1))):
        return ["labels"]
    if expected.ndim > 2:
        return ["map"]
    are_fractions = expected.min() >= 0 and expected.max() <= 1
    if expected.shape[1] > 1:
        return ["regression", "probability" if last_operator == "Sigmoid" else "labels"]
    if last_operator == "Sigmoid":
        return ["probability"]
    decision: OutputKind = "probability" if are_fractions else "logit"
    return [decision] if has_labels else ["regression", decision]


def _is_softmax(outputs: NDArray) -> bool:
    return outputs.shape[1] > 1 and outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 1, atol=1e-4)


def _percent_lost(expected: NDArray, found: NDArray, kind: OutputKind, labels: NDArray | None) -> float:
    if kind == "map":
        return _map_error(expected, found)
    if kind == "regression":
        return float(_value_errors(expected.reshape(len(expected), -1), found.reshape(len(found), -1)).max())
    if kind == "labels" and expected.shape[1] == 1 and expected.ndim == 2 and not (expected % 1).any():
        return 100 * float(np.mean(expected != found))  # These are the labels themselves.
    if kind == "labels" and expected.shape[1] == 1:
        kind = "probability" if expected.min() >= 0 and expected.max() <= 1 else "logit"
    if kind == "labels" and _is_softmax(expected):
        expected, found = _logarithm(expected), _logarithm(found)
    return _decisions_lost(_class_scores(expected, kind), _class_scores(found, kind), labels)


def _logarithm(probabilities: NDArray) -> NDArray:
    return np.log(np.maximum(probabilities, _LEAST_PROBABILITY))


def _class_scores(outputs: NDArray, kind: OutputKind) -> NDArray:
    """[decision, class]. Each position of a map is a decision, and so is each logit or probability."""
    if kind == "labels":
        return np.moveaxis(outputs, 1, -1).reshape(-1, outputs.shape[1])
    logits = _logarithm(outputs) - _logarithm(1 - outputs) if kind == "probability" else outputs
    return np.stack([np.zeros(logits.size), logits.ravel()], axis=1)


def _decisions_lost(expected: NDArray, found: NDArray, labels: NDArray | None) -> float:
    """The share of decisions that changed, near-ties aside.

    Where one answer is much the commonest, the share is of twice the others. So giving that answer every
    time loses at least half, however rare the others are.
    """
    wanted, given = expected.argmax(axis=1), found.argmax(axis=1)
    changed = _is_clear_change(expected, given)
    if labels is not None:
        spoilt, mended = changed & (wanted == labels), (wanted != labels) & (given == labels)
        uncommon = len(labels) - np.bincount(labels).max()
        return _share(max(0, spoilt.sum() - mended.sum()), uncommon or len(labels), len(labels))
    commonest = np.full(len(wanted), np.bincount(wanted).argmax())
    if uncommon := _is_clear_change(expected, commonest).sum():
        return _share(changed.sum(), uncommon, len(wanted))
    # The float model always gives one answer, so only the scores can show a collapse.
    varying = np.ptp(expected, axis=0) > 0
    centred = [(each - np.median(each, axis=0))[:, varying] for each in (expected, found)]
    drift = float(_value_errors(*centred).mean()) if varying.any() else 0.0
    return max(100 * float(changed.mean()), drift if drift > _COLLAPSED else 0.0)


def _share(lost: int, uncommon: int, decisions: int) -> float:
    return min(100.0, 100 * float(lost) / min(decisions, 2 * int(uncommon)))


def _is_clear_change(expected: NDArray, given: NDArray) -> NDArray[np.bool_]:
    """For each decision, whether the float model prefers another class to `given` by more than a near-tie."""
    wanted = expected.argmax(axis=1)
    clear = np.zeros(len(wanted), bool)
    for first, second in np.unique(np.stack([wanted, given], axis=1)[wanted != given], axis=0):
        margins = expected[:, first] - expected[:, second]
        clear |= (wanted == first) & (given == second) & (margins > _NEAR_TIE * _spread(margins))
    return clear


def _spread(values: NDArray) -> float:
    """The standard deviation, as estimated from the median so that outliers do not inflate it."""
    deviations = np.abs(values - np.median(values))
    return float(np.median(deviations[deviations > 0])) / _MEDIAN_DEVIATION if deviations.any() else 0.0


def _value_errors(expected: NDArray, found: NDArray) -> NDArray:
    """For each column, the mean error in percent of its spread. One sample counts for 100% at most."""
    spreads = np.array([_spread(column) for column in expected.T])
    spreads[spreads == 0] = np.abs(expected).max() or 1
    # A value far from the rest is judged against its own distance.
    units = np.maximum(spreads, np.abs(expected - np.median(expected, axis=0)))
    return 100 * np.minimum(np.abs(found - expected) / units, 1).mean(axis=0)


def _map_error(expected: NDArray, found: NDArray) -> float:
    """The RMS error over the channels, each in percent of its standard deviation. Squares weigh up peaks."""
    squares = np.square(found - expected).mean(axis=(0, *range(2, expected.ndim)))
    return min(100.0, 100 * float(np.sqrt(np.mean(squares / channel_variances(expected)))))


def channel_variances(outputs: NDArray) -> NDArray:
    """What errors in [sample, channel, ...] are set against."""
    variances = outputs.var(axis=(0, *range(2, outputs.ndim)))
    if not variances.any():
        return variances + (np.square(outputs).max() or 1)
    # A channel that is all but constant would magnify errors of no consequence. Yet a few large channels,
    # such as a detector's boxes, must not hide its scores.
    return np.maximum(variances, min(1e-4 * variances.max(), np.median(variances[variances > 0])))
