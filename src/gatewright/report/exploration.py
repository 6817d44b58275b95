"""The table and the plot that `gatewright explore` writes."""

from pathlib import Path

import pandas as pd

from gatewright.compiler.exploration import Exploration
from gatewright.report.style import figure
from gatewright.report.tables import write_table

_LABELS = {"lut": "LUTs", "ff": "flip-flops", "dsp": "DSPs", "bram36": "block RAM"}


def write_exploration(exploration: Exploration, title: str, stem: Path) -> None:
    designs, settings = pd.DataFrame(exploration.designs), exploration.settings
    write_table(designs, stem)
    with figure(Path(f"{stem}.png")) as axes:
        for resource, label in _LABELS.items():
            share = 100 * designs[resource] / max(getattr(settings.part, resource), 1)
            axes.plot(designs["frames_per_second"], share, "o-", label=label)
        axes.set(xscale="log", ylim=(0, 100), xlabel=f"frames per second at {settings.clock_mhz:g} MHz")
        axes.set_ylabel(f"% of {settings.part.name}", parse_math=False)
        axes.set_title(f"{title}: predicted, not synthesised", parse_math=False)
        axes.legend()
