"""The README of an engine's rtl/ folder."""

from __future__ import annotations

from gatewright.engine import driver
from gatewright.engine.compiler import Program
from gatewright.engine.driver import Layout


def _frame(layout: Layout) -> str:
    return (
        f"{layout.size:,} bytes: {layout.height} rows, {layout.row_bytes:,} bytes apart, of {layout.width} pixels, "
        f"{layout.pixel_bytes:,} bytes apart, of {layout.channels:,} unsigned {8 * layout.element_bytes}-bit codes"
    )


def interface_sheet(top: str, program: Program, notes: list[str]) -> str:
    counters = "\n".join(
        f"| {address:#04x} | `{name}` of the last run |" for name, address in driver.COUNTERS.items()
    )
    host = "\n".join(f"- {note}" for note in notes)
    return f"""\
# {top}

An engine of {program.engine.lanes} lanes that runs a program from DRAM. The RTL holds nothing of the network: for another,
load that build's `host/program.bin`. `design.json` lists the sources in compilation order.

| port | |
| --- | --- |
| `clk`, `rst_n` | one clock; hold the synchronous reset low for 32 cycles |
| `s_axil_*` | AXI-Lite, 32-bit words |
| `m0_axi_*` | 64-bit AXI4: instructions, and all writes |
| `m1_axi_*` to `m3_axi_*` | 64-bit AXI4, read only: activations, then the two halves of the weights |
| `irq` | high from the end of a program until it is cleared or the next starts |

## A frame

1. Copy `host/program.bin` to DRAM, once. With its scratch space it needs {program.size:,} bytes.
2. Write the input. It is {_frame(program.input)}.
3. Write the three addresses, each a multiple of 8, then 1 to the control register.
4. After the interrupt, check that the status is {driver.DONE}, and read the output. It is {_frame(program.output)}.

The ports are not cache-coherent. `host/host.py` turns the model's inputs into codes and codes into its outputs,
`host/driver.py` lays them out, and `host/program.txt` is the program as text.

{host}

| address | register |
| --- | --- |
| {driver.CONTROL:#04x} | control: write 1 to start |
| {driver.STATUS:#04x} | status: {driver.RUNNING} running, {driver.DONE} done, {driver.BAD_INSTRUCTION} bad instruction, {driver.BUS_ERROR} bus error; write {driver.DONE} to clear `irq` |
| {driver.PROGRAM:#04x}, {driver.INPUT:#04x}, {driver.OUTPUT:#04x} | the addresses of the program, the input and the output |
| {driver.IDENTITY:#04x} | {program.engine.identity:#010x}; a program runs only on an engine with the `identity` in its `program.json` |
| {driver.INSTRUCTION:#04x} | the instruction at which fetching stopped |
{counters}
"""
