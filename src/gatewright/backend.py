"""What every back end offers, and the records that the stages of a build leave for each other."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, model_validator

from gatewright.design import Design
from gatewright.eda.verify import Timing
from gatewright.fidelity import Loss, OutputKind
from gatewright.records import Record
from gatewright.settings import DEFAULT_BITS, Quantising, Settings
from gatewright.table import Table
from gatewright.targets.devices import Resources

Outputs = NDArray | dict[str, NDArray]
"""A model's output for each sample, or several outputs by name."""


@dataclass(frozen=True)
class Build:
    """One model on its way to hardware. The stages work in `folder`."""

    folder: Path
    settings: Settings
    model: Path = Path()
    inputs: Path | None = None
    synthesise: bool = False
    route: bool = False
    must_fit: bool = True
    """False lets a baseline stand however large synthesis finds it."""
    hardware: Path | None = None
    """RTL to simulate in place of the build's own."""
    jobs: int = 1
    calibration: Path | None = None
    """Samples on which to quantise `model` first, as `quantising` says."""
    quantising: Quantising | None = None

    @property
    def network(self) -> Path:
        """The integer network, the host's share of the model, and what the check of both found."""
        return self.folder / "network"

    @property
    def rtl(self) -> Path:
        return self.folder / "rtl"

    @property
    def waveforms(self) -> Path | None:
        return self.folder / "waveforms" if self.settings.trace else None

    def folded(self) -> Folded:
        return Folded.load(self.folder / "folding.json")

    def design(self) -> Design:
        return Design.load(self.hardware or self.rtl)


class LayerRow(BaseModel):
    """One layer of a design. A back end may add figures of its own."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    name: str
    node: str | None = None
    """The model's node that it comes from."""
    kind: str
    cycles: int
    folding: dict[str, Any] | None = None
    lanes: int | None = None
    bits: int | None = None
    """Elements in a beat of its output stream, and bits in an element."""
    multipliers: int | None = None
    macs: int | None = None
    predicted: Resources | None = None
    lut: int | None = None
    ff: int | None = None
    dsp: int | None = None
    bram36: float | None = None


class Folded(Record):
    """folding.json: the design that a back end chose, and what it predicts of it."""

    back_end: str
    cycles_per_frame: int
    latency: float | None = None
    predicted: Resources | None = None
    batch: int | None = None
    """Frames that leave together, if weights stream from DRAM."""
    engine: dict[str, Any] | None = None
    details: dict[str, Any] = {}
    """The back end's own figures, which go on into metrics.json."""
    layers: list[LayerRow]

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return {"back_end": "engine" if stored.get("engine") else "dataflow"} | stored


class QuantisedLayer(BaseModel):
    """One layer of a float model once it is quantised. Figures are in percent."""

    model_config = ConfigDict(defer_build=True)

    node: str
    operator: str
    weight_bits: int | None = None
    input_bits: int
    weight_blame: float | None = None
    input_blame: float
    """The shares of the outputs' squared error that rounding its weights, and its inputs, cause."""
    error: float
    """Of its output, with all the layers before it rounded too: RMS over the standard deviation."""

    @property
    def blame(self) -> float:
        return (self.weight_blame or 0) + self.input_blame


class Quantisation(Record):
    """What quantising a float model has lost, in percent, and where."""

    loss: float
    kind: OutputKind
    kind_assumed: bool
    max_loss: float
    samples: int
    held_out: int
    """Of the samples that the loss was measured on, those that did not serve calibration."""
    notes: list[str] = []
    layers: list[QuantisedLayer]

    def summary(self) -> list[str]:
        unseen = f"{self.held_out:,} of them" if self.held_out else "too few for any to be"
        return [
            f"Once quantised, {Loss(self.kind, self.loss)} (the limit is {self.max_loss:g}%), on "
            f"{self.samples:,} samples, {unseen} held out of calibration.",
            *self.notes,
        ]

    def table(self, *further_notes: str) -> Table:
        rows = [
            {
                "layer": layer.node,
                "weight bits": layer.weight_bits,
                "input bits": layer.input_bits,
                "blame on weights, %": layer.weight_blame,
                "on inputs, %": layer.input_blame,
                "error so far, %": layer.error,
            }
            for layer in self.layers
        ]
        notes = self.summary()
        if any(layer.input_bits > DEFAULT_BITS for layer in self.layers):
            notes.append(
                f"Inputs of over {DEFAULT_BITS} bits need a dataflow design: the engine cannot run them."
            )
        return Table(rows, [*notes, *further_notes])


class BackEnd(Protocol):
    """A module that turns the integer network into a design. gatewright.compiler.choice lists them."""

    def fold(self, build: Build) -> Folded:
        """Choose the design that the settings ask for."""

    def stitch(self, build: Build, folded: Folded, rtl: Path) -> Design:
        """Write that design into `rtl`, with its host code and interface sheet."""

    def simulate(self, build: Build, samples: NDArray) -> tuple[Outputs, Timing]:
        """The RTL's outputs in the model's shape and scale, once they have matched the reference."""

    def predict(self, build: Build, samples: NDArray) -> Outputs:
        """The same outputs from the reference alone."""
