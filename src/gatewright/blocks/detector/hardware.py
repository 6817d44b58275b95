"""The detector's RTL as a design, and the way of events through its simulation."""

from __future__ import annotations

import math
import re
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.detector.layout import Geometry, network_image
from gatewright.blocks.detector.model import Model
from gatewright.blocks.spiking.lif import POTENTIAL_BITS
from gatewright.data.events import Events
from gatewright.design import Design, DramPort, Stream
from gatewright.eda.beats import Beats, unpack
from gatewright.eda.simulate import Dram, Poll, Read, Run, Simulator, Write, build_simulator
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.paths import RTL
from gatewright.records import read_record, write_record

EVENTS, OUTPUTS = "s_axis", "m_axis"
IMAGE, STATUS, FRAMES, OUTSIDE, WEIGHTS, ADDITIONS = 0x00, 0x04, 0x08, 0x0C, 0x10, 0x18
MARKER = 1 << 61
PARTS = ("registers", "loader", "binner", "walk", "skip", "spikes", "array")
_SHARED = {
    "common": ("counter", "delay", "ram", "fifo", "axi_bursts", "axi_reader", "axil_bus"),
    "snn": ("leak", "fire", "lif"),
}
_PACKAGE, _GEOMETRY = "gw_detector_pkg.sv", "geometry.json"
_BEAT_LANES, _IMAGE_ADDRESS = 4, 0x1F00


def source_files() -> list[Path]:
    own = sorted((RTL / "detector").glob("*.sv"), key=lambda path: (path.name != _PACKAGE, path.name))
    return [RTL / folder / f"gw_{name}.sv" for folder, names in _SHARED.items() for name in names] + own


def write_design(geometry: Geometry, folder: Path) -> Design:
    package = (RTL / "detector" / _PACKAGE).read_text(encoding="utf-8")
    for field, value in asdict(geometry).items():
        name = field.title().replace("_", "")
        package, count = re.subn(rf"(?<=localparam int {name} = )\d+", str(value), package)
        assert count == 1, name
    with atomic_path(folder) as scratch:
        scratch.mkdir()
        Design(
            folder=scratch,
            top="gw_detector",
            files=[Path(shutil.copyfile(path, scratch / path.name)).name for path in source_files()],
            sources=[Stream(name=EVENTS, bits=64)],
            sinks=[Stream(name=OUTPUTS, bits=_BEAT_LANES * POTENTIAL_BITS, last=True)],
            lite_address_bits=5,
            dram_ports=[DramPort(name="m_axi", writes=False)],
            parts={name: f"gw_detector_{name}" for name in PARTS},
        ).save()
        (scratch / _PACKAGE).write_text(package, encoding="utf-8")
        write_record(scratch / _GEOMETRY, asdict(geometry))
    return Design.load(folder)


def read_geometry(folder: Path) -> Geometry:
    return Geometry(**read_record(Path(folder, _GEOMETRY)))


def event_words(windows: Sequence[Events], window_us: int, start_us: int = 0) -> NDArray[np.uint64]:
    """The windows one after another, between two markers that start the first and close the last."""
    words = [np.array([MARKER | start_us % 2**32], np.uint64)]
    for index, window in enumerate(windows):
        events = window[np.argsort(window["t"], kind="stable")]
        t, x, y, p = (events[name].astype(np.int64) for name in "txyp")
        words.append(
            ((t + start_us + index * window_us) % 2**32 | x << 32 | y << 46 | p << 60).astype(np.uint64)
        )
    return np.concatenate(
        [*words, np.array([MARKER | (start_us + len(windows) * window_us) % 2**32], np.uint64)]
    )


@dataclass(frozen=True)
class Activity:
    """Each figure but the latency is a mean over the frames."""

    frames: int
    cycles_per_frame: float | None
    """Between the last outputs of successive frames, so None for a single frame."""
    latency_cycles: int
    """From the first event to the first frame's last output."""
    weights_per_frame: float
    additions_per_frame: float
    events_per_frame: float


@dataclass(frozen=True)
class Accelerator:
    simulator: Simulator
    geometry: Geometry
    model: Model

    @classmethod
    def load(cls, rtl: Path, workdir: Path, model: Path) -> Accelerator:
        """The simulator is compiled into `workdir` unless it is there already."""
        return cls(build_simulator(Design.load(rtl), workdir), read_geometry(rtl), Model.load(model))

    def simulate(self, words: NDArray[np.uint64], frames: int, stall_seed: int | None) -> tuple[NDArray, Run]:
        """Outputs [frames, rows, columns, channels], and the run, whose reads are the counters."""
        geometry, channels = self.geometry, len(self.model.scales)
        image = network_image(self.model, geometry)
        shape = (channels, geometry.cell_rows, geometry.rows, math.ceil(geometry.columns / _BEAT_LANES))
        beats = math.prod(shape)
        places = geometry.cell_rows << 2 * geometry.cell_shift
        run = self.simulator.run(
            {EVENTS: Beats(words.astype("<u8").view(np.uint8).reshape(-1, 8))},
            {OUTPUTS: frames * beats},
            stall_seed=stall_seed,
            lite=[Write(IMAGE, _IMAGE_ADDRESS), Poll(STATUS, 1, 1)],
            lite_after=[Read(address) for address in range(FRAMES, ADDITIONS + 8, 4)],
            dram=Dram(np.pad(image, (_IMAGE_ADDRESS, 0))),
            # No beat moves while the hidden layers work; this is more than their dense cycles.
            idle_limit=100_000 + 8 * geometry.value_words * geometry.steps * places,
        )
        sent = run.streams[OUTPUTS]
        if run.reads[0] != frames or not np.array_equal(
            sent.last, np.arange(frames * beats) % beats == beats - 1
        ):
            raise GatewrightError("The detector's tlast does not mark the last beat of each frame.")
        values = unpack(sent.data, _BEAT_LANES, POTENTIAL_BITS, signed=True).reshape(frames, *shape[:-1], -1)
        cells = values[..., : geometry.columns].transpose(0, 3, 2, 4, 1)
        return cells.reshape(frames, -1, geometry.columns, channels), run

    def run_verified(self, windows: Sequence[Events], stalled_frames: int) -> tuple[NDArray, Activity]:
        """Every window's outputs, which equal the model's. The first few also run with random stalls."""
        expected = np.stack([self.model.run(window, self.geometry.canvas) for window in windows])
        for stall_seed, chosen in ((1, windows[:stalled_frames]), (None, windows)):
            outputs, run = self.simulate(event_words(chosen, self.model.window_us), len(chosen), stall_seed)
            for frame, row, column, channel in np.argwhere(outputs != expected[: len(chosen)])[:1]:
                raise GatewrightError(
                    f"The detector's RTL, {'with' if stall_seed else 'without'} stalls, differs from its "
                    f"model, first in frame {frame}, row {row}, column {column}, output {channel}: "
                    f"{outputs[frame, row, column, channel]}, not {expected[frame, row, column, channel]}."
                )
        sent, count = run.streams[OUTPUTS], len(windows)
        ends = sent.cycle[sent.last]
        weights, additions = (run.reads[index] | run.reads[index + 1] << 32 for index in (2, 4))
        return outputs, Activity(
            frames=count,
            cycles_per_frame=float(np.diff(ends).mean()) if count > 1 else None,
            latency_cycles=int(ends[0]) + 1 - run.first_cycle[EVENTS],
            weights_per_frame=weights / count,
            additions_per_frame=additions / count,
            events_per_frame=sum(map(len, windows)) / count,
        )
