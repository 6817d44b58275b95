"""Runs a program on the engine's RTL against the DRAM model, and checks it against the integer network."""

from __future__ import annotations

import math
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.eda.simulate import Dram, Read, Run, Simulator, WaitInterrupt, Write
from gatewright.eda.stimulus import Operation
from gatewright.eda.verify import require_equal, steady_period, trace_file
from gatewright.eda.verify import verify as verify_design
from gatewright.engine.hardware import BEAT_BYTES, REGISTERS, RETIRED
from gatewright.engine.program import Program
from gatewright.errors import GatewrightError
from gatewright.frontend.network import Ints, Network
from gatewright.runtime import driver

_BASE = 4096
"""Not zero, so that a program that ignored its base would fail."""
_BYTES_PER_RUN = 1 << 26
_COUNTERS = {each.name: each.address for each in REGISTERS.registers if each.address >= REGISTERS["CYCLES"]}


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
        source, result = inputs + frame * program.input.size, outputs + frame * program.output.size
        steps += [Write(address, value) for address, value in driver.start(_BASE, source, result)]
        steps += [WaitInterrupt(), Read(driver.STATUS), Read(driver.INSTRUCTION)]
    run = simulator.run(
        lite=steps + [Read(address) for address in _COUNTERS.values()],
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
    stalled_frames: int | None = None,
) -> tuple[Ints, dict[str, Any]]:
    """The RTL's codes for every input, and its timing.

    The first `stalled_frames` inputs, or else all, run again with random delays on the buses.
    """
    expected = np.vstack(
        [network.compute(codes[batch])[network.output] for batch in network.batches(len(codes))]
    )
    step = max(1, _BYTES_PER_RUN // (program.input.size + program.output.size))

    def check(stall_seed: int | None) -> tuple[Ints, dict[str, Any]]:
        sent = codes if stall_seed is None else codes[:stalled_frames]
        trace = trace_file(traces, stall_seed)
        outputs, first_run = run_frames(simulator, program, sent[:step], clock_mhz, stall_seed, trace)
        later = (sent[start : start + step] for start in range(step, len(sent), step))
        parts = (run_frames(simulator, program, part, clock_mhz, stall_seed) for part in later)
        found = np.vstack([outputs, *(part for part, _ in parts)])
        require_equal(found, expected[: len(sent)], "the engine's output", ["input", "element"])
        return found, _timing(program, first_run) | {"frames": len(sent)}

    return verify_design(check, jobs=jobs)


def _timing(program: Program, run: Run) -> dict[str, Any]:
    counters = dict(zip(_COUNTERS, run.reads[-len(_COUNTERS) :], strict=True))
    labels = [each.layer for each in program.instructions if each.opcode == "conv"]
    ends = run.streams[RETIRED].data.view("<u4").ravel()[-len(labels) :].tolist()
    # An operation's time runs from the end of the CONV before it, so it includes any wait for its data.
    ends[-1] = counters["cycles"]
    spent = Counter[str]()
    for label, before, end in zip(labels, [0, *ends], ends, strict=False):
        spent[label] += end - before
    return {
        "cycles_per_frame": math.ceil(steady_period(0, run.interrupts)),
        "latency_cycles": counters["cycles"],
        "dram_bytes_per_frame": BEAT_BYTES * (counters["beats_read"] + counters["beats_written"]),
        "counters": counters,
        "operation_cycles": dict(spent),
    }
