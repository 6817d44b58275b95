"""`gatewright isp`: a user's time-of-flight frames through the simulated ISP."""

import argparse
import math
import tempfile
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "isp",
        help="turn raw time-of-flight frames into depth images and point clouds",
        description="Run raw phase frames through the ISP's RTL, check it bit for bit against its model, and"
        " write 16-bit PNGs, PLY clouds, metrics.json and the register values for this sensor.",
    )
    parser.add_argument("frames", type=Path, help=".npy or .npz of shape [frames,] planes, height, width")
    parser.add_argument("--sensor", type=Path, required=True, help="the sensor's YAML file")
    parser.add_argument("--out", type=Path, required=True, help="a new folder, or one of earlier results")
    parser.add_argument("--clock-mhz", type=float, default=75, help="default: %(default)s")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gatewright.blocks.isp.hardware import write_design
    from gatewright.blocks.isp.process import Rig, process, require_replaceable
    from gatewright.blocks.isp.recording import load_recording
    from gatewright.paths import cache_dir

    if not (math.isfinite(arguments.clock_mhz) and 1 <= arguments.clock_mhz <= 1000):
        raise GatewrightError(f"--clock-mhz must be from 1 to 1000, not {arguments.clock_mhz:g}.")
    recording, folder = load_recording(arguments.frames, arguments.sensor), arguments.out.resolve()
    require_replaceable(folder)
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch:
        rtl = write_design(Path(scratch, "rtl")).folder
        try:
            metrics = process(Rig.load(rtl, cache_dir() / "isp", arguments.clock_mhz), recording, folder)
        except OSError as error:
            raise GatewrightError(f"Cannot write the results to {arguments.out}: {error}") from None
    print(
        f"Wrote {metrics['frames']} depth frame(s) to {arguments.out}; the RTL matched its model bit for bit."
    )
    reasons = ("saturated", "dark", "ambiguous", "out_of_range", "flying", "multipath")
    print("Pixels:", ", ".join(f"{metrics[f'{name}_percent']:.1f}% {name}" for name in ("valid", *reasons)))
    if rate := metrics["frames_per_second"]:
        print(f"{rate:.1f} frames/s at {arguments.clock_mhz:g} MHz.")
