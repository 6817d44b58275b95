"""The chip's RTL against the operator-level model, through packets, with and without stalls."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from gatewright.blocks.snn.chip import Chip, write_design
from gatewright.blocks.snn.compiler import compile_network
from gatewright.blocks.snn.host import run_verified
from gatewright.blocks.snn.model import run_model
from gatewright.blocks.snn.network import MILLIVOLT, Custom, Izhikevich, Layer, Model, Network, Stdp
from gatewright.eda.simulate import build_simulator
from gatewright.errors import GatewrightError
from gatewright.papers.snn.showcase import run_cases


def weights(rng, neurons, inputs, low=-127, density=1.0):
    values = rng.integers(low, 128, (neurons, inputs))
    return sparse.csr_array(values * (rng.random(values.shape) < density))


def lif(rng, neurons, inputs, density=1.0, **changes):
    each = {
        "bias": rng.integers(-20, 40, neurons),
        "threshold": rng.integers(50, 400, neurons),
        "leak": rng.integers(0, 256, neurons),
        "reset": rng.integers(-50, 20, neurons),
    }
    return Layer(weights(rng, neurons, inputs, density=density), (neurons,), **each | changes)


def spikes(rng, *shape):
    return (rng.random(shape) < 0.3).astype(np.uint8)


def check(simulator, chip, network, inputs, **options):
    result = run_verified(simulator, compile_network(network, chip, inputs, "round_robin", **options), inputs)
    assert all(np.count_nonzero(values) > 0 for values in result.activity.values)
    return result


@pytest.mark.parametrize("steps", [1, 2, 5])
def test_if_and_lif_layers(simulator, chip, steps):
    rng = np.random.default_rng(steps)
    layers = (
        lif(rng, 150, 37, shift=1),
        lif(rng, 70, 150, density=0.05, leak=0, reset=None),
        lif(rng, 5, 70, model=Model.INTEGRATOR),
    )
    result = check(simulator, chip, Network((37,), layers), spikes(rng, 3, steps, 37))
    assert 0 < result.enabled_share < 0.8


def test_saturation_with_graded_signed_inputs(simulator, chip):
    rng = np.random.default_rng(0)
    first = lif(rng, 20, 3, model=Model.INTEGRATOR, current_leak=0)
    second = Layer(sparse.eye_array(20, dtype=int, format="csr") * 100, (20,), threshold=32767, reset=None)
    inputs = np.repeat(rng.integers(-20000, 20000, (4, 1, 3)), 8, axis=1)
    result = check(simulator, chip, Network((3,), (first, second), (-20000, 20000)), inputs)
    assert {-32768, 32767} <= set(result.activity.values[1].ravel())


@pytest.mark.parametrize("depth", [1, 2])
def test_recurrent_layers_with_synaptic_currents(simulator, chip, depth):
    rng = np.random.default_rng(depth)
    layers = [
        lif(rng, 40, 40, recurrent=weights(rng, 40, 40), current_leak=100, shift=2) for _ in range(depth)
    ]
    check(simulator, chip, Network((40,), tuple(layers)), spikes(rng, 3, 4, 40))


@pytest.mark.parametrize("fine", [False, True])
def test_leaks_with_a_fraction(simulator, chip, fine):
    rng = np.random.default_rng(0)
    leaks = rng.integers(0, 1 << 16, (3, 20)) / 256 / rng.choice([1, 100], (3, 20))
    layers = (
        lif(rng, 20, 20, leak=leaks[0], fine=fine, shift=11, current_leak=3.3, current_shift=8, reset=None),
        lif(rng, 20, 20, leak=leaks[1], fine=fine, strict=fine, shift=1),
        lif(
            rng, 20, 20, leak=leaks[2], fine=fine, model=Model.INTEGRATOR, bias=rng.integers(-3000, 3000, 20)
        ),
    )
    result = check(simulator, chip, Network((20,), layers), spikes(rng, 2, 30, 20))
    assert {-32768, 32767} <= set(result.activity.values[-1].ravel())


def test_ann_mode(simulator, chip):
    rng = np.random.default_rng(0)
    hidden = Layer(weights(rng, 50, 30), (50,), Model.RELU, rng.integers(-9000, 9000, 50), shift=8)
    output = Layer(weights(rng, 7, 50), (7,), Model.LINEAR, shift=1)
    result = check(
        simulator, chip, Network((30,), (hidden, output), (0, 255)), rng.integers(0, 256, (5, 1, 30))
    )
    assert result.activity.values[1].max() == 255


def izhikevich(matrix, neuron, reset_mv, shift=1):
    potentials = {"threshold": 30 * MILLIVOLT, "reset": reset_mv * MILLIVOLT}
    return Layer(matrix, matrix.shape[:1], Model.IZHIKEVICH, shift=shift, izhikevich=neuron, **potentials)


def test_izhikevich_layers(simulator, chip):
    rng = np.random.default_rng(0)
    first = izhikevich(weights(rng, 30, 20, low=-30), Izhikevich(), -65)
    second = replace(izhikevich(weights(rng, 18, 30), Izhikevich(0.1, 0.26, 2), -50, shift=0), bias=900)
    check(simulator, chip, Network((20,), (first, second), (0, 9)), 9 * spikes(rng, 2, 60, 20))


@pytest.mark.parametrize(("a", "b", "c", "d"), [(0.02, 0.2, -65, 8), (0.02, 0.2, -50, 2), (0.1, 0.2, -65, 2)])
def test_izhikevich_model_follows_the_equations(a, b, c, d):
    layer = replace(izhikevich(sparse.csr_array([[0]]), Izhikevich(a, b, d), c), bias=10 * MILLIVOLT)
    fixed = run_model(Network((1,), (layer,)), np.zeros((1, 1000, 1), int)).values[1].sum()
    v, u, count = c, b * c, 0
    for _ in range(1000):
        v, u = v + (0.04 * v * v + 5 * v + 140 - u + 10) / 2, u + a * (b * v - u) / 2
        if v >= 30:
            v, u, count = c, u + d, count + 1
    assert count > 10 and abs(fixed - count) <= 0.05 * count + 1


@pytest.mark.parametrize("rule", [Stdp(), Stdp(200, 255, 3, lowest=0), Stdp(16, 40, 0)])
def test_stdp_learns_the_model_s_weights(simulator, chip, rule):
    rng = np.random.default_rng(0)
    layers = (lif(rng, 40, 21, stdp=rule), lif(rng, 19, 40, stdp=rule))
    result = check(simulator, chip, Network((21,), layers), spikes(rng, 4, 6, 21), tiles=[(1, 1, 32)])
    assert np.mean(result.activity.weights[0] != layers[0].weights.toarray()) > 0.3


def test_stdp_strengthens_causes_and_weakens_effects():
    inputs = np.zeros((1, 3, 3), int)
    inputs[0, [0, 1, 2], [0, 1, 2]] = 1
    layer = Layer(sparse.csr_array([[10, 100, 10]]), (1,), threshold=100, stdp=Stdp(64, 64))
    assert run_model(Network((3,), (layer,)), inputs).weights[0].tolist() == [[12, 100, 8]]


def test_custom_neurons_run_on_the_risc_v_units(tmp_path):
    chip = Chip(cores=4, neurons=32, axons=64, synapses=64, words=64, riscv=True)
    simulator = build_simulator(write_design(chip, tmp_path / "rtl"), tmp_path, optimise=False, jobs=1)
    rows = run_cases(simulator, chip, steps=40)
    assert [row["neurons"] for row in rows if row["spikes"]] == ["Izhikevich", "Hodgkin-Huxley", "STDP"]
    rng = np.random.default_rng(0)
    own = Layer(weights(rng, 40, 9), (40,), Model.CUSTOM, custom=Custom("lif", {"THRESHOLD": 100}))
    network, inputs = Network((9,), (own,)), spikes(rng, 2, 4, 9)
    check(simulator, chip, network, inputs)
    with pytest.raises(GatewrightError, match="needs its RISC-V units"):
        compile_network(network, chip.model_copy(update={"riscv": False}), inputs)


def test_a_wrong_weight_is_caught(simulator, chip):
    rng = np.random.default_rng(0)
    inputs = spikes(rng, 2, 3, 20)
    layers = (lif(rng, 20, 20), Layer(sparse.csr_array((2, 20), dtype=int), (2,), bias=1, threshold=1))
    program = compile_network(Network((20,), layers), chip, inputs, "round_robin")
    program.partition.parts[0].wiring.words[:] //= 2
    with pytest.raises(GatewrightError, match=r"differs from the reference .* layer 1's output at sample"):
        run_verified(simulator, program, inputs)


@pytest.mark.parametrize(
    ("neurons", "inputs", "message"),
    [
        (600, 16, r"needs 10 cores \(10, layer by layer\), but the chip has 8. Choose 12"),
        (16, 600, r"needs 608 axons \(it has 256\) and 600 synapses .* Choose axons 1024"),
    ],
)
def test_what_does_not_fit_is_refused_with_its_needs(chip, neurons, inputs, message):
    rng = np.random.default_rng(0)
    with pytest.raises(GatewrightError, match=message):
        compile_network(Network((inputs,), (lif(rng, neurons, inputs),)), chip, spikes(rng, 1, 1, inputs))


def test_bad_sizes_and_ranges_are_refused():
    with pytest.raises(GatewrightError, match="power of two"):
        Chip(neurons=100)
    with pytest.raises(GatewrightError, match="does not fit 24 bits"):
        Network((300,), (Layer(sparse.csr_array(np.full((1, 300), 127)), (1,)),), (0, 255))
