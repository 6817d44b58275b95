"""Which back end a build uses."""

from __future__ import annotations

import logging
from pathlib import Path
from types import ModuleType

from gatewright.dataflow import steps as dataflow
from gatewright.engine import steps as engine
from gatewright.errors import GatewrightError
from gatewright.frontend.network import MatVec, Network
from gatewright.frontend.storage import load_network
from gatewright.records import read_record
from gatewright.settings import Settings

_BRAM36_BITS, _LUT_BITS = 36 * 1024, 64
_log = logging.getLogger(__name__)


def weight_bits(network: Network) -> int:
    layers = (layer for layer in network.layers if isinstance(layer, MatVec))
    return sum(
        layer.weights.size
        * (1 if layer.bipolar else (layer.weight_range[1] - layer.weight_range[0]).bit_length())
        for layer in layers
    )


def write_plan(folder: Path, settings: Settings, with_synthesis: bool, jobs: int) -> None:
    """`auto` takes the engine only if it is the weights that keep a dataflow design from fitting."""
    if settings.arch == "engine":
        return engine.write_plan(folder, settings, with_synthesis, jobs)
    bits, budget = weight_bits(load_network(folder / "network" / "network.onnx")), settings.budget
    asked = engine.dataflow_settings(settings)
    if settings.arch == "dataflow" or asked or bits <= budget.bram36 * _BRAM36_BITS / 2:
        return dataflow.write_folding(folder, settings, with_synthesis, jobs)
    reason = f"The weights take {bits / 8192:,.0f} KiB, and do not fit on {settings.part.name}."
    if bits <= budget.bram36 * _BRAM36_BITS + budget.lut * _LUT_BITS:
        try:
            return dataflow.write_folding(folder, settings, with_synthesis, jobs)
        except GatewrightError as error:
            reason = str(error)
    _log.info("%s Trying the engine.", reason)
    try:
        return engine.write_plan(folder, settings, with_synthesis, jobs)
    except GatewrightError as error:
        raise GatewrightError(
            f"{reason}\nThe engine, which keeps weights in DRAM, is no way out. {error}"
        ) from None


def back_end(folder: Path) -> ModuleType:
    """The steps that follow `write_plan`: each back end has `write_rtl` and `write_simulation`."""
    return engine if "engine" in read_record(folder / "folding.json") else dataflow
