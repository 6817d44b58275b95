"""The engine's steps of a build. They write the same files as gatewright.dataflow.steps."""

from __future__ import annotations

import shutil
import tempfile
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

import numpy as np

from gatewright.dataflow.steps import build_samples
from gatewright.design import Design
from gatewright.eda.simulate import build_simulator
from gatewright.eda.synthesise import synthesise
from gatewright.engine.compiler import compile_network
from gatewright.engine.hardware import LANE_CHOICES, Engine, write_design, write_driver
from gatewright.engine.isa import disassemble
from gatewright.engine.profile import estimated_cycles, operation_rows
from gatewright.engine.program import Options, Program
from gatewright.engine.sheet import interface_sheet
from gatewright.engine.verify import verify
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path, write_text
from gatewright.frontend.network import Network
from gatewright.frontend.storage import load_network
from gatewright.paths import ROOT
from gatewright.records import read_record, write_record
from gatewright.runtime import host as host_source
from gatewright.runtime.host import Host
from gatewright.settings import Settings
from gatewright.targets.devices import Resources
from gatewright.targets.fabric import RESOURCES, fabric_for

_DATAFLOW_ONLY = {"before", "after", "top_k", "reloadable", "folding", "dram", "batch", "unrolling"}


def dataflow_settings(settings: Settings) -> list[str]:
    """Those that the user has given, and that only a dataflow design takes."""
    return sorted(_DATAFLOW_ONLY & settings.model_dump(exclude_defaults=True).keys())


def _network(folder: Path) -> Network:
    return load_network(folder / "network" / "network.onnx")


def _options(settings: Settings) -> Options:
    return Options(**{key: value for key, value in settings.engine.items() if key in vars(Options())})


def _design(engine: Engine, folder: Path, settings: Settings) -> Design:
    return write_design(
        engine, folder, settings.name, fabric_for(settings.part, settings.clock_mhz).lut_before_carry
    )


def write_plan(folder: Path, settings: Settings, with_synthesis: bool, jobs: int) -> None:
    """The largest engine that fits or, for a frame rate, the smallest that reaches it."""
    if given := dataflow_settings(settings):
        raise GatewrightError(
            f"The engine does not take the setting `{given[0]}`. Leave it out, or use `--arch dataflow`."
        )
    network, rate = _network(folder), settings.frames_per_second
    choices = (
        [settings.engine["lanes"]] if "lanes" in settings.engine else sorted(LANE_CHOICES, reverse=not rate)
    )
    reason = ""
    for lanes in choices:
        engine = Engine(lanes, settings.engine.get("packing", True))
        program = compile_network(network, engine, _options(settings))
        cycles, used = estimated_cycles(program), engine.predicted(settings.part.family)
        if rate and cycles * rate > settings.clock_mhz * 1e6:
            reason = f"with {lanes} lanes it gives about {settings.clock_mhz * 1e6 / cycles:,.1f}"
            continue
        predicted = used
        if with_synthesis and used.within(settings.budget):
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                design = _design(engine, Path(scratch), settings)
                used = synthesise(design, settings.part, Path(scratch), jobs=jobs, timing=False).total
        if used.within(settings.budget):
            return _write_plan(folder, program, predicted)
        pairs = zip(RESOURCES, astuple(used), astuple(settings.budget), strict=True)
        reason = f"with {lanes} lanes it needs " + ", ".join(
            f"{a:,g} {name} of {b:,g}" for name, a, b in pairs if a > b
        )
    goal = f"reaches {rate:g} frames per second on" if rate else "fits"
    raise GatewrightError(f"No engine {goal} {settings.part.name}: {reason}. Use a larger device or budget.")


def _write_plan(folder: Path, program: Program, predicted: Resources) -> None:
    plan = {
        "engine": asdict(program.engine),
        "cycles_per_frame": estimated_cycles(program),
        "predicted": vars(predicted),
    }
    write_record(folder / "folding.json", plan | {"layers": operation_rows(program)})


def _planned(folder: Path) -> Engine:
    return Engine(**read_record(folder / "folding.json")["engine"])


def write_rtl(folder: Path, settings: Settings) -> None:
    program = compile_network(_network(folder), _planned(folder), _options(settings))
    with atomic_path(folder / "rtl") as rtl:
        design, host = _design(program.engine, rtl, settings), rtl / "host"
        shutil.copytree(folder / "network" / "host", host)
        shutil.copy(host_source.__file__, host)
        write_driver(host)
        (host / "program.bin").write_bytes(program.image)
        listing = disassemble(
            program.image, program.engine.lanes, [each.layer for each in program.instructions]
        )
        write_text(host / "program.txt", listing)
        layouts = {"size": program.size, "input": asdict(program.input), "output": asdict(program.output)}
        write_record(host / "program.json", {"identity": program.engine.identity} | layouts)
        notes = read_record(folder / "network" / "report.json")["host"]
        write_text(rtl / "README.md", interface_sheet(design.top, program, notes))
        write_text(
            rtl / "NOTICE",
            "The RTL and host/*.py are from Gatewright, under the Apache License 2.0 in LICENSE.\n"
            "The other files of host/ were generated from your model, and are under its terms.\n",
        )
        shutil.copyfile(ROOT / "LICENSE", rtl / "LICENSE")


def write_simulation(folder: Path, inputs: Path | None, settings: Settings, jobs: int) -> None:
    network = _network(folder)
    program = compile_network(network, _planned(folder), _options(settings))
    shipped = replace(program, image=(folder / "rtl" / "host" / "program.bin").read_bytes())
    outputs, timing = _simulate(folder, folder, network, shipped, inputs, settings, jobs)
    with atomic_path(folder / "outputs.npy") as scratch:
        np.save(scratch, outputs)
    write_record(folder / "simulation.json", timing)


def write_run(
    path: Path, folder: Path, hardware: Path, inputs: Path | None, settings: Settings, jobs: int
) -> None:
    """Runs the network that is lowered in `folder` on the RTL of the build in `hardware`."""
    network = _network(folder)
    program = compile_network(network, _planned(hardware), _options(settings))
    _, timing = _simulate(folder, hardware, network, program, inputs, settings, jobs)
    write_record(path, timing | {"layers": operation_rows(program), "program_bytes": len(program.image)})


def _simulate(
    folder: Path,
    hardware: Path,
    network: Network,
    program: Program,
    inputs: Path | None,
    settings: Settings,
    jobs: int,
) -> tuple[np.ndarray, dict[str, Any]]:
    host = Host(folder / "network" / "host")
    samples = build_samples(inputs, host, settings)
    codes = np.vstack(
        [host.encode(samples[batch]).astype(np.uint8) for batch in network.batches(len(samples))]
    )
    simulator = build_simulator(
        Design.load(hardware / "rtl"), hardware / "simulator", trace=settings.trace, jobs=jobs
    )
    traces = folder / "waveforms" if settings.trace else None
    found, timing = verify(simulator, program, network, codes, settings.clock_mhz, jobs, traces)
    return host.decode(found), timing | {"arch": "engine", "engine": asdict(program.engine)}
