"""The integer leaky integrate-and-fire neuron: the model of rtl/snn/gw_lif.sv."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEAK_ONE = 256
"""A leak is the share of the potential that a step loses, in 256ths, from 0 (IF) to 255."""
POTENTIAL_BITS = 16

Integers = NDArray[np.int64]


def signed_range(bits: int) -> tuple[int, int]:
    return -(1 << (bits - 1)), (1 << (bits - 1)) - 1


def leaked(potential: Integers, leak: ArrayLike, one: int = LEAK_ONE) -> Integers:
    return potential - potential * np.asarray(leak, np.int64) // one


def fire(
    charge: Integers, threshold: ArrayLike, reset: ArrayLike | None, bits: int = POTENTIAL_BITS
) -> tuple[NDArray[np.bool_], Integers]:
    """Spikes, and the potentials after them. A reset of None subtracts the threshold."""
    charged = np.clip(charge, *signed_range(bits))
    spikes = charged >= np.asarray(threshold)
    return spikes, np.where(spikes, charged - np.asarray(threshold) if reset is None else reset, charged)


def lif(
    currents: ArrayLike,
    threshold: ArrayLike,
    leak: ArrayLike = 0,
    reset: ArrayLike | None = 0,
    bits: int = POTENTIAL_BITS,
) -> NDArray[np.bool_]:
    """The spikes for currents [steps, ...], from a potential of zero."""
    steps = np.asarray(currents, np.int64)
    spikes, potential = np.empty(steps.shape, np.bool_), np.zeros(steps.shape[1:], np.int64)
    for step, current in enumerate(steps):
        spikes[step], potential = fire(leaked(potential, leak) + current, threshold, reset, bits)
    return spikes
