"""Stock FINN as a back end: convert, sweep, size the FIFOs in simulation, and confirm the fit with Yosys."""

from __future__ import annotations

import logging
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

from finn.analysis.fpgadataflow.exp_cycles_per_layer import exp_cycles_per_layer
from numpy.typing import NDArray
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import get_ops_in_domain, getCustomOp

from gatewright.backend import Build, Folded, LayerRow
from gatewright.design import Design
from gatewright.eda.beats import pack
from gatewright.eda.simulate import build_simulator
from gatewright.eda.streaming import Trial, verify_streams
from gatewright.eda.synthesise import synthesise
from gatewright.eda.verify import Timing
from gatewright.errors import GatewrightError
from gatewright.frontend.network import Ints
from gatewright.frontend.storage import DOMAIN, load_network
from gatewright.hdl.stitch import SOURCE, End, Ends, write_design
from gatewright.runtime.host import Host
from gatewright.runtime.samples import random_samples
from gatewright.settings import Settings
from gatewright.stock import convert, sweep
from gatewright.stock.reference import Expected, Graphs
from gatewright.stock.sheet import write_sheets
from gatewright.stock.units import Chain, emit_chain, input_link

TOLERANCE = 1.05
"""Of simulated cycles over FINN's estimate."""
_QUEUE_SCALES = (1, 2, 4)
_TIMED_FRAMES = 12
_OWN_HEADROOM = 0.8
"""The share of the period that our operators may take, so that they are never the bottleneck."""
_FOLDED = "folded.onnx"
log = logging.getLogger(__name__)


@dataclass
class _Hardware:
    chain: Chain
    ends: Ends
    design: Design
    period: int
    """FINN's estimate, or the input's beats if they are more."""


def fold(build: Build) -> Folded:
    settings, host = build.settings, Host(build.network / "host")
    _refuse_what_finn_cannot_do(build)
    graphs = Graphs.convert(build.model, settings.top_k)
    graphs.save(_graphs_folder(build))
    specialised = convert.specialise(graphs.layers)
    # Cycles do not depend on the data, so one sample sizes the FIFOs.
    expected = graphs.compute(_model_inputs(build, random_samples(host, None)[:1]))
    budget, rate = settings.budget, settings.frames_per_second
    period = int(settings.clock_mhz * 1e6 / rate) if rate else None
    for candidate in sweep.candidates(specialised, budget.dsp, period):
        log.info("Trying %s", candidate)
        model = _folded_model(specialised, candidate)
        with tempfile.TemporaryDirectory(dir=build.folder) as scratch:
            queue_scale, hardware = _size_queues(build, model, expected, Path(scratch))
            if not (build.synthesise and build.must_fit):
                break
            used = synthesise(
                hardware.design, settings.part, Path(scratch), jobs=build.jobs, timing=False
            ).total
        if used.within(budget):
            break
        log.info("It does not fit: %s", used)
    else:
        goal = f"reaches {rate:g} frames per second within" if rate else "fits"
        raise GatewrightError(
            f"No folding of stock FINN's {goal} {budget} on {settings.part.name}. {convert.REMEDY}"
        )
    model.save(str(_graphs_folder(build) / _FOLDED))
    details = {
        "kernels": "finn",
        "input_bits": hardware.chain.source.width,
        "requested_clock_mhz": settings.clock_mhz,
        "queue_scale": queue_scale,
        "sweep": vars(candidate) | {"hand_folded_bound": sweep.hand_folded_bound(specialised, budget.dsp)},
    }
    layers = _rows(model, hardware.chain)
    return Folded(back_end="stock", cycles_per_frame=hardware.period, details=details, layers=layers)


def stitch(build: Build, folded: Folded, rtl: Path) -> Design:
    hardware = _rewrite(build, folded, rtl)
    write_sheets(hardware.design, hardware.chain, Graphs.load(_graphs_folder(build)).layers, build)
    return hardware.design


def predict(build: Build, samples: NDArray) -> NDArray:
    expected = _expected(build, samples)
    return expected.outputs(expected.received)


def simulate(build: Build, samples: NDArray) -> tuple[NDArray, Timing]:
    expected = _expected(build, samples)
    with tempfile.TemporaryDirectory(dir=build.folder) as scratch:
        hardware = _rewrite(build, build.folded(), Path(scratch))
    hardware.design = build.design()
    codes, timing = _run(build, hardware, expected)
    return expected.outputs(codes), timing.model_copy(
        update={"samples_unlike_the_original": expected.differing}
    )


def _graphs_folder(build: Build) -> Path:
    return build.folder / "finn"


def _expected(build: Build, samples: NDArray) -> Expected:
    return Graphs.load(_graphs_folder(build)).compute(_model_inputs(build, samples))


def _model_inputs(build: Build, samples: NDArray) -> NDArray:
    (source,) = Host(build.network / "host").inputs.values()
    return source.normalise(samples)


def _refuse_what_finn_cannot_do(build: Build) -> None:
    network = load_network(build.network / "network.onnx")
    network.require_one_stream_each_way("Stock FINN", "Leave out `--kernels finn`")
    part = build.settings.part
    if part.family != "xc7":
        raise GatewrightError(
            f"Stock FINN's RTL instantiates Xilinx DSPs, which {part.name} lacks. {convert.REMEDY}"
        )
    unchecked = build.settings.max_resources.model_dump(exclude_none=True, exclude={"dsp"})
    if unchecked and not build.synthesise:
        raise GatewrightError(
            f"Only synthesis can hold stock FINN to `max_resources.{next(iter(unchecked))}`. "
            "Leave out that setting, or --no-synth."
        )


def _folded_model(specialised: ModelWrapper, candidate: sweep.Candidate) -> ModelWrapper:
    model = sweep.apply_folding(specialised, candidate)
    for node in filter(convert.is_own, convert.hardware_nodes(model)):
        getCustomOp(node).specialise_within(_OWN_HEADROOM * candidate.cycles)
    return model


def _size_queues(
    build: Build, model: ModelWrapper, expected: Expected, scratch: Path
) -> tuple[int, _Hardware]:
    """Deepens the FIFOs until the design runs at FINN's estimate, or they no longer help."""
    before = math.inf
    for scale in _QUEUE_SCALES:
        hardware = _write(model, build.settings, scale, scratch / f"rtl{scale}")
        _, timing = _run(build, hardware, expected)
        cycles = timing.cycles_per_frame
        log.info("FIFOs x%s: %s cycles per frame, estimated %s", scale, cycles, hardware.period)
        if cycles <= TOLERANCE * hardware.period or cycles >= before:
            break
        before = cycles
    return scale, hardware


def _rewrite(build: Build, folded: Folded, rtl: Path) -> _Hardware:
    # QONNX then loads our operators, which register their RTL forms. This process may not have folded.
    get_ops_in_domain(DOMAIN)
    model = ModelWrapper(str(_graphs_folder(build) / _FOLDED))
    return _write(model, build.settings, folded.details["queue_scale"], rtl)


def _write(model: ModelWrapper, settings: Settings, queue_scale: int, rtl: Path) -> _Hardware:
    source, nodes = input_link(model, settings.input_bits), convert.hardware_nodes(model)
    sent, received = (
        math.prod(model.get_tensor_shape(name)) for name in (nodes[0].input[0], nodes[-1].output[0])
    )
    period = max(sent // source.lanes, *exp_cycles_per_layer(model).values())
    chain = emit_chain(model, settings.name, source, settings.clock_mhz, period, queue_scale)
    sink = chain.units[-1].output
    ends = Ends.of([End(source, sent // source.lanes)], [End(sink, received // sink.lanes)])
    design = write_design(rtl, settings.name, ends, chain.units, extra_sources=chain.files)
    return _Hardware(chain, ends, design, period)


def _run(build: Build, hardware: _Hardware, expected: Expected) -> tuple[Ints, Timing]:
    chain, source = hardware.chain, hardware.chain.source
    beats = pack(expected.sent.reshape(-1, source.lanes), source.bits)
    ends = {unit.output: chain.nodes[unit.output.name][-1] for unit in chain.units}
    trial = Trial(
        hardware.ends,
        {SOURCE: beats},
        expected.received,
        lambda frame: {
            node.name: (link, expected.streams[node.output[0]][frame]) for link, node in ends.items()
        },
        least_frames=_TIMED_FRAMES + 2 * len(ends),
        idle_limit=10_000 + 4 * hardware.period,
        stalled_frames=build.settings.stalled_frames,
    )
    simulator = build_simulator(
        hardware.design,
        build.folder / "simulator",
        trace=build.settings.trace,
        optimise=False,
        jobs=build.jobs,
    )
    return verify_streams(simulator, trial, traces=build.waveforms, jobs=build.jobs)


def _rows(model: ModelWrapper, chain: Chain) -> list[LayerRow]:
    cycles = exp_cycles_per_layer(model)
    return [
        LayerRow(
            name=label,
            kind=" ".join(node.op_type for node in nodes),
            folding={
                node.name: {
                    a.name: a.i for a in node.attribute if a.name in ("PE", "SIMD", "parallel_window")
                }
                for node in nodes
            },
            cycles=max(cycles[node.name] for node in nodes),
        )
        for label, nodes in chain.nodes.items()
    ]
