"""LiteRT's reference kernels, which define what a TFLite model computes.

They end the whole process on some damaged files and some inputs, so they run in a child.
"""

from __future__ import annotations

import faulthandler
import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

from gatewright.frontend.tflite.model import Model, Operator, Tensor
from gatewright.frontend.tflite.writer import serialise

MAX_ELEMENTS = 2**28
"""Of all computed tensors, for the file's whole batch, as LiteRT holds them at once."""


class LiteRtError(Exception):
    """LiteRT cannot load or run a model."""


def run(content: bytes, samples: list[list[NDArray]], wanted: list[int]) -> list[list[NDArray]]:
    """The tensors numbered `wanted`, for each sample's inputs."""
    try:
        if multiprocessing.current_process().daemon:  # which may have no children
            return _run(content, samples, wanted)
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), faulthandler.disable) as child:
            return child.submit(_run, content, samples, wanted).result()
    except BrokenProcessPool:
        raise LiteRtError("it crashes") from None
    except (RuntimeError, ValueError, MemoryError) as error:
        raise LiteRtError(" ".join(str(error).split())[:300].rstrip(".")) from None


def _run(content: bytes, samples: list[list[NDArray]], wanted: list[int]) -> list[list[NDArray]]:
    with warnings.catch_warnings(action="ignore"):
        interpreter = Interpreter(
            model_content=content,
            experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
            experimental_preserve_all_tensors=True,
        )
    interpreter.allocate_tensors()
    # The shapes that operators work out may be far larger than those in the file.
    elements = sum(each["shape"].prod(dtype=float) for each in interpreter.get_tensor_details())
    if elements > MAX_ELEMENTS + len(content):
        raise ValueError(f"its tensors grow to over {MAX_ELEMENTS:,} elements")
    inputs, results = interpreter.get_input_details(), []
    for sample in samples:
        for details, values in zip(inputs, sample, strict=True):
            interpreter.set_tensor(details["index"], values)
        interpreter.invoke()
        results.append([interpreter.get_tensor(index) for index in wanted])
    return results


def tabulate(operator: Operator, operands: dict[Tensor, NDArray]) -> NDArray:
    """The output of an elementwise operator, with arrays that broadcast in place of all its operands."""
    arrays = np.broadcast_arrays(*operands.values())
    twins = {each: replace(each, shape=arrays[0].shape, data=None) for each in (*operands, operator.output)}
    result = twins[operator.output]
    alone = replace(operator, inputs=[twins[each] for each in operator.operands], outputs=[result])
    model = Model([alone], [twins[each] for each in operands], [result])
    sample = [array.astype(each.dtype) for each, array in zip(operands, arrays, strict=True)]
    ((table,),) = run(serialise(model), [sample], [model.tensors().index(result)])
    return table
