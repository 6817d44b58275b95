"""FPGA parts and the resources that a design takes on them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gatewright.errors import GatewrightError
from gatewright.paths import ROOT

FamilyName = Literal["xc7", "ecp5", "cyclonev"]
"""Each is a module of this package."""
BRAM36_BITS = 36 * 1024
DEFAULT_DEVICE = "xc7z020"
USABLE_LUT_PERCENT = 80  # a fuller part rarely routes
ZYNQ_DRAM_BYTES_PER_SECOND = 2.0e9


@dataclass(frozen=True)
class Resources:
    """Whole counts, as synthesis gives them. `fabric.Cost` estimates them, under the same names."""

    lut: int = 0
    ff: int = 0
    dsp: int = 0
    bram36: float = 0.0

    def __add__(self, other: Resources) -> Resources:
        return Resources(
            self.lut + other.lut, self.ff + other.ff, self.dsp + other.dsp, self.bram36 + other.bram36
        )

    def __mul__(self, count: int) -> Resources:
        return Resources(self.lut * count, self.ff * count, self.dsp * count, self.bram36 * count)

    __rmul__ = __mul__

    def within(self, limit: Resources) -> bool:
        return all(amount <= getattr(limit, name) for name, amount in vars(self).items())


class Device(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = "custom"
    family: FamilyName
    lut: int = Field(gt=0)
    ff: int = Field(gt=0)
    dsp: int = Field(ge=0)
    bram36: float = Field(ge=0, allow_inf_nan=False)

    @property
    def budget(self) -> Resources:
        """The most that a design may take."""
        return Resources(self.lut * USABLE_LUT_PERCENT // 100, self.ff, self.dsp, self.bram36)

    def fits(self, resources: Resources) -> bool:
        return resources.within(self.budget)


def load_device(device: str | Mapping[str, Any] | Device) -> Device:
    """A part from config/devices.yaml by name, in either case, or the user's own description of one."""
    if isinstance(device, str):
        known = yaml.safe_load((ROOT / "config" / "devices.yaml").read_text())
        name = device.strip().lower()
        if name not in known:
            raise GatewrightError(
                f"Unknown device {device!r}. Choose one of {', '.join(known)}, or describe your own as a "
                "mapping of family, lut, ff, dsp and bram36."
            )
        device = {"name": name, **known[name]}
    try:
        return Device.model_validate(device)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise GatewrightError(
            f"Bad device description ({faults}). Give family, lut, ff, dsp, bram36 and optionally name."
        ) from error
