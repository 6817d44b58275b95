"""Packets and instructions as words: the compiler's copy of rtl/snn/gw_snn_pkg.sv."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from gatewright.blocks.snn.network import SUM_BITS, Layer, Model
from gatewright.blocks.spiking.lif import Integers

LANES = 16
"""Neurons in a row, weights in a word, and neuron numbers in a page."""
PAYLOAD_BITS, WORD_BITS = 40, 32
MOST_COUNT = (1 << 16) - 1

Target = IntEnum(
    "Target",
    "ADDRESS PAGES AXONS SYNAPSES WEIGHTS SUMS NEURONS ROUTES PROGRAM REGISTERS RISCV RUN READ MARK TICK",
    start=0,
)
Opcode = IntEnum("Opcode", "HALT MODE WAIT UPDATE LEARN LOOP", start=0)


def fields(*parts: tuple[ArrayLike, int]) -> Integers:
    """Values and their widths as one number, the first in the highest bits."""
    word = np.zeros((), np.int64)
    for values, bits in parts:
        word = word << bits | np.asarray(values, np.int64) & (1 << bits) - 1
    return word


def command(target: int, words: ArrayLike = 0) -> Integers:
    return np.ravel(fields((target, PAYLOAD_BITS - WORD_BITS), (words, WORD_BITS)))


def writes(target: int, words: ArrayLike, addresses: ArrayLike | None = None) -> Integers:
    """Payloads that put words at addresses (by default from zero), seeking only where they jump."""
    payloads = command(target, words)
    where = np.arange(len(payloads)) if addresses is None else np.asarray(addresses, np.int64)
    jumps = np.flatnonzero(np.diff(where, prepend=-2) != 1)
    return np.insert(payloads, jumps, command(Target.ADDRESS, where[jumps]))


def events(ids: ArrayLike, values: ArrayLike) -> Integers:
    return fields((ids, PAYLOAD_BITS - SUM_BITS), (values, SUM_BITS))


def split_events(payloads: Integers) -> tuple[Integers, Integers]:
    half = 1 << SUM_BITS - 1
    return payloads >> SUM_BITS, (payloads + half) % (2 * half) - half


@dataclass(frozen=True)
class Instruction:
    opcode: int
    count: int = 0
    target: int = 0
    fresh: bool = False
    mute: bool = False

    @property
    def word(self) -> int:
        return int(
            fields((self.opcode, 4), (self.mute, 3), (self.fresh, 1), (self.target, 8), (self.count, 16))
        )

    def __str__(self) -> str:
        operand = f"{self.count}"
        if self.opcode == Opcode.MODE:
            operand = f"{Model(self.count & 7).name} shift {self.count >> 5}"
            operand += " subtract" * (self.count >> 3 & 1) + " filtered" * (self.count >> 4 & 1)
        elif self.opcode == Opcode.LOOP:
            operand = f"to {self.target}, " + (f"{self.count} times" if self.count else "always")
        return f"{Opcode(self.opcode).name:6} {operand}" + " fresh" * self.fresh + " mute" * self.mute


def period(layers: Iterable[Layer], steps: int) -> int:
    """Ticks to a sample: a layer runs a tick behind the one before; a recurrent one needs a tick off."""
    recurrent = [layer.recurrent is not None for layer in layers]
    return steps + max(len(recurrent) - 1, any(recurrent))


def instructions(
    layer: Layer, depth: int, steps: int, ticks: int, neurons: int, axons: int
) -> list[Instruction]:
    """The endless program of a core of the layer at index `depth`, for samples of `ticks` ticks."""

    def step(fresh: bool) -> list[Instruction]:
        learning = [Instruction(Opcode.LEARN, axons, fresh=fresh)] if layer.stdp else []
        return [Instruction(Opcode.UPDATE, neurons, fresh=fresh), *learning]

    filtered = layer.current_leak is not None
    mode = fields((layer.shift, 5), (filtered, 1), (layer.reset is None, 1), (layer.model, 3))
    program = [Instruction(Opcode.MODE, int(mode)), Instruction(Opcode.WAIT, depth + 1)]
    first, rest = len(program), ticks - steps + 1
    program += step(fresh=True)
    if steps > 1:
        loop = [Instruction(Opcode.LOOP, steps - 2, len(program))] if steps > 2 else []
        program += [Instruction(Opcode.WAIT, 1), *step(fresh=False), *loop]
    if layer.recurrent is not None:
        # The last step's own spikes must not reach the next sample.
        program += [Instruction(Opcode.WAIT, 1), Instruction(Opcode.UPDATE, neurons, mute=True)]
        rest -= 1
    return [*program, Instruction(Opcode.WAIT, rest), Instruction(Opcode.LOOP, 0, first)]
