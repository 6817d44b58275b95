"""Lowers int8 files as a build does, and runs TFLite files as their users do."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from gatewright.backend import Build
from gatewright.compiler.lowering import write_network
from gatewright.runtime.reference import Reference
from gatewright.runtime.samples import save_arrays
from gatewright.settings import Settings


def reference_of(path, samples=None, **settings):
    """`samples`, by input name, are those that the build's own check runs."""
    inputs = None
    if samples:
        save_arrays(inputs := path.with_suffix(".npz"), samples)
    build = Build(path.parent / f"{path.stem}_build", Settings(**settings), path, inputs)
    write_network(build)
    return Reference.load(build.network, build.settings)


def predicted(reference, samples):
    """The outputs in the model's order."""
    outputs = reference.predict(reference.samples(samples))
    return list(outputs.values()) if isinstance(outputs, dict) else [outputs]


def interpreter_of(path):
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    return interpreter


def random_inputs(path, count=16):
    """Of the file's own types, by name."""
    random, samples = np.random.default_rng(1), {}
    for given in interpreter_of(path).get_input_details():
        shape, dtype = (count, *given["shape"][1:]), given["dtype"]
        if dtype == np.float32:
            samples[given["name"]] = random.normal(0, 1.5, shape).astype(dtype)
        else:
            samples[given["name"]] = random.integers(256, size=shape).astype(dtype)
    return samples


def litert_outputs(path, samples):
    interpreter, rows = interpreter_of(path), []
    for row in range(len(next(iter(samples.values())))):
        for given in interpreter.get_input_details():
            interpreter.set_tensor(
                given["index"], np.broadcast_to(samples[given["name"]][row], given["shape"]).copy()
            )
        interpreter.invoke()
        rows.append([interpreter.get_tensor(each["index"])[0] for each in interpreter.get_output_details()])
    return [np.stack(output) for output in zip(*rows, strict=True)]
