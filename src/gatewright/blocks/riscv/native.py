"""A neuron's C file compiled for the workstation: the reference for the unit's RTL and its compiler."""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gatewright.blocks.riscv.firmware import FIRMWARE, compiler_options
from gatewright.eda.tools import tool
from gatewright.errors import GatewrightError

Results = tuple[NDArray[np.bool_], NDArray[np.int64]]
"""Each update's spike and potential."""

# An update that takes longer than this here would never finish in simulation.
_SECONDS, _SECONDS_PER_UPDATE = 20, 1e-4


def updates(numbers: ArrayLike, inputs: ArrayLike, fresh: ArrayLike) -> NDArray[np.int32]:
    """The three, broadcast together, as rows of (neuron, input, fresh)."""
    rows = np.stack(np.broadcast_arrays(numbers, inputs, fresh), axis=-1).reshape(-1, 3)
    if not len(rows) or not np.array_equal(rows, rows.astype(np.int32)) or rows[:, 0].min() < 0:
        raise GatewrightError("A neuron's inputs must be one or more whole numbers that fit 32 signed bits.")
    return rows.astype(np.int32)


def run_native(
    neuron: str | Path,
    defines: Mapping[str, int] | None,
    numbers: ArrayLike,
    inputs: ArrayLike,
    fresh: ArrayLike = False,
) -> Results:
    """Update the neurons `numbers` in turn, each with its input and, where `fresh`, from rest."""
    rows = updates(numbers, inputs, fresh)
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch:
        program = Path(scratch) / "neuron"
        options = compiler_options(neuron, int(rows[:, 0].max()) + 1, defines, program.parent)
        tool("cxx").run(
            ["-x", "c", *options, FIRMWARE / "native.c", "-o", program], task=f"compile the neuron {neuron}"
        )
        limit = _SECONDS + _SECONDS_PER_UPDATE * len(rows)
        try:
            done = subprocess.run(
                [program], input=rows.tobytes(), capture_output=True, timeout=limit, check=True
            )
        except subprocess.SubprocessError as error:
            raise GatewrightError(
                f"The neuron {neuron} crashed or hung on the workstation. Look for a division by zero, an "
                f"index out of range or an endless loop. ({error})"
            ) from None
    spikes, potentials = np.frombuffer(done.stdout, np.int32).reshape(-1, 2).T
    return spikes.astype(bool), potentials.astype(np.int64)
