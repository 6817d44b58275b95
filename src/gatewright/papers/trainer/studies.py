"""Training runs in RTL, over seeds and stopping criteria."""

import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gatewright.blocks.trainer import reference
from gatewright.blocks.trainer.design import write_design
from gatewright.blocks.trainer.host import Trainer
from gatewright.blocks.trainer.reference import Integers, Outcome
from gatewright.blocks.trainer.setting import Criterion, Setting
from gatewright.design import Design
from gatewright.eda.route import route
from gatewright.eda.simulate import build_simulator
from gatewright.eda.synthesise import synthesise
from gatewright.errors import GatewrightError
from gatewright.papers.trainer.problems import Floats, Problem
from gatewright.papers.trainer.records import Implementation, Run, Runs
from gatewright.papers.trainer.software import errors, train_in_software
from gatewright.targets.devices import load_device

_RESUMED_EPOCHS = 100
_CURVE_POINTS = 200
_log = logging.getLogger(__name__)


def write_rtl(problem: Path, build: dict[str, Any], folder: Path) -> None:
    task, setting = _load(problem, build)
    write_design(folder, setting, task.shape, len(task.training))


def write_runs(
    problem: Path,
    rtl: Path,
    simulator: Path,
    build: dict[str, Any],
    criteria: Mapping[str, float],
    seeds: int,
    rtl_seeds: int,
    epoch_limit: int,
    record: Path,
    threads: int,
) -> None:
    """Each seed under each criterion alone: the first `rtl_seeds` in RTL, and the rest in its model."""
    task, setting = _load(problem, build)
    trainer = Trainer(build_simulator(Design.load(rtl), simulator), setting, task.shape)
    check_resuming(trainer, task, 0, min(_RESUMED_EPOCHS, epoch_limit))
    with ThreadPoolExecutor(threads) as pool:
        started = [
            pool.submit(_train, trainer, task, name, limit, seed, epoch_limit, in_rtl=seed < rtl_seeds)
            for name, limit in criteria.items()
            for seed in range(seeds)
        ]
    runs = [future.result() for future in started]
    Runs(runs=runs, fit=_fit(setting, task, runs[0].weights)).save(record)


def write_software_runs(
    problem: Path,
    build: dict[str, Any],
    criteria: Mapping[str, float],
    seeds: int,
    epoch_limit: int,
    record: Path,
) -> None:
    task, setting = _load(problem, build)
    runs = [
        train_in_software(task, setting, name, limit, seed, epoch_limit)
        for name, limit in criteria.items()
        for seed in range(seeds)
    ]
    Runs(runs=runs).save(record)


def write_routing(rtl: Path, clock_mhz: float, record: Path, threads: int) -> None:
    design, device = Design.load(rtl), load_device("ecp5-85f")
    synthesis = synthesise(design, device, record.parent, jobs=threads, timing=False)
    routing = route(design, device, record.parent, clock_mhz=clock_mhz, jobs=threads)
    Implementation(**dict(synthesis), routing=routing).save(record)


def _load(problem: Path, build: dict[str, Any]) -> tuple[Problem, Setting]:
    task = Problem.load(problem)
    return task, Setting(**build).for_samples(len(task.training))


def check_resuming(trainer: Trainer, problem: Problem, seed: int, epochs: int) -> None:
    """Under stalls, interrupt a run, resume it after a reset, and compare with an unbroken one."""
    samples = _codes(trainer.setting, problem, problem.training)
    start = reference.initial_state(problem.initial_weights(seed), trainer.setting)
    never = Criterion(half_sse=0.0)
    unbroken = trainer.train(samples, start, never, epochs)
    broken = trainer.train(samples, start, never, epochs, interrupt_after=unbroken.cycles // 4, stall_seed=1)
    resumed = trainer.train(samples, broken.outcome.state, never, epochs, stall_seed=2)
    if not np.array_equal(resumed.outcome.state.weights, unbroken.outcome.state.weights):
        raise GatewrightError(
            "The trainer's weights after an interrupt differ from those of an unbroken run."
        )
    _log.info("Resumed exactly from epoch %d of %d.", broken.outcome.state.epoch, epochs)


def _codes(setting: Setting, problem: Problem, rows: Floats) -> Integers:
    """Held-out values may lie outside the training samples' range; beyond twice it they saturate."""
    highest = 2 - 2.0**-setting.fraction_bits
    return reference.quantise(np.clip(problem.scaled(rows), -2, highest), setting.fraction_bits)


def _train(
    trainer: Trainer, problem: Problem, name: str, limit: float, seed: int, epoch_limit: int, in_rtl: bool
) -> Run:
    setting, criterion = trainer.setting, Criterion(**{name: limit})

    def run(samples: Integers, state: reference.State, epochs: int) -> tuple[Outcome, int | None]:
        if not in_rtl:
            return reference.train(setting, problem.shape, samples, state, criterion, epochs), None
        trained = trainer.train(samples, state, criterion, epochs)
        return trained.outcome, trained.cycles

    samples, held_out = (_codes(setting, problem, rows) for rows in (problem.training, problem.held_out))
    outcome, cycles = run(
        samples, reference.initial_state(problem.initial_weights(seed), setting), epoch_limit
    )
    # With no epochs allowed, the trainer only measures its errors.
    frozen = replace(outcome.state, epoch=0)
    scores = [
        run(held_out[at : at + len(samples)], frozen, 0)[0] for at in range(0, len(held_out), len(samples))
    ]
    one = 1 << setting.fraction_bits
    held = sum(score.squared_error for score in scores) / one**2
    held_largest = max((score.max_error for score in scores), default=0) / one
    shown = np.unique(np.geomspace(1, len(outcome.curve), _CURVE_POINTS).round().astype(int)) - 1
    verdict = "converged" if outcome.converged else "did not converge: it stopped at the epoch limit"
    _log.info("Seed %d, %s: %s, after %d epochs.", seed, name, verdict, outcome.state.epoch)
    return Run(
        criterion=name,
        seed=seed,
        converged=outcome.converged,
        epochs=outcome.state.epoch,
        cycles=cycles,
        **errors(problem, outcome.squared_error / one**2, outcome.max_error / one, held, held_largest),
        weights=(outcome.state.weights / (one << setting.guard_bits)).tolist(),
        curve=(shown.tolist(), (outcome.curve[shown] / one**2 / 2).tolist()),
    )


def _fit(setting: Setting, problem: Problem, weights: list[float]) -> dict[str, list[list[float]]]:
    """The trained network's outputs, in the targets' own units."""
    codes = reference.quantise(np.array(weights), setting.fraction_bits + setting.guard_bits)
    inputs = problem.shape.inputs
    middle, half = (values[inputs:] for values in problem.scaling())
    fit = {}
    for name, rows in (("training", problem.training), ("held_out", problem.held_out)):
        outputs = reference.predict(setting, problem.shape, codes, _codes(setting, problem, rows)[:, :inputs])
        fit[name] = (outputs / (1 << setting.fraction_bits) * half + middle).tolist()
    return fit
