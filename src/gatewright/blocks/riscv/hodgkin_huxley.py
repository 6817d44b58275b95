"""Hodgkin and Huxley's equations: the tables of the firmware, and a float solution to judge it by.

Potentials are in mV with rest at -65, times in ms, currents in uA/cm^2 and conductances in mS/cm^2.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

STEP_MS = 1 / 32
REST_MV = -65
INPUT_PER_MICROAMPERE = 256
POTENTIAL_PER_MV = 1 << 16

_LOWEST_MV, _HIGHEST_MV = -128, 80
_MOST_CONDUCTANCE = 157
_STEP_BITS = 36
Floats = NDArray[np.float64]


def _rates(potential: ArrayLike) -> tuple[Floats, Floats]:
    """How fast the gates m, h and n open, and how fast they close."""
    v = np.asarray(potential, float)

    def ramp(x: Floats) -> Floats:
        x = np.where(x == 0, 1e-12, x)  # its limit at 0 is 1
        return x / -np.expm1(-x)

    opening = [ramp((v + 40) / 10), 0.07 * np.exp(-(v + 65) / 20), 0.1 * ramp((v + 55) / 10)]
    closing = [4 * np.exp(-(v + 65) / 18), 1 / (1 + np.exp(-(v + 35) / 10)), 0.125 * np.exp(-(v + 65) / 80)]
    return np.array(opening), np.array(closing)


def resting_gates() -> Floats:
    opening, closing = _rates(REST_MV)
    return opening / (opening + closing)


def tables_header() -> str:
    """What hodgkin_huxley.c includes."""
    opening, closing = _rates(np.arange(_LOWEST_MV - 1, _HIGHEST_MV + 2))
    kept = np.exp(-STEP_MS * (opening + closing))
    exact = np.stack([opening / (opening + closing) * (1 - kept), kept]).T
    # A chord lies to one side of its curve. This moves the rows so that the mean error between them is zero.
    gates = exact[1:-1] - np.diff(exact, 2, axis=0) / 12
    damped = STEP_MS / (1 + np.arange(_MOST_CONDUCTANCE + 1) * STEP_MS / 2)

    def literal(values: Floats, bits: int) -> str:
        words = np.rint(values * 2.0**bits).clip(0, 2**32 - 1).astype(np.int64)
        return str(words.tolist()).replace("[", "{").replace("]", "}")

    return (
        f"enum {{ LOWEST_MV = {_LOWEST_MV}, HIGHEST_MV = {_HIGHEST_MV}, STEP_BITS = {_STEP_BITS} }};\n"
        f"static const Gate GATES[][3] = {literal(gates, 32)};\n"
        f"static const uint32_t DAMPED_STEPS[] = {literal(damped, _STEP_BITS)};\n"
        f"static const uint32_t RESTING_GATES[] = {literal(resting_gates(), 32)};\n"
    )


def solve(currents: Floats, update_ms: float = STEP_MS) -> Floats:
    """The potential after each update of a neuron that starts at rest, by SciPy's LSODA."""
    from scipy.integrate import odeint  # building firmware does without SciPy

    def slopes(state: Floats, _: float, current: float) -> list[float]:
        (v, m, h, n), gates = state, state[1:]
        opening, closing = _rates(v)
        ionic = 120 * m**3 * h * (v - 50) + 36 * n**4 * (v + 77) + 0.3 * (v + 54.387)
        return [current - ionic, *(opening * (1 - gates) - closing * gates)]

    state, potentials = np.array([REST_MV, *resting_gates()]), []
    for steady in np.split(currents, np.flatnonzero(np.diff(currents)) + 1):
        times = update_ms * np.arange(len(steady) + 1)
        states = odeint(slopes, state, times, args=(steady[0],), rtol=1e-9, atol=1e-11)
        state = states[-1]
        potentials.append(states[1:, 0])
    return np.concatenate(potentials)


def spike_times(potentials: Floats, update_ms: float = STEP_MS) -> Floats:
    """When the potential rises through zero, between the updates."""
    before = np.flatnonzero((potentials[:-1] < 0) & (potentials[1:] >= 0))
    return update_ms * (before + 1 + potentials[before] / (potentials[before] - potentials[before + 1]))
