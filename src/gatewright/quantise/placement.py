"""Which tensors of a float graph get a quantiser, and how fine its scales may be at no cost in hardware."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import dropwhile
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from gatewright.frontend.boundary import WEIGHTED, dynamic_inputs
from gatewright.frontend.constants import fold_constants
from gatewright.frontend.executor import attributes
from gatewright.frontend.graph import Graph
from gatewright.quantise.calibration import channel_axis
from gatewright.quantise.weights import Layer

_AVERAGING = {"AveragePool", "GlobalAveragePool", "ReduceMean", "ReduceSum", "Resize", "Upsample"}
_ADDING = {"Add", "Sub", "Sum"}
_RESHAPING = {"Dropout", "Flatten", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}
_MOVING = _RESHAPING | {
    "Concat", "DepthToSpace", "Expand", "Gather", "GlobalMaxPool", "MaxPool", "Pad", "ReduceMax", "Resize",
    "Slice", "SpaceToDepth", "Split", "Tile", "Upsample",
}  # fmt: skip
_NOT_MONOTONIC = {"Abs", "Cos", "Cosh", "Gelu", "HardSwish", "Mish", "Pow", "Sin", "Swish"}
_ELEMENTWISE = _NOT_MONOTONIC | _ADDING | {
    "Atan", "BatchNormalization", "Cast", "Celu", "Clip", "Div", "Elu", "Erf", "Exp", "Greater",
    "HardSigmoid", "Identity", "LeakyRelu", "Less", "Log", "Max", "Min", "Mul", "Neg", "PRelu", "Reciprocal",
    "Relu", "Selu", "Sigmoid", "Sign", "Sinh", "Softplus", "Softsign", "Sqrt", "Tanh", "ThresholdedRelu",
    "Where",
}  # fmt: skip


class Function(NamedTuple):
    """A function of the one tensor `address`, which ends at the node `last`."""

    address: str
    last: NodeProto


@dataclass(eq=False)
class Site:
    """The place of a quantiser."""

    tensor: str
    readers: list[NodeProto]
    """The nodes that need it."""
    source: str | None = None
    """The model's input, if this is its quantiser."""
    channels: int = 1
    """Those of the layer that makes it. Each has thresholds of its own."""
    axis: int | None = None
    """The axis along which scales may differ."""
    along_channels: tuple[int, ...] = ()
    """The shape in which a value for each channel broadcasts against the tensors."""
    importance: NDArray = field(default_factory=lambda: np.ones(1))
    """For each scale, how strongly its channel is weighted by the layers that read it."""
    needs_zero: bool = True
    """Whether zero must have one code in all channels, as padding and products need."""
    addresses: Function | None = None
    """A function that is not monotonic, whose table it addresses."""
    follows: Function | None = None
    """One whose result it rounds. All channels share one table only if they share their scales."""


class Placement:
    """The `layers` with weights, by their outputs, and the `sites` of a graph, whose constants it folds.

    The tensors `factors` are quantised though they lie inside a function of one value.
    """

    def __init__(self, graph: Graph, factors: frozenset[str] = frozenset()) -> None:
        self.graph, self.factors = graph, factors
        self.shapes = {name: blank.shape for name, blank in fold_constants(graph).blanks.items()}
        self._makers = {name: node for node in graph.nodes for name in node.output}
        self.layers = {
            node.output[0]: Layer(node, graph.constants[node.input[position]], position)
            for node in graph.nodes
            if (position := self._weights_position(node)) is not None
        }
        self._entrances = {self._end_of_head(name): name for name in graph.inputs}
        self._axes = self._channel_axes()
        readers, tables = self._readers()
        self.groups = self._groups(readers, tables)
        """Sites whose tensors are added or interleaved. Unless their scales are tied, that takes DSPs."""
        self.sites = [site for group in self.groups for site in group]

    def carried(self, tensor: str, marks: dict[str, NDArray]) -> NDArray:
        """What `tensor` would hold if the quantised tensors that are moved into it held `marks`."""
        node = self._makers.get(tensor)
        if tensor in marks or node is None or not self._moves(node):
            return np.broadcast_to(marks.get(tensor, 0), self.shapes[tensor]).astype(np.float32)
        given = {name: self.carried(name, marks) for name in dynamic_inputs(self.graph, node)}
        return self.graph.run_node(node, self.graph.constants | given)[list(node.output).index(tensor)]

    def channels_first(self, tensor: str, samples: NDArray) -> NDArray:
        """A tensor's values for many samples, as [sample, channel, ...]. In doubt, channels are few."""
        shape = self.shapes[tensor]
        long_axes = [axis for axis, size in enumerate(shape) if size > 1]
        if len(long_axes) < 2:
            return samples.reshape(len(samples), -1)
        axis = self._axes.get(tensor, min(long_axes[0], long_axes[-1], key=shape.__getitem__))
        return np.moveaxis(samples, axis + 1, 1)

    def padding_before(self, layer: Layer) -> list[NodeProto]:
        """The nodes from a Pad to the layer's input, if only transposes lie between them."""
        chain, tensor = list[NodeProto](), layer.input
        while (node := self._makers.get(tensor)) and node.op_type in ("Pad", "Transpose"):
            chain, tensor = [node, *chain], node.input[0]
        return list(dropwhile(lambda node: node.op_type != "Pad", chain))

    def last_operator(self, output: str) -> NodeProto:
        """The node that gives an output its values."""
        node = self._makers[output]
        while node.op_type in _RESHAPING and node.input[0] in self._makers:
            node = self._makers[node.input[0]]
        return node

    def _weights_position(self, node: NodeProto) -> int | None:
        if node.op_type not in WEIGHTED or len(dynamic_inputs(self.graph, node)) > 1:
            return None
        positions = (1, 0) if node.op_type in ("Gemm", "MatMul") else (1,)
        for position in positions:
            weights, data = self.graph.constants.get(node.input[position]), node.input[1 - position]
            if weights is not None and weights.ndim > 1 and data in self.shapes:
                return position
        return None

    def _moves(self, node: NodeProto) -> bool:
        """Such a node only moves or picks values, so a quantiser before it holds after it too."""
        interpolates = node.op_type in _AVERAGING and attributes(node).get("mode", "nearest") != "nearest"
        only_data = node.op_type == "Concat" or dynamic_inputs(self.graph, node) == node.input[:1]
        return node.op_type in _MOVING and only_data and not interpolates

    def _origins(self, tensor: str) -> list[str]:
        node = self._makers.get(tensor)
        if node is None or not self._moves(node):
            return [tensor]
        found = (origin for name in dynamic_inputs(self.graph, node) for origin in self._origins(name))
        return list(dict.fromkeys(found))

    def _end_of_head(self, tensor: str) -> str:
        """The host runs what prepares an input element by element, so the quantiser comes after that."""
        readers, end = self.graph.readers(), tensor
        while len(readers[tensor]) == 1 and tensor not in self.graph.outputs:
            (node,) = readers[tensor]
            if node.op_type not in _ELEMENTWISE | _RESHAPING or dynamic_inputs(self.graph, node) != [tensor]:
                break
            tensor = node.output[0]
            end = end if node.op_type in _RESHAPING else tensor
        return end

    def _readers(self) -> tuple[dict[str, list[NodeProto]], dict[str, Function]]:
        """For each tensor to quantise, the nodes that need it so. And each table, by its address.

        Two branches of one tensor that meet again are a function of one value, unless a quantiser lies on
        one of them. Then they are a sum or product, which needs further quantisers: so this repeats.
        """
        readers: dict[str, list[NodeProto]] = {
            tensor: [] for tensor in (*self._entrances, *sorted(self.factors))
        }
        while True:
            needy, functions = self._walk(set(readers))
            found: dict[str, list[NodeProto]] = {tensor: [] for tensor in readers}
            for node in needy:
                for name in dynamic_inputs(self.graph, node):
                    for origin in self._origins(name):
                        found.setdefault(origin, []).append(node)
            is_settled, readers = found.keys() == readers.keys(), found
            if is_settled:
                break
        in_hardware = {node.output[0] for node in self.graph.ancestors(*readers)}
        on_host = {node.output[0] for node in self.graph.ancestors(*self._entrances)}
        tables = {
            origin: function
            for result, function in functions.items()
            if result in in_hardware - on_host
            for origin in self._origins(function.address)
        }
        return readers, tables

    def _walk(self, quantised: set[str]) -> tuple[list[NodeProto], dict[str, Function]]:
        """The nodes that need quantised inputs, and the functions that are not monotonic, by result."""
        # For each tensor, those that alone decide it element by element, ending with itself.
        lineages = {name: [name] for name in self.graph.inputs}
        functions: dict[str, Function] = {}
        # What follows an operator with no hardware runs on the host, and stays float.
        in_tail: set[str] = set()
        needy = []
        for node in self.graph.nodes:
            given = dynamic_inputs(self.graph, node)
            first, *others = (lineages[name] for name in given)
            shared = [name for name in first if all(name in other for other in others)]
            is_function, moves = node.op_type in _ELEMENTWISE and bool(shared), self._moves(node)
            is_sum = node.op_type in _ADDING | _AVERAGING | {"Mul"} and not (is_function or moves)
            if node.op_type in WEIGHTED:
                needy.append(node)
            elif not (is_function or is_sum or moves) or in_tail.intersection(given):
                in_tail.update(node.output)
            elif is_sum or (moves and not is_function and self._moves_a_table(node, lineages, functions)):
                needy.append(node)
            elif is_function and (others or node.op_type in _NOT_MONOTONIC):
                # One table takes in those on the way here.
                passed = {name for lineage in (first, *others) for name in lineage[1:]}
                addresses = [functions.pop(name).address for name in passed & functions.keys()]
                address = next(name for name in shared if name in (*addresses, shared[-1]))
                functions[node.output[0]] = Function(address, node)
            if node.output[0] in self.factors:
                # A gate is monotonic as a whole, however it is spelled.
                for name in (*shared, node.output[0]):
                    functions.pop(name, None)
            for name in node.output:
                lineages[name] = [*shared, name] if is_function and name not in quantised else [name]
        return needy, functions

    def _moves_a_table(
        self, node: NodeProto, lineages: dict[str, list[str]], functions: dict[str, Function]
    ) -> bool:
        """Whether it takes the result of a function that is not monotonic on the way to a layer."""
        given = (name for each in dynamic_inputs(self.graph, node) for name in lineages[each])
        if functions.keys().isdisjoint(given):
            return False
        return any(later.op_type in WEIGHTED for later in self.graph.descendants(node.output[0]))

    def _groups(self, readers: dict[str, list[NodeProto]], tables: dict[str, Function]) -> list[list[Site]]:
        shared: nx.Graph[str] = nx.empty_graph([*readers, *tables])
        for node in {node.output[0]: node for nodes in readers.values() for node in nodes}.values():
            origins = [origin for name in dynamic_inputs(self.graph, node) for origin in self._origins(name)]
            marks = {origin: np.array(number + 1) for number, origin in enumerate(origins)}
            if node.op_type in _ADDING or (node.op_type != "Mul" and not self._takes(node, marks)):
                nx.add_path(shared, origins)
        order, axes = list(self.shapes), self._axes
        groups = []
        for tensors in nx.connected_components(shared):
            group = [self._site(name, readers, tables) for name in sorted(tensors, key=order.index)]
            for site in group:
                if site.tensor in axes and not (site.source or site.follows):
                    site.channels = self.shapes[site.tensor][axes[site.tensor]]
            if not any(site.addresses or site.follows for site in group):
                first = group[0].tensor
                # The host streams an input in whichever order suits the first layer.
                last = [len(self.shapes[first]) - 1] if group[0].source else []
                candidates = [axes[first], *last] if first in axes else last
                for axis in [each for each in candidates if self._allows_scales(group, each)][:1]:
                    for site in group:
                        self._give_channels(site, axis)
            groups.append(group)
        return groups

    def _site(self, tensor: str, readers: dict[str, list[NodeProto]], tables: dict[str, Function]) -> Site:
        nodes = [*readers.get(tensor, []), *([tables[tensor].last] if tensor in tables else [])]
        nodes = [node for node in nodes if not self._moves(node)] or nodes
        site = Site(tensor, nodes, self._entrances.get(tensor), needs_zero=any(map(self._needs_zero, nodes)))
        site.addresses, results = tables.get(tensor), {each.last.output[0]: each for each in tables.values()}
        while tensor not in results and (node := self._makers.get(tensor)) and node.op_type in _ELEMENTWISE:
            tensor, *others = dynamic_inputs(self.graph, node)
            if others or tensor in readers:
                return site
        site.follows = results.get(tensor)
        return site

    def _channel_axes(self) -> dict[str, int]:
        """The axis that runs fastest in each tensor's stream, where one plainly does."""
        axes = {name: channel_axis(source.shape[1:]) for name, source in self.graph.inputs.items()}
        for node in self.graph.nodes:
            result, given = node.output[0], dynamic_inputs(self.graph, node)
            shape = self.shapes[result]
            source = max(given, key=lambda name: np.prod(self.shapes[name]))
            long_axes = [axis for axis, size in enumerate(shape) if size > 1]
            if result in self.layers:
                axes[result] = self.layers[result].output_axis % len(shape)
            elif len(long_axes) == 1 and node.op_type not in _RESHAPING:
                axes[result] = long_axes[0]
            elif node.op_type == "Transpose" and source in axes:
                axes[result] = attributes(node).get("perm", range(len(shape))[::-1]).index(axes[source])
            elif source in axes and len(shape) == len(self.shapes[source]) and node.op_type != "Reshape":
                axes |= dict.fromkeys(node.output, axes[source])
        return axes

    def _allows_scales(self, group: list[Site], axis: int) -> bool:
        shapes = [self.shapes[site.tensor] for site in group]
        if len({(len(shape), shape[axis : axis + 1]) for shape in shapes}) > 1:
            return False
        marks = {site.tensor: self._channel_numbers(site.tensor, axis) for site in group}
        return all(self._takes(node, marks) for site in group for node in site.readers)

    def _channel_numbers(self, tensor: str, axis: int) -> NDArray:
        """Counted from one, as padding and other sites' values are zero."""
        shape = self.shapes[tensor]
        return np.arange(1, shape[axis] + 1).reshape([-1] + [1] * (len(shape) - axis - 1))

    def _takes(self, node: NodeProto, marks: dict[str, NDArray]) -> bool:
        """Whether `node` needs no wider weights if values of different marks have different scales."""
        given = dynamic_inputs(self.graph, node)
        if node.op_type in _ADDING:
            first, *others = (self.carried(name, marks) for name in given)
            return all((other == first).all() for other in others)
        if node.op_type == "Mul" or self._moves(node):
            return True
        layer, seen = self.layers.get(node.output[0]), self.carried(given[0], marks)
        if layer is None and self.shapes[node.output[0]][1:2] != seen.shape[1:2]:
            return len(np.unique(seen[seen > 0])) < 2
        rows = by_channel(seen, layer.input_axis if layer else 1)
        return bool(((rows == 0) | (rows == rows.max(axis=1, keepdims=True))).all())

    def _needs_zero(self, node: NodeProto) -> bool:
        layer = self.layers.get(node.output[0])
        if layer is None:
            return node.op_type not in _ADDING
        origins = self._origins(layer.input)
        return layer.is_padded or not self.carried(layer.input, dict.fromkeys(origins, np.ones(()))).all()

    def _give_channels(self, site: Site, axis: int) -> None:
        numbers = self._channel_numbers(site.tensor, axis)
        squares = np.zeros(numbers.size)
        for node in site.readers:
            if layer := self.layers.get(node.output[0]):
                seen = self.carried(layer.input, {site.tensor: numbers})
                channels = by_channel(seen, layer.input_axis).max(axis=1).astype(int)
                own = np.bincount(channels, layer.input_power(), numbers.size + 1)[1:]
                squares += own / (own.mean() or 1)
        site.axis, site.along_channels = axis, numbers.shape
        site.importance = np.sqrt(squares) if squares.any() else np.ones(numbers.size)


def by_channel(values: NDArray, axis: int | None) -> NDArray:
    """[channel, position]. With no axis, there is one channel."""
    return (
        values.reshape(1, -1)
        if axis is None
        else np.moveaxis(values, axis, 0).reshape(values.shape[axis], -1)
    )
