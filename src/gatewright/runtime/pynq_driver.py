# SPDX-License-Identifier: Apache-2.0
"""Runs a Gatewright design under PYNQ. NOT RUN on a board: it has met only a stand-in for PYNQ.

Once vivado.tcl has put design.bit and design.hwh beside this file, copy the design's folder to the board.

    accelerator = Accelerator()
    outputs = accelerator.infer(inputs)  # in the model's own shapes

For a design with custom RTL, use `stream`, `registers` and `load_dram` as its README.md describes.
"""

from __future__ import annotations

import json
import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pynq
from numpy.typing import NDArray

_HERE = Path(__file__).resolve().parent
_MOST_DMA_BYTES = 2**26 - 1


class Accelerator:
    def __init__(self, bitstream: Path | str = _HERE / "design.bit") -> None:
        self.design = json.loads((_HERE.parent / "design.json").read_text())
        self.overlay = pynq.Overlay(str(bitstream))
        self.dram: Any = None

    @property
    def registers(self) -> Any:
        """The AXI-Lite port, with `read(address)` and `write(address, word)`."""
        if self.design["dram_ports"] and self.dram is None:
            raise RuntimeError("Call load_dram first. Until then the design is in reset, and cannot answer.")
        return self.overlay.accelerator

    def load_dram(self, contents: NDArray[np.uint8]) -> None:
        """Start the design, with these bytes from its address 0. They stay in `dram`, a PYNQ buffer."""
        if self.dram is not None:
            raise RuntimeError(
                "The design is already reading its DRAM. Change `dram`, or make a new Accelerator."
            )
        self.dram = pynq.allocate((contents.size,), np.uint8)
        self.dram[:] = contents.ravel()
        self.dram.flush()
        self.overlay.base.write(0, int(self.dram.device_address) | 1)

    def stream(self, frames: NDArray[np.uint8], beats_out: int) -> NDArray[np.uint8]:
        """Send [frame, beat, byte] and return the same for the `beats_out` beats that answer each frame."""
        in_bytes, out_bytes = (-(-self.design[side][0]["bits"] // 8) for side in ("sources", "sinks"))
        count, beats, _ = frames.shape
        if count * beats * _dma_bytes(in_bytes) > _MOST_DMA_BYTES:
            raise ValueError(f"The DMA moves {_MOST_DMA_BYTES:,} bytes at most. Send fewer frames at a time.")
        dma, results = self.overlay.dma, np.empty((count, beats_out, out_bytes), np.uint8)
        with (
            pynq.allocate((count, beats, _dma_bytes(in_bytes)), np.uint8) as sent,
            pynq.allocate((beats_out, _dma_bytes(out_bytes)), np.uint8) as received,
        ):
            sent[:, :, :in_bytes] = frames
            dma.sendchannel.transfer(sent)
            for result in results:  # tlast ends a transfer
                dma.recvchannel.transfer(received)
                dma.recvchannel.wait()
                result[:] = received[:, :out_bytes]
            dma.sendchannel.wait()
        return results

    def infer(self, inputs: NDArray) -> NDArray:
        folder = _HERE.parent / "host"
        host = runpy.run_path(str(folder / "host.py"))["Host"](folder)
        if (folder / "program.bin").exists():
            return host.decode(self._run_engine(host.encode(inputs), folder), inputs)
        if self.design["dram_ports"] and self.dram is None:
            self.load_dram(np.fromfile(_HERE.parent / "weights.bin", np.uint8))
        lanes = json.loads((folder / "ports.json").read_text())["m_axis"]["lanes"]
        codes = host.encode(inputs)
        beats = host.pack(codes)
        frames = beats.reshape(len(codes), -1, beats.shape[1])
        received = self.stream(frames, host.arrays["output_places"].size // lanes)
        return host.decode(host.unpack(received), inputs)

    def _run_engine(self, codes: NDArray[np.int64], folder: Path) -> NDArray[np.int64]:
        driver = runpy.run_path(str(folder / "driver.py"))
        size, source, result = driver["read_layouts"](folder)
        frame = _whole_pages(size)
        answer = frame + _whole_pages(source.size)
        if self.dram is None:
            program = np.fromfile(folder / "program.bin", np.uint8)
            self.load_dram(np.pad(program, (0, answer + _whole_pages(result.size) - program.size)))
        results = []
        for data in source.pack(codes):
            self.dram[frame : frame + source.size] = data
            self.dram.flush()
            for register, value in driver["start"](0, frame, answer):
                self.registers.write(register, value)
            while (status := self.registers.read(driver["STATUS"])) & driver["RUNNING"]:
                pass
            driver["check"](status, self.registers.read(driver["INSTRUCTION"]))
            self.dram.invalidate()
            results.append(result.unpack(np.array(self.dram[answer : answer + result.size])))
        return np.vstack(results)


def _whole_pages(count: int) -> int:
    return -(-count // 4096) * 4096


def _dma_bytes(count: int) -> int:
    return 1 << (count - 1).bit_length()
