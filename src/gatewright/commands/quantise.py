"""`gatewright quantise`: a float model to QONNX, without training."""

import argparse
import shlex
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from gatewright.commands._options import CALIBRATION_HELP, Parser, add_settings, keywords
from gatewright.errors import GatewrightError


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "quantise",
        aliases=["quantize"],
        help="quantise a float ONNX, TFLite or PyTorch model for `build`",
        description="Quantise a trained float model on calibration samples, within a limit on its loss.",
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file, or module:function that returns a PyTorch module")
    add("--calibration", type=Path, required=True, help=CALIBRATION_HELP)
    add("--out", type=Path, required=True, help="the QONNX file to write")
    add("--plot", type=Path, metavar="FILE.png", help="plot the error by layer")
    add("--weights", type=Path, help="a PyTorch module's state dict: .safetensors, or from torch.save")
    parser.add_late = _add_settings
    parser.set_defaults(run=run)


def _add_settings(parser: Parser) -> None:
    from gatewright.settings import Quantising, options

    limits = [option for option in options() if option.keyword in ("max_loss", "output_kind")]
    add_settings(parser, "settings", [*limits, *options(Quantising)])


def run(arguments: argparse.Namespace) -> None:
    from gatewright.outputs import writing_file
    from gatewright.quantise import quantise

    plot = arguments.plot
    if plot and (
        plot.suffix.lower() not in (".png", ".svg", ".pdf") or plot.resolve() == arguments.out.resolve()
    ):
        raise GatewrightError(f"--plot is {plot}. Name a .png, .svg or .pdf file of its own.")
    sys.path.append(str(Path.cwd()))
    with writing_file(plot) if plot else nullcontext() as scratch:
        report = quantise(**keywords(arguments, "plot")).report
        if scratch:
            from gatewright.report.quantisation import plot_errors

            plot_errors(report, scratch)
    following = f"Next: gatewright build {shlex.quote(str(arguments.out))} --out DIR"
    print(report.table(f"Wrote {arguments.out}.", following))
