"""CSV files as people save them: any usual separator, with titles, empty rows and repeated headers."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gatewright.errors import GatewrightError

_SEPARATORS = ",;\t|"


class Table(NamedTuple):
    separator: str
    header: list[str]
    rows: dict[int, list[str]]
    """By line number, each with a cell for every heading."""


class _Record(NamedTuple):
    line: int
    cells: list[str]
    lines: list[str]
    """The text that it spans, which is several lines where a quoted cell holds line breaks."""


def read_table(path: Path, header_of: Callable[[list[str], bool], list[str] | None], missing: str) -> Table:
    """The rows below the first header that some separator shows.

    `header_of(row, is_first)` gives the header that a row is, or that it implies in a file without one.
    `missing` describes the wanted header, for a file that has none.
    """
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = list(file)
    except (OSError, UnicodeDecodeError) as error:
        raise GatewrightError(f"Cannot read {path} ({error}). Save it as 'CSV UTF-8'.") from None
    open_quote = None
    for separator in _SEPARATORS:
        records, unclosed = _records(lines, separator)
        open_quote = open_quote or unclosed
        for position, record in enumerate(records):
            if header := header_of(record.cells, position == 0):
                body = (record for record in records[position:] if record.cells != header)
                rows = {record.line: _cells(record, len(header), separator, path) for record in body}
                if unclosed:
                    raise _quote_error(path, unclosed)
                return Table(separator, header, rows)
    if open_quote:
        raise _quote_error(path, open_quote)
    raise GatewrightError(f"{path} has no header row with {missing}")


def _records(lines: list[str], separator: str) -> tuple[list[_Record], int | None]:
    """The records that are not empty, and the line of a quote that is never closed."""
    # Only an open quote carries a record on into the line that is added.
    reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=True)
    records: list[_Record] = []
    start = 0
    while start < len(lines):
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error:  # the cell has outgrown the reader's limit
            return records, start + 1
        if reader.line_num > len(lines):
            return records, start + 1
        if any(cells):
            records.append(_Record(start + 1, cells, lines[start : reader.line_num]))
        start = reader.line_num
    return records, None


def _cells(record: _Record, width: int, separator: str, path: Path) -> list[str]:
    # A second stray quote closes the first, and makes one cell of all the rows between them.
    if sum(line.count(separator) >= width - 1 for line in record.lines) > 1:
        raise _quote_error(path, record.line)
    if any(record.cells[width:]):
        raise GatewrightError(
            f"{path}, line {record.line} has more cells than the header. Put quotes around any value that "
            f"contains {separator!r}."
        )
    return record.cells[:width] + [""] * (width - len(record.cells))


def _quote_error(path: Path, line: int) -> GatewrightError:
    return GatewrightError(
        f'{path}, line {line} opens a quote (") that runs on over the rows below. Close it on that line, or '
        "remove it."
    )
