"""A matrix of constant weights as a pipelined graph of adders, with zeros dropped and subexpressions shared.

alkaid finds the graph. Every node here is unsigned: a subtraction adds the complement, and the constants that
this leaves are taken out once, at the outputs. An adder then costs a LUT only where its operands overlap.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gatewright.dataflow.fabric import Cost, Fabric, cost
from gatewright.frontend.network import Ints, bits_for

_PIECE_BITS = 16
"""alkaid takes float32, so longer weights go in as several pieces."""


class Operand(NamedTuple):
    node: int
    shift: int = 0
    inverted: bool = False


@dataclass
class Node:
    """`coefficients . x + constant`, which is never negative. An input has no operands."""

    first_input: int
    coefficients: Ints
    constant: int
    bits: int
    depth: int = 0
    operands: tuple[Operand, ...] = ()


class Term(NamedTuple):
    """`sign * 2**shift` times a node, less its constant."""

    node: int
    shift: int
    sign: int


class ConstantMatrix:
    def __init__(
        self, weights: Ints, high: Ints, bias: Ints, x_bits: int, sum_bits: int, fabric: Fabric
    ) -> None:
        """`weights` is [group, output, term], `high` [group, term] and `bias` [group, output]."""
        self.x_bits, self.sum_bits, self.fabric = x_bits, sum_bits, fabric
        self.inputs = high.size
        self.nodes: list[Node] = []
        self.outputs: list[tuple[Operand | None, int]] = []
        """Each is an operand plus a constant."""
        for group, (matrix, highs, biases) in enumerate(zip(weights, high, bias, strict=True)):
            self._high = highs
            for term, row, own_bias in zip(
                self._solve(matrix, group * len(highs)), matrix, biases, strict=True
            ):
                self.outputs.append(self._output(term, row, int(own_bias)))
        deepest = max(
            (self.nodes[o.node].depth + bool(constant) for o, constant in self.outputs if o), default=0
        )
        self.latency = -(-deepest // fabric.adders_per_cycle)
        self._levels_per_cycle = -(-deepest // max(1, self.latency)) or 1
        # The last cycle in which each node is read; nodes that nothing reads are left out.
        self._last_read = {operand.node: max(self.latency - 1, 0) for operand, _ in self.outputs if operand}
        for number in reversed(range(len(self.nodes))):
            for operand in self.nodes[number].operands if number in self._last_read else ():
                self._last_read[operand.node] = max(self._last_read.get(operand.node, 0), self._stage(number))

    def _solve(self, matrix: Ints, first_input: int) -> list[Term | None]:
        inputs = [self._add(Node(first_input + i, row, 0, bits_for(self._high[i])))
                  for i, row in enumerate(np.eye(matrix.shape[1], dtype=np.int64))]  # fmt: skip
        shifts = range(0, bits_for(np.abs(matrix).max()), _PIECE_BITS)
        pieces = np.hstack(
            [np.sign(matrix) * (np.abs(matrix) >> shift & 2**_PIECE_BITS - 1) for shift in shifts]
        )
        terms: list[Term | None] = [
            Term(node, shift, 1) if self._high[i] else None
            for shift in shifts
            for i, node in enumerate(inputs)
        ]
        if pieces.shape == (1, 1) and pieces.item() == 1:
            return terms
        from alkaid.cmvm import cmvm_solve

        ranges = [(0.0, float(max(high, 1)), 1.0) for _ in shifts for high in self._high]
        kernel = np.ascontiguousarray(pieces.T, np.float32)
        for stage in cmvm_solve(kernel, qintervals=ranges, decompose_dc=-1, search_all_decompose_dc=False):
            made: list[Term | None] = []
            for op in stage.ops:
                if op.opcode == -1:
                    made.append(_scaled(terms[op.data[0]], stage.inp_shifts[op.data[0]], False))
                else:
                    made.append(
                        self._sum(made[op.addr[0]], _scaled(made[op.addr[1]], op.data[0], op.opcode == 1))
                    )
            ends = zip(stage.out_idxs, stage.out_shifts, stage.out_negs, strict=True)
            terms = [
                _scaled(made[index], shift, negated) if index >= 0 else None for index, shift, negated in ends
            ]
        return terms

    def _add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _sum(self, first: Term | None, second: Term | None) -> Term | None:
        if first is None or second is None:
            return first or second
        low, high = sorted((first, second), key=lambda term: term.shift)
        shift = high.shift - low.shift
        # Outside the overlap a complement needs inverters, so it goes to the operand with fewer such bits.
        above = self.nodes[high.node].bits + shift - self.nodes[low.node].bits
        invert_low = low.sign != high.sign and shift + max(0, -above) < max(0, above)
        operands = (
            Operand(low.node, 0, invert_low),
            Operand(high.node, shift, low.sign != high.sign and not invert_low),
        )
        (a, a_constant), (b, b_constant) = map(self._linear_form, operands)
        coefficients, constant = a + b, a_constant + b_constant
        bits = bits_for(int(np.maximum(coefficients, 0) @ self._high) + constant)
        depth = 1 + max(self.nodes[operand.node].depth for operand in operands)
        node = self._add(Node(0, coefficients, constant, bits, depth, operands))
        return Term(node, low.shift, high.sign if invert_low else low.sign)

    def _linear_form(self, operand: Operand) -> tuple[Ints, int]:
        node = self.nodes[operand.node]
        coefficients = -node.coefficients if operand.inverted else node.coefficients
        constant = 2**node.bits - 1 - node.constant if operand.inverted else node.constant
        if operand.shift < 0:
            return coefficients >> -operand.shift, constant >> -operand.shift
        return coefficients << operand.shift, constant << operand.shift

    def _output(self, term: Term | None, row: Ints, bias: int) -> tuple[Operand | None, int]:
        operand = term and Operand(term.node, term.shift, term.sign < 0)
        coefficients, constant = self._linear_form(operand) if operand else (row * 0, 0)
        if ((coefficients != row) & (self._high > 0)).any():
            raise RuntimeError("alkaid's adder graph does not compute the layer's weights")
        return operand, (bias - constant) % 2**self.sum_bits

    def _stage(self, node: int) -> int:
        return max(0, self.nodes[node].depth - 1) // self._levels_per_cycle

    def cost(self) -> Cost:
        counts = Counter[str]()
        for number, last_read in self._last_read.items():
            node = self.nodes[number]
            held = last_read - self._stage(number)
            counts["ff"] += node.bits * held
            if node.operands:
                low, high = node.operands
                spans = [
                    min(self.nodes[low.node].bits, node.bits),
                    min(self.nodes[high.node].bits + high.shift, node.bits),
                ]
                overlap = max(0, min(spans) - high.shift)
                counts["overlap"] += overlap
                counts["passing"] += (node.bits - high.shift - overlap) * bool(overlap)
                counts["inverted"] += low.inverted * (spans[0] - overlap) + high.inverted * (
                    spans[1] - high.shift - overlap
                )
        for operand, constant in self.outputs:
            if operand:
                counts["inverted"] += self.sum_bits / 2 if constant else operand.inverted * self.sum_bits
                counts["passing"] += self.sum_bits * bool(constant)
                counts["ff"] += self.sum_bits * bool(self.latency)
        fabric = self.fabric
        luts = counts["overlap"] * fabric.adder + counts["passing"] * fabric.carry_only + counts["inverted"]
        return cost(luts, counts["ff"])

    def text(self, name: str) -> str:
        """A module from `x_i` to `sum_o`, `latency` cycles later."""
        declared, logic, clocked = [], [], []
        for number, last_read in sorted(self._last_read.items()):
            node, stage = self.nodes[number], self._stage(number)
            copies = [f"n{number}_{at}" for at in range(stage, last_read + 1)]
            declared.append(f"logic [{node.bits - 1}:0] {', '.join(copies)};")
            logic.append(f"assign {copies[0]} = {self._expression(node, stage)};")
            clocked += [f"{later} <= {earlier};" for earlier, later in zip(copies, copies[1:], strict=False)]
        for number, (operand, constant) in enumerate(self.outputs):
            value = f"{self.sum_bits}'d{constant}"
            if operand:
                moved = f"sum_t'({self._read(operand, max(self.latency - 1, 0))}) {'<<' if operand.shift >= 0 else '>>'} {abs(operand.shift)}"
                value = (
                    f"{self.sum_bits}'(add({moved}, sum_t'({value})))"
                    if constant
                    else f"{self.sum_bits}'({moved})"
                )
            if self.latency:
                clocked.append(f"sum_o[{number}] <= {value};")
            else:
                logic.append(f"assign sum_o[{number}] = {value};")
        body = [
            *declared,
            *logic,
            "always_ff @(posedge clk) begin",
            *(f"  {line}" for line in clocked),
            "end",
        ]
        return (
            f"// A layer's sums as shifts and additions, {self.latency} cycles long. Node n in cycle c is n<n>_<c>.\n"
            + ("(* keep_hierarchy *)\n" if self.latency else "")
            + f"module {name}\n  import gw_dataflow_pkg::*;\n(\n    input  logic clk,\n"
            + f"    input  logic [{self.inputs - 1}:0][{self.x_bits - 1}:0] x_i,\n"
            + f"    output logic [{len(self.outputs) - 1}:0][{self.sum_bits - 1}:0] sum_o\n);\n"
            + "".join(f"  {line}\n" for line in body)
            + "endmodule\n"
        )

    def _read(self, operand: Operand, stage: int, part: str = "") -> str:
        name = f"n{operand.node}_{stage}{part}"
        return f"{{~{name}}}" if operand.inverted else name

    def _expression(self, node: Node, stage: int) -> str:
        if not node.operands:
            return f"x_i[{node.first_input}][{node.bits - 1}:0]"
        low, high = node.operands
        low_bits, upper = self.nodes[low.node].bits, self._read(high, stage)
        if high.shift >= low_bits:
            return f"{node.bits}'({{{upper}, {high.shift}'({self._read(low, stage)})}})"
        pair = [self._read(low, stage, f"[{low_bits - 1}:{high.shift}]"), upper]
        # The carry chain reads its first operand directly, so that one is never the complement.
        first, second = pair[::-1] if low.inverted else pair
        below = f", {self._read(low, stage, f'[{high.shift - 1}:0]')}" if high.shift else ""
        return f"{node.bits}'({{add(sum_t'({first}), sum_t'({second})){below}}})"


def _scaled(term: Term | None, shift: int, negated: bool) -> Term | None:
    return term and Term(term.node, term.shift + shift, -term.sign if negated else term.sign)
