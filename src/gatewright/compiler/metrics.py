"""metrics.json: a build's figures, gathered from the records that its stages leave."""

from __future__ import annotations

from typing import Any

from pydantic import ConfigDict

from gatewright.backend import Build, LayerRow, Quantisation
from gatewright.board.record import routed_metrics
from gatewright.compiler.quantising import REPORT
from gatewright.eda.clock import nominal_clock_mhz
from gatewright.eda.synthesise import Synthesis
from gatewright.eda.verify import Timing
from gatewright.errors import GatewrightError
from gatewright.frontend.report import Agreement, LoweringReport
from gatewright.table import Table
from gatewright.targets.devices import Resources

_RESOURCES = {"lut": "LUT", "ff": "FF", "dsp": "DSP", "bram36": "bram36"}


class Metrics(Timing):
    """Figures that only synthesis or routing give are None without them."""

    model_config = ConfigDict(extra="allow")

    frames_per_second: float
    clock_mhz: int | float
    """Nominal, unless `routed_clock_mhz` is set."""
    routed_clock_mhz: float | None = None
    predicted_cycles_per_frame: int
    predicted_latency_cycles: int | None = None
    predicted: Resources | None = None
    lut: int | None = None
    ff: int | None = None
    dsp: int | None = None
    bram36: float | None = None
    device: str | None = None
    fits: bool | None = None
    logic_ns: float | None = None
    critical_path: str | None = None
    gops: float | None = None
    multiplier_busy: float | None = None
    layers: list[LayerRow]
    operation_cycles: dict[str, int] | None = None
    """On the engine, what each layer took in simulation."""
    samples_unlike_the_original: int | None = None
    """With stock FINN, the inputs on which its own graph differs from the model."""
    host: list[str] = []
    qonnx_executor: Agreement | None = None
    quantisation: Quantisation | None = None
    """For a float model, what quantising it has lost."""

    def table(self, *further_notes: str) -> Table:
        rows = [
            {"layer": layer.name, "cycles": (self.operation_cycles or {}).get(layer.name, layer.cycles)}
            | _resources(layer)
            | {"folding": _folding(layer)}
            for layer in self.layers
        ]
        rows.append({"layer": "total", "cycles": self.cycles_per_frame} | _resources(self))
        lost = self.quantisation.summary() if self.quantisation else []
        return Table(rows, [self._speed(), self._size(), self._checks(), *lost, *self.host, *further_notes])

    def _repr_html_(self) -> str:
        return self.table().html()

    def __str__(self) -> str:
        return str(self.table())

    def _speed(self) -> str:
        basis = "routed" if self.routed_clock_mhz else "nominal"
        return (
            f"{self.frames_per_second:,.1f} frames/s at a {basis} {self.clock_mhz:g} MHz; "
            f"latency {self.latency_cycles:,} cycles."
        )

    def _size(self) -> str:
        if self.logic_ns is None:
            return "Not synthesised: resources are predicted, and nothing has checked the fit or the clock."
        fit = "fits" if self.fits else "does not fit"
        return (
            f"Resources by Yosys; it {fit} {self.device}. The longest logic path is {self.logic_ns:.2f} ns."
        )

    def _checks(self) -> str:
        text = f"Bit-exact on {self.frames:,} inputs, with and without stalls."
        if (unlike := self.samples_unlike_the_original) is not None:
            verdict = f"differs from your model on {unlike:,} of them" if unlike else "agrees with your model"
            return f"{text} Its reference is FINN's own graph, which {verdict}."
        if (agreement := self.qonnx_executor) is None:
            return text
        if agreement.litert:
            return f"{text} Every layer equals LiteRT's reference kernels on {agreement.samples:,}."
        ties = f", but for near-ties on {agreement.samples_with_near_ties:,}" if agreement.near_ties else ""
        return (
            f"{text} The model agrees node by node on {agreement.samples:,}{ties}, "
            f"and in its own executor on {agreement.whole_file_samples}."
        )


def _resources(figures: LayerRow | Metrics) -> dict[str, Any]:
    used = figures if figures.lut is not None else figures.predicted
    return {heading: getattr(used, name, None) for name, heading in _RESOURCES.items()}


def _folding(layer: LayerRow) -> str:
    if layer.folding is None or layer.predicted is None:
        return layer.kind
    return " ".join(f"{key}={value}" for key, value in layer.folding.items())


def gather_metrics(build: Build) -> Metrics:
    """Fails if the design misses the frame rate that was asked for."""
    settings, folded, timing = build.settings, build.folded(), Timing.load(build.folder / "simulation.json")
    figures = (
        timing.model_dump() | folded.details | LoweringReport.load(build.network / "report.json").model_dump()
    )
    figures |= {"predicted_cycles_per_frame": folded.cycles_per_frame, "predicted": folded.predicted}
    if build.calibration:
        figures["quantisation"] = Quantisation.load(build.folder / REPORT)
    layers = [layer for layer in folded.layers if layer.kind != "port" or layer.predicted != Resources()]
    clock_mhz = settings.clock_mhz
    if build.synthesise:
        synthesis = Synthesis.load(build.folder / "synthesis.json")
        figures |= vars(synthesis.total) | synthesis.model_dump(
            include={"device", "logic_ns", "critical_path"}
        )
        figures["fits"] = synthesis.total.within(settings.budget)
        clock_mhz = nominal_clock_mhz(clock_mhz, synthesis.logic_ns)
        parts = {name: vars(used) for name, used in synthesis.parts.items()}
        layers = [layer.model_copy(update=parts.get(layer.name)) for layer in layers]
    figures |= {"clock_mhz": clock_mhz, "frames_per_second": clock_mhz * 1e6 / timing.cycles_per_frame}
    if build.route:
        figures |= routed_metrics(build.folder, timing.cycles_per_frame)
    metrics = Metrics(**figures, layers=layers)
    if multipliers := sum(layer.multipliers or 0 for layer in layers):
        macs = sum(layer.macs or 0 for layer in layers)
        metrics.gops = 2e-9 * macs * metrics.frames_per_second
        metrics.multiplier_busy = macs / (multipliers * timing.cycles_per_frame)
    if (rate := settings.frames_per_second) and metrics.frames_per_second < rate:
        raise GatewrightError(
            f"The design reaches {metrics.frames_per_second:,.1f} frames per second and not {rate:,g}: "
            f"it takes {metrics.cycles_per_frame:,} cycles at {metrics.clock_mhz:g} MHz. "
            f"Ask for {rate * rate / metrics.frames_per_second:.6g} to leave room for that, or for fewer."
        )
    return metrics
