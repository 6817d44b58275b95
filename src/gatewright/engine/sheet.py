"""The README of an engine's rtl/ folder."""

from __future__ import annotations

from gatewright.engine.compiler import Program
from gatewright.runtime import driver
from gatewright.runtime.driver import Layout


def _frame(name: str, layout: Layout) -> str:
    shape = f"{layout.height} x {layout.width} x {layout.channels}"
    sizes = (layout.element_bytes, layout.pixel_bytes, layout.row_bytes, layout.size)
    return f"| {name} | {shape} | {' | '.join(f'{size:,}' for size in sizes)} |"


def interface_sheet(top: str, program: Program, notes: list[str]) -> str:
    registers = {
        driver.CONTROL: "control: write 1 to start",
        driver.STATUS: "status: 1 running, 2 done, 4 bad instruction, 8 bus error; write 2 to clear `irq`",
        driver.PROGRAM: "the program's address",
        driver.INPUT: "the input's address",
        driver.OUTPUT: "the output's address",
        driver.IDENTITY: f"{program.engine.identity:#010x}, which must be the `identity` in `program.json`",
        driver.INSTRUCTION: "the instruction at which fetching stopped",
    } | {address: f"`{name}` of the last run" for name, address in driver.COUNTERS.items()}
    listed = "\n".join(f"| {address:#04x} | {text} |" for address, text in registers.items())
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

| address | register |
| --- | --- |
{listed}
"""
