"""The ISP in the integers of the hardware, from its registers: the RTL must match this bit for bit."""

import math

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.isp.pixels import PIXEL, Flag, flag_bits, is_valid, neighbours
from gatewright.blocks.isp.recording import Recording
from gatewright.blocks.isp.registers import (
    CORDIC_STEPS,
    FUSED_BITS,
    IQ_PER_CODE,
    MAX_CELL_SHIFT,
    PHASE_BITS,
    Lane,
    Registers,
    Scalars,
    compile_registers,
    quantise_iq,
    quantise_pattern,
)

TURN = 2**FUSED_BITS


def process_fixed(recording: Recording) -> NDArray:
    """PIXEL records [frames, height, width]."""
    registers = compile_registers(recording.sensor)
    scalars, pattern, rays = registers.scalars, quantise_pattern(recording.pattern_mm), pixel_rays(registers)
    result = np.zeros((len(recording.frames), scalars.height, scalars.width), PIXEL)
    for frame, out in zip(recording.frames, result, strict=True):
        if recording.is_raw:
            taps = recording.sensor.taps(frame)[list(registers.order)].astype(np.int32)
            iq, level = demodulate(taps), taps[0].sum(axis=0)
            saturated = frame.max(axis=0) >= scalars.saturation
        else:
            iq, level = quantise_iq(frame, registers.order), np.zeros(out.shape, np.int64)
            saturated = np.zeros(out.shape, bool)
        distance, out["intensity"], confidence, flags = _measure(registers, iq, level, pattern)
        flags |= flag_bits({Flag.SATURATED: saturated})
        flags |= flag_bits({Flag.FLYING: _flying(scalars, distance, is_valid(flags))})
        valid = is_valid(flags)
        distance = np.where(valid, _smooth(scalars, distance, valid), 0)
        out["distance"], out["flags"] = _round(distance, 2), flags
        out["confidence"] = np.where(valid, confidence, 0)
        out["x"], out["y"], out["z"] = _round(rays * distance, 18)
    return result


def _round(value: NDArray, bits: int) -> NDArray:
    return (value + (1 << bits - 1)) >> bits


def demodulate(taps: NDArray) -> NDArray:
    """Samples [lanes, phases, ...] to I and Q [lanes, 2, ...]."""
    a = np.moveaxis(taps, 1, 0)
    if len(a) == 4:
        terms = [(a[0] - a[2], 1 / 2), (a[1] - a[3], 1 / 2)]
    else:
        terms = [(2 * a[0] - a[1] - a[2], 1 / 3), (a[1] - a[2], 1 / math.sqrt(3))]
    return np.stack([_round(term * round(gain * IQ_PER_CODE * 2**11), 11) for term, gain in terms], axis=1)


def cordic(i: NDArray, q: NDArray) -> tuple[NDArray, NDArray]:
    """Phase in 2^-16 turns, and amplitude with the CORDIC's gain."""
    left = i < 0
    x, y = (np.where(left, -4 * part, 4 * part).astype(np.int32) for part in (i, q))
    angle = np.where(left, TURN // 2, 0).astype(np.int32)
    for step in range(CORDIC_STEPS):
        sign = y >> 31 | 1  # -1 or 1, faster than np.where
        x, y = x + sign * (y >> step), y - sign * (x >> step)
        angle += sign * round(math.atan(2.0**-step) / math.tau * TURN)
    return (_round(angle, FUSED_BITS - PHASE_BITS) % 2**PHASE_BITS).astype(np.int64), x >> 5


def _calibrate(phase: NDArray, lane: Lane, cyclic: NDArray, warming: int) -> NDArray:
    segment, along = phase >> 8, phase & 255
    error = cyclic[segment] + _round(np.diff(cyclic)[segment] * along, 8)
    return (phase - error - lane.offset - _round(np.array(lane.drift * warming), 10)) & (2**PHASE_BITS - 1)


def _measure(registers: Registers, iq: NDArray, level: NDArray, pattern: NDArray) -> tuple[NDArray, ...]:
    """Distance, intensity, confidence and flags of each pixel on its own."""
    scalars = registers.scalars
    fused, worst, disagreement, amplitudes = (np.zeros(level.shape, np.int64) for _ in range(4))
    dark = np.zeros(level.shape, bool)
    for index, (lane, cyclic, (i, q)) in enumerate(zip(registers.lanes, registers.cyclic, iq, strict=True)):
        phase, amplitude = cordic(i, q)
        amplitudes += amplitude
        dark |= amplitude < scalars.dark
        phase = _calibrate(phase, lane, cyclic, scalars.warming) << FUSED_BITS - PHASE_BITS
        if index == 0:
            fused = phase
            continue
        residual = ((lane.new_wraps * fused - lane.held_wraps * phase + TURN // 2) & (TURN - 1)) - TURN // 2
        fused = (
            lane.held_factor * fused + lane.new_factor * phase + _round(lane.residual_factor * residual, 17)
        )
        fused &= TURN - 1
        worst = np.maximum(worst, np.abs(residual))
        disagreement += _round(np.abs(residual) * lane.noise_scale, 21) ** 2

    distance = _round(fused * scalars.range, FUSED_BITS) - pattern
    beyond = [distance < 0, distance >= scalars.range]
    distance = np.select(beyond, [distance + scalars.range, distance - scalars.range], distance)
    intensity = _round(amplitudes * scalars.intensity_gain, 16)
    confidence = np.minimum(255, intensity * scalars.confidence_gain >> 12) * (256 - (worst >> 11)) >> 8
    noise = level.astype(np.int64) * scalars.multipath_shot + scalars.multipath_read
    beyond_noise = disagreement * (intensity >> 3) ** 2 >> 12 > noise
    flags = {
        Flag.DARK: dark,
        Flag.AMBIGUOUS: worst > scalars.ambiguity,
        Flag.OUT_OF_RANGE: (distance < scalars.nearest) | (distance > scalars.farthest),
        Flag.MULTIPATH: beyond_noise & (disagreement > scalars.multipath_floor),
    }
    return distance, intensity, confidence, flag_bits(flags)


def _flying(scalars: Scalars, distance: NDArray, valid: NDArray) -> NDArray:
    jump = scalars.flying_jump + (distance * scalars.flying_share >> 16)
    around, usable = neighbours(distance), neighbours(valid)
    apart = {at: usable[at] & (np.abs(around[at] - distance) > jump) for at in around if 0 in at}
    return valid & bool(scalars.remove_flying) & (apart[0, -1] & apart[0, 1] | apart[-1, 0] & apart[1, 0])


def _smooth(scalars: Scalars, distance: NDArray, valid: NDArray) -> NDArray:
    usable = neighbours(valid)
    pull, total = np.zeros_like(distance), np.zeros_like(distance)
    for (row, column), neighbour in neighbours(distance).items():
        closeness = np.maximum(0, scalars.smoothing - np.abs(neighbour - distance)) * usable[row, column]
        weight = closeness * (1 if row else 2) * (1 if column else 2)
        pull += weight * (neighbour - distance)
        total += weight
    return distance + np.sign(pull) * ((np.abs(pull) + total // 2) // np.maximum(total, 1))


def pixel_rays(registers: Registers) -> NDArray:
    """Each pixel's ray [3, height, width], interpolated between the corners of its cell."""
    rays, shift = registers.rays, registers.scalars.cell_shift
    for axis, side in ((2, registers.scalars.width), (1, registers.scalars.height)):
        cell, within = np.divmod(np.arange(side), 1 << shift)
        along = (within << MAX_CELL_SHIFT - shift).reshape(-1, *[1] * (2 - axis))
        rays = rays.take(cell, axis) * (2**MAX_CELL_SHIFT - along) + rays.take(cell + 1, axis) * along
    return _round(rays, 2 * MAX_CELL_SHIFT)
