"""The dataflow back end: a core for each layer, all at work at once."""

from __future__ import annotations

import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.backend import Build, Folded, LayerRow, Outputs
from gatewright.dataflow.assemble import assemble
from gatewright.dataflow.fitting import fit, planned
from gatewright.dataflow.kernels.base import Folding
from gatewright.dataflow.pipeline import as_built, build_pipeline
from gatewright.dataflow.plan import Plan, Stage
from gatewright.dataflow.reloading import store_for_reloading
from gatewright.dataflow.schedule import latency_cycles
from gatewright.dataflow.sheet import custom_notices, interface_sheet
from gatewright.design import Design
from gatewright.eda.beats import pack
from gatewright.eda.simulate import Dram, Write, build_simulator
from gatewright.eda.streaming import Trial, verify_streams
from gatewright.eda.synthesise import synthesise
from gatewright.eda.verify import STALL_SEED, Timing
from gatewright.frontend.network import INPUT, OUTPUT, Ints, numbered
from gatewright.frontend.storage import load_network
from gatewright.hdl import weight_streams
from gatewright.hdl.module import Link
from gatewright.hdl.stitch import SOURCE, End, Ends
from gatewright.records import write_record
from gatewright.runtime.host import Host
from gatewright.runtime.reference import Reference
from gatewright.runtime.shipping import host_notes, write_host, write_papers
from gatewright.targets.devices import Resources

_FEWEST_BATCHES = 6
_LUT_CYCLES_TO_OPTIMISE = 1e9
"""A longer simulation than this repays the C++ optimiser's time."""


def fold(build: Build) -> Folded:
    """With synthesis, a design that turns out too large is folded again; its parts stay in the cache."""
    network, settings = load_network(build.network / "network.onnx"), build.settings

    def measure(plan: Plan) -> Resources:
        with tempfile.TemporaryDirectory(dir=build.folder) as scratch:
            design = assemble(plan, Path(scratch), settings.name, network.reloadable).design
            return synthesise(design, settings.part, Path(scratch), jobs=build.jobs, timing=False).total

    return record_of(fit(build_pipeline(network, settings), settings, measure if build.synthesise else None))


def record_of(plan: Plan) -> Folded:
    return Folded(
        back_end="dataflow",
        cycles_per_frame=plan.period,
        latency=plan.latency,
        predicted=plan.cost.rounded(),
        batch=max(stage.kernel.batch(stage.folding) for stage in plan.stages) if plan.streams else None,
        details={"predicted_latency_cycles": latency_cycles(plan)},
        layers=[_row(stage) for stage in plan.stages],
    )


def _row(stage: Stage) -> LayerRow:
    kernel, folding = stage.kernel, stage.folding
    row = LayerRow(
        name=kernel.name,
        node=kernel.node,
        kind=kernel.kind,
        folding={
            key: value for key, value in folding._asdict().items() if value != Folding._field_defaults[key]
        },
        lanes=kernel.lanes(folding)[1],
        bits=kernel.output.bits,
        cycles=kernel.cycles(folding),
        predicted=stage.cost.rounded(),
    )
    work = {
        "multipliers": folding.multipliers,
        "macs": kernel.macs * kernel.frames,
        "pruned": kernel.pruned,
        "dram_bytes": kernel.traffic(folding).bytes,
    }
    return row.model_copy(update=work) if kernel.macs else row


def stitch(build: Build, folded: Folded, rtl: Path) -> Design:
    network, settings = load_network(build.network / "network.onnx"), build.settings
    foldings = {layer.name: Folding(**layer.folding or {}) for layer in folded.layers}
    plan = planned(build_pipeline(network, settings), foldings, settings)
    assembly = assemble(plan, rtl, settings.name, network.reloadable)
    write_host(build.network, rtl / "host")
    ends = assembly.ends.sources | assembly.ends.sinks
    ports = {port: {"lanes": link.lanes, "bits": link.bits} for port, (link, _) in ends.items()}
    write_record(rtl / "host" / "ports.json", ports | {"signature": assembly.signature})
    if network.reloadable:
        np.save(rtl / "host" / "tables.npy", assembly.layout.writes(network))
        store_for_reloading(build, folded, rtl)
    sheet = interface_sheet(assembly, plan, settings, Host(rtl / "host"), host_notes(build.network))
    write_papers(rtl, sheet, *custom_notices(settings))
    return assembly.design


def predict(build: Build, samples: NDArray) -> Outputs:
    return Reference.load(build.network, build.settings).predict(samples)


def simulate(build: Build, samples: NDArray, stall_seed: int = STALL_SEED) -> tuple[Outputs, Timing]:
    """Other hardware than the build's own first gets this build's tables, if it is reloadable."""
    settings, folded, host = build.settings, build.folded(), Host(build.rtl / "host")
    reference = Reference(load_network(build.network / "network.onnx"), host, settings)
    trial = _trial(reference, folded, samples)
    if build.hardware and reference.network.reloadable:
        trial.writes = [Write(*write) for write in host.table_writes()]
    if folded.batch:
        trial.dram = Dram.zynq(np.fromfile(build.rtl / weight_streams.IMAGE, np.uint8), settings.clock_mhz)
    cycles = max(len(samples), trial.least_frames) * folded.cycles_per_frame
    simulator = build_simulator(
        build.design(),
        build.folder / "simulator",
        trace=settings.trace,
        optimise=cycles * (folded.predicted or Resources()).lut > _LUT_CYCLES_TO_OPTIMISE,
        cycles=cycles,
        jobs=build.jobs,
    )
    codes, timing = verify_streams(simulator, trial, traces=build.waveforms, seed=stall_seed, jobs=build.jobs)
    return reference.decode(codes, samples), timing


def _trial(reference: Reference, folded: Folded, samples: NDArray) -> Trial:
    links = {layer.name: Link(layer.name, layer.lanes or 1, layer.bits or 1) for layer in folded.layers}

    def probes(frame: int) -> dict[str, tuple[Link, Ints]]:
        built = replace(reference, network=as_built(reference.network, reference.settings))
        values = built.tensors(samples[frame : frame + 1])
        shown = (layer for layer in folded.layers if layer.kind != "port" and layer.name in values)
        return {f"{each.name} (node {each.node!r})": (links[each.name], values[each.name]) for each in shown}

    network, before, after = reference.network, reference.settings.before, reference.settings.after
    given = [before.input.tensor.size] if before else [network.tensors[name].size for name in network.inputs]
    sizes = [after.output.tensor.size] if after else [network.tensors[name].size for name in network.outputs]
    if before and not after:
        sizes[0] *= before.output.tensor.size // network.tensors[INPUT].size

    def ends_of(side: str, sizes: list[int]) -> list[End]:
        ports = [links[numbered(side, number)] for number in range(len(sizes))]
        return [End(link, size // link.lanes) for link, size in zip(ports, sizes, strict=True)]

    ends = Ends.of(ends_of(INPUT, given), ends_of(OUTPUT, sizes))
    if before:
        batches = [pack(samples.reshape(-1, before.input.lanes), before.input.bits)]
    else:
        batches = [reference.host.pack(reference.codes(samples[b])) for b in network.batches(len(samples))]
    by_port = [batch if isinstance(batch, dict) else {SOURCE: batch} for batch in batches]
    period, latency = folded.cycles_per_frame, folded.latency or 0
    trial = Trial(
        ends,
        {port: np.vstack([batch[port] for batch in by_port]) for port in ends.sources},
        reference.output_codes(samples),
        probes,
        least_frames=4 + 2 * math.ceil(latency / period),
        idle_limit=10_000 + 2 * period,
        stalled_frames=reference.settings.stalled_frames,
    )
    if batch := folded.batch:
        # Frames cross in about half the even schedule's time.
        trial.batch = batch
        trial.least_frames = batch * max(_FEWEST_BATCHES, 2 + round(latency / (2 * batch * period)))
        trial.idle_limit += 2 * batch * period
        if batch > 1:
            trial.least_frames += 1  # a partial batch is tried too
    return trial
