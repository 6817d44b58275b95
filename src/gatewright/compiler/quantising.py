"""The stages before `lower`, for a float model with calibration samples or for inputs in a folder."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
import onnx

from gatewright.backend import Build
from gatewright.compiler import choice
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.frontend.graph import load_graph
from gatewright.frontend.model_files import read_model
from gatewright.runtime.samples import save_arrays
from gatewright.settings import DEFAULT_BITS, Quantising
from gatewright.targets.devices import BRAM36_BITS

MODEL, REPORT, SAMPLES = "quantised.onnx", "quantisation.json", "samples.npz"
_LUT_BITS = 64
_MOST_SAMPLES, _FEWEST_SAMPLES, _MOST_VALUES = 32, 2, 1 << 18
"""Of the calibration samples, so many are simulated if there are no other inputs."""


def reads_samples(build: Build) -> bool:
    """Whether the inputs must first be read as calibration samples are."""
    if build.settings.before:
        return False
    return build.calibration is not None or (build.inputs is not None and build.inputs.is_dir())


def prepared(build: Build) -> Build:
    """The build as the later stages see it."""
    model = build.folder / MODEL if build.calibration else build.model
    return replace(
        build, model=model, inputs=build.folder / SAMPLES if reads_samples(build) else build.inputs
    )


def asked(build: Build) -> dict[str, Any]:
    """The user's settings for quantising, over those that the back end needs."""
    needed: dict[str, Any] = {}
    # Stock FINN has no zero points, and reloadable hardware must suit the next model's too.
    if build.settings.kernels == "finn" or build.settings.reloadable:
        needed["symmetric"] = True
    if _needs_engine(build):
        needed |= {"activation_bits": DEFAULT_BITS, "input_bits": DEFAULT_BITS}
    return needed | (build.quantising or Quantising()).model_dump(exclude_unset=True)


def quantise(build: Build) -> None:
    from gatewright.quantise import quantise as quantise_model

    limit = build.settings.model_dump(include={"max_loss", "output_kind"})
    result = quantise_model(build.model, build.calibration, **limit, **asked(build))
    with atomic_path(build.folder / MODEL) as scratch:
        onnx.save(result.model, scratch)
    result.report.save(build.folder / REPORT)


def _needs_engine(build: Build) -> bool:
    """Whether only the engine, whose activations cannot widen, can hold the model's weights."""
    candidates, budget = choice.candidates(build.settings), build.settings.budget
    if "engine" not in candidates or len(candidates) == 1:
        return "engine" in candidates
    stored = read_model(build.model).graph.initializer
    weights = sum(int(np.count_nonzero(onnx.numpy_helper.to_array(tensor))) for tensor in stored)
    bits = build.quantising and build.quantising.weight_bits
    return weights * (bits or DEFAULT_BITS) > budget.bram36 * BRAM36_BITS + budget.lut * _LUT_BITS


def gather_samples(build: Build) -> None:
    from gatewright.quantise.calibration import read_samples

    shapes = {name: source.shape[1:] for name, source in load_graph(prepared(build).model).inputs.items()}
    samples = read_samples(build.inputs or build.calibration, shapes, in_full=build.inputs is not None)
    if build.inputs is None:
        count = _MOST_VALUES // sum(map(math.prod, shapes.values()))
        count = min(max(count, _FEWEST_SAMPLES), _MOST_SAMPLES)
        samples = {name: values[:count] for name, values in samples.items()}
    with atomic_path(build.folder / SAMPLES) as scratch:
        save_arrays(scratch, samples)


def split_keywords(keywords: dict[str, Any], has_calibration: bool) -> tuple[dict[str, Any], Quantising]:
    """A build's settings, and those for quantising. In a build, `input_bits` is the stream's width."""
    own = {key: keywords[key] for key in keywords if key in Quantising.model_fields and key != "input_bits"}
    if own and not has_calibration:
        raise GatewrightError(
            f"`{min(own)}` says how to quantise a float model. Give --calibration too, or leave it out."
        )
    return {key: value for key, value in keywords.items() if key not in own}, Quantising.checked(own)
