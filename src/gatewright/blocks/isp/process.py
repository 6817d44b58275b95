"""A recording through the verified RTL to a folder of images, clouds and measurements."""

import math
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.isp.export import IMAGES, write_frame
from gatewright.blocks.isp.hardware import Timing, pattern_images, run_verified, setup
from gatewright.blocks.isp.pixels import INTENSITY_PER_CODE, Flag, is_valid
from gatewright.blocks.isp.recording import Recording
from gatewright.blocks.isp.reference import FloatIsp
from gatewright.blocks.isp.registers import compile_registers
from gatewright.design import Design
from gatewright.eda.simulate import Simulator, build_simulator
from gatewright.files import atomic_path, require_only
from gatewright.records import write_record

BATCH_SAMPLES = 64_000_000
"""Bounds the memory that a long recording takes."""
_OWN_FILES = (
    "metrics.json",
    "registers.csv",
    "dram_0x*.bin",
    "cloud_*.ply",
    *(f"{name}_*.png" for name in IMAGES),
)


@dataclass(frozen=True)
class Rig:
    """The simulated ISP, and the clock that sets how much of the DRAM's bandwidth a cycle has."""

    simulator: Simulator
    clock_mhz: float

    @classmethod
    def load(cls, rtl: Path, workdir: Path, clock_mhz: float) -> "Rig":
        return cls(build_simulator(Design.load(rtl), workdir), clock_mhz)

    def run(self, recording: Recording) -> tuple[NDArray, Timing]:
        return run_verified(self.simulator, recording, self.clock_mhz)

    def speed(self, recording: Recording, timing: Timing) -> dict[str, Any]:
        sensor, cycles = recording.sensor, timing.cycles_per_frame
        return {
            "width": sensor.width,
            "height": sensor.height,
            "frequencies": len(sensor.frequencies),
            "phases": sensor.phases,
            "input": "raw" if recording.is_raw else "I/Q",
            "buffering": sensor.buffering.model_dump(),
            "clock_mhz": self.clock_mhz,
            "frames_per_second": self.clock_mhz * 1e6 / cycles if cycles else None,
            **asdict(timing),
        }


def require_replaceable(folder: Path) -> None:
    patterns = _OWN_FILES if (folder / "registers.csv").exists() else ()
    own = (path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    require_only(folder, own, "the ISP's results")


def process(rig: Rig, recording: Recording, folder: Path) -> dict[str, Any]:
    """Write each frame's files, what a host needs to set the ISP up, and metrics.json, which is returned."""
    require_replaceable(folder)
    reference, agreement, timings = FloatIsp(recording), Agreement(), []
    batch = max(2, BATCH_SAMPLES // max(recording.frames[0].size, 16 * recording.sensor.pixels))
    with atomic_path(folder) as scratch:
        scratch.mkdir()
        _write_setup(recording, scratch)
        for first in range(0, len(recording.frames), batch):
            frames = recording.frames[first : first + batch]
            pixels, timing = rig.run(replace(recording, frames=frames))
            timings.append(timing)
            for index, (frame, result) in enumerate(zip(frames, pixels, strict=True), first):
                agreement.add(result, reference.process(frame))
                write_frame(result, scratch, index)
        metrics = {**rig.speed(recording, timings[0]), **agreement.summary()}
        metrics["frames"] = len(recording.frames)
        write_record(scratch / "metrics.json", metrics)
    return metrics


def _write_setup(recording: Recording, folder: Path) -> None:
    registers = compile_registers(recording.sensor)
    lines = [f"{write.address:#07x},{write.value:#010x}\n" for write in setup(registers, recording.is_raw)]
    (folder / "registers.csv").write_text("address,value\n" + "".join(lines))
    if recording.is_raw and recording.pattern_mm is not None:
        for address, image in pattern_images(registers.memory, recording.pattern_mm).items():
            image.tofile(folder / f"dram_{address:#010x}.bin")


class Agreement:
    """The RTL's results against the float64 reference, over the pixels that both hold valid."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.squares = dict.fromkeys(("distance", "x", "y", "z", "intensity", "confidence"), 0.0)
        self.largest_mm = 0.0

    def add(self, pixels: NDArray, reference: dict[str, NDArray]) -> None:
        flags = pixels["flags"]
        both = is_valid(flags) & is_valid(reference["flags"])
        errors = {name: (pixels[name] - reference[name])[both] for name in self.squares}
        for name, error in errors.items():
            self.squares[name] += float(np.square(error).sum())
        self.largest_mm = max(self.largest_mm, float(np.abs(errors["distance"]).max(initial=0)))
        masks = {"both": both, "valid": is_valid(flags), "same_flags": flags == reference["flags"]}
        masks |= {str(flag.name).lower(): flags & int(flag) for flag in Flag}
        self.counts.update(
            {name: int(np.count_nonzero(mask)) for name, mask in masks.items()}, all=flags.size
        )

    def summary(self) -> dict[str, Any]:
        def rms(*names: str, unit: int = 1) -> float | None:
            both = self.counts["both"]
            return math.sqrt(sum(self.squares[name] for name in names) / both) / unit if both else None

        shares = (name for name in self.counts if name not in ("all", "both"))
        return {
            "fixed_point_rms_mm": rms("distance"),
            "fixed_point_largest_mm": self.largest_mm,
            "point_rms_mm": rms("x", "y", "z"),
            "intensity_rms_codes": rms("intensity", unit=INTENSITY_PER_CODE),
            "confidence_rms": rms("confidence"),
            **{f"{name}_percent": 100 * self.counts[name] / self.counts["all"] for name in shares},
        }
