"""What enters the ISP: raw phase frames or I/Q frames, from NumPy files."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.isp.sensor import FULL_SCALE, SAMPLE_BITS, Sensor, load_sensor
from gatewright.data.arrays import load_arrays
from gatewright.errors import GatewrightError

MAX_PATTERN_MM = 511
MAX_IQ_CODES = 4095


@dataclass(frozen=True)
class Recording:
    """Frames of one sensor.

    Raw frames are integers [frames, planes, height, width] in the order of arrival. I/Q frames are complex
    [frames, frequencies, height, width], amplitude * exp(j * phase) in sample codes.
    """

    sensor: Sensor
    frames: NDArray
    pattern_mm: NDArray | None = None

    @property
    def is_raw(self) -> bool:
        return not np.iscomplexobj(self.frames)

    def with_settings(self, **settings: object) -> Recording:
        return Recording(self.sensor.changed(**settings), self.frames, self.pattern_mm)

    def unfiltered(self) -> Recording:
        return self.with_settings(processing=self.sensor.processing.unfiltered())


def load_recording(frames_path: Path, sensor_path: Path) -> Recording:
    sensor = load_sensor(sensor_path)
    frames, stated_mhz = _read_array(frames_path, "frames")
    expected_mhz = [f.mhz for f in sensor.frequencies]
    if stated_mhz is not None and not (
        stated_mhz.dtype.kind in "iuf"
        and stated_mhz.size == len(expected_mhz)
        and np.allclose(stated_mhz.ravel(), expected_mhz, rtol=0, atol=5e-4)
    ):
        raise GatewrightError(
            f"{frames_path} was taken at {stated_mhz.tolist()} MHz but {sensor_path} describes "
            f"{expected_mhz} MHz. Use the sensor description that belongs to these frames."
        )
    frames = _shaped(frames, sensor, f"{frames_path} has shape {frames.shape}, but {sensor_path} describes")
    frames = checked_iq(frames, frames_path) if np.iscomplexobj(frames) else _checked_raw(frames, frames_path)
    pattern = _load_pattern(Path(sensor_path).parent / sensor.pattern, sensor) if sensor.pattern else None
    return Recording(sensor, frames, pattern)


def _read_array(path: Path, name: str) -> tuple[NDArray, NDArray | None]:
    """The array of a .npy, or the only or the named one of a .npz with any `frequencies_mhz` beside it."""
    arrays = load_arrays(path)
    stated_mhz = arrays.pop("frequencies_mhz", None)
    if name not in arrays and len(arrays) != 1:
        raise GatewrightError(f"{path} holds the arrays {list(arrays)}. Name the one to use '{name}'.")
    array = arrays[name] if name in arrays else next(iter(arrays.values()))
    if array.dtype.kind not in "iufc":
        raise GatewrightError(f"{path} does not hold an array of numbers.")
    return array, stated_mhz


def _shaped(frames: NDArray, sensor: Sensor, complaint: str) -> NDArray:
    size, count, phases = (sensor.height, sensor.width), len(sensor.frequencies), sensor.phases
    if frames.shape[-2:] != size:
        raise GatewrightError(
            f"{complaint} frames {sensor.height} high and {sensor.width} wide. "
            "The last two axes must be height and width."
        )
    if np.iscomplexobj(frames):
        planes, content = count, f"{count} frequencies, which need {count} I/Q planes"
        layouts: list[tuple[int, ...]] = [(planes,)]
    else:
        planes = sensor.planes
        content = f"{count} frequencies of {phases} phases, which need {planes} phase frames"
        layouts = [(planes,)]
        if isinstance(sensor.order, str):
            layouts.append((count, phases) if sensor.order == "by_frequency" else (phases, count))
    leading = frames.shape[:-2]
    if frames.size == 0 or not any(layout in (leading, leading[1:]) for layout in layouts):
        raise GatewrightError(
            f"{complaint} {content} per depth frame. Give an array of shape {(planes, *size)}, "
            "with one more axis in front for several depth frames, or correct the frequencies and phases."
        )
    return frames.reshape(-1, planes, *size)


def _checked_raw(frames: NDArray, path: Path) -> NDArray:
    if frames.dtype.kind == "f" and not np.array_equal(frames, np.rint(frames)):
        raise GatewrightError(f"{path} holds fractions or NaN. Raw samples are the sensor's integer codes.")
    low, high = frames.min(), frames.max()
    if low < 0 or high > FULL_SCALE:
        raise GatewrightError(
            f"{path} holds samples from {low} to {high}, but {SAMPLE_BITS}-bit codes run from 0 to "
            f"{FULL_SCALE}. Add 2048 to signed samples; shift left-aligned 16-bit samples right by 4."
        )
    return frames.astype(np.uint16, copy=False)


def checked_iq(frames: NDArray, path: Path) -> NDArray:
    frames = np.where(np.isfinite(frames), frames, 0)  # a pixel without a reading is dark
    if (largest := np.abs(frames).max()) > MAX_IQ_CODES:
        raise GatewrightError(
            f"{path} has amplitudes up to {largest:g}. Scale them to {MAX_IQ_CODES} or less."
        )
    return frames


def _load_pattern(path: Path, sensor: Sensor) -> NDArray:
    pattern, _ = _read_array(path, "pattern")
    if pattern.shape != (sensor.height, sensor.width):
        raise GatewrightError(
            f"The pattern {path} has shape {pattern.shape}, not the sensor's {(sensor.height, sensor.width)}."
        )
    limit = min(MAX_PATTERN_MM, int(sensor.range_mm))
    if np.iscomplexobj(pattern) or not (np.abs(pattern.astype(np.float64)) <= limit).all():
        raise GatewrightError(
            f"The pattern {path} must hold real, finite distances within {limit} mm of zero. "
            "Move the part that all pixels share into each frequency's offset_rad."
        )
    return pattern.astype(np.float64)
