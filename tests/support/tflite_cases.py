"""Small TFLite models, each around one operator. A case takes a sketch and a map, and gives the outputs."""

from functools import partial

import numpy as np

from gatewright.papers.mlperf.sketch import fused, window_options

MAP = (1, 6, 5, 4)


def unary(kind, options_type="NONE", grid=(), **options):
    return lambda s, x: s.add(kind, [x], s.tensor(x.shape, *grid), options_type, **options)


def binary(s, x, kind, other, activation="NONE", swap=False):
    options = fused(activation) if kind in ("ADD", "SUB", "MUL") else {}
    output = s.tensor(x.shape, s.random.uniform(0.05, 0.1))
    if kind in ("MAXIMUM", "MINIMUM"):
        output, other.scale, other.zero = s.like(x, x.shape), x.scale, x.zero
    options_type = f"{kind.title()}Options" if options else "NONE"
    return s.add(kind, [other, x] if swap else [x, other], output, options_type, **options)


def of_branches(kind, activation="NONE"):
    return lambda s, x: binary(s, x, kind, s.convolution(x, 4, activation="NONE"), activation)


def with_constant(kind, shape, swap=False):
    return lambda s, x: binary(s, x, kind, s.filled(s.tensor(shape, 0.008)), swap=swap)


def moved(kind, shape, *constants, options_type="NONE", **options):
    return lambda s, x: s.add(kind, [x, *constants], s.like(x, shape), options_type, **options)


def reduced(kind, axes, shape):
    def case(s, x):
        output = s.like(x, shape) if kind == "REDUCE_MAX" else s.tensor(shape, 0.2 if kind == "SUM" else 0.02)
        return s.add(kind, [x, axes], output, "ReducerOptions", KeepDims=len(shape) == 4)

    return case


def resized(kind, height, width, **options):
    options_type = f"{kind.title().replace('_', '')}Options"
    return moved(kind, (1, height, width, 4), [height, width], options_type=options_type, **options)


def strided(shape, *vectors, **masks):
    return moved("STRIDED_SLICE", shape, *vectors, options_type="StridedSliceOptions", **masks)


def transposed_convolution(s, x, kernel, stride, padding, activation="NONE"):
    sizes = [size * stride + (max(kernel - stride, 0) if padding == "VALID" else 0) for size in x.shape[1:3]]
    shape = (1, *sizes, 3)
    weights, bias = s.parameters(x, (3, kernel, kernel, 4), 0, 3)
    output, options = s.sums(x, shape, 8, activation), window_options(stride, padding, activation)
    return s.add("TRANSPOSE_CONV", [shape, weights, x, bias], output, "TransposeConvOptions", **options)


def grouped(s, x):
    y = s.convolution(x, 6)
    s.model.operators[-1].inputs[1:] = s.parameters(x, (6, 3, 3, 2), 0, 6)
    return y


def without_bias(s, x):
    y = s.dense(x, 7)
    s.model.operators[-1].inputs[2] = None
    return y


def dense_on_pixels(s, x):
    inputs, output = [x, *s.parameters(x, (3, 4), None, 3)], s.sums(x, (1, 6, 5, 3), 4, "NONE")
    return s.add("FULLY_CONNECTED", inputs, output, "FullyConnectedOptions", KeepNumDims=True)


def matrix_product(s, x):
    inputs = [x, s.filled(s.tensor((3, 4), 0.003, 0))]
    return s.add("BATCH_MATMUL", inputs, s.sums(x, (1, 6, 5, 3), 4, "NONE"), "BatchMatMulOptions", AdjY=True)


def padded_convolution(s, x):
    padded = moved("PAD", (1, 7, 8, 4), [[0, 0], [0, 1], [2, 1], [0, 0]])(s, x)
    return s.convolution(padded, 3, stride=2, padding="VALID")


def padded_channels(s, x):
    """As in a residual block that widens."""
    return binary(s, s.convolution(x, 6), "ADD", moved("PAD", (1, 6, 5, 6), [[0, 0]] * 3 + [[0, 2]])(s, x))


def filled_border(s, x, lowest):
    filler = s.filled(s.like(x, ()))
    if lowest:
        filler.data = filler.codes[0] if filler.is_quantised else np.float32(-np.inf)
    padded = moved("PADV2", (1, 8, 7, 4), [[0, 0], [1, 1], [1, 1], [0, 0]], filler)(s, x)
    return s.pool(padded, "MAX_POOL_2D", 3, 2)


def mirrored(mode):
    pads = [[0, 0], [2, 1], [1, 1], [0, 0]]
    return moved("MIRROR_PAD", (1, 9, 7, 4), pads, options_type="MirrorPadOptions", Mode=mode)


def concatenation(s, x):
    y = s.convolution(x, 3, activation="NONE")
    if s.kind == "INT8":
        y.scale, y.zero = x.scale, x.zero
    return s.convolution(
        s.add("CONCATENATION", [x, y], s.like(x, (1, 6, 5, 7)), "ConcatenationOptions", Axis=-1), 2
    )


def parts(s, x, kind, inputs, shapes, options_type, **options):
    outputs = [s.like(x, shape) for shape in shapes]
    s.add(kind, inputs, outputs[0], options_type, **options)
    s.model.operators[-1].outputs = outputs
    for number, output in enumerate(outputs):
        output.name = f"{outputs[0].name}.{number}"
    return outputs


def unpacked_and_packed(s, x):
    rows = parts(s, x, "UNPACK", [x], [(1, 6, 5)] * 4, "UnpackOptions", Num=4, Axis=3)
    return s.add("PACK", rows[::-2], s.like(x, (1, 2, 6, 5)), "PackOptions", ValuesCount=2, Axis=1)


def integers(s, kind, inputs, shape, options_type="NONE", **options):
    output = s.tensor(shape)
    output.type, output.scale = "INT32", np.zeros(0, np.float32)
    return s.add(kind, inputs, output, options_type, **options)


def computed_shape(s, x):
    """Keras flattens so where the batch is left open."""
    shape = integers(s, "SHAPE", [x], (4,), "ShapeOptions", OutType=2)
    batch = integers(s, "STRIDED_SLICE", [shape, [0], [1], [1]], (), "StridedSliceOptions", ShrinkAxisMask=1)
    target = integers(s, "PACK", [batch, 120], (2,), "PackOptions", ValuesCount=2)
    return s.add("RESHAPE", [x, target], s.like(x, (1, 1)))


def logistic(s, x):
    return unary("LOGISTIC", grid=(1 / 256, -128))(s, x)


def squeeze_excite(s, x):
    gate = logistic(s, s.convolution(reduced("MEAN", [1, 2], (1, 1, 1, 4))(s, x), 4, 1, activation="NONE"))
    return binary(s, x, "MUL", gate)


CASES = {
    "convolution": lambda s, x: s.convolution(x, 8),
    "strided_signed_convolution": lambda s, x: s.convolution(x, 8, 4, 2, "NONE"),
    "dilated_convolution": lambda s, x: s.convolution(x, 8, 2, 1, "RELU6", padding="VALID", dilation=2),
    "depthwise": lambda s, x: s.convolution(x, 8, 3, 2, "RELU_N1_TO_1", depthwise=True),
    "transposed_convolution": partial(transposed_convolution, kernel=3, stride=2, padding="SAME"),
    "valid_transposed_convolution": partial(transposed_convolution, kernel=2, stride=3, padding="VALID"),
    "dense": lambda s, x: s.dense(x, 200),
    "dense_by_channel": lambda s, x: s.dense(x, 200, "RELU", per_channel=True),
    "dense_without_bias": without_bias,
    "dense_on_pixels": dense_on_pixels,
    "average_pool": lambda s, x: s.pool(x, "AVERAGE_POOL_2D", 2, 2),
    "padded_average_pool": lambda s, x: s.pool(x, "AVERAGE_POOL_2D", 3, 2, "SAME", "RELU"),
    "max_pool": lambda s, x: s.pool(x, "MAX_POOL_2D", 3, 2, "SAME"),
    "clamped_max_pool": lambda s, x: s.pool(x, "MAX_POOL_2D", 2, 1, activation="RELU_N1_TO_1"),
    "mean": reduced("MEAN", [1, 2], (1, 4)),
    "mean_of_channels": reduced("MEAN", [-1], (1, 6, 5, 1)),
    "sum": reduced("SUM", [2], (1, 6, 4)),
    "reduce_max": reduced("REDUCE_MAX", [1, 2], (1, 1, 1, 4)),
    "add": of_branches("ADD", "RELU"),
    "sub": of_branches("SUB"),
    "mul": of_branches("MUL"),
    "square": lambda s, x: binary(s, x, "MUL", x),
    "silu": lambda s, x: binary(s, x, "MUL", logistic(s, x)),
    "squeeze_excite": squeeze_excite,
    "add_constant": with_constant("ADD", (4,)),
    "constant_less_data": with_constant("SUB", (6, 5, 4), swap=True),
    "mul_constant": with_constant("MUL", (1, 1, 4)),
    "maximum": with_constant("MAXIMUM", ()),
    "prelu": with_constant("PRELU", (1, 1, 4)),
    "relu": unary("RELU"),
    "relu6": unary("RELU6"),
    "leaky_relu": unary("LEAKY_RELU", "LeakyReluOptions", Alpha=0.1),
    "logistic": logistic,
    "tanh": unary("TANH", grid=(1 / 128, 0)),
    "hard_swish": unary("HARD_SWISH"),
    "gelu": unary("GELU", "GeluOptions"),
    "softmax": lambda s, x: s.softmax(s.dense(x, 9), 0.7),
    "softmax_of_pixels": lambda s, x: s.softmax(x),
    "arg_max": lambda s, x: integers(s, "ARG_MAX", [x, 3], (1, 6, 5), "ArgMaxOptions", OutputType=2),
    "concatenation": concatenation,
    "padded_convolution": padded_convolution,
    "padded_channels": padded_channels,
    "padded_output": moved("PAD", (1, 7, 5, 4), [[0, 0], [1, 0], [0, 0], [0, 0]]),
    "padded_max_pool": partial(filled_border, lowest=True),
    "filled_border": partial(filled_border, lowest=False),
    "reflected": mirrored(0),
    "symmetric": mirrored(1),
    "computed_shape": computed_shape,
    "expand_dims": moved("EXPAND_DIMS", (1, 6, 1, 5, 4), 2),
    "transpose": moved("TRANSPOSE", (1, 4, 6, 5), [0, 3, 1, 2]),
    "tile": moved("TILE", (1, 6, 10, 4), [1, 1, 2, 1]),
    "gather": moved("GATHER", (1, 6, 5, 3), [3, 0, 1], options_type="GatherOptions", Axis=3),
    "reverse": moved("REVERSE_V2", MAP, [2]),
    "depth_to_space": moved(
        "DEPTH_TO_SPACE", (1, 12, 10, 1), options_type="DepthToSpaceOptions", BlockSize=2
    ),
    "slice": moved("SLICE", (1, 3, 4, 4), [0, 2, 1, 0], [1, 3, -1, -1]),
    "strided_slice": strided(
        (1, 3, 2), [0, 1, -1, 3], [0, 9, 0, 0], [1, 2, 1, -2], EndMask=9, ShrinkAxisMask=4
    ),
    "ellipsis": strided((1, 6, 5, 1, 2), [0, 0, 1], [0, 0, 3], [1, 1, 1], EllipsisMask=1, NewAxisMask=2),
    "split": lambda s, x: parts(s, x, "SPLIT", [-1, x], [(1, 6, 5, 2)] * 2, "SplitOptions", NumSplits=2),
    "split_v": lambda s, x: parts(
        s, x, "SPLIT_V", [x, [2, -1], 1], [(1, 2, 5, 4), (1, 4, 5, 4)], "SplitVOptions", NumSplits=2
    ),
    "unpack_and_pack": unpacked_and_packed,
    "nearest": resized("RESIZE_NEAREST_NEIGHBOR", 12, 15, HalfPixelCenters=True),
    "uneven_nearest": resized("RESIZE_NEAREST_NEIGHBOR", 9, 3, AlignCorners=True),
    "bilinear": resized("RESIZE_BILINEAR", 12, 20, HalfPixelCenters=True),
    "plain_bilinear": resized("RESIZE_BILINEAR", 12, 10),
    "cornered_bilinear": resized("RESIZE_BILINEAR", 11, 9, AlignCorners=True),
    "grouped_convolution": grouped,
    "fused_transposed_convolution": partial(
        transposed_convolution, kernel=4, stride=2, padding="SAME", activation="RELU"
    ),
    "matrix_product": matrix_product,
    "abs": unary("ABS"),
    "uneven_bilinear": resized("RESIZE_BILINEAR", 7, 15, HalfPixelCenters=True),
    "uneven_cornered_bilinear": resized("RESIZE_BILINEAR", 12, 10, AlignCorners=True),
}
