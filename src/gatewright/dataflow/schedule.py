"""When each beat of a frame can pass through an idle design, which gives its latency.

A kernel is a step for each input, which takes a beat a cycle, and a step for its work. A step is a run of
equal parts, each of which starts when the one before has ended and the parts that it needs have arrived.
Buffers are taken to be deep enough, and `waiting_beats` says how deep that is.
docs/internals/compiler.md has a worked example.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.dataflow.kernels.base import Foldings, Kernel
from gatewright.dataflow.kernels.movement import adapter_delay
from gatewright.dataflow.plan import QUEUE_CYCLES, Plan

_MOST_PARTS = 4096
"""A step with more beats than this has several in each part."""
_ROUNDING = 1e-7


class Step(NamedTuple):
    kernel: str
    port: int | None = None
    """The input that it takes in, or None for the kernel's work."""


class Duration(NamedTuple):
    cycles: float
    """For all of a step's parts, if none waits."""
    lag: float
    """From a part's last cycle until it arrives."""


Durations = Mapping[Step, Duration]
Times = dict[Step, NDArray]
"""For each part of each step, the cycle in which it arrives."""
Path = dict[Step, float]
"""The steps that a chain of waits passes through, and the share of each one's cycles that it takes."""


def length(path: Path, durations: Durations) -> float:
    return sum(share * durations[step].cycles + durations[step].lag for step, share in path.items())


class Schedule:
    """What waits for what. Durations are given later, so that the search can try many."""

    def __init__(self, kernels: list[Kernel], foldings: Foldings, by_element: bool = False) -> None:
        """With `by_element`, the widths of beats are left out, so that it holds for other foldings too."""
        self._parts: dict[Step, int] = {}
        self._needs: dict[Step, dict[Step, NDArray]] = {}
        """For each part of a step, the last part that it needs of each earlier step."""
        out_lanes: dict[str, int] = {}
        for kernel in kernels:
            folding, ports = foldings[kernel.name], range(len(kernel.inputs))
            wanted, out_lanes[kernel.name] = ([1] * len(ports), 1) if by_element else kernel.lanes(folding)
            for port, name in enumerate(kernel.inputs):
                size, gathered = (
                    kernel.frames * kernel.sources[port].size,
                    math.lcm(out_lanes[name], wanted[port]),
                )
                ends = _ends(size // wanted[port])
                self._add(
                    Step(kernel.name, port),
                    [Step(name)],
                    np.ceil(ends * size / gathered - _ROUNDING) * gathered / size,
                )
            needs = ((np.arange(kernel.frames)[:, None] + kernel.needs(folding)) / kernel.frames).ravel()
            ends = _ends(kernel.frames * kernel.output.size // out_lanes[kernel.name])
            self._add(
                Step(kernel.name),
                [Step(kernel.name, port) for port in ports],
                needs[_part_at(ends, len(needs))],
            )
        read = {name for kernel in kernels for name in kernel.inputs}
        self._sinks = [Step(kernel.name) for kernel in kernels if kernel.name not in read]

    def _add(self, step: Step, earlier: list[Step], shares: NDArray) -> None:
        self._parts[step] = len(shares)
        self._needs[step] = {source: _part_at(shares, self._parts[source]) for source in earlier}

    def _offsets(self, step: Step, durations: Durations) -> NDArray:
        """When each part would arrive if the step started at cycle 0 and never waited."""
        (cycles, lag), parts = durations[step], self._parts[step]
        return np.arange(1, parts + 1) * (cycles / parts) - 1 + lag

    def _ready(self, step: Step, times: Times, durations: Durations) -> NDArray:
        """For each part, the start that the step would need for that part alone not to wait."""
        parts = self._parts[step]
        arrivals = [times[source][needed] for source, needed in self._needs[step].items()]
        latest = np.maximum.reduce(arrivals) if arrivals else np.zeros(parts)
        return latest - np.arange(parts) * (durations[step].cycles / parts)

    def earliest(self, durations: Durations, given: Times | None = None) -> Times:
        """`given` holds back the steps that it names."""
        times = dict(given or {})
        for step in self._parts:
            if step not in times:
                start = np.maximum.accumulate(self._ready(step, times, durations))
                times[step] = start + self._offsets(step, durations)
        return times

    def latency(self, times: Times) -> float:
        return float(max(times[sink][-1] for sink in self._sinks)) + 1

    def critical_path(self, durations: Durations) -> Path:
        """The chain of waits that sets the latency."""
        times, path = self.earliest(durations), {}
        step = max(self._sinks, key=lambda sink: times[sink][-1])
        last = self._parts[step] - 1
        while True:
            first = int(self._ready(step, times, durations)[: last + 1].argmax())
            path[step] = (last - first + 1) / self._parts[step]
            awaited = [(source, int(needed[first])) for source, needed in self._needs[step].items()]
            if not awaited:
                return path
            step, last = max(awaited, key=lambda part: times[part[0]][part[1]])

    def unhurried(self, durations: Durations) -> Times:
        """The same latency, with the inputs as late as it allows, so that little waits in buffers."""
        end = self.latency(self.earliest(durations)) - 1
        deadlines = {step: np.full(parts, end) for step, parts in self._parts.items()}
        inputs = {}
        for step in reversed(self._parts):
            offsets = self._offsets(step, durations)
            start = np.minimum.accumulate((deadlines[step] - offsets)[::-1])[::-1]
            for source, needed in self._needs[step].items():
                np.minimum.at(deadlines[source], needed, start + offsets - offsets[0])
            if not self._needs[step]:
                inputs[step] = start + offsets
        return self.earliest(durations, inputs)


def _ends(beats: int) -> NDArray:
    """The share of a step that is done after each of its parts."""
    parts = min(beats, _MOST_PARTS)
    return np.arange(1, parts + 1) / parts


def _part_at(shares: NDArray, parts: int) -> NDArray:
    """Which of so many parts completes each share."""
    return np.clip(np.ceil(shares * parts - _ROUNDING).astype(np.int64) - 1, 0, parts - 1)


def _schedule_of(plan: Plan) -> tuple[Schedule, Durations]:
    durations = {}
    for stage in plan.stages:
        kernel, pace = stage.kernel, stage.kernel.pace(stage.folding)
        durations[Step(kernel.name)] = Duration(kernel.frames * pace.work, pace.lag)
        for port, feed in enumerate(stage.feeds):
            lag = adapter_delay(feed.given, feed.wanted, 0) + (QUEUE_CYCLES if feed.depth else 0)
            durations[Step(kernel.name, port)] = Duration(
                kernel.frames * kernel.sources[port].size / feed.wanted, lag
            )
    foldings = {stage.kernel.name: stage.folding for stage in plan.stages}
    return Schedule([stage.kernel for stage in plan.stages], foldings), durations


def latency_cycles(plan: Plan) -> int:
    """From a frame's first input to its last output, both counted."""
    schedule, durations = _schedule_of(plan)
    return round(schedule.latency(schedule.earliest(durations)))


def waiting_beats(plan: Plan) -> dict[tuple[str, int], int]:
    """By kernel and port, the most beats that wait there for the kernel's other inputs, where any do."""
    schedule, durations = _schedule_of(plan)
    times, waiting = schedule.unhurried(durations), {}
    for kernel in (stage.kernel for stage in plan.stages if len(stage.feeds) > 1):
        steps = [Step(kernel.name, port) for port in range(len(kernel.inputs))]
        for port, step in enumerate(steps):
            parts = len(times[step])
            # A beat can be used once every input has come as far as its start.
            starts = (np.arange(parts) + 0.5) / parts
            leaves = np.maximum.reduce([times[other][_part_at(starts, len(times[other]))] for other in steps])
            held = np.arange(1, parts + 1) - leaves.searchsorted(times[step] + _ROUNDING)
            if held.max() > 1:
                waiting[kernel.name, port] = math.ceil(held.max() * durations[step].cycles / parts)
    return waiting
