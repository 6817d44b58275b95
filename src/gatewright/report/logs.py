"""How a job's log ends: with its error, or with what it used."""

import json
from pathlib import Path
from typing import Any

ERROR_MARK = "\n=== error ===\n"
USAGE_MARK = "\n=== usage ===\n"


def recorded_error(log: str | Path) -> str | None:
    """The message with which a job ended its log, if it did."""
    return _after(ERROR_MARK, Path(log))


def recorded_usage(log: str | Path) -> dict[str, Any] | None:
    """What a finished job took: its rule, threads, seconds, cpu_seconds and its largest process's mem_mb."""
    text = _after(USAGE_MARK, Path(log))
    # Libraries may print more as the process ends.
    return json.loads(text.splitlines()[0]) if text else None


def _after(mark: str, log: Path) -> str | None:
    if not log.is_file():
        return None
    _, found, text = log.read_text(encoding="utf-8", errors="replace").rpartition(mark)
    return text.strip() if found else None
