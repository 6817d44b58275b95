"""The host's side of the detector: events through its simulation, checked against the reference."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.detector.design import BEAT_LANES, EVENTS, OUTPUTS, read_geometry
from gatewright.blocks.detector.layout import Geometry, network_image
from gatewright.blocks.detector.reference import Model
from gatewright.blocks.spiking.lif import POTENTIAL_BITS
from gatewright.data.events import Events
from gatewright.design import Design
from gatewright.eda.beats import Beats, unpack
from gatewright.eda.simulate import Dram, Poll, Read, Run, Simulator, Write, build_simulator
from gatewright.eda.verify import require_equal, require_frames, steady_period, verify
from gatewright.hdl.registers import WORD_BYTES, register_map
from gatewright.records import Record

REGISTERS = register_map("detector")
_COUNTER_WORDS = {"FRAMES": 1, "OUTSIDE": 1, "WEIGHTS": 2, "ADDITIONS": 2}
_MARKER = 1 << 61
_IMAGE_ADDRESS = 0x1F00


def event_words(windows: Sequence[Events], window_us: int, start_us: int = 0) -> NDArray[np.uint64]:
    """The windows one after another, between two markers that start the first and close the last."""
    words = [np.array([_MARKER | start_us % 2**32])]
    for index, window in enumerate(windows):
        events = window[np.argsort(window["t"], kind="stable")]
        t, x, y, p = (events[name].astype(np.int64) for name in "txyp")
        words.append((t + start_us + index * window_us) % 2**32 | x << 32 | y << 46 | p << 60)
    words.append(np.array([_MARKER | (start_us + len(windows) * window_us) % 2**32]))
    return np.concatenate(words).astype(np.uint64)


def counters(run: Run) -> dict[str, int]:
    """The counters' values after a run of `Accelerator.simulate`."""
    reads = iter(run.reads)
    return {
        name: sum(next(reads) << 32 * word for word in range(words)) for name, words in _COUNTER_WORDS.items()
    }


class Activity(Record):
    """Each figure but the latency is a mean over the frames."""

    frames: int
    cycles_per_frame: float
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
        """Outputs [frames, rows, columns, channels], and the run."""
        geometry, channels = self.geometry, len(self.model.scales)
        image = network_image(self.model, geometry)
        shape = (channels, geometry.cell_rows, geometry.rows, math.ceil(geometry.columns / BEAT_LANES))
        beats = math.prod(shape)
        positions = geometry.cell_rows << 2 * geometry.cell_shift
        loaded = REGISTERS["STATUS_LOADED"]
        run = self.simulator.run(
            {EVENTS: Beats(words.astype("<u8").view(np.uint8).reshape(-1, 8))},
            {OUTPUTS: frames * beats},
            stall_seed=stall_seed,
            lite=[Write(REGISTERS["IMAGE"], _IMAGE_ADDRESS), Poll(REGISTERS["STATUS"], loaded, loaded)],
            lite_after=[
                Read(REGISTERS[name] + WORD_BYTES * word)
                for name, words in _COUNTER_WORDS.items()
                for word in range(words)
            ],
            dram=Dram(np.pad(image, (_IMAGE_ADDRESS, 0))),
            # No beat moves while the hidden layers work; this is more than their dense cycles.
            idle_limit=100_000 + 8 * geometry.value_words * geometry.steps * positions,
        )
        sent = run.streams[OUTPUTS]
        require_frames(sent.last, beats)
        require_equal(np.array([counters(run)["FRAMES"]]), np.array([frames]), "the count of frames")
        values = unpack(sent.data, BEAT_LANES, POTENTIAL_BITS, signed=True).reshape(frames, *shape[:-1], -1)
        cells = values[..., : geometry.columns].transpose(0, 3, 2, 4, 1)
        return cells.reshape(frames, -1, geometry.columns, channels), run

    def run_verified(self, windows: Sequence[Events], stalled_frames: int) -> tuple[NDArray, Activity]:
        """Every window's outputs, which equal the model's. The first few also run with random stalls."""
        expected = np.stack([self.model.run(window, self.geometry.canvas) for window in windows])

        def check(stall_seed: int | None) -> Run:
            chosen = windows if stall_seed is None else windows[:stalled_frames]
            outputs, run = self.simulate(event_words(chosen, self.model.window_us), len(chosen), stall_seed)
            require_equal(outputs, expected[: len(chosen)], "the head", ["frame", "row", "column", "output"])
            return run

        run, count = verify(check), len(windows)
        sent, counted = run.streams[OUTPUTS], counters(run)
        ends = sent.cycle[sent.last]
        return expected, Activity(
            frames=count,
            cycles_per_frame=steady_period(run.first_cycle[EVENTS], ends),
            latency_cycles=int(ends[0]) + 1 - run.first_cycle[EVENTS],
            weights_per_frame=counted["WEIGHTS"] / count,
            additions_per_frame=counted["ADDITIONS"] / count,
            events_per_frame=sum(map(len, windows)) / count,
        )
