"""A finished build, as Python sees it."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from gatewright.backend import Build, Outputs
from gatewright.board import record as board
from gatewright.compiler import choice, quantising
from gatewright.compiler.given import PathLike, as_files, as_inputs, existing
from gatewright.compiler.metrics import Metrics
from gatewright.compiler.runner import run_stages
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path, content_digest
from gatewright.outputs import WORK, guarded
from gatewright.records import read_record, write_record
from gatewright.runtime.reference import Reference
from gatewright.runtime.samples import OUTPUT_FILES, load_outputs
from gatewright.settings import Settings
from gatewright.table import Table

_RESULTS = ("rtl", quantising.MODEL, *OUTPUT_FILES, "metrics.json")
_KEPT = "kept"
"""What `Hardware` needs of the last build that succeeded. A later one that fails leaves it alone."""
_KEPT_FILES = ("network", "folding.json", "finn", "rtl/host", "rtl/weights.bin")


def all_cores() -> int:
    return len(os.sched_getaffinity(0))


def build(
    model: Any,
    out: PathLike,
    *,
    inputs: Any = None,
    calibration: Any = None,
    synthesise: bool = True,
    route: bool = True,
    config: PathLike | None = None,
    cores: int | None = None,
    progress: Callable[[str], None] = lambda stage: None,
    **settings: Any,
) -> Hardware:
    """Build a model into verified RTL in the folder `out`, skipping the stages that are unchanged.

    `model` is a path, an ONNX model or a PyTorch module, and `inputs` are samples or their file. A float
    model is first quantised on the samples `calibration`. The other keywords are a build's settings or the
    options of `gatewright build`, and lie over the file `config`.
    """
    settings, asked = quantising.split_keywords(settings, calibration is not None)
    chosen = Settings.gathered(existing(config) if config else None, settings)
    candidates = choice.candidates(chosen)
    for stage in chosen.custom_stages:
        stage.files = [existing(file) for file in stage.files]
    if cores is not None and cores < 1:
        raise GatewrightError(f"`cores` must be at least 1, not {cores}.")
    # The board has no DRAM controller for an engine.
    route = route and synthesise and chosen.part.name == board.DEVICE and "dataflow" in candidates
    folder = Path(out, WORK, "build")
    blank = Build(
        folder, chosen, synthesise=synthesise, route=route, jobs=cores or all_cores(), quantising=asked
    )
    with (
        guarded(Path(out), ["outputs.npy", "metrics.json", "rtl/design.json"]) as output,
        as_files(blank, model, inputs, calibration, output.work / "live") as request,
    ):
        try:
            run_stages(request, progress)
        except GatewrightError as error:
            if request.waveforms and request.waveforms.is_dir():
                raise GatewrightError(f"{error}\nWaveforms are in {request.waveforms}.") from None
            raise
        output.publish(folder, [*_RESULTS, "waveforms", *(["board"] if route else [])])
        _keep(request, output.work / _KEPT)
    return Hardware(out)


def _keep(request: Build, kept: Path) -> None:
    stamp = content_digest(*(request.folder / name for name in (*_KEPT_FILES, "metrics.json")))
    record = {"stamp": stamp, "settings": request.settings.changed()}
    if (kept / "build.json").exists() and read_record(kept / "build.json") == record:
        return
    with atomic_path(kept) as scratch:
        write_record(scratch / "build.json", record)
        for name in (*_KEPT_FILES, "metrics.json"):
            if (source := request.folder / name).is_dir():
                shutil.copytree(source, scratch / name)
            elif source.exists():
                shutil.copyfile(source, scratch / name)


def load(folder: PathLike) -> Hardware:
    """The build that was made in `folder`, by Python or by the command line."""
    return Hardware(folder)


class Hardware:
    """`metrics` are its figures. `predict` and `simulate` take samples, or their file, as `build` does."""

    def __init__(self, folder: PathLike) -> None:
        self._named, self.folder = Path(folder), Path(folder).absolute()
        if not (self.folder / "metrics.json").is_file() or not (self.folder / "rtl").is_dir():
            raise GatewrightError(f"{folder} holds no build. Make one with `gatewright.build`.")
        try:
            self.metrics = Metrics.load(self.folder / "metrics.json")
        except ValueError:
            raise GatewrightError(f"{folder} holds other results than a network's build.") from None
        self._stamp = self._current_stamp()

    @property
    def rtl(self) -> Path:
        return self.folder / "rtl"

    @property
    def outputs(self) -> Outputs:
        """What the RTL gave for the inputs of the build."""
        self._require_same_build()
        return load_outputs(self.folder)

    def predict(self, inputs: Any) -> Outputs:
        """The hardware's outputs, bit for bit, with no simulator."""
        built, samples = self._prepared(inputs)
        return choice.back_end(built.folded().back_end).predict(built, samples)

    def simulate(self, inputs: Any) -> Outputs:
        """The outputs of the RTL in `rtl`, run with and without stalls and checked against `predict`'s."""
        built, samples = self._prepared(inputs)
        outputs, _ = choice.back_end(built.folded().back_end).simulate(
            replace(built, hardware=self.rtl), samples
        )
        return outputs

    def table(self) -> Table:
        notes = [f"The RTL is in {self._named / 'rtl'}; its README.md says how to drive it."]
        if (self.folder / "board").is_dir():
            notes.append(board.summary(self._named))
        return self.metrics.table(*notes)

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table().html()

    def _current_stamp(self) -> str:
        return content_digest(
            self.folder / "metrics.json", self.rtl / "host", self.folder / WORK / _KEPT / "build.json"
        )

    def _require_same_build(self) -> None:
        if self._current_stamp() != self._stamp:
            raise GatewrightError(
                f"{self._named} has been built again since. Load it anew with `gatewright.load`."
            )

    def _prepared(self, inputs: Any) -> tuple[Build, NDArray]:
        self._require_same_build()
        folder, stored = _stored_build(self.folder / WORK)
        same = ("metrics.json", "rtl/host/model.npz")
        is_this_one = all(
            content_digest(folder / name) == content_digest(self.folder / name) for name in same
        )
        if not (is_this_one and (folder / "network").is_dir()):
            raise GatewrightError(
                f"{self._named} lacks this build's network, which is in {WORK}/. Build it again."
            )
        built = Build(folder, Settings.checked(stored | {"trace": False}), jobs=all_cores())
        reference, given = Reference.load(built.network, built.settings), as_inputs(inputs)
        if isinstance(given, Path) and given.is_dir():
            from gatewright.quantise.calibration import read_samples

            given = read_samples(given, reference.host.input_shapes, in_full=True)
        return built, reference.samples(given)


def _stored_build(work: Path) -> tuple[Path, dict[str, Any]]:
    """The folder of a build's stages, and its settings."""
    if (work / _KEPT / "build.json").is_file():
        return work / _KEPT, read_record(work / _KEPT / "build.json")["settings"]
    # Gatewright 0.2 built through Snakemake, and left the settings in its configs.
    configs = sorted((work / ".snakemake" / "configs").glob("*.json"), key=os.path.getmtime)
    return work / "build", json.loads(configs[-1].read_bytes())["build"]["settings"] if configs else {}
