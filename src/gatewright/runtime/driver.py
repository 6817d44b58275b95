# SPDX-License-Identifier: Apache-2.0
"""The host's side of the engine: its registers, and frames as they lie in DRAM. It needs only NumPy.

size, source, result = read_layouts()
dram[program:] = open("program.bin", "rb").read()     # leave `size` bytes in all
dram[frame:] = source.pack(Host().encode(inputs))[0]
for register, value in start(program, frame, answer): write(register, value)
# Wait for the interrupt, then:
check(read(STATUS), read(INSTRUCTION))
outputs = Host().decode(result.unpack(dram[answer : answer + result.size]))
"""

from __future__ import annotations

import json
import runpy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def _registers() -> dict[str, int]:
    """A build ships them as registers.py, beside this file."""
    shipped = Path(__file__).with_name("registers.py")
    if shipped.is_file():
        return {name: value for name, value in runpy.run_path(str(shipped)).items() if name.isupper()}
    from gatewright.hdl.registers import register_map

    return register_map("engine").constants()


REGISTERS = _registers()
STATUS, IDENTITY, INSTRUCTION = REGISTERS["STATUS"], REGISTERS["IDENTITY"], REGISTERS["INSTRUCTION"]
RUNNING, DONE = REGISTERS["STATUS_RUNNING"], REGISTERS["STATUS_DONE"]
BAD_INSTRUCTION, BUS_ERROR = REGISTERS["STATUS_BAD_INSTRUCTION"], REGISTERS["STATUS_BUS_ERROR"]


@dataclass(frozen=True)
class Layout:
    """A tensor in DRAM: rows of pixels of unsigned little-endian codes."""

    height: int
    width: int
    channels: int
    element_bytes: int
    pixel_bytes: int
    row_bytes: int

    @property
    def size(self) -> int:
        return self.height * self.row_bytes

    def _codes(self, data: NDArray[np.uint8]) -> NDArray:
        strides = (self.size, self.row_bytes, self.pixel_bytes, self.element_bytes)
        shape = (data.size // self.size, self.height, self.width, self.channels)
        return np.ndarray(shape, f"<u{self.element_bytes}", data, strides=strides)

    def pack(self, codes: NDArray) -> NDArray[np.uint8]:
        """[frame, element] as [frame, byte]."""
        data = np.zeros((len(codes), self.size), np.uint8)
        self._codes(data)[:] = codes.reshape(len(codes), self.height, self.width, -1)
        return data

    def unpack(self, data: NDArray[np.uint8]) -> NDArray[np.int64]:
        codes = self._codes(np.ascontiguousarray(data, np.uint8))
        return codes.reshape(len(codes), -1).astype(np.int64)


def read_layouts(folder: Path = Path(__file__).parent) -> tuple[int, Layout, Layout]:
    """The bytes that the program needs with its scratch space, then the input's and the output's layout."""
    stored = json.loads((folder / "program.json").read_text())
    return stored["size"], Layout(**stored["input"]), Layout(**stored["output"])


def start(program: int, source: int, result: int) -> list[tuple[int, int]]:
    """The register writes that run one frame. The three addresses must be multiples of 8."""
    if any(address % 8 for address in (program, source, result)):
        raise ValueError("The engine's addresses must be multiples of 8.")
    writes = {"PROGRAM": program, "INPUT": source, "OUTPUT": result, "CONTROL": REGISTERS["CONTROL_START"]}
    return [(REGISTERS[name], value) for name, value in writes.items()]


def check(status: int, instruction: int) -> None:
    """Raise RuntimeError unless the last run ended well."""
    if status != DONE:
        cause = {BUS_ERROR: "DRAM refused an access", BAD_INSTRUCTION: "an instruction is bad"}
        found = [text for flag, text in cause.items() if status & flag] or ["it has not finished"]
        raise RuntimeError(f"The engine's status is {status:#x} at instruction {instruction}: {found[0]}.")
