"""What the compiler takes and gives."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from gatewright.engine.hardware import BEAT_BYTES, Engine
from gatewright.engine.isa import Instruction
from gatewright.engine.operations import Map, Operation
from gatewright.runtime.driver import Layout


@dataclass(frozen=True)
class Options:
    """Each optimisation can be switched off, to see what it buys."""

    fusion: bool = True
    prefetch: bool = True
    reordering: bool = True


@dataclass
class Program:
    engine: Engine
    operations: list[Operation]
    instructions: list[Instruction]
    image: bytes
    """Instructions, tables and weights. Scratch space follows them, up to `size`."""
    size: int
    input: Layout
    output: Layout
    steps: Counter[str]
    """The array's working cycles, by operation."""


def layout_of(shape: Map) -> Layout:
    row_bytes = shape.row_beats * BEAT_BYTES
    return Layout(**vars(shape), pixel_bytes=row_bytes // shape.width, row_bytes=row_bytes)
