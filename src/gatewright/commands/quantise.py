"""`gatewright quantise`: a float model to QONNX, without training."""

import argparse
import shlex
import sys
from pathlib import Path
from typing import Any


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "quantise",
        aliases=["quantize"],
        help="quantise a float ONNX or PyTorch model for `build`",
        description="Quantise a trained float model, with scales chosen on calibration samples.",
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="an ONNX file, or module:function that returns a PyTorch module")
    add("--calibration", type=Path, required=True, help="typical inputs: .npy, .npz or a folder of images")
    add("--out", type=Path, required=True, help="the QONNX file to write")
    add("--weights", type=Path, help="a PyTorch module's state dict: .safetensors, or from torch.save")
    add("--input-shape", type=int, nargs="+", metavar="N", help="one sample's shape, if the model has none")
    for kind in ("weight", "activation", "input"):
        add(f"--{kind}-bits", type=int, default=8, metavar="N", help="2 to 16 (default: 8)")
    add("--mean", type=float, nargs="+", default=[0], metavar="X", help="subtracted from the samples")
    add("--std", type=float, nargs="+", default=[1], metavar="X", help="then divides them; 1 or per channel")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gatewright.quantise.post_training import quantise

    sys.path.append(str(Path.cwd()))
    result = quantise(**{name: value for name, value in vars(arguments).items() if name != "run"})
    agreement, error = result.fidelity()
    print(
        f"Wrote {arguments.out}. On the {len(result.inputs)} calibration samples, its top output is the "
        f"float model's for {agreement:.1%}, and its outputs differ by {error:.1%} (RMS).\n"
        f"Next: gatewright build {shlex.quote(str(arguments.out))} --out DIR"
    )
