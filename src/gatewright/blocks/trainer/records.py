"""The trainer's measurements on disk."""

import json
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError
from gatewright.files import write_text

FORMAT = 1


def write_record(path: str | Path, record: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT, **record}))


def read_record(path: str | Path) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(Path(path).read_text())
    if record.get("format") != FORMAT:
        raise GatewrightError(
            f"{path} is not a measurement of format {FORMAT}. Delete it and run `trainer` again."
        )
    return record
