"""Packets and instructions as words: the compiler's copy of rtl/snn/gw_snn_pkg.sv."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from gatewright.blocks.snn.network import SUM_BITS, Layer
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
    """A word's bits above its 32 go into the payload's extension, which only Target.NEURONS reads."""
    extension = np.asarray(words, np.int64) >> WORD_BITS if target == Target.NEURONS else 0
    return np.ravel(fields((extension, 4), (target, 4), (words, WORD_BITS)))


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
    meaning: str = ""
    """What a listing shows in place of the count."""

    @property
    def word(self) -> int:
        return int(
            fields((self.opcode, 4), (self.mute, 3), (self.fresh, 1), (self.target, 8), (self.count, 16))
        )

    def __str__(self) -> str:
        flags = [name for name in ("fresh", "mute") if getattr(self, name)]
        return " ".join([f"{Opcode(self.opcode).name:6}", self.meaning or str(self.count), *flags])


def _mode(layer: Layer) -> Instruction:
    """Its operand is gw_snn_pkg's mode_t."""
    subtract, filtered = layer.reset is None, layer.current_leak is not None
    operand = fields(
        (layer.strict, 1),
        (layer.current_shift // 4, 2),
        (layer.fine, 1),
        (layer.shift, 5),
        (filtered, 1),
        (subtract, 1),
        (layer.model, 3),
    )
    flags = {"subtract": subtract, "filtered": filtered, "fine": layer.fine, "strict": layer.strict}
    words = [layer.model.name, f"shift {layer.shift}", *(name for name, is_set in flags.items() if is_set)]
    if layer.current_shift:
        words.append(f"current shift {layer.current_shift}")
    return Instruction(Opcode.MODE, int(operand), meaning=" ".join(words))


def _loop(target: int, times: int = 0) -> Instruction:
    how_often = f"{times} times" if times else "always"
    return Instruction(Opcode.LOOP, times, target, meaning=f"to {target}, {how_often}")


def period(layers: Iterable[Layer], steps: int) -> int:
    """Ticks to a sample: a layer runs a tick behind the one before; a recurrent one needs a tick off."""
    recurrent = [layer.recurrent is not None for layer in layers]
    return steps + max(len(recurrent) - 1, 1 if any(recurrent) else 0)


def instructions(
    layer: Layer, depth: int, steps: int, ticks: int, neurons: int, axons: int
) -> list[Instruction]:
    """The endless program of a core of the layer at index `depth`, for samples of `ticks` ticks."""

    def step(fresh: bool) -> list[Instruction]:
        learning = [Instruction(Opcode.LEARN, axons, fresh=fresh)] if layer.stdp else []
        return [Instruction(Opcode.UPDATE, neurons, fresh=fresh), *learning]

    program = [_mode(layer), Instruction(Opcode.WAIT, depth + 1)]
    first, rest = len(program), ticks - steps + 1
    program += step(fresh=True)
    if steps > 1:
        loop = [_loop(len(program), steps - 2)] if steps > 2 else []
        program += [Instruction(Opcode.WAIT, 1), *step(fresh=False), *loop]
    if layer.recurrent is not None:
        # The last step's own spikes must not reach the next sample.
        program += [Instruction(Opcode.WAIT, 1), Instruction(Opcode.UPDATE, neurons, mute=True)]
        rest -= 1
    return [*program, Instruction(Opcode.WAIT, rest), _loop(first)]
