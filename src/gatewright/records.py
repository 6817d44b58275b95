"""Measurements on disk: JSON that says which format it is in."""

import json
import os
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from gatewright.errors import GatewrightError
from gatewright.files import write_text

FORMAT = 1


def write_record(path: str | os.PathLike[str], record: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT} | record, indent=1) + "\n")


def read_record(path: str | os.PathLike[str]) -> dict[str, Any]:
    record = json.loads(Path(path).read_text(encoding="utf-8"))
    # Format 1 stored a design's synthesis without saying its format.
    if record.pop("format", 1 if "cells" in record else None) != FORMAT:
        raise GatewrightError(f"{path} is not a record of format {FORMAT}. Open it with a newer Gatewright.")
    return record


class Record(BaseModel):
    """A typed record, as one stage leaves it for the next."""

    model_config = ConfigDict(defer_build=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_record(path, self.model_dump(mode="json", exclude_none=True))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.model_validate(read_record(path))
