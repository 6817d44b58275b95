"""The settings of a build, which hardware.schema.yaml checks and docs/hardware.md explains."""

from __future__ import annotations

import importlib
import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from gatewright.dataflow.dram import Streaming
from gatewright.dataflow.metrics import DEFAULT_CLOCK_MHZ
from gatewright.errors import GatewrightError
from gatewright.frontend.boundary import FixedPoint
from gatewright.frontend.network import Tensor
from gatewright.targets.devices import DEFAULT_DEVICE, Device, Resources, load_device


class StreamShape(BaseModel):
    shape: list[int]
    bits: int
    lanes: int

    @property
    def tensor(self) -> Tensor:
        return Tensor(math.prod(self.shape), self.bits, np.array([2**self.bits - 1]))


class CustomStage(BaseModel):
    """The user's own RTL before or after the network."""

    module: str
    files: list[Path]
    parameters: dict[str, int] = {}
    reference: str
    input: StreamShape
    output: StreamShape
    burst: int = 0

    def compute(self, frames: NDArray) -> NDArray[np.int64]:
        """The reference's output codes [frame, element]."""
        module, _, name = self.reference.partition(":")
        sys.path.extend({str(file.parent) for file in self.files} - set(sys.path))
        try:
            function = getattr(importlib.import_module(module), name)
        except (ImportError, AttributeError) as error:
            raise GatewrightError(
                f"Cannot load the reference {self.reference!r}: {error}. Put its file beside the RTL."
            ) from error
        named = {key.lower(): value for key, value in self.parameters.items()}
        result = np.asarray(function(frames.reshape(-1, *self.input.shape), **named))
        if result.shape != (len(frames), *self.output.shape):
            raise GatewrightError(
                f"{self.reference} gave the shape {list(result.shape[1:])}, not {self.output.shape}."
            )
        return result.reshape(len(frames), -1).astype(np.int64)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = "network"
    arch: Literal["auto", "dataflow", "engine"] = "auto"
    engine: dict[str, Any] = {}
    device: str | dict[str, Any] = DEFAULT_DEVICE
    clock_mhz: float = DEFAULT_CLOCK_MHZ
    input_bits: int = 128
    output_bits: int = 256
    frames_per_second: float | None = None
    max_resources: dict[str, float] = {}
    folding: dict[str, dict[str, int | str]] = {}
    unrolling: Literal["per_layer", "uniform"] = "per_layer"
    dram: Literal["none", "auto", "dense"] = "none"
    batch: int = 1
    input_type: FixedPoint | None = None
    top_k: int | None = None
    reloadable: bool = False
    before: CustomStage | None = None
    after: CustomStage | None = None
    trace: bool = False
    stalled_frames: int | None = None

    @property
    def streaming(self) -> Streaming:
        """Batches are of use only to dense layers that stream, so asking for them is enough."""
        layers = "dense" if self.dram == "none" and self.batch > 1 else self.dram
        return Streaming(layers, self.batch, self.clock_mhz)

    @property
    def part(self) -> Device:
        return load_device(self.device)

    @property
    def budget(self) -> Resources:
        budget = self.part.budget
        caps: dict[str, Any] = {
            name: min(cap, getattr(budget, name)) for name, cap in self.max_resources.items()
        }
        return replace(budget, **caps)
