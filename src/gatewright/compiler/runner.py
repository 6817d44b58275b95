"""Runs a build's stages in this process, and skips each whose inputs have the same contents as last time."""

from __future__ import annotations

import json
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from gatewright.backend import Build
from gatewright.compiler import quantising
from gatewright.compiler.stages import STAGES
from gatewright.eda.tools import tool
from gatewright.files import content_digest, digest
from gatewright.frontend.model_files import model_files
from gatewright.paths import ROOT, RTL
from gatewright.records import read_record, write_record

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("alkaid", "finn-plus", "numpy", "onnx", "onnxruntime", "qonnx", "scipy")
_DONE = "stages.json"


def run_stages(request: Build, announce: Callable[[str], None]) -> None:
    """`announce` is told the name of each stage that does run."""
    record = request.folder / _DONE
    done = read_record(record)["stages"] if record.exists() else {}
    left_out = {"synthesise": not request.synthesise, "bitstream": not request.route}
    preparing = {"quantise": request.calibration is not None, "samples": quantising.reads_samples(request)}
    own_files = (_PACKAGE, RTL, ROOT / "config" / "devices.yaml", ROOT / "LICENSE")
    gatewright = digest(content_digest(*own_files), *map(version, _LIBRARIES))
    for name, stage in STAGES.items():
        if left_out.get(name):
            continue
        build = request if name in preparing else quantising.prepared(request)
        needed, made = ([build.folder / path for path in paths] for paths in (stage.needs, stage.makes))
        if preparing.get(name) is False:
            # What an earlier build left would otherwise count as this one's.
            for path in made:
                _remove(path)
            continue
        settings = json.dumps(stage.settings_among(build.settings.changed()), sort_keys=True)
        cause = digest(gatewright, settings, content_digest(*needed), *_outside(name, build))
        if done.get(name) == [cause, content_digest(*made)]:
            continue
        announce(name)
        for path in made:
            _remove(path)
        with _logging_to(build.folder / "logs" / f"{name}.log"):
            stage.run(build)
        done[name] = [cause, content_digest(*made)]
        write_record(record, {"stages": done})


def _outside(stage: str, build: Build) -> Iterator[str]:
    """What a stage depends on besides its settings and the build's folder."""
    if stage in ("quantise", "samples"):
        yield content_digest(*model_files(build.model))
        yield content_digest(build.calibration) if build.calibration else ""
    if stage == "quantise":
        yield json.dumps(quantising.asked(build), sort_keys=True)
    if stage == "lower" or (stage == "fold" and build.settings.kernels == "finn"):
        yield content_digest(*model_files(build.model))
    if stage in ("samples", "lower", "simulate") and build.inputs:
        yield content_digest(build.inputs)
    if stage in ("lower", "fold", "stitch", "simulate"):
        yield from (content_digest(*custom.sources()) for custom in build.settings.custom_stages)
    if stage == "simulate":
        yield tool("verilator").version
    if stage in ("fold", "synthesise", "bitstream", "metrics") and build.synthesise:
        yield tool("yosys").version
    if stage == "metrics" and build.route:
        yield "routed"


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    logger, handler = logging.getLogger("gatewright"), logging.FileHandler(path, "w", "utf-8")
    level, propagates = logger.level, logger.propagate
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagates
        handler.close()
