"""The unit's sources, the unit alone as a design, and runs of a program on it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.riscv.firmware import CODE_WORDS, DATA_WORDS, Program
from gatewright.blocks.riscv.native import Results
from gatewright.design import Design, Stream
from gatewright.eda.beats import Beats, pack, unpack
from gatewright.eda.ibex import ibex_files
from gatewright.eda.simulate import Deadlock, Read, Simulator, Write
from gatewright.errors import GatewrightError
from gatewright.hdl.module import Module
from gatewright.hdl.sources import library_files, write_sources

_BEAT_BITS = 49
_MOST_CYCLES = 1_000_000  # of one update, or of putting all neurons at rest


def copy_sources(folder: Path) -> list[str]:
    """Copy all that gw_riscv_neuron needs into a design's folder. Returns the names in compilation order."""
    files = ibex_files() | library_files(["gw_riscv_neuron"])
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return [name for name in files if name.endswith(".sv")]


def write_design(folder: Path, code_words: int = CODE_WORDS, data_words: int = DATA_WORDS) -> Design:
    design = Design(
        folder=folder,
        top="gw_riscv_top",
        sources=[Stream(name="s_axis", bits=_BEAT_BITS)],
        sinks=[Stream(name="m_axis", bits=_BEAT_BITS)],
        lite_address_bits=18,
    )
    top = Module.wrapping(design, "gw_riscv_stream", {"CODE_WORDS": code_words, "DATA_WORDS": data_words})
    return write_sources(design, [top], dependencies=ibex_files())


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
