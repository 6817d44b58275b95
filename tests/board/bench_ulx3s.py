"""A cocotb bench: the ULX3S's top level, with its serial pins joined to a pseudo-terminal."""

import os
import pty
import select
import tty
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, Timer

# The host's bits are 1% short of 3 Mbaud, and the design's clock is unrelated to the oscillator.
BIT_PS, CLOCK_PS = 330_000, 61_002


async def listen(line, terminal):
    while True:
        await FallingEdge(line)
        await Timer(BIT_PS // 2, "ps")
        byte = 0
        for place in range(9):
            await Timer(BIT_PS, "ps")
            byte |= int(line.value) << place
        assert byte >> 8, "no stop bit"
        os.write(terminal, bytes([byte & 0xFF]))


@cocotb.test()
async def serve(dut):
    """Runs for as long as the link named by PORT exists."""
    terminal, port = pty.openpty()
    tty.setraw(port)
    dut.ftdi_txd.value, dut.u_EHXPLLL.locked.value = 1, 0
    Clock(dut.clk_25mhz, 40_000, "ps", impl="gpi").start()
    Clock(dut.u_EHXPLLL.clock, CLOCK_PS, "ps", impl="gpi").start()
    await Timer(1, "us")
    dut.u_EHXPLLL.locked.value = 1
    cocotb.start_soon(listen(dut.ftdi_rxd, terminal))
    await Timer(5, "us")
    link = Path(os.environ["PORT"])
    link.symlink_to(os.ttyname(port))
    while link.is_symlink():
        if not select.select([terminal], [], [], 0.002)[0]:
            await Timer(20, "us")
            continue
        for byte in os.read(terminal, 4096):
            for level in (0, *(byte >> place & 1 for place in range(8)), 1):
                dut.ftdi_txd.value = level
                await Timer(BIT_PS, "ps")
