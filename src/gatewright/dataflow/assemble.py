"""Writes a plan as RTL."""

from __future__ import annotations

import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gatewright.dataflow.kernels.base import Folding, Kernel
from gatewright.dataflow.kernels.ends import CustomKernel, PortKernel
from gatewright.dataflow.kernels.movement import emit_adapter
from gatewright.dataflow.layer_module import LayerModule
from gatewright.dataflow.plan import Plan, Stage
from gatewright.dataflow.reloading import LAYOUT
from gatewright.dataflow.tables import AddressMap, Layout
from gatewright.design import Design
from gatewright.errors import GatewrightError
from gatewright.frontend.network import Window
from gatewright.hdl.module import Link
from gatewright.hdl.stitch import End, Ends, Unit, write_design


@dataclass
class Assembly:
    design: Design
    ends: Ends
    layout: Layout
    """The writable tables, which a reloadable build stores."""
    signature: int
    """A checksum of all that must be the same for one build's table writes to suit another's RTL."""


def assemble(plan: Plan, folder: Path, name: str, reloadable: bool = False) -> Assembly:
    links: dict[str, Link] = {}
    tables, units = AddressMap(reloadable), []
    for stage in plan.stages:
        kernel = stage.kernel
        sources = [links[source] for source in kernel.inputs]
        if not sources:
            links[kernel.name] = Link(kernel.name, stage.folding.simd, kernel.output.bits)
        elif isinstance(kernel, PortKernel) and not any(stage.cost):
            links[kernel.name] = sources[0]
        else:
            units.append(emit_unit(stage, f"{name}_{kernel.name}", sources, tables, plan.period))
            links[kernel.name] = units[-1].output

    def end_at(port: Kernel) -> End:
        return End(links[port.name], port.frames * port.output.size // links[port.name].lanes)

    kernels = [stage.kernel for stage in plan.stages]
    ports = [kernel for kernel in kernels if isinstance(kernel, PortKernel)]
    ends = Ends.of([end_at(p) for p in ports if not p.inputs], [end_at(p) for p in ports if p.inputs])
    structure = "".join(_structure(stage) for stage in plan.stages if stage.kernel.inputs)
    signature = zlib.crc32((tables.layout.model_dump_json() + structure).encode())
    custom = [file for kernel in kernels if isinstance(kernel, CustomKernel) for file in kernel.stage.files]
    design = write_design(
        folder,
        name,
        ends,
        units,
        extra_sources=_read(custom),
        table_words=tables.words if reloadable else None,
        signature=signature,
        lut_before_carry=kernels[0].fabric.lut_before_carry,
    )
    if reloadable:
        tables.layout.save(folder / LAYOUT)
    return Assembly(design, ends, tables.layout, signature)


def emit_unit(stage: Stage, name: str, sources: list[Link], tables: AddressMap, period: int = 0) -> Unit:
    summary = f"The layer {stage.kernel.name} ({stage.kernel.kind}), with what feeds it."
    module, fed = LayerModule(name, summary, layer=stage.kernel.name, tables=tables, period=period), []
    for link, feed in zip(Unit.begin(module, sources, tables.writable), stage.feeds, strict=True):
        link = emit_adapter(module, link, feed.wanted)
        queue = {"WIDTH": link.width, "DEPTH": feed.depth, "BLOCK": feed.block}
        fed.append(module.stage("gw_fifo", queue, link, link.lanes) if feed.depth else link)
    unit = Unit.end(stage.kernel.name, module, sources, stage.kernel.emit(stage.folding, module, fed))
    unit.streamed = module.streamed
    return unit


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
