"""An adder graph as a pipelined module, with its widest adders in DSPs if any are to spare."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise

from gatewright.dataflow.kernels.adder_graph import AdderGraph, Node, Operand
from gatewright.frontend.network import Ints
from gatewright.hdl.module import Module, joined
from gatewright.targets.fabric import Cost, Fabric

_DSP_HALF_BITS = 24
_DSP_ADDER_LEVELS = 3
"""An addition in a DSP takes about as long as this many on carry chains."""
_MOST_LEVELS_PER_CYCLE = 5
"""These adders are wider than a dot product's, and follow a window's padding."""
_NARROWEST_IN_DSP = 5


def dsp_candidates(graph: AdderGraph) -> list[int]:
    """The adders that a DSP can take over, those that save most LUTs for their bits first."""
    plain = {
        number: node
        for number, node in enumerate(graph.nodes)
        if node.overlap >= _NARROWEST_IN_DSP
        and _carry_bits(node) <= _DSP_HALF_BITS
        and not any(operand.inverted for operand in node.operands)
    }
    return sorted(plain, key=lambda n: -plain[n].overlap * (_DSP_HALF_BITS // _carry_bits(plain[n])))


def _carry_bits(node: Node) -> int:
    """The length of an adder's carry chain. Bits below the shifted operand only pass by."""
    _, high = node.operands
    return node.bits - high.shift


class ConstantMatrix:
    def __init__(self, graph: AdderGraph, constants: Ints, sum_bits: int, dsps: int, fabric: Fabric) -> None:
        """`constants` are added to the graph's outputs, modulo `sum_bits`. At most `dsps` DSPs are used."""
        self.graph, self.nodes, self.sum_bits, self.fabric = graph, graph.nodes, sum_bits, fabric
        self.constants = [int(constant) % 2**sum_bits for constant in constants]
        self._halves = self._pack(dsps)
        self._in_dsps = {number for halves in self._halves.values() for half in halves for number in half}

        # An output's constant takes one more adder.
        ends = zip(graph.outputs, self.constants, strict=True)
        depths = [self.nodes[end.node].depth + (1 if constant else 0) for end, constant in ends if end]
        deepest = max(depths, default=0)
        self._stages, used = [0], 0
        for depth in range(1, deepest + 1):
            stage, levels = self._stages[-1], _DSP_ADDER_LEVELS if depth in self._halves else 1
            if used > 0 and used + levels > min(fabric.adders_per_cycle, _MOST_LEVELS_PER_CYCLE):
                stage, used = stage + 1, 0
            self._stages.append(stage)
            used += levels
        self.latency = self._stages[-1] + 1 if deepest else 0
        self._last_read = {operand.node: self._stages[-1] for operand in graph.outputs if operand}
        for node in self.nodes:
            for operand in node.operands:
                self._last_read[operand.node] = max(self._last_read.get(operand.node, 0), self._stage(node))

    def _pack(self, dsps: int) -> dict[int, list[list[int]]]:
        """By depth, the adders in each half of a DSP. Adders of one depth cannot feed each other."""
        halves: dict[int, list[list[int]]] = defaultdict(list)
        rooms: dict[tuple[int, int], list[list[int]]] = defaultdict(list)
        for number in dsp_candidates(self.graph) if dsps else ():
            depth, bits = self.nodes[number].depth, _carry_bits(self.nodes[number])
            room = next((room for room in range(bits, _DSP_HALF_BITS + 1) if rooms[depth, room]), 0)
            if not room and dsps:
                dsps, room = dsps - 1, _DSP_HALF_BITS
                halves[depth] += [[], []]
                rooms[depth, room] += halves[depth][-2:]
            if room:
                half = rooms[depth, room].pop()
                half.append(number)
                rooms[depth, room - bits].append(half)
        return dict(halves)

    def _stage(self, node: Node) -> int:
        return self._stages[node.depth]

    def cost(self) -> Cost:
        overlap = passing = inverters = flip_flops = 0.0
        for number, node in enumerate(self.nodes):
            held = self._last_read[number] - self._stage(node)
            flip_flops += node.bits * held
            inverters += node.inverters
            if node.overlap and number not in self._in_dsps:
                overlap += node.overlap
                passing += _carry_bits(node) - node.overlap
                if not self.fabric.lut_before_carry:
                    if any(operand.inverted for operand in node.operands):
                        inverters += node.overlap
                    passing += 1
        for operand, constant in zip(self.graph.outputs, self.constants, strict=True):
            if operand:
                bits = self.nodes[operand.node].bits
                if constant:
                    inverters += bits / 2
                    passing += self.sum_bits
                elif operand.inverted:
                    inverters += bits
                if self.latency:
                    flip_flops += bits
        luts = overlap * self.fabric.luts.adder + passing * self.fabric.luts.carry + inverters
        return Cost(luts, flip_flops, sum(map(len, self._halves.values())) // 2)

    def module(self, name: str, x_bits: int) -> Module:
        """A module from `x_i` to `sum_o`, `latency` cycles later."""
        summary = f"A layer's sums by shifts and adds, in {self.latency} cycles. n7_1 is node 7 in cycle 1."
        ports = [
            "input  logic clk",
            f"input  logic [{self.graph.inputs - 1}:0][{x_bits - 1}:0] x_i",
            f"output logic [{len(self.constants) - 1}:0][{self.sum_bits - 1}:0] sum_o",
        ]
        module = Module(name, summary, ports=ports, keep_hierarchy=self.latency > 0)
        module.lines.append("import gw_dataflow_pkg::*;")
        clocked = []
        for number, node in enumerate(self.nodes):
            copies = [f"n{number}_{stage}" for stage in range(self._stage(node), self._last_read[number] + 1)]
            module.lines.append(f"logic [{node.bits - 1}:0] {', '.join(copies)};")
            clocked += [f"{later} <= {earlier};" for earlier, later in pairwise(copies)]
        in_dsps = self._add_dsps(module)
        for number, node in enumerate(self.nodes):
            value = self._expression(node, in_dsps.get(number))
            module.lines.append(f"assign n{number}_{self._stage(node)} = {value};")
        for number, (operand, constant) in enumerate(zip(self.graph.outputs, self.constants, strict=True)):
            value = self._output(operand, constant)
            if self.latency:
                clocked.append(f"sum_o[{number}] <= {value};")
            else:
                module.lines.append(f"assign sum_o[{number}] = {value};")
        module.lines += ["always_ff @(posedge clk) begin", *(f"  {line}" for line in clocked), "end"]
        return module

    def _add_dsps(self, module: Module) -> dict[int, str]:
        """Returns the signal that holds the result of each adder in a DSP."""
        halves, results = [half for at_depth in self._halves.values() for half in at_depth], {}
        for dsp in range(len(halves) // 2):
            total, start = module.signal(f"d{dsp}", 2 * _DSP_HALF_BITS), 0
            a, b = list[str](), list[str]()
            for half in halves[2 * dsp : 2 * dsp + 2]:
                end = start + _DSP_HALF_BITS
                for number in half:
                    bits = _carry_bits(self.nodes[number])
                    results[number] = f"{total}[{start}+:{bits}]"
                    start += bits
                    for side, addend in zip((a, b), self._addends(self.nodes[number]), strict=True):
                        side.append(f"{bits}'({addend})")
                if start < end:
                    a.append(f"{end - start}'d0")
                    b.append(f"{end - start}'d0")
                start = end
            module.instance("gw_dsp_add", {}, {"a_i": joined(a), "b_i": joined(b), "sum_o": total})
        return results

    def _read(self, operand: Operand, stage: int, part: str = "") -> str:
        name = f"n{operand.node}_{stage}{part}"
        return f"{{~{name}}}" if operand.inverted else name

    def _addends(self, node: Node) -> list[str]:
        """The operands from the higher one's first bit up. A carry chain's first is never the complement."""
        (low, high), stage = node.operands, self._stage(node)
        pair = [
            self._read(low, stage, f"[{self.nodes[low.node].bits - 1}:{high.shift}]"),
            self._read(high, stage),
        ]
        return pair[::-1] if low.inverted else pair

    def _expression(self, node: Node, from_dsp: str | None) -> str:
        if not node.operands:
            return f"x_i[{node.input}][{node.bits - 1}:0]"
        (low, high), stage = node.operands, self._stage(node)
        if high.shift >= self.nodes[low.node].bits:
            return f"{node.bits}'({{{self._read(high, stage)}, {high.shift}'({self._read(low, stage)})}})"
        upper = from_dsp or "add(sum_t'({}), sum_t'({}))".format(*self._addends(node))
        below = f", {self._read(low, stage, f'[{high.shift - 1}:0]')}" if high.shift else ""
        return f"{node.bits}'({{{upper}{below}}})"

    def _output(self, operand: Operand | None, constant: int) -> str:
        if operand is None:
            return f"{self.sum_bits}'d{constant}"
        direction = "<<" if operand.shift >= 0 else ">>"
        moved = f"sum_t'({self._read(operand, self._stages[-1])}) {direction} {abs(operand.shift)}"
        total = f"add({moved}, 63'd{constant})" if constant else moved
        return f"{self.sum_bits}'({total})"
