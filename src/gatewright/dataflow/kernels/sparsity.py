"""Finds balanced sparsity in a dense layer's weights, and keeps only those that pruning left."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gatewright.frontend.exact import divisors
from gatewright.frontend.network import Ints, MatVec

_LONGEST_MULTIPLEXER = 32
_MOST_KEPT = 0.5
_WORTH_A_LONGER_SPAN = 1.1
# How many of the kept weights must be non-zero. Long spans of few-bit weights look nearly balanced by chance.
_LEAST_FILL, _LEAST_SCATTERED_FILL = 0.5, 0.9


class Sparsity(NamedTuple):
    """Every output has at most `kept` weights in each block of `span` consecutive inputs."""

    span: int
    kept: int

    @property
    def index_bits(self) -> int:
        return (self.span - 1).bit_length()

    @property
    def scattered(self) -> bool:
        """Whether inputs are selected by address, and not by a multiplexer."""
        return self.span > _LONGEST_MULTIPLEXER

    def compress(self, weights: Ints) -> tuple[Ints, Ints]:
        """The kept weights of [output, input], and each one's index in its block."""
        blocks = weights.reshape(len(weights), -1, self.span)
        indices = np.argsort(blocks == 0, axis=2, kind="stable")[..., : self.kept]
        kept = np.take_along_axis(blocks, indices, 2)
        return kept.reshape(len(weights), -1), indices.reshape(len(weights), -1)


def is_dense(layer: MatVec) -> bool:
    return layer.window.whole_map and layer.window.groups == 1


def find_sparsity(layer: MatVec) -> Sparsity | None:
    """The shortest span that keeps nearly as few weights as any, if the layer was pruned to half or less."""
    nonzero = np.count_nonzero(layer.weights)
    if not is_dense(layer) or not 0 < nonzero <= _MOST_KEPT * layer.weights.size:
        return None
    so_far = np.cumsum(layer.weights.reshape(len(layer.weights), -1) != 0, axis=1, dtype=np.int32)
    shares = {}
    for span in divisors(so_far.shape[1])[1:]:
        found = Sparsity(span, int(np.diff(so_far[:, span - 1 :: span], prepend=np.int32(0)).max()))
        share = found.kept / span
        fill = nonzero / (share * layer.weights.size)
        if share <= _MOST_KEPT and fill >= (_LEAST_SCATTERED_FILL if found.scattered else _LEAST_FILL):
            shares[found] = share
    return next(
        (s for s, share in shares.items() if share <= _WORTH_A_LONGER_SPAN * min(shares.values())), None
    )
