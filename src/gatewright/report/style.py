"""The one look of all figures, and the plots that several experiments draw."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

from gatewright.files import atomic_path

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#000000")
OURS, PAPER = COLOURS[0], "#999999"

_STYLE: dict[str, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "image.cmap": "Blues",
    "legend.frameon": False,
    "savefig.dpi": 150,
    # A class named "$5 or $10" is not mathematics.
    "text.parse_math": False,
}


@contextmanager
def figure(
    path: str | os.PathLike[str], rows: int = 1, columns: int = 1, size: tuple[float, float] = (6, 4)
) -> Iterator[Any]:
    """Yield the axes of a new figure (an array of them for several), and save it when the block ends."""
    with matplotlib.rc_context(_STYLE):
        canvas = Figure(figsize=size)
        yield canvas.subplots(rows, columns)
        # The default labels of logarithmic axes are mathematics, which is switched off above.
        for axis in (axis for axes in canvas.axes for axis in (axes.xaxis, axes.yaxis)):
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter("{x:,.10g}")
                axis.set_minor_formatter(LogFormatter())
        with atomic_path(path) as scratch:
            canvas.savefig(scratch)


def draw_bars(axes: Any, names: Iterable[str], values: Any, labels: Iterable[str], **style: Any) -> None:
    """Horizontal bars from the top down, each with a label at its end."""
    axes.bar_label(axes.barh(list(names), values, **style), list(labels), padding=3)
    axes.invert_yaxis()


def legend_below(axes: Any) -> None:
    """One legend in a row under all panels, from the labels of this one."""
    handles, labels = axes.get_legend_handles_labels()
    axes.figure.legend(handles, labels, loc="outside lower center", ncols=len(labels))
