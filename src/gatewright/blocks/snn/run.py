"""A user's ONNX or NIR network through the compiler and the chip's RTL, to a folder of results."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.snn.chip import Chip, write_design
from gatewright.blocks.snn.comparison import compare
from gatewright.blocks.snn.compiler import Program, compile_network
from gatewright.blocks.snn.host import run_verified
from gatewright.blocks.snn.isa import LANES, MOST_COUNT
from gatewright.blocks.snn.lower import lower
from gatewright.blocks.snn.network import Shape
from gatewright.blocks.snn.operators import Chain, Neurons
from gatewright.data.arrays import load_arrays
from gatewright.eda.simulate import build_simulator
from gatewright.errors import GatewrightError
from gatewright.fidelity import OutputKind
from gatewright.outputs import writing_folder
from gatewright.paths import cache_dir
from gatewright.records import Record

_FILES = ("outputs.npy", "metrics.json", "program.txt", "load.bin", "inputs.csv")
_PROFILED_SAMPLES, _STALLED_SAMPLES = 20, 4


class Metrics(Record):
    samples: int
    steps: int
    cores_used: int
    latency_cycles: float
    longest_cycles: int
    load_cycles: int
    input_scale: float
    output_scale: float
    rounded_layers: tuple[int, ...]
    top1_agreement: float
    loss_kind: OutputKind
    loss_percent: float


def read_network(path: Path, step_seconds: float | None) -> Chain:
    if path.suffix.lower() in (".nir", ".h5", ".hdf5"):
        from gatewright.blocks.snn.from_nir import read_nir

        if step_seconds is None:
            raise GatewrightError(
                "A NIR file does not say how long a time step is. Give --dt; SpikingJelly and snnTorch "
                "export with 1e-4."
            )
        return read_nir(path, step_seconds)
    if step_seconds is not None:
        raise GatewrightError(f"{path} is read as ONNX, which describes one time step itself. Drop --dt.")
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


def _input_table(program: Program) -> str:
    """What a host needs to make its own input packets."""
    masks = [int.from_bytes(row, "little") for row in np.packbits(program.routes, axis=1, bitorder="little")]
    rows = (
        f"{at},{number},{masks[number // LANES]:#x}\n" for at, number in enumerate(program.partition.ids[0])
    )
    return "input,number,targets\n" + "".join(rows)


def run_network(
    chain: Chain, path: Path, steps: int | None, chip: Chip, mapper: str, max_loss: float, out: Path
) -> Metrics:
    """Run the inputs at `path` on the RTL, and write the results into `out`."""
    if not max_loss >= 0:
        raise GatewrightError(f"--max-loss is a percentage from 0 on, not {max_loss:g}.")
    timed = any(isinstance(operator, Neurons) for operator in chain.operators)
    inputs = read_inputs(path, chain.input_shape, steps, timed)
    lowered, batches = lower(chain, inputs), chain.batches(inputs)
    loss, agreement = compare(chain, lowered, inputs, max_loss)
    program = compile_network(lowered.network, chip, lowered.encode(batches[0][:_PROFILED_SAMPLES]), mapper)
    outputs, cycles = [], []
    with writing_folder(out, "snn", _FILES) as folder:
        simulator = build_simulator(write_design(chip, folder / "rtl"), cache_dir() / "snn")
        for batch in batches:
            result = run_verified(simulator, program, lowered.encode(batch), _STALLED_SAMPLES)
            outputs.append((result.activity.values[-1] / lowered.output_scale).astype(np.float32))
            cycles += result.cycles.tolist()
        metrics = Metrics(
            samples=len(inputs),
            steps=program.steps,
            cores_used=len(program.cores),
            latency_cycles=float(np.mean(cycles)),
            longest_cycles=max(cycles),
            load_cycles=result.load_cycles,
            input_scale=lowered.input_scale,
            output_scale=lowered.output_scale,
            rounded_layers=lowered.rounded,
            top1_agreement=agreement,
            loss_kind=loss.kind,
            loss_percent=loss.percent,
        )
        np.save(folder / "outputs.npy", np.concatenate(outputs).reshape(*inputs.shape[:2], *chain.shape))
        program.load_packets().tofile(folder / "load.bin")
        (folder / "program.txt").write_text(program.listing())
        (folder / "inputs.csv").write_text(_input_table(program))
        metrics.save(folder / "metrics.json")
    return metrics
