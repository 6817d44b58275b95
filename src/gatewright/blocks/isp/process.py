"""A recording through the verified RTL to a folder of images, clouds and measurements."""

import math
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.isp.design import write_design
from gatewright.blocks.isp.export import frame_files, write_frame
from gatewright.blocks.isp.floating import FloatIsp
from gatewright.blocks.isp.host import Rig, Speed, pattern_images, setup
from gatewright.blocks.isp.pixels import INTENSITY_PER_CODE, Flag, is_valid
from gatewright.blocks.isp.recording import Recording
from gatewright.blocks.isp.registers import compile_registers
from gatewright.errors import GatewrightError
from gatewright.outputs import writing_folder
from gatewright.paths import cache_dir
from gatewright.records import write_record

BATCH_SAMPLES = 64_000_000
"""Bounds the memory that a long recording takes."""


class Processed(Speed):
    """metrics.json. The errors are against float64, and None where no pixel is valid."""

    fixed_point_rms_mm: float | None
    fixed_point_largest_mm: float
    point_rms_mm: float | None
    intensity_rms_codes: float | None
    confidence_rms: float | None
    valid_percent: float
    same_flags_percent: float
    saturated_percent: float
    dark_percent: float
    ambiguous_percent: float
    out_of_range_percent: float
    flying_percent: float
    multipath_percent: float


def process(recording: Recording, folder: Path, clock_mhz: float) -> Processed:
    """Simulate the ISP on a recording, and publish the results in a user's folder."""
    if not 1 <= clock_mhz <= 1000:
        raise GatewrightError(f"--clock-mhz must be from 1 to 1000, not {clock_mhz:g}.")
    names = [name for index in range(len(recording.frames)) for name in frame_files(index)]
    with (
        writing_folder(folder, "isp", [*names, "registers.csv", "metrics.json"]) as staged,
        tempfile.TemporaryDirectory(prefix="gatewright-") as rtl,
    ):
        rig = Rig.load(write_design(Path(rtl)).folder, cache_dir() / "isp", clock_mhz)
        return write_results(rig, recording, staged)


def write_results(rig: Rig, recording: Recording, folder: Path) -> Processed:
    """Write what a host needs to set the ISP up, each frame's files, and last metrics.json."""
    folder.mkdir(exist_ok=True)
    _write_setup(recording, folder)
    reference, agreement, speeds = FloatIsp(recording), Agreement(), []
    batch = max(2, BATCH_SAMPLES // max(recording.frames[0].size, 16 * recording.sensor.pixels))
    for first in range(0, len(recording.frames), batch):
        frames = recording.frames[first : first + batch]
        pixels, speed = rig.run(replace(recording, frames=frames))
        speeds.append(speed)
        for index, (frame, result) in enumerate(zip(frames, pixels, strict=True), first):
            agreement.add(result, reference.process(frame))
            write_frame(result, folder, index)
    figures = dict(speeds[0]) | agreement.summary() | {"frames": len(recording.frames)}
    processed = Processed.model_validate(figures)
    # Unlike `save`, this keeps the keys whose values are None.
    write_record(folder / "metrics.json", processed.model_dump(mode="json"))
    return processed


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
