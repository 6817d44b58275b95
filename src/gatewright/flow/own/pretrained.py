"""An experiment's float model, quantised without training and scored like a trained one."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from gatewright.data.samples import Samples
from gatewright.errors import GatewrightError
from gatewright.fidelity import measure_loss
from gatewright.files import atomic_path
from gatewright.quantise.calibration import model_inputs
from gatewright.quantise.execute import predict
from gatewright.quantise.post_training import quantise
from gatewright.training.record import Record


def quantise_and_score(
    samples: Samples, pretrained: Mapping[str, Any], bits: list[int], folder: Path, max_loss: float = 100
) -> None:
    """Calibrate on the training samples. Write model.onnx, test_inputs.npy and a record for each model."""
    # The tables' loss takes the softmax itself.
    options: dict[str, Any] = {"weight_bits": bits[0], "activation_bits": bits[1], "logits": True}
    result = quantise(
        calibration=samples.part("train").inputs, out=folder / "model.onnx", **pretrained, **options
    )
    loss = measure_loss(
        predict(result.float_model, result.inputs), predict(result.model, result.inputs), "labels"
    )
    loss.require_within(max_loss, f"Quantising {pretrained['model']}", "Raise `bits`")
    if not samples.are_pixels:
        _clip_input(folder / "model.onnx")
    normalisation = {key: pretrained[key] for key in ("mean", "std") if key in pretrained}
    inputs = model_inputs(samples.part("test").inputs, result.inputs.shape[1:], **normalisation)
    with atomic_path(folder / "test_inputs.npy") as scratch:
        np.save(scratch, inputs)
    for name, model, its_bits in (("float32", result.float_model, []), ("quantised", result.model, bits)):
        start = time.process_time()
        scores = predict(model, inputs)
        seconds = time.process_time() - start
        if scores.shape[1] != len(samples.classes):
            raise GatewrightError(
                f"{pretrained['model']} gives {scores.shape[1]} outputs, but {samples.name} has "
                f"{len(samples.classes)} classes. The model must give one score per class."
            )
        Record(0, its_bits, "cpu", [], {name: scores.tolist()}, {name: seconds}).save(folder / f"{name}.json")


def write_quantised(
    samples: Path,
    pretrained: dict[str, Any],
    weight_bits: int,
    activation_bits: int,
    model: Path,
    max_loss: float,
) -> None:
    quantise_and_score(
        Samples.load(samples), pretrained, [weight_bits, activation_bits], model.parent, max_loss
    )


def _clip_input(path: Path) -> None:
    """The host refuses values far beyond the input's quantiser, as an outlier among the test samples is.

    This clips them just beyond its range, which changes none of the model's outputs.
    """
    model = onnx.load(path)
    graph, tensor = model.graph, model.graph.input[0].name
    constants = {each.name: each for each in graph.initializer}
    while (quantiser := next(node for node in graph.node if tensor in node.input)).op_type != "Quant":
        tensor = quantiser.output[0]
    scale, _, bits = (numpy_helper.to_array(constants[name]) for name in quantiser.input[1:])
    reach = (scale * 2**bits).astype(np.float32)
    for operator, bound in (("Max", -reach), ("Min", reach)):
        name = f"{tensor}/{operator}"
        graph.initializer.append(numpy_helper.from_array(np.asarray(bound), f"{name}/bound"))
        clip = helper.make_node(operator, [quantiser.input[0], f"{name}/bound"], [name], name)
        quantiser.input[0] = name
        graph.node.insert(list(graph.node).index(quantiser), clip)
    with atomic_path(path) as scratch:
        onnx.save(model, scratch)
