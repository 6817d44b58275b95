"""One build of the trainer: its number format, activation and learning rule."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from gatewright.config import Section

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


class Setting(Section):
    word_bits: int = Field(ge=10, le=24, description="What the multipliers see.")
    fraction_bits: int = Field(ge=6, le=20)
    guard_bits: NonNegativeInt = Field(description="Further fraction bits that only the weights keep.")
    activation: Activation
    rate_shift: NonNegativeInt | None = Field(description="The rate is 2^-n, on a batch's summed gradient.")
    momentum_shift: NonNegativeInt = Field(description="Momentum is 1 - 2^-n, so 0 turns it off.")
    batch: PositiveInt | None = Field(description="Samples between updates; null means all of them.")
    external_weights: bool = Field(description="Whether the weights cross to DRAM for every batch.")
    limit_shift: NonNegativeInt | None = Field(None, description="An update moves a weight by 2^-n at most.")

    @model_validator(mode="after")
    def _go_together(self) -> Self:
        if self.word_bits < self.fraction_bits + 4:
            raise ValueError("word_bits must exceed fraction_bits by 4 or more")
        if self.state_bits > REGISTER_BITS:
            raise ValueError(f"word_bits and guard_bits may add up to {REGISTER_BITS} at most")
        if self.momentum_shift >= self.state_bits:
            raise ValueError("momentum_shift must be less than word_bits plus guard_bits")
        if self.step_bits < 2:
            raise ValueError("limit_shift must be less than fraction_bits plus guard_bits")
        if self.rate_shift is not None and not 0 < self.step_shift <= 2 * self.fraction_bits:
            raise ValueError(
                f"rate_shift less guard_bits is {self.rate_shift - self.guard_bits}, and must lie above "
                "minus fraction_bits and not above fraction_bits"
            )
        return self

    def for_samples(self, samples: int) -> Self:
        """Fill in a `rate_shift` of None, to take between a quarter and a half of a batch's mean gradient."""
        if self.rate_shift is not None:
            return self
        rate_shift = self.batch_size(samples).bit_length() + 1
        return self.checked(self.model_dump() | {"rate_shift": rate_shift}, "trainer.settings")

    def batch_size(self, samples: int) -> int:
        return min(self.batch or samples, samples)

    @property
    def rate_bits(self) -> int:
        assert self.rate_shift is not None, "for_samples chooses it"
        return self.rate_shift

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
        return self.fraction_bits + self.rate_bits - self.guard_bits


@dataclass(frozen=True)
class Criterion:
    """Training stops once both errors, over all samples with the weights frozen, are under these."""

    half_sse: float | None = None
    max_error: float | None = None
