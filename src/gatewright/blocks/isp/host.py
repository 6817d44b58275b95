"""The host's side of the ISP: registers, streams, and the check of the RTL against the fixed-point model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.isp.design import IQ, IQ_BEAT_BITS, IQ_BITS, POINTS, RAW, RAW_LANES
from gatewright.blocks.isp.memory import GROUP_PIXELS, MemoryMap
from gatewright.blocks.isp.pixels import PIXEL
from gatewright.blocks.isp.recording import Recording
from gatewright.blocks.isp.reference import process_fixed
from gatewright.blocks.isp.registers import (
    REGISTERS,
    Registers,
    compile_registers,
    quantise_iq,
    quantise_pattern,
)
from gatewright.blocks.isp.sensor import MAX_FREQUENCIES, SAMPLE_BITS, Buffering
from gatewright.design import Design
from gatewright.eda.beats import Beats, beat_bytes, pack
from gatewright.eda.simulate import Dram, Read, Run, Simulator, Write, build_simulator
from gatewright.eda.verify import Mismatch, require_equal, require_frames, steady_period, verify
from gatewright.records import Record

SIMULATED_BASE_LIMIT = 2**24


def raw_beats(frames: NDArray) -> Beats:
    """Each phase frame in raster order, filled up to a whole beat and ended by tlast."""
    planes = frames.reshape(-1, frames.shape[-2] * frames.shape[-1])
    planes = np.pad(planes, [(0, 0), (0, -planes.shape[1] % RAW_LANES)])
    data = pack(planes.reshape(-1, RAW_LANES), SAMPLE_BITS)
    return Beats(data, _last_of_each(planes.shape[1] // RAW_LANES, len(planes)))


def iq_beats(recording: Recording, order: tuple[int, ...]) -> Beats:
    """A pixel a beat: I and Q of the six lanes, then the pattern."""
    lanes = np.zeros((len(recording.frames), recording.sensor.pixels, 2 * MAX_FREQUENCIES + 1), np.int32)
    lanes[..., -1] = quantise_pattern(recording.pattern_mm).ravel()
    for frame, beats in zip(recording.frames, lanes, strict=True):
        beats[:, : 2 * len(order)] = quantise_iq(frame, order).reshape(2 * len(order), -1).T
    data = pack(lanes.reshape(-1, lanes.shape[-1]), IQ_BITS)[:, : beat_bytes(IQ_BEAT_BITS)]
    return Beats(data, _last_of_each(recording.sensor.pixels, len(lanes)))


def pattern_images(memory: MemoryMap, pattern_mm: NDArray) -> dict[int, NDArray]:
    """The bytes that the host puts in DRAM for the per-pixel pattern, by address."""
    pattern = quantise_pattern(pattern_mm).ravel()
    groups = np.pad(pattern, (0, -len(pattern) % GROUP_PIXELS)).reshape(-1, GROUP_PIXELS)
    halves = pack(groups, SAMPLE_BITS).reshape(-1, 2, 8)
    return {memory.pattern_base + side * memory.region_stride: halves[:, side].ravel() for side in range(2)}


def _last_of_each(beats: int, count: int) -> NDArray:
    return np.tile(np.arange(beats) == beats - 1, count)


def setup(registers: Registers, raw: bool) -> list[Write]:
    """Everything that a host writes to start the ISP."""
    control = REGISTERS["CONTROL_ENABLE"] | (0 if raw else REGISTERS["CONTROL_IQ_INPUT"])
    return [*(Write(*write) for write in registers.writes()), Write(REGISTERS["CONTROL"], control)]


class Speed(Record):
    width: int
    height: int
    frequencies: int
    phases: int
    input: Literal["raw", "I/Q"]
    buffering: Buffering
    clock_mhz: float
    frames_per_second: float | None = None
    frames: int
    cycles_per_frame: float | None = None
    """None for a single frame."""
    latency_cycles: int
    """From a frame's first input to its last output."""
    read_bytes_per_frame: float
    written_bytes_per_frame: float
    seeks_per_frame: float


@dataclass(frozen=True)
class Rig:
    """The simulated ISP, and the clock that sets how much of the DRAM's bandwidth a cycle has."""

    simulator: Simulator
    clock_mhz: float

    @classmethod
    def load(cls, rtl: Path, workdir: Path, clock_mhz: float) -> "Rig":
        return cls(build_simulator(Design.load(rtl), workdir), clock_mhz)

    def run(self, recording: Recording) -> tuple[NDArray, Speed]:
        """The RTL's PIXEL records [frames, height, width]. They equal the model's, stalled or not."""
        expected = process_fixed(recording)

        def check(stall_seed: int | None) -> tuple[NDArray, Speed]:
            run = self._simulate(recording, stall_seed)
            status, frames = run.reads
            if status or frames != len(expected):
                raise Mismatch(f"it ended with the status {status:#x} after {frames} frames")
            points = run.streams[POINTS]
            pixels = points.data.view(PIXEL).reshape(expected.shape)
            for field in PIXEL.names or ():
                require_equal(pixels[field], expected[field], field, ("frame", "row", "column"))
            require_frames(points.last, recording.sensor.pixels)
            return pixels, self._speed(recording, run)

        return verify(check)

    def _simulate(self, recording: Recording, stall_seed: int | None) -> Run:
        # The model's DRAM is a file from address zero, so a high base address keeps only its low bits.
        buffering = recording.sensor.buffering
        low = buffering.model_copy(update={"base_address": buffering.base_address % SIMULATED_BASE_LIMIT})
        registers = compile_registers(recording.sensor.changed(buffering=low))
        memory = np.zeros(registers.memory.base + 2 * registers.memory.region_stride, np.uint8)
        if recording.pattern_mm is not None:
            for address, image in pattern_images(registers.memory, recording.pattern_mm).items():
                memory[address : address + len(image)] = image
        raw = recording.is_raw
        return self.simulator.run(
            {RAW: raw_beats(recording.frames)} if raw else {IQ: iq_beats(recording, registers.order)},
            {POINTS: len(recording.frames) * recording.sensor.pixels},
            stall_seed=stall_seed,
            lite=setup(registers, raw),
            lite_after=[Read(REGISTERS["STATUS"]), Read(REGISTERS["FRAMES_DONE"])],
            dram=Dram.zynq(memory, self.clock_mhz),
        )

    def _speed(self, recording: Recording, run: Run) -> Speed:
        sensor, points, ports = recording.sensor, run.streams[POINTS], run.traffic.values()
        start, ends = run.first_cycle[RAW if recording.is_raw else IQ], points.cycle[points.last]
        period = steady_period(start, ends) if len(ends) > 1 else None
        return Speed(
            width=sensor.width,
            height=sensor.height,
            frequencies=len(sensor.frequencies),
            phases=sensor.phases,
            input="raw" if recording.is_raw else "I/Q",
            buffering=sensor.buffering,
            clock_mhz=self.clock_mhz,
            frames_per_second=self.clock_mhz * 1e6 / period if period else None,
            frames=len(ends),
            cycles_per_frame=period,
            latency_cycles=int(ends[0]) + 1 - start,
            read_bytes_per_frame=sum(port.read_bytes for port in ports) / len(ends),
            written_bytes_per_frame=sum(port.written_bytes for port in ports) / len(ends),
            seeks_per_frame=sum(port.seeks for port in ports) / len(ends),
        )
