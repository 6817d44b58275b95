"""Writes a plan as RTL."""

from __future__ import annotations

import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gatewright.dataflow.kernels.base import Folding
from gatewright.dataflow.kernels.ends import CustomKernel
from gatewright.dataflow.kernels.movement import emit_adapter
from gatewright.dataflow.layer_module import LayerModule
from gatewright.dataflow.plan import Plan, Stage
from gatewright.dataflow.reloading import LAYOUT
from gatewright.dataflow.tables import AddressMap, Layout
from gatewright.design import Design
from gatewright.errors import GatewrightError
from gatewright.frontend.network import Window
from gatewright.hdl.module import Link
from gatewright.hdl.stitch import Unit, write_design


@dataclass
class Assembly:
    design: Design
    links: dict[str, Link]
    """Each kernel's output stream, in order."""
    layout: Layout
    """The writable tables, which a reloadable build stores."""
    signature: int
    """A checksum of all that must be the same for one build's table writes to suit another's RTL."""


def assemble(plan: Plan, folder: Path, name: str, reloadable: bool = False) -> Assembly:
    port, *stages = plan.stages
    links = {port.kernel.name: Link(port.kernel.name, port.folding.simd, port.kernel.output.bits)}
    tables, units = AddressMap(reloadable), []
    for stage in stages:
        sources = [links[source] for source in stage.kernel.inputs]
        if stage is stages[-1] and not any(stage.cost):
            links[stage.kernel.name] = sources[0]
            break
        units.append(emit_unit(stage, f"{name}_{stage.kernel.name}", sources, tables, plan.period))
        links[stage.kernel.name] = units[-1].output

    signature = zlib.crc32((tables.layout.model_dump_json() + "".join(map(_structure, stages))).encode())
    last = stages[-1].kernel
    beats = last.frames * last.output.size // links[last.name].lanes
    custom = [file for s in stages if isinstance(s.kernel, CustomKernel) for file in s.kernel.stage.files]
    design = write_design(
        folder,
        name,
        links[port.kernel.name],
        units,
        beats,
        extra_sources=_read(custom),
        signature=signature,
        lut_before_carry=last.fabric.lut_before_carry,
    )
    if reloadable:
        tables.layout.save(folder / LAYOUT)
    return Assembly(design, links, tables.layout, signature)


def emit_unit(stage: Stage, name: str, sources: list[Link], tables: AddressMap, period: int = 0) -> Unit:
    summary = f"The layer {stage.kernel.name} ({stage.kernel.kind}), with what feeds it."
    module, fed = LayerModule(name, summary, layer=stage.kernel.name, tables=tables, period=period), []
    for link, feed in zip(Unit.begin(module, sources), stage.feeds, strict=True):
        link = emit_adapter(module, link, feed.wanted)
        queue = {"WIDTH": link.width, "DEPTH": feed.depth, "BLOCK": feed.block}
        fed.append(module.stage("gw_fifo", queue, link, link.lanes) if feed.depth else link)
    return Unit.end(stage.kernel.name, module, sources, stage.kernel.emit(stage.folding, module, fed))


def _structure(stage: Stage) -> str:
    kernel = stage.kernel
    sizes = [int(kernel.output.size), int(kernel.output.bits)]
    # Hardware in the field has signatures from before `turns`.
    folding = stage.folding if stage.folding.turns > 1 else stage.folding[: Folding._fields.index("turns")]
    return json.dumps(
        [kernel.name, kernel.inputs, sizes, folding, getattr(kernel, "window", None)], default=_plain
    )


def _plain(value: Window | np.integer) -> object:
    return vars(value) if isinstance(value, Window) else int(value)


def _read(files: list[Path]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for file in files:
        try:
            text = file.read_text(encoding="utf-8")
        except (OSError, UnicodeDecodeError) as error:
            raise GatewrightError(f"Cannot read the custom RTL {file}: {error}") from error
        if texts.setdefault(file.name, text) != text:
            raise GatewrightError(f"The custom RTL has two different files named {file.name}. Rename one.")
    return texts
