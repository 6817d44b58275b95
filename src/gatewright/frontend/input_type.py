"""Gives a fixed-point type to an input that the model does not quantise, and measures what that loses."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from gatewright.errors import GatewrightError
from gatewright.fidelity import DEFAULT_MAX_LOSS, Loss, OutputKind, measure_loss
from gatewright.frontend.fixed_point import MAX_BITS, FixedPoint
from gatewright.frontend.graph import Graph

_WIDTHS = (16, MAX_BITS)
_MEASURED_SAMPLES = 1024


@dataclass(frozen=True)
class InputTyping:
    """What the user has said about such an input."""

    asked: FixedPoint | None = None
    max_loss: float = DEFAULT_MAX_LOSS
    output_kind: OutputKind | None = None

    def choose(
        self, graph: Graph, name: str, head: list[NodeProto], inputs: dict[str, NDArray] | None
    ) -> tuple[FixedPoint, Loss | None]:
        """The type of the input `name` after its `head`, and its loss on `inputs`. It is never a guess."""
        if inputs is None and self.asked is None:
            raise GatewrightError(
                f"The model does not quantise its input {name!r}, so its range is unknown. Give typical "
                "samples with --inputs, or its fixed-point type with --input-type, such as s8.4."
            )
        if inputs is None:
            assert self.asked
            return self.asked, None
        prepared = head[-1].output[0] if head else name
        values = np.stack([graph.run(head, {name: sample[None]})[prepared] for sample in inputs[name]])
        kinds = (
            [self.asked]
            if self.asked
            else [FixedPoint.holding(values.astype(float), bits) for bits in _WIDTHS]
        )
        rest, measured = [node for node in graph.nodes if node not in head], values[:_MEASURED_SAMPLES]

        last_operators = {made: node.op_type for node in graph.nodes for made in node.output}

        def outputs(tensors: NDArray) -> dict[str, NDArray]:
            results = []
            for number, tensor in enumerate(tensors):
                given = {other: samples[number][None] for other, samples in inputs.items()}
                computed = graph.run(rest, given | {prepared: tensor})
                results.append([computed[output] for output in graph.outputs])
            return dict(zip(graph.outputs, map(np.stack, zip(*results, strict=True)), strict=True))

        for kind in kinds:
            rounded = kind.rounded(measured)
            if np.array_equal(rounded, measured):
                return kind, None
            expected, found = outputs(measured), outputs(rounded)
            losses = (
                measure_loss(
                    expected[each], found[each], self.output_kind, last_operator=last_operators[each]
                )
                for each in graph.outputs
            )
            loss = max(losses, key=lambda each: each.percent)
            if loss.percent <= self.max_loss:
                break
        loss.require_within(
            self.max_loss,
            f"The input as {kind}, which serves its {_worst_elements(values, kind)} worst",
            "Give another --input-type"
            if self.asked
            else "Mend any outliers, or bring the features to one scale",
        )
        return kind, loss


def _worst_elements(values: NDArray, kind: FixedPoint) -> str:
    """Those whose typical error is largest beside their typical size, and the one that sets the range."""
    rows = values.reshape(len(values), -1).astype(float)
    errors = np.abs(kind.rounded(rows) - rows).mean(axis=0) / np.maximum(
        np.median(np.abs(rows), axis=0), 1e-30
    )
    sample, element = np.unravel_index(np.abs(rows).argmax(), rows.shape)
    worst = ", ".join(map(str, np.argsort(-errors, kind="stable")[:3]))
    largest = f"the largest value is {rows[sample, element]:g}, in element {element} of sample {sample}"
    return f"elements {worst} ({largest})"
