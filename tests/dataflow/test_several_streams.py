"""Models with several inputs and outputs, each a stream of its own."""

import runpy

import brevitas.nn as qnn
import numpy as np
import pytest
import torch
from models import Model

import gatewright
from gatewright.errors import GatewrightError


def fused():
    """Two inputs, of which one has no quantiser, and three outputs, of which two share a stream."""
    model = Model((2, 4, 4), samples=3)
    picture = model.relu(model.conv(model.quant("x", 4), 3, [3, 3], pads=[1] * 4))
    extra = model.input((5,), "file")
    model.values[extra] = np.round(model.values[extra] * 4) / 4
    logits = model.node("Add", model.dense(picture, 3), model.dense(extra, 3))
    return model, [logits, model.conv(picture, 2, [1, 1]), model.node("Softmax", logits)]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, (model, outputs) = tmp_path_factory.mktemp("streams"), fused()
    path, _ = model.save(outputs, folder)
    inputs = model.inputs()
    hardware = gatewright.build(path, folder / "hw", inputs=inputs, synthesise=False, fps=1e6, cores=1)
    return hardware, path, inputs, {name: model.values[name][:, 0] for name in outputs}


def test_every_output_is_stored_by_its_name(built):
    hardware, _, inputs, expected = built
    stored, predicted = np.load(hardware.folder / "outputs.npz"), hardware.predict(inputs)
    assert list(stored) == list(expected) and not (hardware.folder / "outputs.npy").exists()
    for name, values in expected.items():
        np.testing.assert_allclose(stored[name], values, atol=1e-5)
        np.testing.assert_array_equal(predicted[name], stored[name])


def test_the_shipped_host_serves_each_port(built):
    hardware, _, inputs, _ = built
    host = runpy.run_path(str(hardware.rtl / "host" / "host.py"))["Host"](hardware.rtl / "host")
    assert list(host.pack(host.encode(inputs))) == ["s_axis_0", "s_axis_1"]
    sheet = (hardware.rtl / "README.md").read_text()
    assert "`s_axis_1`: the input 'file'" in sheet and "`m_axis_1`" in sheet and "m_axis_2" not in sheet
    assert "s_axis_1_tdata" in (hardware.rtl / "xilinx" / "network_zynq.v").read_text()


def test_inputs_must_all_be_named_and_as_many(built):
    hardware, _, inputs, _ = built
    with pytest.raises(GatewrightError, match=r"inputs are \['x', 'file'\], and these have no names"):
        hardware.predict(inputs["x"])
    with pytest.raises(GatewrightError, match=r"have \[3, 2\] samples"):
        hardware.predict(inputs | {"file": inputs["file"][:2]})


def test_the_engine_says_that_it_has_one_stream_each_way(built, tmp_path):
    _, path, inputs, _ = built
    with pytest.raises(GatewrightError, match="The engine takes one stream in and one out"):
        gatewright.build(path, tmp_path, inputs=inputs, synthesise=False, arch="engine")


def test_a_live_module_names_its_inputs_by_its_arguments(tmp_path):
    class Fusion(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.quantiser = qnn.QuantIdentity(bit_width=4, return_quant_tensor=True)
            self.first, self.second = qnn.QuantLinear(3, 2), qnn.QuantLinear(4, 1)

        def forward(self, sound, light):
            return {"near": self.first(self.quantiser(sound)), "far": self.second(self.quantiser(light))}

    torch.manual_seed(0)
    module, inputs = Fusion().eval(), {"sound": torch.rand(2, 3), "light": torch.rand(2, 4)}
    hardware = gatewright.build(module, tmp_path, inputs=inputs, synthesise=False, fps=1e6, cores=1)
    for name, expected in module(**inputs).items():
        np.testing.assert_allclose(hardware.outputs[name], expected.detach(), atol=1e-5)
