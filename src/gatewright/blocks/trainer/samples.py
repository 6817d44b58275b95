"""A user's samples, from a CSV file with a header row."""

from __future__ import annotations

import csv
import io
import logging
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError

MAX_BYTES = 16 << 20
_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_log = logging.getLogger(__name__)
_Rows = list[tuple[int, list[str]]]


def read_columns(
    path: Path, inputs: Sequence[str], targets: Sequence[str]
) -> tuple[list[str], NDArray[np.float64]]:
    """Names and values of the inputs, by default all other columns with numbers, and then the targets."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise GatewrightError(
                f"{path} is larger than {MAX_BYTES >> 20} MiB. Train on a sample of its rows."
            )
        separator, header, rows = _find_table(path.read_text(encoding="utf-8-sig"), [*inputs, *targets], path)
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise GatewrightError(f"Cannot read {path} ({error}). Save it as 'CSV UTF-8'.") from None
    keys = [_key(heading) for heading in header]
    numeric = [
        name
        for at, name in enumerate(header)
        if any(_NUMBER.match("".join(row[at : at + 1])) for _, row in rows)
    ]
    others = [heading for heading in numeric if heading and _key(heading) not in map(_key, targets)]
    if skipped := [heading for heading in header if heading and heading not in numeric]:
        _log.info("Skipped the columns without numbers: %s.", ", ".join(skipped))
    names = [*(inputs or others), *targets]
    for name in names:
        if keys.count(_key(name)) > 1 or [*map(_key, names)].count(_key(name)) > 1:
            raise GatewrightError(
                f"{path}: the column {name!r} appears or is named twice. Use each name once."
            )
    if len(names) == len(targets) or not rows:
        raise GatewrightError(
            f"{path} needs a column of inputs beside the targets, and rows below its header."
        )
    for line, row in rows:
        if any(row[len(header) :]):
            raise GatewrightError(
                f"{path}, line {line} has more cells than the header. Check its separators."
            )
    columns = [_numbers(rows, keys.index(_key(name)), name, separator, path) for name in names]
    return names, np.array(columns).T


def _key(heading: str) -> str:
    return " ".join(heading.casefold().split())


def _find_table(text: str, names: list[str], path: Path) -> tuple[str, list[str], _Rows]:
    """The separator, the first row that holds all the names, and the numbered rows below it."""
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
        for position, (_, header) in enumerate(rows):
            if sum(map(bool, header)) > 1 and {*map(_key, names)} <= {*map(_key, header)}:
                return separator, header, [entry for entry in rows[position + 1 :] if entry[1] != header]
    raise GatewrightError(
        f"{path} has no header row with the columns {', '.join(names)}. "
        "Add one, or correct `inputs` and `targets`."
    )


def _numbers(rows: _Rows, index: int, name: str, separator: str, path: Path) -> list[float]:
    cells = {
        line: row[index].replace("\N{MINUS SIGN}", "-") if index < len(row) else "" for line, row in rows
    }
    for line, cell in cells.items():
        if not _NUMBER.fullmatch(cell) or not math.isfinite(float(cell.replace(",", "."))):
            raise GatewrightError(
                f"{path}, line {line}: {name} is {cell[:40]!r}, not a plain number. Correct or remove the "
                "row, or leave the column out by listing the others under `inputs`."
            )
    marked = {line: cell for line, cell in cells.items() if re.search("[.,]", cell)}
    marks = {mark for cell in marked.values() for mark in ".," if mark in cell}
    # Only a point in a file without semicolons is sure to be no thousands separator.
    grouped = all(re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked.values())
    if len(marks) > 1 or (
        marked and grouped and len(marked) < len(cells) and (marks == {","} or separator == ";")
    ):
        line, cell = next(iter(marked.items()))
        raise GatewrightError(
            f"{path}, line {line}: in the column {name}, {cell!r} may have a decimal mark or a thousands "
            "separator. Save the numbers with one decimal mark and no grouping."
        )
    return [float(cell.replace(",", ".")) for cell in cells.values()]
