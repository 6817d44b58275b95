"""The inputs that a design is given."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.runtime.host import Host, InputError, as_samples
from gatewright.settings import CustomStage

RANDOM_SAMPLES = 8


@contextmanager
def refusals_of(source: object) -> Iterator[None]:
    """The shipped host code knows nothing of Gatewright's errors, nor of the file that it was given."""
    try:
        yield
    except InputError as error:
        raise GatewrightError(f"{source}: {error}" if source else str(error)) from None


def read_array(path: Path) -> NDArray:
    """From a .npy file, or from `inputs` in a .npz."""
    try:
        stored = np.load(path, mmap_mode="r")
        if isinstance(stored, np.lib.npyio.NpzFile):
            return stored["inputs" if len(stored) != 1 else stored.files[0]]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise GatewrightError(
            f"Cannot read {path} as a .npy file of numbers, or a .npz with the array `inputs`: {error}"
        ) from error
    return stored


def read_samples(path: Path, shape: tuple[int, ...], code_bits: int | None = None) -> NDArray:
    """[sample, *shape]. With `code_bits` they are the raw codes of custom RTL."""
    with refusals_of(path):
        return checked_samples(read_array(path), shape, code_bits)


def checked_samples(inputs: NDArray, shape: tuple[int, ...], code_bits: int | None = None) -> NDArray:
    samples = as_samples(inputs, shape)
    if code_bits and (samples.dtype.kind == "f" or samples.min() < 0 or int(samples.max()) >> code_bits):
        raise InputError(f"The custom RTL takes integers from 0 to {2**code_bits - 1}, and these are not.")
    return samples


def random_samples(host: Host, before: CustomStage | None) -> NDArray:
    """Seeded inputs, from whichever usual range spreads best over the input's codes."""
    random = np.random.default_rng(0)
    if before:
        return random.integers(2**before.input.bits, size=(RANDOM_SAMPLES, *before.input.shape))
    unit = random.random((RANDOM_SAMPLES, *host.input_shape))
    low, high = host.arrays["input_levels"]
    ranges = [(0, 1), (-1, 1), (0, 255)]
    # Where the host only shifts and scales each element, two probes give the range that fills the codes.
    at_zero, at_one = host.levels(np.stack([np.zeros_like(unit[0]), np.ones_like(unit[0])])).astype(float)
    if at_zero.size == unit[0].size and (slope := (at_one - at_zero).reshape(unit[0].shape)).all():
        start = at_zero.reshape(slope.shape)
        ranges.append(((low - start) / slope, (high - start) / slope))  # type: ignore[arg-type]
    dtype = host.arrays["input_blank"].dtype

    def spread(samples: NDArray) -> float:
        """The entropy of the codes; less than any for samples that the host refuses."""
        try:
            shares = np.unique(host.encode(samples), return_counts=True)[1] / samples.size
        except InputError:
            return -1
        return float(-(shares * np.log(shares)).sum())

    best = max(((first + unit * (last - first)).astype(dtype) for first, last in ranges), key=spread)
    if spread(best) < 0:
        raise GatewrightError("No usual range of inputs suits this model's input quantiser. Give --inputs.")
    return best
