"""What the test bench's host does over AXI-Lite, and what its DRAM holds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gatewright.design import Design
from gatewright.errors import GatewrightError
from gatewright.targets.devices import ZYNQ_DRAM_BYTES_PER_SECOND


def _access(design: Design, kind: str, address: int, mask: int, value: int) -> str:
    if not design.lite_address_bits or not 0 <= address < 1 << design.lite_address_bits:
        raise GatewrightError(
            f"Address {address:#x} is outside {design.top}'s {design.lite_address_bits}-bit AXI-Lite port."
        )
    if not -(1 << 31) <= value < 1 << 32:
        raise GatewrightError(f"{value} does not fit the 32-bit register at {address:#x}.")
    return f"{kind} {address} {int(mask) % 2**32} {int(value) % 2**32}"


@dataclass(frozen=True)
class Write:
    address: int
    value: int
    strobe: int = 0b1111

    def encode(self, design: Design) -> str:
        return _access(design, "write", self.address, self.strobe & 0b1111, self.value)


@dataclass(frozen=True)
class Read:
    address: int

    def encode(self, design: Design) -> str:
        return _access(design, "read", self.address, 0, 0)


@dataclass(frozen=True)
class Poll:
    """Read until `register & mask == value`. Polling is not progress: `idle_limit` bounds it."""

    address: int
    mask: int
    value: int

    def encode(self, design: Design) -> str:
        return _access(design, "poll", self.address, self.mask, self.value)


@dataclass(frozen=True)
class Wait:
    cycles: int

    def encode(self, design: Design) -> str:
        return f"wait 0 0 {max(0, self.cycles)}"


@dataclass(frozen=True)
class WaitInterrupt:
    """Wait until `irq` is high."""

    def encode(self, design: Design) -> str:
        if not design.interrupt:
            raise GatewrightError(f"{design.top} declares no interrupt to wait for.")
        return "interrupt 0 0 0"


Operation = Write | Read | Poll | Wait | WaitInterrupt


@dataclass(frozen=True)
class Dram:
    contents: NDArray[np.generic]
    """The memory's bytes from address 0. A burst beyond them is answered with DECERR."""
    bytes_per_cycle: float | None = None
    """The limit on all ports together; None leaves each port its own word per cycle and direction."""

    @classmethod
    def zynq(cls, contents: NDArray[np.generic], clock_mhz: float) -> Dram:
        return cls(contents, ZYNQ_DRAM_BYTES_PER_SECOND / (clock_mhz * 1e6))
