"""`gatewright explore`: what a model would cost at each speed, without building it."""

import argparse
from pathlib import Path
from typing import Any

from gatewright.commands._options import add_model_options, keywords


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "explore",
        help="plot a model's frames per second against resources",
        description="Predict the smallest design at several speeds. Writes MODEL-explore.png and its table.",
    )
    add_model_options(parser, without=["--arch", "--kernels", "--fps", "--trace"])
    parser.add_argument("--out", type=Path, default=Path(), metavar="DIR", help="default: the current folder")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gatewright.compiler.exploration import explore
    from gatewright.outputs import writing_folder
    from gatewright.report.exploration import write_exploration

    stem = f"{arguments.model.stem}-explore"
    with writing_folder(arguments.out, stem, [f"{stem}.png"]) as folder:
        exploration = explore(**keywords(arguments, "out"))
        write_exploration(exploration, arguments.model.name, folder / stem)
    print(
        f"{exploration}\nThe plot is {arguments.out / stem}.png. "
        "`gatewright build --fps N` builds one of these."
    )
