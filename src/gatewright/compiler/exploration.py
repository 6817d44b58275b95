"""What a model would cost at each speed, from the cost model alone."""

from __future__ import annotations

import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gatewright.backend import Build
from gatewright.compiler import choice, quantising
from gatewright.compiler.given import PathLike, as_files, existing
from gatewright.compiler.lowering import lower_model
from gatewright.dataflow.explore import explore as explore_foldings
from gatewright.dataflow.schedule import latency_cycles
from gatewright.errors import GatewrightError
from gatewright.settings import Settings
from gatewright.table import Table


@dataclass(frozen=True)
class Point:
    frames_per_second: float
    cycles_per_frame: int
    latency_cycles: int
    lut: int
    ff: int
    dsp: int
    bram36: float


@dataclass(frozen=True, repr=False)
class Exploration:
    designs: list[Point]
    """The best that fits by `optimise`, then the smallest at each of several lower speeds."""
    settings: Settings

    def table(self) -> Table:
        note = f"Predicted for {self.settings.part.name} at {self.settings.clock_mhz:g} MHz, not synthesised."
        return Table([asdict(design) for design in self.designs], [note])

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table().html()


def explore(
    model: Any,
    *,
    inputs: Any = None,
    calibration: Any = None,
    config: PathLike | None = None,
    **settings: Any,
) -> Exploration:
    """Frames per second against resources, for dataflow designs. It takes what `build` takes."""
    settings, asked = quantising.split_keywords(settings, calibration is not None)
    chosen = Settings.gathered(existing(config) if config else None, settings)
    if "dataflow" not in choice.candidates(chosen):
        raise GatewrightError(
            "`explore` predicts only Gatewright's dataflow designs. Leave out the other back end."
        )
    with tempfile.TemporaryDirectory() as scratch:
        blank = Build(Path(scratch), chosen, quantising=asked)
        with as_files(blank, model, inputs, calibration, Path(scratch)) as request:
            if request.calibration:
                quantising.quantise(request)
            if quantising.reads_samples(request):
                quantising.gather_samples(request)
            network = lower_model(quantising.prepared(request)).network
    designs = [
        Point(
            chosen.clock_mhz * 1e6 / plan.period,
            plan.period,
            latency_cycles(plan),
            **vars(plan.cost.rounded()),
        )
        for plan in explore_foldings(network, chosen)
    ]
    return Exploration(designs, chosen)
