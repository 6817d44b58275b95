"""What a finished training run leaves for the tables. Reading it needs no PyTorch."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from gatewright.errors import GatewrightError
from gatewright.files import write_text

FORMAT = 1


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
        write_text(path, json.dumps({"format": FORMAT, **asdict(self)}) + "\n")

    @classmethod
    def load(cls, path: Path) -> Record:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored.pop("format", None) != FORMAT:
            raise GatewrightError(f"{path} is not a training record of format {FORMAT}. Delete it and rerun.")
        return cls(**stored)
