"""A NIR file as a chain of operators. Its equations become Euler steps, and neurons start at rest."""

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx
import nir
import numpy as np

from gatewright.blocks.snn import operators as ops
from gatewright.blocks.snn.network import Shape
from gatewright.blocks.snn.operators import Affine, Chain, Neurons, Operator
from gatewright.errors import GatewrightError

_NEURONS = (nir.IF, nir.I, nir.LIF, nir.LI, nir.CubaLIF, nir.CubaLI)
_FLOAT32_ERROR = 1e-6
_NO_CHAIN = "The chip runs a chain of layers, in which neurons may feed their own layer through one node."


def read_nir(path: Path, step_seconds: float) -> Chain:
    if not (math.isfinite(step_seconds) and step_seconds > 0):
        raise GatewrightError(f"The time step must be positive, not {step_seconds:g}.")
    try:
        # Some frameworks write shapes that NIR's own check refuses; they are worked out again below.
        graph = _flattened(nir.read(path, type_check=False))
    except (OSError, KeyError, ValueError, TypeError, AttributeError, AssertionError) as error:
        raise GatewrightError(f"Cannot read {path} as a NIR graph: {error}") from error
    nodes = defaultdict(lambda: None, graph.nodes(data="node"))
    loops = {}
    for name in [name for name in graph if isinstance(nodes[name], _NEURONS)]:
        for other in list(graph.successors(name)):
            only_feeds_back = list(graph.successors(other)) == [name] == list(graph.predecessors(other))
            if only_feeds_back and name not in loops:
                loops[name] = other
                graph.remove_node(other)
    starts = [name for name in graph if isinstance(nodes[name], nir.Input)]
    order = list(nx.dfs_preorder_nodes(graph, starts[0])) if len(starts) == 1 else []
    if len(order) != len(graph) or set(graph.edges) != set(nx.utils.pairwise(order)) or not order:
        raise GatewrightError(f"{path} branches, joins, or has not exactly one input. {_NO_CHAIN}")
    chain = Chain(tuple(np.ravel(nodes[order[0]].input_type["input"]).astype(int).tolist()))
    for name in order[1:]:
        try:
            node, shape = nodes[name], chain.shape
            if isinstance(node, _NEURONS):
                loop = _affine(nodes[loops[name]], shape) if name in loops else None
                for operator in _neurons(node, shape, step_seconds, loop):
                    chain = chain.then(operator)
            elif not isinstance(node, nir.Output):
                chain = chain.then(_affine(node, shape))
        except (GatewrightError, ValueError, TypeError, ZeroDivisionError) as error:
            raise GatewrightError(
                f"Node {name!r} ({type(nodes[name]).__name__}) of {path}: {error}"
            ) from None
    return chain


def _flattened(graph: Any, prefix: str = "") -> nx.DiGraph:
    """With the nodes of subgraphs brought in as `outer.inner`, and their inputs and outputs bridged."""
    flat, ports = nx.DiGraph(), {}
    for name, node in graph.nodes.items():
        if isinstance(node, nir.NIRGraph):
            flat.update(_flattened(node, f"{prefix}{name}."))
            for kind in (nir.Input, nir.Output):
                ports[name, kind] = [
                    f"{name}.{key}" for key, inner in node.nodes.items() if isinstance(inner, kind)
                ]
        else:
            flat.add_node(prefix + name, node=node)
    for source, target in graph.edges:
        for start in ports.get((source, nir.Output), [source]):
            flat.add_edges_from(
                (prefix + start, prefix + end) for end in ports.get((target, nir.Input), [target])
            )
    for port in (prefix + name for names in ports.values() for name in names):
        flat.add_edges_from(
            [(start, end) for start in flat.predecessors(port) for end in flat.successors(port)]
        )
        flat.remove_node(port)
    return flat


def _each(values: Any, shape: Shape) -> Any:
    array = np.asarray(values, float)
    return array.ravel() if array.size == math.prod(shape) else ops.spread(array, shape)


def _affine(node: Any, shape: Shape) -> Affine:
    if isinstance(node, (nir.Affine, nir.Linear)):
        return ops.dense(shape, np.asarray(node.weight), getattr(node, "bias", 0.0))
    if isinstance(node, nir.Scale):
        return ops.scaled(shape, _each(node.scale, shape))
    if isinstance(node, nir.Flatten):
        start, end = int(node.start_dim) % len(shape), int(node.end_dim) % len(shape) + 1
        return ops.scaled((*shape[:start], math.prod(shape[start:end]), *shape[end:]))
    if isinstance(node, (nir.SumPool2d, nir.AvgPool2d)):
        return ops.pooling(
            shape, node.kernel_size, node.stride, node.padding, isinstance(node, nir.AvgPool2d)
        )
    if isinstance(node, (nir.Conv1d, nir.Conv2d)):
        pads = node.padding
        if isinstance(pads, (str, bytes)):
            total = node.dilation * (np.array(node.weight.shape[2:]) - 1)
            pads = [total // 2, total - total // 2] if pads in ("same", b"same") else 0
        return ops.convolution(shape, node.weight, node.bias, node.stride, pads, node.dilation)
    raise GatewrightError("the chip has no such node. See docs/papers/snn.md for what it runs.")


def _neurons(node: Any, shape: Shape, step: float, loop: Affine | None) -> list[Operator]:
    def given(name: str) -> Any:
        return _each(getattr(node, name), shape)

    def lost_share(name: str) -> Any:
        if not np.all(given(name) * (1 + _FLOAT32_ERROR) >= step):
            raise GatewrightError(
                f"its {name} of {given(name).min():g} is less than the time step of {step:g}. "
                "Give the --dt that it was trained with."
            )
        return np.minimum(step / given(name), 1)

    if loop and loop.matrix.shape[0] != math.prod(shape):
        raise GatewrightError(f"its recurrent weights are {list(loop.matrix.shape)}, not square.")
    if isinstance(node, (nir.IF, nir.I)):
        neurons, rest = Neurons(gain=step * given("r"), recurrent=loop), np.zeros(1)
    else:
        filtered = isinstance(node, (nir.CubaLIF, nir.CubaLI))
        leak, rest = lost_share("tau_mem" if filtered else "tau"), given("v_leak")
        neurons = Neurons(leak, leak * given("r"), recurrent=loop)
        if filtered:
            lost = lost_share("tau_syn")
            if not np.allclose(lost, lost[0], atol=0):
                raise GatewrightError("the neurons of a layer must share one tau_syn.")
            neurons = replace(neurons, gain=neurons.gain * lost * given("w_in"), current_leak=float(lost[0]))
    if not hasattr(node, "v_threshold"):
        return [neurons, ops.scaled(shape, 1.0, rest)]
    return [
        replace(neurons, threshold=given("v_threshold") - rest, reset=given("v_reset") - rest, strict=True)
    ]
