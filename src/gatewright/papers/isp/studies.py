"""The experiment's measurements. Every depth in them comes from the verified RTL."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from gatewright.blocks.isp.floating import FloatIsp
from gatewright.blocks.isp.host import Rig, Speed
from gatewright.blocks.isp.pixels import Flag, is_valid
from gatewright.blocks.isp.process import write_results
from gatewright.blocks.isp.recording import Recording, checked_iq, load_recording
from gatewright.blocks.isp.sensor import FULL_SCALE, Sensor, load_sensor
from gatewright.papers.isp import camera
from gatewright.records import Record, write_record

Rows = list[dict[str, Any]]

BLUR_PIXELS = 0.5
DIM_LIGHT = 1 / 8
OUTLIER_MM = 100
HARMFUL_MM = 20


class Accuracy(Record):
    errors: Rows
    detection: Rows
    stages: Rows


class Speeds(Record):
    strategies: list[Speed]
    arithmetic: list[Speed]


def model_sensor(
    profile: Path, frames: Path, sensor: Path, pattern: Path, shrink: int, frame_count: int, seed: int
) -> None:
    """Write the files that a user would bring, so that a profile takes the same way in."""
    modelled = load_sensor(profile).shrunk(shrink)
    recording = camera.record(modelled, camera.motorcycle(modelled, seed), frame_count, seed, BLUR_PIXELS)
    np.save(frames, recording.frames)
    np.save(pattern, np.asarray(recording.pattern_mm))
    sensor.write_text(recording.sensor.to_yaml(), encoding="utf-8")


def process_recording(
    rtl: Path, simulator: Path, clock_mhz: float, frames: Path, sensor: Path, folder: Path
) -> None:
    write_results(Rig.load(rtl, simulator, clock_mhz), load_recording(frames, sensor), folder)


def measure_accuracy(
    rtl: Path,
    simulator: Path,
    clock_mhz: float,
    study: Path,
    measured: Path,
    pictures: Path,
    shrink: int,
    seed: int,
) -> None:
    rig, sensor = Rig.load(rtl, simulator, clock_mhz), load_sensor(study).shrunk(shrink)
    errors, detection, images = frequency_sweep(rig, sensor, seed)
    Accuracy(errors=errors, detection=detection, stages=stage_effects(rig, sensor, seed)).save(measured)
    np.savez_compressed(pictures, **images)


def measure_speeds(
    rtl: Path,
    simulator: Path,
    clock_mhz: float,
    frames: Path,
    sensor: Path,
    study: Path,
    measured: Path,
    strategies: Rows,
    shrink: int,
    frame_count: int,
    seed: int,
) -> None:
    rig, recording = Rig.load(rtl, simulator, clock_mhz), load_recording(frames, sensor)
    own = recording.sensor.buffering.model_dump()
    runs = (rig.run(recording.with_settings(buffering=own | strategy)) for strategy in strategies)
    arithmetic = arithmetic_speed(rig, load_sensor(study).shrunk(shrink), frame_count, seed)
    Speeds(strategies=[speed for _, speed in runs], arithmetic=[arithmetic]).save(measured)


def measure_cpu(frames: list[Path], sensors: list[Path], measured: Path) -> None:
    write_record(measured, {"times": list(map(cpu_times, map(load_recording, frames, sensors)))})


def measure_captures(
    rtl: Path,
    simulator: Path,
    clock_mhz: float,
    data: Path,
    sensor: Path,
    measured: Path,
    pictures: Path,
    folder: Path,
) -> None:
    rig, paths = Rig.load(rtl, simulator, clock_mhz), sorted(data.rglob("*.mat"))
    recording, theirs_mm = load_captures(paths, load_sensor(sensor))
    rows, images = compare_captures(rig, recording, theirs_mm, [path.name.split("_")[0] for path in paths])
    write_record(measured, {"captures": rows})
    np.savez_compressed(pictures, **images)
    write_results(rig, recording, folder)


def _percent(selected: NDArray) -> float | None:
    return 100 * float(selected.mean()) if selected.size else None


def _rms(error: NDArray) -> float | None:
    return float(np.sqrt(np.mean(error**2))) if error.size else None


def frequency_sweep(rig: Rig, sensor: Sensor, seed: int) -> tuple[Rows, Rows, dict[str, Any]]:
    """Error and multipath detection with the first one, two, ... frequencies, unfiltered, and pictures."""
    scene = camera.motorcycle(sensor, seed)
    direct = scene.direct()
    scenes = {
        "direct": direct,
        "dim": replace(direct, amplitude=direct.amplitude * DIM_LIGHT),
        "second": scene,
    }
    errors, detection, pictures = [], [], {"truth": scene.distance_mm, "second_path": scene.second_share > 0}
    for count in range(1, len(sensor.frequencies) + 1):
        subset = sensor.changed(frequencies=sensor.frequencies[:count], order="by_phase")
        half_wrap = min(f.wrap_mm for f in subset.frequencies) / 2
        row: dict[str, Any] = {"mhz": [f.mhz for f in subset.frequencies], "range_m": subset.range_mm / 1000}
        for name, lit in scenes.items():
            (pixels,), _ = rig.run(camera.record(subset, lit, 1, seed).unfiltered())
            valid = is_valid(pixels["flags"])
            error = (pixels["distance"] - scene.distance_mm)[valid]
            # Folding by the range leaves the error that a scene within range would have.
            folded = (error + subset.range_mm / 2) % subset.range_mm - subset.range_mm / 2
            row[f"{name}_valid_percent"] = _percent(valid)
            row[f"{name}_wrong_wraps_percent"] = _percent(np.abs(error) > half_wrap)
            row[f"{name}_rms_mm"] = _rms(folded[np.abs(folded) <= half_wrap])
            pictures[f"{name}_{count}"] = pixels["distance"]
        errors.append(row)
        pictures["flagged"] = flagged = (pixels["flags"] & int(Flag.MULTIPATH) > 0) & valid
        if count > 1:
            detection.append(
                {"frequencies": count, **_detection(flagged[valid], scene.second_share[valid] > 0, folded)}
            )
    return errors, detection, pictures


def _detection(flagged: NDArray, present: NDArray, error_mm: NDArray) -> dict[str, float | None]:
    return {
        "present_percent": _percent(present),
        "precision_percent": _percent(present[flagged]),
        "recall_percent": _percent(flagged[present]),
        "harmful_recall_percent": _percent(flagged[present & (np.abs(error_mm) > HARMFUL_MM)]),
        "false_alarms_percent": _percent(flagged[~present]),
    }


def stage_effects(rig: Rig, sensor: Sensor, seed: int) -> Rows:
    """The error with each correction left out in turn, and with each filter added behind blurred optics."""
    scene = camera.motorcycle(sensor, seed).direct()
    sharp = camera.record(sensor, scene, 1, seed).unfiltered()
    blurred = camera.record(sensor, scene, 1, seed, BLUR_PIXELS)

    def without(**term: Any) -> Recording:
        return sharp.with_settings(frequencies=[f.model_copy(update=term) for f in sharp.sensor.frequencies])

    variants = {
        "all calibration, no filters": sharp,
        "without offsets": without(offset_rad=0.0),
        "without the pattern": Recording(sharp.sensor.changed(pattern=None), sharp.frames),
        "without cyclic error": without(cyclic=[]),
        "without temperature": without(drift_rad_per_kelvin=0.0),
        "blurred, no filters": blurred.unfiltered(),
        "blurred, flying pixels removed": blurred.with_settings(
            processing=sensor.processing.model_copy(update={"smoothing_mm": 0.0})
        ),
        "blurred, both filters": blurred,
    }
    rows = []
    for name, recording in variants.items():
        (pixels,), _ = rig.run(recording)
        valid = is_valid(pixels["flags"])
        error = np.abs(pixels["distance"] - scene.distance_mm)[valid]
        rows.append(
            {
                "variant": name,
                "valid_percent": _percent(valid),
                "median_error_mm": float(np.median(error)) if error.size else None,
                "outliers_percent": _percent(error > OUTLIER_MM),
            }
        )
    return rows


def arithmetic_speed(rig: Rig, sensor: Sensor, frames: int, seed: int) -> Speed:
    """The pace from the I/Q stage on, where neither the raw stream nor the memory holds it back."""
    raw = camera.record(sensor, camera.motorcycle(sensor, seed), frames, seed)
    phasors = [i + 1j * q for i, q, _, _ in map(FloatIsp(raw).demodulate, raw.frames)]
    _, speed = rig.run(replace(raw, frames=np.stack(phasors)))
    return speed


def cpu_times(recording: Recording) -> dict[str, float]:
    """CPU milliseconds a frame of the NumPy version, the best of the recording's frames, tables excluded."""
    times = {}
    for dtype in (np.float64, np.float32):
        isp, spent = FloatIsp(recording, dtype), []
        for frame in recording.frames:
            start = time.process_time()
            isp.process(frame)
            spent.append(time.process_time() - start)
        times[f"{dtype.__name__}_ms"] = 1000 * min(spent)
    return times


def load_captures(paths: list[Path], sensor: Sensor) -> tuple[Recording, NDArray]:
    """The captures of Su et al. (CVPR 2018) as I/Q frames, and the distance in mm that they computed."""
    pairs = np.stack([loadmat(path)["im_pair"] for path in paths])
    measured, distance = np.split(pairs, 2, axis=-1)
    unit = 2 * measured[:, :4] - 1
    # They keep unit phasors and one amplitude from 0 to 1, which becomes the largest that 12 bits can give.
    iq = (unit[:, :2] + 1j * unit[:, 2:]) * measured[:, 4:] * (FULL_SCALE / 2)
    return Recording(sensor, checked_iq(iq, paths[0].parent)), distance[:, 0] * 10_000


def compare_captures(
    rig: Rig, recording: Recording, theirs_mm: NDArray, names: list[str]
) -> tuple[Rows, dict[str, Any]]:
    """Unfiltered distance against the authors', for each capture and for all, and pictures."""
    sensor = recording.sensor
    pixels, _ = rig.run(recording.unfiltered())
    highest = max(range(len(sensor.frequencies)), key=lambda index: sensor.frequencies[index].mhz)
    alone = Recording(
        sensor.changed(frequencies=[sensor.frequencies[highest]]), recording.frames[:, [highest]]
    )
    valid, difference = is_valid(pixels["flags"]), pixels["distance"] - theirs_mm

    wrap_mm = np.array([f.wrap_mm for f in sensor.frequencies])[:, None, None]
    turns = np.angle(recording.frames) / (2 * np.pi)
    ours, theirs = (np.rint(mm[:, None] / wrap_mm - turns) for mm in (pixels["distance"], theirs_mm))
    agree = valid & (ours == theirs).all(axis=1)

    parts = {name: slice(index, index + 1) for index, name in enumerate(names)} | {"all": slice(None)}
    rows = [
        {
            "capture": name,
            "valid_percent": _percent(valid[part]),
            "median_difference_mm": float(np.median(np.abs(difference[part][valid[part]]))),
            "bias_mm": float(difference[part][agree[part]].mean()),
            "wraps_agree_percent": _percent(agree[part][valid[part]]),
            "wraps_agree_of_all_percent": _percent(agree[part]),
        }
        for name, part in parts.items()
    ]
    single, _ = rig.run(alone.unfiltered())
    return rows, {"single": single["distance"], "fused": pixels["distance"], "theirs": theirs_mm}
