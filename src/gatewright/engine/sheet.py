"""The README of an engine's rtl/ folder."""

from __future__ import annotations

from gatewright.engine.hardware import REGISTERS
from gatewright.engine.program import Program
from gatewright.runtime import driver
from gatewright.runtime.driver import Layout


def _frame(name: str, layout: Layout) -> str:
    shape = f"{layout.height} x {layout.width} x {layout.channels}"
    sizes = (layout.element_bytes, layout.pixel_bytes, layout.row_bytes, layout.size)
    return f"| {name} | {shape} | {' | '.join(f'{size:,}' for size in sizes)} |"


def interface_sheet(top: str, program: Program, notes: list[str]) -> str:
    host = "\n".join(f"- {note}" for note in notes)
    return f"""\
# {top}

An engine of {program.engine.lanes} lanes that runs a program from DRAM. The RTL holds nothing of the network:
for another, load that build's `host/program.bin`. `design.json` lists the sources in compilation order.

| port | |
| --- | --- |
| `clk`, `rst_n` | one clock; hold the synchronous reset low for 32 cycles |
| `s_axil_*` | AXI-Lite, 32-bit words |
| `m0_axi_*` | 64-bit AXI4: instructions, and all writes |
| `m1_axi_*` to `m3_axi_*` | 64-bit AXI4, read only: activations, then the two halves of the weights |
| `irq` | high from the end of a program until it is cleared or the next starts |

## A frame

1. Copy `host/program.bin` to DRAM, once. With its scratch space it needs {program.size:,} bytes.
2. Write the input's codes, which like the output's are unsigned and little-endian.
3. Write the three addresses, each a multiple of 8, then 1 to the control register.
4. After the interrupt, check that the status is {driver.DONE}, and read the output.

| | rows x pixels x codes | bytes a code | a pixel | a row | in all |
| --- | --- | ---: | ---: | ---: | ---: |
{_frame("input", program.input)}
{_frame("output", program.output)}

The ports are not cache-coherent. `host/host.py` turns the model's inputs into codes and codes into its
outputs, `host/driver.py` lays them out, and `host/program.txt` is the program as text.

{host}

## Registers

`gw_engine_registers.h` has them for C, and `host/registers.py` for Python. This engine's `identity` is
{program.engine.identity:#010x}, which must be that in `program.json`.

{REGISTERS.markdown()}
"""
