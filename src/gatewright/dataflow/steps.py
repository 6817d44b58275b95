"""The steps of a build, one for each rule of workflow/rules/dataflow.smk. They share a folder:

network/ (the integer network and the host's share), folding.json, rtl/, simulation.json,
outputs.npy, synthesis.json and metrics.json.
"""

from __future__ import annotations

import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from gatewright.dataflow import dram
from gatewright.dataflow.assemble import Assembly, assemble
from gatewright.dataflow.fitting import fit, planned
from gatewright.dataflow.kernels.base import Folding
from gatewright.dataflow.pipeline import AFTER, BEFORE, build_pipeline
from gatewright.dataflow.plan import Plan, Stage
from gatewright.dataflow.sheet import interface_sheet, licence_notice
from gatewright.design import Design
from gatewright.eda.beats import pack
from gatewright.eda.simulate import Dram, Write, build_simulator
from gatewright.eda.streaming import Trial, verify
from gatewright.eda.synthesise import synthesise
from gatewright.files import atomic_path, write_text
from gatewright.frontend.crosscheck import MAX_SAMPLES, crosscheck
from gatewright.frontend.lower import Lowered, lower
from gatewright.frontend.network import Ints, Network
from gatewright.frontend.storage import load_network, save_network
from gatewright.hdl.module import Link
from gatewright.hdl.stitch import SINK, SOURCE
from gatewright.paths import ROOT
from gatewright.records import read_record, write_record
from gatewright.runtime import host as host_source
from gatewright.runtime.host import Host
from gatewright.runtime.samples import random_samples, read_samples
from gatewright.settings import Settings
from gatewright.targets.devices import Resources

RELOADING = "reloading"
"""The folder of rtl/ that `gatewright reload` reads."""
_FEWEST_BATCHES = 6
_LUT_CYCLES_TO_OPTIMISE = 1e9
"""A longer simulation than this repays the C++ optimiser's time."""


def lower_model(model: Path, inputs: Path | None, settings: Settings, like: Network | None = None) -> Lowered:
    return lower(
        model,
        input_type=settings.input_type,
        samples=(lambda graph: read_samples(inputs, graph.input_shape[1:]))
        if inputs and not settings.before
        else None,
        top=settings.top_k,
        reloadable=settings.reloadable,
        like=like,
        channels_last=settings.before is not None,
    )


def write_network(
    folder: Path, model: Path, inputs: Path | None, settings: Settings, like: Network | None = None
) -> None:
    """Lowers the model, and checks the result against QONNX's executor before any long job starts."""
    lowered = lower_model(model, inputs, settings, like)
    with atomic_path(folder / "network") as scratch:
        (scratch / "host").mkdir(parents=True)
        save_network(lowered.network, scratch / "network.onnx")
        np.savez(scratch / "host" / "model.npz", allow_pickle=False, **lowered.host_arrays)
        for name, part in lowered.host_models.items():
            onnx.save(part, scratch / "host" / f"{name}.onnx")
        host = Host(scratch / "host")
        samples = build_samples(inputs, host, settings)[: MAX_SAMPLES if not settings.before else 4]
        agreement = crosscheck(lowered, _network_codes(samples, host, settings))
        write_record(
            scratch / "report.json", {"host": lowered.notes, "qonnx_executor": agreement.model_dump()}
        )


def write_folding(folder: Path, settings: Settings, with_synthesis: bool, jobs: int) -> None:
    """With synthesis, a design that turns out too large is folded again; its parts stay in the cache."""
    network = load_network(folder / "network" / "network.onnx")

    def measure(plan: Plan) -> Resources:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            design = assemble(plan, Path(scratch), settings.name, network.reloadable).design
            return synthesise(design, settings.part, Path(scratch), jobs=jobs, timing=False).total

    write_plan(folder, fit(build_pipeline(network, settings), settings, measure if with_synthesis else None))


def write_plan(folder: Path, plan: Plan) -> None:
    layers = [
        {
            "name": stage.kernel.name,
            "node": stage.kernel.node,
            "kind": stage.kernel.kind,
            "folding": {k: v for k, v in stage.folding._asdict().items() if v != Folding._field_defaults[k]},
            "lanes": stage.kernel.lanes(stage.folding)[1],
            "bits": stage.kernel.output.bits,
            "cycles": stage.kernel.cycles(stage.folding),
            "predicted": vars(stage.cost.rounded()),
        }
        | _work(stage)
        for stage in plan.stages
    ]
    totals = {
        "cycles_per_frame": plan.period,
        "latency": plan.latency,
        "predicted": vars(plan.cost.rounded()),
    }
    totals |= (
        {"batch": max(stage.kernel.batch(stage.folding) for stage in plan.stages)} if plan.streams else {}
    )
    write_record(folder / "folding.json", totals | {"layers": layers})


def _work(stage: Stage) -> dict[str, float]:
    kernel, folding = stage.kernel, stage.folding
    work = {"multipliers": folding.multipliers, "macs": kernel.macs * kernel.frames, "pruned": kernel.pruned}
    return work | {"dram_bytes": kernel.traffic(folding).bytes} if kernel.macs else {}


def write_rtl(folder: Path, settings: Settings) -> Assembly:
    network = load_network(folder / "network" / "network.onnx")
    foldings = {
        layer["name"]: Folding(**layer["folding"]) for layer in read_record(folder / "folding.json")["layers"]
    }
    plan = planned(build_pipeline(network, settings), foldings, settings)
    with atomic_path(folder / "rtl") as rtl:
        assembly = assemble(plan, rtl, settings.name, network.reloadable)
        shutil.copytree(folder / "network" / "host", rtl / "host")
        shutil.copyfile(host_source.__file__, rtl / "host" / "host.py")
        source, *_, sink = assembly.links.values()
        ports = {
            name: {"lanes": link.lanes, "bits": link.bits} for name, link in ((SOURCE, source), (SINK, sink))
        }
        write_record(rtl / "host" / "ports.json", ports | {"signature": assembly.signature})
        if network.reloadable:
            np.save(rtl / "host" / "tables.npy", assembly.layout.writes(network))
            stored = settings.model_dump(mode="json")
            for stage in filter(None, (stored["before"], stored["after"])):
                stage["files"] = [Path(file).name for file in stage["files"]]
            write_record(rtl / RELOADING / "settings.json", {"settings": stored})
            for file in (folder / "network" / "network.onnx", folder / "folding.json"):
                shutil.copyfile(file, rtl / RELOADING / file.name)
        notes = read_record(folder / "network" / "report.json")["host"]
        write_text(rtl / "README.md", interface_sheet(assembly, plan, settings, Host(rtl / "host"), notes))
        write_text(rtl / "NOTICE", licence_notice(assembly, settings))
        shutil.copyfile(ROOT / "LICENSE", rtl / "LICENSE")
    return assembly


def write_simulation(
    folder: Path,
    inputs: Path | None,
    settings: Settings,
    jobs: int,
    hardware: Path | None = None,
    stall_seed: int = 1,
) -> None:
    """With `hardware`, that RTL runs instead; if reloadable, with this build's tables written into it."""
    network, folded = load_network(folder / "network" / "network.onnx"), read_record(folder / "folding.json")
    host = Host(folder / "rtl" / "host")
    trial = make_trial(network, folded, host, build_samples(inputs, host, settings), settings)
    trial.writes = [Write(*write) for write in host.table_writes()] if hardware and network.reloadable else []
    if "batch" in folded:
        _add_dram(trial, folded, np.fromfile(folder / "rtl" / dram.IMAGE, np.uint8), settings)
    work = max(len(trial.beats), trial.least_frames) * folded["cycles_per_frame"] * folded["predicted"]["lut"]
    simulator = build_simulator(
        Design.load(hardware or folder / "rtl"), folder / "simulator",
        trace=settings.trace, optimise=work > _LUT_CYCLES_TO_OPTIMISE, jobs=jobs,
    )  # fmt: skip
    codes, timing = verify(
        simulator, trial, traces=folder / "waveforms" if settings.trace else None, seed=stall_seed, jobs=jobs
    )
    outputs = codes.reshape(-1, *settings.after.output.shape) if settings.after else host.decode(codes)
    with atomic_path(folder / "outputs.npy") as scratch:
        np.save(scratch, outputs)
    write_record(folder / "simulation.json", timing.model_dump(exclude_none=True))


def make_trial(
    network: Network, folded: dict[str, Any], host: Host, samples: NDArray, settings: Settings
) -> Trial:
    layers = {layer["name"]: layer for layer in folded["layers"]}
    links = {name: Link(name, layer["lanes"], layer["bits"]) for name, layer in layers.items()}
    source, *_, sink = links.values()

    def tensors(frames: NDArray) -> dict[str, Ints]:
        codes = _network_codes(frames, host, settings)
        values = {BEFORE: codes} | network.compute(codes)
        values = {name: value.reshape(len(frames), -1) for name, value in values.items()}
        return values | ({AFTER: settings.after.compute(values[network.output])} if settings.after else {})

    def probes(frame: int) -> dict[str, tuple[Link, Ints]]:
        values = tensors(samples[frame : frame + 1])
        shown = [name for name in list(links)[1:] if name in values]
        return {f"{name} (node {layers[name]['node']!r})": (links[name], values[name]) for name in shown}

    last = AFTER if settings.after else network.output
    batches = (
        [slice(i, i + 1) for i in range(len(samples))] if settings.before else network.batches(len(samples))
    )
    expected, beats = [], []
    for batch in batches:
        expected.append(tensors(samples[batch])[last])
        beats += [] if settings.before else [host.pack(host.encode(samples[batch]))]
    sent = pack(samples.reshape(-1, source.lanes), source.bits) if settings.before else np.vstack(beats)
    period = folded["cycles_per_frame"]
    return Trial(
        sent.reshape(len(samples), -1, sent.shape[1]), np.vstack(expected), sink, probes,
        least_frames=4 + 2 * math.ceil(folded["latency"] / period), idle_limit=10_000 + 2 * period,
        stalled_frames=settings.stalled_frames,
    )  # fmt: skip


def _add_dram(trial: Trial, folded: dict[str, Any], image: NDArray[np.uint8], settings: Settings) -> None:
    period, batch = folded["cycles_per_frame"], folded["batch"]
    trial.dram, trial.batch = Dram.zynq(image, settings.clock_mhz), batch
    # Frames cross in about half the even schedule's time. One frame more makes a partial batch.
    batches = max(_FEWEST_BATCHES, 2 + round(folded["latency"] / (2 * batch * period)))
    trial.least_frames = batches * batch + (batch > 1)
    trial.idle_limit += 2 * batch * period


def write_synthesis(folder: Path, settings: Settings, jobs: int) -> None:
    result = synthesise(Design.load(folder / "rtl"), settings.part, folder, jobs=jobs)
    write_record(
        folder / "synthesis.json", result.model_dump() | {"fits": result.total.within(settings.budget)}
    )


def build_samples(inputs: Path | None, host: Host, settings: Settings) -> NDArray:
    if inputs is None:
        return random_samples(host, settings.before)
    if settings.before:
        return read_samples(inputs, tuple(settings.before.input.shape), settings.before.input.bits)
    return read_samples(inputs, host.arrays["input_blank"].shape[1:])


def _network_codes(samples: NDArray, host: Host, settings: Settings) -> Ints:
    if settings.before is None:
        return host.encode(samples)
    return settings.before.compute(samples).reshape(-1, host.arrays["input_order"].size)
