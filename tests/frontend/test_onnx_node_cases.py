"""ONNX's own node tests, for every operator that we take, between two fine quantisers."""

import warnings

import numpy as np
import onnx
import pytest
import torch
from builds import run_stages
from onnx import TensorProto, helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases

from gatewright.errors import GatewrightError
from gatewright.frontend.graph import QONNX_DOMAIN
from gatewright.frontend.operators import OPERATORS
from gatewright.runtime.reference import Reference
from gatewright.settings import Settings

BITS = 11
WEIGHTED = ("Conv", "ConvTranspose", "MatMul", "Gemm")
ALL_INPUTS_ARE_DATA = ("Concat", "Sum")


def quant(name, values, nodes, constants, result):
    """A scale that is a power of two keeps the cases' small whole numbers, and so their ties."""
    scale = 2.0 ** np.ceil(np.log2(max(np.abs(values).max(), 1e-3) * 1.01) - BITS + 1)
    constants |= {
        f"{result}/{key}": np.float32(x) for key, x in (("scale", scale), ("zero", 0), ("bits", BITS))
    }
    inputs = [name, f"{result}/scale", f"{result}/zero", f"{result}/bits"]
    nodes.append(helper.make_node("Quant", inputs, [result], domain=QONNX_DOMAIN, signed=1, narrow=0))


def built_outputs(node, opset, inputs, expected, folder):
    """What the integer network gives for `node`, whose data inputs are cut from one sample."""
    names, node = [name for name in node.input if name], onnx.NodeProto.FromString(node.SerializeToString())
    given = dict(zip(names, inputs, strict=True))
    data = names if node.op_type in ALL_INPUTS_ARE_DATA else names[:1]
    sample = np.concatenate([given[name].ravel() for name in data]).astype(np.float32)[None]
    nodes, constants, start = [], {name: given[name] for name in names if name not in data}, 0
    quant("sample", sample, nodes, constants, "codes")
    for name in data:
        constants |= {
            f"{name}/at": start + np.arange(given[name].size),
            f"{name}/shape": np.array(given[name].shape),
        }
        nodes.append(helper.make_node("Gather", ["codes", f"{name}/at"], [f"{name}/flat"], axis=1))
        nodes.append(helper.make_node("Reshape", [f"{name}/flat", f"{name}/shape"], [name]))
        start += given[name].size
    if node.op_type in WEIGHTED:
        quant(node.input[1], given[node.input[1]], nodes, constants, "weights")
        node.input[1] = "weights"
    nodes.append(node)
    result = node.output[-1 if node.op_type == "TopK" else 0]
    if expected.dtype.kind == "f":
        quant(result, expected, nodes, constants, "rounded")
        result = "rounded"
    constants["row"] = np.array([1, -1])
    nodes.append(helper.make_node("Reshape", [result, "row"], ["flat"]))
    kind = helper.np_dtype_to_tensor_dtype(expected.dtype)
    graph = helper.make_graph(
        nodes,
        "case",
        [helper.make_tensor_value_info("sample", TensorProto.FLOAT, sample.shape)],
        [helper.make_tensor_value_info("flat", kind, [1, expected.size])],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid(QONNX_DOMAIN, 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), folder / "case.onnx")
    np.save(folder / "sample.npy", sample)
    build = run_stages("lower", folder, folder / "case.onnx", folder / "sample.npy", Settings())
    return Reference.load(build.network, build.settings).predict(sample).reshape(expected.shape)


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings(action="ignore"):
        return [case for case in collect_testcases(None) if len(case.model.graph.node) == 1]


def test_each_case_is_right_or_refused_and_each_operator_has_a_right_one(cases, tmp_path):
    wrong, tried, right = [], set(), set()
    for case in cases:
        (node,), (inputs, outputs) = case.model.graph.node, case.data_sets[0]
        arrays = [*inputs, *outputs]
        if node.op_type not in OPERATORS or not all(
            isinstance(array, np.ndarray | np.generic) for array in arrays
        ):
            continue
        expected = np.asarray(outputs[-1 if node.op_type == "TopK" else 0])
        if node.op_type == "Pad":  # its cases of edges and reflection have whole numbers
            inputs, expected = [inputs[0].astype(np.float32), *inputs[1:]], expected.astype(np.float32)
        is_small = 0 < min(inputs[0].size, expected.size) <= max(inputs[0].size, expected.size) <= 4096
        if inputs[0].dtype != np.float32 or expected.dtype not in (np.float32, np.int64) or not is_small:
            continue
        if "training" in case.name or not (np.isfinite(expected).all() and np.isfinite(inputs[0]).all()):
            continue
        tried.add(node.op_type)
        try:
            found = built_outputs(node, case.model.opset_import[0].version, inputs, expected, tmp_path)
        except GatewrightError as error:
            if "report this fault" in str(error):
                wrong.append(f"{case.name}: {error}")
            continue
        if np.abs(found - expected).max() <= 0.02 * np.abs(expected).max():
            right.add(node.op_type)
        else:
            wrong.append(case.name)
    assert not wrong
    assert right == tried


@pytest.mark.fast
@pytest.mark.parametrize("opset", [10, 13, 19])
@pytest.mark.parametrize("count_padding", [False, True])
def test_an_average_in_ceil_mode_is_pytorchs_at_any_opset(opset, count_padding, tmp_path):
    x = np.random.default_rng(0).integers(-99, 99, (1, 2, 6, 5)).astype(np.float32)
    expected = torch.nn.functional.avg_pool2d(torch.tensor(x), 3, 2, 1, True, count_padding).numpy()
    window = dict(kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    node = helper.make_node(
        "AveragePool", ["x"], ["y"], ceil_mode=1, count_include_pad=count_padding, **window
    )
    np.testing.assert_allclose(built_outputs(node, opset, [x], expected, tmp_path), expected, atol=0.07)


@pytest.mark.fast
@pytest.mark.parametrize(("operator", "reduce"), [("MaxPool", np.nanmax), ("AveragePool", np.nanmean)])
@pytest.mark.parametrize(("mode", "pads"), [("SAME_UPPER", (1, 2)), ("SAME_LOWER", (2, 1))])
def test_a_dilated_pool_with_same_padding_keeps_its_size(operator, reduce, mode, pads, tmp_path):
    x = np.random.default_rng(0).integers(-99, 99, (1, 2, 7)).astype(np.float32)
    padded = np.pad(x, ((0, 0), (0, 0), pads), constant_values=np.nan)
    expected = reduce([padded[..., :7], padded[..., 3:]], axis=0)
    node = helper.make_node(operator, ["x"], ["y"], kernel_shape=[2], dilations=[3], auto_pad=mode)
    np.testing.assert_allclose(built_outputs(node, 19, [x], expected, tmp_path), expected, atol=0.07)
