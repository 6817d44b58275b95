"""`gatewright snn`: a user's network on the simulated spiking chip."""

import argparse
from pathlib import Path
from typing import Any

_SIZES = ("cores", "neurons", "axons", "synapses", "words")


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "snn",
        help="compile an ONNX or NIR network for the spiking chip, and run it",
        description="Compile a spiking or ReLU network for the many-core chip, run your inputs on its RTL, "
        "check every spike against the model, and write the outputs, the RTL and the packets that load it.",
    )
    parser.add_argument("model", type=Path, help="an .onnx file of one time step, or a .nir file")
    parser.add_argument("--inputs", type=Path, required=True, help=".npy or .npz of [samples, steps, ...]")
    parser.add_argument("--out", type=Path, required=True, help="a new folder, or one of earlier results")
    parser.add_argument("--steps", type=int, help="repeat inputs that have no time axis this often")
    parser.add_argument("--dt", type=float, help="seconds of a time step, for a NIR file")
    parser.add_argument("--mapper", choices=("round_robin", "ilp", "dp"), default="dp", help="default: dp")
    parser.add_argument(
        "--max-loss", type=float, metavar="PERCENT", help="the loss that rounding may cause (default: 5)"
    )
    parser.add_late = _add_sizes
    parser.set_defaults(run=run)


def _add_sizes(parser: argparse.ArgumentParser) -> None:
    from gatewright.blocks.snn.chip import Chip

    for name in _SIZES:
        field = Chip.model_fields[name]
        meaning = f"{field.description} Default: {field.default}."
        parser.add_argument(f"--{name}", type=int, default=field.default, help=meaning)


def run(arguments: argparse.Namespace) -> None:
    from gatewright.blocks.snn.chip import Chip
    from gatewright.blocks.snn.run import read_network, run_network
    from gatewright.fidelity import DEFAULT_MAX_LOSS, Loss

    chip = Chip(**{name: getattr(arguments, name) for name in _SIZES})
    max_loss = DEFAULT_MAX_LOSS if arguments.max_loss is None else arguments.max_loss
    chain = read_network(arguments.model, arguments.dt)
    metrics = run_network(
        chain, arguments.inputs, arguments.steps, chip, arguments.mapper, max_loss, arguments.out
    )
    print(
        f"Wrote {metrics.samples} output(s) to {arguments.out}; the RTL matched in every layer.\n"
        f"{metrics.cores_used} of {chip.cores} cores, {metrics.latency_cycles:,.0f} cycles a sample."
    )
    if metrics.rounded_layers:
        print(f"The network was quantised: {Loss(metrics.loss_kind, metrics.loss_percent)}.")
