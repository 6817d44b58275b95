"""The fixed-point type of an input that the model does not quantise."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from gatewright.config import Section

MAX_BITS = 24
"""Float32 holds no more."""


class FixedPoint(Section):
    bits: int = Field(ge=2, le=MAX_BITS)
    fraction_bits: int = Field(ge=-64, le=64)
    signed: bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if not (match := re.fullmatch(r"([su])(\d+)\.(-?\d+)", given.strip().lower())):
            raise ValueError("It should be like s8.4 or u8.0")
        return {"signed": match[1] == "s", "bits": match[2], "fraction_bits": match[3]}

    def __str__(self) -> str:
        sign = "signed" if self.signed else "unsigned"
        return f"{sign} {self.bits}-bit, with {self.fraction_bits} fraction bits"

    def rounded(self, values: NDArray) -> NDArray:
        low = -(2 ** (self.bits - 1)) if self.signed else 0
        levels = np.clip(np.rint(np.ldexp(values, self.fraction_bits)), low, low + 2**self.bits - 1)
        return np.ldexp(levels, -self.fraction_bits).astype(values.dtype)

    @classmethod
    def holding(cls, samples: NDArray, most_bits: int) -> FixedPoint:
        """The narrowest type that holds the samples exactly, or the finest of `most_bits` that spans them."""
        low, high = min(float(samples.min()), 0), max(float(samples.max()), 0)
        signed = low < 0

        def bits(fraction_bits: int) -> int:
            top, bottom = round(high * 2**fraction_bits), round(-low * 2**fraction_bits)
            return max(max(top, bottom - 1).bit_length() + signed, 2)

        fraction_bits = -math.frexp(max(high, -low))[1]
        while (np.ldexp(samples, fraction_bits) % 1).any() and bits(fraction_bits + 1) <= most_bits:
            fraction_bits += 1
        return cls.model_construct(bits=bits(fraction_bits), fraction_bits=fraction_bits, signed=signed)
