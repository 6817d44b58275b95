"""Pack integers into the bytes of stream beats: lane 0 in the low bits, two's complement."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gatewright.errors import GatewrightError

_CHUNK_ELEMENTS = 1 << 18  # temporaries stay in the processor's cache
_WHOLE_WORDS = (8, 16, 32, 64)


@dataclass(frozen=True)
class Beats:
    data: NDArray[np.uint8]
    """[beats, bytes], least significant byte first."""
    last: NDArray[np.bool_] | None = None
    """tlast of each beat. A source without it raises tlast on its final beat alone."""


def beat_bytes(bits: int) -> int:
    return (bits + 7) // 8


def pack(values: ArrayLike, element_bits: int) -> NDArray[np.uint8]:
    """Integers [beats, lanes], signed or not, as bytes [beats, bytes]."""
    array = np.asarray(values)
    _check_width(element_bits)
    if array.ndim != 2 or array.dtype.kind not in "biu":
        raise GatewrightError(f"pack needs integers [beats, lanes], not {array.dtype} {list(array.shape)}.")
    if array.size and not (array.dtype.kind == "u" and array.itemsize * 8 <= element_bits):
        low, high = int(array.min()), int(array.max())
        if low < -(1 << (element_bits - 1)) or high >= 1 << element_bits:
            raise GatewrightError(f"Values from {low} to {high} do not fit in {element_bits} bits.")
    if element_bits in _WHOLE_WORDS:
        return np.ascontiguousarray(array.astype(f"<u{element_bits // 8}", copy=False)).view(np.uint8)
    beats, lanes = array.shape
    data = np.empty((beats, beat_bytes(lanes * element_bits)), np.uint8)
    period, words = _period(element_bits)
    groups = -(-lanes // period)
    for rows in _chunks(beats, lanes):
        chunk = array[rows].astype(np.uint64) & np.uint64((1 << element_bits) - 1)
        packed = np.zeros((len(chunk), groups * words), "<u8")
        for lane in range(min(period, lanes)):
            word, shift = divmod(lane * element_bits, 64)
            column = chunk[:, lane::period]
            packed[:, word::words][:, : column.shape[1]] |= column << np.uint64(shift)
            if shift + element_bits > 64:
                packed[:, word + 1 :: words][:, : column.shape[1]] |= column >> np.uint64(64 - shift)
        data[rows] = packed.view(np.uint8)[:, : data.shape[1]]
    return data


def unpack(data: NDArray[np.uint8], lanes: int, element_bits: int, signed: bool = False) -> NDArray[np.int64]:
    """The first `lanes` elements of each beat."""
    _check_width(element_bits)
    used = beat_bytes(lanes * element_bits)
    if data.ndim != 2 or data.dtype != np.uint8 or data.shape[1] < used:
        raise GatewrightError(
            f"{lanes} lanes of {element_bits} bits need uint8 [beats, {used}], "
            f"not {data.dtype} {list(data.shape)}."
        )
    if element_bits in _WHOLE_WORDS:
        kind = f"<{'i' if signed else 'u'}{element_bits // 8}"
        return np.ascontiguousarray(data[:, :used]).view(kind).astype(np.int64)
    values = np.empty((len(data), lanes), np.int64)
    period, words = _period(element_bits)
    for rows in _chunks(len(data), lanes):
        chunk = values[rows].view(np.uint64)
        packed = np.zeros((len(chunk), -(-lanes // period) * words), "<u8")
        packed.view(np.uint8)[:, :used] = data[rows, :used]
        for lane in range(min(period, lanes)):
            word, shift = divmod(lane * element_bits, 64)
            column = packed[:, word::words] >> np.uint64(shift)
            if shift + element_bits > 64:
                column |= packed[:, word + 1 :: words] << np.uint64(64 - shift)
            chunk[:, lane::period] = column[:, : len(range(lane, lanes, period))]
        # Up and down again drops the neighbours' bits and, on a signed view, extends the sign.
        chunk <<= np.uint64(64 - element_bits)
        result = values[rows] if signed else chunk
        result >>= 64 - element_bits
    return values


def _check_width(element_bits: int) -> None:
    if not 1 <= element_bits <= 64:
        raise GatewrightError(f"Elements are 1 to 64 bits wide, not {element_bits}.")


def _period(element_bits: int) -> tuple[int, int]:
    """After how many lanes, and 64-bit words, the layout repeats."""
    common = int(np.gcd(element_bits, 64))
    return 64 // common, element_bits // common


def _chunks(beats: int, lanes: int) -> list[slice]:
    step = max(1, _CHUNK_ELEMENTS // max(1, lanes))
    return [slice(start, start + step) for start in range(0, beats, step)]
