"""From a float model and calibration samples to a QONNX model that stays within a limit on its loss."""

from __future__ import annotations

import math
import os
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from numpy.typing import NDArray

from gatewright.backend import Quantisation
from gatewright.errors import GatewrightError
from gatewright.fidelity import DEFAULT_MAX_LOSS, OutputKind
from gatewright.frontend.graph import Graph
from gatewright.outputs import writing_file
from gatewright.quantise.calibration import Calibration, read_samples
from gatewright.quantise.execute import outputs_of
from gatewright.quantise.models import FloatModel
from gatewright.quantise.placement import Placement
from gatewright.quantise.search import Search, require_supported
from gatewright.settings import Quantising, Settings


@dataclass(frozen=True, repr=False)
class Quantised:
    """The QONNX `model`, and what it loses. It shows as a table of the error by layer."""

    model: onnx.ModelProto
    report: Quantisation
    input_shapes: dict[str, tuple[int, ...]]
    """Of one sample."""
    _float: Graph
    _rounded: Graph

    def predict(self, samples: Any, rounded: bool = True) -> NDArray | dict[str, NDArray]:
        """The quantised model's outputs, or else the float model's, for samples like the calibration's."""
        graph = self._rounded if rounded else self._float
        given = read_samples(samples, self.input_shapes, in_full=True)
        outputs = {
            name: values[:, 0] if values.ndim > 1 and values.shape[1] == 1 else values
            for name, values in outputs_of(graph, graph.model_inputs(given)).items()
        }
        return outputs if len(outputs) > 1 else outputs.popitem()[1]

    def __repr__(self) -> str:
        return str(self.report.table())

    def _repr_html_(self) -> str:
        return self.report.table().html()


def quantise(
    model: Any,
    calibration: Any,
    out: str | Path | None = None,
    *,
    weights: str | Path | None = None,
    max_loss: float = DEFAULT_MAX_LOSS,
    output_kind: OutputKind | None = None,
    logits: bool = False,
    **settings: Any,
) -> Quantised:
    """Quantise a float model for `gatewright.build`, and write it to `out` if that is given.

    `model` is a file, an ONNX model, a PyTorch module, or a "module:function" with its `weights`.
    `calibration` is typical inputs, never test data: arrays or tensors, their file, or a folder of images.
    `logits` removes a softmax from the model's end. The `settings` are those of `Quantising`.
    """
    asked = Quantising.checked(settings)
    limit = Settings.checked({"max_loss": max_loss, "output_kind": output_kind})
    for source in (model, calibration, weights):
        if out and isinstance(source, str | os.PathLike) and Path(source).resolve() == Path(out).resolve():
            raise GatewrightError(f"Writing {out} would overwrite an input. Choose another name.")
    with writing_file(Path(out)) if out else nullcontext() as scratch:
        source = FloatModel(model, weights)
        samples = source.read_samples(calibration, asked)
        graph = source.graph(samples, asked)
        had_softmax = logits and _drop_softmax(graph)
        kind = limit.output_kind or ("labels" if had_softmax else None)
        placement = Placement(graph)
        largest = max(map(math.prod, placement.shapes.values()))
        chosen = Calibration.of(samples, graph, largest)
        require_supported(placement, chosen)
        rounding, report = Search(placement, chosen, asked, limit.max_loss, kind).run(source.name)
        shapes = {name: values.shape[1:] for name, values in samples.items()}
        result = Quantised(rounding.model(), report, shapes, graph, rounding.graph)
        if scratch:
            scratch.write_bytes(result.model.SerializeToString())
    return result


def _drop_softmax(graph: Graph) -> bool:
    last = graph.nodes[-1]
    if last.op_type != "Softmax":
        return False
    graph.outputs[graph.outputs.index(last.output[0])] = graph.nodes.pop().input[0]
    return True
