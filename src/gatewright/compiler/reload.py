"""New weights for hardware that was built reloadable, checked on that same RTL."""

from __future__ import annotations

import math
import shutil
import tempfile
from pathlib import Path

import numpy as np

from gatewright.backend import Build
from gatewright.compiler.given import existing
from gatewright.compiler.hardware import all_cores
from gatewright.compiler.lowering import write_network
from gatewright.dataflow import backend as dataflow
from gatewright.dataflow.reloading import RELOADING, stored_settings, table_writes
from gatewright.frontend.fixed_point import FixedPoint
from gatewright.frontend.storage import load_network
from gatewright.outputs import writing_folder
from gatewright.runtime.host import Host
from gatewright.runtime.reference import Reference
from gatewright.runtime.samples import save_outputs
from gatewright.runtime.shipping import write_host


def reload(model: Path, inputs: Path | None, rtl: Path, out: Path) -> None:
    """Writes `out`/host/ and `out`/outputs.npy."""
    settings = stored_settings(rtl)
    settings.input_type = settings.input_type or _input_type(Host(rtl / "host"))
    old = load_network(rtl / RELOADING / "network.onnx")
    with (
        writing_folder(out, "reload", ["outputs.npy", "host/model.npz"]) as result,
        tempfile.TemporaryDirectory(prefix="gatewright-") as scratch,
    ):
        build = Build(
            Path(scratch), settings, existing(model), inputs, hardware=rtl.absolute(), jobs=all_cores()
        )
        write_network(build, like=old)
        reference = Reference.load(build.network, settings)
        writes = table_writes(rtl, old, reference.network)
        host = build.rtl / "host"
        write_host(build.network, host)
        np.save(host / "tables.npy", writes)
        shutil.copy(rtl / "host" / "ports.json", host)
        shutil.copy(rtl / RELOADING / "folding.json", build.folder)
        outputs, _ = dataflow.simulate(build, reference.samples(inputs))
        save_outputs(result, outputs)
        shutil.copytree(host, result / "host")


def _input_type(host: Host) -> FixedPoint:
    """The type that the hardware's input has, in case the new model does not quantise its own."""
    low, high = host.arrays["input_levels"].tolist()
    fraction_bits = -round(math.log2(host.arrays["input_scale"].max()))
    return FixedPoint.model_construct(
        bits=(high - low).bit_length(), fraction_bits=fraction_bits, signed=low < 0
    )
