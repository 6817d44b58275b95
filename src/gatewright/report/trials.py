"""The measurements of one classifier: a trial for each seed and width, from training through to RTL."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.records import read_record
from gatewright.training.record import Record

RTL = "RTL"


@dataclass(frozen=True)
class Trial:
    twin: Record
    quantised: Record
    hardware: dict[str, Any]
    """The build's metrics.json."""
    outputs: dict[str, NDArray[Any]]
    """Scores [N, classes] or labels [N] for the test samples, by platform."""
    seconds: dict[str, float]
    """For the test samples, by platform. The RTL's is simulated, at its clock and in steady state."""


def load_trials(
    twins: list[Path],
    quantised: list[Path],
    outputs: list[Path],
    builds: list[Path],
    per_sample: Callable[[NDArray[Any]], NDArray[Any]] = lambda outputs: outputs,
    samples_per_frame: int = 1,
) -> list[Trial]:
    """From the lists that `add_classifier` returns. `per_sample` picks the test samples from outputs.npy."""
    trials = []
    for twin_path, quantised_path, outputs_path, build_path in zip(
        twins, quantised, outputs, builds, strict=True
    ):
        twin, tuned = Record.load(twin_path), Record.load(quantised_path)
        hardware = read_record(build_path)
        rtl = per_sample(np.load(outputs_path))
        scores = {name: np.array(values) for name, values in (twin.scores | tuned.scores).items()}
        scores[RTL] = rtl.ravel() if rtl.size == len(rtl) else rtl.reshape(len(rtl), -1)
        rtl_seconds = len(rtl) / samples_per_frame / hardware["frames_per_second"]
        trials.append(Trial(twin, tuned, hardware, scores, twin.seconds | tuned.seconds | {RTL: rtl_seconds}))
    return trials


def main_trials(trials: list[Trial]) -> list[Trial]:
    """Those at the experiment's own widths, which are the first trial's: one for each seed."""
    return [trial for trial in trials if trial.quantised.bits == trials[0].quantised.bits]


def sweep_trials(trials: list[Trial]) -> list[Trial]:
    """Those of the first seed, narrowest first."""
    chosen = (trial for trial in trials if trial.twin.seed == trials[0].twin.seed)
    return sorted(chosen, key=lambda trial: trial.quantised.bits)
