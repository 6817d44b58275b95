"""A model of a time-of-flight camera before a scene of known distance, for ground truth.

A sample is the correlation of the returned light with the reference, which is not a pure cosine: its
harmonics alias into the cyclic error. Samples have shot noise, read noise and 12 bits.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gatewright.blocks.isp.lens import unit_rays
from gatewright.blocks.isp.recording import Recording
from gatewright.blocks.isp.sensor import FULL_SCALE, Frequency, Harmonic, Sensor

WAVEFORM = {1: 1.0, 2: 0.02, 3: 0.03, 5: 0.008}
"""Strength of each harmonic of the correlation."""
WHITE_AMPLITUDE_AT_3_M = 1000.0
MODULATION_DEPTH = 0.8
AMBIENT_CODES = 100.0
PATTERN_FILE = "pattern.npy"


@dataclass(frozen=True)
class Scene:
    distance_mm: NDArray
    amplitude: NDArray
    second_share: NDArray
    """The strength of a second path over that of the direct one; zero where there is none."""
    second_extra_mm: NDArray

    def direct(self) -> "Scene":
        return replace(self, second_share=np.zeros_like(self.second_share))


def motorcycle(sensor: Sensor, seed: int) -> Scene:
    """The Middlebury motorcycle (Scharstein et al., 2014), stretched over the sensor, with made-up multipath.

    About a third of the pixels, in patches, get a second path: 5 to 40% as strong and 0.2 to 1.5 m longer.
    """
    from skimage.data import stereo_motorcycle

    photo, _, disparity = stereo_motorcycle()
    nearest_known = ndimage.distance_transform_edt(
        ~np.isfinite(disparity), return_distances=False, return_indices=True
    )
    depth_mm = 994.978 * 193.001 / (disparity[tuple(nearest_known)].astype(np.float64) + 31.086)
    shape = sensor.height, sensor.width
    rays = unit_rays(sensor.lens, np.arange(sensor.width), np.arange(sensor.height))
    distance_mm = _stretched(depth_mm, shape) / rays[2]
    reflectance = 0.03 + 0.97 * _stretched(photo[..., 0] / 255, shape)
    present, share, extra = np.random.default_rng(seed).random((3, 12, 16))
    return Scene(
        distance_mm,
        WHITE_AMPLITUDE_AT_3_M * reflectance * (3000 / distance_mm) ** 2,
        _stretched((present < 1 / 3) * (0.05 + 0.35 * share), shape),
        _stretched(200 + 1300 * extra, shape),
    )


def _stretched(image: NDArray, shape: tuple[int, int]) -> NDArray:
    """By nearest neighbour, which invents no depths at edges."""
    return image[np.ix_(*(np.arange(new) * old // new for new, old in zip(shape, image.shape, strict=True)))]


def record(sensor: Sensor, scene: Scene, frames: int, seed: int, blur_pixels: float = 0.0) -> Recording:
    """Raw frames from a camera with seeded offsets, drift and pattern, and its sensor with their calibration.

    Optical blur mixes the surfaces at an edge, which makes flying pixels.
    """
    random = np.random.default_rng(seed)
    shape = sensor.height, sensor.width
    pattern_mm = (
        random.normal(0, 6, shape) + np.linspace(-25, 25, sensor.width) + random.normal(0, 4, shape[1])
    )
    frequencies = [_calibrated(f, sensor.phases, random) for f in sensor.frequencies]
    sensor = sensor.changed(frequencies=frequencies, pattern=PATTERN_FILE)

    direct_mm = (scene.distance_mm + pattern_mm).astype(np.float32)
    paths = [(scene.amplitude, direct_mm)]
    if scene.second_share.any():
        paths.append(
            (scene.amplitude * scene.second_share, direct_mm + scene.second_extra_mm.astype(np.float32))
        )
    level = AMBIENT_CODES + sum(amplitude for amplitude, _ in paths) / MODULATION_DEPTH
    raw = np.empty((frames, sensor.planes, *shape), np.uint16)
    for plane, (index, step) in enumerate(sensor.arrivals):
        f = frequencies[index]
        delay = (
            f.offset_rad + f.drift_rad_per_kelvin * sensor.warming_kelvin - math.tau * step / sensor.phases
        )
        swing = sum(amplitude * _correlation(math.tau / f.wrap_mm * mm + delay) for amplitude, mm in paths)
        mean = ndimage.gaussian_filter(level + f.contrast * swing, blur_pixels)
        electrons = random.poisson(mean * sensor.noise.electrons_per_code, (frames, *shape))
        codes = random.normal(electrons / sensor.noise.electrons_per_code, sensor.noise.read_codes)
        raw[:, plane] = np.clip(np.rint(codes), 0, FULL_SCALE)
    return Recording(sensor, raw, pattern_mm)


def _correlation(angle: NDArray) -> NDArray:
    return np.sum([strength * np.cos(order * angle) for order, strength in WAVEFORM.items()], axis=0)


def _calibrated(frequency: Frequency, phases: int, random: np.random.Generator) -> Frequency:
    """Offset and drift are known exactly; the cyclic error is fitted to a noiseless sweep of the delay."""
    delay, steps = np.linspace(0, math.tau, 720, endpoint=False), math.tau * np.arange(phases) / phases
    phasor = _correlation(delay[:, None] - steps) @ np.exp(1j * steps)
    orders = np.arange(1, 4) * phases
    angles = np.angle(phasor)[:, None] * orders
    error = np.angle(phasor * np.exp(-1j * delay))
    sine, cosine = np.linalg.lstsq(np.hstack([np.sin(angles), np.cos(angles)]), error)[0].reshape(2, -1)
    return frequency.model_copy(
        update={
            "offset_rad": random.uniform(-math.pi, math.pi),
            "drift_rad_per_kelvin": random.uniform(1, 3) * math.tau / frequency.wrap_mm,
            "cyclic": [
                Harmonic(order=order, amplitude_rad=math.hypot(s, c), phase_rad=math.atan2(c, s))
                for order, s, c in zip(orders.tolist(), sine, cosine, strict=True)
            ],
        }
    )
