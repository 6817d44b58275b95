"""A matrix of constant weights as a graph of adders, with zeros dropped and subexpressions shared.

alkaid finds the graph. Here every node is made unsigned: a subtraction adds the complement, which leaves a
known constant in the result. An adder then costs a LUT only where its operands overlap.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gatewright.frontend.network import Ints, bits_for

_PIECE_BITS = 16
"""alkaid takes float32, so longer weights go in as several pieces."""
_ALKAID_INPUT, _ALKAID_SUBTRACT = -1, 1
_INVERTERS_FOR_POLARITY = 3
"""How many more inverters a node may take to have the sign that spares its readers a subtraction."""


class Operand(NamedTuple):
    node: int
    shift: int = 0
    inverted: bool = False


@dataclass
class Node:
    """`coefficients . x + constant`, which is never negative. An input has no operands."""

    coefficients: Ints
    constant: int
    bits: int
    depth: int = 0
    operands: tuple[Operand, ...] = ()
    input: int = 0
    overlap: int = 0
    """The bits in which both operands lie."""
    inverters: int = 0
    """The complemented bits outside the overlap."""


class _Term(NamedTuple):
    """`sign * 2**shift` times a sum or a node."""

    source: int
    shift: int = 0
    sign: int = 1

    def scaled(self, shift: int, sign: int) -> _Term:
        return _Term(self.source, self.shift + shift, self.sign * sign)


def digits(weights: Ints) -> int:
    """The non-zero digits of the weights in canonical signed-digit form: the adders before any are shared."""
    magnitudes = np.abs(weights)
    return int(np.bitwise_count((magnitudes + (magnitudes >> 1)) ^ (magnitudes >> 1)).sum())


class AdderGraph:
    def __init__(self, weights: Ints, high: Ints) -> None:
        """`weights` is [group, output, term], and `high` [group, term] bounds the inputs."""
        self.inputs = high.size
        self.nodes: list[Node] = []
        self.outputs: list[Operand | None] = []
        excess = []
        for group, (matrix, self._high) in enumerate(zip(weights, high, strict=True)):
            for operand, row in zip(self._group(matrix, group * high.shape[1]), matrix, strict=True):
                coefficients, constant = self._linear_form(operand) if operand else (np.zeros_like(row), 0)
                if ((coefficients != row) & (self._high > 0)).any():
                    raise RuntimeError("alkaid's adder graph does not compute the layer's weights")
                self.outputs.append(operand)
                excess.append(constant)
        self.excess: Ints = np.array(excess)
        """What each output holds beyond its weighted sum."""

    def _group(self, matrix: Ints, first_input: int) -> list[Operand | None]:
        count = len(self._high)
        sums, outputs = _shared_sums(matrix, self._high)
        # Each sum gets the sign that most of its readers want, since a subtraction costs inverters.
        votes = Counter[int]()
        for term in filter(None, outputs):
            votes[term.source] += term.sign
        for number in reversed(range(len(sums))):
            if count + number not in votes:
                continue
            for term in sums[number]:
                votes[term.source] += term.sign * (-1 if votes[count + number] < 0 else 1)

        made: dict[int, _Term] = {}

        def resolved(term: _Term) -> _Term:
            return made[term.source].scaled(term.shift, term.sign)

        for source in sorted(votes):
            if source < count:
                row, bits = (np.arange(count) == source).astype(np.int64), bits_for(self._high[source])
                made[source] = _Term(len(self.nodes))
                self.nodes.append(Node(row, 0, bits, input=first_input + source))
            else:
                first, second = map(resolved, sums[source - count])
                made[source] = self._sum(first, second, -1 if votes[source] < 0 else 1)
        ends = (term and resolved(term) for term in outputs)
        return [term and Operand(term.source, term.shift, term.sign < 0) for term in ends]

    def _sum(self, first: _Term, second: _Term, wanted_sign: int) -> _Term:
        low, high = sorted((first, second), key=lambda term: term.shift)
        shift = high.shift - low.shift
        low_bits, high_bits = self.nodes[low.source].bits, self.nodes[high.source].bits
        overlap = max(0, min(low_bits - shift, high_bits))
        sign, inverters = low.sign, 0
        if low.sign != high.sign:
            choices = {low.sign: high_bits - overlap, high.sign: low_bits - overlap}
            cheap_enough = choices[wanted_sign] <= choices[-wanted_sign] + _INVERTERS_FOR_POLARITY
            sign = wanted_sign if cheap_enough else -wanted_sign
            inverters = choices[sign]
        operands = (Operand(low.source, 0, low.sign != sign), Operand(high.source, shift, high.sign != sign))
        (a, a_constant), (b, b_constant) = map(self._linear_form, operands)
        coefficients, constant = a + b, a_constant + b_constant
        bits = bits_for(int(np.maximum(coefficients, 0) @ self._high) + constant)
        depth = 1 + max(self.nodes[operand.node].depth for operand in operands)
        overlap = min(overlap, max(0, bits - shift))
        self.nodes.append(Node(coefficients, constant, bits, depth, operands, 0, overlap, inverters))
        return _Term(len(self.nodes) - 1, low.shift, sign)

    def _linear_form(self, operand: Operand) -> tuple[Ints, int]:
        node = self.nodes[operand.node]
        coefficients = -node.coefficients if operand.inverted else node.coefficients
        constant = 2**node.bits - 1 - node.constant if operand.inverted else node.constant
        if operand.shift < 0:
            return coefficients >> -operand.shift, constant >> -operand.shift
        return coefficients << operand.shift, constant << operand.shift


def _shared_sums(matrix: Ints, high: Ints) -> tuple[list[tuple[_Term, _Term]], list[_Term | None]]:
    """Sums of two terms, numbered on from the inputs, and each output as a term. None is zero."""
    shifts = range(0, bits_for(np.abs(matrix).max()), _PIECE_BITS)
    pieces = np.hstack([np.sign(matrix) * (np.abs(matrix) >> s & 2**_PIECE_BITS - 1) for s in shifts])
    terms = [_Term(source, shift) if top else None for shift in shifts for source, top in enumerate(high)]
    sums: list[tuple[_Term, _Term]] = []
    if pieces.shape == (1, 1) and pieces.item() == 1:
        return sums, terms
    from alkaid.cmvm import cmvm_solve

    def scaled(term: _Term | None, shift: int, negated: bool) -> _Term | None:
        return term and term.scaled(shift, -1 if negated else 1)

    ranges = [(0.0, float(max(top, 1)), 1.0) for _ in shifts for top in high]
    kernel = np.ascontiguousarray(pieces.T, np.float32)
    for stage in cmvm_solve(kernel, qintervals=ranges, decompose_dc=-1, search_all_decompose_dc=False):
        made: list[_Term | None] = []
        for op in stage.ops:
            if op.opcode == _ALKAID_INPUT:
                made.append(scaled(terms[op.data[0]], stage.inp_shifts[op.data[0]], False))
                continue
            first, second = (
                made[op.addr[0]],
                scaled(made[op.addr[1]], op.data[0], op.opcode == _ALKAID_SUBTRACT),
            )
            made.append(_Term(len(high) + len(sums)) if first and second else first or second)
            if first and second:
                sums.append((first, second))
        ends = zip(stage.out_idxs, stage.out_shifts, stage.out_negs, strict=True)
        terms = [
            scaled(made[index], shift, negated) if index >= 0 else None for index, shift, negated in ends
        ]
    return sums, terms
