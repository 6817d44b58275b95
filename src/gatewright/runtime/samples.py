"""The inputs that a design is simulated on."""

from __future__ import annotations

import zipfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.runtime.host import Host
from gatewright.settings import CustomStage

RANDOM_SAMPLES = 8


def read_samples(path: Path, shape: tuple[int, ...], code_bits: int | None = None) -> NDArray:
    """[sample, *shape] from a .npy file, or from `inputs` in a .npz. With `code_bits` they are raw codes."""
    try:
        stored = np.load(path, mmap_mode="r")
        if isinstance(stored, np.lib.npyio.NpzFile):
            stored = stored["inputs" if len(stored) != 1 else stored.files[0]]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise GatewrightError(
            f"Cannot read {path} as a .npy file of numbers, or a .npz with the array `inputs`: {error}"
        ) from error
    if stored.dtype.kind not in ("biu" if code_bits else "biuf"):
        raise GatewrightError(
            f"{path} holds {stored.dtype}; it must hold {'integers' if code_bits else 'real numbers'}."
        )
    # Axes of one element carry no order, so it is safe to accept them missing or extra.
    own, wanted = ([size for size in sizes if size != 1] for sizes in (stored.shape, shape))
    if not stored.size or (own != wanted and own[1:] != wanted):
        turned = sorted(own[-len(wanted) :]) == sorted(wanted)
        raise GatewrightError(
            f"{path} has the shape {list(stored.shape)}; the design takes [samples, {str(list(shape))[1:]}."
            + " Move its axes into that order." * turned
        )
    samples = stored.reshape(-1, *shape)
    if (
        samples.dtype.kind == "f"
        and not (finite := np.isfinite(samples).reshape(len(samples), -1).all(axis=1)).all()
    ):
        raise GatewrightError(f"Sample {finite.argmin()} of {path} holds a NaN or an infinity.")
    narrow = samples.dtype.kind != "i" and samples.itemsize * 8 <= (code_bits or 0)
    if code_bits and not narrow and not 0 <= samples.min() <= samples.max() < 2**code_bits:
        raise GatewrightError(
            f"{path} holds values outside 0 to {2**code_bits - 1}, the range of the custom RTL's input."
        )
    return samples


def random_samples(host: Host, before: CustomStage | None) -> NDArray:
    """Seeded inputs, from whichever usual range spreads best over the input's codes."""
    random = np.random.default_rng(0)
    if before:
        return random.integers(2**before.input.bits, size=(RANDOM_SAMPLES, *before.input.shape))
    blank = host.arrays["input_blank"]
    unit = random.random((RANDOM_SAMPLES, *blank.shape[1:]))
    low, high = (host.arrays["input_levels"] - host.arrays["input_zero"].mean()) * host.arrays[
        "input_scale"
    ].mean()
    candidates = [
        (a + unit * (b - a)).astype(blank.dtype) for a, b in ((0, 1), (-1, 1), (0, 255), (low, high))
    ]

    def entropy(samples: NDArray) -> float:
        shares = np.unique(host.encode(samples), return_counts=True)[1] / samples.size
        return float(-(shares * np.log(shares)).sum())

    return max(candidates, key=entropy)
