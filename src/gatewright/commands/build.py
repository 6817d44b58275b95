"""`gatewright build`: one model to verified RTL."""

import argparse
import sys
from pathlib import Path
from typing import Any

from gatewright.commands._options import add_model_options, keywords


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "build",
        help="build a model into verified RTL",
        description="Write DIR/rtl/, DIR/outputs.npy and DIR/metrics.json for the fastest design that fits.",
    )
    add_model_options(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR")
    add(
        "--no-synth", dest="synthesise", action="store_false", help="skip Yosys; resources are only predicted"
    )
    add("--no-route", dest="route", action="store_false", help="on ecp5-85f, skip nextpnr and the bitstream")
    add("--cores", type=int, metavar="N", help="default: all")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gatewright.compiler.hardware import build

    print(build(**keywords(arguments), progress=_announce))


def _announce(stage: str) -> None:
    if stage == "bitstream":
        print("Routing takes minutes, or far longer on a full part: see --fps and --no-route.", flush=True)
    elif sys.stderr.isatty():
        print(f"{stage} ...", file=sys.stderr)
