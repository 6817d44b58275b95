"""The check of a lowering covers the whole model: the host's share, and our reading of the file."""

from fractions import Fraction

import numpy as np
import pytest
from builds import run_stages
from models import Model, small_convnet

from gatewright.compiler import lowering
from gatewright.errors import GatewrightError
from gatewright.frontend import graph
from gatewright.frontend.report import LoweringReport
from gatewright.runtime import host
from gatewright.settings import Settings

pytestmark = pytest.mark.fast


def agreement(model, output, folder, **settings):
    run_stages("lower", folder, *model.save(output, folder), Settings(**settings))
    return LoweringReport.load(folder / "network" / "report.json").qonnx_executor


def rescaling(gain):
    """A model on every one of its 256 inputs."""
    model = Model((1,), samples=256)
    model.samples[:, 0] = np.arange(-128, 128)
    return model, model.quant(model.node("Mul", model.quant("x", 8, 1), gain), 8, 0.2)


def test_near_ties_are_counted(tmp_path):
    gain, scale, inputs = np.float32(0.3), np.float32(0.2), np.arange(-128, 128, dtype=np.float32)
    in_float32 = np.rint(gain * inputs / scale).clip(-128, 127)
    in_fractions = np.clip(
        [round(int(x) * Fraction(float(gain)) / Fraction(float(scale))) for x in inputs], -128, 127
    )
    found = agreement(*rescaling(0.3), tmp_path)
    assert (found.samples, found.whole_file_samples) == (256, 4)
    assert found.samples_with_near_ties == (in_float32 != in_fractions).sum() > 0


def test_a_moved_threshold_is_an_error(tmp_path, monkeypatch):
    lower = lowering.lower

    def faulty(*arguments, **keywords):
        lowered = lower(*arguments, **keywords)
        lowered.network.layers[0].activation.thresholds += 2
        return lowered

    monkeypatch.setattr(lowering, "lower", faulty)
    with pytest.raises(GatewrightError, match=r"at 'Quant_2' .* not by a near-tie"):
        agreement(*rescaling(0.3), tmp_path)


def test_a_host_that_rounds_down_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setitem(host.ROUNDING, "ROUND", np.floor)
    with pytest.raises(GatewrightError, match="at 'Quant_0'"):
        agreement(*small_convnet(), tmp_path)


@pytest.mark.parametrize("settings", [{}, {"top_k": 2}])
def test_a_host_that_decodes_wrongly_is_an_error(tmp_path, monkeypatch, settings):
    values = host.Output.values
    assert agreement(*small_convnet(), tmp_path, **settings).whole_file_samples == 4
    monkeypatch.setattr(host.Output, "values", lambda self, codes: values(self, codes)[..., ::-1])
    with pytest.raises(GatewrightError, match="decoded output"):
        agreement(*small_convnet(), tmp_path, **settings)


def test_a_misreading_of_the_file_is_an_error(tmp_path, monkeypatch):
    model, output = small_convnet()

    def misread(nodes, rank):
        next(node for node in nodes if node.op_type == "Relu").op_type = "Neg"
        return nodes

    monkeypatch.setattr(graph, "_channels_first", misread)
    with pytest.raises(GatewrightError, match="the model's own executor"):
        agreement(model, output, tmp_path)
