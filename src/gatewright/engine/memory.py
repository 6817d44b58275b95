"""The compiler's view of the engine's memories: where things go, and who must wait for whom."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from gatewright.engine.hardware import BANK_WORDS, BANKS, RING_TILES
from gatewright.engine.isa import UNITS

WORDS = BANKS * BANK_WORDS
# The DMA only waits for a bank that the array is using, so it keeps to the outer two where it can.
LOADING, WORKING, STORING = 0, BANK_WORDS, (BANKS - 1) * BANK_WORDS
_READ, _WRITE = 0, 1


class Span(NamedTuple):
    """Words of the buffer, tiles of the ring, or rows of a tensor in DRAM. It may wrap round."""

    memory: str
    size: int
    start: int
    length: int


class Hazards:
    """Orders the units' instructions wherever one writes what another reads or writes."""

    def __init__(self) -> None:
        self.issued = dict.fromkeys(UNITS, 0)
        self._uses: dict[str, np.ndarray] = {}

    def issue(self, unit: str, reads: Sequence[Span], writes: Sequence[Span]) -> dict[str, int]:
        """How many instructions each other unit must finish before this one."""
        self.issued[unit] += 1
        after = np.zeros(len(UNITS), np.int64)
        for access, spans in ((_READ, reads), (_WRITE, writes)):
            for span in spans:
                # [read or written, unit, place]: the last instruction that did.
                uses = self._uses.setdefault(span.memory, np.zeros((2, len(UNITS), span.size), np.int32))
                places = np.arange(span.start, span.start + span.length) % span.size
                conflicts = uses if access == _WRITE else uses[_WRITE:]
                after = np.maximum(after, conflicts[..., places].max(axis=(0, 2), initial=0))
                uses[access, UNITS.index(unit), places] = self.issued[unit]
        return {other: int(count) for other, count in zip(UNITS, after, strict=True) if other != unit}


def place(taken: dict[Hashable, range], key: Hashable, words: int, start: int, end: int = WORDS) -> bool:
    """Adds the first free range of the buffer from `start` to `taken`, if there is one before `end`."""
    for used in sorted(taken.values(), key=lambda used: used.start):
        if used.stop > start and used.start < start + words:
            start = used.stop
    if start + words <= end:
        taken[key] = range(start, start + words)
    return key in taken


class Ring:
    """Weights enter behind the last ones, so the prefetcher runs as far ahead as there is room."""

    def __init__(self) -> None:
        self._head = 0
        self._starts: dict[Hashable, int] = {}

    def find(self, key: Hashable, tiles: int) -> tuple[int, bool]:
        """The first tile of these weights, and whether they must be loaded there."""
        missing = key not in self._starts or self._starts[key] < self._head - RING_TILES
        if missing:
            self._starts[key] = self._head
            self._head += tiles
        return self._starts[key] % RING_TILES, missing
