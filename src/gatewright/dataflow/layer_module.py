"""The module of one layer, which also records what the layer needs from the rest of the design."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gatewright.dataflow.tables import AddressMap
from gatewright.hdl.module import Module


@dataclass(kw_only=True)
class LayerModule(Module):
    layer: str
    tables: AddressMap = field(default_factory=AddressMap)
    """Shared by all the layers of a design."""
    period: int = 0
    """The whole design's cycles for each frame."""
    streamed: NDArray[np.uint8] | None = None
    """[word, byte]: the weights that it reads from DRAM."""

    @property
    def load(self) -> str:
        """What drives the `load_i` of its tables."""
        return "load_i" if self.tables.writable else "'0"
