"""The same learning rules as a compiled floating-point loop, timed on this CPU."""

import time
from typing import Any

import numba
import numpy as np

from gatewright.blocks.trainer.setting import Criterion, Setting
from gatewright.papers.trainer.problems import Floats, Problem
from gatewright.papers.trainer.records import Run

_NO_LIMIT = 1e30  # fastmath allows no infinity


def train_in_software(
    problem: Problem, setting: Setting, name: str, limit: float, seed: int, epoch_limit: int
) -> Run:
    """One run to the criterion `name`, on one core, in float64 with the library's tanh."""
    inputs, hidden, outputs = problem.shape
    first, second = np.split(problem.initial_weights(seed), [hidden * (inputs + 1)])
    first, second = first.reshape(hidden, -1), second.reshape(outputs, -1)
    criterion = Criterion(**{name: limit})
    samples, held_out = problem.scaled(problem.training), problem.scaled(problem.held_out)
    rule = (
        2.0**-setting.rate_bits,
        1 - 2.0**-setting.momentum_shift,
        _NO_LIMIT if setting.limit_shift is None else 2.0**-setting.limit_shift,
    )
    batch = setting.batch_size(len(samples))
    squared_limit = 2.0 * (criterion.half_sse or _NO_LIMIT)
    largest_limit = float(criterion.max_error or _NO_LIMIT)
    stop = squared_limit, largest_limit
    _train(samples, first, second, batch, rule, stop, 0)  # compiles, and changes nothing
    started = time.thread_time()
    epochs, squared, largest = _train(samples, first, second, batch, rule, stop, epoch_limit)
    seconds = time.thread_time() - started
    _, held_squared, held_largest = _train(held_out, first, second, batch, rule, stop, 0)
    return Run(
        criterion=name,
        seed=seed,
        converged=squared < squared_limit and largest < largest_limit,
        epochs=epochs,
        ms=1000 * seconds,
        **errors(problem, squared, largest, held_squared, held_largest),
    )


def errors(
    problem: Problem, squared: float, largest: float, held_squared: float, held_largest: float
) -> dict[str, Any]:
    """The reported errors, in units of the scaled targets."""
    trained, held = (len(rows) * problem.shape.outputs for rows in (problem.training, problem.held_out))
    return {
        "half_sse": squared / 2,
        "mse": squared / trained,
        "max_error": largest,
        "held_out_mse": held_squared / held if held else None,
        "held_out_max_error": held_largest if held else None,
    }


@numba.njit(cache=True, fastmath=True)
def _train(
    samples: Floats,
    first: Floats,
    second: Floats,
    batch: int,
    rule: tuple[float, float, float],
    stop: tuple[float, float],
    epoch_limit: int,
) -> tuple[int, float, float]:
    rate, momentum, limit = rule
    squared_limit, largest_limit = stop
    hidden, inputs, outputs = first.shape[0], first.shape[1] - 1, second.shape[0]
    first_velocity, second_velocity = np.zeros_like(first), np.zeros_like(second)
    h, e = np.ones(hidden + 1), np.empty(outputs)

    def sweep(start: int, end: int, learn: bool) -> tuple[float, float]:
        squared = largest = 0.0
        for n in range(start, end):
            for j in range(hidden):
                total = first[j, inputs]
                for i in range(inputs):
                    total += first[j, i] * samples[n, i]
                h[j] = np.tanh(total)
            for k in range(outputs):
                total = 0.0
                for j in range(hidden + 1):
                    total += second[k, j] * h[j]
                e[k] = samples[n, inputs + k] - max(-1.0, min(1.0, total))
                squared, largest = squared + e[k] * e[k], max(largest, abs(e[k]))
            if not learn:
                continue
            for j in range(hidden + 1):
                hidden_error = 0.0
                for k in range(outputs):
                    hidden_error += e[k] * second[k, j]
                    second_velocity[k, j] += rate * e[k] * h[j]
                if j < hidden:
                    delta = rate * hidden_error * (1 - h[j] * h[j])
                    first_velocity[j, inputs] += delta
                    for i in range(inputs):
                        first_velocity[j, i] += delta * samples[n, i]
        return squared, largest

    def update(weights: Floats, velocity: Floats) -> None:
        for row in range(weights.shape[0]):
            for column in range(weights.shape[1]):
                step = max(-limit, min(limit, velocity[row, column]))
                weights[row, column] += step
                velocity[row, column] = momentum * step

    whole, epoch = batch == len(samples), 0
    while True:
        squared, largest = sweep(0, len(samples), whole)
        if (squared < squared_limit and largest < largest_limit) or epoch == epoch_limit:
            return epoch, squared, largest
        for start in range(0, len(samples), batch):
            if not whole:
                sweep(start, min(start + batch, len(samples)), True)
            update(first, first_velocity)
            update(second, second_velocity)
        epoch += 1
