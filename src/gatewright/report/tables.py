"""One table, written as CSV, Markdown and LaTeX."""

import csv
import io
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from gatewright.files import write_text
from gatewright.text import latex_text, markdown_text, spreadsheet_text

Row = Mapping[str, Any]


def named_rows(rows: Mapping[str, Row], heading: str) -> pd.DataFrame:
    """A table whose first column, `heading`, holds the rows' names."""
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=heading))


def write_table(table: pd.DataFrame | Iterable[Row], stem: str | os.PathLike[str]) -> None:
    """Write STEM.csv, .md and .tex. A named index becomes the first columns; an unnamed one is dropped.

    The CSV keeps ten significant digits; the other two show four, and whole numbers in full.
    """
    dataframe = table if isinstance(table, pd.DataFrame) else pd.DataFrame(list(table))
    if any(dataframe.index.names):
        dataframe = dataframe.reset_index()
    cells = dataframe.astype(object).where(dataframe.notna(), None)
    rows = [[str(name) for name in cells.columns], *cells.values.tolist()]
    right = [
        all(_is_number(value) or value is None for value in column[1:]) for column in zip(*rows, strict=True)
    ]
    texts = [[shown(value) for value in row] for row in rows]
    write_text(f"{stem}.csv", _csv(rows))
    write_text(f"{stem}.md", _markdown(texts, right))
    write_text(f"{stem}.tex", _latex(texts, right))


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def shown(value: Any) -> str:
    """A cell as readers see it."""
    if not _is_number(value):
        return "" if value is None else str(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _csv(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"{value:.10g}" if isinstance(value, float) else _stored(value) for value in row] for row in rows
    )
    return text.getvalue()


def _stored(value: Any) -> str:
    return "" if value is None else spreadsheet_text(str(value))


def _markdown(rows: list[list[str]], right: list[bool]) -> str:
    header, *body = [[markdown_text(cell) for cell in row] for row in rows]
    rule = ["---:" if is_right else "---" for is_right in right]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def _latex(rows: list[list[str]], right: list[bool]) -> str:
    header, *body = [" & ".join(map(latex_text, row)) + r" \\" for row in rows]
    columns = "".join("r" if is_right else "l" for is_right in right)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])
