"""The first stage: a model becomes the integer network and the host's share, and both are checked."""

from __future__ import annotations

import numpy as np
import onnx
from numpy.typing import NDArray

from gatewright.backend import Build
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.frontend.crosscheck import MAX_SAMPLES, crosscheck
from gatewright.frontend.graph import Graph
from gatewright.frontend.input_type import InputTyping
from gatewright.frontend.lower import Lowered, lower
from gatewright.frontend.network import Network
from gatewright.frontend.report import LoweringReport
from gatewright.frontend.storage import save_network
from gatewright.runtime.host import Host
from gatewright.runtime.reference import Reference
from gatewright.runtime.samples import read_samples

_CUSTOM_SAMPLES = 4
"""Each may make many of the network's frames."""


def lower_model(build: Build, like: Network | None = None) -> Lowered:
    """`like` is a reloadable network whose widths this one should take."""
    settings, inputs = build.settings, build.inputs

    def samples(graph: Graph) -> NDArray:
        assert inputs
        return read_samples(inputs, graph.input_shape[1:])

    lowered = lower(
        build.model,
        typing=InputTyping(settings.input_type, settings.max_loss, settings.output_kind),
        samples=samples if inputs and not settings.before else None,
        top=settings.top_k,
        reloadable=settings.reloadable,
        like=like,
        channels_last=settings.before is not None,
    )
    if settings.input_type and not lowered.input_type and like is None:
        raise GatewrightError(
            f"The model quantises its own input at {lowered.quantiser.name!r}, so the setting `input_type` "
            "cannot apply. Leave it out."
        )
    return lowered


def write_network(build: Build, like: Network | None = None) -> None:
    """The check comes now, before any long job starts."""
    lowered, settings = lower_model(build, like), build.settings
    with atomic_path(build.network) as folder:
        (folder / "host").mkdir(parents=True)
        save_network(lowered.network, folder / "network.onnx")
        np.savez(folder / "host" / "model.npz", allow_pickle=False, **lowered.host_arrays)
        for name, part in lowered.host_models.items():
            onnx.save(part, folder / "host" / f"{name}.onnx")
        reference = Reference(lowered.network, Host(folder / "host"), settings)
        samples = reference.samples(build.inputs)[: _CUSTOM_SAMPLES if settings.before else MAX_SAMPLES]
        inputs = None if settings.before else lowered.graph.model_inputs(samples)
        agreement = crosscheck(lowered, build.model, inputs, reference.codes(samples), reference.host.decode)
        LoweringReport(host=lowered.notes, qonnx_executor=agreement).save(folder / "report.json")
