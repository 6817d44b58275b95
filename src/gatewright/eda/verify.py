"""The one check that a design passes before a figure is reported, and the one definition of its period."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict

from gatewright.errors import GatewrightError
from gatewright.records import Record

Result = TypeVar("Result")
STALL_SEED = 1


class Timing(Record):
    """A verified design's speed, as the test bench saw it. A back end may add figures of its own."""

    model_config = ConfigDict(extra="allow")

    cycles_per_frame: int | float
    latency_cycles: int
    """From the first input to that frame's last output."""
    frames: int
    dram_bytes_per_frame: int | float | None = None
    """Over the whole run, with what was read ahead and any partial batch."""


class Mismatch(Exception):
    """How a run's outputs differ from the reference, as a phrase that follows a colon."""


def verify(check: Callable[[int | None], Result], *, seed: int = STALL_SEED, jobs: int = 1) -> Result:
    """Call `check(stall_seed)` without and with random stalls, and return what it gave without.

    `check` simulates the design and compares it with the reference by `require_equal`, or raises Mismatch.
    """

    def checked(stall_seed: int | None) -> Result:
        with comparing(stall_seed):
            return check(stall_seed)

    with ThreadPoolExecutor(jobs) as pool:
        without_stalls, _ = pool.map(checked, (None, seed))
    return without_stalls


@contextmanager
def comparing(stall_seed: int | None) -> Iterator[None]:
    """Report a Mismatch in one run. Only a run too long to repeat needs this without `verify`."""
    try:
        yield
    except Mismatch as mismatch:
        raise GatewrightError(
            f"The RTL differs from the reference {manner(stall_seed)}: {mismatch}."
        ) from None


def manner(stall_seed: int | None) -> str:
    return "without stalls" if stall_seed is None else "with stalls"


def trace_file(folder: Path | None, stall_seed: int | None) -> Path | None:
    """Where a run's waveforms go, if there is a `folder` for them."""
    return folder / f"{manner(stall_seed).replace(' ', '_')}.vcd" if folder else None


def require_equal(found: NDArray, expected: NDArray, what: str, axes: Sequence[str] = ()) -> None:
    """Raise Mismatch, naming the first difference by `axes` such as ("frame", "row")."""
    if found.shape != expected.shape:
        raise Mismatch(f"{what} has the shape {list(found.shape)}, not {list(expected.shape)}")
    if len(wrong := np.argwhere(found != expected)):
        first = tuple(wrong[0].tolist())
        place = ", ".join(f"{axis} {index}" for axis, index in zip(axes, first, strict=False)) or list(first)
        raise Mismatch(
            f"{what} at {place} is {found[first]}, not {expected[first]}; "
            f"{len(wrong):,} of {found.size:,} differ"
        )


def require_frames(last: NDArray[np.bool_], beats_per_frame: int) -> None:
    """Raise Mismatch unless a sink's tlast marks the last beat of each frame, and no other."""
    require_equal(last, np.arange(1, len(last) + 1) % beats_per_frame == 0, "tlast", ["beat"])


def steady_period(start: int, ends: Sequence[int] | NDArray) -> float:
    """Cycles for each frame: the mean time between the frames' last outputs, over the later half of a run.

    It spans at least two gaps if there are as many. One frame gives the time since `start`, its first input.
    """
    if len(ends) == 1:
        return int(ends[0]) - start
    first = min(len(ends) // 2, max(len(ends) - 3, 0))
    settled = [int(end) for end in ends[first:]]
    return (settled[-1] - settled[0]) / (len(settled) - 1)
