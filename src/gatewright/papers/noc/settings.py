"""The settings of config/experiments/noc.yaml."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from gatewright.config import Section, each_once

Cores = Annotated[int, Field(ge=4, le=1024, multiple_of=4)]
DISTINCT = AfterValidator(each_once)


class Pool(Section):
    channels: int = Field(ge=1, le=8, description="Virtual channels that a port brings to the pool.")
    reserve: int = Field(ge=1, le=8, description="How many of them it keeps.")
    depth: Literal[2, 4, 8, 16, 32, 64] = Field(description="Packets in a channel.")


class SoakSettings(Section):
    cores: Cores
    crossing: bool
    packets: int = Field(ge=1)


class SynthesisSettings(Section):
    cores: Cores
    variants: Annotated[list[Literal["shared", "private", "fifo", "plain"]], DISTINCT] = Field(min_length=1)


class NocSettings(Section):
    seed: int = Field(ge=0)
    device: str | dict[str, Any]
    pool: Pool
    time_limit: float = Field(gt=0, description="Seconds that the integer programme may take.")
    moves: int = Field(ge=0, description="Partitions that a remapping may move.")
    cores: Annotated[list[Cores], DISTINCT] = Field(min_length=1, description="Chip sizes of the curves.")
    others: Annotated[list[Literal["fifo", "plain", "deep"]], DISTINCT]
    packets_a_core: int = Field(ge=100, le=100_000)
    soaks: list[SoakSettings] = Field(min_length=1)
    proved_ports: Annotated[list[Annotated[int, Field(ge=2, le=6)]], DISTINCT] = Field(min_length=1)
    synthesise: SynthesisSettings
