"""A network to the packets that load it: partition, place, then each core's tables and instructions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.noc.graph import SpikeTrace
from gatewright.blocks.noc.mapping import place
from gatewright.blocks.noc.packets import Kind
from gatewright.blocks.riscv.firmware import build_program
from gatewright.blocks.snn import isa
from gatewright.blocks.snn.chip import Chip
from gatewright.blocks.snn.isa import LANES, WORD_BITS, Target, fields, writes
from gatewright.blocks.snn.model import run_model
from gatewright.blocks.snn.network import SUM_BITS, Layer, Model, Network, Stdp, fine_leak
from gatewright.blocks.snn.partition import Part, Partition, Tile, partition
from gatewright.blocks.snn.traffic import listeners, spike_trace
from gatewright.blocks.spiking.lif import POTENTIAL_BITS, Integers, signed_range
from gatewright.errors import GatewrightError


@dataclass(frozen=True)
class Program:
    network: Network
    chip: Chip
    steps: int
    partition: Partition
    cores: tuple[int, ...]
    """The core of each part."""

    @property
    def ticks(self) -> int:
        """To a sample."""
        return isa.period(self.network.layers, self.steps)

    @cached_property
    def routes(self) -> NDArray[np.bool_]:
        """[page, endpoint]: the targets of a page's spikes."""
        routes = np.zeros((self.partition.pages, self.chip.topology.endpoints), bool)
        routes[:, [*self.cores, self.chip.topology.host]] = listeners(self.partition)
        return routes

    def placed(self) -> Iterator[tuple[int, Part]]:
        return zip(self.cores, self.partition.parts, strict=True)

    def instructions(self, part: Part) -> list[isa.Instruction]:
        layer, wiring = self.network.layers[part.layer], part.wiring
        return isa.instructions(
            layer, part.layer, self.steps, self.ticks, len(wiring.neurons), len(wiring.axons)
        )

    def listing(self) -> str:
        lines = []
        for core, part in self.placed():
            needs = ", ".join(f"{size} {name}" for name, size in part.wiring.needs().items())
            lines.append(f"core {core}: layer {part.layer + 1}, numbers from {part.first_id}; {needs}")
            lines += [f"  {at:2}  {each.word:08x}  {each}" for at, each in enumerate(self.instructions(part))]
        return "\n".join(lines) + "\n"

    def to_cores(self, cores: Sequence[int], kind: Kind, payloads: Integers) -> NDArray[np.uint8]:
        return self.chip.packets.pack(self.chip.packets.targets(cores), kind, payloads)

    def load_packets(self) -> NDArray[np.uint8]:
        """What a host sends once. It replaces any network that was loaded before."""
        packets = [self.to_cores(range(self.chip.cores), Kind.INSTRUCTION, isa.command(Target.RUN, 0))]
        # Cores of a convolution hold the same weights, which one multicast then carries.
        receivers: dict[tuple[Kind, bytes], list[int]] = {}
        for core, part in self.placed():
            for kind, payloads in self._memories(part):
                receivers.setdefault((kind, payloads.tobytes()), []).append(core)
        for (kind, text), cores in receivers.items():
            packets.append(self.to_cores(cores, kind, np.frombuffer(text, np.int64)))
        return np.concatenate(
            [*packets, self.to_cores(self.cores, Kind.INSTRUCTION, isa.command(Target.RUN, 1))]
        )

    def _memories(self, part: Part) -> Iterator[tuple[Kind, Integers]]:
        layer, wiring, chip = self.network.layers[part.layer], part.wiring, self.chip
        row_bits, list_bits = (chip.neurons // LANES).bit_length() - 1, chip.synapses.bit_length() - 1
        axons = fields(*zip(wiring.axons.T, (row_bits, row_bits + 1, list_bits), strict=True))
        synapses = fields(*zip(wiring.synapses.T, (row_bits, chip.words.bit_length() - 1), strict=True))
        routes = self.routes[part.first_id // LANES :][: wiring.rows]
        route_bits = max(WORD_BITS, 1 << chip.cores.bit_length())
        routes = np.pad(routes, [(0, 0), (0, route_bits - routes.shape[1])])
        tables = [
            writes(Target.PAGES, np.arange(len(wiring.pages)), wiring.pages),
            writes(Target.AXONS, axons),
            writes(Target.SYNAPSES, synapses),
            writes(Target.WEIGHTS, wiring.words.view("<u4")),
            writes(Target.SUMS, np.zeros(wiring.rows)),
            writes(Target.NEURONS, _parameters(layer)[wiring.neurons]),
            writes(Target.ROUTES, np.packbits(routes, axis=1, bitorder="little").view("<u4")),
        ]
        yield from ((Kind.WEIGHT, table) for table in tables if table.size)
        yield Kind.INSTRUCTION, writes(Target.REGISTERS, [part.first_id, *_registers(layer)])
        yield Kind.INSTRUCTION, writes(Target.PROGRAM, [each.word for each in self.instructions(part)])
        if layer.custom:
            firmware = build_program(layer.custom.neuron, len(wiring.neurons), dict(layer.custom.defines))
            addresses, words = np.array(firmware.writes).T
            yield Kind.INSTRUCTION, writes(Target.RISCV, words, addresses)


def _parameters(layer: Layer) -> Integers:
    """[neurons, 2]: gw_snn_neurons's parameters_t, low word first."""
    threshold, reset = layer.each(layer.threshold), layer.each(layer.reset)
    if layer.model == Model.INTEGRATOR:
        # Firing only when saturated, and staying there, is the same as never firing.
        threshold = reset = layer.each(signed_range(POTENTIAL_BITS)[1])
    leak = layer.each(fine_leak(layer.leak))
    low = fields((leak, 4), (leak >> 8, 8), (layer.each(layer.bias), SUM_BITS))
    high = fields((leak >> 4, 4), (reset, POTENTIAL_BITS), (threshold, POTENTIAL_BITS))
    return np.stack([low, high], axis=1)


def _registers(layer: Layer) -> list[Any]:
    rule = layer.stdp or Stdp()
    stdp = fields((rule.decay, 3), (rule.lowest, 8), (rule.depression, 8), (rule.potentiation, 8))
    leak = fine_leak(layer.current_leak)
    registers: list[Any] = [fields((leak, 8), (leak >> 8, 8)), stdp]
    if layer.model == Model.IZHIKEVICH:
        a, b, d, rest = layer.izhikevich.integers(layer.shift, int(layer.each(layer.reset)[0]))
        registers += [fields((a, 16), (b, 16)), d, rest]
    return registers


def profiled(
    network: Network, chip: Chip, profile: NDArray[Any], tiles: Sequence[Tile]
) -> tuple[Partition, SpikeTrace]:
    """The partition that suits these inputs, and their spikes between its parts."""
    activity = run_model(network, profile)
    cut = partition(network, chip, [float(np.mean(values != 0)) for values in activity.values], tiles)
    return cut, spike_trace(cut, activity, isa.period(network.layers, profile.shape[1]))


def compile_network(
    network: Network, chip: Chip, profile: NDArray[Any], mapper: str = "dp", tiles: Sequence[Tile] = ()
) -> Program:
    """`profile` is typical input [samples, steps, ...]. It sets the steps, and otherwise only the speed."""
    if not chip.riscv and any(layer.custom for layer in network.layers):
        raise GatewrightError("The network has custom neurons, so the chip needs its RISC-V units.")
    if profile.ndim > 1 and profile.shape[1] > isa.MOST_COUNT:
        raise GatewrightError(f"A sample has at most {isa.MOST_COUNT} time steps, not {profile.shape[1]}.")
    cut, trace = profiled(network, chip, profile, tiles)
    return Program(network, chip, profile.shape[1], cut, place(trace.graph, chip.topology, mapper).cores)
