"""Run a neuron on the unit's RTL against the workstation, and Hodgkin and Huxley's in floating point."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.riscv import hodgkin_huxley
from gatewright.blocks.riscv.firmware import CODE_WORDS, DATA_WORDS, build_program
from gatewright.blocks.riscv.hardware import run_program
from gatewright.blocks.riscv.native import Results, run_native, updates
from gatewright.data.arrays import load_arrays
from gatewright.design import Design
from gatewright.eda.simulate import Simulator, build_simulator
from gatewright.eda.verify import Mismatch, verify
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.records import Record

MOST_UPDATES = 10_000_000
_STALLED_UPDATES = 2000


class Measured(Record):
    updates: int
    spikes: int
    cycles_per_update: float
    most_cycles: int
    code_bytes: int
    data_bytes: int


def currents(milliseconds: int) -> dict[str, NDArray[np.float64]]:
    """uA/cm^2 in each update: rest, below threshold, one spike, trains, a rebound and noise."""
    per_ms = round(1 / hodgkin_huxley.STEP_MS)
    times = np.arange(milliseconds * per_ms) / per_ms
    steps: dict[str, NDArray[np.float64]] = {
        f"step of {level}": np.where(times >= 2, float(level), 0.0) for level in (0, 2, 5, 10, 20, 50)
    }
    noise = np.random.default_rng(0).integers(-10, 25, milliseconds).repeat(per_ms).astype(float)
    return {**steps, "release from -8": np.where(times < 15, -8.0, 0.0), "noise": noise}


def write_float_solution(milliseconds: int, inputs: Path, solution: Path) -> None:
    cases = currents(milliseconds)
    driven = np.stack(list(cases.values()), axis=1)
    with atomic_path(inputs) as scratch:
        np.save(scratch, np.rint(driven * hodgkin_huxley.INPUT_PER_MICROAMPERE).astype(np.int32))
    potentials = np.stack([hodgkin_huxley.solve(values) for values in cases.values()], axis=1)
    with atomic_path(solution) as scratch:
        np.savez(scratch, names=list(cases), potentials=potentials)


def measure_neuron(rtl: Path, simulator: Path, folder: Path, settings: Mapping[str, Any]) -> None:
    try_neuron(build_simulator(Design.load(rtl), simulator), folder, **settings)


def try_neuron(
    simulator: Simulator,
    folder: Path,
    source: str,
    defines: Mapping[str, int] | None = None,
    inputs: str | None = None,
    code_words: int = CODE_WORDS,
    data_words: int = DATA_WORDS,
) -> None:
    """Write program.hex, spikes.npy, potentials.npy and measured.json into `folder`."""
    values = _read_inputs(Path(inputs)) if inputs else np.random.default_rng(0).integers(0, 2048, (200, 8))
    program = build_program(source, values.shape[1], defines, code_words, data_words)
    rows = updates(np.arange(values.shape[1]), values, False)
    expected = np.stack(run_native(source, defines, *rows.T))

    def check(stall_seed: int | None) -> tuple[Results, NDArray[np.int64]]:
        count = len(rows) if stall_seed is None else _STALLED_UPDATES
        results, cycles = run_program(simulator, program, rows[:count], stall_seed)
        if len(wrong := np.flatnonzero((np.stack(results) != expected[:, :count]).any(axis=0))):
            step, number = divmod(int(wrong[0]), values.shape[1])
            raise Mismatch(
                f"{source} gives another result on the unit than on the workstation, first for neuron "
                f"{number} in step {step}. Look for undefined behaviour, and for `long` or pointers in sums"
            )
        return results, cycles

    (spikes, potentials), cycles = verify(check)
    with atomic_path(folder) as scratch:
        scratch.mkdir()
        (scratch / "program.hex").write_text("".join(f"{at:04x}{word:08x}\n" for at, word in program.writes))
        np.save(scratch / "spikes.npy", spikes.reshape(values.shape))
        np.save(scratch / "potentials.npy", potentials.reshape(values.shape))
        Measured(
            updates=len(rows),
            spikes=int(spikes.sum()),
            cycles_per_update=float(np.diff(cycles).mean()),
            most_cycles=int(np.diff(cycles).max()),
            code_bytes=program.code_bytes,
            data_bytes=program.data_bytes,
        ).save(scratch / "measured.json")


def _read_inputs(path: Path) -> NDArray[np.generic]:
    values, *others = [*load_arrays(path).values()] or [np.empty(0)]
    if others or values.ndim not in (1, 2) or values.dtype.kind not in "biuf" or len(values) < 2:
        raise GatewrightError(
            f"{path} must hold one array of numbers [steps, neurons], of two steps or more."
        )
    if not 0 < values.size <= MOST_UPDATES:
        raise GatewrightError(f"{path} holds {values.size:,} inputs. Give 2 to {MOST_UPDATES:,}.")
    return values.reshape(len(values), -1)
