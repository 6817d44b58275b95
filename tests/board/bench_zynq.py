"""A cocotb bench: the PYNQ driver on a design's Zynq wrapper, with cocotbext-axi in the place of PYNQ's IP.

The driver blocks, so it runs in a thread of its own.
"""

import os
import random
import runpy
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles
from cocotbext import axi

DRAM_BASE = 0x1230_0000


class Buffer(np.ndarray):
    device_address = DRAM_BASE

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    flush = invalidate = __exit__


class Memory:
    """The buffer that the driver has allocated at DRAM_BASE. Any other address is an error."""

    buffer = None

    def _span(self, address, length):
        assert DRAM_BASE <= address <= DRAM_BASE + self.buffer.size - length
        return self.buffer[address - DRAM_BASE :][:length]

    async def read(self, address, length):
        return self._span(address, length).tobytes()

    async def write(self, address, data):
        self._span(address, len(data))[:] = np.frombuffer(data, np.uint8)


def stalling(channel):
    choices = random.Random(1)
    channel.set_pause_generator(choices.random() < 0.3 for _ in count())
    return channel


@cocotb.test(timeout_time=2, timeout_unit="ms")
async def infer(dut):
    rtl, overlay, memory = Path(os.environ["RTL"]), SimpleNamespace(), Memory()
    clocked = (dut.aclk, dut.aresetn, False)
    dut.aresetn.value = 0
    Clock(dut.aclk, 10, "ns").start()
    driver = {}

    if hasattr(dut, "s_axis_tdata"):
        source = stalling(axi.AxiStreamSource(axi.AxiStreamBus.from_prefix(dut, "s_axis"), *clocked))
        sink = stalling(axi.AxiStreamSink(axi.AxiStreamBus.from_prefix(dut, "m_axis"), *clocked))

        async def receive(buffer):
            buffer[:] = np.frombuffer((await sink.recv()).tdata, np.uint8).reshape(buffer.shape)

        overlay.dma = SimpleNamespace(
            sendchannel=SimpleNamespace(
                transfer=resume(lambda data: source.send(data.tobytes())), wait=resume(source.wait)
            ),
            recvchannel=SimpleNamespace(transfer=resume(receive), wait=lambda: None),
        )
    if hasattr(dut, "s_axil_awaddr"):
        lite = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(dut, "s_axil"), *clocked)
        for channel in (lite.write_if.aw_channel, lite.write_if.b_channel, lite.read_if.r_channel):
            stalling(channel)
        overlay.accelerator = SimpleNamespace(read=resume(lite.read_dword), write=resume(lite.write_dword))

    if hasattr(dut, "dram_base"):
        dut.dram_base.value = 0
        for port in os.environ["DRAM_PORTS"].split():
            if hasattr(dut, f"{port}_araddr"):
                stalling(
                    axi.AxiSlaveRead(
                        axi.AxiReadBus.from_prefix(dut, port), *clocked[:2], memory, False
                    ).r_channel
                )
            if hasattr(dut, f"{port}_awaddr"):
                stalling(
                    axi.AxiSlaveWrite(
                        axi.AxiWriteBus.from_prefix(dut, port), *clocked[:2], memory, False
                    ).w_channel
                )

        async def set_base(_, word):
            memory.buffer, dut.dram_base.value = driver["accelerator"].dram, word
            await ClockCycles(dut.aclk, 4)

        overlay.base = SimpleNamespace(write=resume(set_base))

    sys.modules["pynq"] = SimpleNamespace(
        Overlay=lambda _: overlay, allocate=lambda shape, kind: np.zeros(shape, kind).view(Buffer)
    )
    accelerator = driver["accelerator"] = runpy.run_path(rtl / "xilinx/pynq_driver.py")["Accelerator"]()
    await ClockCycles(dut.aclk, 32)
    dut.aresetn.value = 1

    def run():
        if weights := os.environ.get("WEIGHTS"):
            for address, word in np.load(weights).tolist():
                accelerator.registers.write(address, word)
        return accelerator.infer(np.load(os.environ["INPUTS"]))

    np.save(os.environ["OUTPUTS"], await bridge(run)())
