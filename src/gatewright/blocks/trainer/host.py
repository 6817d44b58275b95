"""The host's side of a training run, on the simulated trainer."""

from dataclasses import dataclass

import numpy as np

from gatewright.blocks.trainer import reference
from gatewright.blocks.trainer.reference import Integers, Outcome, State
from gatewright.blocks.trainer.setting import Criterion, Setting, Shape
from gatewright.eda.simulate import Dram, Read, Simulator, Wait, WaitInterrupt, Write
from gatewright.eda.stimulus import Operation
from gatewright.eda.verify import comparing, require_equal
from gatewright.errors import GatewrightError
from gatewright.hdl.registers import WORD_BYTES, register_map

REGISTERS = register_map("trainer")
_WEIGHTS_ADDRESS = 64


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
        program = self._loading(samples, state, criterion, epoch_limit)
        program.append(Write(REGISTERS["CONTROL"], REGISTERS["CONTROL_START"]))
        if interrupt_after is not None:
            program += [Wait(interrupt_after), Write(REGISTERS["CONTROL"], REGISTERS["CONTROL_STOP"])]
        results = [REGISTERS[name] for name in ("STATUS", "EPOCH", "SQUARED")]
        results.append(REGISTERS["SQUARED"] + WORD_BYTES)
        results += [REGISTERS["LARGEST"] + WORD_BYTES * output for output in range(self.shape.outputs)]
        program += [WaitInterrupt(), *map(Read, results)]
        for _ in range(self.shape.weights):
            program += [Read(REGISTERS["WEIGHT"]), Read(REGISTERS["VELOCITY"]), Write(REGISTERS["ROTATE"], 0)]
        memory = np.pad(state.weights, (_WEIGHTS_ADDRESS // WORD_BYTES, 0)).astype("<i4")
        run = self.simulator.run(
            lite=program,
            dram=Dram(memory) if external else None,
            stall_seed=stall_seed,
            idle_limit=(epoch_limit + 2) * (len(samples) + 1) * 64,  # longer than the slowest training
        )
        status, epoch, low, high, *largest_errors = run.reads[: len(results)]
        if status & REGISTERS["STATUS_REFUSED"]:
            raise GatewrightError(f"The trainer refused the {len(samples)} samples. Build it to hold them.")
        if status & REGISTERS["STATUS_BUS_ERROR"]:
            raise GatewrightError("The DRAM refused the trainer's access. Check the weights' address.")
        weights, velocities = np.array(run.reads[len(results) :]).astype(np.int32).reshape(-1, 2).T
        if external:
            weights = run.memory[_WEIGHTS_ADDRESS:].view("<i4")
        final = State(weights.astype(np.int64), velocities.astype(np.int64), epoch)
        converged = bool(status & REGISTERS["STATUS_CONVERGED"])
        interrupted = bool(status & REGISTERS["STATUS_INTERRUPTED"])
        limit = epoch if interrupted and interrupt_after is not None else epoch_limit
        expected = reference.train(self.setting, self.shape, samples, state, criterion, limit)
        with comparing(stall_seed):
            _compare(Outcome(final, converged, high << 32 | low, max(largest_errors)), expected)
        return Trained(expected, interrupted, run.cycles)

    def _loading(self, samples: Integers, state: State, criterion: Criterion, epochs: int) -> list[Operation]:
        squared, largest = reference.limits(criterion, self.setting.fraction_bits)
        writes = [("SAMPLE", value) for value in samples.ravel().tolist()]
        if not self.setting.external_weights:
            writes += [("WEIGHT", value) for value in state.weights.tolist()]
        if self.setting.momentum_shift:
            writes += [("VELOCITY", value) for value in state.velocities.tolist()]
        writes += [("BASE", _WEIGHTS_ADDRESS), ("EPOCH", state.epoch), ("EPOCH_LIMIT", epochs)]
        writes += [("LARGEST_LIMIT", largest), ("SQUARED_LIMIT", squared % 2**32)]
        high_word = Write(REGISTERS["SQUARED_LIMIT"] + WORD_BYTES, squared >> 32)
        return [*(Write(REGISTERS[name], value) for name, value in writes), high_word]


def _compare(got: Outcome, expected: Outcome) -> None:
    found, wanted = (vars(outcome.state) | vars(outcome) for outcome in (got, expected))
    names = ["epoch", "weights", "converged", "squared_error", "max_error"]
    # After convergence, the velocities may or may not hold the last sweep's gradient.
    if not expected.converged:
        names.append("velocities")
    for name in names:
        require_equal(np.ravel(found[name]), np.ravel(wanted[name]), name)
