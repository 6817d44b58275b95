"""A folded pipeline with its queues sized, and what it is predicted to cost.

Queues are sized from a schedule in which every stream's beats are spread evenly over the period. Each
stream gets the earliest start that its kernel allows, and each buffer is as deep as that schedule fills it.
Handshakes only ever let a beat go earlier than scheduled, so the design reaches the period, and no pattern
of stalls deadlocks it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from gatewright.dataflow.dram import READERS_COST
from gatewright.dataflow.kernels.base import Folding, Kernel
from gatewright.dataflow.kernels.ends import CustomKernel
from gatewright.dataflow.kernels.movement import adapter_cost, adapter_delay
from gatewright.dataflow.search import Foldings
from gatewright.targets.fabric import Cost

_QUEUE_CYCLES = 2


@dataclass(frozen=True)
class Feed:
    """What lies between a kernel's input and the stream that feeds it: an adapter, then perhaps a queue."""

    given: int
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
        fabric, total = self.kernel.fabric, self.kernel.cost(self.folding)
        for feed, source in zip(self.feeds, self.kernel.sources, strict=True):
            total += adapter_cost(fabric, source.bits, feed.given, feed.wanted)
            total += fabric.fifo(feed.wanted * source.bits, feed.depth, feed.block) if feed.depth else Cost()
        return total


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
        return sum((stage.cost for stage in self.stages), READERS_COST * self.streams)


def plan_for(kernels: list[Kernel], foldings: Foldings, spare_bram36: float = math.inf) -> Plan:
    """Deep queues go into block RAM while `spare_bram36` lasts."""
    period = max(kernel.cycles(foldings[kernel.name]) for kernel in kernels)
    period = max(period, math.ceil(sum(kernel.traffic(foldings[kernel.name]).cycles for kernel in kernels)))
    starts: dict[str, float] = {}
    made: dict[str, int] = {}
    bursts = {kernel.name: kernel.stage.burst for kernel in kernels if isinstance(kernel, CustomKernel)}
    stages = []
    for kernel in kernels:
        folding, own_period = foldings[kernel.name], period / kernel.frames
        wanted, made[kernel.name] = kernel.lanes(folding)
        element_cycles = [own_period / source.size for source in kernel.sources]
        arrivals = [
            starts[name] + adapter_delay(made[name], lanes, made[name] * each)
            for name, lanes, each in zip(kernel.inputs, wanted, element_cycles, strict=True)
        ]
        start, patience = max(arrivals, default=0), kernel.patience(folding, own_period)
        if patience or any(0 < start - arrival < _QUEUE_CYCLES for arrival in arrivals):
            start += _QUEUE_CYCLES
        feeds = []
        for port, name in enumerate(kernel.inputs):
            waiting = start - arrivals[port] + patience + bursts.get(name, 0) * element_cycles[port]
            depth = math.ceil(waiting / (wanted[port] * element_cycles[port])) + 2 if waiting > 0 else 0
            queues = [
                kernel.fabric.fifo(wanted[port] * kernel.sources[port].bits, depth or 2, b)
                for b in (False, True)
            ]
            block = bool(depth and kernel.fabric.cheaper_in_block(*queues) and queues[1][3] <= spare_bram36)
            spare_bram36 -= queues[1][3] * block
            feeds.append(Feed(made[name], wanted[port], depth, block))
        starts[kernel.name] = start + kernel.delay(folding, own_period)
        stages.append(Stage(kernel, folding, feeds))
    return Plan(stages, period, starts[kernels[-1].name])
