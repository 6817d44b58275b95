"""Finds the neuron in elementwise operators around a potential, however they are arranged.

Each value there is linear in the neuron's input x, its potential v, the rounded leak floor(k v) and 1,
with one set of coefficients for a step without a spike and one for a step with.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gatewright.blocks.snn.network import Shape
from gatewright.blocks.snn.operators import Chain, Floats, Neurons, scaled, spread
from gatewright.blocks.spiking.lif import POTENTIAL_BITS, signed_range
from gatewright.frontend.graph import UnsupportedError

X, V, LOST, ONE = range(4)
QUIET, FIRED = range(2)
ELEMENTWISE = ("Add", "Sub", "Mul", "Div", "Neg", "Floor", "Clip", "Greater", "GreaterOrEqual", "Where")


def _refusal(reason: str) -> UnsupportedError:
    return UnsupportedError(
        f"{reason}, so this is no IF or LIF neuron", "Export it with export_onnx, or as NIR"
    )


def _same(first: Any, second: Any) -> bool:
    return bool(np.allclose(first, second, rtol=1e-5, atol=1e-9))


@dataclass(eq=False)
class Cell:
    """What is known so far of the neurons that one state input belongs to."""

    shape: Shape
    source: Chain | Form | None = None
    rounded_leak: Floats | None = None
    excess: Floats | None = None
    """The form that is compared with zero."""
    strict: bool = False
    clipped: bool = False
    after: Floats | None = None
    """The form of the state output."""

    def symbol(self, symbol: int, factor: Any = 1.0) -> Floats:
        terms = np.zeros((2, 4, math.prod(self.shape)))
        terms[:, symbol] = factor
        return terms

    def terms(self, value: Any) -> Floats:
        if isinstance(value, np.ndarray):
            return self.symbol(ONE, spread(value, self.shape))
        if isinstance(value, Form) and value.cell is self:
            return value.terms
        if not (self.source is None or self.source is value) or value.shape != self.shape:
            raise _refusal("a potential has two inputs, or one of another shape")
        self.source = value
        return self.symbol(X)

    def neurons(self) -> Neurons:
        if self.after is None or self.source is None:
            raise _refusal("a potential has no input, or is not among the model's outputs")
        quiet, fired = self.after
        whole = self.rounded_leak is not None
        if whole and not (_same(quiet[LOST], -1) and _same(quiet[V], 1)):
            raise _refusal("what is rounded is not the leak")
        charging = (self.rounded_leak if whole else 1 - quiet[V], quiet[X], quiet[ONE])
        if self.excess is None:
            return Neurons(*charging, whole=whole, clipped=self.clipped)
        threshold = quiet[ONE] - self.excess[QUIET, ONE]
        subtracts = _same(fired, self.excess[QUIET])
        if not _same(self.excess[QUIET, :ONE], quiet[:ONE]) or not (subtracts or _same(fired[:ONE], 0)):
            raise _refusal("its potential is not what fires and is then reset")
        reset = None if subtracts else fired[ONE]
        return Neurons(*charging, threshold, reset, self.strict, whole, clipped=self.clipped)


@dataclass(frozen=True, eq=False)
class Form:
    cell: Cell
    terms: Floats
    """[spike or not, symbol, neuron]."""

    @property
    def shape(self) -> Shape:
        return self.cell.shape

    def operators(self) -> tuple[Any, ...]:
        """From the neurons' input to this value. Call it once the cell's state output is known."""
        neurons = self.cell.neurons()
        if neurons.threshold is None and self.cell.after is not None and np.all(neurons.gain):
            factor = self.terms[QUIET, X] / neurons.gain
            rest = self.terms[QUIET] - factor * self.cell.after[QUIET]
            if _same(rest[:ONE], 0):
                return neurons, scaled(self.shape, factor, rest[ONE])
        if neurons.threshold is None or self.terms[:, :ONE].any():
            raise _refusal("it passes on neither its spikes nor its potential")
        quiet, fired = self.terms[:, ONE]
        return neurons, scaled(self.shape, fired - quiet, quiet)


def elementwise(operator: str, values: list[Any]) -> Form:
    """One of ELEMENTWISE, on constants, chains and at least one form."""
    cells = [value.cell for value in values if isinstance(value, Form)]
    cell = next((cell for cell in cells if cell.source is None), cells[0])
    if operator == "Clip":
        limits = tuple(None if each is None else float(each) for each in values[1:])
        if limits != signed_range(POTENTIAL_BITS):
            raise _refusal(f"it is clipped to another range than that of {POTENTIAL_BITS} bits")
        values[0].cell.clipped = True
        return values[0]
    first, *others = (cell.terms(value) for value in values)
    if operator == "Neg":
        return Form(cell, -first)
    if operator == "Floor":
        if cell.rounded_leak is not None or not _same(first, cell.symbol(V, first[QUIET, V])):
            raise _refusal("what is rounded is not the leak")
        cell.rounded_leak = first[QUIET, V]
        return Form(cell, cell.symbol(LOST))
    second = others[0]
    if operator in ("Add", "Sub"):
        return Form(cell, first + second if operator == "Add" else first - second)
    if operator.startswith("Greater"):
        if cell.excess is not None:
            raise _refusal("it has two thresholds")
        cell.excess, cell.strict = first - second, operator == "Greater"
        return Form(cell, cell.symbol(ONE, np.array([[0.0], [1.0]])))
    if operator == "Where" or (operator == "Mul" and second[:, :ONE].any()):
        first, second = second, first
    if second[:, :ONE].any():
        raise _refusal("it is not linear in its input and potential")
    factor = second[:, ONE:]
    if operator == "Where":
        return Form(cell, np.where(factor, first, others[1]))
    return Form(cell, first * factor if operator == "Mul" else first / factor)
