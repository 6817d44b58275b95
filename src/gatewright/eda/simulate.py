"""Run a design in the test bench."""

from __future__ import annotations

import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.design import Design, Stream
from gatewright.eda.beats import Beats, beat_bytes
from gatewright.eda.stimulus import Dram, Operation, Poll, Read, Wait, WaitInterrupt, Write
from gatewright.eda.tools import error_excerpt, raise_stack_limit
from gatewright.eda.verilate import compile_bench
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path

__all__ = ["Beats", "Dram", "Poll", "Read", "Wait", "WaitInterrupt", "Write", "build_simulator"]


@dataclass(frozen=True)
class Recording:
    data: NDArray[np.uint8]
    last: NDArray[np.bool_]
    cycle: NDArray[np.int64]


@dataclass(frozen=True)
class Traffic:
    """What crossed one DRAM port. `seeks` are the bursts that did not follow on from the one before."""

    read_bytes: int
    written_bytes: int
    bursts: int
    seeks: int


@dataclass(frozen=True)
class Run:
    streams: dict[str, Recording]
    """Every sink, and the probes that were recorded."""
    first_cycle: dict[str, int]
    """When each source's first beat was taken. Cycle 0 is the first after reset."""
    cycles: int
    """Until the last expected beat or the last AXI-Lite operation."""
    reads: list[int]
    """The unsigned result of each `Read`, in order."""
    interrupts: list[int]
    """The cycle at which each `WaitInterrupt` saw `irq`."""
    beats: dict[str, int]
    """How many beats crossed each source, probe and sink."""
    memory: NDArray[np.uint8]
    """The DRAM's final contents."""
    traffic: dict[str, Traffic]


class SimulationError(GatewrightError):
    """A run that went wrong. `run` holds what was recorded until then."""

    def __init__(self, message: str, run: Run | None = None) -> None:
        super().__init__(message)
        self.run = run


class Deadlock(SimulationError):
    """Nothing moved for `idle_limit` cycles."""


class _Channel(NamedTuple):
    valid: int
    ready: int
    beats: int
    detail: int
    """A source's first cycle, or an address channel's seeks."""


@dataclass(frozen=True)
class Simulator:
    design: Design
    program: Path
    traces: bool

    def run(
        self,
        sources: Mapping[str, Beats] | None = None,
        expect: Mapping[str, int] | None = None,
        *,
        stall_seed: int | None = None,
        lite: Sequence[Operation] = (),
        lite_after: Sequence[Operation] = (),
        dram: Dram | None = None,
        record: Sequence[str] = (),
        trace: Path | None = None,
        idle_limit: int = 100_000,
        max_cycles: int = 1 << 40,
        drain_cycles: int = 256,
    ) -> Run:
        """Reset, do `lite`, stream until every source is empty and every sink full, then do `lite_after`.

        Sinks listen throughout and for `drain_cycles` more; a beat beyond `expect` is an error.
        """
        design, sources, expect = self.design, sources or {}, expect or {}
        _check_names("source", sources, design.sources)
        _check_names("sink", expect, design.sinks)
        _check_names("probe", record, design.probes)
        if trace and not self.traces:
            raise GatewrightError("Waveforms need a simulator built with trace=True.")
        if bool(design.dram_ports) != (dram is not None):
            raise GatewrightError(f"Pass `dram` if, and only if, {design.top} has DRAM ports.")
        recorded = design.sinks + [probe for probe in design.probes if probe.name in record]
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self.program.parent)))
            waves = stack.enter_context(atomic_path(Path(trace).absolute())) if trace else ""
            seed = f"{stall_seed is not None:d} {(stall_seed or 0) % 2**64}"
            job = [f"{seed} {idle_limit} {max_cycles} {drain_cycles} {_quoted(waves)}"]
            job += [_source(stream, sources.get(stream.name), folder) for stream in design.sources]
            for role, streams in {"probe": design.probes, "sink": design.sinks}.items():
                for stream in streams:
                    path = _quoted(folder / f"{stream.name}.beats" if stream in recorded else "")
                    job.append(f"{role} {stream.name} {stream.bits} {expect.get(stream.name, 0)} {path}")
            if dram is not None:
                dram.contents.tofile(folder / "memory")
                job.append(f"memory {dram.contents.nbytes} {dram.bytes_per_cycle or 0}")
                job.append(_quoted(folder / "memory"))
                job += [f"port {port.name} {port.bits}" for port in design.dram_ports]
            steps = [*lite, None, *lite_after]
            job += ["streams 0 0 0" if step is None else step.encode(design) for step in steps]
            report, printed = self._execute(job, folder)
            channels = {
                name: _Channel(*map(int, numbers)) for name, *numbers in map(str.split, report["channel"])
            }
            cycles, stopped, step = map(int, report["end"][0].split())
            run = _collect(design, recorded, channels, folder, cycles, report)
        when = f"cycle {stopped}" + ("" if stall_seed is None else f" with stall seed {stall_seed}")
        if report["fault"]:
            message = f"{design.top} failed at {when}: {report['fault'][0]}.\n{error_excerpt(printed)}"
            raise SimulationError(message.strip(), run)
        if step < len(steps):
            cause = _blockage(design, channels, expect, steps[step])
            raise Deadlock(f"{design.top} deadlocked by {when}, idle for {idle_limit} cycles: {cause}", run)
        return run

    def _execute(self, job: list[str], folder: Path) -> tuple[dict[str, list[str]], str]:
        """The bench's report, by the first word of each line, and what the design printed."""
        (folder / "job").write_text("\n".join(job) + "\n")
        raise_stack_limit()
        result = subprocess.run(
            [self.program, folder / "job", folder / "report"],
            cwd=self.design.folder,  # where memory images are
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if result.returncode or "$readmem file not found" in result.stdout:
            raise SimulationError(
                f"The simulation of {self.design.top} failed (status {result.returncode}):\n"
                + error_excerpt(result.stdout)
            )
        report: dict[str, list[str]] = defaultdict(list)
        for line in (folder / "report").read_text().splitlines():
            kind, _, rest = line.partition(" ")
            report[kind].append(rest)
        return report, result.stdout


def build_simulator(
    design: Design,
    workdir: Path,
    *,
    trace: bool = False,
    optimise: bool = True,
    cycles: int | None = None,
    jobs: int = 2,
) -> Simulator:
    """Compile `design` into `workdir`, unless it is there already.

    `optimise=False` keeps loops rolled, which suits large designs. `cycles` is about how long a run will be,
    if known: a brief one is compiled without any optimisation.
    """
    program = compile_bench(
        design, Path(workdir).absolute(), trace=trace, optimise=optimise, cycles=cycles, jobs=jobs
    )
    return Simulator(design, program, trace)


def _quoted(path: Path | str) -> str:
    """As C++'s std::quoted reads it."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _check_names(role: str, names: Iterable[str], streams: list[Stream]) -> None:
    known = [stream.name for stream in streams]
    for name in names:
        if name not in known:
            raise GatewrightError(f"The design has no {role} {name!r}; it has {', '.join(known) or 'none'}.")


def _source(stream: Stream, beats: Beats | None, folder: Path) -> str:
    """Write a source's data and then its tlast flags, and return its line of the job."""
    width = beat_bytes(stream.bits)
    data = np.empty((0, width), np.uint8) if beats is None else beats.data
    if data.dtype != np.uint8 or data.shape[1:] != (width,):
        raise GatewrightError(
            f"{stream.name} takes uint8 [beats, {width}], not {data.dtype} {list(data.shape)}; use pack()."
        )
    if beats is None or beats.last is None:
        last = np.zeros(len(data), bool)
        last[-1:] = True
    else:
        last = np.asarray(beats.last, bool)
    if last.shape != (len(data),):
        raise GatewrightError(f"{stream.name} has {len(data)} beats but tlast of shape {list(last.shape)}.")
    path = folder / f"{stream.name}.beats"
    with path.open("wb") as file:
        np.ascontiguousarray(data).tofile(file)
        last.tofile(file)
    return f"source {stream.name} {stream.bits} {len(data)} {_quoted(path)}"


def _collect(
    design: Design,
    recorded: list[Stream],
    channels: dict[str, _Channel],
    folder: Path,
    cycles: int,
    report: Mapping[str, list[str]],
) -> Run:
    streams = {}
    for stream in recorded:
        layout = np.dtype([("cycle", "<i8"), ("last", "?"), ("data", "u1", (beat_bytes(stream.bits),))])
        beats = np.fromfile(folder / f"{stream.name}.beats", layout)
        streams[stream.name] = Recording(*(beats[field].copy() for field in ("data", "last", "cycle")))
    traffic = {}
    for port in design.dram_ports:
        ar, r, aw, w = (channels[f"{port.name}_{name}"] for name in ("ar", "r", "aw", "w"))
        width = port.bits // 8
        traffic[port.name] = Traffic(
            r.beats * width, w.beats * width, ar.beats + aw.beats, ar.detail + aw.detail
        )
    first_cycle = {stream.name: channels[f"{stream.name}_t"].detail for stream in design.sources}
    counts = {name.removesuffix("_t"): state.beats for name, state in channels.items() if name.endswith("_t")}
    memory = np.fromfile(folder / "memory", np.uint8) if traffic else np.empty(0, np.uint8)
    reads, interrupts = list(map(int, report["read"])), list(map(int, report["interrupt"]))
    return Run(streams, first_cycle, cycles, reads, interrupts, counts, memory, traffic)


def _blockage(
    design: Design, channels: dict[str, _Channel], expect: Mapping[str, int], step: Operation | None
) -> str:
    """Streams that offer a beat in vain, the one furthest downstream first, and what is still awaited."""
    causes = [
        f"{name.removesuffix('_t')} is blocked (valid but not ready) after {state.beats} beats"
        for name, state in reversed(channels.items())
        if state.valid and not state.ready
    ]
    if step is not None:
        return "; ".join([f"{step} does not complete", *causes]) + "."
    for sink in design.sinks:
        beats = channels[f"{sink.name}_t"].beats
        if beats < expect.get(sink.name, 0):
            causes.append(f"{sink.name} is starved after {beats} of {expect[sink.name]} beats")
    moved = ", ".join(f"{probe.name} {channels[f'{probe.name}_t'].beats}" for probe in design.probes)
    return "; ".join(causes) + "." + (f" Beats so far: {moved}." if moved else "")
