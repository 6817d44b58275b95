"""Where the phase frames and the per-pixel pattern lie in DRAM.

Samples are packed at 12 bits into 128-bit words, whose low and high halves go through two ports to two
regions of the same layout. A group of 32 samples is thus three 64-bit words in each region.
"""

import math
from dataclasses import dataclass

from gatewright.blocks.isp.sensor import Sensor
from gatewright.errors import GatewrightError

GROUP_PIXELS = 32
GROUP_BYTES = 24
PAGE_BYTES = 4096


@dataclass(frozen=True)
class MemoryMap:
    """Chunk c of plane p in buffer b is at base + b * buffer_stride + p * plane_stride + c * chunk_stride."""

    pixels: int
    planes: int
    chunk_groups: int
    buffers: int
    base: int
    buffer_stride: int
    plane_stride: int
    chunk_stride: int
    pattern_base: int
    use_pattern: int
    region_stride: int
    """From an address of the low halves to that of the high halves."""


def plan_memory(sensor: Sensor) -> MemoryMap:
    buffering = sensor.buffering
    groups = math.ceil(sensor.pixels / GROUP_PIXELS)
    chunk_groups = buffering.chunk_pixels // GROUP_PIXELS
    chunk_bytes = chunk_groups * GROUP_BYTES
    plane_bytes = math.ceil(groups / chunk_groups) * chunk_bytes
    planar = buffering.layout == "planar"
    buffer_bytes = _whole_pages(sensor.planes * plane_bytes)
    region_bytes = buffering.frames * buffer_bytes + _whole_pages(plane_bytes)
    if buffering.base_address + 2 * region_bytes > 2**32:
        raise GatewrightError(
            f"The frame buffers take {2 * region_bytes} bytes, which from {buffering.base_address:#x} "
            "pass the end of the 32-bit address space. Lower buffering.base_address."
        )
    return MemoryMap(
        pixels=sensor.pixels,
        planes=sensor.planes,
        chunk_groups=chunk_groups,
        buffers=buffering.frames,
        base=buffering.base_address,
        buffer_stride=buffer_bytes,
        plane_stride=plane_bytes if planar else chunk_bytes,
        chunk_stride=chunk_bytes if planar else sensor.planes * chunk_bytes,
        pattern_base=buffering.base_address + buffering.frames * buffer_bytes,
        use_pattern=int(sensor.pattern is not None),
        region_stride=region_bytes,
    )


def _whole_pages(size: int) -> int:
    return math.ceil(size / PAGE_BYTES) * PAGE_BYTES
