"""Every TFLite operator against LiteRT's reference kernels, and the files that must be refused."""

import numpy as np
import pytest
from int8_builds import litert_outputs, predicted, random_inputs, reference_of
from tflite_cases import CASES, MAP, binary, integers, reduced, unary

import gatewright
from gatewright.errors import GatewrightError
from gatewright.frontend import scalings
from gatewright.frontend.crosscheck import MAX_SAMPLES
from gatewright.frontend.executor import run_whole
from gatewright.frontend.lower import lower
from gatewright.frontend.model_files import read_model
from gatewright.frontend.network import MatVec
from gatewright.frontend.report import LoweringReport
from gatewright.frontend.tflite.model import Tensor
from gatewright.papers.mlperf.sketch import Sketch, fused
from gatewright.papers.mlperf.stand_in import write_stand_in

UINT8_CASES = (
    "strided_signed_convolution", "depthwise", "transposed_convolution", "dense", "padded_average_pool",
    "mean", "add", "mul", "hard_swish", "softmax", "concatenation", "padded_convolution", "bilinear",
)  # fmt: skip
"""Those whose kernels differ from int8's."""


def listed(outputs):
    return outputs if isinstance(outputs, list) else [outputs]


def write(folder, case, kind="INT8", seed=0, shape=MAP):
    sketch = Sketch(seed, kind)
    outputs = case(sketch, sketch.input(sketch.tensor(shape)))
    return sketch.save(folder / "model.tflite", *listed(outputs))


def assert_equals_litert(path, samples=None):
    samples = samples or random_inputs(path)
    reference = reference_of(path, samples)
    for ours, theirs in zip(predicted(reference, samples), litert_outputs(path, samples), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
        assert len(np.unique(theirs)) > 2
    return reference.network


def as_type(sketch, kind, x, operator):
    """The output of QUANTIZE or DEQUANTIZE."""
    output = Sketch(len(sketch.model.operators), kind).tensor(x.shape)
    return sketch.add(operator, [x], output)


@pytest.mark.parametrize(
    ("kind", "name"), [*(("INT8", n) for n in CASES), *(("UINT8", n) for n in UINT8_CASES)]
)
def test_a_quantised_operator_equals_litert(tmp_path, kind, name):
    assert_equals_litert(write(tmp_path, CASES[name], kind, seed=len(name)))


def test_float_operators_are_plain_onnx(tmp_path):
    def every_case(sketch, x):
        return [output for case in CASES.values() for output in listed(case(sketch, x))]

    path = write(tmp_path, every_case, "FLOAT32")
    model, samples = read_model(path), random_inputs(path, 1)
    assert not any(node.domain for node in model.graph.node)
    (ours,) = run_whole(model, [samples])
    for (name, found), expected in zip(ours.items(), litert_outputs(path, samples), strict=True):
        np.testing.assert_allclose(found, expected.ravel(), atol=1e-4, err_msg=name)


@pytest.mark.parametrize("layer", ["convolution", "dense", "matrix_product", "mean"])
@pytest.mark.parametrize(("scale", "ratio"), [(0.25, 1 / 64), (0.3, 1 / 64), (0.3, 0.00731), (0.3, 1.37)])
def test_requantisation_holds_at_ties_and_on_both_sides_of_every_threshold(tmp_path, layer, scale, ratio):
    """The two inputs have the weights 100 and 1, so that their sums leave no gaps."""
    sketch = Sketch()
    rows = 2 if layer == "mean" else 256
    x = sketch.input(sketch.tensor((1, rows, 256, 2), scale, 0))
    weights, bias = sketch.parameters(x, (1, 1, 1, 2), None, 1)
    weights.data = np.array([100, 1])
    y = sketch.tensor((1, rows, 256, 1), x.scale * weights.scale / ratio)
    if layer == "convolution":
        sketch.convolution(x, 1, 1, activation="NONE")
        sketch.model.operators[0].inputs[1:], sketch.model.operators[0].outputs = [weights, bias], [y]
    elif layer == "mean":
        y.scale = x.scale / np.float32(ratio**0.1)
        sketch.add("MEAN", [x, [3]], y, "ReducerOptions", KeepDims=True)
    elif layer == "dense":
        weights.shape = (1, 2)
        sketch.add("FULLY_CONNECTED", [x, weights, bias], y, "FullyConnectedOptions", KeepNumDims=True)
    else:
        weights.shape = (2, 1)
        sketch.add("BATCH_MATMUL", [x, weights], y, "BatchMatMulOptions")
    pairs = np.moveaxis(np.indices((rows, 256)), 0, -1)[None].astype(x.dtype)
    assert_equals_litert(sketch.save(tmp_path / "model.tflite", y), {x.name: pairs})


def all_pairs(folder, kind, scales, seed=0, zero=None):
    sketch = Sketch(seed)
    a, b = (sketch.input(sketch.tensor((1, 256, 256), scale, zero)) for scale in scales[:2])
    y = sketch.add(
        kind, [a, b], sketch.tensor(a.shape, scales[2], zero), f"{kind.title()}Options", **fused("NONE")
    )
    first, second = np.indices((256, 256)).astype(np.int8)[:, None]
    network = assert_equals_litert(sketch.save(folder / "model.tflite", y), {a.name: first, b.name: second})
    return [layer for layer in network.layers if isinstance(layer, MatVec)]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ["ADD", "SUB"])
def test_a_sum_is_short_and_exact_for_all_pairs(tmp_path, kind, seed):
    (layer,) = all_pairs(tmp_path, kind, np.random.default_rng(seed).uniform(0.02, 0.1, 3), seed)
    assert abs(layer.weights).max() < 512


def test_a_sum_whose_ties_no_short_sum_can_order_is_still_exact(tmp_path):
    layers = all_pairs(tmp_path, "ADD", (0.07, 0.04, 0.04), zero=0)
    assert abs(layers[-1].weights).max() > 2**16


def test_a_product_is_exact_for_all_pairs(tmp_path):
    all_pairs(tmp_path, "MUL", (0.031, 0.0473, 0.0611))


@pytest.mark.parametrize("scale", [0.002, 0.03, 0.15, 0.9, 40])
def test_the_hosts_softmax_equals_litert(tmp_path, scale):
    sketch = Sketch()
    path = sketch.save(
        tmp_path / "model.tflite", sketch.softmax(sketch.input(sketch.tensor((1, 2000, 7), scale)))
    )
    assert_equals_litert(path, random_inputs(path, 4))


def test_a_softmax_over_many_close_scores(tmp_path):
    sketch = Sketch()
    path = sketch.save(
        tmp_path / "model.tflite", sketch.softmax(sketch.input(sketch.tensor((1, 1001), 0.05)))
    )
    assert_equals_litert(path)
    with pytest.raises(GatewrightError, match=r"LiteRT cannot run .* on these inputs.*--inputs"):
        reference_of(path, {"input_0": np.zeros((1, 1001), np.int8)})


def test_weights_stay_8_bit_and_a_layer_stays_one_layer(tmp_path):
    network = assert_equals_litert(write_stand_in(tmp_path / "stand-in.bin"))
    roles = [layer.name.rstrip("0123456789") for layer in network.layers]
    assert roles == ["conv", "conv", "conv", "join", "add", "average", "dense"]
    assert all(layer.weight_bits <= 8 for layer in network.layers if layer.name.startswith(("conv", "dense")))


def test_real_samples_give_real_outputs(tmp_path):
    sketch = Sketch()
    x = sketch.input(sketch.tensor((1, 12), 0.5, 3))
    y = sketch.dense(x, 5)
    path = sketch.save(tmp_path / "model.tflite", y)
    real = np.array([[0.25, -0.25, 0.75, -0.75, 0.24999999, 1.25, 70, -70, 3, 4, 5, 6]], np.float32)
    codes = np.array([[4, 2, 5, 1, 3, 6, 127, -128, 9, 11, 13, 15]], np.int8)
    (expected,) = litert_outputs(path, {x.name: codes})
    reference = reference_of(path)
    np.testing.assert_array_equal(reference.host.encode(real), reference.host.encode(codes))
    np.testing.assert_array_equal(reference.predict(codes), expected, strict=True)
    np.testing.assert_array_equal(
        reference.predict(real), (expected.astype(np.float32) - y.zero_point) * y.scale, strict=True
    )
    assert reference.predict(codes.astype(np.int16)).dtype == np.float32


@pytest.mark.parametrize("ends", ["FLOAT32", "UINT8"])
def test_a_converters_other_input_and_output_types(tmp_path, ends):
    def case(sketch, x):
        sketch.kind = "INT8"
        scores = sketch.softmax(sketch.dense(as_type(sketch, "INT8", x, "QUANTIZE"), 6))
        if ends == "FLOAT32":
            return as_type(sketch, ends, scores, "DEQUANTIZE")
        output = as_type(sketch, ends, scores, "QUANTIZE")
        output.scale, output.zero = scores.scale * np.float32(1.5), np.array([3])
        return output

    assert_equals_litert(write(tmp_path, case, ends))


def test_a_float_activation_between_quantisers_is_one_table(tmp_path):
    def case(sketch, x):
        real = as_type(sketch, "FLOAT32", x, "DEQUANTIZE")
        return as_type(sketch, "INT8", sketch.add("ELU", [real], sketch.like(real, x.shape)), "QUANTIZE")

    assert len(assert_equals_litert(write(tmp_path, case)).layers) == 1


def test_several_inputs_and_outputs_with_a_fixed_batch(tmp_path):
    sketch = Sketch()
    a, b = (sketch.input(sketch.tensor((3, 4, 4, 2))) for _ in range(2))
    total = binary(sketch, sketch.convolution(a, 2), "ADD", b)
    scores = sketch.softmax(
        sketch.dense(sketch.add("RESHAPE", [total, [3, 32]], sketch.like(total, (3, 32))), 5)
    )
    best = integers(sketch, "ARG_MAX", [scores, 1], (3,), "ArgMaxOptions", OutputType=2)
    assert_equals_litert(sketch.save(tmp_path / "model.tflite", scores, total, best))


def test_a_model_that_mixes_the_rows_of_its_batch_fails_the_check(tmp_path):
    path = write(tmp_path, lambda s, x: binary(s, x, "SUB", reduced("MEAN", [0], (1, 4))(s, x)), shape=(2, 4))
    with pytest.raises(GatewrightError, match="differs from LiteRT"):
        reference_of(path)


def test_a_cast_of_pixels_runs_on_the_host(tmp_path):
    sketch = Sketch()
    pixels = sketch.input(Tensor("", (1, 9), "UINT8"))
    real = sketch.add("CAST", [pixels], Tensor("", (1, 9), "FLOAT32"))
    y = sketch.dense(sketch.add("QUANTIZE", [real], sketch.tensor((1, 9), 2, -100)), 4)
    assert_equals_litert(sketch.save(tmp_path / "model.tflite", as_type(sketch, "FLOAT32", y, "DEQUANTIZE")))


def test_int4_weights(tmp_path):
    def case(sketch, x):
        y = sketch.dense(x, 9)
        weights = sketch.model.operators[-1].inputs[1]
        weights.type, weights.data, y.scale = "INT4", weights.data // 16, y.scale / 16
        return y

    (layer,) = assert_equals_litert(write(tmp_path, case)).layers
    assert layer.weight_bits == 4


@pytest.mark.parametrize("stored", ["FLOAT16", "INT8"])
def test_compressed_weights_read_as_a_float_model(tmp_path, stored):
    sketch = Sketch(0, "FLOAT32")
    y = sketch.dense(x := sketch.input(sketch.tensor((1, 8))), 3)
    (dense,) = sketch.model.operators
    _, weights, bias = dense.inputs
    if stored == "INT8":
        dense.inputs[1] = small = Sketch().filled(Sketch().tensor(weights.shape, 0.01, 0))
        real = small.data * small.scale
    else:
        real, weights.data = weights.data.astype(np.float16), None
        sketch.add("DEQUANTIZE", [Tensor("half", weights.shape, stored, data=real)], weights)
        sketch.model.operators.reverse()
    path = sketch.save(tmp_path / "model.tflite", y)
    samples = random_inputs(path, 1)
    (found,) = run_whole(read_model(path), [samples])
    np.testing.assert_allclose(found[y.name], real @ samples[x.name][0] + bias.data, atol=1e-5)


def test_top_k_passes_the_softmax(tmp_path):
    path = write(tmp_path, CASES["softmax"])
    samples = random_inputs(path)
    (best,), (scores,) = (
        predicted(reference_of(path, samples, top_k=1), samples),
        litert_outputs(path, samples),
    )
    np.testing.assert_array_equal(
        np.take_along_axis(scores, best.reshape(-1, 1), 1)[:, 0], scores.max(axis=1)
    )


def test_the_check_notices_another_rounding(tmp_path, monkeypatch):
    monkeypatch.setitem(
        scalings.SCALINGS,
        "rounded_twice",
        lambda x, m, shift: scalings.in_float64(x, m * 2.0 ** (shift - 31)),
    )
    path = write(tmp_path, lambda sketch, x: sketch.convolution(x, 8))
    with pytest.raises(GatewrightError, match=r"conv_2d_0.*differs from LiteRT"):
        reference_of(path, random_inputs(path, 64))


def test_the_check_covers_every_sample(tmp_path):
    path = write(tmp_path, CASES["dense"])
    reference = reference_of(path, random_inputs(path, MAX_SAMPLES + 1))
    agreement = LoweringReport.load(reference.host.folder.with_name("report.json")).qonnx_executor
    assert (agreement.litert, agreement.whole_file_samples) == (True, MAX_SAMPLES + 1)


def test_the_rtl_gives_litert_s_codes(tmp_path):
    path = write_stand_in(tmp_path / "model.tflite")
    samples = random_inputs(path, 4)
    hardware = gatewright.build(
        path, out=tmp_path / "hardware", inputs=samples, synthesise=False, frames_per_second=1e4, cores=1
    )
    (expected,) = litert_outputs(path, samples)
    np.testing.assert_array_equal(np.load(tmp_path / "hardware" / "outputs.npy"), expected, strict=True)
    real = hardware.predict(samples["input_0"] * np.float32(0.01))
    np.testing.assert_allclose(real.sum(axis=1), 1, atol=0.02)


def test_sums_that_overflow_in_litert_are_refused(tmp_path):
    def case(sketch, x):
        y = sketch.dense(x, 2)
        sketch.model.operators[-1].inputs[2].data[0] = 2**31 - 1
        return y

    with pytest.raises(GatewrightError, match=r"fully_connected_0.*overflow"):
        lower(write(tmp_path, case))


def test_all_unsupported_operators_are_listed_at_once(tmp_path):
    def case(sketch, x):
        y = unary("L2_NORMALIZATION", "L2NormOptions", grid=(1 / 128, 0))(sketch, x)
        y = binary(sketch, y, "MAXIMUM", sketch.convolution(y, 4))
        return unary("LOG_SOFTMAX", grid=(1 / 16, 127))(sketch, y)

    with pytest.raises(GatewrightError) as refusal:
        lower(write(tmp_path, case))
    named = [line.partition(":")[0] for line in str(refusal.value).splitlines()[1:]]
    assert named == [
        "'l2_normalization_0' (L2_NORMALIZATION)",
        "'maximum_2' (MAXIMUM)",
        "'log_softmax_3' (LOG_SOFTMAX)",
    ]


def test_16_bit_activations_are_refused(tmp_path):
    def case(sketch, x):
        y = sketch.add("QUANTIZE", [x], sketch.tensor(x.shape, zero=0))
        y.type = "INT16"
        return y

    with pytest.raises(GatewrightError, match=r"quantize_0.*int8 activations"):
        lower(write(tmp_path, case))


def test_a_damaged_file_is_refused_or_still_means_what_litert_says(tmp_path):
    content, random = write_stand_in(tmp_path / "whole.tflite").read_bytes(), np.random.default_rng(0)
    path, refused = tmp_path / "damaged.tflite", 0
    for length in (8, 40, len(content) // 2, len(content) - 40):
        path.write_bytes(content[:length])
        with pytest.raises(GatewrightError, match=r"Cannot read .*damaged.tflite as a TFLite model"):
            lower(path)
    for _ in range(30):
        changed = np.frombuffer(content, np.uint8).copy()
        changed[random.integers(8, len(content), 2)] = random.integers(256, size=2)
        path.write_bytes(changed)
        try:
            reference_of(path)
        except GatewrightError:
            refused += 1
    assert refused > 10
