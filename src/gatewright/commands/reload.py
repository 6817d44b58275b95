"""`gatewright reload`: new weights for existing hardware."""

import argparse
from pathlib import Path
from typing import Any


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "reload",
        help="make the AXI-Lite writes that load a retrained model into reloadable RTL",
        description="Write DIR/host/ and DIR/outputs.npy, after simulating the writes on the existing RTL.",
    )
    parser.add_argument("model", type=Path, metavar="MODEL.onnx", help="the same network, with other weights")
    parser.add_argument("--rtl", type=Path, required=True, help="rtl/ of a build made with --reloadable")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--inputs", type=Path, metavar="X.npy", help="default: seeded random ones")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gatewright.compiler.reload import reload

    reload(arguments.model, arguments.inputs, arguments.rtl, arguments.out)
    print(
        f"The RTL is bit-exact with the new weights. Host.table_writes() in {arguments.out}/host loads them."
    )
