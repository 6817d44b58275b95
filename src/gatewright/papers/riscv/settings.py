"""The settings of config/experiments/riscv.yaml."""

from typing import Any, Literal

from pydantic import Field, field_validator

from gatewright.config import Section
from gatewright.papers.snn.settings import Name

Words = Literal[256, 512, 1024, 2048, 4096, 8192, 16384]


class Neuron(Section):
    source: str = Field(description="A C file, or a built-in neuron's name.")
    defines: dict[str, int] = Field({}, description="Its macros.")
    inputs: str | None = Field(None, description="An .npy file of [steps, neurons].")


class RiscvSettings(Section):
    device: str | dict[str, Any]
    code_words: Words
    data_words: Words
    milliseconds: int = Field(ge=30, le=10_000, description="How long Hodgkin and Huxley's neuron runs.")
    synthesise: bool
    neurons: dict[Name, Neuron]

    @field_validator("neurons")
    @classmethod
    def _name_is_free(cls, neurons: dict[str, Neuron]) -> dict[str, Neuron]:
        if "hodgkin_huxley" in neurons:
            raise ValueError("The name hodgkin_huxley is taken")
        return neurons
