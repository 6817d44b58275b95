"""`gatewright build`: one model to verified RTL, through the workflow's own rules."""

import argparse
import os
from pathlib import Path
from typing import Any

from gatewright.commands._hardware import add_model_options, hardware_settings


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "build",
        help="build a QONNX model into verified RTL",
        description="Write DIR/rtl/, DIR/outputs.npy and DIR/metrics.json for the fastest design that fits.",
    )
    add_model_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--arch", choices=["auto", "dataflow", "engine"],
        help="a core for each layer, or an engine with weights in DRAM (default: that, if they do not fit)",
    )  # fmt: skip
    parser.add_argument(
        "--fps", dest="frames_per_second", type=float, help="give the smallest design this fast"
    )
    parser.add_argument(
        "--no-synth", action="store_true", help="skip Yosys; resources are then only predicted"
    )
    parser.add_argument(
        "--no-route", action="store_true", help="on ecp5-85f, skip nextpnr and the bitstream in DIR/board/"
    )
    parser.add_argument(
        "--trace", action="store_const", const=True, help="write waveforms into DIR/waveforms/"
    )
    parser.add_argument(
        "--kernels", choices=["gatewright", "finn"], default="gatewright",
        help="finn: stock FINN's own RTL kernels and folding, for comparison",
    )  # fmt: skip
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)), metavar="N")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from gatewright.board import record as board
    from gatewright.dataflow.outbox import Outbox, summary
    from gatewright.engine.summary import summary as engine_summary
    from gatewright.errors import GatewrightError
    from gatewright.flow.launch import run_workflow
    from gatewright.paths import ROOT
    from gatewright.records import read_record

    settings = hardware_settings(arguments)
    if arguments.kernels == "finn" and settings.get("arch") == "engine":
        raise GatewrightError(
            "FINN's kernels make only dataflow designs. Leave out `--arch engine` or `--kernels`."
        )
    is_board = str(settings.get("device")).strip().lower() == board.DEVICE and arguments.kernels != "finn"
    # The board has no DRAM controller for an engine.
    route = is_board and not (arguments.no_synth or arguments.no_route or settings.get("arch") == "engine")
    if route:
        print("Routing takes minutes, or far longer on a full part: see --fps and --no-route.")
    with Outbox(arguments.out) as outbox:
        if arguments.kernels == "finn":
            from gatewright.stock.summary import summary

            outbox.built = outbox.work / "stock"
        build = {
            "folder": outbox.built.name,
            "model": outbox.take(arguments.model, "model.onnx"),
            "inputs": arguments.inputs and outbox.take(arguments.inputs, "inputs.npy"),
            "settings": settings,
            "synthesise": not arguments.no_synth,
        } | ({"route": True} if route else {})
        options = ["--cores", str(arguments.cores), "--quiet", "all", "--nolock", "--rerun-incomplete"]
        # Snakemake announces a profile however quiet it is told to be.
        options += ["--scheduler", "greedy", "--workflow-profile", "none"]
        snakefile = ROOT / "workflow" / "build.smk"
        status = run_workflow(
            workdir=outbox.work, config={"build": build}, extra_args=options, snakefile=snakefile
        )
        if status == 0:
            outbox.publish(
                [
                    "rtl",
                    "outputs.npy",
                    "metrics.json",
                    *["board"] * route,
                    *["waveforms"] * bool(settings.get("trace")),
                ]
            )
            is_engine = read_record(arguments.out / "metrics.json").get("arch") == "engine"
            print((engine_summary if is_engine else summary)(arguments.out))
            if route:
                print(board.summary(arguments.out))
        elif settings.get("trace") and (outbox.built / "waveforms").is_dir():
            print(f"Waveforms are in {outbox.built / 'waveforms'}.")
    return status
