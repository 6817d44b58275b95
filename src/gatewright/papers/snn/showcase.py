"""Small networks for what the trained ones do not use: Izhikevich neurons, STDP and the RISC-V units."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gatewright.blocks.riscv.hodgkin_huxley import INPUT_PER_MICROAMPERE
from gatewright.blocks.snn.chip import Chip
from gatewright.blocks.snn.compiler import compile_network
from gatewright.blocks.snn.host import run_verified
from gatewright.blocks.snn.network import MILLIVOLT, Custom, Izhikevich, Layer, Model, Network, Stdp
from gatewright.eda.simulate import Simulator

_INPUTS, _NEURONS = 32, 8
Case = tuple[Network, NDArray[Any]]


def _driven(first: Layer, steps: int, value: int) -> Case:
    """`first` under random input, feeding two LIF neurons on another core."""
    second = Layer(sparse.csr_array(np.full((2, first.size), 40)), (2,), threshold=[40, 100], leak=16)
    inputs = np.where(np.random.default_rng(0).random((1, steps, _INPUTS)) < 0.25, value, 0)
    return Network((_INPUTS,), (first, second), (0, value)), inputs


def cases(steps: int) -> dict[str, Case]:
    rising = np.linspace(40, 127, _NEURONS).astype(int)
    layer = Layer(sparse.csr_array(np.repeat(rising[:, None], _INPUTS, axis=1)), (_NEURONS,))
    bursting = replace(
        layer,
        model=Model.IZHIKEVICH,
        izhikevich=Izhikevich(d=2),
        threshold=30 * MILLIVOLT,
        reset=-50 * MILLIVOLT,
        shift=1,
    )
    squid = replace(layer, model=Model.CUSTOM, custom=Custom("hodgkin_huxley", {"SUBSTEPS": 4}))
    return {
        "Izhikevich": _driven(bursting, steps, 2),
        "Hodgkin-Huxley": _driven(squid, steps, INPUT_PER_MICROAMPERE // 64),
        "STDP": _correlated(steps),
    }


def _correlated(steps: int) -> Case:
    """All inputs spike equally often, but the first half mostly together. STDP should find them."""
    random = np.random.default_rng(0)
    inputs = random.random((1, steps, _INPUTS)) < 0.1
    together = random.random((1, steps, 1)) < 0.125
    inputs[..., : _INPUTS // 2] = together & (random.random((1, steps, _INPUTS // 2)) < 0.8)
    weights = sparse.csr_array(random.integers(30, 50, (_NEURONS, _INPUTS)))
    layer = Layer(weights, (_NEURONS,), threshold=500, leak=128, stdp=Stdp(96, 80, 1, lowest=0))
    return Network((_INPUTS,), (layer,)), inputs


def run_cases(simulator: Simulator, chip: Chip, steps: int) -> list[dict[str, Any]]:
    rows = []
    for name, (network, inputs) in cases(steps).items():
        result = run_verified(simulator, compile_network(network, chip, inputs, "round_robin"), inputs)
        spikes = int(result.activity.values[1].sum())
        rows.append(
            {"neurons": name, "steps": steps, "spikes": spikes, "cycles a step": result.cycles[0] / steps}
        )
        if network.layers[0].stdp:
            change = result.activity.weights[0] - network.layers[0].weights.toarray()
            together, apart = (half.mean() for half in np.hsplit(change, 2))
            rows[-1] |= {"weight change, correlated inputs": together, "weight change, others": apart}
    return rows
