"""A group of neurons' share of the weights, as the tables of rtl/snn/gw_snn_axons.sv."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gatewright.blocks.snn.isa import LANES
from gatewright.blocks.snn.network import Layer
from gatewright.blocks.spiking.lif import Integers


@dataclass(frozen=True)
class Wiring:
    neurons: Integers
    """The layer's number for each of the core's neurons."""
    pages: Integers
    """The pages of neuron numbers that the core listens to, ascending."""
    axons: Integers
    """[16 a page, 3]: the first row, length and start of each one's list."""
    synapses: Integers
    """[entries, 2]: row less the first, and word."""
    words: NDArray[np.int8]
    """[words, 16]."""

    @property
    def rows(self) -> int:
        return math.ceil(len(self.neurons) / LANES)

    @property
    def ids(self) -> Integers:
        """The chip's neuron number of each axon."""
        return (self.pages[:, None] * LANES + np.arange(LANES)).ravel()

    def needs(self) -> dict[str, int]:
        return {name: len(getattr(self, name)) for name in ("neurons", "axons", "synapses", "words")}

    def cycles(self, rates: NDArray[np.float64] | float) -> float:
        """For one step, given how often each axon spikes: one a neuron, and one a word or else an event."""
        _, lengths, _ = self.axons.T
        return len(self.neurons) + float(np.sum(rates * np.maximum(lengths, 1)))


def wire(layer: Layer, neurons: Integers, input_ids: Integers, own_ids: Integers) -> Wiring:
    """`input_ids` and `own_ids` are the chip's numbers for the layer before and for this one."""
    block, source_ids = layer.weights[neurons], input_ids
    if layer.recurrent is not None:
        block, source_ids = sparse.hstack([block, layer.recurrent[neurons]]), np.append(input_ids, own_ids)
    if layer.stdp:
        (local, source), values = np.indices(block.shape).reshape(2, -1), block.toarray().ravel()
    else:
        local, source, values = sparse.find(block)
    rows = math.ceil(len(neurons) / LANES)
    pairs, pair = np.unique(source_ids[source] * rows + local // LANES, return_inverse=True)
    words = np.zeros((len(pairs), LANES), np.int8)
    words[pair, local % LANES] = values
    word = np.arange(len(words))
    if not layer.stdp:
        # This is what finds a convolution's shared weights again.
        _, first, word = np.unique(words.view(f"V{LANES}").ravel(), return_index=True, return_inverse=True)
        words = words[first]
    ids, row = np.divmod(pairs, rows)
    sources, starts, lengths = np.unique(ids, return_index=True, return_counts=True)
    pages, page = np.unique(sources // LANES, return_inverse=True)
    entries = np.stack([row - np.repeat(row[starts], lengths), word], axis=1)
    # Axons with equal lists share one.
    lists: dict[bytes, int] = {}
    placed, total = [], 0
    for start, length in zip(starts.tolist(), lengths.tolist(), strict=True):
        content = entries[start : start + length].tobytes()
        if content not in lists:
            lists[content] = total
            total += length
        placed.append(lists[content])
    axons = np.zeros((len(pages) * LANES, 3), np.int64)
    axons[page * LANES + sources % LANES] = np.stack([row[starts], lengths, placed], axis=1)
    synapses = np.frombuffer(b"".join(lists), np.int64).reshape(-1, 2)
    return Wiring(neurons, pages, axons, synapses, words)
