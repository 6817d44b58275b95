"""`gatewright isp`: a user's time-of-flight frames through the simulated ISP."""

import argparse
from pathlib import Path
from typing import Any


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "isp",
        help="turn raw time-of-flight frames into depth images and point clouds",
        description="Run raw phase frames through the ISP's RTL, check it bit for bit against its model, and"
        " write 16-bit PNGs, PLY clouds, metrics.json and the register values for this sensor.",
    )
    parser.add_argument("frames", type=Path, help=".npy or .npz of shape [frames,] planes, height, width")
    parser.add_argument("--sensor", type=Path, required=True, help="the sensor's YAML file")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the results")
    parser.add_argument("--clock-mhz", type=float, default=75, help="default: %(default)s")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gatewright.blocks.isp.process import process
    from gatewright.blocks.isp.recording import load_recording

    result = process(load_recording(arguments.frames, arguments.sensor), arguments.out, arguments.clock_mhz)
    print(f"Wrote {result.frames} depth frame(s) to {arguments.out}; the RTL matched its model bit for bit.")
    kinds = ("valid", "saturated", "dark", "ambiguous", "out_of_range", "flying", "multipath")
    print("Pixels:", ", ".join(f"{getattr(result, f'{kind}_percent'):.1f}% {kind}" for kind in kinds))
    if result.frames_per_second:
        print(f"{result.frames_per_second:.1f} frames/s at {arguments.clock_mhz:g} MHz.")
