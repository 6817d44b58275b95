"""The stages of a build. The Python API, the command line and the Snakemake rules all run these.

Each reads and writes files in the build's folder, and imports what it needs only when it runs.
"""

from __future__ import annotations

import logging
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gatewright.backend import Build, Folded
from gatewright.compiler import choice, quantising
from gatewright.compiler.metrics import gather_metrics
from gatewright.design import Design
from gatewright.eda.clock import nominal_clock_mhz
from gatewright.eda.synthesise import synthesise as synthesise_design
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.runtime.reference import Reference
from gatewright.runtime.samples import OUTPUT_FILES, save_outputs
from gatewright.settings import Settings

_MOST_CLOCK_ATTEMPTS = 3
log = logging.getLogger(__name__)


def lower(build: Build) -> None:
    from gatewright.compiler.lowering import write_network

    write_network(build)


def fold(build: Build) -> None:
    """If the logic is too slow for the clock, and so for the frame rate, it folds for fewer cycles."""
    settings, folded = build.settings, choice.fold(build)
    if build.synthesise and (rate := settings.frames_per_second):
        for _ in range(_MOST_CLOCK_ATTEMPTS):
            clock_mhz = _allowed_clock_mhz(build, folded)
            if clock_mhz * 1e6 / folded.cycles_per_frame >= rate:
                break
            log.info("The logic allows only %g MHz. Folding again.", clock_mhz)
            faster = settings.model_copy(update={"frames_per_second": rate * settings.clock_mhz / clock_mhz})
            try:
                folded = choice.fold(replace(build, settings=faster))
            except GatewrightError as error:
                raise GatewrightError(
                    f"The logic allows only {clock_mhz:g} MHz, so {rate:g} frames per second are as hard as "
                    f"{faster.frames_per_second:g} at {settings.clock_mhz:g} MHz. {error}"
                ) from None
    folded.save(build.folder / "folding.json")


def _allowed_clock_mhz(build: Build, folded: Folded) -> float:
    """The synthesis is cached, so the stage `synthesise` does not repeat it."""
    with tempfile.TemporaryDirectory(dir=build.folder) as scratch:
        design = choice.back_end(folded.back_end).stitch(build, folded, Path(scratch, "rtl"))
        logic_ns = synthesise_design(design, build.settings.part, Path(scratch), jobs=build.jobs).logic_ns
    return nominal_clock_mhz(build.settings.clock_mhz, logic_ns)


def stitch(build: Build) -> None:
    from gatewright.board.handover import write_handover

    folded = build.folded()
    with atomic_path(build.rtl) as rtl:
        design = choice.back_end(folded.back_end).stitch(build, folded, rtl)
        write_handover(design, build.settings.part, build.settings.clock_mhz)


def simulate(build: Build) -> None:
    shutil.rmtree(build.folder / "waveforms", ignore_errors=True)
    samples = Reference.load(build.network, build.settings).samples(build.inputs)
    outputs, timing = choice.back_end(build.folded().back_end).simulate(build, samples)
    save_outputs(build.folder, outputs)
    timing.save(build.folder / "simulation.json")


def synthesise(build: Build) -> None:
    synthesis = synthesise_design(Design.load(build.rtl), build.settings.part, build.folder, jobs=build.jobs)
    synthesis.save(build.folder / "synthesis.json")


def route(build: Build) -> None:
    from gatewright.board.ulx3s import write_bitstream

    settings = build.settings
    frames = {
        "before": settings.before and settings.before.input.model_dump(),
        "after": settings.after and settings.after.output.model_dump(),
    }
    write_bitstream(
        Design.load(build.rtl), settings.part, build.folder / "board", settings.clock_mhz, frames, build.jobs
    )


def measure(build: Build) -> None:
    gather_metrics(build).save(build.folder / "metrics.json")


@dataclass(frozen=True)
class Stage:
    run: Callable[[Build], None]
    needs: tuple[str, ...]
    makes: tuple[str, ...]
    """Files and folders in the build's folder."""
    settings: frozenset[str]
    """Those that it uses, so that a change to the others does not repeat it."""

    def settings_among(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in given.items() if key in self.settings}


def _only(names: str) -> frozenset[str]:
    return frozenset(names.split())


_OF_THE_DESIGN = frozenset(Settings.model_fields) - _only("trace stalled_frames max_loss output_kind")
STAGES = {
    "quantise": Stage(
        quantising.quantise,
        (),
        (quantising.MODEL, quantising.REPORT),
        _only("max_loss output_kind"),
    ),
    "samples": Stage(quantising.gather_samples, (quantising.MODEL,), (quantising.SAMPLES,), frozenset()),
    "lower": Stage(lower, (), ("network",), _only("input_type max_loss output_kind top_k reloadable before")),
    "fold": Stage(fold, ("network",), ("folding.json", "finn"), _OF_THE_DESIGN),
    "stitch": Stage(stitch, ("network", "folding.json", "finn"), ("rtl",), _OF_THE_DESIGN),
    "simulate": Stage(
        simulate,
        ("network", "folding.json", "rtl"),
        (*OUTPUT_FILES, "simulation.json", "waveforms"),
        _only("before after trace clock_mhz stalled_frames engine input_bits name"),
    ),
    "synthesise": Stage(synthesise, ("rtl",), ("synthesis.json",), _only("device")),
    "bitstream": Stage(route, ("rtl",), ("board",), _only("device clock_mhz before after")),
    "metrics": Stage(
        measure,
        ("network", "folding.json", "simulation.json", "synthesis.json", "board", quantising.REPORT),
        ("metrics.json",),
        _only("device clock_mhz max_resources frames_per_second"),
    ),
}


def run_job(stage: str, build: str, settings: dict[str, Any], threads: int, **given: Any) -> None:
    """One stage as a Snakemake job, in the folder `build`. `given` are further fields of Build."""
    if "inputs" in given:
        given["inputs"] = next(iter(given["inputs"]), None)
    STAGES[stage].run(Build(Path(build), Settings.checked(settings), jobs=threads, **given))
