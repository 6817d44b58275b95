"""The activation's tables. tanh is odd, so they cover magnitudes from 0 to 4, in equal segments."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.trainer.setting import Activation

RANGE_BITS = 2
RANGE = 1 << RANGE_BITS
SLOPED_SEGMENT_BITS = 6  # one LUT for each bit of the table
TABLE_SEGMENT_BITS = 12
EXTRA_BITS = 2  # an intercept's fraction bits beyond a word's
SLOPE_BITS = 10  # a slope's fraction bits
TAIL = (1 + math.tanh(RANGE)) / 2
"""The value from 4 on, midway between tanh 4 and 1."""


class Piece(NamedTuple):
    start: float
    end: float
    slope: float
    intercept: float
    error: float
    """The largest, in exact arithmetic."""


class Table(NamedTuple):
    intercepts: NDArray[np.int64]
    """The value where each segment starts."""
    slopes: NDArray[np.int64]
    offset_bits: int
    """The bits of a magnitude below those that choose its segment."""
    tail: int


@cache
def fit_piece(start: float, end: float) -> Piece:
    x = np.linspace(start, end, 33)
    slope, intercept = np.polyfit(x, np.tanh(x), 1)
    return Piece(
        start, end, float(slope), float(intercept), float(np.abs(slope * x + intercept - np.tanh(x)).max())
    )


def tail_piece(start: float) -> Piece:
    return Piece(start, math.inf, 0.0, TAIL, TAIL - math.tanh(start))


def fit_pieces(breaks: Sequence[float]) -> list[Piece]:
    return [fit_piece(start, end) for start, end in pairwise(breaks)]


@cache
def best_pieces(count: int, start: float = 0.0) -> tuple[Piece, ...]:
    """The least-squares pieces from `start` to saturation, broken at segments' borders, that err least."""
    if count == 0:
        return (tail_piece(start),)
    step = RANGE / (1 << SLOPED_SEGMENT_BITS)
    ends = np.arange(start + step, RANGE - (count - 1.5) * step, step).tolist()
    choices = ((fit_piece(start, end), *best_pieces(count - 1, end)) for end in ends)
    return min(choices, key=lambda pieces: max(piece.error for piece in pieces))


@cache
def tanh_table(activation: Activation, fraction_bits: int) -> Table:
    magnitude_bits = RANGE_BITS + fraction_bits
    segment_bits = min(TABLE_SEGMENT_BITS, magnitude_bits) if activation == "table" else SLOPED_SEGMENT_BITS
    offset_bits = magnitude_bits - segment_bits
    borders = np.linspace(0, RANGE, (1 << segment_bits) + 1)
    starts = borders[:-1]
    tail = round(TAIL * (1 << fraction_bits))
    if activation == "table":
        middles = starts + ((1 << offset_bits) - 1) / 2 / (1 << fraction_bits)
        values = np.rint(np.tanh(middles) * (1 << fraction_bits)).astype(np.int64)
        return Table(values << EXTRA_BITS, np.zeros_like(values), offset_bits, tail)
    pieces = best_pieces(5) if activation == "five_pieces" else fit_pieces(borders.tolist())
    lines = [next(piece for piece in pieces if start < piece.end) for start in starts]
    slopes = np.array([line.slope for line in lines])
    intercepts = slopes * starts + [line.intercept for line in lines]
    return Table(
        np.rint(intercepts * (1 << fraction_bits + EXTRA_BITS)).astype(np.int64),
        np.rint(slopes * (1 << SLOPE_BITS)).astype(np.int64),
        offset_bits,
        tail,
    )
