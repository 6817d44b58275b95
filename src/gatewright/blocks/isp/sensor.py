"""The sensor YAML: what a camera delivers, its calibration, and how to buffer and process it."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import yaml
from numpy.typing import NDArray
from pydantic import Field, model_validator

from gatewright.config import Section, read_yaml
from gatewright.errors import GatewrightError

MAX_FREQUENCIES = 6
MAX_SIDE = 2048
MAX_RANGE_MM = 65535
SAMPLE_BITS = 12
FULL_SCALE = 2**SAMPLE_BITS - 1
HALF_LIGHT_SPEED_MM_KHZ = 299_792_458 / 2

Megahertz = Annotated[float, Field(ge=1, le=500)]
Celsius = Annotated[float, Field(ge=-60, le=150)]


class Harmonic(Section):
    """One term of the cyclic error: amplitude * sin(order * measured phase + phase)."""

    order: int = Field(ge=1, le=16)
    amplitude_rad: float = Field(ge=-0.3, le=0.3)
    phase_rad: float = 0.0


class Frequency(Section):
    mhz: Megahertz
    contrast: float = Field(default=1.0, ge=0.3, le=1)
    """Demodulation contrast. Only the ratios matter: fusion weighs a frequency by (mhz * contrast)^2."""
    offset_rad: float = 0.0
    drift_rad_per_kelvin: float = Field(default=0.0, ge=-0.19, le=0.19)
    cyclic: list[Harmonic] = []

    @model_validator(mode="before")
    @classmethod
    def _from_bare_mhz(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Frequency) else {"mhz": given}

    @property
    def khz(self) -> int:
        return round(self.mhz * 1000)

    @property
    def wrap_mm(self) -> float:
        return HALF_LIGHT_SPEED_MM_KHZ / self.khz

    def cyclic_error(self, measured_rad: NDArray) -> NDArray:
        terms = (h.amplitude_rad * np.sin(h.order * measured_rad + h.phase_rad) for h in self.cyclic)
        return sum(terms, np.zeros_like(measured_rad))


class Lens(Section):
    """A pinhole with Brown-Conrady distortion, in OpenCV's convention."""

    fx: float = Field(gt=0)
    fy: float = Field(gt=0)
    cx: float
    cy: float
    k1: float = 0.0
    k2: float = 0.0
    k3: float = 0.0
    p1: float = 0.0
    p2: float = 0.0


class Noise(Section):
    electrons_per_code: float = Field(default=10.0, ge=0.1)
    read_codes: float = Field(default=1.5, ge=0, le=100)


class Processing(Section):
    saturation_code: int = Field(default=FULL_SCALE, ge=1, le=FULL_SCALE + 1)
    dark_amplitude: float = Field(default=16.0, ge=0, le=2048)
    ambiguity_limit: float = Field(default=0.45, gt=0, le=0.5)
    nearest_mm: float = Field(default=10.0, ge=0)
    farthest_mm: float = Field(default=MAX_RANGE_MM, gt=0)
    multipath_false_alarms: float = Field(default=0.001, ge=1e-9, le=0.5)
    multipath_floor_rad: float = Field(default=0.01, ge=0, le=1)
    confident_amplitude: float = Field(default=256.0, ge=4, le=2048)
    remove_flying: bool = True
    flying_jump_mm: float = Field(default=40.0, ge=0, le=16000)
    flying_jump_share: float = Field(default=0.01, ge=0, le=0.99)
    smoothing_mm: float = Field(default=60.0, ge=0, le=255)

    def unfiltered(self) -> Processing:
        return self.model_copy(update={"remove_flying": False, "smoothing_mm": 0.0})


class Buffering(Section):
    layout: Literal["interleaved", "planar"] = "interleaved"
    chunk_pixels: int = Field(default=2048, ge=32, le=2048, multiple_of=32)
    frames: int = Field(default=2, ge=1, le=3)
    base_address: int = Field(default=0, ge=0, lt=2**32, multiple_of=4096)


class Sensor(Section):
    format: int = Field(default=1, ge=1, le=1)
    width: int = Field(ge=3, le=MAX_SIDE)
    height: int = Field(ge=3, le=MAX_SIDE)
    phases: int = Field(ge=3, le=4)
    frequencies: list[Frequency] = Field(min_length=1, max_length=MAX_FREQUENCIES)
    order: Literal["by_frequency", "by_phase"] | list[tuple[Megahertz, float]] = "by_frequency"
    """The phase frames as they arrive; a list gives [MHz, degrees] for each."""
    lens: Lens
    pattern: str | None = None
    """A .npy file, relative to the YAML, of the distance in mm that each pixel reads too far."""
    calibrated_at_celsius: Celsius = 25.0
    temperature_celsius: Celsius | None = None
    noise: Noise = Noise()
    processing: Processing = Processing()
    buffering: Buffering = Buffering()

    @model_validator(mode="after")
    def _check_frequency_set(self) -> Self:
        listed = ", ".join(f"{f.mhz:g}" for f in self.frequencies)
        if len({f.khz for f in self.frequencies}) < len(self.frequencies):
            raise ValueError(f"the frequencies {listed} MHz repeat one; list each once")
        if self.range_mm > MAX_RANGE_MM:
            raise ValueError(
                f"the frequencies {listed} MHz have a common divisor of only {self.base_khz / 1000:g} MHz, "
                "so their range passes the limit of 65.5 m; use multiples of one frequency of 2.3 MHz or more"
            )
        if self.processing.nearest_mm >= self.farthest_mm:
            raise ValueError(f"processing.nearest_mm must be below the far limit, {self.farthest_mm:.0f} mm")
        every_frame = [(f, p) for f in range(len(self.frequencies)) for p in range(self.phases)]
        if sorted(self.arrivals) != every_frame:
            raise ValueError(
                f"order must name each of {listed} MHz at each multiple of {360 // self.phases} degrees "
                "exactly once, as [MHz, degrees]"
            )
        return self

    @property
    def arrivals(self) -> list[tuple[int, int]]:
        """(frequency index, phase step) of each phase frame in the order of arrival; -1 for an unknown."""
        frequencies, steps = range(len(self.frequencies)), range(self.phases)
        if self.order == "by_frequency":
            return [(f, p) for f in frequencies for p in steps]
        if self.order == "by_phase":
            return [(f, p) for p in steps for f in frequencies]
        index = {f.khz: i for i, f in enumerate(self.frequencies)}
        step: dict[float, int] = {360 * p // self.phases: p for p in steps}
        return [(index.get(round(mhz * 1000), -1), step.get(angle % 360, -1)) for mhz, angle in self.order]

    @property
    def base_khz(self) -> int:
        return math.gcd(*(f.khz for f in self.frequencies))

    @property
    def range_mm(self) -> float:
        return HALF_LIGHT_SPEED_MM_KHZ / self.base_khz

    @property
    def farthest_mm(self) -> float:
        """Noise can carry a reading at the very end of the range round to zero, so 2 mm stay invalid."""
        return min(self.processing.farthest_mm, self.range_mm - 2)

    @property
    def warming_kelvin(self) -> float:
        now = self.temperature_celsius
        return 0.0 if now is None else now - self.calibrated_at_celsius

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def planes(self) -> int:
        return self.phases * len(self.frequencies)

    def taps(self, frame: NDArray) -> NDArray:
        """A raw frame [planes, height, width] in arrival order as [frequency, phase step, height, width]."""
        by_frequency = sorted(range(self.planes), key=self.arrivals.__getitem__)
        return frame[by_frequency].reshape(-1, self.phases, *frame.shape[1:])

    def changed(self, **settings: object) -> Sensor:
        return Sensor.checked(self.model_dump() | settings)

    def shrunk(self, factor: int) -> Sensor:
        """The same field of view with fewer pixels."""
        lens = self.lens.model_dump()
        lens |= {name: lens[name] / factor for name in ("fx", "fy", "cx", "cy")}
        return self.changed(width=self.width // factor, height=self.height // factor, lens=lens)

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, default_flow_style=None)


def load_sensor(path: Path) -> Sensor:
    settings = read_yaml(path)
    try:
        return Sensor.checked(settings)
    except GatewrightError as error:
        raise GatewrightError(f"{path}: {error}") from None
