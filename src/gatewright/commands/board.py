"""`gatewright board`: inputs through a ULX3S that holds a build's bitstream."""

import argparse
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "board",
        help="run inputs through a ULX3S board over its serial port",
        description="Send inputs to the board that holds DIR/board/ulx3s.bit, and save its outputs. This has "
        "been tested against the simulated design only, never a physical board.",
    )
    parser.add_argument("build", type=Path, metavar="DIR", help="the --out of a build for ecp5-85f")
    parser.add_argument("--port", required=True, help="such as /dev/ttyUSB0")
    parser.add_argument("--inputs", type=Path, required=True, metavar="X.npy")
    parser.add_argument("--out", type=Path, required=True, metavar="Y.npy", help="the outputs")
    parser.add_argument("--weights", type=Path, metavar="DIR", help="the --out of `gatewright reload`")
    parser.add_argument("--timeout", type=float, default=5, metavar="SECONDS", help="default: %(default)s")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from gatewright.board.host import run_on_board
    from gatewright.outputs import writing_file

    if not 0 < arguments.timeout <= 86_400:
        raise GatewrightError(f"--timeout must be above 0 and at most a day, not {arguments.timeout:g} s.")
    with writing_file(arguments.out) as scratch, scratch.open("wb") as file:
        outputs = run_on_board(
            arguments.build, arguments.inputs, arguments.port, arguments.timeout, arguments.weights
        )
        np.save(file, outputs)
    print(f"Wrote the board's outputs for {len(outputs):,} input(s) to {arguments.out}.")
