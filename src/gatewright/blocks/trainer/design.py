"""The trainer's RTL as a design, for one setting and one shape of network."""

from pathlib import Path

from gatewright.blocks.trainer.setting import Setting, Shape
from gatewright.blocks.trainer.tanh import EXTRA_BITS, tanh_table
from gatewright.design import Design, DramPort, Stream
from gatewright.hdl.module import Module
from gatewright.hdl.pins import dram_pins
from gatewright.hdl.registers import register_map
from gatewright.hdl.sources import write_sources

TOP = "gw_trainer_top"
_DRAM = DramPort(name="m_axi", bits=32)


def write_design(folder: Path, setting: Setting, shape: Shape, max_samples: int) -> Design:
    """The whole trainer, with room for `max_samples` or more."""
    depth = max(2, 1 << (max_samples - 1).bit_length())
    parameters = {
        "INPUTS": shape.inputs,
        "HIDDEN": shape.hidden,
        "OUTPUTS": shape.outputs,
        "MAX_SAMPLES": depth,
        "GUARD": setting.guard_bits,
        "RATE_SHIFT": setting.rate_bits,
        "MOMENTUM_SHIFT": setting.momentum_shift,
        "STEP_BITS": setting.step_bits,
        "BATCH": min(setting.batch or 0, depth),
        "EXTERNAL": setting.external_weights,
    }
    address_bits = register_map("trainer").address_bits
    design = Design(folder=folder, top=TOP, lite_address_bits=address_bits, interrupt=True)
    unused = {}
    if setting.external_weights:
        design.dram_ports = [_DRAM]
    else:
        unused = {pin.name: "'0" if pin.driven else "" for pin in dram_pins(_DRAM)}
    top = Module.wrapping(design, "gw_trainer", parameters | _tanh_parameters(setting), unused)
    return write_sources(design, [top], extra=_tanh_image(setting))


def write_tanh_design(folder: Path, setting: Setting) -> Design:
    """One activation unit alone between two streams, to try every input code and count its resources."""
    sources = [Stream(name="s_axis", bits=setting.word_bits)]
    sinks = [Stream(name="m_axis", bits=setting.fraction_bits + 2)]
    design = Design(folder=folder, top=TOP, sources=sources, sinks=sinks)
    top = Module.wrapping(design, "gw_trainer_tanh_stream", _tanh_parameters(setting))
    return write_sources(design, [top], extra=_tanh_image(setting))


def _tanh_parameters(setting: Setting) -> dict[str, int]:
    table = tanh_table(setting.activation, setting.fraction_bits)
    return {
        "WORD": setting.word_bits,
        "FRACTION": setting.fraction_bits,
        "SLOPED": setting.activation != "table",
        "SEGMENT_BITS": len(table.slopes).bit_length() - 1,
        "TAIL": table.tail,
    }


def _tanh_image(setting: Setting) -> dict[str, str]:
    table = tanh_table(setting.activation, setting.fraction_bits)
    if setting.activation == "table":
        words = table.intercepts >> EXTRA_BITS
    else:
        starts = table.intercepts + (1 << (EXTRA_BITS - 1))
        words = table.slopes << (setting.fraction_bits + EXTRA_BITS + 1) | starts
    return {"tanh.hex": "".join(f"{word:x}\n" for word in words)}
