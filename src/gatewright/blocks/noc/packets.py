"""Packets as the bytes of stream beats, in the layout of rtl/noc/gw_noc_pkg.sv."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gatewright.blocks.noc.topology import Topology
from gatewright.eda import beats
from gatewright.errors import GatewrightError

KIND_BITS = 2


class Kind(IntEnum):
    SPIKE = 0
    WEIGHT = 1
    INSTRUCTION = 2
    REPLY = 3


@dataclass(frozen=True)
class PacketFormat:
    """{targets, kind, payload}, with the payload in the low bits and a target bit for each endpoint."""

    topology: Topology
    payload_bits: int = 32

    def __post_init__(self) -> None:
        if not 1 <= self.payload_bits <= 64 - KIND_BITS:
            raise GatewrightError(f"A payload has 1 to {64 - KIND_BITS} bits, not {self.payload_bits}.")

    @property
    def bits(self) -> int:
        return self.topology.endpoints + KIND_BITS + self.payload_bits

    def targets(self, endpoints: Iterable[int]) -> NDArray[np.bool_]:
        """One row of target bits."""
        row = np.zeros(self.topology.endpoints, bool)
        row[list(endpoints)] = True
        return row

    def pack(self, targets: ArrayLike, kind: ArrayLike, payload: ArrayLike) -> NDArray[np.uint8]:
        """A beat for each payload. `targets` is bool [packets, endpoints]; it and `kind` broadcast."""
        words = np.asarray(payload, np.int64).reshape(-1, 1)
        fields = [
            _bits(words, self.payload_bits),
            _bits(np.broadcast_to(np.reshape(kind, (-1, 1)), words.shape), KIND_BITS),
            np.broadcast_to(np.asarray(targets, np.uint8), (len(words), self.topology.endpoints)),
        ]
        return np.packbits(np.hstack(fields), axis=1, bitorder="little")

    def unpack(
        self, data: NDArray[np.uint8]
    ) -> tuple[NDArray[np.bool_], NDArray[np.int64], NDArray[np.int64]]:
        """Each beat's targets, kind and unsigned payload."""
        body_bits = self.payload_bits + KIND_BITS
        body = beats.unpack(data, 1, body_bits)[:, 0]
        targets = np.unpackbits(data, axis=1, count=self.bits, bitorder="little")[:, body_bits:]
        kind = body >> self.payload_bits & (1 << KIND_BITS) - 1
        return targets.astype(bool), kind, body & (1 << self.payload_bits) - 1


def _bits(column: NDArray[np.int64], width: int) -> NDArray[np.uint8]:
    return np.unpackbits(beats.pack(column, width), axis=1, count=width, bitorder="little")
