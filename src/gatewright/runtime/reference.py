"""A whole design in NumPy: the host's share, any custom stages, and the integer network between them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.backend import Outputs
from gatewright.frontend.network import Ints, Network
from gatewright.frontend.storage import load_network
from gatewright.runtime.host import Host
from gatewright.runtime.samples import host_samples, random_samples, raw_codes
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

    def samples(self, inputs: Any) -> NDArray:
        """The checked samples in a file, an array or arrays by name; or seeded ones, for None."""
        before = self.settings.before
        if inputs is None:
            return random_samples(self.host, before)
        return raw_codes(before.input, inputs) if before else host_samples(self.host, inputs)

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
        ends = [AFTER] if self.settings.after else self.network.outputs
        if self.settings.before:
            batches = [slice(index, index + 1) for index in range(len(samples))]
        else:
            batches = list(self.network.batches(len(samples)))
        computed = (self.tensors(samples[batch]) for batch in batches)
        return np.vstack([np.hstack([values[name] for name in ends]) for values in computed])

    def decode(self, codes: Ints, samples: NDArray) -> Outputs:
        """The outputs for `samples`, whose type decides whether an int8 file's are real values or codes."""
        if after := self.settings.after:
            return codes.reshape(-1, *after.output.shape)
        return self.host.decode(codes, None if self.settings.before else samples)

    def predict(self, samples: NDArray) -> Outputs:
        return self.decode(self.output_codes(samples), samples)
