"""The host's side of a training run, on the simulated trainer."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntFlag

import numpy as np

from gatewright.blocks.trainer import reference
from gatewright.blocks.trainer.reference import Integers, Outcome, State
from gatewright.blocks.trainer.setting import Criterion, Setting, Shape
from gatewright.eda.simulate import Dram, Read, Simulator, Wait, WaitInterrupt, Write
from gatewright.eda.stimulus import Operation
from gatewright.errors import GatewrightError

CONTROL, SAMPLE, WEIGHT, VELOCITY, ROTATE, EPOCH, EPOCH_LIMIT = range(0x00, 0x1C, 4)
SQUARED_LIMIT_LOW, SQUARED_LIMIT_HIGH, LARGEST_LIMIT, BASE, SQUARED_LOW, SQUARED_HIGH = range(0x1C, 0x34, 4)
LARGEST = 0x80
START, STOP, FORGET = 1, 2, 4
_WEIGHTS_ADDRESS = 64


class Status(IntFlag):
    BUSY = 1
    DONE = 2
    CONVERGED = 4
    INTERRUPTED = 8
    REFUSED = 16
    BUS_ERROR = 32


@dataclass(frozen=True)
class Trained:
    outcome: Outcome
    interrupted: bool
    cycles: int
    """From reset: loading the samples and weights, training, and reading the result."""


@dataclass(frozen=True)
class Trainer:
    simulator: Simulator
    setting: Setting
    shape: Shape

    def train(
        self,
        samples: Integers,
        state: State,
        criterion: Criterion,
        epoch_limit: int,
        *,
        interrupt_after: int | None = None,
        stall_seed: int | None = None,
    ) -> Trained:
        """Train from `state`, or until `interrupt_after` cycles, and check the result against the model."""
        external = self.setting.external_weights
        squared, largest = reference.limits(criterion, self.setting.fraction_bits)
        program: list[Operation] = [Write(SAMPLE, value) for value in samples.ravel().tolist()]
        if not external:
            program += [Write(WEIGHT, value) for value in state.weights.tolist()]
        if self.setting.momentum_shift:
            program += [Write(VELOCITY, value) for value in state.velocities.tolist()]
        program += [
            *(Write(BASE, _WEIGHTS_ADDRESS), Write(EPOCH, state.epoch), Write(EPOCH_LIMIT, epoch_limit)),
            *(Write(SQUARED_LIMIT_LOW, squared % 2**32), Write(SQUARED_LIMIT_HIGH, squared >> 32)),
            *(Write(LARGEST_LIMIT, largest), Write(CONTROL, START)),
        ]
        if interrupt_after is not None:
            program += [Wait(interrupt_after), Write(CONTROL, STOP)]
        results = [CONTROL, EPOCH, SQUARED_LOW, SQUARED_HIGH, *range(LARGEST, 256, 4)[: self.shape.outputs]]
        program += [WaitInterrupt(), *map(Read, results)]
        program += [Read(WEIGHT), Read(VELOCITY), Write(ROTATE, 0)] * self.shape.weights
        memory = np.concatenate([np.zeros(_WEIGHTS_ADDRESS // 4), state.weights]).astype("<i4")
        run = self.simulator.run(
            lite=program,
            dram=Dram(memory) if external else None,
            stall_seed=stall_seed,
            idle_limit=(epoch_limit + 2) * (len(samples) + 1) * 64,  # longer than the slowest training
        )
        flags, epoch, low, high, *largest_errors = run.reads[: len(results)]
        status = Status(flags)
        if status & (Status.REFUSED | Status.BUS_ERROR):
            raise GatewrightError(f"The trainer reports {status!r}. Check that its memory holds the samples.")
        weights, velocities = np.array(run.reads[len(results) :]).astype(np.int32).reshape(-1, 2).T
        if external:
            weights = run.memory[_WEIGHTS_ADDRESS:].view("<i4")
        final = State(weights.astype(np.int64), velocities.astype(np.int64), epoch)
        got = Outcome(final, Status.CONVERGED in status, high << 32 | low, max(largest_errors))
        interrupted = Status.INTERRUPTED in status
        limit = epoch if interrupted and interrupt_after is not None else epoch_limit
        expected = reference.train(self.setting, self.shape, samples, state, criterion, limit)
        _compare(got, expected)
        return Trained(expected, interrupted, run.cycles)


def _compare(got: Outcome, expected: Outcome) -> None:
    actual, wanted = (vars(outcome.state) | vars(outcome) for outcome in (got, expected))
    names = ["epoch", "weights", "converged", "squared_error", "max_error"]
    # After convergence, the velocities may or may not hold the last sweep's gradient.
    for name in names if expected.converged else [*names, "velocities"]:
        ours, theirs = np.ravel(actual[name]), np.ravel(wanted[name])
        for index in np.flatnonzero(ours != theirs)[:1]:
            raise GatewrightError(
                f"The trainer's RTL differs from its model in {name}[{index}]: "
                f"{ours[index]}, not {theirs[index]}."
            )
