"""Writes a plan as RTL."""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.dataflow.kernels.ends import CustomKernel
from gatewright.dataflow.kernels.movement import emit_adapter
from gatewright.dataflow.plan import Plan, Stage
from gatewright.design import Design
from gatewright.errors import GatewrightError
from gatewright.hdl.module import Link, Module, Tables
from gatewright.hdl.stitch import Unit, write_design

_TABLE_CONTENTS = re.compile(r"\.(WEIGHTS|BIASES|THRESHOLDS|FALLING)\([^()]*\)")


@dataclass
class Assembly:
    design: Design
    links: dict[str, Link]
    """Each kernel's output stream, in order."""
    table_writes: NDArray[np.int64]
    """[write, (address, word)] for reloadable hardware."""
    signature: int
    """A checksum of the RTL without its tables' contents."""


def assemble(plan: Plan, folder: Path, name: str, reloadable: bool = False) -> Assembly:
    port, *stages = plan.stages
    links = {port.kernel.name: Link(port.kernel.name, port.folding.simd, port.kernel.output.bits)}
    tables, units = Tables(reloadable), []
    for stage in stages:
        sources = [links[source] for source in stage.kernel.inputs]
        if stage is stages[-1] and not any(stage.cost):
            links[stage.kernel.name] = sources[0]
            break
        units.append(emit_unit(stage, f"{name}_{stage.kernel.name}", sources, tables, plan.period))
        links[stage.kernel.name] = units[-1].output

    signature = zlib.crc32(_TABLE_CONTENTS.sub("", "".join(unit.module.text() for unit in units)).encode())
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
    return Assembly(design, links, np.vstack([np.empty((0, 2), np.int64), *tables.writes]), signature)


def emit_unit(stage: Stage, name: str, sources: list[Link], tables: Tables, period: int = 0) -> Unit:
    module = Module(name, f"The layer {stage.kernel.name} ({stage.kernel.kind}), with what feeds it.", tables)
    module.period, fed = period, []
    for link, feed in zip(Unit.begin(module, sources), stage.feeds, strict=True):
        link = emit_adapter(module, link, feed.wanted)
        queue = {"WIDTH": link.width, "DEPTH": feed.depth, "BLOCK": feed.block}
        fed.append(module.stage("gw_fifo", queue, link, link.lanes) if feed.depth else link)
    return Unit.end(stage.kernel.name, module, sources, stage.kernel.emit(stage.folding, module, fed))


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
