"""The ISP's RTL as a design, and a recording's way through its simulation."""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.isp import registers as bus
from gatewright.blocks.isp.fixed import process_fixed
from gatewright.blocks.isp.memory import GROUP_PIXELS, MemoryMap
from gatewright.blocks.isp.pixels import PIXEL
from gatewright.blocks.isp.recording import Recording
from gatewright.blocks.isp.sensor import MAX_FREQUENCIES, SAMPLE_BITS
from gatewright.design import Design, DramPort, Stream
from gatewright.eda.beats import Beats, beat_bytes, pack
from gatewright.eda.simulate import Dram, Read, Run, Simulator, Write
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.paths import RTL

RAW, IQ, POINTS = "s_axis_raw", "s_axis_iq", "m_axis"
RAW_LANES, IQ_BITS, IQ_BEAT_BITS = 8, 18, 232
SIMULATED_BASE_LIMIT = 2**24
COMMON = ("counter", "ram", "fifo", "axi_bursts", "axi_reader", "axi_writer", "axil_bus")
PARTS = ("registers", "capture", "fetch", "gather", "demodulate", "measure", "flying", "smooth", "project")


def source_files() -> list[Path]:
    own = sorted((RTL / "isp").glob("*.sv"), key=lambda path: (not path.stem.endswith("_pkg"), path.name))
    return [RTL / "common" / f"gw_{name}.sv" for name in COMMON] + own


def write_design(folder: Path) -> Design:
    """Copy the RTL, which is the same for every sensor, into a folder of its own."""
    with atomic_path(folder) as scratch:
        scratch.mkdir()
        Design(
            folder=scratch,
            top="gw_isp",
            files=[Path(shutil.copy(path, scratch)).name for path in source_files()],
            sources=[
                Stream(name=RAW, bits=RAW_LANES * SAMPLE_BITS, last=True),
                Stream(name=IQ, bits=IQ_BEAT_BITS, last=True),
            ],
            sinks=[Stream(name=POINTS, bits=8 * PIXEL.itemsize, last=True)],
            lite_address_bits=bus.ADDRESS_BITS,
            dram_ports=[DramPort(name=f"m_axi_w{i}", reads=False) for i in range(2)]
            + [DramPort(name=f"m_axi_r{i}", writes=False) for i in range(2)],
            parts={name: f"gw_isp_{name}" for name in PARTS},
        ).save()
    return Design.load(folder)


def raw_beats(frames: NDArray) -> Beats:
    """Each phase frame in raster order, filled up to a whole beat and ended by tlast."""
    planes = frames.reshape(-1, frames.shape[-2] * frames.shape[-1])
    planes = np.pad(planes, [(0, 0), (0, -planes.shape[1] % RAW_LANES)])
    data = pack(planes.reshape(-1, RAW_LANES), SAMPLE_BITS)
    return Beats(data, _last_of_each(planes.shape[1] // RAW_LANES, len(planes)))


def iq_beats(recording: Recording, order: tuple[int, ...]) -> Beats:
    """A pixel a beat: I and Q of the six lanes, then the pattern."""
    lanes = np.zeros((len(recording.frames), recording.sensor.pixels, 2 * MAX_FREQUENCIES + 1), np.int32)
    lanes[..., -1] = bus.quantise_pattern(recording.pattern_mm).ravel()
    for frame, beats in zip(recording.frames, lanes, strict=True):
        beats[:, : 2 * len(order)] = bus.quantise_iq(frame, order).reshape(2 * len(order), -1).T
    data = pack(lanes.reshape(-1, lanes.shape[-1]), IQ_BITS)[:, : beat_bytes(IQ_BEAT_BITS)]
    return Beats(data, _last_of_each(recording.sensor.pixels, len(lanes)))


def pattern_images(memory: MemoryMap, pattern_mm: NDArray) -> dict[int, NDArray]:
    """The bytes that the host puts in DRAM for the per-pixel pattern, by address."""
    pattern = bus.quantise_pattern(pattern_mm).ravel()
    groups = np.pad(pattern, (0, -len(pattern) % GROUP_PIXELS)).reshape(-1, GROUP_PIXELS)
    halves = pack(groups, SAMPLE_BITS).reshape(-1, 2, 8)
    return {memory.pattern_base + side * memory.region_stride: halves[:, side].ravel() for side in range(2)}


def _last_of_each(beats: int, count: int) -> NDArray:
    return np.tile(np.arange(beats) == beats - 1, count)


def setup(registers: bus.Registers, raw: bool) -> list[Write]:
    """Everything that a host writes to start the ISP."""
    start = Write(bus.CONTROL, bus.ENABLE if raw else bus.ENABLE | bus.IQ_INPUT)
    return [*(Write(*write) for write in registers.writes()), start]


def simulate(simulator: Simulator, recording: Recording, clock_mhz: float, stall_seed: int | None) -> Run:
    # The model's DRAM is a file from address zero, so a high base address keeps only its low bits.
    buffering = recording.sensor.buffering
    low = buffering.model_copy(update={"base_address": buffering.base_address % SIMULATED_BASE_LIMIT})
    registers = bus.compile_registers(recording.sensor.changed(buffering=low))
    memory = np.zeros(registers.memory.base + 2 * registers.memory.region_stride, np.uint8)
    if recording.pattern_mm is not None:
        for address, image in pattern_images(registers.memory, recording.pattern_mm).items():
            memory[address : address + len(image)] = image
    run = simulator.run(
        {RAW: raw_beats(recording.frames)}
        if recording.is_raw
        else {IQ: iq_beats(recording, registers.order)},
        {POINTS: len(recording.frames) * recording.sensor.pixels},
        stall_seed=stall_seed,
        lite=setup(registers, recording.is_raw),
        lite_after=[Read(bus.STATUS), Read(bus.FRAMES_DONE)],
        dram=Dram.zynq(memory, clock_mhz),
    )
    if run.reads != [0, len(recording.frames)]:
        raise GatewrightError(f"The ISP ended with status {run.reads[0]:#x} after {run.reads[1]} frames.")
    return run


@dataclass(frozen=True)
class Timing:
    frames: int
    cycles_per_frame: float | None
    """Between the last pixels of successive frames, so None for a single frame."""
    latency_cycles: int
    """From a frame's first input to its last output."""
    read_bytes_per_frame: float
    written_bytes_per_frame: float
    seeks_per_frame: float


def run_verified(simulator: Simulator, recording: Recording, clock_mhz: float) -> tuple[NDArray, Timing]:
    """The RTL's PIXEL records [frames, height, width], which equal the model's with and without stalls."""
    expected = process_fixed(recording)
    count, size = len(expected), recording.sensor.pixels
    for stall_seed in (1, None):
        run = simulate(simulator, recording, clock_mhz, stall_seed)
        points = run.streams[POINTS]
        pixels = points.data.view(PIXEL).reshape(expected.shape)
        _require_equal(pixels, expected, "without stalls" if stall_seed is None else "with stalls")
        if not np.array_equal(points.last, _last_of_each(size, count)):
            raise GatewrightError("The ISP's tlast does not mark the last pixel of each frame.")
    ends, ports = points.cycle[size - 1 :: size], run.traffic.values()
    return pixels, Timing(
        frames=count,
        cycles_per_frame=float(np.diff(ends).mean()) if count > 1 else None,
        latency_cycles=int(ends[0]) + 1 - run.first_cycle[RAW if recording.is_raw else IQ],
        read_bytes_per_frame=sum(port.read_bytes for port in ports) / count,
        written_bytes_per_frame=sum(port.written_bytes for port in ports) / count,
        seeks_per_frame=sum(port.seeks for port in ports) / count,
    )


def _require_equal(pixels: NDArray, expected: NDArray, how: str) -> None:
    if len(wrong := np.argwhere(pixels != expected)):
        frame, row, column = where = tuple(wrong[0])
        field = next(name for name in PIXEL.names or () if pixels[where][name] != expected[where][name])
        raise GatewrightError(
            f"The ISP's RTL, {how}, differs from its fixed-point model in {len(wrong)} of "
            f"{math.prod(pixels.shape)} pixels. The first is frame {frame}, row {row}, column {column}: "
            f"{field} is {pixels[where][field]}, not {expected[where][field]}."
        )
