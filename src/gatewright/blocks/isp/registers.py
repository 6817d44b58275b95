"""A sensor's settings as the integers that the hardware holds, in the map of rtl/isp/registers.yaml."""

import math
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.isp.cascade import Merge, multipath_threshold, plan_cascade
from gatewright.blocks.isp.lens import unit_rays
from gatewright.blocks.isp.memory import MemoryMap, plan_memory
from gatewright.blocks.isp.pixels import INTENSITY_PER_CODE
from gatewright.blocks.isp.sensor import MAX_FREQUENCIES, Frequency, Sensor
from gatewright.errors import GatewrightError
from gatewright.hdl.registers import WORD_BYTES, register_map

PHASE_BITS = 16
FUSED_BITS = 20
DISAGREEMENT_BITS = 14
UNITS_PER_MM = 4
IQ_PER_CODE = 32
CORDIC_STEPS = 16
AMPLITUDE_PER_CODE = 4 * math.prod(math.hypot(1, 2.0**-step) for step in range(CORDIC_STEPS))
CYCLIC_SEGMENTS = 256
RAY_FRACTION_BITS = 16
MAX_CELL_SHIFT = 5
RAY_BANK_DEPTH = 2048

REGISTERS = register_map("isp")


@dataclass(frozen=True)
class Scalars:
    """The registers of the same names."""

    width: int
    height: int
    frequencies: int
    four_phases: int
    saturation: int
    warming: int
    dark: int
    intensity_gain: int
    range: int
    nearest: int
    farthest: int
    ambiguity: int
    multipath_floor: int
    multipath_shot: int
    multipath_read: int
    confidence_gain: int
    remove_flying: int
    flying_jump: int
    flying_share: int
    smoothing: int
    cell_shift: int
    ray_stride: int


@dataclass(frozen=True)
class Lane:
    """The registers `lane_*` of one place in the cascade. The defaults pass the estimate on unchanged."""

    offset: int = 0
    drift: int = 0
    held_wraps: int = 0
    new_wraps: int = 0
    held_factor: int = 1
    new_factor: int = 0
    residual_factor: int = 0
    noise_scale: int = 0


@dataclass(frozen=True)
class Registers:
    scalars: Scalars
    memory: MemoryMap
    order: tuple[int, ...]
    """The sensor's frequency that each lane takes."""
    slots: list[int]
    """4 * lane + phase step, for each phase frame in the order of arrival."""
    lanes: list[Lane]
    cyclic: NDArray
    """The cyclic error at the ends of the segments, [lanes, CYCLIC_SEGMENTS + 1]."""
    rays: NDArray
    """Unit rays at the corners of the cells, [3, rows, columns]."""

    def writes(self) -> list[tuple[int, int]]:
        """(byte address, 32-bit value) of everything but CONTROL."""
        at = REGISTERS.constants()
        words = [
            (at[name.upper()], word) for name, word in (asdict(self.scalars) | asdict(self.memory)).items()
        ]
        words += [(at["SLOTS"] + WORD_BYTES * plane, slot) for plane, slot in enumerate(self.slots)]
        lane_bytes = at["LATER_LANES"] - at["LANE_OFFSET"]
        for number, lane in enumerate(self.lanes + [Lane()] * (MAX_FREQUENCIES - len(self.lanes))):
            words += [
                (at[f"LANE_{name.upper()}"] + lane_bytes * number, word)
                for name, word in asdict(lane).items()
            ]
        segments = (np.diff(self.cyclic) << 16 | self.cyclic[:, :-1] & 0xFFFF).ravel().tolist()
        words += [(at["CYCLIC"] + WORD_BYTES * number, word) for number, word in enumerate(segments)]
        axis, row, column = np.indices(self.rays.shape).reshape(3, -1)
        bank, node = 2 * (row % 2) + column % 2, row // 2 * self.scalars.ray_stride + column // 2
        addresses = at["RAYS"] + WORD_BYTES * ((4 * axis + bank) * RAY_BANK_DEPTH + node)
        words += zip(addresses.tolist(), self.rays.ravel().tolist(), strict=True)
        return [(address, word & 0xFFFF_FFFF) for address, word in words]


def compile_registers(sensor: Sensor) -> Registers:
    cascade, settings = plan_cascade(sensor), sensor.processing
    frequencies = [sensor.frequencies[i] for i in cascade.order]
    cell_shift, rays = _ray_grid(sensor)
    squared_radian = (2**DISAGREEMENT_BITS / math.tau) ** 2
    per_tap_variance = multipath_threshold(sensor) * 2 / sensor.phases * squared_radian / 2**12
    scalars = Scalars(
        width=sensor.width,
        height=sensor.height,
        frequencies=len(frequencies),
        four_phases=int(sensor.phases == 4),
        saturation=settings.saturation_code,
        warming=round(sensor.warming_kelvin * 16),
        dark=round(settings.dark_amplitude * AMPLITUDE_PER_CODE),
        intensity_gain=round(2**16 * INTENSITY_PER_CODE / AMPLITUDE_PER_CODE / len(frequencies)),
        range=round(sensor.range_mm * UNITS_PER_MM),
        nearest=round(settings.nearest_mm * UNITS_PER_MM),
        farthest=round(sensor.farthest_mm * UNITS_PER_MM),
        ambiguity=round(settings.ambiguity_limit * 2**FUSED_BITS),
        multipath_floor=round(settings.multipath_floor_rad**2 * squared_radian),
        multipath_shot=round(per_tap_variance / sensor.phases / sensor.noise.electrons_per_code),
        multipath_read=round(per_tap_variance * sensor.noise.read_codes**2),
        confidence_gain=round(2**12 * 256 / INTENSITY_PER_CODE / settings.confident_amplitude),
        remove_flying=int(settings.remove_flying),
        flying_jump=round(settings.flying_jump_mm * UNITS_PER_MM),
        flying_share=round(settings.flying_jump_share * 2**16),
        # A reach of one unit weighs only equal neighbours, which turns the filter off.
        smoothing=max(1, round(settings.smoothing_mm * UNITS_PER_MM)),
        cell_shift=cell_shift,
        ray_stride=(rays.shape[2] + 1) // 2,
    )
    return Registers(
        scalars=scalars,
        memory=plan_memory(sensor),
        order=cascade.order,
        slots=[4 * cascade.order.index(frequency) + step for frequency, step in sensor.arrivals],
        lanes=[_lane(f, merge) for f, merge in zip(frequencies, (None, *cascade.merges), strict=True)],
        cyclic=np.stack([_cyclic_table(f) for f in frequencies]),
        rays=rays,
    )


def _lane(frequency: Frequency, merge: Merge | None) -> Lane:
    per_radian = 2**PHASE_BITS / math.tau
    offset = round(frequency.offset_rad * per_radian) % 2**PHASE_BITS
    drift = round(frequency.drift_rad_per_kelvin * per_radian * 2**6)
    if merge is None:
        return Lane(offset, drift)
    # With u * a + v * b = 1, consistent phases a * t and b * t give t = u * (a * t) + v * (b * t) modulo 1.
    # Moving both by their share of the residual first makes them consistent and takes their weighted mean.
    a, b = merge.held_wraps, merge.new_wraps
    v = pow(b, -1, a)
    residual_factor = round((v / a - merge.new_weight / (a * b)) * 2**17)
    return Lane(offset, drift, a, b, (1 - v * b) // a, v, residual_factor, round(2**15 / merge.noise_gain))


def _cyclic_table(frequency: Frequency) -> NDArray:
    error = frequency.cyclic_error(np.linspace(0, math.tau, CYCLIC_SEGMENTS + 1))
    if np.abs(error).max() > 1:
        raise GatewrightError(
            f"The cyclic error at {frequency.mhz:g} MHz passes 1 rad. Check its amplitudes."
        )
    return np.rint(error * 2**PHASE_BITS / math.tau).astype(np.int64)


def _ray_grid(sensor: Sensor) -> tuple[int, NDArray]:
    """The finest grid of square cells that fits the four banks of the table, and the rays at its nodes."""
    for shift in range(MAX_CELL_SHIFT + 1):
        columns, rows = (
            np.arange(((side - 1) >> shift) + 2) << shift for side in (sensor.width, sensor.height)
        )
        if math.ceil(len(columns) / 2) * math.ceil(len(rows) / 2) <= RAY_BANK_DEPTH:
            break
    return shift, np.rint(unit_rays(sensor.lens, columns, rows) * 2**RAY_FRACTION_BITS).astype(np.int64)


def quantise_pattern(pattern_mm: NDArray | None) -> NDArray:
    if pattern_mm is None:
        return np.zeros((), np.int64)
    return np.rint(pattern_mm * UNITS_PER_MM).astype(np.int64)


def quantise_iq(frame: NDArray, order: tuple[int, ...]) -> NDArray:
    """A complex frame as integers [lanes, 2, height, width]."""
    in_lanes = frame[list(order)]
    return np.rint(np.stack([in_lanes.real, in_lanes.imag], axis=1) * IQ_PER_CODE).astype(np.int64)
