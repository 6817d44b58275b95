"""The ISP in floating point and physical units: the yardstick for the fixed-point model, and the CPU version.

It counts wraps and averages distances where the hardware works on phases alone, and it takes the cyclic
error and the rays from their formulas where the hardware interpolates tables.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.isp.cascade import multipath_threshold, plan_cascade
from gatewright.blocks.isp.lens import unit_rays
from gatewright.blocks.isp.pixels import INTENSITY_PER_CODE, Flag, flag_bits, is_valid, neighbours
from gatewright.blocks.isp.recording import Recording


class FloatIsp:
    """Holds what depends on the sensor alone, so that `process` does only the work of a frame."""

    def __init__(self, recording: Recording, dtype: type[np.floating] = np.float64) -> None:
        self.sensor = sensor = recording.sensor
        self.dtype = dtype
        self.pattern = 0.0 if recording.pattern_mm is None else recording.pattern_mm.astype(dtype)
        self.cascade = plan_cascade(sensor)
        self.chi_square = multipath_threshold(sensor)
        self.rays = unit_rays(sensor.lens, np.arange(sensor.width), np.arange(sensor.height)).astype(dtype)

    def process(self, frame: NDArray) -> dict[str, NDArray]:
        """One raw or I/Q frame to images with the names and units of PIXEL's fields, unrounded."""
        sensor, settings = self.sensor, self.sensor.processing
        i, q, level, saturated = self.demodulate(frame)
        amplitudes = np.sqrt(i * i + q * q)
        amplitude = amplitudes.mean(axis=0)
        distance, worst, disagreement = self._unwrap(self._calibrate(np.arctan2(q, i)))
        distance = _wrapped(distance - self.pattern, sensor.range_mm)

        tap_variance = level / sensor.noise.electrons_per_code + sensor.noise.read_codes**2
        beyond_noise = disagreement * amplitude**2 > self.chi_square * 2 / sensor.phases * tap_variance
        flags = flag_bits(
            {
                Flag.SATURATED: saturated,
                Flag.DARK: amplitudes.min(axis=0) < settings.dark_amplitude,
                Flag.AMBIGUOUS: worst > settings.ambiguity_limit,
                Flag.OUT_OF_RANGE: (distance < settings.nearest_mm) | (distance > sensor.farthest_mm),
                Flag.MULTIPATH: beyond_noise & (disagreement > settings.multipath_floor_rad**2),
            }
        )
        if settings.remove_flying:
            flags |= flag_bits({Flag.FLYING: self._flying(distance, is_valid(flags))})
        valid = is_valid(flags)
        if settings.smoothing_mm:
            distance = self._smooth(distance, valid)
        distance = distance * valid
        x, y, z = self.rays * distance
        confidence = 255 * np.minimum(1, amplitude / settings.confident_amplitude) * (1 - 2 * worst) * valid
        intensity = amplitude * INTENSITY_PER_CODE
        return dict(distance=distance, intensity=intensity, confidence=confidence, flags=flags, x=x, y=y, z=z)

    def demodulate(self, frame: NDArray) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """I, Q, the mean sample and saturation, for samples level + amplitude * cos(phase - step)."""
        if np.iscomplexobj(frame):
            nothing = np.zeros(frame.shape[1:], self.dtype)
            return frame.real.astype(self.dtype), frame.imag.astype(self.dtype), nothing, nothing > 0
        saturated = frame.max(axis=0) >= self.sensor.processing.saturation_code
        taps = self.sensor.taps(frame).astype(self.dtype)
        steps = 2 * np.pi * np.arange(self.sensor.phases) / self.sensor.phases
        basis = (2 / self.sensor.phases * np.stack([np.cos(steps), np.sin(steps)])).astype(self.dtype)
        iq = basis @ taps.reshape(*taps.shape[:2], -1)
        i, q = np.moveaxis(iq, 1, 0).reshape(2, -1, *frame.shape[1:])
        return i, q, taps[self.cascade.order[0]].mean(axis=0), saturated

    def _calibrate(self, measured: NDArray) -> list[NDArray]:
        """Each frequency's distance in mm, within its own wrap."""
        distances = []
        for f, phase in zip(self.sensor.frequencies, measured, strict=True):
            offset = f.offset_rad + f.drift_rad_per_kelvin * self.sensor.warming_kelvin
            corrected = phase - f.cyclic_error(phase) - offset
            distances.append(_wrapped(corrected * (f.wrap_mm / math.tau), f.wrap_mm))
        return distances

    def _unwrap(self, distances: list[NDArray]) -> tuple[NDArray, NDArray, NDArray]:
        """The fused distance, the largest residual, and the summed squared residuals as phase in rad^2."""
        first, *others = self.cascade.order
        fused, span = distances[first], self.sensor.frequencies[first].wrap_mm
        worst, disagreement = np.zeros_like(fused), np.zeros_like(fused)
        for index, merge in zip(others, self.cascade.merges, strict=True):
            a, b = merge.held_wraps, merge.new_wraps
            spacing = span / b
            apart = (distances[index] - fused) / spacing
            steps = np.rint(apart)
            residual = apart - steps
            # Chinese remainders: the wraps n of the estimate so far satisfy n * b = steps (mod a).
            wraps = steps.astype(np.int32) * pow(b, -1, a) % a
            fused = fused + wraps.astype(self.dtype) * span + merge.new_weight * spacing * residual
            span *= a
            worst = np.maximum(worst, np.abs(residual))
            disagreement += (residual * (math.tau / merge.noise_gain)) ** 2
        return fused, worst, disagreement

    def _flying(self, distance: NDArray, valid: NDArray) -> NDArray:
        settings = self.sensor.processing
        jump = settings.flying_jump_mm + settings.flying_jump_share * distance
        around, usable = neighbours(distance), neighbours(valid)
        left, right, above, below = (
            usable[at] & (np.abs(around[at] - distance) > jump) for at in [(0, -1), (0, 1), (-1, 0), (1, 0)]
        )
        return valid & (left & right | above & below)

    def _smooth(self, distance: NDArray, valid: NDArray) -> NDArray:
        reach = self.sensor.processing.smoothing_mm
        around, usable = neighbours(distance), neighbours(valid)
        pull, total = np.zeros_like(distance), np.full_like(distance, 4 * reach)
        for row, column in around.keys() - {(0, 0)}:
            difference = around[row, column] - distance
            weight = np.maximum(0, reach - np.abs(difference)) * usable[row, column]
            weight *= 1 if row and column else 2
            pull += weight * difference
            total += weight
        return distance + pull / total


def _wrapped(value: NDArray, period: float) -> NDArray:
    """`value % period`, which NumPy computes several times more slowly."""
    return value - np.floor(value / period) * period
