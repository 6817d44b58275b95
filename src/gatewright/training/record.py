"""What a finished training run leaves for the tables. Reading it needs no PyTorch."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path

from gatewright.records import read_record, write_record


@dataclass(frozen=True)
class Record:
    seed: int
    bits: list[int]
    """Of weights and of activations; empty for a float twin."""
    device: str
    history: list[dict[str, float]]
    scores: dict[str, list[list[float]]]
    """Outputs for the test samples, by arithmetic: float32 and float16, or quantised."""
    seconds: dict[str, float]
    """The time that one CPU thread took for those outputs."""

    def save(self, path: Path) -> None:
        write_record(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> Record:
        return cls(**read_record(path))
