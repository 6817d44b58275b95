"""What the folding search and the stitcher need from every kernel."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.network import Layer, Network, Tensor
from gatewright.hdl.module import CLOCKED, Link
from gatewright.targets.fabric import Cost, Fabric, ceil_div

ActivationStyle = Literal["thresholds", "block_thresholds", "lookup", "dsp", "lut", "block_dsp", "block_lut"]


class Folding(NamedTuple):
    """How much of a layer runs at once, and in which resources. A kernel uses the fields that it has."""

    pixels: int = 1
    """Output pixels."""
    groups: int = 1
    """Groups of a grouped convolution, or channels of a pool."""
    pe: int = 1
    """Outputs of a group."""
    simd: int = 1
    """Input channels of a group; for layers without a window, elements."""
    taps_y: int = 1
    taps_x: int = 1
    in_pixels: int = 1
    """Pixels in an input beat."""
    arithmetic: Literal["tables", "constant"] = "tables"
    """Multipliers fed from tables of weights, or adders specialised to the weights."""
    core: Literal["sliding", "tiled", "sparse", "accumulating"] = "sliding"
    """A sliding window; whole frames, met by tiles of all or the unpruned weights; or accumulators."""
    source: Literal["chip", "dram"] = "chip"
    """Where the weights lie."""
    dsp_outputs: int = 0
    """How many of the `groups * pe` outputs are made in DSPs and not in LUTs."""
    dsp_lanes: int = 1
    dsp_adders: int = 0
    """How many DSPs serve as adders, in each copy of constant arithmetic."""
    weights: Literal["lut", "block"] = "lut"
    buffer: Literal["lut", "block"] = "lut"
    results: Literal["lut", "block"] = "lut"
    activation: ActivationStyle = "thresholds"
    turns: int = 1
    """How many of the `groups * pe` outputs share an activation, a cycle each."""

    @property
    def unrolling(self) -> tuple[int, int, int]:
        """A matrix's outputs, inputs and pixels at once: Tm, Tn and Th."""
        return self.groups * self.pe, self.taps_y * self.taps_x * self.simd, self.pixels

    @property
    def way(self) -> tuple[str, str, str]:
        """How the kernel is built, whatever its speed."""
        return self.arithmetic, self.core, self.source

    @property
    def multipliers(self) -> int:
        return math.prod(self.unrolling)


SHAPE_FIELDS = Folding._fields.index("dsp_outputs")
"""So many of the first fields make a shape, which sets the speed. The rest choose among its variants."""
Foldings = dict[str, Folding]
"""By the name of each kernel."""


class Traffic(NamedTuple):
    """What a frame reads from DRAM, and for how long that occupies it."""

    bytes: float = 0
    cycles: float = 0


class Pace(NamedTuple):
    """How a kernel works through a lone frame: in equal jobs, each of which waits for its own input."""

    jobs: int
    work: int
    """The cycles of all the jobs, without those that it spends as its input arrives."""
    lag: float
    """From the last cycle of work on an output beat until that beat leaves."""


class Kernel(ABC):
    """The hardware of one layer, for any of its foldings."""

    kind: str
    node = ""
    frames = 1
    """How many times it runs for each frame of the whole design."""
    any_speed = False
    """Whether speed costs it so little that the search should try all its fast shapes, to save adapters."""
    pruned = 0.0
    """The share of its weights that balanced pruning removed."""
    macs = 0
    """Products that count in one run: none with padding, and none with pruned weights."""

    def __init__(
        self, name: str, inputs: list[str], sources: list[Tensor], output: Tensor, fabric: Fabric
    ) -> None:
        """`inputs` name the streams that it reads, and `sources` are their tensors."""
        self.name, self.inputs, self.fabric = name, list(inputs), fabric
        self.sources, self.output = sources, output

    @abstractmethod
    def shapes(self) -> Iterable[Folding]:
        """Every legal amount of parallelism."""

    def promising(self, shape: Folding, period: float, budget: Cost) -> bool:
        """A quick test that spares the search from pricing shapes that it could never choose."""
        return True

    def variants(self, shape: Folding) -> Iterable[Folding]:
        """Every choice of resources for a shape, all at the same speed."""
        return [shape]

    @abstractmethod
    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        """Elements in a beat of each input, and of the output."""

    def in_lanes(self, folding: Folding) -> list[int]:
        return self.lanes(folding)[0]

    def out_lanes(self, folding: Folding) -> int:
        return self.lanes(folding)[1]

    def steps(self, folding: Folding) -> int:
        """The cycles that its arithmetic takes for a frame."""
        return self.output.size // self.out_lanes(folding)

    def cycles(self, folding: Folding) -> int:
        """The cycles that it takes for each frame of the whole design."""
        given = self.in_lanes(folding)
        beats = [source.size // lanes for source, lanes in zip(self.sources, given, strict=True)]
        return self.frames * max([self.steps(folding), *beats])

    def cost(self, folding: Folding) -> Cost:
        return Cost()

    def batch(self, folding: Folding) -> int:
        """The frames that it gathers before it starts."""
        return 1

    def traffic(self, folding: Folding) -> Traffic:
        return Traffic()

    def delay(self, folding: Folding, period: float) -> float:
        """Cycles from first input to first output beat, when both are spread evenly over `period`."""
        return 0

    def input_wait(self, folding: Folding, period: float) -> float:
        """How long past its even time an input beat may have to wait."""
        return 0

    def pace(self, folding: Folding) -> Pace:
        """By default each output beat is a job. Steps that only keep up with the input are not work."""
        beats, steps = self.output.size // self.out_lanes(folding), self.steps(folding)
        taken = (
            source.size // lanes for source, lanes in zip(self.sources, self.in_lanes(folding), strict=True)
        )
        return Pace(beats, beats if steps in taken else steps, self.delay(folding, 0))

    def needs(self, folding: Folding) -> NDArray:
        """For each job, the share of its inputs that must have arrived; by default as `delay` implies."""
        jobs, period = self.pace(folding).jobs, self.steps(folding)
        ahead = (self.delay(folding, period) - self.delay(folding, 0)) / period
        return np.minimum(np.arange(jobs) / jobs + max(ahead, 1 / jobs), 1)

    @abstractmethod
    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        """Adds its RTL to `module`, and returns the output stream."""


class LayerKernel(Kernel):
    """The kernel of a layer of the integer network. pipeline.KERNELS lists one for each kind of layer."""

    def __init__(self, layer: Layer, network: Network, fabric: Fabric) -> None:
        sources = [network.tensors[name] for name in layer.inputs]
        super().__init__(layer.name, layer.inputs, sources, network.tensors[layer.name], fabric)
        self.node = layer.node


class Results(NamedTuple):
    """The gw_results that ends a pipeline of `latency` cycles; the fields are its parameters."""

    pixels: int
    parts: int
    lanes: int
    bits: int
    beats: int
    latency: int
    burst: int = 0
    """Further words, for results that come sooner than an even reader takes them."""
    block: bool = False

    @property
    def depth(self) -> int:
        # A word is reserved through the pipeline, the queue and its own release. Two more words are slack.
        return ceil_div(self.latency + 4, self.beats) + 2 + self.burst

    @property
    def out_lanes(self) -> int:
        return self.pixels * self.parts * self.lanes

    def delay(self, step_cycles: float) -> float:
        return (self.beats - 1) * step_cycles + self.latency + 2

    @cache
    def cost(self, fabric: Fabric) -> Cost:
        gathered = Cost(ff=self.pixels * (self.parts - 1) * self.lanes * self.bits)
        counters = fabric.counter(self.beats) + fabric.counter(self.parts) + fabric.counter(self.depth + 1)
        return fabric.fifo(self.out_lanes * self.bits, self.depth, self.block) + gathered + counters

    def emit(self, module: LayerModule, source: Link, valid: str, data: str, counts: str = "") -> Link:
        """With `counts`, only the beats for which that signal is high count towards a result."""
        sink = module.link("results", self.out_lanes, self.bits)
        parameters = {"PIXELS": self.pixels, "PARTS": self.parts, "WIDTH": self.lanes * self.bits}
        parameters |= {"BEATS": self.beats, "DEPTH": self.depth, "BLOCK": self.block}
        admit = f"{admitted(source)} && {counts}" if counts else admitted(source)
        ports = {"admit_i": admit, "ready_o": source.ready, "valid_i": valid, "data_i": data}
        module.instance("gw_results", parameters, CLOCKED | ports | sink.as_sink())
        return sink


def admitted(source: Link) -> str:
    """The expression for a beat passing."""
    return f"{source.valid} && {source.ready}"


def delayed(module: LayerModule, signal: str, cycles: int, width: int = 0) -> str:
    """`signal`, so many cycles later. Without a `width` it is a valid flag, which reset clears."""
    if cycles == 0 and width:
        return signal
    late = module.signal("late" if width else "valid", width or 1)
    parameters = {"WIDTH": width or 1, "CYCLES": cycles, "RESET": not width}
    module.instance("gw_delay", parameters, CLOCKED | {"data_i": signal, "data_o": late})
    return late
