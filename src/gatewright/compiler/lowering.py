"""The first stage: a model becomes the integer network and the host's share, and both are checked."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from gatewright.backend import Build
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.frontend.boundary import WEIGHTED
from gatewright.frontend.crosscheck import crosscheck, sample_limit
from gatewright.frontend.graph import Graph
from gatewright.frontend.input_type import InputTyping
from gatewright.frontend.lower import Lowered, lower
from gatewright.frontend.model_files import quantising_node, read_model
from gatewright.frontend.network import Network
from gatewright.frontend.report import LoweringReport
from gatewright.frontend.storage import save_network
from gatewright.runtime.host import Host
from gatewright.runtime.reference import Reference
from gatewright.runtime.samples import named_inputs

_CUSTOM_SAMPLES = 4
"""Each may make many of the network's frames."""


def lower_model(build: Build, like: Network | None = None) -> Lowered:
    """`like` is a reloadable network whose widths this one should take."""
    settings, inputs = build.settings, build.inputs

    def samples(graph: Graph) -> dict[str, NDArray]:
        return named_inputs(inputs, {name: source.shape[1:] for name, source in graph.inputs.items()})

    try:
        lowered = lower(
            build.model,
            typing=InputTyping(settings.input_type, settings.max_loss, settings.output_kind),
            samples=samples if inputs and not settings.before else None,
            top=settings.top_k,
            reloadable=settings.reloadable,
            like=like,
            channels_last=settings.before is not None,
        )
    except GatewrightError:
        _refuse_float(build.model)
        raise
    if settings.input_type and like is None and not any(each.input_type for each in lowered.entrances):
        raise GatewrightError(
            f"The model quantises its own input at {lowered.entrances[0].quantiser.name!r}, so the setting "
            "`input_type` cannot apply. Leave it out."
        )
    if settings.custom_stages:
        lowered.network.require_one_stream_each_way("Custom RTL", "Leave out `before` and `after`")
    return lowered


def _refuse_float(path: Path) -> None:
    model = read_model(path, with_external_data=False)
    if quantising_node(model) is None and any(node.op_type in WEIGHTED for node in model.graph.node):
        raise GatewrightError(
            f"Hardware needs a quantised model, and {path} is a float one. Give typical inputs with "
            "--calibration (.npy, .npz or a folder of images), and it is quantised on those."
        )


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
        limit = _CUSTOM_SAMPLES if settings.before else sample_limit(lowered, build.model)
        samples = reference.samples(build.inputs)[:limit]
        host, codes = reference.host, reference.codes(samples)
        inputs = None
        if not settings.before:
            inputs = lowered.graph.model_inputs(named_inputs(samples, host.input_shapes))
        agreement = crosscheck(lowered, build.model, inputs, codes, host.decode_by_name)
        LoweringReport(host=lowered.notes, qonnx_executor=agreement).save(folder / "report.json")
