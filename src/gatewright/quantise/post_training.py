"""From a float model and calibration samples to a QONNX file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.quantise.calibration import model_inputs, read_calibration, spread
from gatewright.quantise.execute import predict
from gatewright.quantise.graph import quantise_graph
from gatewright.quantise.models import export_torch, load_onnx, sample_shape, simplify

BITS = range(2, 17)


@dataclass(frozen=True)
class Quantised:
    """The two models, and the calibration samples as both take them."""

    float_model: onnx.ModelProto
    model: onnx.ModelProto
    inputs: NDArray[np.float32]

    def fidelity(self) -> tuple[float, float]:
        """On the calibration samples: the share with the same top output, and the relative RMS error."""
        wanted, given = predict(self.float_model, self.inputs), predict(self.model, self.inputs)
        agreement = np.mean(wanted.argmax(axis=1) == given.argmax(axis=1))
        return float(agreement), float(np.linalg.norm(given - wanted) / (np.linalg.norm(wanted) or 1))


def quantise(
    model: str | Path,
    calibration: str | Path | NDArray[Any],
    out: str | Path,
    *,
    weights: str | Path | None = None,
    input_shape: Sequence[int] | None = None,
    weight_bits: int = 8,
    activation_bits: int = 8,
    input_bits: int = 8,
    mean: Sequence[float] = (0,),
    std: Sequence[float] = (1,),
    logits: bool = False,
) -> Quantised:
    """Write `out`, a QONNX model for `gatewright build`.

    `model` is an ONNX file, or with `weights` a "module:function" that returns a PyTorch module.
    `calibration` is typical inputs, never test data: an array, an .npy or .npz file, or a folder of images.
    uint8 values are pixels over 255, and the model is given (value - mean) / std, per channel.
    `logits` removes a softmax from the model's end.
    """
    widths = {"weight_bits": weight_bits, "activation_bits": activation_bits, "input_bits": input_bits}
    for name, bits in widths.items():
        if bits not in BITS:
            raise GatewrightError(
                f"`{name}` is {bits}, but quantising after training takes {BITS[0]} to {BITS[-1]} bits."
            )
    for source in (model, calibration, weights):
        if isinstance(source, str | Path) and Path(source).resolve() == Path(out).resolve():
            raise GatewrightError(f"Writing {out} would overwrite an input. Choose another name.")
    if weights is None and ":" in str(model) and not Path(model).exists():
        raise GatewrightError(f"`{model}` is not a file. If it is a module:function, give its weights too.")
    loaded = load_onnx(Path(model)) if weights is None else None
    shape = input_shape or (sample_shape(loaded) if loaded else ())
    if isinstance(calibration, np.ndarray):
        samples = calibration[spread(len(calibration))]
    else:
        samples = read_calibration(Path(calibration), shape)
    inputs = model_inputs(samples, shape, mean, std)
    loaded = loaded or export_torch(str(model), Path(weights or ""), inputs.shape[1:])
    float_model = simplify(loaded, inputs.shape[1:])
    if logits and float_model.graph.node[-1].op_type == "Softmax":
        float_model.graph.output[0].name = float_model.graph.node.pop().input[0]
    quantised = quantise_graph(float_model, inputs, **widths)
    with atomic_path(out) as scratch:
        scratch.write_bytes(quantised.SerializeToString())
    return Quantised(float_model, quantised, inputs)
