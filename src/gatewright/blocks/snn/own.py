"""A user's ONNX or NIR network through the compiler and the chip's RTL, to a folder of results."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.snn.chip import Chip, write_design
from gatewright.blocks.snn.compiler import Program, compile_network
from gatewright.blocks.snn.host import run_verified
from gatewright.blocks.snn.isa import LANES, MOST_COUNT
from gatewright.blocks.snn.lower import lower
from gatewright.blocks.snn.network import Shape
from gatewright.blocks.snn.operators import Chain, Neurons, run_chain
from gatewright.data.arrays import load_arrays
from gatewright.design import MANIFEST, Design
from gatewright.eda.simulate import build_simulator
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path, require_only
from gatewright.paths import cache_dir
from gatewright.records import write_record

_FILES = ("outputs.npy", "metrics.json", "program.txt", "load.bin", "inputs.csv")
_PROFILE, _STALLED = 20, 4


def read_network(path: Path, step_seconds: float | None) -> Chain:
    if path.suffix.lower() in (".nir", ".h5", ".hdf5"):
        from gatewright.blocks.snn.from_nir import read_nir

        if step_seconds is None:
            raise GatewrightError(
                "A NIR file does not say how long a time step is. Give --dt; SpikingJelly and snnTorch "
                "export with 1e-4."
            )
        return read_nir(path, step_seconds)
    from gatewright.blocks.snn.from_onnx import read_onnx

    return read_onnx(path)


def read_inputs(path: Path, shape: Shape, steps: int | None, timed: bool) -> NDArray[Any]:
    """[samples, steps, *shape]. A file without a time axis is repeated for `steps`; `timed` demands them."""
    arrays = load_arrays(path)
    inputs = arrays.get("inputs") if len(arrays) != 1 else next(iter(arrays.values()))
    if inputs is None or inputs.dtype.kind not in "biuf" or not inputs.size or not np.isfinite(inputs).all():
        raise GatewrightError(f"{path} must hold one array, or one named `inputs`, of finite numbers.")
    sizes = ", ".join(map(str, shape))
    if inputs.shape[2:] == shape and steps in (None, inputs.shape[1]):
        return inputs
    if inputs.shape[1:] != shape or (timed and steps is None):
        raise GatewrightError(
            f"{path} has the shape {list(inputs.shape)}. The network takes [samples, {steps or 'steps'}, "
            f"{sizes}], or [samples, {sizes}] with --steps to repeat each."
        )
    if steps is not None and not 1 <= steps <= MOST_COUNT:
        raise GatewrightError(f"--steps must be from 1 to {MOST_COUNT}, not {steps}.")
    return np.broadcast_to(inputs[:, None], (len(inputs), steps or 1, *shape))


def require_replaceable(folder: Path) -> None:
    own = []
    if (folder / "rtl" / MANIFEST).is_file() and (folder / "program.txt").is_file():
        sources = [MANIFEST, *Design.load(folder / "rtl").files]
        own = [*_FILES, "rtl", *(f"rtl/{name}" for name in sources)]
    require_only(folder, (folder / name for name in own), "a chip's results")


def _input_table(program: Program) -> str:
    """What a host needs to make its own input packets."""
    masks = [int.from_bytes(row, "little") for row in np.packbits(program.routes, axis=1, bitorder="little")]
    rows = (
        f"{at},{number},{masks[number // LANES]:#x}\n" for at, number in enumerate(program.partition.ids[0])
    )
    return "input,number,targets\n" + "".join(rows)


def run_network(
    chain: Chain, path: Path, steps: int | None, chip: Chip, mapper: str, folder: Path
) -> dict[str, Any]:
    """Run the inputs at `path`, write the results, and return metrics.json."""
    require_replaceable(folder)
    timed = any(isinstance(operator, Neurons) for operator in chain.operators)
    inputs = read_inputs(path, chain.input_shape, steps, timed)
    lowered, batch = lower(chain, inputs), chain.batch(inputs.shape[1])
    program = compile_network(lowered.network, chip, lowered.encode(inputs[: min(batch, _PROFILE)]), mapper)
    outputs, cycles, agreeing = [], [], 0
    with atomic_path(folder) as scratch:
        simulator = build_simulator(write_design(chip, scratch / "rtl"), cache_dir() / "snn")
        for first in range(0, len(inputs), batch):
            chosen = inputs[first : first + batch]
            result = run_verified(simulator, program, lowered.encode(chosen), _STALLED)
            outputs.append((result.activity.values[-1] / lowered.output_scale).astype(np.float32))
            cycles.append(result.cycles)
            ours, exact = (
                each.sum(axis=1).argmax(axis=1) for each in (outputs[-1], run_chain(chain, chosen)[0])
            )
            agreeing += int(np.sum(ours == exact))
        metrics = {
            "samples": len(inputs),
            "steps": program.steps,
            "cores_used": len(program.cores),
            "latency_cycles": float(np.concatenate(cycles).mean()),
            "longest_cycles": int(np.concatenate(cycles).max()),
            "load_cycles": result.load_cycles,
            "input_scale": lowered.input_scale,
            "output_scale": lowered.output_scale,
            "rounded_layers": lowered.rounded,
            "top1_agreement": agreeing / len(inputs),
        }
        np.save(scratch / "outputs.npy", np.concatenate(outputs).reshape(*inputs.shape[:2], *chain.shape))
        program.load_packets().tofile(scratch / "load.bin")
        (scratch / "program.txt").write_text(program.listing())
        (scratch / "inputs.csv").write_text(_input_table(program))
        write_record(scratch / "metrics.json", metrics)
    return metrics
