"""The front end against plain fractions, on every input that a small model can get."""

import itertools
import math
from fractions import Fraction as F

import numpy as np
import pytest
from models import Model

from gatewright.dataflow.kernels.activation import ActivationBank
from gatewright.dataflow.pipeline import build_pipeline
from gatewright.frontend.lower import lower
from gatewright.settings import Settings

HALF = F(1, 2)
ROUNDING = {
    "ROUND": round,
    "CEIL": math.ceil,
    "FLOOR": math.floor,
    "DOWN": math.trunc,
    "UP": lambda y: math.ceil(y) if y > 0 else math.floor(y),
    "HALF_UP": lambda y: math.floor(y + HALF) if y > 0 else math.ceil(y - HALF),
    "HALF_DOWN": lambda y: math.ceil(y - HALF) if y > 0 else math.floor(y + HALF),
}


def exact(number):
    return F(float(np.float32(number)))


def lowered_model(model, output, tmp_path):
    return lower(model.save(output, tmp_path)[0])


def outputs_for(lowered, codes):
    arrays = lowered.host_arrays
    found = lowered.network.compute(np.array(codes))[lowered.network.output]
    return found[:, arrays["output_places"][0]] * arrays["output_gain"][0] + arrays["output_offset"][0]


@pytest.mark.parametrize("mode", ROUNDING)
@pytest.mark.parametrize(("gain", "scale"), [(0.25, 1), (-0.25, 1), (0.1, 0.4), (-0.3, 0.6)])
def test_thresholds_agree_at_every_rounding_boundary(mode, gain, scale, tmp_path):
    model = Model((1,))
    x = model.node("LeakyRelu", model.node("Mul", model.quant("x", 8, 1), gain), alpha=0.5)
    lowered = lowered_model(model, model.quant(x, 5, scale, zero=1, mode=mode), tmp_path)

    def level(x):
        y = x * exact(gain)
        return min(max(ROUNDING[mode]((y if y > 0 else y / 2) / exact(scale) + 1), -16), 15) - 1

    found = outputs_for(lowered, np.arange(256)[:, None])[:, 0] / np.float32(scale)
    assert np.rint(found).tolist() == [level(x) for x in range(-128, 128)]


@pytest.mark.parametrize("other_scale", [0.3, 0.1000001, -0.7, 0.2])
def test_a_sum_of_unrelated_scales_rounds_exactly_with_short_multipliers(other_scale, tmp_path):
    model = Model((2,))
    x = model.quant("x", 5, 1)
    a, b = (model.node("Slice", x, [i], [i + 1], [1]) for i in range(2))
    total = model.node("Add", model.node("Mul", a, 0.1), model.node("Mul", b, other_scale))
    lowered = lowered_model(model, model.quant(total, 6, 0.2), tmp_path)

    pairs = list(itertools.product(range(-16, 16), repeat=2))
    wanted = [round((a * exact(0.1) + b * exact(other_scale)) / exact(0.2)) for a, b in pairs]
    found = outputs_for(lowered, np.array(pairs) + 16)[:, 0] / np.float32(0.2)
    assert np.rint(found).tolist() == np.clip(wanted, -32, 31).tolist()
    assert np.abs(lowered.network.layers[-1].weights).max() < 2**14


@pytest.mark.parametrize("gains", [[0.1, 0.1, 0.1], [0.1, -0.3, 0.2]])
def test_top_k_ranks_classes_of_different_scales_and_offsets_exactly(gains, tmp_path):
    model, offsets = Model((3,)), [0.05, 0.1, 0.15]
    scores = model.node("Add", model.node("Mul", model.quant("x", 3, 1), gains), offsets)
    lowered = lowered_model(model, model.node("TopK", scores, [2], outputs=2), tmp_path)

    inputs = list(itertools.product(range(-4, 4), repeat=3))
    wanted = [
        sorted(range(3), key=lambda c, x=x: -x[c] * exact(gains[c]) - exact(offsets[c]))[:2] for x in inputs
    ]
    assert outputs_for(lowered, np.array(inputs) + 4).tolist() == wanted


@pytest.mark.parametrize(
    ("bits", "gain", "slope", "mode"),
    [(16, 0.37, 0, "ROUND"), (8, 1 / 64, 0, "ROUND"), (8, -0.01, 0.1, "ROUND"), (7, 1 / 32, 1, "HALF_UP")],
)
def test_wide_activations_get_a_multiply_and_shift_equal_on_every_input(bits, gain, slope, mode, tmp_path):
    model = Model((1,))
    x = model.node("LeakyRelu", model.node("Mul", model.quant("x", 16, 1), gain), alpha=float(slope))
    network = lowered_model(model, model.quant(x, bits, 1, signed=slope > 0, mode=mode), tmp_path).network
    layer, kernel = network.layers[0], build_pipeline(network, Settings())[1]
    bank = ActivationBank(layer.activation, layer.sum_high, kernel.output.bits, False, kernel.fabric)
    lines, x = bank.lines, np.arange(2**16)

    piece = (x >= lines.knee[0]) * (lines.gain.shape[1] - 1)
    total = lines.gain[0, piece] * x + lines.bias[0, piece]
    y = total >> lines.shift
    if lines.tie_bits:
        y -= (total % 2**lines.shift >> lines.shift - lines.tie_bits == 0) & (y % 2 == lines.odd[0])
    y = np.clip(y, lines.low[0, piece], lines.high[0, piece]) ^ bank.falling[0] * (2**bank.y_bits - 1)
    assert np.array_equal(y, layer.compute(x[:, None])[:, 0])


def test_widths_come_from_the_weights_and_not_from_their_type(tmp_path):
    model = Model((4,))
    weights = model.quant(model.constant([[1.0], [-2.0], [0.0], [1.0]]), 8, 1)
    x = model.node("MatMul", model.quant("x", 4, 1, signed=False), weights)
    network = lowered_model(model, x, tmp_path).network
    assert network.tensors[network.output].bits == (4 * 15).bit_length()


def test_a_clip_at_the_same_scale_is_not_taken_for_no_change(tmp_path):
    model = Model((1,))
    clipped = model.node("Clip", model.quant("x", 4, 1), "", 0.0)
    lowered = lowered_model(model, model.quant(clipped, 4, 1), tmp_path)
    assert outputs_for(lowered, np.arange(16)[:, None])[:, 0].tolist() == [min(x, 0) for x in range(-8, 8)]


@pytest.mark.parametrize("mode", ["ROUND", "FLOOR", "UP"])
@pytest.mark.parametrize(("bits", "layers"), [(6, ["table0"]), (13, ["activation0", "table0"])])
def test_a_valley_is_exact_for_every_code(mode, bits, layers, tmp_path):
    """Hard-swish, spelled out. It lies on a boundary at zero, for a quarter of the codes."""
    model, step = Model((1,)), F(12, 2**bits)
    x = model.quant("x", bits, float(step))
    swish = model.node(
        "Div", model.node("Mul", x, model.node("Clip", model.node("Add", x, 3.0), 0.0, 6.0)), 6.0
    )
    lowered = lowered_model(model, model.quant(swish, 6, 0.125, mode=mode), tmp_path)

    inputs = [code * step for code in range(-(2 ** (bits - 1)), 2 ** (bits - 1))]
    expected = [min(ROUNDING[mode](x * min(max(x + 3, 0), 6) / 6 * 8), 31) for x in inputs]
    assert (8 * outputs_for(lowered, np.arange(2**bits)[:, None])[:, 0]).tolist() == expected
    assert [layer.name for layer in lowered.network.layers] == layers


@pytest.mark.parametrize(("kernel", "pad", "extra"), [(2, 0, 0), (3, 1, 1), (4, 1, 0)])
def test_a_transposed_convolution_multiplies_no_inserted_zeros(kernel, pad, extra, tmp_path):
    model = Model((3, 5, 5))
    weights = model.weights((3, 2, kernel, kernel))
    given = dict(strides=[2, 2], pads=[pad] * 4, output_padding=[extra] * 2)
    network = lowered_model(
        model,
        model.conv(model.relu(model.node("ConvTranspose", model.quant("x", 4), weights, **given)), 1, [1, 1]),
        tmp_path,
    ).network
    assert (
        sum(layer.macs for layer in network.layers[:-1] if "conv" in layer.name) == 5 * 5 * 3 * 2 * kernel**2
    )
    assert network.layers[-2].segment == 5 * 4 * 2, "one row of the input's results"
