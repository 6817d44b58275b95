"""One build of the trainer: its number format, activation and learning rule."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from gatewright.errors import GatewrightError

Activation = Literal["five_pieces", "fine", "table"]
REGISTER_BITS = 32


class Shape(NamedTuple):
    inputs: int
    hidden: int
    outputs: int

    @property
    def weights(self) -> int:
        """A row for each hidden neuron and then each output neuron, each ending in its bias."""
        return self.hidden * (self.inputs + 1) + self.outputs * (self.hidden + 1)

    def __str__(self) -> str:
        return "-".join(map(str, self))


@dataclass(frozen=True)
class Setting:
    word_bits: int
    fraction_bits: int
    guard_bits: int
    """Further fraction bits that the weights keep, and the multipliers do not see."""
    activation: Activation
    rate_shift: int
    """The learning rate is 2**-rate_shift, on the gradient summed over a batch."""
    momentum_shift: int
    """Momentum is 1 - 2**-momentum_shift, so 0 turns it off."""
    batch: int | None
    """Samples between updates, which overlap in the pipeline. None means all of them."""
    external_weights: bool
    limit_shift: int | None = None
    """An update moves a weight by 2**-limit_shift at most, which keeps a high momentum stable."""

    @classmethod
    def from_config(cls, values: Mapping[str, Any], samples: int) -> Setting:
        """A `rate_shift` of None takes between a quarter and a half of the batch's mean gradient."""
        batch = min(values["batch"] or samples, samples)
        rate_shift = batch.bit_length() + 1 if values["rate_shift"] is None else values["rate_shift"]
        return cls(**{**values, "rate_shift": rate_shift})

    def batch_size(self, samples: int) -> int:
        return min(self.batch or samples, samples)

    def __post_init__(self) -> None:
        rules = {
            "word_bits must exceed fraction_bits by 4 or more": self.word_bits >= self.fraction_bits + 4,
            "word_bits and guard_bits may add up to 32 at most": self.state_bits <= REGISTER_BITS,
            "guard_bits must be less than fraction_bits plus rate_shift": self.step_shift > 0,
            "rate_shift may exceed guard_bits by fraction_bits at most": self.step_shift
            <= 2 * self.fraction_bits,
            "momentum_shift must be less than word_bits plus guard_bits": self.momentum_shift
            < self.state_bits,
            "limit_shift must be less than fraction_bits plus guard_bits": self.step_bits > 1,
        }
        for rule, holds in rules.items():
            if not holds:
                raise GatewrightError(f"In the trainer's settings, {rule}.")

    @property
    def state_bits(self) -> int:
        return self.word_bits + self.guard_bits

    @property
    def step_bits(self) -> int:
        if self.limit_shift is None:
            return self.state_bits
        return self.fraction_bits + self.guard_bits - self.limit_shift + 1

    @property
    def step_shift(self) -> int:
        """From a product of two words to a change of a weight."""
        return self.fraction_bits + self.rate_shift - self.guard_bits


@dataclass(frozen=True)
class Criterion:
    """Training stops once both errors, over all samples with the weights frozen, are under these."""

    half_sse: float | None = None
    max_error: float | None = None
