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
    from gatewright.blocks.detector.boxes import decode
    from gatewright.blocks.detector.detect import cut_windows, write_boxes
    from gatewright.blocks.detector.hardware import Accelerator, read_geometry
    from gatewright.blocks.detector.model import Model
    from gatewright.data.events import read_events

    rtl, trained = arguments.results / "rtl", arguments.results / "stages" / "mixed" / "model.npz"
    if not (rtl.is_dir() and trained.is_file()):
        raise GatewrightError(
            f"{arguments.results} holds no trained detector. Run the target `detector` first."
        )
    if arguments.frames < 1 or not 0 <= arguments.score <= 1:
        raise GatewrightError("--frames must be at least 1, and --score from 0 to 1.")
    if arguments.out.suffix.lower() != ".csv":
        raise GatewrightError(f"--out must name a .csv file, not {arguments.out}.")
    model, geometry = Model.load(trained), read_geometry(rtl)
    events = read_events(arguments.events, (geometry.sensor_width, geometry.sensor_height), arguments.columns)
    windows, total = cut_windows(events, model.window_us, arguments.frames)
    if arguments.no_rtl:
        outputs: Any = (model.run(window, geometry.canvas) for window in windows)
    else:
        outputs, _ = Accelerator.load(rtl, arguments.results / "simulator", trained).run_verified(windows, 1)
    found = [decode(frame * model.scales, model.stride) for frame in outputs]
    try:
        count = write_boxes(found, model, int(events["t"][0]), arguments.score, arguments.out)
    except OSError as error:
        raise GatewrightError(f"Cannot write the boxes to {arguments.out}: {error}") from None
    checked = "" if arguments.no_rtl else "; the RTL matched its model bit for bit"
    print(f"Wrote {count} box(es) in {len(windows)} frame(s) to {arguments.out}{checked}.")
    if total > len(windows):
        print(f"The recording has {total:,} frames. Raise --frames to see the rest.")
