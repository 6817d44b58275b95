"""Slow leaks, saturation, silence and lost accuracy of imported networks."""

from dataclasses import replace

import numpy as np
import pytest

from gatewright.blocks.snn.comparison import compare
from gatewright.blocks.snn.lower import lower
from gatewright.blocks.snn.model import run_model
from gatewright.blocks.snn.operators import Chain, Neurons, dense, run_chain
from gatewright.errors import GatewrightError

pytestmark = pytest.mark.fast


def one_layer(weights, **neurons):
    weights = np.array(weights, float)
    return Chain(weights.shape[1:], (dense(weights.shape[1:], weights), Neurons(**neurons)))


def on_chip(chain, inputs):
    lowered = lower(chain, inputs)
    return run_model(lowered.network, lowered.encode(inputs)).values[-1] / lowered.output_scale


@pytest.mark.parametrize("tau", [150, 1000, 2000])
def test_slow_neurons_fire_when_the_equation_says(tau):
    drives = np.array([0.97, 1.1, 1.5, 3])
    chain = one_layer(drives[:, None], leak=1 / tau, gain=1 / tau, threshold=1.0)
    spikes = on_chip(chain, np.ones((1, 5 * tau // 2, 1)))[0]
    assert not spikes[:, 0].any()
    assert spikes[:, 1:].argmax(axis=0) == pytest.approx(-tau * np.log(1 - 1 / drives[1:]), rel=0.02)


@pytest.mark.parametrize("leaks", [{"leak": 1e-3}, {"leak": 0.5, "current_leak": 1e-3}])
def test_a_slow_state_decays_after_one_spike(leaks):
    chain, inputs = one_layer([[0.7]], **leaks), np.eye(2000, 1)[None]
    expected = run_chain(chain, inputs)
    assert np.abs(on_chip(chain, inputs) - expected).max() < 0.02 * expected.max()


def test_a_potential_just_under_the_threshold_does_not_fire():
    chain, inputs = one_layer([[0.4]], leak=0.04, threshold=1.0), np.random.default_rng(1).random((8, 200, 1))
    assert np.array_equal(on_chip(chain, inputs < 0.1), run_chain(chain, inputs < 0.1))


def test_whole_numbers_are_rescaled_only_if_they_would_saturate():
    chain, inputs = one_layer([[90], [-127]]), np.ones((1, 600, 1))
    assert lower(chain, inputs[:, :200]).rounded == () and lower(chain, inputs).rounded == (1,)
    assert on_chip(chain, inputs)[0, -1] == pytest.approx([54000, -76200], rel=0.01)


@pytest.mark.parametrize("reset", [0.0, None])
def test_deep_inhibition_delays_the_first_spike(reset):
    chain = one_layer([[-127, 127]], threshold=9000.0, reset=reset)
    inputs = np.eye(2).repeat([400, 500], axis=0)[None]
    assert on_chip(chain, inputs).argmax() == pytest.approx(run_chain(chain, inputs).argmax(), abs=1)


@pytest.mark.parametrize(("strict", "first"), [(False, 1), (True, 2)])
def test_a_tie_with_the_threshold_is_kept(strict, first):
    assert on_chip(one_layer([[0.35]], threshold=0.7, strict=strict), np.ones((1, 4, 1))).argmax() == first


def test_saturation_beyond_the_calibration_is_refused():
    chain, inputs = one_layer([[127]]), np.ones((1, 300, 1))
    with pytest.raises(GatewrightError, match=r"Layer 1's potentials .* saturate"):
        compare(chain, lower(chain, inputs[:, :10]), inputs, 100)


def test_a_network_that_clips_its_own_potentials_stays_exact():
    chain, inputs = one_layer([[127]], whole=True, clipped=True), np.ones((1, 300, 1))
    assert compare(chain, lower(chain, inputs), inputs, 0)[0].percent == 0
    assert on_chip(chain, inputs).max() == 32767


def test_silence_is_no_agreement():
    chain, inputs = one_layer([[0.3], [0.7]], gain=1e-4, threshold=1.0), np.ones((3, 20, 1))
    with pytest.raises(GatewrightError, match=r"Layer 1 .* never spikes .* --dt"):
        compare(chain, lower(chain, inputs), inputs, 5)
    assert compare(chain, lower(chain, inputs), inputs, 100)[1] == 0


def test_the_layer_that_loses_accuracy_is_named():
    first = one_layer([[0.6, 0], [0, 0.6]], threshold=1.0)
    outlier = one_layer([[0.3, 1000.0]], threshold=1.0)
    chain = replace(first, operators=first.operators + outlier.operators)
    inputs = np.tile([1, 0], (1, 40, 1))
    with pytest.raises(GatewrightError, match=r"Rounding layer 2 costs too much.*--max-loss"):
        compare(chain, lower(chain, inputs), inputs, 5)
    assert compare(chain, lower(chain, inputs), inputs, 1000)[0].percent > 50
