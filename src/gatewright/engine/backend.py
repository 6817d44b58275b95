"""The engine back end: one fixed design that runs a program from DRAM."""

from __future__ import annotations

import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.backend import Build, Folded, LayerRow, Outputs
from gatewright.design import Design
from gatewright.eda.simulate import build_simulator
from gatewright.eda.synthesise import synthesise
from gatewright.eda.verify import Timing
from gatewright.engine.compiler import compile_network
from gatewright.engine.hardware import LANE_CHOICES, Engine, write_design, write_driver
from gatewright.engine.isa import disassemble
from gatewright.engine.profile import estimated_cycles, operation_rows
from gatewright.engine.program import Options, Program
from gatewright.engine.sheet import interface_sheet
from gatewright.engine.verify import verify
from gatewright.errors import GatewrightError
from gatewright.files import write_text
from gatewright.frontend.network import Network
from gatewright.frontend.storage import load_network
from gatewright.records import write_record
from gatewright.runtime.reference import Reference
from gatewright.runtime.shipping import host_notes, write_host, write_papers
from gatewright.settings import Settings
from gatewright.targets.fabric import fabric_for


def fold(build: Build) -> Folded:
    """The largest engine that fits or, for a frame rate, the smallest that reaches it."""
    network, settings = load_network(build.network / "network.onnx"), build.settings
    rate, budget = settings.frames_per_second, settings.budget
    choices = [settings.engine.lanes] if settings.engine.lanes else sorted(LANE_CHOICES, reverse=not rate)
    reason = ""
    for lanes in choices:
        engine = Engine(lanes, settings.engine.packing)
        program = _compile(network, engine, settings)
        cycles, predicted = estimated_cycles(program), engine.predicted(settings.part.family)
        if rate and cycles * rate > settings.clock_mhz * 1e6:
            reason = f"with {lanes} lanes it gives about {settings.clock_mhz * 1e6 / cycles:,.1f}"
            continue
        used = predicted
        if build.synthesise and predicted.within(budget):
            with tempfile.TemporaryDirectory(dir=build.folder) as scratch:
                design = _write_design(engine, Path(scratch), settings)
                used = synthesise(design, settings.part, Path(scratch), jobs=build.jobs, timing=False).total
        if used.within(budget):
            layers = [LayerRow(**row) for row in operation_rows(program)]
            return Folded(
                back_end="engine",
                engine=asdict(engine),
                cycles_per_frame=cycles,
                predicted=predicted,
                layers=layers,
            )
        reason = f"with {lanes} lanes it needs " + ", ".join(
            f"{amount:,g} {name} of {getattr(budget, name):,g}"
            for name, amount in vars(used).items()
            if amount > getattr(budget, name)
        )
    goal = f"reaches {rate:g} frames per second on" if rate else "fits"
    raise GatewrightError(f"No engine {goal} {settings.part.name}: {reason}. Use a larger device or budget.")


def stitch(build: Build, folded: Folded, rtl: Path) -> Design:
    network = load_network(build.network / "network.onnx")
    program = _compile(network, Engine(**folded.engine or {}), build.settings)
    design, host = _write_design(program.engine, rtl, build.settings), rtl / "host"
    write_host(build.network, host)
    write_driver(host)
    (host / "program.bin").write_bytes(program.image)
    layers = [instruction.layer for instruction in program.instructions]
    write_text(host / "program.txt", disassemble(program.image, program.engine.lanes, layers))
    layouts = {"size": program.size, "input": asdict(program.input), "output": asdict(program.output)}
    write_record(host / "program.json", {"identity": program.engine.identity} | layouts)
    write_papers(rtl, interface_sheet(design.top, program, host_notes(build.network)))
    return design


def predict(build: Build, samples: NDArray) -> Outputs:
    return Reference.load(build.network, build.settings).predict(samples)


def simulate(build: Build, samples: NDArray) -> tuple[Outputs, Timing]:
    """It runs the very program that ships."""
    reference = Reference.load(build.network, build.settings)
    program = _compile(reference.network, Engine(**build.folded().engine or {}), build.settings)
    shipped = replace(program, image=((build.hardware or build.rtl) / "host" / "program.bin").read_bytes())
    return _run(build, build.folder / "simulator", reference, shipped, samples)


def write_run(
    record: Path, network: Path, rtl: Path, inputs: list[Path], settings: dict, threads: int
) -> None:
    """Compile one build's `network` for the engine in another's `rtl`, and record its speed there."""
    build = Build(network.parent, Settings.checked(settings), hardware=rtl, jobs=threads)
    reference = Reference.load(network, build.settings)
    engine = Engine(**Folded.load(rtl.parent / "folding.json").engine or {})
    program = _compile(reference.network, engine, build.settings)
    samples = reference.samples(inputs[0] if inputs else None)
    _, timing = _run(build, rtl.parent / "simulator", reference, program, samples)
    figures = {"layers": operation_rows(program), "program_bytes": len(program.image)}
    timing.model_copy(update=figures).save(record)


def _compile(network: Network, engine: Engine, settings: Settings) -> Program:
    return compile_network(
        network, engine, Options(**settings.engine.model_dump(exclude={"lanes", "packing"}))
    )


def _write_design(engine: Engine, folder: Path, settings: Settings) -> Design:
    lut_before_carry = fabric_for(settings.part, settings.clock_mhz).lut_before_carry
    return write_design(engine, folder, settings.name, lut_before_carry)


def _run(
    build: Build, workdir: Path, reference: Reference, program: Program, samples: NDArray
) -> tuple[Outputs, Timing]:
    network, settings = reference.network, build.settings
    codes = np.vstack(
        [reference.codes(samples[batch]).astype(np.uint8) for batch in network.batches(len(samples))]
    )
    simulator = build_simulator(build.design(), workdir, trace=settings.trace, jobs=build.jobs)
    found, timing = verify(
        simulator,
        program,
        network,
        codes,
        settings.clock_mhz,
        build.jobs,
        build.waveforms,
        settings.stalled_frames,
    )
    return reference.decode(found, samples), Timing.model_validate(
        timing | {"arch": "engine", "engine": asdict(program.engine)}
    )
