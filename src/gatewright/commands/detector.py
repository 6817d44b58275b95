"""`gatewright detect`: a recording's events through a trained detector, to boxes."""

import argparse
from itertools import permutations
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "detect",
        help="find objects in an event-camera recording",
        description="Run a recording through the RTL that the `detector` experiment made, check it bit for "
        "bit against its model, and write the boxes as CSV.",
    )
    parser.add_argument("events", type=Path, help=".bin, .dat, .raw, .aedat4, .npy or .npz")
    parser.add_argument("--results", type=Path, required=True, help="such as results/paper/detector")
    parser.add_argument("--out", type=Path, required=True, help="the .csv file to write")
    parser.add_argument("--frames", type=int, default=100, help="at most so many; default: %(default)s")
    parser.add_argument("--score", type=float, default=0.25, help="the least to list; default: %(default)s")
    parser.add_argument("--no-rtl", action="store_true", help="use only the bit-exact model, which is faster")
    parser.add_argument(
        "--columns",
        default="txyp",
        choices=["".join(order) for order in permutations("txyp")],
        metavar="ORDER",
        help="of a NumPy array without field names; default: %(default)s",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gatewright.blocks.detector.detect import detect

    if arguments.frames < 1 or not 0 <= arguments.score <= 1:
        raise GatewrightError("--frames must be at least 1, and --score from 0 to 1.")
    if arguments.out.suffix.lower() != ".csv":
        raise GatewrightError(f"--out must name a .csv file, not {arguments.out}.")
    done = detect(
        arguments.events,
        arguments.results,
        arguments.out,
        frames=arguments.frames,
        least_score=arguments.score,
        in_rtl=not arguments.no_rtl,
        columns=arguments.columns,
    )
    checked = "" if arguments.no_rtl else "; the RTL matched its model bit for bit"
    print(f"Wrote {done.boxes} box(es) in {done.frames} frame(s) to {arguments.out}{checked}.")
    if done.recorded_frames > done.frames:
        print(f"The recording has {done.recorded_frames:,} frames. Raise --frames to see the rest.")
