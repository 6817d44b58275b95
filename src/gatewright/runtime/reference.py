"""A whole design in NumPy: the host's share, any custom stages, and the integer network between them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.network import Ints, Network
from gatewright.frontend.storage import load_network
from gatewright.runtime.host import Host
from gatewright.runtime.samples import checked_samples, random_samples, read_samples, refusals_of
from gatewright.settings import Settings

BEFORE, AFTER = "before", "after"
"""The names of the custom stages' output tensors."""


@dataclass(frozen=True)
class Reference:
    network: Network
    host: Host
    settings: Settings

    @classmethod
    def load(cls, folder: Path, settings: Settings) -> Reference:
        """From a build's network/ folder."""
        return cls(load_network(folder / "network.onnx"), Host(folder / "host"), settings)

    def samples(self, inputs: Path | NDArray | None) -> NDArray:
        """A file's or an array's samples, once the design is known to take them all; or seeded ones."""
        before = self.settings.before
        if inputs is None:
            return random_samples(self.host, before)
        form = (tuple(before.input.shape), before.input.bits) if before else (self.host.input_shape, None)
        is_file = isinstance(inputs, Path)
        with refusals_of(inputs if is_file else None):
            samples = (
                read_samples(inputs, *form) if isinstance(inputs, Path) else checked_samples(inputs, *form)
            )
            if not before:
                self.host.encode(samples)
        return samples

    def codes(self, samples: NDArray) -> Ints:
        """What the network reads, as [frame, element]. A custom stage may make several frames of a sample."""
        if self.settings.before is None:
            return self.host.encode(samples)
        return self.settings.before.compute(samples).reshape(-1, self.host.arrays["input_order"].size)

    def tensors(self, samples: NDArray) -> dict[str, Ints]:
        """Every stream of the design in order, as [sample, element]."""
        codes = self.codes(samples)
        values = {BEFORE: codes} | self.network.compute(codes)
        values = {name: value.reshape(len(samples), -1) for name, value in values.items()}
        if self.settings.after:
            values[AFTER] = self.settings.after.compute(values[self.network.output])
        return values

    def output_codes(self, samples: NDArray) -> Ints:
        last = AFTER if self.settings.after else self.network.output
        if self.settings.before:
            batches = [slice(index, index + 1) for index in range(len(samples))]
        else:
            batches = list(self.network.batches(len(samples)))
        return np.vstack([self.tensors(samples[batch])[last] for batch in batches])

    def decode(self, codes: Ints) -> NDArray:
        after = self.settings.after
        return codes.reshape(-1, *after.output.shape) if after else self.host.decode(codes)

    def predict(self, samples: NDArray) -> NDArray:
        return self.decode(self.output_codes(samples))
