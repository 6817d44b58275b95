"""The first stage of training: the float twin."""

import copy
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from torch import nn

from gatewright.data.samples import Samples
from gatewright.training.checkpoint import History
from gatewright.training.run import CALIBRATION_SAMPLES, Run
from gatewright.training.settings import Training
from gatewright.training.whitening import whitened

_TEACHER = "teacher_checkpoint.safetensors"


def train_twin(
    samples: Path, settings: dict[str, Any], seed: int, weights: Path, record: Path, threads: int = 1
) -> None:
    data, folder = Samples.load(samples), record.parent
    training = Training.checked(settings | {"threads": threads})
    teacher = None
    if training.teacher:
        lessons = Run(data, training.of_teacher(), seed, folder)
        lessons.checkpoint = folder / _TEACHER
        _train(lessons, None)
        teacher = lessons.network.eval()
    run = Run(data, training, seed, folder)
    history = _train(run, teacher)
    run.save_weights(weights)
    run.finish({"float32": run.network, "float16": copy.deepcopy(run.network).half()}, history, [], record)
    (folder / _TEACHER).unlink(missing_ok=True)


def _train(run: Run, teacher: nn.Module | None) -> History:
    network, settings = run.network, run.settings
    with whitened(network, run.batches.sample(CALIBRATION_SAMPLES)) if settings.whiten else nullcontext():
        loss_of = run.distilled_loss(teacher, share=1.0)
        return run.fit(network, run.groups(settings.learning_rate), loss_of, settings.epochs)
