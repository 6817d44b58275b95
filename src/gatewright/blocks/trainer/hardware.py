"""The trainer's RTL as a design, for one setting and one shape of network."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from pathlib import Path

from gatewright.blocks.trainer.setting import Setting, Shape
from gatewright.blocks.trainer.tanh import EXTRA_BITS, tanh_table
from gatewright.design import Design, DramPort, Stream
from gatewright.files import atomic_path
from gatewright.hdl.pins import Pin, design_pins
from gatewright.paths import RTL

TOP = "gw_trainer_top"
_COMMON = ("counter", "delay", "ram", "fifo", "axil_bus", "axi_bursts", "axi_reader", "axi_writer")
_DRAM = DramPort(name="m_axi", bits=32)


def write_design(folder: Path, setting: Setting, shape: Shape, max_samples: int) -> Design:
    """The whole trainer, with room for `max_samples` or more."""
    depth = max(2, 1 << (max_samples - 1).bit_length())
    parameters = {
        **dict(zip(("INPUTS", "HIDDEN", "OUTPUTS"), shape, strict=True)),
        "MAX_SAMPLES": depth,
        "GUARD": setting.guard_bits,
        "RATE_SHIFT": setting.rate_shift,
        "MOMENTUM_SHIFT": setting.momentum_shift,
        "STEP_BITS": setting.step_bits,
        "BATCH": min(setting.batch or 0, depth),
        "EXTERNAL": int(setting.external_weights),
    }
    full = Design(folder=folder, top=TOP, files=[], lite_address_bits=8, interrupt=True, dram_ports=[_DRAM])
    design = full if setting.external_weights else full.model_copy(update={"dram_ports": []})
    pins = design_pins(design)
    idle = [pin for pin in design_pins(full) if pin not in pins]
    return _write(design, setting, _top("gw_trainer", parameters | _tanh_parameters(setting), pins, idle))


def write_tanh_design(folder: Path, setting: Setting) -> Design:
    """One activation unit alone between two streams, to try every input code and count its resources."""
    sources = [Stream(name="s_axis", bits=setting.word_bits)]
    sinks = [Stream(name="m_axis", bits=setting.fraction_bits + 2)]
    design = Design(folder=folder, top=TOP, files=[], sources=sources, sinks=sinks)
    top = _top("gw_trainer_tanh_stream", _tanh_parameters(setting), design_pins(design), [])
    return _write(design, setting, top)


def _tanh_parameters(setting: Setting) -> dict[str, int]:
    table = tanh_table(setting.activation, setting.fraction_bits)
    return {
        "WORD": setting.word_bits,
        "FRACTION": setting.fraction_bits,
        "SLOPED": int(setting.activation != "table"),
        "SEGMENT_BITS": len(table.slopes).bit_length() - 1,
        "TAIL": table.tail,
    }


def _tanh_image(setting: Setting) -> str:
    table = tanh_table(setting.activation, setting.fraction_bits)
    if setting.activation == "table":
        words = table.intercepts >> EXTRA_BITS
    else:
        starts = table.intercepts + (1 << EXTRA_BITS - 1)
        words = table.slopes << setting.fraction_bits + EXTRA_BITS + 1 | starts
    return "".join(f"{word:x}\n" for word in words)


def _top(module: str, parameters: Mapping[str, int], pins: list[Pin], idle: list[Pin]) -> str:
    ports = [f"{'input ' if pin.driven else 'output'} logic [{pin.bits - 1}:0] {pin.name}" for pin in pins]
    values = [f".{name}({value})" for name, value in parameters.items()]
    ties = [f".{pin.name}({pin.bits}'d0)" if pin.driven else f".{pin.name}()" for pin in idle]
    wires = [f".{name}({name})" for name in ["clk", *(pin.name for pin in pins)]]
    lists = [["input  logic clk", *ports], values, wires + ties]
    header, overrides, connections = (",\n".join(f"    {item}" for item in items) for items in lists)
    return (
        f"module {TOP} (\n{header}\n);\n  {module} #(\n{overrides}\n  ) u (\n{connections}\n  );\nendmodule\n"
    )


def _write(design: Design, setting: Setting, top: str) -> Design:
    own = sorted((RTL / "trainer").glob("*.sv"), key=lambda path: (not path.stem.endswith("_pkg"), path.name))
    sources = [RTL / "common" / f"gw_{name}.sv" for name in _COMMON] + own
    with atomic_path(design.folder) as scratch:
        scratch.mkdir()
        files = [Path(shutil.copy(path, scratch)).name for path in sources]
        (scratch / f"{TOP}.sv").write_text(top)
        (scratch / "tanh.hex").write_text(_tanh_image(setting))
        design.model_copy(update={"folder": scratch, "files": [*files, f"{TOP}.sv"]}).save()
    return Design.load(design.folder)
