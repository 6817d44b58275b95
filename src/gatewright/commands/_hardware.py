"""The options that `build` and `explore` share, as checked hardware settings."""

import argparse
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError

_DIRECT = (
    "arch",
    "device",
    "clock_mhz",
    "input_bits",
    "frames_per_second",
    "top_k",
    "reloadable",
    "trace",
    "dram",
    "batch",
    "unrolling",
)
_CAPS = ("lut", "ff", "dsp", "bram36")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL.onnx", help="a QONNX model")
    parser.add_argument(
        "--inputs", type=Path, metavar="X.npy", help="sample inputs (default: seeded random ones)"
    )
    parser.add_argument("--device", metavar="NAME", help="xc7z020 (the default), xc7z045 or ecp5-85f")
    parser.add_argument("--clock-mhz", type=float, metavar="MHZ", help="default: 100")
    parser.add_argument(
        "--input-bits", type=int, metavar="N", help="the widest input stream allowed (default: 128)"
    )
    parser.add_argument(
        "--input-type", metavar="s8.4",
        help="the fixed-point type of an unquantised input: s (signed) or u, its bits, and its fraction bits",
    )  # fmt: skip
    parser.add_argument("--top-k", type=int, metavar="K", help="give the indices of the K best classes")
    parser.add_argument(
        "--reloadable", action="store_const", const=True, help="let AXI-Lite rewrite the weights"
    )
    parser.add_argument(
        "--dram", choices=["none", "auto", "dense"],
        help="which weights a dataflow design may stream from DRAM (default: none)",
    )  # fmt: skip
    parser.add_argument(
        "--batch", type=int, metavar="G", help="frames that share one reading of streamed weights"
    )
    parser.add_argument("--unrolling", choices=["per_layer", "uniform"], help="default: per_layer")
    for resource in _CAPS:
        parser.add_argument(f"--max-{resource}", type=float if resource == "bram36" else int, metavar="N")
    parser.add_argument(
        "--config", type=Path, metavar="FILE.yaml", help="further settings; see docs/hardware.md"
    )


def hardware_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The config file's settings with the options laid over them. The files named must exist."""
    import re

    from gatewright import config
    from gatewright.targets.devices import DEFAULT_DEVICE, load_device

    given = {key: value for key in _DIRECT if (value := getattr(arguments, key, None)) is not None}
    if caps := {key: cap for key in _CAPS if (cap := getattr(arguments, f"max_{key}")) is not None}:
        given["max_resources"] = caps
    if arguments.input_type:
        if not (match := re.fullmatch(r"([su])(\d+)\.(-?\d+)", arguments.input_type.strip().lower())):
            raise GatewrightError(f"--input-type {arguments.input_type!r} is not like s8.4 or u8.0.")
        given["input_type"] = {
            "signed": match[1] == "s",
            "bits": int(match[2]),
            "fraction_bits": int(match[3]),
        }
    stored = config.read_yaml(arguments.config) if arguments.config else {}
    settings = config.check(config.merge(stored, given), "hardware")
    load_device(settings.get("device", DEFAULT_DEVICE))
    files = [arguments.model, arguments.inputs]
    for stage in filter(None, map(settings.get, ("before", "after"))):
        stage["files"] = [str((arguments.config.parent / file).absolute()) for file in stage["files"]]
        files += stage["files"]
    for file in filter(None, files):
        if not Path(file).is_file():
            raise GatewrightError(f"There is no file {file}.")
    return settings
