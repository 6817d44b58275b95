"""Runs a program on the engine's RTL against the DRAM model, and checks it against the integer network."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.eda.simulate import Dram, Read, Run, Simulator, WaitInterrupt, Write
from gatewright.eda.stimulus import Operation
from gatewright.engine.hardware import BEAT_BYTES, RETIRED
from gatewright.engine.program import Program
from gatewright.errors import GatewrightError
from gatewright.frontend.network import Ints, Network
from gatewright.runtime import driver

_BASE = 4096
"""Not zero, so that a program that ignored its base would fail."""
_BYTES_PER_RUN = 1 << 26


def run_frames(
    simulator: Simulator,
    program: Program,
    codes: NDArray,
    clock_mhz: float = 100,
    stall_seed: int | None = None,
    trace: Path | None = None,
) -> tuple[Ints, Run]:
    """One frame after another, as a host would. The run's last reads are the last frame's counters."""
    frames = program.input.pack(codes)
    inputs = _BASE + program.size
    outputs = inputs + frames.size
    # What the program has not written is junk, and no result may depend on it.
    memory = np.random.default_rng(0).integers(
        256, size=outputs + len(codes) * program.output.size, dtype=np.uint8
    )
    memory[_BASE : _BASE + len(program.image)] = np.frombuffer(program.image, np.uint8)
    memory[inputs:outputs] = frames.ravel()
    steps: list[Operation] = []
    for frame in range(len(codes)):
        writes = driver.start(
            _BASE, inputs + frame * program.input.size, outputs + frame * program.output.size
        )
        steps += [
            *(Write(*write) for write in writes),
            WaitInterrupt(),
            Read(driver.STATUS),
            Read(driver.INSTRUCTION),
        ]
    run = simulator.run(
        lite=steps + [Read(address) for address in driver.COUNTERS.values()],
        dram=Dram.zynq(memory, clock_mhz),
        record=[RETIRED],
        stall_seed=stall_seed,
        trace=trace,
        idle_limit=100_000 + 4 * program.steps.total(),
    )
    try:
        for frame in range(len(codes)):
            driver.check(*run.reads[2 * frame : 2 * frame + 2])
    except RuntimeError as error:
        raise GatewrightError(f"{error} Please report this fault.") from None
    return program.output.unpack(run.memory[outputs:]), run


def verify(
    simulator: Simulator,
    program: Program,
    network: Network,
    codes: NDArray,
    clock_mhz: float = 100,
    jobs: int = 1,
    traces: Path | None = None,
) -> tuple[Ints, dict[str, Any]]:
    """Every input, with and without random delays on the buses. Returns the RTL's codes and its timing."""
    expected = np.vstack(
        [network.compute(codes[batch])[network.output] for batch in network.batches(len(codes))]
    )
    step = max(1, _BYTES_PER_RUN // (program.input.size + program.output.size))

    def checked(trial: tuple[int | None, int]) -> tuple[Ints, dict[str, Any]]:
        seed, start = trial
        trace = traces / f"{'stalled' if seed else 'free'}.vcd" if traces and not start else None
        found, run = run_frames(simulator, program, codes[start : start + step], clock_mhz, seed, trace)
        if len(wrong := np.argwhere(found != expected[start : start + step])):
            frame, element = wrong[0]
            raise GatewrightError(
                f"On input {start + frame}{' with stalls' * bool(seed)}, the engine gave "
                f"{found[frame, element]} for output {element}, and the reference "
                f"{expected[start + frame, element]}; {len(wrong):,} outputs differ. "
                "Please report this fault."
            )
        return found, _timing(program, run, len(found))

    starts = range(0, len(codes), step)
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(checked, [(seed, start) for seed in (None, 1) for start in starts]))
    return np.vstack([found for found, _ in results[: len(starts)]]), results[0][1] | {"frames": len(codes)}


def _timing(program: Program, run: Run, frames: int) -> dict[str, Any]:
    counters = dict(zip(driver.COUNTERS, run.reads[2 * frames :], strict=True))
    labels: Sequence[str] = [each.layer for each in program.instructions if each.opcode == "conv"]
    ends = run.streams[RETIRED].data.view("<u4").ravel()[-len(labels) :].tolist()
    # An operation's time runs from the end of the CONV before it, so it includes any wait for its data.
    ends[-1], spent = counters["cycles"], Counter[str]()
    for label, before, end in zip(labels, [0, *ends], ends, strict=False):
        spent[label] += end - before
    return {
        "cycles_per_frame": math.ceil(run.cycles / frames),
        "latency_cycles": counters["cycles"],
        "dram_bytes_per_frame": BEAT_BYTES * (counters["beats_read"] + counters["beats_written"]),
        "counters": counters,
        "operation_cycles": dict(spent),
    }
