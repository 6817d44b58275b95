"""The samples that a design is given, and the files of its outputs."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.backend import Outputs
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.runtime.host import Host, Input, InputError, named_samples
from gatewright.settings import CustomStage, StreamShape

RANDOM_SAMPLES = 8
ONE_OUTPUT, SEVERAL_OUTPUTS = OUTPUT_FILES = ("outputs.npy", "outputs.npz")


@contextmanager
def refusals_of(source: object) -> Iterator[None]:
    """The shipped host code knows nothing of Gatewright's errors, nor of the file that it was given."""
    try:
        yield
    except InputError as error:
        raise GatewrightError(f"{source}: {error}" if source else str(error)) from None


def as_array(inputs: Any) -> NDArray:
    """From an array, a PyTorch tensor or nested lists."""
    try:
        array = np.asarray(inputs.detach().cpu() if hasattr(inputs, "detach") else inputs)
    except (ValueError, TypeError) as error:
        raise GatewrightError(f"The inputs are not one array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise GatewrightError(f"The inputs are of the type {array.dtype}, and must be real numbers.")
    return array


def read_inputs(path: Path, names: Sequence[str] = ("inputs",)) -> NDArray | dict[str, NDArray]:
    """A .npy file's array, or the arrays of a .npz for the inputs `names`."""
    try:
        stored = np.load(path, mmap_mode="r")
        if not isinstance(stored, np.lib.npyio.NpzFile):
            return stored
        with stored:
            keys = _keys(stored.files, names)
            return {name: stored[key] for name, key in keys.items()}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise GatewrightError(f"Cannot read {path} as a .npy or .npz file of numbers: {error}") from error


def _keys(stored: list[str], names: Sequence[str]) -> dict[str, str]:
    """Each input's key: its name, or else its number as in `inputs_0` or NumPy's `arr_0`."""
    spellings = [list(names), *([f"{stem}_{n}" for n in range(len(names))] for stem in ("inputs", "arr"))]
    if len(names) == 1:
        spellings += [["inputs"], stored]
    for keys in spellings:
        if len(keys) == len(names) and set(keys) <= set(stored):
            return dict(zip(names, keys, strict=True))
    raise ValueError(f"it holds the arrays {stored}, and the model's inputs are {list(names)}.")


def named_inputs(inputs: Any, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, NDArray]:
    """The checked samples of each input, from a file, an array or arrays by name."""
    is_file = isinstance(inputs, Path)
    with refusals_of(inputs if is_file else None):
        given = read_inputs(inputs, list(shapes)) if is_file else inputs
        if isinstance(given, Mapping) and len(given) == len(shapes) == 1:
            (given,) = given.values()
        return named_samples(given, shapes)


def as_one_array(samples: Mapping[str, NDArray]) -> NDArray:
    """One input's samples as they are, or a structured array with a field for each input."""
    first, *others = samples.values()
    if not others:
        return first
    joined = np.empty(len(first), [(name, each.dtype, each.shape[1:]) for name, each in samples.items()])
    for name, each in samples.items():
        joined[name] = each
    return joined


def host_samples(host: Host, inputs: Any) -> NDArray:
    """The samples in a file, an array or arrays by name, once the host is known to take them all."""
    samples = as_one_array(named_inputs(inputs, host.input_shapes))
    with refusals_of(inputs if isinstance(inputs, Path) else None):
        host.encode(samples)
    return samples


def raw_codes(stream: StreamShape, inputs: Any) -> NDArray:
    """The samples for custom RTL that reads `stream`."""
    (codes,) = named_inputs(inputs, {"inputs": tuple(stream.shape)}).values()
    if codes.dtype.kind == "f" or codes.min() < 0 or int(codes.max()) >> stream.bits:
        source = f"{inputs}: " if isinstance(inputs, Path) else ""
        raise GatewrightError(
            f"{source}The custom RTL takes integers from 0 to {2**stream.bits - 1}, and these are not."
        )
    return codes


def save_arrays(path: Path, arrays: Mapping[str, NDArray]) -> None:
    """A .npz file under any names, which `np.savez` would take for its own arguments, and with no dates."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)


def save_outputs(folder: Path, outputs: Outputs) -> None:
    if isinstance(outputs, dict):
        with atomic_path(folder / SEVERAL_OUTPUTS) as scratch:
            save_arrays(scratch, outputs)
    else:
        with atomic_path(folder / ONE_OUTPUT) as scratch:
            np.save(scratch, outputs)


def load_outputs(folder: Path) -> Outputs:
    if (folder / ONE_OUTPUT).exists():
        return np.load(folder / ONE_OUTPUT)
    with np.load(folder / SEVERAL_OUTPUTS) as stored:
        return dict(stored)


def random_samples(host: Host, before: CustomStage | None) -> NDArray:
    random = np.random.default_rng(0)
    if before:
        return random.integers(2**before.input.bits, size=(RANDOM_SAMPLES, *before.input.shape))
    return as_one_array({name: _well_spread(source, random) for name, source in host.inputs.items()})


def _well_spread(source: Input, random: np.random.Generator) -> NDArray:
    """Random samples, from whichever usual range spreads best over the input's codes."""
    unit = random.random((RANDOM_SAMPLES, *source.shape))
    low, high = source.arrays["levels"]
    ranges = [(0, 1), (-1, 1), (0, 255)]
    # Where the host only shifts and scales each element, two probes give the range that fills the codes.
    at_zero, at_one = source.levels(np.stack([np.zeros_like(unit[0]), np.ones_like(unit[0])])).astype(float)
    if at_zero.size == unit[0].size and (slope := (at_one - at_zero).reshape(unit[0].shape)).all():
        start = at_zero.reshape(slope.shape)
        ranges.append(((low - start) / slope, (high - start) / slope))  # type: ignore[arg-type]
    dtype = source.arrays["blank"].dtype

    def spread(samples: NDArray) -> float:
        """The entropy of the codes; less than any for samples that the host refuses."""
        try:
            shares = np.unique(source.encode(samples), return_counts=True)[1] / samples.size
        except InputError:
            return -1
        return float(-(shares * np.log(shares)).sum())

    best = max(((first + unit * (last - first)).astype(dtype) for first, last in ranges), key=spread)
    if spread(best) < 0:
        raise GatewrightError("No usual range of inputs suits this model's input quantiser. Give --inputs.")
    return best
