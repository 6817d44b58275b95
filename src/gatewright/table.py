"""A result as people read it: plain text in a terminal, and HTML in a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any


@dataclass(frozen=True)
class Table:
    rows: Sequence[Mapping[str, Any]]
    """Cells by heading. A column with no value in any row is left out."""
    notes: Sequence[str] = ()

    def _columns(self) -> dict[str, list[Any]]:
        headings = dict.fromkeys(heading for row in self.rows for heading in row)
        columns = {heading: [row.get(heading) for row in self.rows] for heading in headings}
        return {
            heading: cells for heading, cells in columns.items() if any(cell is not None for cell in cells)
        }

    def __str__(self) -> str:
        columns = []
        for heading, cells in self._columns().items():
            texts = [heading, *map(_shown, cells)]
            align = str.ljust if any(isinstance(cell, str) for cell in cells) else str.rjust
            columns.append([align(text, max(map(len, texts))) for text in texts])
        lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        return "\n".join([*lines, "", *self.notes]).rstrip()

    def html(self) -> str:
        columns = self._columns()
        rows = ["".join(f"<th>{escape(heading)}</th>" for heading in columns)]
        for cells in zip(*columns.values(), strict=True):
            rows.append("".join(f"<td>{escape(_shown(cell))}</td>" for cell in cells))
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<table>{table}</table>" + "".join(f"<p>{escape(note)}</p>" for note in self.notes)


def _shown(cell: Any) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:,.2f}".rstrip("0").rstrip(".")
