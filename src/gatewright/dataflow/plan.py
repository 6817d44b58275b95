"""A folded pipeline with its queues sized, and what it is predicted to cost.

Queues are sized from a schedule in which every stream's beats are spread evenly over the period. Each
stream gets the earliest start that its kernel allows, and each buffer is as deep as that schedule fills it.
Handshakes only ever let a beat go earlier than scheduled, so the design reaches the period, and no pattern
of stalls deadlocks it. docs/internals/compiler.md has a worked example.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from gatewright.dataflow.dram import READERS_COST
from gatewright.dataflow.kernels.base import Folding, Foldings, Kernel
from gatewright.dataflow.kernels.ends import CustomKernel
from gatewright.dataflow.kernels.movement import adapter_cost, adapter_delay
from gatewright.targets.fabric import Cost

QUEUE_CYCLES = 2
"""What a beat takes to cross an empty queue."""
_SPARE_BEATS = 2


@dataclass(frozen=True)
class Feed:
    """What lies between a kernel's input and the stream that feeds it: an adapter, then perhaps a queue."""

    given: int
    """The lanes of the stream, and `wanted` those of the kernel."""
    wanted: int
    depth: int = 0
    block: bool = False


@dataclass
class Stage:
    kernel: Kernel
    folding: Folding
    feeds: list[Feed]

    @property
    def cost(self) -> Cost:
        total = self.kernel.cost(self.folding)
        for feed, source in zip(self.feeds, self.kernel.sources, strict=True):
            total += adapter_cost(self.kernel.fabric, source.bits, feed.given, feed.wanted)
        return total + self.queue_cost

    @property
    def queue_cost(self) -> Cost:
        feeds = zip(self.feeds, self.kernel.sources, strict=True)
        fifo = self.kernel.fabric.fifo
        return sum(
            (fifo(feed.wanted * source.bits, feed.depth, feed.block) for feed, source in feeds if feed.depth),
            Cost(),
        )


@dataclass
class Plan:
    stages: list[Stage]
    period: int
    """Cycles for each frame."""
    latency: float
    """Of the even schedule, from the first input beat to the first output beat."""

    @property
    def streams(self) -> bool:
        return any(stage.folding.source == "dram" for stage in self.stages)

    @property
    def cost(self) -> Cost:
        return sum((stage.cost for stage in self.stages), READERS_COST if self.streams else Cost())


def plan_for(
    kernels: list[Kernel],
    foldings: Foldings,
    spare_bram36: float = math.inf,
    held: Mapping[tuple[str, int], int] | None = None,
) -> Plan:
    """Deep queues go into block RAM while `spare_bram36` lasts.

    `held` are beats that the queue of a kernel and port must have room for, whatever the even schedule needs.
    """
    period = max(kernel.cycles(foldings[kernel.name]) for kernel in kernels)
    period = max(period, math.ceil(sum(kernel.traffic(foldings[kernel.name]).cycles for kernel in kernels)))
    starts: dict[str, float] = {}
    out_lanes: dict[str, int] = {}
    bursts = {kernel.name: kernel.stage.burst for kernel in kernels if isinstance(kernel, CustomKernel)}
    stages = []
    for kernel in kernels:
        folding, run_cycles = foldings[kernel.name], period / kernel.frames
        wanted, out_lanes[kernel.name] = kernel.lanes(folding)
        element_cycles = [run_cycles / source.size for source in kernel.sources]
        arrivals = [
            starts[name] + adapter_delay(out_lanes[name], lanes, out_lanes[name] * each)
            for name, lanes, each in zip(kernel.inputs, wanted, element_cycles, strict=True)
        ]
        start, input_wait = max(arrivals, default=0), kernel.input_wait(folding, run_cycles)
        least = [(held or {}).get((kernel.name, port), 0) for port in range(len(arrivals))]
        queued = [
            start - arrival
            for arrival, beats in zip(arrivals, least, strict=True)
            if beats or arrival < start
        ]
        if input_wait or any(wait < QUEUE_CYCLES for wait in queued):
            start += QUEUE_CYCLES
        feeds = []
        for port, name in enumerate(kernel.inputs):
            waiting = start - arrivals[port] + input_wait + bursts.get(name, 0) * element_cycles[port]
            depth, block = 0, False
            if waiting > 0:
                beats = math.ceil(waiting / (wanted[port] * element_cycles[port]))
                depth = max(beats, least[port]) + _SPARE_BEATS
                width = wanted[port] * kernel.sources[port].bits
                in_luts, in_blocks = (kernel.fabric.fifo(width, depth, block) for block in (False, True))
                if kernel.fabric.cheaper_in_block(in_luts, in_blocks) and in_blocks.bram36 <= spare_bram36:
                    block = True
                    spare_bram36 -= in_blocks.bram36
            feeds.append(Feed(out_lanes[name], wanted[port], depth, block))
        starts[kernel.name] = start + kernel.delay(folding, run_cycles)
        stages.append(Stage(kernel, folding, feeds))
    return Plan(stages, period, max(starts.values()))
