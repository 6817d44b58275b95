"""Simulates a streaming design with and without stalls, and checks every output against the reference."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from gatewright.eda.beats import unpack
from gatewright.eda.simulate import Beats, Dram, Run, Simulator, Write
from gatewright.errors import GatewrightError
from gatewright.frontend.network import Ints
from gatewright.hdl.module import Link
from gatewright.hdl.stitch import SINK, SOURCE

STALL_SEED = 1


class Timing(BaseModel):
    cycles_per_frame: int | float
    latency_cycles: int
    frames: int
    dram_bytes_per_frame: float | None = None
    """Over the whole run, with what was read ahead and any partial batch."""


@dataclass
class Trial:
    """Frames to send, and what must come of them."""

    beats: NDArray[np.uint8]
    """[frame, beat, byte]"""
    expected: Ints
    """[frame, element]"""
    output: Link
    layers: Callable[[int], Mapping[str, tuple[Link, Ints]]]
    """For one frame, each probe's stream and elements, in order. It is called only after a mismatch."""
    least_frames: int = 6
    """Enough to fill every buffer twice over. Fewer frames than this are sent again."""
    idle_limit: int = 100_000
    writes: Sequence[Write] = ()
    dram: Dram | None = None
    batch: int = 1
    """Frames leave in runs of so many."""
    stalled_frames: int | None = None
    """Sends only so many frames in the run with stalls."""


def verify(
    simulator: Simulator, trial: Trial, *, traces: Path | None = None, seed: int = STALL_SEED, jobs: int = 2
) -> tuple[Ints, Timing]:
    """The RTL's output codes [frame, element], and its speed without stalls. Waveforms go into `traces`."""
    count = len(trial.beats)
    order = np.arange(max(count, trial.least_frames)) % count
    sent = trial.beats if len(order) == count else trial.beats[order]
    frame_beats = trial.expected.shape[1] // trial.output.lanes

    def run(
        frames: int, stall_seed: int | None, record: Sequence[str] = (), trace: Path | None = None
    ) -> Run:
        data = sent[:frames].reshape(-1, sent.shape[2])
        last = np.zeros((frames, sent.shape[1]), bool)
        last[:, -1] = True
        return simulator.run(
            {SOURCE: Beats(data, last.ravel())}, {SINK: frames * frame_beats},
            stall_seed=stall_seed, lite=trial.writes, record=record, trace=trace, idle_limit=trial.idle_limit,
            dram=trial.dram,
        )  # fmt: skip

    def checked(stall_seed: int | None) -> tuple[Run, Ints]:
        manner = "without stalls" if stall_seed is None else "with stalls"
        which = order if stall_seed is None else order[: trial.stalled_frames]
        result = run(len(which), stall_seed, trace=traces and traces / f"{manner.replace(' ', '_')}.vcd")
        stream = result.streams[SINK]
        codes = unpack(stream.data, trial.output.lanes, trial.output.bits).reshape(len(which), -1)
        if wrong := np.argwhere(codes != trial.expected[which])[:1].tolist():
            frame, element = wrong[0]
            probed = run(frame + 1, stall_seed, [probe.name for probe in simulator.design.probes])
            place = _first_difference(probed, frame, trial.layers(int(order[frame])))
            wanted = trial.expected[order[frame], element]
            place = place or f"output element {element} is {codes[frame, element]}, not {wanted}"
            raise GatewrightError(
                f"The RTL differs from the reference {manner}, on input {order[frame]}: {place}."
            )
        if not np.array_equal(stream.last, np.arange(1, len(stream.last) + 1) % frame_beats == 0):
            raise GatewrightError(f"{SINK}_tlast does not mark each frame's last beat {manner}.")
        return result, codes

    with ThreadPoolExecutor(jobs) as pool:
        (smooth, codes), _ = pool.map(checked, (None, seed))
    ends = smooth.streams[SINK].cycle[frame_beats - 1 :: frame_beats]
    # The last batch has the DRAM to itself, so it is no part of the steady state.
    batches = ends[trial.batch - 1 :: trial.batch][: -1 if trial.dram else None]
    settled = batches[len(batches) // 2 :]
    period = round(float(settled[-1] - settled[0]) / (len(settled) - 1) / trial.batch, 2)
    latency = int(ends[0] - smooth.first_cycle[SOURCE]) + 1
    timing = Timing(
        cycles_per_frame=int(period) if period.is_integer() else period, latency_cycles=latency, frames=count
    )
    if trial.dram:
        timing.dram_bytes_per_frame = sum(port.read_bytes for port in smooth.traffic.values()) / len(order)
    return codes[:count], timing


def _first_difference(run: Run, frame: int, layers: Mapping[str, tuple[Link, Ints]]) -> str | None:
    for label, (link, expected) in layers.items():
        found = unpack(run.streams[link.name].data, link.lanes, link.bits).ravel()[frame * expected.size :][
            : expected.size
        ]
        if len(wrong := np.flatnonzero(found != expected.ravel()[: len(found)])):
            element = wrong[0]
            values = f"is {found[element]}, not {expected.flat[element]}"
            return f"it starts in layer {label}, whose element {element} {values}"
    return None
