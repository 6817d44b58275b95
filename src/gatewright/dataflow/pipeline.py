"""The kernels of a whole design, from its input ports to its output ports."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gatewright.dataflow.dram import Streaming
from gatewright.dataflow.kernels.base import Kernel
from gatewright.dataflow.kernels.compare import MaxPoolKernel, TopKKernel
from gatewright.dataflow.kernels.cores import with_other_cores
from gatewright.dataflow.kernels.elementwise import ProductKernel, TableKernel
from gatewright.dataflow.kernels.ends import CustomKernel, PortKernel
from gatewright.dataflow.kernels.interpolation import InterpolationKernel
from gatewright.dataflow.kernels.matvec import MatVecKernel
from gatewright.dataflow.kernels.movement import ConcatKernel
from gatewright.dataflow.kernels.reorder import ReorderKernel
from gatewright.dataflow.pruning import pruned
from gatewright.errors import GatewrightError
from gatewright.frontend.network import (
    INPUT,
    OUTPUT,
    Concat,
    Interpolation,
    Layer,
    MatVec,
    MaxPool,
    Network,
    Product,
    Reorder,
    Table,
    Tensor,
    TopK,
    bits_for,
    numbered,
)
from gatewright.runtime.reference import AFTER, BEFORE
from gatewright.settings import CustomStage, Settings, StreamShape
from gatewright.targets.devices import BRAM36_BITS
from gatewright.targets.fabric import Fabric, fabric_for

KERNELS: dict[type[Layer], Callable[[Any, Network, Fabric], Kernel]] = {
    MatVec: MatVecKernel,
    MaxPool: MaxPoolKernel,
    TopK: TopKKernel,
    Reorder: ReorderKernel,
    Concat: ConcatKernel,
    Table: TableKernel,
    Product: ProductKernel,
    Interpolation: InterpolationKernel,
}
"""The kernel for each kind of layer."""


def kernel_for(layer: Layer, network: Network, fabric: Fabric) -> Kernel:
    return KERNELS[type(layer)](layer, network, fabric)


def as_built(network: Network, settings: Settings) -> Network:
    """A design for latency leaves out dead channels, unless new weights could bring them to life."""
    return pruned(network) if settings.optimise == "latency" and not network.reloadable else network


def build_pipeline(network: Network, settings: Settings) -> list[Kernel]:
    network, before, after = as_built(network, settings), settings.before, settings.after
    fabric = fabric_for(settings.part, settings.clock_mhz, settings.optimise == "latency")
    streaming = Streaming.of(settings)
    if streaming.layers == "none":
        _refuse_weights_beyond_the_chip(network, settings, fabric)
    elif network.reloadable:
        raise GatewrightError(
            "`reloadable` rewrites weights on the chip, so it cannot go with `dram` or `batch`. Drop one."
        )
    layers = [with_other_cores(kernel_for(layer, network, fabric), streaming) for layer in network.layers]
    frames = _frames(before, before.output, network.tensors[INPUT], "gives") if before else 1
    for kernel in layers:
        kernel.frames = frames
        kernel.inputs = [BEFORE if before and name == INPUT else name for name in kernel.inputs]

    def port(name: str, inputs: list[str], tensor: Tensor, most_bits: int) -> Kernel:
        kernel = PortKernel(name, inputs, tensor, PortKernel.lanes_within(tensor, most_bits), fabric)
        kernel.frames = frames
        return kernel

    kernels: list[Kernel]
    if before:
        start = PortKernel(INPUT, [], before.input.tensor, [before.input.lanes], fabric)
        kernels = [start, CustomKernel(BEFORE, INPUT, before, fabric), *layers]
    else:
        kernels = [port(name, [], network.tensors[name], settings.input_bits) for name in network.inputs]
        kernels += layers
    if after is None:
        for number, name in enumerate(network.outputs):
            kernels.append(
                port(numbered(OUTPUT, number), [name], network.tensors[name], settings.output_bits)
            )
        return kernels
    if _frames(after, after.input, network.tensors[network.output], "takes") != frames:
        raise GatewrightError(f"{after.module} must take {frames} of the network's outputs for each frame.")
    end = PortKernel(OUTPUT, [AFTER], after.output.tensor, [after.output.lanes], fabric)
    return [*kernels, CustomKernel(AFTER, network.output, after, fabric), end]


def _refuse_weights_beyond_the_chip(network: Network, settings: Settings, fabric: Fabric) -> None:
    """Quickly, since the search would take long to find that nothing fits."""
    layers = (layer for layer in network.layers if isinstance(layer, MatVec))
    needed = sum(
        np.count_nonzero(layer.weights) * (1 if layer.bipolar else bits_for(int(np.ptp(layer.weights))))
        for layer in layers
    )
    room = settings.budget.bram36 * BRAM36_BITS + settings.budget.lut * 2**fabric.lut_inputs
    if needed > room:
        raise GatewrightError(
            f"The weights take at least {needed / 1e6:.2f} Mbit, and all the block RAM and LUTs allowed on "
            f"{settings.part.name} hold {room / 1e6:.2f}. "
            "Use a larger device, or fewer and narrower weights, or stream them with `--dram auto`."
        )


def _frames(stage: CustomStage, facing: StreamShape, tensor: Tensor, verb: str) -> int:
    """How many of the network's frames make one of the stage's."""
    for side in (stage.input, stage.output):
        if side.tensor.size % side.lanes:
            raise GatewrightError(f"{stage.module}: {side.lanes} lanes do not divide the shape {side.shape}.")
    if facing.bits != tensor.bits or facing.tensor.size % tensor.size:
        raise GatewrightError(
            f"{stage.module} {verb} {facing.shape} elements of {facing.bits} bits, but the network's frames "
            f"there are {tensor.size} elements of {tensor.bits} bits."
        )
    return facing.tensor.size // tensor.size
