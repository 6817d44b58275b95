"""Each kind of kernel, as Yosys maps it to xc7 primitives, on the same vectors as its RTL."""

import numpy as np
import pytest
from builds import TO_RTL, run_stages
from models import Model

from gatewright.design import Design
from gatewright.eda.netlist import netlist_design
from gatewright.records import read_record
from gatewright.settings import Settings

ONE_AT_A_TIME = {"pixels": 1, "in_pixels": 1}


def multipliers():
    """Packed DSPs beside Booth rows, thresholds, a lookup, a padded window, XNOR-popcount and top-k."""
    model = Model((2, 4, 4))
    x = model.relu(model.batch_norm(model.conv(model.quant("x", 4), 4, [3, 3], pads=[1] * 4)), 2)
    x = model.quant(x, 3)
    x = model.node("BipolarQuant", model.batch_norm(model.conv(x, 4, [1, 1], 2, strides=[2, 2])), 1.0)
    folding = {
        "conv0": {
            "pe": 4,
            "simd": 2,
            "taps_x": 3,
            "taps_y": 1,
            "dsp_outputs": 3,
            "dsp_lanes": 3,
            **ONE_AT_A_TIME,
        },
        "conv1": {
            "activation": "thresholds",
            "pe": 2,
            "simd": 4,
            "dsp_outputs": 0,
            "weights": "lut",
            "arithmetic": "tables",
            **ONE_AT_A_TIME,
        },
        "activation1": {"activation": "lookup"},
        "dense0": {"pe": 1, "simd": 16, "dsp_outputs": 0, "weights": "block"},
    }
    return model, model.node("ArgMax", model.dense(x, 3, 1), axis=1), folding


def constants():
    """Constant weights with DSP adders, both multiply-and-shifts, max pooling, a residual sum and a join."""
    model = Model((4, 2, 2))
    x = model.quant("x", 6)
    branch = model.relu(model.batch_norm(model.conv(x, 4, [1, 1], 6)), 6)
    total = model.conv(model.quant(model.node("Add", branch, x), 3), 4, [1, 1])
    total = model.quant(model.node("LeakyRelu", model.batch_norm(total), alpha=0.25), 5)
    pooled = model.node("MaxPool", total, kernel_shape=[2, 1])
    wide = model.node("Resize", pooled, "", [1.0, 1.0, 2.0, 1.0], mode="nearest")
    folding = {
        "conv0": {"arithmetic": "constant", "dsp_adders": 1, "activation": "dsp", **ONE_AT_A_TIME},
        "conv1": {"pe": 1, "pixels": 1, "activation": "lut"},
        "join1": {"groups": 1},
    }
    return model, model.node("Concat", wide, total, axis=1), folding


def sixteen_bits():
    """Sums so wide that the exact multiply-and-shift after them passes 64 bits."""
    model = Model((6,))
    x = model.relu(model.batch_norm(model.dense(model.quant("x", 16), 2, 16)), 16)
    return model, x, {"dense0": {"pe": 1, "simd": 1, "activation": "dsp"}}


def decoder():
    """A table in block RAM, a product in a DSP, a slice, and resizing in LUTs and in a DSP."""
    model = Model((2, 4, 3))
    x = model.quant("x", 7)
    gated = model.quant(model.node("Mul", model.quant(model.node("HardSwish", x), 8), x), 6)
    cropped = model.node("Slice", gated, [1], [4], [2])
    given = dict(mode="linear", coordinate_transformation_mode="align_corners")
    resized = model.quant(model.node("Resize", cropped, "", "", [1, 2, 6, 8], **given), 5)
    folding = {
        "table0": {"weights": "block", "simd": 1},
        "product0": {"simd": 1, "dsp_outputs": 1},
        "resize0": {"dsp_outputs": 0},
        "resize1": {"simd": 1, "dsp_outputs": 1},
    }
    return model, resized, folding


@pytest.mark.parametrize("make", [multipliers, constants, sixteen_bits, decoder])
def test_the_netlist_gives_the_same_outputs(make, tmp_path):
    model, output, folding = make()
    path, inputs = model.save(output, tmp_path)
    settings = Settings(folding=folding, frames_per_second=5e5)
    run_stages(TO_RTL, tmp_path, path, inputs, settings)
    netlist = netlist_design(Design.load(tmp_path / "rtl"), settings.part, tmp_path / "netlist", jobs=1)
    run_stages("simulate", tmp_path, path, inputs, settings, hardware=netlist.folder)

    np.testing.assert_allclose(np.load(tmp_path / "outputs.npy"), model.values[output][:, 0], atol=1e-4)
    dsps = read_record(tmp_path / "folding.json")["predicted"]["dsp"]
    assert dsps > 0
    assert "DSP48E1" in (netlist.folder / "netlist.v").read_text()
