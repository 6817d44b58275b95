"""An activation x * gate(x), such as SiLU or hard-swish, as the product of two quantised tensors.

One table for all channels is the cheapest hardware, but it needs one scale for all and doubles with each bit.
Both factors are monotonic, so they take any width and a scale for each channel, for one multiplier more.
"""

from __future__ import annotations

import copy
import math
from dataclasses import replace

import numpy as np
from onnx import NodeProto, helper

from gatewright.frontend.executor import attributes
from gatewright.frontend.graph import Graph
from gatewright.quantise.placement import Function, Placement

_GATED = ("Gelu", "HardSwish", "Mish", "Mul", "Swish")
_FLOORS = (-3, -4, -6, -8, -12, -16)
_NEGLIGIBLE = 1e-3


def is_gated(function: Function) -> bool:
    return function.last.op_type in _GATED


def factored(placement: Placement, functions: list[Function]) -> Placement:
    """The same model, with quantisers on both factors of these functions."""
    source = placement.graph
    graph = replace(source, nodes=[], constants=dict(source.constants), _sessions={})
    by_result, factors = {each.last.output[0]: each for each in functions}, set(placement.factors)
    for original in source.nodes:
        node = copy.deepcopy(original)
        if function := by_result.get(node.output[0]):
            speller = _Speller(graph, node)
            operands = node.input if node.op_type == "Mul" else [node.input[0], _gate(speller, node)]
            # Where the gate is shut, the other factor needs no range.
            floor = _floor(placement, function)
            operands = [speller.add("Max", x, floor) if x == function.address else x for x in operands]
            node = helper.make_node("Mul", operands, node.output, node.name)
            factors.update(operands)
        graph.nodes.append(node)
    return Placement(graph, frozenset(factors))


class _Speller:
    """Adds nodes to a graph, named after the one that they help to spell out."""

    def __init__(self, graph: Graph, owner: NodeProto) -> None:
        self._graph, self._stem = graph, owner.output[0]

    def add(self, operator: str, *operands: str | float, **options: float) -> str:
        result = f"{self._stem}/{operator}_{len(self._graph.nodes)}"
        names = [each if isinstance(each, str) else f"{result}/constant" for each in operands]
        for name, operand in zip(names, operands, strict=True):
            if not isinstance(operand, str):
                self._graph.constants[name] = np.array(operand, np.float32)
        self._graph.nodes.append(helper.make_node(operator, names, [result], result, **options))  # type: ignore[arg-type]
        return result


def _gate(speller: _Speller, node: NodeProto) -> str:
    x, options = node.input[0], attributes(node)
    if node.op_type == "HardSwish":
        return speller.add("HardSigmoid", x, alpha=1 / 6, beta=0.5)
    if node.op_type == "Swish":
        return speller.add("Sigmoid", speller.add("Mul", x, options.get("alpha", 1.0)))
    if node.op_type == "Mish":
        return speller.add("Tanh", speller.add("Softplus", x))
    # GELU's approximation by tanh is within 0.001 of this, and the loss is measured against the original.
    return speller.add(
        "Mul", speller.add("Add", speller.add("Erf", speller.add("Div", x, math.sqrt(2))), 1.0), 0.5
    )


def _floor(placement: Placement, function: Function) -> float:
    """An input at which the function has fallen to zero."""
    graph, result = placement.graph, function.last.output[0]
    after = graph.descendants(function.address)
    nodes = [node for node in graph.ancestors(result) if node in after]

    def size_at(x: float) -> float:
        given = np.full(placement.shapes[function.address], x, np.float32)
        return float(np.abs(graph.run(nodes, {function.address: given})[result]).max())

    shut = (x for x in _FLOORS if size_at(x) < _NEGLIGIBLE and size_at(2 * x) < _NEGLIGIBLE)
    return next(shut, float(np.finfo(np.float32).min))
