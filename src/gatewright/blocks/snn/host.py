"""The chip's host: loads a program, streams samples through the simulated RTL, and checks every spike."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.noc.packets import Kind
from gatewright.blocks.snn import isa
from gatewright.blocks.snn.chip import BODY_BITS, HOST_IN, HOST_OUT, TICK, probe
from gatewright.blocks.snn.compiler import Program
from gatewright.blocks.snn.isa import LANES, PAYLOAD_BITS, WORD_BITS, Target
from gatewright.blocks.snn.model import Activity, Values, run_model
from gatewright.blocks.snn.network import MOST_NEURONS
from gatewright.blocks.spiking.lif import Integers
from gatewright.eda.beats import Beats, unpack
from gatewright.eda.simulate import Recording, Simulator
from gatewright.eda.verify import Mismatch, require_equal, verify
from gatewright.errors import GatewrightError

_READS_A_WORD = LANES * 8 // WORD_BITS
_CUSTOM_IDLE_CYCLES = 20_000_000
"""Cycles of silence that a step may take: a full core of custom neurons is slow."""


@dataclass(frozen=True)
class Result:
    activity: Activity
    """As the RTL gave it: the last layer as the host received it, the others as they left their cores."""
    cycles: Integers
    """For each sample, from the mark before its first input to the mark after its last output."""
    enabled_share: float
    """Of all cores' cycles during the samples, those in which the manager had the core enabled."""
    load_cycles: int


def _mark(program: Program, target: int = Target.MARK) -> NDArray[np.uint8]:
    return program.to_cores([], Kind.INSTRUCTION, isa.command(target))


def input_packets(program: Program, inputs: Values) -> NDArray[np.uint8]:
    """For inputs [samples, steps, neurons]: each step's events and a tick, ticks to drain, and a mark."""
    samples, marks = len(inputs), program.ticks + 1
    order = np.argsort(program.partition.ids[0])
    heard = program.routes[np.arange(len(order)) // LANES].any(axis=1)
    sample, step, ids = np.nonzero((inputs[..., order] != 0) & heard)
    payloads = isa.events(ids, inputs[sample, step, order[ids]])
    events = program.chip.packets.pack(program.routes[ids // LANES], Kind.SPIKE, payloads)
    closing = np.concatenate([*[_mark(program, Target.TICK)] * program.ticks, _mark(program)])
    ends = np.cumsum(np.bincount(sample * marks + step, minlength=samples * marks))
    return np.insert(events, ends, np.tile(closing, (samples, 1)), axis=0)


def _read_packets(program: Program) -> tuple[list[NDArray[np.uint8]], int]:
    """Requests for the weights of the cores that learn, and the beats that answer them."""
    packets, beats = [], 0
    for core, part in program.placed():
        if program.network.layers[part.layer].stdp:
            addresses = np.arange(len(part.wiring.words) * _READS_A_WORD)
            # A core's queue holds one reply for each neuron that it can have.
            for first in range(0, len(addresses), program.chip.neurons):
                chunk = addresses[first : first + program.chip.neurons]
                requests = isa.writes(Target.READ, np.zeros_like(chunk), chunk)
                packets += [program.to_cores([core], Kind.WEIGHT, requests), _mark(program)]
                beats += len(chunk) + 1
    return packets, beats


def _learnt(program: Program, replies: Integers) -> dict[int, Integers]:
    """The matrix of each layer that learns, from the replies to `_read_packets`."""
    words = replies.astype("<u4").view(np.int8).reshape(-1, LANES)
    learnt: dict[int, Integers] = {}
    for part in program.partition.parts:
        layer, wiring = program.network.layers[part.layer], part.wiring
        if layer.stdp:
            own, words = words[: len(wiring.words)], words[len(wiring.words) :]
            by_axon = own.reshape(-1, wiring.rows * LANES)[:, : len(wiring.neurons)]
            matrix = learnt.setdefault(part.layer, np.zeros(layer.weights.shape, np.int64))
            matrix[np.ix_(wiring.neurons, np.argsort(program.partition.ids[part.layer]))] = by_axon.T
    return learnt


def _bodies(recording: Recording) -> tuple[NDArray[np.bool_], Integers]:
    """Which beats are spikes, and all payloads."""
    kind, payloads = np.divmod(unpack(recording.data, 1, BODY_BITS)[:, 0], 1 << PAYLOAD_BITS)
    return kind == Kind.SPIKE, payloads


def _spread(program: Program, depth: int, samples: int, payloads: Integers, ticks: Integers) -> Values:
    """A layer's events, each sent after so many ticks of the run, as [samples, steps, neurons]."""
    ids, values = isa.split_events(payloads)
    own = program.partition.ids[depth + 1]
    neuron_of = np.full(MOST_NEURONS, -1)
    neuron_of[own] = np.arange(len(own))
    sample, step = np.divmod(ticks - 1 - depth, program.ticks)
    result = np.zeros((samples, program.steps, len(own)), np.int32)
    fitting = (neuron_of[ids] >= 0) & (sample >= 0) & (sample < samples) & (step < program.steps)
    result[sample[fitting], step[fitting], neuron_of[ids[fitting]]] = values[fitting]
    if np.count_nonzero(result) != len(payloads):
        raise Mismatch(f"layer {depth + 1} sent a spike twice, misnamed or out of its time")
    return result


def simulate(simulator: Simulator, program: Program, expected: Activity, stall_seed: int | None) -> Result:
    """Of `expected`, this uses the inputs, and the count of outputs to know when the run has ended."""
    inputs, marks = expected.values[0], program.ticks + 1
    reads, replies = _read_packets(program)
    packets = [program.load_packets(), _mark(program), input_packets(program, inputs), *reads]
    beats = 1 + len(inputs) * marks + np.count_nonzero(expected.values[-1]) + replies
    run = simulator.run(
        {HOST_IN: Beats(np.concatenate(packets))},
        {HOST_OUT: int(beats)},
        stall_seed=stall_seed,
        record=[TICK, *map(probe, program.cores)],
        idle_limit=_CUSTOM_IDLE_CYCLES if program.chip.riscv else 100_000 + 16 * program.chip.synapses,
    )
    received = run.streams[HOST_OUT]
    is_spike, payloads = _bodies(received)
    fault_flags = payloads[received.last] >> (PAYLOAD_BITS - 1)
    if fault_flags.any():
        raise GatewrightError("A custom neuron's program trapped on its RISC-V unit.")
    values = [inputs]
    for depth in range(len(program.network.layers) - 1):
        streams = [run.streams[probe(core)] for core, part in program.placed() if part.layer == depth]
        spiked, sent = map(np.concatenate, zip(*map(_bodies, streams), strict=True))
        ticks = np.searchsorted(run.streams[TICK].cycle, np.concatenate([stream.cycle for stream in streams]))
        values.append(_spread(program, depth, len(inputs), sent[spiked], ticks[spiked]))
    sample, tick = np.divmod(np.cumsum(received.last)[is_spike] - 1, marks)
    values.append(
        _spread(program, len(values) - 1, len(inputs), payloads[is_spike], sample * program.ticks + tick)
    )
    ends = np.flatnonzero(received.last)[: 1 + len(inputs) * marks : marks]
    cycles, enabled = np.diff(received.cycle[ends]), payloads[ends[-1]] - payloads[ends[0]]
    activity = Activity(values, _learnt(program, payloads[~is_spike & ~received.last]))
    return Result(activity, cycles, enabled / cycles.sum() / program.chip.cores, int(received.cycle[ends[0]]))


def require_layers_equal(found: list[Values], expected: list[NDArray[Any]]) -> None:
    for number, (ours, theirs) in enumerate(zip(found, expected, strict=True), 1):
        require_equal(ours, theirs, f"layer {number}'s output", ("sample", "step", "neuron"))


def run_verified(
    simulator: Simulator, program: Program, inputs: NDArray[Any], stalled: int | None = None
) -> Result:
    """The RTL's result, equal to the model's. The first `stalled` samples also run with stalls."""
    if inputs.ndim > 1 and inputs.shape[1] != program.steps:
        raise GatewrightError(f"The program was compiled for {program.steps} steps, not {inputs.shape[1]}.")

    def check(stall_seed: int | None) -> Result:
        expected = run_model(program.network, inputs if stall_seed is None else inputs[:stalled])
        result = simulate(simulator, program, expected, stall_seed)
        require_layers_equal(result.activity.values[1:], expected.values[1:])
        for index, weights in expected.weights.items():
            name = f"layer {index + 1}'s learnt weight"
            require_equal(result.activity.weights[index], weights, name, ("neuron", "input"))
        return result

    return verify(check)
