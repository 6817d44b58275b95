"""Measurements on disk: JSON that says which format it is in."""

import json
import os
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError
from gatewright.files import write_text

FORMAT = 1


def write_record(path: str | os.PathLike[str], record: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT} | record, indent=1) + "\n")


def read_record(path: str | os.PathLike[str]) -> dict[str, Any]:
    record = json.loads(Path(path).read_text(encoding="utf-8"))
    if record.pop("format", None) != FORMAT:
        raise GatewrightError(f"{path} is not a record of format {FORMAT}. Open it with a newer Gatewright.")
    return record
