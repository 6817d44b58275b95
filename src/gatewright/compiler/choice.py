"""The back ends, and which of them a build uses. A new one is a module like backend.BackEnd, listed here."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from importlib import import_module
from typing import cast

from gatewright.backend import BackEnd, Build, Folded
from gatewright.errors import GatewrightError
from gatewright.frontend.network import MatVec
from gatewright.frontend.storage import load_network
from gatewright.settings import Settings
from gatewright.targets.devices import BRAM36_BITS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    module: str
    title: str
    remedy: str
    """How to build with another."""
    settings: frozenset[str]
    """Those that it obeys, beyond the ones that all do."""


_STREAMS = frozenset({"input_bits", "top_k"})
_FOLDING = frozenset({"optimise", "output_bits", "folding", "unrolling", "dram", "batch"})
BACK_ENDS = {
    "dataflow": Entry(
        "gatewright.dataflow.backend",
        "A dataflow design",
        "use `--arch engine`",
        _STREAMS | _FOLDING | {"input_type", "reloadable", "before", "after"},
    ),
    "engine": Entry(
        "gatewright.engine.backend",
        "The engine",
        "use `--arch dataflow`",
        frozenset({"input_type", "engine"}),
    ),
    "stock": Entry("gatewright.stock.backend", "Stock FINN", "leave out `--kernels finn`", _STREAMS),
}


def back_end(name: str) -> BackEnd:
    """Imported only now, as FINN alone takes seconds."""
    return cast(BackEnd, import_module(BACK_ENDS[name].module))


def candidates(settings: Settings) -> list[str]:
    """The back ends that obey all of the settings, in the order in which to try them."""
    if settings.kernels == "finn" and settings.arch == "engine":
        raise GatewrightError(
            "FINN's kernels make only dataflow designs. Leave out `--arch engine` or `--kernels`."
        )
    if settings.kernels == "finn":
        names = ["stock"]
    else:
        names = ["dataflow", "engine"] if settings.arch == "auto" else [settings.arch]
    particular = settings.changed().keys() & set().union(*(entry.settings for entry in BACK_ENDS.values()))
    ignored = {name: sorted(particular - BACK_ENDS[name].settings) for name in names}
    if all(ignored.values()):
        refusals = (
            f"{BACK_ENDS[name].title} does not take the setting `{keys[0]}`."
            for name, keys in ignored.items()
        )
        remedy = "Leave one out." if names[1:] else f"Leave it out, or {BACK_ENDS[names[0]].remedy}."
        raise GatewrightError(" ".join([*refusals, remedy]))
    return [name for name in names if not ignored[name]]


def fold(build: Build) -> Folded:
    """`auto` takes the engine only if it is the weights that keep a dataflow design from fitting."""
    first, *others = candidates(build.settings)
    try:
        return back_end(first).fold(build)
    except GatewrightError as error:
        if not others or _weight_bits(build) <= build.settings.budget.bram36 * BRAM36_BITS / 2:
            raise
        reason = str(error)
    log.info("%s Trying the engine.", reason)
    try:
        return back_end(others[0]).fold(build)
    except GatewrightError as error:
        raise GatewrightError(
            f"{reason}\nThe engine, which keeps weights in DRAM, is no way out. {error}"
        ) from None


def _weight_bits(build: Build) -> int:
    """Of all weights, pruned or not: it only decides whether the engine is worth a try after a refusal."""
    layers = (
        layer for layer in load_network(build.network / "network.onnx").layers if isinstance(layer, MatVec)
    )
    return sum(layer.weights.size * layer.weight_bits for layer in layers)
