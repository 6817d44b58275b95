"""Finds the narrowest widths that keep the loss within its limit, or says which layers are to blame."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from gatewright.backend import Quantisation, QuantisedLayer
from gatewright.errors import GatewrightError
from gatewright.fidelity import Loss, OutputKind, measure_loss
from gatewright.frontend.lower import lower
from gatewright.quantise import outliers
from gatewright.quantise.blame import Blame
from gatewright.quantise.calibration import Calibration
from gatewright.quantise.execute import outputs_of
from gatewright.quantise.factoring import factored, is_gated
from gatewright.quantise.observation import not_finite, observe
from gatewright.quantise.placement import Placement
from gatewright.quantise.rounding import Rounding
from gatewright.quantise.widths import Part, Widths, asked_widths, layer_nodes, name_of, widened
from gatewright.settings import Quantising

_MOST_ROUNDS = 16
_AIM = 0.9
"""Of the limit, as the effect of widening is only estimated."""
_LEAST_SHARE, _MOST_SHARE = 1 / 64, 0.6
"""Of the squared error, that one round of widening means to leave."""
_NEGLIGIBLE, _LEAST_PROGRESS = 0.1, 0.03
"""Widening ends when the parts that may widen cause so little of the error, and a round gains so little."""
_MOST_TABLE_BITS = 10
_DRAFT_BITS = 2
_BLAMED = 3


def require_supported(placement: Placement, calibration: Calibration) -> None:
    """Lowers a draft of few levels from one sample, to list at once every node that has no hardware."""
    one = replace(
        calibration, inputs={name: values[:1] for name, values in calibration.inputs.items()}, fitted=1
    )
    parts: list[Part] = [*placement.sites, *placement.layers.values()]
    draft = Rounding(
        placement, observe(placement, one), one, dict.fromkeys(parts, _DRAFT_BITS), Quantising(), draft=True
    )
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(draft.model(), path := Path(scratch, "draft.onnx"))
        lower(path)


class Search:
    def __init__(
        self,
        placement: Placement,
        calibration: Calibration,
        asked: Quantising,
        max_loss: float,
        kind: OutputKind | None,
    ) -> None:
        self._placement, self._calibration, self._asked = placement, calibration, asked
        self._max_loss, self._kind = max_loss, kind
        asked_widths(placement, asked)  # refuses an unknown name before the long work
        self._expected = outputs_of(placement.graph, calibration.inputs)
        for name, values in self._expected.items():
            if not np.isfinite(values).all():
                raise not_finite(name)

    def run(self, name: str) -> tuple[Rounding, Quantisation]:
        """`name` is the model's, for messages."""
        failures = []
        for limits in self._clippings():
            placement = (
                Placement(outliers.clipping(self._placement.graph, limits)) if limits else self._placement
            )
            rounding, loss, report = self._widen(placement)
            report.notes += outliers.describe(limits)
            if loss.percent <= self._max_loss:
                return rounding, report
            failures.append((loss, report))
        raise self._failure(name, *min(failures, key=lambda failure: failure[0].percent))

    def _clippings(self) -> Iterator[outliers.Limits]:
        """The tightest limits for outliers that cost the float model little, then others that might do."""
        costly = []
        for reach in outliers.REACHES:
            limits = outliers.outlier_limits(self._calibration, reach)
            if not limits:
                break
            clipped = outputs_of(outliers.clipping(self._placement.graph, limits), self._calibration.inputs)
            cost = self._loss(clipped, slice(None)).percent
            if cost <= self._max_loss / 2:
                yield limits
                break
            if cost <= self._max_loss:
                costly.append(limits)
        yield {}
        yield from costly[:1]

    def _widen(self, placement: Placement) -> tuple[Rounding, Loss, Quantisation]:
        calibration, observed = self._calibration, None
        bits, _ = asked_widths(placement, self._asked)
        worst, known, last_loss = None, dict[tuple, float](), np.inf
        for rounds in itertools.count(1):
            placement, bits = self._without_long_tables(placement, bits)
            if placement is not observed:
                observed, observation = placement, observe(placement, calibration)
            rounding = Rounding(placement, observation, calibration, bits, self._asked)
            loss = self._loss(rounding.outputs, calibration.measured)
            worst = self._worst_first(rounding.outputs) if worst is None else worst
            blame = Blame(placement, calibration, worst, known)
            errors = blame.errors(rounding)
            _, widest = asked_widths(placement, self._asked)
            curable = sum(error for part, error in errors.items() if bits[part] < widest[part])
            has_stalled = loss.percent > (1 - _LEAST_PROGRESS) * last_loss
            is_futile = not curable or (has_stalled and curable < _NEGLIGIBLE * sum(errors.values()))
            if loss.percent <= self._max_loss or is_futile or rounds == _MOST_ROUNDS:
                break
            share = float(np.clip((_AIM * self._max_loss / loss.percent) ** 2, _LEAST_SHARE, _MOST_SHARE))
            bits, last_loss = widened(bits, widest, errors, share), loss.percent
        return rounding, loss, self._report(placement, rounding, loss, errors, blame.drift(rounding))

    def _without_long_tables(self, placement: Placement, bits: Widths) -> tuple[Placement, Widths]:
        """Factors the functions that have outgrown a table. Their quantisers start again from few bits."""
        wide = (site for site in placement.sites if bits[site] > _MOST_TABLE_BITS)
        functions = [
            each for site in wide for each in (site.addresses, site.follows) if each and is_gated(each)
        ]
        if not functions:
            return placement, bits
        again = [site for site in placement.sites if site.follows in functions]
        kept = {name_of(part): width for part, width in bits.items() if part not in again}
        placement = factored(placement, functions)
        first, _ = asked_widths(placement, self._asked)
        return placement, {part: kept.get(name_of(part), width) for part, width in first.items()}

    def _loss(self, outputs: dict[str, NDArray], samples: slice) -> Loss:
        """That of the output that loses most."""
        losses = []
        for name, expected in self._expected.items():
            last = self._placement.last_operator(name).op_type
            expected, found = (
                self._placement.channels_first(name, values[samples]) for values in (expected, outputs[name])
            )
            losses.append(measure_loss(expected, found, self._kind, last_operator=last))
        return max(losses, key=lambda loss: loss.percent)

    def _worst_first(self, outputs: dict[str, NDArray]) -> NDArray:
        errors = [
            np.square(np.subtract(outputs[name], expected, dtype=float))
            .reshape(len(expected), -1)
            .mean(axis=1)
            / (expected.var(dtype=float) or 1)
            for name, expected in self._expected.items()
        ]
        return np.argsort(-np.sum(errors, axis=0), kind="stable")

    def _report(
        self,
        placement: Placement,
        rounding: Rounding,
        loss: Loss,
        errors: dict[Part, float],
        drift: dict[str, float],
    ) -> Quantisation:
        total, rows = sum(errors.values()) or 1, []
        for node in layer_nodes(placement):
            layer = placement.layers.get(node.output[0])
            sites = [site for site in placement.sites if node in site.readers]
            rows.append(
                QuantisedLayer(
                    node=node.name,
                    operator=node.op_type,
                    weight_bits=rounding.bits[layer] if layer else None,
                    input_bits=max(rounding.bits[site] for site in sites),
                    weight_blame=100 * errors[layer] / total if layer else None,
                    input_blame=100 * sum(errors[site] / len(site.readers) for site in sites) / total,
                    error=drift[node.output[0]],
                )
            )
        count, fitted = len(self._calibration), self._calibration.fitted
        measured = count - self._calibration.measured.start
        return Quantisation(
            loss=loss.percent, kind=loss.kind, kind_assumed=loss.assumed, max_loss=self._max_loss,
            samples=measured, held_out=count - fitted, layers=rows,
        )  # fmt: skip

    def _failure(self, name: str, loss: Loss, report: Quantisation) -> GatewrightError:
        worst = sorted(report.layers, key=lambda layer: -layer.blame)[:_BLAMED]
        blamed = ", ".join(f"{layer.node!r} ({layer.blame:.0f}%)" for layer in worst if layer.blame >= 1)
        asked = self._asked
        remedies = ["Give more typical samples"]
        if (
            asked.weight_bits
            or asked.activation_bits
            or asked.input_bits
            or asked.max_bits
            or asked.layer_bits
        ):
            remedies = ["Allow more bits where the hardware takes them (--max-bits, --layer-bits)"]
        if loss.assumed:
            remedies.append("say what the outputs are with --output-kind")
        cause = f"Quantising {name} loses too much" + (
            f", with the most error from {blamed}" if blamed else ""
        )
        return loss.refusal(self._max_loss, cause, ", ".join(remedies))
