"""The trainer's bit-exact model: plain integer loops that know nothing of its pipeline."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.trainer.setting import Criterion, Setting, Shape
from gatewright.blocks.trainer.tanh import EXTRA_BITS, SLOPE_BITS, Table, tanh_table

Integers = NDArray[np.int64]
NO_LIMIT = (1 << 62) - 1


@dataclass(frozen=True)
class State:
    """All that training resumes from. Weights and velocities include their guard bits."""

    weights: Integers
    velocities: Integers
    epoch: int = 0


@dataclass(frozen=True)
class Outcome:
    state: State
    converged: bool
    squared_error: int
    """Summed over the samples at the final weights, with twice a word's fraction bits."""
    max_error: int
    curve: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    """The summed squared error after each epoch."""


class _Format(NamedTuple):
    word: int
    fraction: int
    guard: int
    step_shift: int
    step_bits: int
    momentum_shift: int


def quantise(values: NDArray[np.float64], fraction_bits: int) -> Integers:
    return np.rint(np.asarray(values) * (1 << fraction_bits)).astype(np.int64)


def initial_state(weights: NDArray[np.float64], setting: Setting) -> State:
    codes = quantise(weights, setting.fraction_bits) << setting.guard_bits
    return State(codes, np.zeros_like(codes))


def limits(criterion: Criterion, fraction_bits: int) -> tuple[int, int]:
    """The codes that the summed squared error and the largest error must be under."""
    one = 1 << fraction_bits
    squared = NO_LIMIT if criterion.half_sse is None else np.ceil(2 * criterion.half_sse * one * one)
    largest = 4 * one if criterion.max_error is None else np.ceil(criterion.max_error * one)
    return min(int(squared), NO_LIMIT), min(int(largest), 4 * one)


def train(
    setting: Setting, shape: Shape, samples: Integers, state: State, criterion: Criterion, epoch_limit: int
) -> Outcome:
    """Train on `samples`, each a row of input codes and then target codes."""
    weights, velocities = state.weights.copy(), state.velocities.copy()
    curve = np.empty(max(0, epoch_limit - state.epoch) + 1, np.int64)
    batch = setting.batch_size(len(samples))
    stop = limits(criterion, setting.fraction_bits)
    epochs, converged, largest = _train(
        *_arguments(setting), shape, samples, weights, velocities, batch, stop, curve
    )
    final = State(weights, velocities, state.epoch + epochs)
    return Outcome(final, converged, int(curve[epochs]), largest, curve[: epochs + 1].copy())


def predict(setting: Setting, shape: Shape, weights: Integers, inputs: Integers) -> Integers:
    form, table = _arguments(setting)
    hidden, outputs = np.empty(shape.hidden, np.int64), np.empty((len(inputs), shape.outputs), np.int64)
    for row, result in zip(inputs, outputs, strict=True):
        _forward(form, table, shape, np.ascontiguousarray(row), weights, hidden, result)
    return outputs


def activate(setting: Setting, codes: Integers) -> Integers:
    table = tanh_table(setting.activation, setting.fraction_bits)
    return _tanh_each(table, codes)


def _arguments(setting: Setting) -> tuple[_Format, Table]:
    bits = (setting.word_bits, setting.fraction_bits, setting.guard_bits)
    table = tanh_table(setting.activation, setting.fraction_bits)
    return _Format(*bits, setting.step_shift, setting.step_bits, setting.momentum_shift), table


def _compiled(function: Any) -> Any:
    # Nothing here allocates, and reference counting would take most of the time.
    return numba.njit(cache=True, _nrt=False)(function)  # type: ignore[call-overload]


@_compiled
def _rounded(value: int, shift: int) -> int:
    """To nearest, and halves upwards."""
    return (value + (1 << shift >> 1)) >> shift


@_compiled
def _rounded_away(value: int, shift: int) -> int:
    """Halves go away from zero. Rounded upwards, the steps would make every weight drift."""
    return _rounded(value - 1 if value < 0 else value, shift)


@_compiled
def _saturated(value: int, bits: int) -> int:
    return max(-(1 << bits - 1), min((1 << bits - 1) - 1, value))


@_compiled
def _tanh(table: Table, code: int) -> int:
    segment, offset = abs(code) >> table.offset_bits, abs(code) & ((1 << table.offset_bits) - 1)
    value = table.tail
    if segment < len(table.slopes):
        line = (table.intercepts[segment] << SLOPE_BITS - EXTRA_BITS) + table.slopes[segment] * offset
        value = _rounded(line, SLOPE_BITS)
    return -value if code < 0 else value


@numba.njit(cache=True, nogil=True)
def _tanh_each(table: Table, codes: Integers) -> Integers:
    return np.array([_tanh(table, code) for code in codes])


@_compiled
def _neuron(form: _Format, weights: Integers, row: int, inputs: Integers, count: int) -> int:
    total = weights[row + count] >> form.guard << form.fraction
    for i in range(count):
        total += (weights[row + i] >> form.guard) * inputs[i]
    return _saturated(_rounded(total, form.fraction), form.word)


@_compiled
def _forward(
    form: _Format, table: Table, shape: Shape, x: Integers, weights: Integers, h: Integers, y: Integers
) -> None:
    one = 1 << form.fraction
    for j in range(shape.hidden):
        h[j] = _tanh(table, _neuron(form, weights, j * (shape.inputs + 1), x, shape.inputs))
    for k in range(shape.outputs):
        row = shape.hidden * (shape.inputs + 1) + k * (shape.hidden + 1)
        y[k] = max(-one, min(one, _neuron(form, weights, row, h, shape.hidden)))


@_compiled
def _add_gradient(
    form: _Format, velocities: Integers, row: int, delta: int, inputs: Integers, count: int
) -> None:
    """Add one neuron's gradient to its velocities."""
    bits = form.word + form.guard
    for i in range(count + 1):
        product = delta * (inputs[i] if i < count else 1 << form.fraction)
        step = _saturated(_rounded_away(product, form.step_shift), bits)
        velocities[row + i] = _saturated(velocities[row + i] + step, bits)


@_compiled
def _backward(
    form: _Format,
    shape: Shape,
    x: Integers,
    h: Integers,
    e: Integers,
    weights: Integers,
    velocities: Integers,
) -> None:
    # The hidden error keeps to a multiplier's width wherever that leaves it four whole bits.
    hidden_error_bits = min(form.word, 18) if form.fraction + 4 <= 18 else form.word
    second = shape.hidden * (shape.inputs + 1)
    for k in range(shape.outputs):
        _add_gradient(form, velocities, second + k * (shape.hidden + 1), e[k], h, shape.hidden)
    for j in range(shape.hidden):
        hidden_error = 0
        for k in range(shape.outputs):
            hidden_error += e[k] * (weights[second + k * (shape.hidden + 1) + j] >> form.guard)
        hidden_error = _saturated(_rounded(hidden_error, form.fraction), hidden_error_bits)
        slope = (1 << form.fraction) - _rounded(h[j] * h[j], form.fraction)
        delta = _rounded(hidden_error * slope, form.fraction)
        _add_gradient(form, velocities, j * (shape.inputs + 1), delta, x, shape.inputs)


@_compiled
def _update(form: _Format, weights: Integers, velocities: Integers) -> None:
    for i in range(len(weights)):
        step = _saturated(velocities[i], form.step_bits)
        weights[i] = _saturated(weights[i] + step, form.word + form.guard)
        velocities[i] = step - (step >> form.momentum_shift)


@numba.njit(cache=True, nogil=True)
def _train(
    form: _Format,
    table: Table,
    shape: Shape,
    samples: Integers,
    weights: Integers,
    velocities: Integers,
    batch: int,
    stop: tuple[int, int],
    curve: Integers,
) -> tuple[int, bool, int]:
    squared_limit, largest_limit = stop
    h, e = np.empty(shape.hidden, np.int64), np.empty(shape.outputs, np.int64)

    def sweep(first: int, count: int, learn: bool) -> tuple[int, int]:
        squared = largest = 0
        for sample in samples[first : first + count]:
            _forward(form, table, shape, sample, weights, h, e)
            for k in range(shape.outputs):
                e[k] = sample[shape.inputs + k] - e[k]
                squared, largest = squared + e[k] * e[k], max(largest, abs(e[k]))
            if learn:
                _backward(form, shape, sample, h, e, weights, velocities)
        return squared, largest

    whole = batch == len(samples)  # the weights stand still through the batch, so one sweep tests and learns
    epoch = 0
    while True:
        last = epoch == len(curve) - 1
        curve[epoch], largest = sweep(0, len(samples), whole and not last)
        converged = curve[epoch] < squared_limit and largest < largest_limit
        if converged or last:
            return epoch, converged, largest
        for first in range(0, len(samples), batch):
            if not whole:
                sweep(first, batch, True)
            _update(form, weights, velocities)
        epoch += 1
