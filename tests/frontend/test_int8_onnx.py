"""ONNX models as ONNX Runtime and PyTorch quantise them, against ONNX Runtime without its optimisations."""

import numpy as np
import onnx
import pytest
from int8_builds import predicted, reference_of
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from gatewright.dataflow.kernels.activation import ActivationBank
from gatewright.errors import GatewrightError
from gatewright.frontend.executor import session
from gatewright.frontend.lower import lower
from gatewright.frontend.network import MatVec
from gatewright.frontend.report import LoweringReport

SHAPE = (3, 8, 8)
SAMPLES = np.random.default_rng(0).normal(0.3, 1, (12, *SHAPE)).astype(np.float32)


class Net:
    """A graph, with the arrays among a node's inputs as its constants."""

    def __init__(self):
        self.nodes, self.constants, self.random = [], [], np.random.default_rng(0)

    def __call__(self, op_type, *inputs, **attributes):
        output, names = f"{op_type}_{len(self.nodes)}", []
        for each in inputs:
            names.append(each if isinstance(each, str) else f"constant_{len(self.constants)}")
            if not isinstance(each, str):
                self.constants.append(numpy_helper.from_array(np.asarray(each), names[-1]))
        self.nodes.append(helper.make_node(op_type, names, [output], output, **attributes))
        return output

    def normal(self, *shape):
        return self.random.normal(0, 1.4 / np.sqrt(np.prod(shape[1:]) + 1), shape).astype(np.float32)

    def conv(self, x, inputs, outputs, kernel=3, group=1, pads=None):
        weights, pads = self.normal(outputs, inputs // group, kernel, kernel), pads or [kernel // 2] * 4
        return self("Conv", x, weights, self.normal(outputs) / 4, pads=pads, group=group)

    def dense(self, x, inputs, outputs):
        return self("Gemm", x, self.normal(outputs, inputs), self.normal(outputs), transB=1)

    def save(self, path, output, shape=(1, *SHAPE), types=(TensorProto.FLOAT, TensorProto.FLOAT)):
        given = [helper.make_tensor_value_info("x", types[0], shape)]
        results = [helper.make_tensor_value_info(output, types[1], None)]
        graph = helper.make_graph(self.nodes, "net", given, results, self.constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        onnx.save(onnx.shape_inference.infer_shapes(model), path)
        return path


def residual(net, batch):
    x = net("Relu", net.conv("x", 3, 4))
    x = net(
        "Relu", net("Add", x, net.conv(net("Clip", net.conv(x, 4, 4, group=4), *np.float32([0, 6])), 4, 4, 1))
    )
    x = net("GlobalAveragePool", net("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]))
    return net("Softmax", net.dense(net("Reshape", x, np.array([batch, 4])), 4, 5))


def branches(net, batch):
    left, right = net("Sigmoid", net.conv("x", 3, 2)), net("LeakyRelu", net.conv("x", 3, 3, 1), alpha=0.1)
    x = net("Pad", net("Concat", left, right, axis=1), np.array([0, 0, 0, 0, 0, 0, 1, 1]))
    x = net("Mul", net.conv(x, 5, 4, pads=[0] * 4), net.normal(4, 1, 1))
    x = net("MatMul", net("Reshape", x, np.array([batch * 4, 49])), net.normal(3, 49).T)
    return net("Reshape", net("Add", x, net.normal(3)), np.array([batch, 12]))


def averages(net, batch):
    x = net(
        "AveragePool", net("Relu", net.conv("x", 3, 4)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4
    )
    return net("AveragePool", net.conv(x, 4, 4), kernel_shape=[2, 2], strides=[2, 2])


def squeeze_excite(net, batch):
    x = net.conv("x", 3, 4)
    x = net("Mul", x, net("Sigmoid", x))
    gate = net("Sigmoid", net.conv(net("Relu", net.conv(net("GlobalAveragePool", x), 4, 2, 1)), 2, 4, 1))
    return net.conv(net("HardSwish", net("Mul", x, gate)), 4, 2)


def decoder(net, batch):
    x = net("ConvTranspose", net("Relu", net.conv("x", 3, 4)), net.normal(4, 2, 2, 2), strides=[2, 2])
    return net.conv(net("Resize", x, "", np.float32([1, 1, 2, 2])), 2, 2)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, batch):
        self.batches = iter(SAMPLES.reshape(-1, batch, *SHAPE))

    def get_next(self):
        return None if (batch := next(self.batches, None)) is None else {"x": batch}


def quantised(folder, make, batch=1, **options):
    net = Net()
    floating = net.save(folder / "float.onnx", make(net, batch), (batch, *SHAPE))
    quantization.quantize_static(floating, folder / "model.onnx", Calibration(batch), **options)
    return folder / "model.onnx"


def compared(path, samples=SAMPLES, batch=1):
    """The network, and how many samples have near-ties. The others must equal ONNX Runtime's outputs."""
    runner = session(onnx.load(path))
    name = runner.get_inputs()[0].name
    expected = [runner.run(None, {name: each})[0] for each in samples.reshape(-1, batch, *samples.shape[1:])]
    reference = reference_of(path, {name: samples})
    (found,) = predicted(reference, samples)
    tied = LoweringReport.load(
        reference.host.folder.with_name("report.json")
    ).qonnx_executor.samples_with_near_ties
    assert found.dtype == expected[0].dtype
    differing = (found != np.vstack(expected)).reshape(len(samples), -1).any(axis=1)
    assert differing.sum() <= tied
    return reference.network, tied


UINT8 = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QUInt8}
FORMS = {
    "qdq": {},
    "qdq_uint8": UINT8,
    "qdq_per_channel": {"per_channel": True, "batch": 4, "extra_options": {"AddQDQPairToWeight": True}},
    "qdq_int4_weights": {"per_channel": True, "weight_type": QuantType.QInt4},
    "qoperator_int8": {"quant_format": QuantFormat.QOperator, "per_channel": True},
    "qoperator_uint8": {"quant_format": QuantFormat.QOperator, "batch": 3} | UINT8,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("make", [residual, branches, averages, squeeze_excite, decoder])
def test_onnx_runtimes_forms(tmp_path, make, form):
    if make is decoder and form.startswith("qoperator"):
        with pytest.raises(GatewrightError, match=r"ConvTranspose.*not quantised"):
            lower(quantised(tmp_path, make, **FORMS[form]))
        return
    network, tied = compared(quantised(tmp_path, make, **FORMS[form]), batch=FORMS[form].get("batch", 1))
    assert make is averages or tied <= (0 if form.startswith("qoperator") and make is residual else 2)
    weighted = [layer for layer in network.layers if layer.name.startswith(("conv", "dense"))]
    assert max(layer.weight_bits for layer in weighted) <= (4 if "int4" in form else 8)


@pytest.mark.parametrize("kind", [QuantType.QUInt4, QuantType.QInt16])
def test_activations_of_other_widths(tmp_path, kind):
    def chain(net, batch):
        return net.dense(net("Flatten", net("Relu", net.conv("x", 3, 1))), 64, 2)

    compared(quantised(tmp_path, chain, activation_type=kind))


def test_float32_requantisation_by_channel_is_still_a_multiply_and_shift(tmp_path):
    def layer(net, batch):
        return net("Relu", net.conv(net.conv("x", 3, 48), 48, 48))

    conv = compared(quantised(tmp_path, layer, **FORMS["qoperator_int8"]))[0].layers[-1]
    lines = ActivationBank(conv.activation, conv.sum_high, 8, False, None).lines
    sums = np.clip(np.vstack([conv.activation.thresholds.T - step for step in (0, 1)]), 0, conv.sum_high)
    chosen = np.arange(48), (sums >= lines.knee).astype(int)
    whole, fraction = np.divmod(lines.gain[chosen] * sums + lines.bias[chosen], 2**lines.shift)
    whole -= (fraction >> lines.shift - lines.tie_bits == 0) & (whole % 2 == lines.odd)
    assert lines.tie_bits == 17
    np.testing.assert_array_equal(
        np.clip(whole, lines.low[chosen], lines.high[chosen]), conv.activation.compute(sums)
    )


def test_an_activation_left_in_float_before_a_pool(tmp_path):
    def model(net, batch):
        x = net("AveragePool", net("Tanh", net.conv("x", 3, 4)), kernel_shape=[2, 2], strides=[2, 2])
        return net.conv(x, 4, 2)

    network, tied = compared(quantised(tmp_path, model))
    assert tied <= 1
    assert max(tensor.bits for tensor in network.tensors.values()) == 24
    remedied = quantised(tmp_path, model, op_types_to_quantize=["Conv", "Tanh", "AveragePool"])
    assert max(tensor.bits for tensor in lower(remedied).network.tensors.values()) == 8


def test_int8_weights_on_uint8_codes_never_saturate(tmp_path):
    """As ONNX Runtime's own sums do on some processors."""
    net, zero, one = Net(), np.uint8(0), np.float32(1)
    codes = net("QuantizeLinear", "x", one, zero)
    sums = net(
        "QLinearMatMul", codes, one, zero, np.full((4, 1), 127, np.int8), one, np.int8(0), one * 1016, zero
    )
    path = net.save(tmp_path / "model.onnx", net("DequantizeLinear", sums, one, zero), (1, 4))
    samples = np.full((1, 4), 250, np.float32)
    assert reference_of(path, {"x": samples}).predict(samples).item() == 125


@pytest.mark.parametrize("op_type", ["ConvInteger", "MatMulInteger", "QGemm"])
def test_sums_that_are_not_requantised(tmp_path, op_type):
    net, scale, zero = Net(), np.float32(0.5), np.uint8(9)
    codes, weights = net("QuantizeLinear", "x", scale, zero), np.int8([[127, -3], [127, 100]])
    if op_type == "QGemm":
        y = net("QGemm", codes, scale, zero, weights, np.float32(2), np.int8(1), domain="com.microsoft")
    elif op_type == "ConvInteger":
        pixel = net("Reshape", codes, np.array([1, 2, 1, 1]))
        y = net("Flatten", net(op_type, pixel, weights.T.reshape(2, 2, 1, 1), zero, np.int8(1)))
    else:
        y = net(op_type, codes, weights, zero, np.int8(1))
    path = net.save(tmp_path / "model.onnx", net("Cast", y, to=TensorProto.FLOAT), (1, 2))
    samples = np.float32([[120, 100], [-4, 1]])
    found = reference_of(path, {"x": samples}).predict(samples)
    np.testing.assert_array_equal(found, samples * 2 @ (weights - 1))


def test_a_tie_rounds_before_the_zero_point_is_added(tmp_path):
    net, x = Net(), "x"
    for scale in np.float32([1, 2]):
        x = net("DequantizeLinear", net("QuantizeLinear", x, scale, np.int8(3)), scale, np.int8(3))
    samples = np.float32([[0.5, 1, 1.5, 3, -1, -3, 2.5, 3.5]])
    found = reference_of(net.save(tmp_path / "model.onnx", x, samples.shape), {"x": samples}).predict(samples)
    assert found.tolist() == [[0, 0, 2, 4, 0, -4, 2, 4]]


def test_scales_and_zero_points_by_channel(tmp_path):
    net, x = Net(), "x"
    for given in ((np.float32(0.03), np.int8(5)), (np.float32([0.011, 0.02, 0.047]), np.int8([-7, 0, 100]))):
        x = net("DequantizeLinear", net("QuantizeLinear", x, *given), *given)
    compared(net.save(tmp_path / "model.onnx", x))


def test_integer_inputs_and_outputs_are_real_unless_given_as_codes(tmp_path):
    net, ends = Net(), (np.float32(0.02), np.uint8(101), np.float32(0.05), np.uint8(90))
    weights = net.random.integers(256, size=(2, 3, 3, 3)).astype(np.uint8), np.float32(0.002), np.uint8(128)
    y = net("QLinearConv", net("Transpose", "x", perm=[0, 1, 3, 2]), *ends[:2], *weights, *ends[2:])
    path = net.save(tmp_path / "model.onnx", net("Flatten", y), types=[TensorProto.UINT8] * 2)
    codes = net.random.integers(256, size=SAMPLES.shape).astype(np.uint8)
    compared(path, codes)
    reference = reference_of(path)
    real = reference.predict((codes - np.float32(101)) * ends[0])
    np.testing.assert_array_equal(real, (reference.predict(codes) - np.float32(90)) * ends[2], strict=True)


@pytest.mark.parametrize("op_type", ["Add", "Mul"])
def test_a_qoperator_on_two_tensors_equals_onnx_runtime_for_all_pairs(tmp_path, op_type):
    net = Net()
    grids = [(np.float32(scale), np.uint8(zero)) for scale, zero in ((0.031, 7), (0.0473, 140), (0.0611, 99))]
    codes = net("QuantizeLinear", "x", *grids[0])
    first, second = (net("Gather", codes, np.array(row), axis=1) for row in (0, 1))
    y = net(f"QLinear{op_type}", first, *grids[0], second, *grids[1], *grids[2], domain="com.microsoft")
    path = net.save(tmp_path / "model.onnx", net("DequantizeLinear", y, *grids[2]), (1, 2, 256, 256))
    network, tied = compared(path, (np.indices((256, 256))[None] - 7).astype(np.float32) * grids[0][0])
    assert not tied
    assert all(abs(layer.weights).max() < 512 for layer in network.layers if isinstance(layer, MatVec))


@pytest.mark.filterwarnings("ignore")
def test_pytorchs_eager_quantisation(tmp_path):
    import torch
    from torch.ao import quantization as eager

    class Block(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.start, self.end, self.join = (
                eager.QuantStub(),
                eager.DeQuantStub(),
                torch.ao.nn.quantized.FloatFunctional(),
            )
            self.conv, self.dense = torch.nn.Conv2d(3, 3, 3, padding=1), torch.nn.Linear(48, 4)

        def forward(self, x):
            x = self.start(x)
            x = torch.nn.functional.max_pool2d(self.join.add_relu(x, self.conv(x)), 2)
            return self.end(self.dense(x.reshape(2, 48)))

    torch.manual_seed(0)
    model, example = Block().eval(), torch.from_numpy(SAMPLES[:2])
    model.qconfig = eager.get_default_qconfig()
    eager.prepare(model, inplace=True)(example)
    torch.onnx.export(eager.convert(model), (example,), tmp_path / "model.onnx", dynamo=False)
    assert compared(tmp_path / "model.onnx", batch=2)[1] <= 2


def test_dynamic_quantisation_is_refused_with_a_remedy(tmp_path):
    net = Net()
    quantization.quantize_dynamic(
        net.save(tmp_path / "float.onnx", residual(net, 1)), tmp_path / "model.onnx"
    )
    with pytest.raises(GatewrightError, match=r"model.onnx is quantised dynamically.*'x_.*`quantize_static`"):
        lower(tmp_path / "model.onnx")
