"""A user's samples, from a CSV file with a header row."""

import logging
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.data.csv_file import Table, read_table
from gatewright.errors import GatewrightError

MAX_BYTES = 16 << 20
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_log = logging.getLogger(__name__)


def read_columns(
    path: Path, inputs: Sequence[str], targets: Sequence[str]
) -> tuple[list[str], NDArray[np.float64]]:
    """Names and values of the inputs, by default all other columns with numbers, and then the targets."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise GatewrightError(f"{path} is larger than {MAX_BYTES >> 20} MiB. Train on a sample of its rows.")
    wanted = [*inputs, *targets]

    def header_of(row: list[str], _: bool) -> list[str] | None:
        return row if sum(map(bool, row)) > 1 and {*map(_key, wanted)} <= {*map(_key, row)} else None

    missing = f"the columns {', '.join(wanted)}. Add one, or correct `inputs` and `targets`."
    table = read_table(path, header_of, missing)
    header, rows = table.header, table.rows.values()
    keys = [_key(heading) for heading in header]
    numeric = [name for index, name in enumerate(header) if any(_NUMBER.match(row[index]) for row in rows)]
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
    columns = [_numbers(table, keys.index(_key(name)), name, path) for name in names]
    return names, np.array(columns).T


def _key(heading: str) -> str:
    return " ".join(heading.casefold().split())


def _numbers(table: Table, index: int, name: str, path: Path) -> list[float]:
    cells = {line: row[index].replace("\N{MINUS SIGN}", "-") for line, row in table.rows.items()}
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
    may_group = marked and grouped and len(marked) < len(cells) and (marks == {","} or table.separator == ";")
    if len(marks) > 1 or may_group:
        line, cell = next(iter(marked.items()))
        raise GatewrightError(
            f"{path}, line {line}: in the column {name}, {cell!r} may have a decimal mark or a thousands "
            "separator. Save the numbers with one decimal mark and no grouping."
        )
    return [float(cell.replace(",", ".")) for cell in cells.values()]
