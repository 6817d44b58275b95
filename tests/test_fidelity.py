import numpy as np
import pytest

from gatewright.errors import GatewrightError
from gatewright.fidelity import DEFAULT_MAX_LOSS, measure_loss

pytestmark = pytest.mark.fast


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)


def passes(*arguments, **options):
    return measure_loss(*arguments, **options).percent <= DEFAULT_MAX_LOSS


OUTPUTS = {
    "scores": normal(300, 10),
    "untrained": 1e-3 * normal(300, 10),
    "always one answer": normal(300, 3) + np.array([50, 0, 0]),
    "rare answer": normal(300, 1) - 2,
    "far from zero": normal(300, 1) + 1000,
    "with a sentinel": np.vstack([normal(299, 1), [[9999]]]),
    "map": normal(20, 3, 8, 8),
}


@pytest.mark.parametrize("kind", [None, "labels", "logit", "regression"])
@pytest.mark.parametrize("name", OUTPUTS)
def test_small_errors_pass_and_a_collapse_never_does(name, kind):
    expected = OUTPUTS[name]
    typical = np.median(expected, axis=0)
    noise = 0.02 * np.median(np.abs(expected - typical)) * normal(*expected.shape, seed=1)
    assert passes(expected, expected + noise, kind)
    assert not passes(expected, np.broadcast_to(typical, expected.shape), kind)
    assert not passes(expected, np.full(expected.shape, np.nan), kind)


def test_near_ties_are_forgiven():
    expected = normal(300, 2)
    expected[:60, 1] = expected[:60, 0] + 1e-4
    assert measure_loss(expected, expected + np.array([2e-4, 0]), "labels").percent == 0


def test_an_unknown_kind_must_pass_as_each():
    expected = normal(300, 4)
    assert passes(expected, 2 * expected, "labels") and not passes(expected, 2 * expected)
    assert measure_loss(expected, expected).assumed
    close = normal(300, 1) + 0.01 * normal(300, 2, seed=1)
    assert passes(close, close[:, ::-1], "regression") and not passes(close, close[:, ::-1])


def test_the_model_shows_its_kind():
    scores = normal(300, 4)
    probability = 1 / (1 + np.exp(-scores[:, :1]))
    shown = [
        measure_loss(softmax(scores), softmax(2 * scores)),
        measure_loss(np.log(softmax(scores)), np.log(softmax(2 * scores))),
        measure_loss(scores, 2 * scores, labels=scores.argmax(axis=1)),
        measure_loss(probability, probability.round(), last_operator="Sigmoid"),
    ]
    assert [loss.kind for loss in shown] == ["labels", "labels", "labels", "probability"]
    assert not any(loss.percent or loss.assumed for loss in shown)
    assert not passes(probability, probability / 2, last_operator="Sigmoid")


def test_a_small_output_is_not_hidden_by_a_large_one():
    expected = normal(300, 2) * [1000, 1]
    assert not passes(expected, expected * [1, 0], "regression")


def test_a_map_that_loses_its_few_peaks_fails():
    expected = 0.01 * normal(10, 1, 32, 32)
    expected[:, 0, 5, 5] = 1
    assert not passes(expected, np.minimum(expected, 0.5))


def test_a_detectors_boxes_do_not_hide_its_scores():
    expected = normal(10, 12, 50) * np.repeat([300, 0.1], [4, 8])[:, None]
    assert not passes(expected, expected * np.repeat([1, 0], [4, 8])[:, None])


def test_true_labels_credit_mended_decisions():
    labels = np.arange(100) % 2
    right = np.eye(2)[labels] * 4 - 1
    early, late = right.copy(), right.copy()
    early[:20], late[80:] = right[:20, ::-1], right[80:, ::-1]
    assert measure_loss(early, late, labels=labels).percent == 0
    with pytest.raises(GatewrightError, match=r"fc1: 20.0% .* limit is 5%. Widen it, or .*--max-loss"):
        measure_loss(right, late, labels=labels).require_within(5, "fc1", "Widen it")
