"""Models as exporters write them, and refusals that name the node, the reason and the remedy."""

import numpy as np
import onnx
import pytest
from builds import run_stages
from models import Model, small_convnet
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.transformation.channels_last import ConvertToChannelsLastAndClean
from qonnx.util.cleanup import cleanup_model

from gatewright.errors import GatewrightError
from gatewright.frontend.storage import load_network
from gatewright.records import read_record
from gatewright.runtime.host import Host
from gatewright.runtime.samples import named_inputs
from gatewright.settings import Settings


def in_software(path, samples, folder, **settings):
    """What the host and the integer network make of the samples."""
    np.save(folder / "samples.npy", samples)
    run_stages("lower", folder, path, folder / "samples.npy", Settings(**settings))
    network, host = load_network(folder / "network" / "network.onnx"), Host(folder / "network" / "host")
    return host.decode(network.compute(host.encode(samples))[network.output]), network


def test_it_gives_what_qonnxs_own_executor_gives(tmp_path):
    model, output = small_convnet()
    path, _ = model.save(model.node("Softmax", output), tmp_path)
    wrapper = cleanup_model(ModelWrapper(str(path)))
    wanted = [execute_onnx(wrapper, {"global_in": x[None]})["global_out"][0] for x in model.samples]
    np.testing.assert_allclose(in_software(path, model.samples, tmp_path)[0], wanted, atol=1e-6)
    assert "Softmax" in read_record(tmp_path / "network" / "report.json")["host"][-1]


@pytest.mark.parametrize("domain", ["finn.custom_op.general", "onnx.brevitas"])
def test_old_domains_and_a_fixed_batch_size_load(domain, tmp_path):
    model = Model((2, 3))
    output = model.dense(model.node("Reshape", model.quant("x", 4), [1, 6]), 3)
    path, _ = model.save(output, tmp_path)
    stored = onnx.load(path)
    for node in stored.graph.node:
        node.domain = domain if node.domain else ""
    stored.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 7
    shape = next(tensor for tensor in stored.graph.initializer if tensor.data_type == onnx.TensorProto.INT64)
    shape.raw_data = np.array([7, 6]).tobytes()
    onnx.save(stored, path)
    np.testing.assert_allclose(
        in_software(path, model.samples, tmp_path)[0], model.values[output][:, 0], atol=1e-6
    )


def test_channels_last_operators_need_no_reordering(tmp_path):
    model, output = small_convnet()
    path, _ = model.save(output, tmp_path)
    cleanup_model(ModelWrapper(str(path))).transform(ConvertToChannelsLastAndClean(True)).save(str(path))
    found, network = in_software(path, model.samples.transpose(0, 2, 3, 1), tmp_path)
    np.testing.assert_allclose(found, model.values[output][:, 0], atol=1e-6)
    assert [layer.name for layer in network.layers] == ["conv0", "pool0", "dense0"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("exporter", ["torchscript", "dynamo", "qcdq"])
def test_each_brevitas_exporter(exporter, tmp_path):
    import brevitas.nn as qnn
    import torch
    from brevitas.export import export_onnx_qcdq, export_qonnx

    torch.manual_seed(0)
    pooling = [] if exporter == "qcdq" else [qnn.TruncAvgPool2d(2, bit_width=4)]
    network = torch.nn.Sequential(
        qnn.QuantIdentity(bit_width=6, return_quant_tensor=True),
        qnn.QuantConv2d(2, 4, 3, padding=1, weight_bit_width=4, weight_scaling_per_output_channel=True),
        torch.nn.BatchNorm2d(4),
        qnn.QuantReLU(bit_width=4, return_quant_tensor=True),
        *pooling,
        torch.nn.Flatten(),
        qnn.QuantLinear(16 if pooling else 64, 3, weight_bit_width=3),
    )
    samples, path = torch.randn(6, 2, 4, 4), tmp_path / "model.onnx"
    network(samples)
    export = export_onnx_qcdq if exporter == "qcdq" else export_qonnx
    export(network.eval(), samples[:1], export_path=str(path), dynamo=exporter == "dynamo")
    found, lowered = in_software(path, samples.numpy(), tmp_path)
    np.testing.assert_allclose(found, network(samples).detach(), atol=1e-5)
    assert len(lowered.layers) <= 3


def test_an_unquantised_input_gets_a_stated_type(tmp_path):
    model = Model((5,))
    model.samples[:] = np.round(model.samples * 8) / 8
    output = model.dense("x", 2)
    path, _ = model.save(output, tmp_path)
    np.testing.assert_allclose(
        in_software(path, model.samples, tmp_path)[0], model.values[output][:, 0], atol=1e-6
    )
    assert "with 3 fraction bits" in read_record(tmp_path / "network/report.json")["host"][1]

    _, network = in_software(
        path, model.samples, tmp_path, input_type={"bits": 4, "fraction_bits": 1}, max_loss=100
    )
    assert network.tensors["input"].bits == 4


def unquantised_activation(model, x):
    return model.dense(model.node("Tanh", model.dense(x, 3)), 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda m, x: m.dense(m.node("Tan", x), 2), r"'Tan_1' \(Tan\): .*no hardware.*Use those"),
        (
            lambda m, x: m.node("MatMul", x, m.random.normal(size=(4, 2))),
            r"MatMul.*not quantised.*gatewright quantise",
        ),
        (lambda m, x: m.quant(m.node("Pow", x, x), 4), r"\(Pow\).*depends on the data"),
        (unquantised_activation, r"\(MatMul\).*not quantised after it.*Put a quantiser"),
        (lambda m, x: m.quant(m.node("Mul", m.dense(x, 2, 8), 1e3), 24, 1e-3), r"\(Quant\).*at most 16 bits"),
    ],
)
def test_refusals(make, message, tmp_path):
    model = Model((4,))
    path, inputs = model.save(make(model, model.quant("x", 8)), tmp_path)
    with pytest.raises(GatewrightError, match=message):
        run_stages("lower", tmp_path, path, inputs, Settings())
    assert not (tmp_path / "network").exists()


def test_a_file_that_is_no_model_is_named(tmp_path):
    (tmp_path / "notes.onnx").write_text("not a model")
    with pytest.raises(GatewrightError, match=r"Cannot read .*notes\.onnx"):
        run_stages("lower", tmp_path, tmp_path / "notes.onnx", None, Settings())


def test_external_data_cannot_come_from_outside_the_models_folder(tmp_path):
    model, output = small_convnet()
    (tmp_path / "inner").mkdir()
    path, _ = model.save(output, tmp_path / "inner")
    stored = onnx.load(path)
    (tmp_path / "private").write_bytes(stored.graph.initializer[0].raw_data)
    onnx.external_data_helper.set_external_data(stored.graph.initializer[0], "../private")
    stored.graph.initializer[0].ClearField("raw_data")
    path.write_bytes(stored.SerializeToString())
    with pytest.raises(GatewrightError, match="Cannot read"):
        run_stages("lower", tmp_path, path, None, Settings())


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((5, 4, 6, 2)), "Move their axes"),
        (np.zeros((0, 2, 4, 6)), "have the shape"),
        (np.full((2, 2, 4, 6), np.nan), "Sample 0 .* NaN"),
        (np.array([{}], dtype=object), "Cannot read"),
    ],
)
def test_bad_samples_are_named(array, message, tmp_path):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(GatewrightError, match=message):
        named_inputs(tmp_path / "x.npy", {"x": (2, 4, 6)})


@pytest.mark.parametrize("shape", [(4, 6), (3, 4, 6), (3, 1, 1, 4, 6)])
def test_samples_may_lack_or_add_axes_of_one(shape, tmp_path):
    np.savez(tmp_path / "x.npz", inputs=np.ones(shape), outputs=0)
    assert named_inputs(tmp_path / "x.npz", {"x": (1, 4, 6)})["x"].shape == (np.prod(shape) // 24, 1, 4, 6)


def test_all_refused_nodes_are_listed_at_once(tmp_path):
    model = Model((4,))
    x = model.quant(model.node("Tan", model.quant("x", 8)), 4)
    x = model.node("MatMul", model.quant(model.node("Tan", x), 4), model.random.normal(size=(4, 2)))
    path, inputs = model.save(model.node("Tan", x), tmp_path)
    with pytest.raises(GatewrightError) as refusal:
        run_stages("lower", tmp_path, path, inputs, Settings())
    lines = str(refusal.value).splitlines()
    assert [line.split(":")[0] for line in lines] == [
        "Nodes 'Tan_1', 'Tan_3' (Tan)",
        "Node 'MatMul_5' (MatMul)",
    ]
