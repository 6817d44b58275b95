"""Experiments that users describe in one YAML file."""

import re
from pathlib import Path

SUFFIXES = (".yaml", ".yml")


def experiment_name(path: str | Path) -> str:
    return re.sub(r"[^\w-]+", "_", Path(path).stem)
