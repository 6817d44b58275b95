"""`gatewright run`: the workflow, in the current folder."""

import argparse
from itertools import takewhile
from typing import Any


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "run",
        help="run experiments in the current folder",
        usage="gatewright run [TARGET ...] [Snakemake's options]",
        description="Run the workflow here, writing data/ and results/. A TARGET is `all` (the default),"
        " `tables` or an experiment's name.",
        epilog="Useful options: `--config scale=paper`, `--cores N`, `--dry-run`, `--list-target-rules`.",
        allow_abbrev=False,
    )
    parser.set_defaults(run=run, extra_args=[])


def run(arguments: argparse.Namespace) -> int:
    from gatewright.launch import run_workflow

    targets = list(takewhile(lambda word: not word.startswith("-"), arguments.extra_args))
    return run_workflow(targets, extra_args=arguments.extra_args[len(targets) :])
