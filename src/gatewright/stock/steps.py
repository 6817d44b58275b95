"""A stock FINN build: convert, sweep, size the FIFOs in simulation, and confirm with Yosys that it fits."""

from __future__ import annotations

import logging
import math
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from finn.analysis.fpgadataflow.exp_cycles_per_layer import exp_cycles_per_layer
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp

from gatewright.dataflow.finn_ops import LayerOp, SpecialiseLayers
from gatewright.design import Design
from gatewright.eda.beats import pack
from gatewright.eda.clock import nominal_limit_mhz
from gatewright.eda.simulate import build_simulator
from gatewright.eda.streaming import Timing, Trial, verify
from gatewright.eda.synthesise import Synthesis, synthesise
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.frontend.network import Ints
from gatewright.hdl.stitch import write_design
from gatewright.records import write_record
from gatewright.runtime.samples import read_samples
from gatewright.settings import Settings
from gatewright.stock import convert, reference, sweep
from gatewright.stock.sheet import write_sheets
from gatewright.stock.units import Chain, emit_chain, input_link

TOLERANCE = 1.05
"""Of simulated cycles over FINN's estimate."""
_QUEUE_SCALES = (1, 2, 4)
_UNSUPPORTED = ("folding", "input_type", "reloadable", "before", "after")
_TIMED_FRAMES = 12
_OWN_HEADROOM = 0.8
"""The share of the period that our operators may take, so that they are never the bottleneck."""
log = logging.getLogger(__name__)


@dataclass
class _Attempt:
    folded: ModelWrapper
    chain: Chain
    design: Design
    codes: Ints
    timing: Timing
    estimate: int


def build(
    folder: Path,
    model: Path,
    inputs: Path | None,
    settings: Settings,
    with_synthesis: bool,
    jobs: int,
    must_fit: bool = True,
) -> None:
    """Writes rtl/, outputs.npy and metrics.json."""
    _check(settings)
    original = convert.load(model, settings.top_k)
    streamlined = convert.streamline(original)
    layers = convert.to_hardware(streamlined)
    specialised = convert.specialise(layers)
    shape = tuple(original.get_tensor_shape(original.graph.input[0].name)[1:])
    samples = read_samples(inputs, shape) if inputs else reference.random_samples(original)
    expected = reference.compute(original, streamlined, layers, samples)

    budget, rate = settings.budget, settings.frames_per_second
    period = int(settings.clock_mhz * 1e6 / rate) if rate else None
    for candidate in sweep.candidates(specialised, budget.dsp, period):
        log.info("Trying %s", candidate)
        attempt = _simulate(folder, specialised, candidate, expected, settings, jobs)
        synthesis = synthesise(attempt.design, settings.part, folder, jobs=jobs) if with_synthesis else None
        if synthesis is None or not must_fit or synthesis.total.within(budget):
            break
        log.info("It does not fit: %s", synthesis.total)
    else:
        goal = f"reaches {rate:g} frames per second within" if rate else "fits"
        raise GatewrightError(
            f"No folding of stock FINN's {goal} {budget} on {settings.part.name}. {convert.REMEDY}"
        )
    if period and attempt.timing.cycles_per_frame > period:
        raise GatewrightError(
            f"Stock FINN's design takes {attempt.timing.cycles_per_frame:,} cycles, and that rate allows "
            f"{period:,}. Allow a wider input, or ask for a slightly higher rate."
        )

    write_sheets(attempt.design, attempt.chain, layers, settings)
    with atomic_path(folder / "outputs.npy") as scratch:
        np.save(scratch, expected.outputs(attempt.codes))
    record = _figures(attempt, synthesis, settings) | {
        "sweep": vars(candidate) | {"hand_folded_bound": sweep.hand_folded_bound(specialised, budget.dsp)},
        "samples_unlike_the_original": expected.differing,
    }
    write_record(folder / "metrics.json", record)


def _check(settings: Settings) -> None:
    if settings.part.family != "xc7":
        raise GatewrightError(
            f"Stock FINN's RTL instantiates Xilinx DSPs, which {settings.part.name} lacks. {convert.REMEDY}"
        )
    for name in _UNSUPPORTED:
        if getattr(settings, name):
            raise GatewrightError(
                f"The setting `{name}` does not apply to stock FINN's kernels. {convert.REMEDY}"
            )


def _simulate(
    folder: Path,
    specialised: ModelWrapper,
    candidate: sweep.Candidate,
    expected: reference.Reference,
    settings: Settings,
    jobs: int,
) -> _Attempt:
    """Deepens the FIFOs until the design runs at FINN's estimate, or they no longer help."""
    folded = sweep.apply_folding(specialised, candidate).transform(SpecialiseLayers())
    _fold_own_layers(folded, candidate.cycles)
    source, nodes = input_link(folded, settings.input_bits), convert.hardware_nodes(folded)
    sent, received = expected.streams[nodes[0].input[0]], expected.streams[nodes[-1].output[0]]
    beats = pack(sent.reshape(-1, source.lanes), source.bits).reshape(
        len(sent), sent.shape[1] // source.lanes, -1
    )
    period = max(beats.shape[1], *exp_cycles_per_layer(folded).values())

    def run(queue_scale: int) -> _Attempt:
        chain = emit_chain(folded, settings.name, source, settings.clock_mhz, period, queue_scale)
        sink = chain.units[-1].output
        shutil.rmtree(folder / "rtl", ignore_errors=True)
        design = write_design(
            folder / "rtl",
            settings.name,
            source,
            chain.units,
            received.shape[1] // sink.lanes,
            extra_sources=chain.files,
        )
        probes = {unit.output: chain.nodes[unit.output.name][-1] for unit in chain.units}
        streams = [(node.name, link, expected.streams[node.output[0]]) for link, node in probes.items()]
        trial = Trial(
            beats, received, sink,
            lambda frame: {name: (link, frames[frame]) for name, link, frames in streams},
            least_frames=_TIMED_FRAMES + 2 * len(probes), idle_limit=10_000 + 4 * period,
        )  # fmt: skip
        simulator = build_simulator(
            design, folder / "simulator", trace=settings.trace, optimise=False, jobs=jobs
        )
        codes, timing = verify(
            simulator, trial, traces=folder / "waveforms" if settings.trace else None, jobs=jobs
        )
        log.info("FIFOs x%s: %s cycles per frame, estimated %s", queue_scale, timing.cycles_per_frame, period)
        return _Attempt(folded, chain, design, codes, timing, period)

    before = math.inf
    for scale in _QUEUE_SCALES:
        attempt = run(scale)
        cycles = attempt.timing.cycles_per_frame
        if cycles <= TOLERANCE * period or cycles >= before:
            break
        before = cycles
    return attempt


def _fold_own_layers(model: ModelWrapper, period: int) -> None:
    for node in convert.hardware_nodes(model):
        if isinstance(operator := getCustomOp(node), LayerOp):
            kernel = operator.kernel()
            operator.folding = min(
                kernel.shapes(),
                key=lambda shape: (max(kernel.cycles(shape), _OWN_HEADROOM * period), kernel.cost(shape)[0]),
            )


def _figures(attempt: _Attempt, synthesis: Synthesis | None, settings: Settings) -> dict[str, Any]:
    cycles, clock_mhz = exp_cycles_per_layer(attempt.folded), settings.clock_mhz
    figures = attempt.timing.model_dump() | {
        "kernels": "finn",
        "predicted_cycles_per_frame": attempt.estimate,
        "input_bits": attempt.chain.source.width,
        "requested_clock_mhz": clock_mhz,
    }
    if synthesis:
        figures |= vars(synthesis.total) | synthesis.model_dump(
            include={"device", "logic_ns", "critical_path"}
        )
        figures["fits"] = synthesis.total.within(settings.budget)
    if synthesis and synthesis.logic_ns:
        clock_mhz = min(clock_mhz, int(nominal_limit_mhz(synthesis.logic_ns)))
    layers = [
        {
            "name": label,
            "kind": " ".join(node.op_type for node in nodes),
            "folding": {
                node.name: {
                    a.name: a.i for a in node.attribute if a.name in ("PE", "SIMD", "parallel_window")
                }
                for node in nodes
            },
            "cycles": max(cycles[node.name] for node in nodes),
        }
        | (vars(synthesis.parts[label]) if synthesis else {})
        for label, nodes in attempt.chain.nodes.items()
    ]
    speed = {"clock_mhz": clock_mhz, "frames_per_second": clock_mhz * 1e6 / attempt.timing.cycles_per_frame}
    return figures | speed | {"layers": layers}
