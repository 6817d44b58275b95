"""`gatewright explore`: what a model would cost at each speed, without building it."""

import argparse
from pathlib import Path
from typing import Any

from gatewright.commands._hardware import add_model_options, hardware_settings


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "explore",
        help="plot a model's frames per second against resources",
        description="Predict the smallest design at several speeds. Writes MODEL-explore.png and its table.",
    )
    add_model_options(parser)
    parser.add_argument("--out", type=Path, default=Path(), metavar="DIR", help="default: the current folder")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gatewright.dataflow.explore import explore, plot
    from gatewright.dataflow.steps import lower_model
    from gatewright.report.tables import write_table
    from gatewright.settings import Settings

    settings = Settings(**hardware_settings(arguments))
    designs = explore(lower_model(arguments.model, arguments.inputs, settings).network, settings)
    stem = arguments.out / f"{arguments.model.stem}-explore"
    write_table(designs, stem)
    plot(designs, settings, arguments.model.name, Path(f"{stem}.png"))
    print(designs.to_string(index=False, float_format="{:,.1f}".format))
    print(f"\nThe plot is {stem}.png. `gatewright build --fps N` builds one of these.")
