"""`gatewright run`: the workflow, in the current folder."""

import argparse
import os
from itertools import takewhile
from typing import Any


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "run",
        help="run experiments in the current folder",
        usage="gatewright run [TARGET ...] [Snakemake's options]",
        description="Run the workflow here, writing data/ and results/. A TARGET is `all` (the default),"
        " `tables`, an experiment's name, or the YAML file of an experiment of your own.",
        epilog="Useful options: `--config scale=paper`, `--cores N`, `--dry-run`, `--list-target-rules`,"
        " `--workflow-profile slurm`.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--max-loss", metavar="PERCENT", help="the most accuracy that quantising may lose, for any experiment"
    )
    parser.set_defaults(run=run, extra_args=[])


def run(arguments: argparse.Namespace) -> int:
    from gatewright.flow.launch import run_workflow
    from gatewright.flow.own import SUFFIXES, experiment_name

    words = list(takewhile(lambda word: not word.startswith("-"), arguments.extra_args))
    files = [word for word in words if word.lower().endswith(SUFFIXES)]
    targets = [experiment_name(word) if word in files else word for word in words]
    if "tables" in targets:
        # The files then only say whose tables to rebuild.
        targets = [word for word in words if word not in files]
    config: dict[str, Any] = {}
    if files:
        config["experiments"] = [os.path.abspath(file) for file in files]
    if arguments.max_loss:
        config["max_loss"] = arguments.max_loss
    return run_workflow(targets, config=config, extra_args=arguments.extra_args[len(words) :])
