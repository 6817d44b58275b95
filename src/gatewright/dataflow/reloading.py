"""What reloadable RTL stores of its build, and new weights for it from that and nothing else."""

from __future__ import annotations

import re
import shutil
from dataclasses import fields
from pathlib import Path

import numpy as np

from gatewright.backend import Build, Folded
from gatewright.dataflow.tables import DotsLayout, Layout, MatrixLayout, ThresholdLayout, Together
from gatewright.errors import GatewrightError
from gatewright.frontend.network import Ints, Layer, MatVec, Network, bits_for
from gatewright.hdl.weights import DspEncoding, LutEncoding
from gatewright.records import read_record, write_record
from gatewright.settings import Settings

RELOADING = "reloading"
"""The folder of rtl/ that describes a reloadable design."""
LAYOUT = Path(RELOADING, "tables.json")
_IN_TABLES = ("weights", "bias", "sum_high", "activation")


def store_for_reloading(build: Build, folded: Folded, rtl: Path) -> None:
    stored = build.settings.model_dump(mode="json")
    for stage in filter(None, (stored["before"], stored["after"])):
        stage["files"] = [Path(file).name for file in stage["files"]]
    write_record(rtl / RELOADING / "settings.json", {"settings": stored})
    folded.save(rtl / RELOADING / "folding.json")
    shutil.copyfile(build.network / "network.onnx", rtl / RELOADING / "network.onnx")


def stored_settings(rtl: Path) -> Settings:
    if not (rtl / RELOADING).is_dir():
        raise GatewrightError(f"{rtl} is not the rtl/ folder of a build made with --reloadable.")
    settings = Settings.checked(read_record(rtl / RELOADING / "settings.json")["settings"])
    for stage in settings.custom_stages:
        stage.files = [rtl / file.name for file in stage.files]
    return settings


def table_writes(rtl: Path, old: Network, new: Network) -> Ints:
    """[write, (byte address, word)] that make the design in `rtl`, built for `old`, compute `new`."""
    layout = Layout.load(rtl / LAYOUT) if (rtl / LAYOUT).exists() else _layout_from_parameters(rtl, old)
    if difference := _first_difference(layout, old, new):
        raise GatewrightError(
            f"The model needs other hardware: {difference}. Build it with `gatewright build`."
        )
    return layout.writes(new)


def _first_difference(layout: Layout, old: Network, new: Network) -> str | None:
    """Of those that no table can make up for."""
    for name in {**new.tensors, **old.tensors}:
        if (found := _outline(new, name)) != (held := _outline(old, name)):
            return f"its {name} has {found}, and the hardware's {held}"
    built = {layer.name: layer for layer in old.layers}
    for layer in new.layers:
        if difference := _layer_difference(layout, built[layer.name], layer):
            return f"its {layer.name} (node {layer.node!r}) {difference}"
        # The lanes of a DSP have room only for the products of the codes that it was built for.
        matrix, source = layout.matrices.get(layer.name), layer.inputs[0]
        if matrix and matrix.dots.dsp and new.tensors[source].high.max() > old.tensors[source].high.max():
            return f"its {source} has larger codes than the hardware's"
    return None


def _outline(network: Network, name: str) -> str:
    tensor = network.tensors.get(name)
    return f"{tensor.size} elements of {tensor.bits} bits" if tensor else "nothing"


def _layer_difference(layout: Layout, old: Layer, new: Layer) -> str | None:
    if type(old) is not type(new):
        return "is another kind of layer"
    for name in (field.name for field in fields(old) if field.name not in ("node", *_IN_TABLES)):
        if not np.array_equal(getattr(old, name), getattr(new, name)):
            return "has another window or padding" if name == "window" else f"differs in its `{name}`"
    if not (isinstance(old, MatVec) and isinstance(new, MatVec)):
        return None
    same_sums = np.array_equal(old.weights, new.weights) and np.array_equal(old.bias, new.bias)
    if old.name not in layout.matrices and not same_sums:
        return "has other weights, and the hardware's are a pool's"
    if (old.activation is None) != (new.activation is None):
        return "has an activation in only one of the two"
    if new.activation:
        bank = layout.thresholds[new.name]
        if bank.rows * bank.lanes % len(new.activation.thresholds):
            return "has more different rows of thresholds"
        if bits_for(new.sum_high.max() + 1) > bank.x_bits:
            return f"has sums of more than {bank.x_bits} bits"
    return None


def _layout_from_parameters(rtl: Path, network: Network) -> Layout:
    """For designs from before tables.json, whose layout is in their folding and their RTL's parameters."""
    top = read_record(rtl / RELOADING / "settings.json")["settings"]["name"]
    foldings = {
        row["name"]: row["folding"] for row in read_record(rtl / RELOADING / "folding.json")["layers"]
    }
    layout = Layout()
    for layer in (layer for layer in network.layers if isinstance(layer, MatVec)):
        file = rtl / f"{top}_{layer.name}.sv"
        p, dsp = _parameters(file, "gw_matvec"), None
        if p["DSP_OUTPUTS"]:
            dsp = DspEncoding(p["DSP_LANES"], p["DSP_W_BITS"], p["DSP_CHAIN"], p["DSP_OFFSET"])
        dots = DotsLayout(LutEncoding(p["X_BITS"], p["W_BITS"], bool(p["UNIT_TOP"])), dsp, p["DSP_OUTPUTS"])
        together = Together(*(foldings[layer.name].get(name, 1) for name in Together._fields))
        layout.matrices[layer.name] = MatrixLayout(
            together, dots, p["SUM_BITS"], p["WEIGHTS_BASE"], p["BIASES_BASE"]
        )
        if layer.activation:
            p = _parameters(file, "gw_threshold")
            names = ("ROWS", "LANES", "X_BITS", "Y_BITS", "THRESHOLDS_BASE", "LOAD_STRIDE", "FALLING_BASE")
            layout.thresholds[layer.name] = ThresholdLayout(*(p[name] for name in names))
    return layout


def _parameters(file: Path, module: str) -> dict[str, int]:
    """The whole-number parameters of the one instance of `module`."""
    text = file.read_text(encoding="utf-8") if file.is_file() else ""
    if not (instance := re.search(rf"\b{module} #\(([^;]*);", text)):
        raise GatewrightError(f"{file} is missing or has no {module}. Give the rtl/ folder as it was built.")
    numbers = re.findall(r"\.([A-Z_]+)\((?:1'b|64'sd)?(-?\d+)\)", instance[1])
    return {name: int(value) for name, value in numbers}
