"""Seeded random graphs of everything that docs/reference/models.md lists."""

import numpy as np
from models import Model

from gatewright.frontend.exact import divisors

MODES = ["ROUND", "CEIL", "FLOOR", "UP", "DOWN", "HALF_UP", "HALF_DOWN"]


class RandomGraph(Model):
    def __init__(self, seed):
        random = np.random.default_rng([seed, 1])
        sides = random.integers(2, 9, 2) if random.random() < 0.8 else random.integers(4, 17, 1)
        self.channels_last = random.random() < 0.2
        shape = [int(random.choice([1, 2, 3, 4, 6])), *sides.tolist()]
        super().__init__(shape[1:] + shape[:1] if self.channels_last else shape, seed, samples=5)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def chance(self, probability):
        return self.random.random() < probability

    def build(self):
        x = self.quantised_input("x")
        rank = len(self.shape(x))
        if self.channels_last:
            x = self.node("Transpose", x, perm=[0, rank - 1, *range(1, rank - 1)])
        blocks = self.blocks()
        for _ in range(self.random.integers(1, 4)):
            x = self.pick(*blocks)(x)
        return self.pick(self.classifier, self.classifier, self.global_pool, self.layer, lambda x: x)(x)

    def blocks(self):
        common = [self.convolution] * 4 + [self.pool] * 2
        return [*common, self.residual, self.branches, self.upsample, self.shuffle]

    def quantised_input(self, name):
        result = self.quantised(name, self.pick(1, 2, 3, 4, 8), per_channel=False)
        if (reached := self.values[result]).min() >= 0 and reached.max() > 0:
            # The host refuses what lies far below an unsigned quantiser's range.
            np.maximum(self.values[name], -max(reached.max(), 1e-6), out=self.values[name])
        return result

    def quantised(self, x, bits=None, per_channel=True):
        bits = bits or self.pick(1, 2, 2, 3, 4, 4, 5, 6, 8, 8, 11)
        if bits == 1 and self.chance(0.7):
            return self.node("BipolarQuant", x, self.pick(1.0, 0.37))
        signed = bool(self.values[x].min() < 0) and self.chance(0.85)
        scale = max(np.abs(self.values[x]).max(), 1e-3) / 2 ** (bits - signed) * self.random.uniform(0.6, 1.2)
        if self.chance(0.4):
            scale = 2.0 ** np.round(np.log2(scale))
        if per_channel and bits < 7 and self.chance(0.15):
            along = [1, self.shape(x)[1]] + [1] * (len(self.shape(x)) - 2)
            scale = scale * (
                self.random.uniform(0.7, 1.3, along)
                if self.chance(0.5)
                else 2.0 ** self.random.integers(-1, 2, along)
            )
        zero = self.pick(0, 0, 0, 1, 2) if bits > 2 else 0
        mode = self.pick("ROUND", *MODES)
        return self.quant(x, bits, scale, zero, signed, bits > 1 and self.chance(0.3), mode)

    def activated(self, x, bits=None):
        size = max(float(np.abs(self.values[x]).max()), 1e-3)
        x = self.pick(
            lambda: x,
            lambda: self.node("Relu", x),
            lambda: self.node("Relu", x),
            lambda: self.node("Clip", x, self.pick(0.0, -size / 3), size / 2),
            lambda: self.node("LeakyRelu", x, alpha=self.pick(0.1, 0.25)),
            lambda: self.node(
                self.pick("Tanh", "Sigmoid", "Elu", "HardSigmoid", "Softplus"), self.node("Div", x, size / 2)
            ),
        )()
        return self.quantised(x, bits)

    def window(self, x, same=False, pool=False):
        given = dict(kernel_shape=[], strides=[], dilations=[], pads=[])
        after = []
        for side in self.shape(x)[2:]:
            kernel, dilation = self.pick(1, 2, 3, 3, min(side, 5)), self.pick(1, 1, 1, 2)
            if pool and (kernel - 1) * dilation >= side:
                kernel, dilation = min(kernel, side), 1
            reach = (kernel - 1) * dilation
            pads = self.random.integers(0, kernel if pool else 3, 2) * self.chance(0.6)
            if same or side + pads.sum() <= reach:
                pads = (reach // 2, reach - reach // 2)
            for key, value in zip(
                given, (kernel, 1 if same else self.pick(1, 1, 2, 3), dilation, pads[0]), strict=True
            ):
                given[key].append(int(value))
            after.append(int(pads[1]))
        given["pads"] += after
        return given

    def random_weights(self, shape, axis):
        return self.weights(
            shape, self.pick(1, 2, 2, 3, 4, 4, 5, 8, 13), self.chance(0.6), self.pick(None, axis)
        )

    def layer(self, x, outputs=None, same=False):
        channels, given = self.shape(x)[1], self.window(x, same)
        groups = self.pick(1, 1, *(g for g in divisors(channels) if not outputs or outputs % g == 0))
        outputs = outputs or groups * self.pick(1, 1, 2, 3, 4 if groups < 3 else 1)
        if any(given["pads"]) and self.chance(0.15):
            half = len(given["pads"]) // 2
            x = self.node("Pad", x, [0, 0, *given["pads"][:half], 0, 0, *given["pads"][half:]])
            given["pads"] = [0] * 2 * half
        weights = self.random_weights((outputs, channels // groups, *given["kernel_shape"]), 0)
        bias = [self.random.normal(0, 0.1, outputs)] * self.chance(0.4)
        x = self.node("Conv", x, weights, *bias, group=groups, **given)
        return self.batch_norm(x) if self.chance(0.5) else x

    def convolution(self, x):
        x = self.layer(x)
        if self.chance(0.15):
            x = self.node("MaxPool", x, **self.window(x, pool=True))
        return self.activated(x)

    def pool(self, x):
        given = self.window(x, pool=True)
        if self.chance(0.5):
            return self.node("MaxPool", x, **given)
        return self.quantised(self.node("AveragePool", x, count_include_pad=self.pick(0, 1), **given))

    def residual(self, x):
        branch = self.layer(
            self.activated(self.layer(x, same=True), self.pick(2, 4)), self.shape(x)[1], same=True
        )
        branch = self.quantised(branch) if self.chance(0.6) else branch
        return self.activated(self.node(self.pick("Add", "Add", "Sub"), branch, x), self.pick(2, 4, 6))

    def branches(self, x):
        parts = [self.activated(self.layer(x, same=True), self.pick(2, 3, 4)) for _ in range(self.pick(1, 2))]
        joined = self.node("Concat", *parts, x, axis=1)
        return self.quantised(joined, 4, per_channel=False) if self.chance(0.7) else joined

    def upsample(self, x):
        scales = [
            1.0,
            1.0,
            *(self.pick(1.0, 2.0, 2.0, 3.0) if side < 6 else 1.0 for side in self.shape(x)[2:]),
        ]
        return self.node("Resize", x, "", scales, mode="nearest")

    def shuffle(self, x):
        shape = list(self.shape(x))
        order = [0, *(self.random.permutation(len(shape) - 1) + 1).tolist()]
        return (
            self.node("Transpose", x, perm=order)
            if self.chance(0.5)
            else self.node("Reshape", x, [shape[i] for i in order])
        )

    def global_pool(self, x):
        x = self.node(self.pick("GlobalAveragePool", "GlobalMaxPool"), x)
        return self.classifier(self.quantised(x, per_channel=False))

    def classifier(self, x):
        x = self.node("Flatten", x)
        for last in [False] * self.pick(0, 1) + [True]:
            features, outputs = self.shape(x)[1], self.pick(2, 3, 4, 6)
            if self.chance(0.5):
                x = self.node("MatMul", x, self.random_weights((features, outputs), 1))
            else:
                weights = self.random_weights((outputs, features), 0)
                x = self.node("Gemm", x, weights, self.random.normal(0, 0.1, outputs), transB=1)
            x = x if last else self.activated(self.batch_norm(x) if self.chance(0.5) else x)
        return self.pick(
            lambda: x,
            lambda: self.node("Softmax", x),
            lambda: self.node("ArgMax", x, axis=1),
            lambda: self.node("TopK", x, [self.pick(1, 2)], outputs=2),
        )()


class ModernGraph(RandomGraph):
    """With curves, products, decoders' operators, slices, and several inputs and outputs."""

    def build(self):
        self.heads = []
        last = super().build()
        return list(dict.fromkeys([*self.heads, last]))

    def blocks(self):
        modern = [self.curve, self.curve, self.gate, self.transposed, self.bilinear, self.shuffle_channels]
        return [
            *modern,
            self.padded,
            self.reduced,
            self.crop,
            self.head,
            self.fuse,
            self.convolution,
            self.residual,
        ]

    def curve(self, x):
        x = self.layer(x)
        if self.chance(0.2):
            x = self.node("Add", x, self.quantised(x, 3))
        x = self.node("Div", x, max(float(np.abs(self.values[x]).max()), 1e-3) / 4)
        x = self.quantised(x, self.pick(3, 6, 8)) if self.chance(0.4) else x
        node = self.node

        def gelu():
            gate = node("Add", node("Erf", node("Div", x, np.sqrt(2))), 1.0)
            return node("Mul", node("Mul", x, gate), 0.5)

        y = self.pick(
            lambda: node("Mul", x, node("Sigmoid", x)),
            lambda: node("Div", x, node("Add", node("Exp", node("Neg", x)), 1.0)),
            lambda: node("Div", node("Mul", x, node("Clip", node("Add", x, 3.0), 0.0, 6.0)), 6.0),
            lambda: node(self.pick("HardSwish", "Mish", "Abs", "Sin"), x),
            lambda: node("Mul", x, node("Tanh", node("Softplus", x))),
            lambda: node("Where", node("Greater", x, 0.0), x, node("Mul", x, x)),
            lambda: node("LeakyRelu", x, alpha=-0.5),
            lambda: node("Pow", x, 2.0),
            gelu,
        )()
        if self.chance(0.15):
            return self.quantised(self.node("MaxPool", y, **self.window(y, pool=True)), 4, per_channel=False)
        return self.quantised(y, self.pick(2, 4, 5, 8))

    def gate(self, x):
        x, channels = self.quantised(x, self.pick(1, 3, 4, 8), per_channel=False), self.shape(x)[1]
        squeezed = self.pick(lambda: self.quantised(self.node("GlobalAveragePool", x), 4, False), lambda: x)()
        gate = self.activated(self.layer(squeezed, self.pick(1, channels), same=True), self.pick(2, 4, 8))
        return self.quantised(self.node("Mul", *self.pick((x, gate), (gate, x))))

    def transposed(self, x):
        channels, sides = self.shape(x)[1], self.shape(x)[2:]
        if max(sides) > 8 or min(sides) < 2:
            return x
        groups = self.pick(1, *divisors(channels))
        kernel, strides = (
            [self.pick(*choices) for _ in sides] for choices in ((1, 2, 2, 3, 4), (1, 2, 2, 3))
        )
        pads = [self.pick(0, (size - 1) // 2) for size in kernel]
        given = dict(strides=strides, pads=pads * 2, dilations=[self.pick(1, 1, 2) for _ in sides])
        given["output_padding"] = [self.pick(0, stride - 1) for stride in strides]
        weights = self.weights((channels, self.pick(1, 2), *kernel), self.pick(2, 4, 8))
        x = self.node("ConvTranspose", x, weights, group=groups, kernel_shape=kernel, **given)
        return self.activated(self.batch_norm(x) if self.chance(0.5) else x)

    def bilinear(self, x):
        shape = self.shape(x)
        sizes = [
            *shape[:2],
            *(self.pick(side, 2 * side, 2 * side, 7, 3) if side < 9 else 5 for side in shape[2:]),
        ]
        mode = self.pick("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")
        return self.quantised(
            self.node("Resize", x, "", "", sizes, mode="linear", coordinate_transformation_mode=mode)
        )

    def shuffle_channels(self, x):
        shape = list(self.shape(x))
        split = self.node("Reshape", x, [1, self.pick(*divisors(shape[1])), -1, *shape[2:]])
        return self.node(
            "Reshape", self.node("Transpose", split, perm=[0, 2, 1, *range(3, len(shape) + 1)]), shape
        )

    def padded(self, x):
        x, rank = self.quantised(x), len(self.shape(x))
        pads = [self.pick(0, 0, 1, 2) if index % rank else 0 for index in range(2 * rank)]
        if self.chance(0.5):
            pads[1] = pads[rank + 1] = 0
        x = self.node("Pad", x, pads)
        return self.convolution(self.quantised(x, 4) if self.chance(0.6) else x)

    def reduced(self, x):
        axis = int(self.random.integers(1, len(self.shape(x))))
        x = self.quantised(x, per_channel=False)
        return self.quantised(self.node(self.pick("ReduceMean", "ReduceMax", "ReduceSum"), x, [axis]))

    def crop(self, x):
        axes = list(range(1, len(self.shape(x))))
        starts = [int(self.random.integers(size)) // self.pick(1, 2, size) for size in self.shape(x)[1:]]
        ends = [
            max(start + 1, size - self.pick(0, 1, 2))
            for start, size in zip(starts, self.shape(x)[1:], strict=True)
        ]
        return self.node("Slice", x, starts, ends, axes, [self.pick(1, 1, 2) for _ in axes])

    def head(self, x):
        self.heads.append(self.pick(self.layer, self.classifier, lambda x: x)(x))
        return self.convolution(x)

    def fuse(self, x):
        other = self.quantised_input(self.input(self.shape(x)[1:], f"x{len(self.graph.inputs)}"))
        x = self.quantised(x, per_channel=False)
        joined = self.pick(
            lambda: self.node("Concat", x, other, axis=1), lambda: self.node("Add", x, other)
        )()
        return self.quantised(joined, 4, per_channel=False)
