"""The unit's sources, the unit alone as a design, and runs of a program on it."""

from __future__ import annotations

import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.riscv.firmware import CODE_WORDS, DATA_WORDS, Program
from gatewright.blocks.riscv.native import Results
from gatewright.design import Design, Stream
from gatewright.eda.beats import Beats, pack, unpack
from gatewright.eda.ibex import write_ibex
from gatewright.eda.simulate import Deadlock, Read, Simulator, Write
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.paths import RTL

TOP = "gw_riscv_stream"
_BEAT_BITS = 49
_MOST_CYCLES = 1_000_000  # of one update, or of putting all neurons at rest


def copy_sources(folder: Path) -> list[str]:
    """Copy all that gw_riscv_neuron needs into a design's folder. Returns the names in compilation order."""
    own = [RTL / "riscv" / f"gw_riscv_{name}.sv" for name in ("cpu", "memory", "neuron")]
    return [write_ibex(folder).name, *(Path(shutil.copy(path, folder)).name for path in own)]


def write_design(folder: Path, code_words: int = CODE_WORDS, data_words: int = DATA_WORDS) -> Design:
    top = (RTL / "riscv" / f"{TOP}.sv").read_text()
    top = top.replace(f"CODE_WORDS = {CODE_WORDS}", f"CODE_WORDS = {code_words}")
    top = top.replace(f"DATA_WORDS = {DATA_WORDS}", f"DATA_WORDS = {data_words}")
    with atomic_path(folder) as scratch:
        scratch.mkdir()
        (scratch / f"{TOP}.sv").write_text(top)
        bus = Path(shutil.copy(RTL / "common" / "gw_axil_bus.sv", scratch))
        Design(
            folder=scratch,
            top=TOP,
            files=[*copy_sources(scratch), bus.name, f"{TOP}.sv"],
            sources=[Stream(name="s_axis", bits=_BEAT_BITS)],
            sinks=[Stream(name="m_axis", bits=_BEAT_BITS)],
            lite_address_bits=18,
        ).save()
    return Design.load(folder)


def load_operations(program: Program) -> list[Write]:
    return [Write(4 * address, word) for address, word in program.writes]


def run_program(
    simulator: Simulator, program: Program, updates: NDArray[np.int32], stall_seed: int | None = None
) -> tuple[Results, NDArray[np.int64]]:
    """The results of `updates`, which are rows of (neuron, input, fresh), and the cycle of each."""
    numbers, inputs, fresh = updates.astype(np.int64).T
    beats = pack((fresh << 48 | numbers << 32 | inputs % 2**32)[:, None], _BEAT_BITS)
    try:
        run = simulator.run(
            {"s_axis": Beats(beats)}, {"m_axis": len(beats)}, lite=load_operations(program),
            lite_after=[Read(0)], stall_seed=stall_seed, idle_limit=_MOST_CYCLES,
        )  # fmt: skip
    except Deadlock as stuck:
        raise GatewrightError(
            f"The program stopped after {stuck.run.beats['m_axis'] if stuck.run else 0:,} updates: it "
            f"trapped, or one took over {_MOST_CYCLES:,} cycles. Look for a stray pointer, a stack of more "
            "than 512 bytes or an endless loop."
        ) from stuck
    words = unpack(run.streams["m_axis"].data, 1, _BEAT_BITS)[:, 0]
    if run.reads != [0] or not np.array_equal(words >> 32 & 0xFFFF, numbers):
        raise GatewrightError(
            "The unit raised its fault flag, or answered for other neurons than were asked."
        )
    return (words >> 48 == 1, words.astype(np.int32).astype(np.int64)), run.streams["m_axis"].cycle
