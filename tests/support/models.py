"""Builds QONNX models node by node, keeping each tensor's values so that quantisers get useful scales."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from gatewright.frontend.graph import QONNX_DOMAIN, Graph, Input
from gatewright.runtime.samples import save_arrays

OPSET = 19


class Model:
    def __init__(self, shape, seed=0, samples=4):
        self.random = np.random.default_rng(seed)
        self.graph = Graph([], {}, {}, [], OPSET, 2)
        self.values, self._count = {}, samples
        self.samples = self.values[self.input(shape, "x")][:, 0]

    def input(self, shape, name):
        self.graph.inputs[name] = Input((1, *shape), np.dtype(np.float32))
        self.values[name] = self.random.normal(0, 1, (self._count, 1, *shape)).astype(np.float32)
        return name

    def inputs(self):
        return {name: self.values[name][:, 0] for name in self.graph.inputs}

    def shape(self, tensor):
        return self.values[tensor].shape[1:]

    def constant(self, value):
        array = np.asarray(value)
        name = f"c{len(self.graph.constants)}"
        self.graph.constants[name] = array.astype(np.float32) if array.dtype.kind == "f" else array
        return name

    def node(self, op, *inputs, outputs=1, **attributes):
        """Returns the last output. Inputs that are not names become constants."""
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        number = len(self.graph.nodes)
        results = [f"t{number}_{i}" for i in range(outputs)]
        domain = QONNX_DOMAIN if op in ("Quant", "BipolarQuant", "Trunc") else ""
        node = helper.make_node(op, names, results, f"{op}_{number}", domain=domain, **attributes)
        self.graph.nodes.append(node)
        rows = [
            self.graph.run_node(
                node, self.graph.constants | {n: self.values[n][i] for n in names if n in self.values}
            )
            for i in range(len(self.samples))
        ]
        self.values |= {
            name: np.stack(column) for name, column in zip(results, zip(*rows, strict=True), strict=True)
        }
        return results[-1]

    def quant(self, tensor, bits, scale=None, zero=0.0, signed=True, narrow=False, mode="ROUND"):
        if scale is None:
            scale = max(np.abs(self.values[tensor]).max(), 1e-3) / 2 ** (bits - signed)
        attributes = dict(signed=int(signed), narrow=int(narrow), rounding_mode=mode)
        return self.node("Quant", tensor, np.float32(scale), np.float32(zero), float(bits), **attributes)

    def weights(self, shape, bits=4, narrow=True, axis=None):
        """Random quantised weights, with a scale for each index along `axis`."""
        along = [size if i == axis else 1 for i, size in enumerate(shape)]
        scale = self.random.uniform(0.5, 1, along) / 2**bits
        raw = self.constant(self.random.uniform(-0.5, 0.5, shape))
        return (
            self.node("BipolarQuant", raw, scale)
            if bits == 1
            else self.quant(raw, bits, scale, narrow=narrow)
        )

    def conv(self, tensor, outputs, kernel, bits=4, **attributes):
        weights = self.weights((outputs, self.shape(tensor)[1] // attributes.get("group", 1), *kernel), bits)
        return self.node("Conv", tensor, weights, kernel_shape=kernel, **attributes)

    def dense(self, tensor, outputs, bits=4):
        flat = self.node("Flatten", tensor)
        return self.node("MatMul", flat, self.weights((self.shape(flat)[1], outputs), bits))

    def batch_norm(self, tensor):
        """With gains of either sign."""
        values = np.moveaxis(self.values[tensor], 2, 0).reshape(self.shape(tensor)[1], -1)
        gain, shift = self.random.normal(0, 1, (2, len(values)))
        return self.node(
            "BatchNormalization", tensor, gain, shift / 2, values.mean(axis=1), values.var(axis=1) + 0.01
        )

    def relu(self, tensor, bits=4):
        return self.quant(self.node("Relu", tensor), bits, signed=False)

    def save(self, output, folder, name="model"):
        """Writes the model with one output or a list, and its sample inputs, and returns their paths."""

        def typed(tensor):
            kind = helper.np_dtype_to_tensor_dtype(self.values[tensor].dtype)
            return helper.make_tensor_value_info(tensor, kind, self.shape(tensor))

        graph = helper.make_graph(
            self.graph.nodes,
            name,
            list(map(typed, self.graph.inputs)),
            list(map(typed, [output] if isinstance(output, str) else output)),
            [numpy_helper.from_array(value, key) for key, value in self.graph.constants.items()],
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(QONNX_DOMAIN, 2)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), folder / f"{name}.onnx")
        if len(self.graph.inputs) > 1:
            save_arrays(folder / f"{name}.npz", self.inputs())
            return folder / f"{name}.onnx", folder / f"{name}.npz"
        np.save(folder / f"{name}.npy", self.samples)
        return folder / f"{name}.onnx", folder / f"{name}.npy"


def small_convnet(seed=0, bits=4):
    model = Model((2, 6, 6), seed)
    x = model.conv(
        model.quant("x", 4, 0.25), 4, [3, 3], bits, pads=[1] * 4, strides=[1, 1], dilations=[1, 1], group=1
    )
    x = model.node(
        "MaxPool", model.relu(model.batch_norm(x), bits), kernel_shape=[2, 2], strides=[2, 2], pads=[0] * 4
    )
    return model, model.dense(x, 3, bits)
