"""Sends frames through a streaming design, and checks every output against the reference."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.eda.beats import unpack
from gatewright.eda.simulate import Beats, Dram, Run, Simulator, Write
from gatewright.eda.verify import (
    STALL_SEED,
    Mismatch,
    Timing,
    require_frames,
    steady_period,
    trace_file,
    verify,
)
from gatewright.hdl.module import Link
from gatewright.hdl.stitch import End, Ends

Codes = NDArray[np.int64]


@dataclass
class Trial:
    """Frames to send, and what must come of them."""

    ends: Ends
    beats: Mapping[str, NDArray[np.uint8]]
    """[beat, byte] of all the frames, for each source."""
    expected: Codes
    """[frame, element], with one sink's elements after another's."""
    layers: Callable[[int], Mapping[str, tuple[Link, Codes]]]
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


def verify_streams(
    simulator: Simulator, trial: Trial, *, traces: Path | None = None, seed: int = STALL_SEED, jobs: int = 2
) -> tuple[Codes, Timing]:
    """The RTL's output codes [frame, element], and its speed without stalls. Waveforms go into `traces`."""
    count, sources, sinks = len(trial.expected), trial.ends.sources, trial.ends.sinks
    order = np.arange(max(count, trial.least_frames)) % count

    def beats_for(port: str, frames: int) -> Beats:
        beats, total = trial.beats[port], frames * sources[port].beats
        sent = beats[:total] if frames <= count else np.resize(beats, (total, beats.shape[1]))
        return Beats(sent, np.arange(1, total + 1) % sources[port].beats == 0)

    def run(
        frames: int, stall_seed: int | None, record: Sequence[str] = (), trace: Path | None = None
    ) -> Run:
        return simulator.run(
            {port: beats_for(port, frames) for port in sources},
            {port: frames * end.beats for port, end in sinks.items()},
            stall_seed=stall_seed,
            lite=trial.writes,
            record=record,
            trace=trace,
            idle_limit=trial.idle_limit,
            dram=trial.dram,
        )

    def check(stall_seed: int | None) -> tuple[Run, Codes]:
        inputs = order if stall_seed is None else order[: trial.stalled_frames]
        trace = trace_file(traces, stall_seed)
        result = run(len(inputs), stall_seed, trace=trace)
        codes = np.hstack([_frames(result.streams[port].data, end) for port, end in sinks.items()])
        if len(wrong := np.argwhere(codes != trial.expected[inputs])):
            frame, element = wrong[0].tolist()
            probed = run(frame + 1, stall_seed, [probe.name for probe in simulator.design.probes])
            place = _first_difference(probed, frame, trial.layers(int(order[frame])))
            wanted = trial.expected[order[frame], element]
            place = place or f"output element {element} is {codes[frame, element]}, not {wanted}"
            raise Mismatch(f"on input {order[frame]}, {place}")
        for port, end in sinks.items():
            require_frames(result.streams[port].last, end.beats)
        return result, codes

    smooth, codes = verify(check, seed=seed, jobs=jobs)
    start = min(smooth.first_cycle[port] for port in sources)
    ends = np.max([smooth.streams[port].cycle[n - 1 :: n] for port, (_, n) in sinks.items()], axis=0)
    batch_ends = ends[trial.batch - 1 :: trial.batch]
    if trial.dram:
        batch_ends = batch_ends[:-1]  # the last batch has the DRAM to itself
    period = round(steady_period(start, batch_ends) / trial.batch, 2)
    timing = Timing(
        cycles_per_frame=int(period) if period.is_integer() else period,
        latency_cycles=int(ends[0] - start) + 1,
        frames=count,
    )
    if trial.dram:
        timing.dram_bytes_per_frame = sum(port.read_bytes for port in smooth.traffic.values()) / len(order)
    return codes[:count], timing


def _frames(data: NDArray[np.uint8], end: End) -> Codes:
    return unpack(data, end.link.lanes, end.link.bits).reshape(-1, end.beats * end.link.lanes)


def _first_difference(run: Run, frame: int, layers: Mapping[str, tuple[Link, Codes]]) -> str | None:
    for label, (link, expected) in layers.items():
        if link.name not in run.streams:
            continue  # a netlist has no probes
        stream = unpack(run.streams[link.name].data, link.lanes, link.bits).ravel()
        found = stream[frame * expected.size : (frame + 1) * expected.size]
        if len(wrong := np.flatnonzero(found != expected.ravel()[: len(found)])):
            element = wrong[0]
            values = f"is {found[element]}, not {expected.flat[element]}"
            return f"it starts in layer {label}, whose element {element} {values}"
    return None
