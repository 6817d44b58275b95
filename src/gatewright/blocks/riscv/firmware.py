"""Compile a neuron's C file into the writes that load it into a unit."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gatewright.blocks.riscv.hodgkin_huxley import tables_header
from gatewright.eda.tools import tool
from gatewright.errors import GatewrightError
from gatewright.paths import RTL

FIRMWARE = RTL / "riscv" / "firmware"
BUILT_IN = ("hodgkin_huxley", "lif")
CODE_WORDS, DATA_WORDS = 1024, 2048
MOST_NEURONS = 1 << 16
START = 0xFFFF

_STACK_BYTES = 512
_SIZES = slice(4, 8)  # the words in which unit.c says where its sections end
# No compressed instructions: a whole one that straddles two words costs a cycle after each jump.
_TARGET = ("--target=riscv32", "-march=rv32im", "-mabi=ilp32", "-mno-relax", "-ffreestanding")
_INCLUDE = re.compile(r'#\s*include\s*"([^"\n]+)"')
_HINTS = {
    "undefined symbol": "The unit has no C library, floating point or 64-bit division.",
    "region 'code'": "Shorten the program, or give the unit more `code_words`.",
    "region 'data'": "Use fewer neurons or smaller tables, or give the unit more `data_words`.",
}


@dataclass(frozen=True)
class Program:
    writes: list[tuple[int, int]]
    """(address, word) for the unit's load port. The first stops the processor and the last starts it."""
    code_bytes: int
    data_bytes: int
    """Stack, tables and every neuron's state."""


def build_program(
    neuron: str | Path,
    neurons: int,
    defines: Mapping[str, int] | None = None,
    code_words: int = CODE_WORDS,
    data_words: int = DATA_WORDS,
) -> Program:
    """`neuron` is one of BUILT_IN or a C file, and `defines` are its macros."""
    sizes = {"CODE_BYTES": 4 * code_words, "DATA_BYTES": 4 * data_words, "STACK_BYTES": _STACK_BYTES}
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch:
        folder = Path(scratch)
        options = [*_TARGET, *compiler_options(neuron, neurons, defines, folder), "-ffunction-sections"]
        compiling = [*options, "-c", FIRMWARE / "unit.c", "-o", "unit.o"]
        tool("clang").run(compiling, task=f"compile the neuron {neuron}", cwd=folder)
        linking = [f"--defsym={name}={size}" for name, size in sizes.items()]
        linking += ["-T", str(FIRMWARE / "unit.ld"), "--gc-sections", "--entry=0x80", "--oformat=binary"]
        try:
            tool("lld").run(
                [*linking, "unit.o", "-o", "unit.bin"], task=f"link the neuron {neuron}", cwd=folder
            )
        except GatewrightError as error:
            hints = [hint for symptom, hint in _HINTS.items() if symptom in str(error)]
            raise GatewrightError("\n".join([str(error), *hints])) from None
        words = np.fromfile(folder / "unit.bin", "<u4").tolist()
    code_end, data_start, data_end, zeros_end = (address // 4 for address in words[_SIZES])
    writes = [(address, words[address]) for address in (*range(code_end), *range(data_start, data_end))]
    return Program([*writes, (START, 0)], 4 * code_end, 4 * (zeros_end - data_start) + _STACK_BYTES)


def neuron_source(neuron: str | Path) -> Path:
    path = FIRMWARE / f"{neuron}.c" if neuron in BUILT_IN else Path(neuron).expanduser().absolute()
    if not path.is_file():
        raise GatewrightError(f"There is no neuron {neuron}. Name a C file, or one of {', '.join(BUILT_IN)}.")
    return path


def included_files(neuron: str | Path) -> list[Path]:
    """A neuron's C file, the headers beside it, and whatever these include from other folders."""
    source = neuron_source(neuron)
    found = [path.resolve() for path in (source, *sorted(source.parent.glob("*.h")))]
    for path in found:  # it grows meanwhile
        for name in _INCLUDE.findall(path.read_text(errors="replace")):
            included = (path.parent / name).resolve()
            if included.is_file() and included not in found:
                found.append(included)
    return found


def compiler_options(
    neuron: str | Path, neurons: int, defines: Mapping[str, int] | None, folder: Path
) -> list[str | Path]:
    """What makes the unit's compiler and the workstation's read a neuron alike. Tables go into `folder`."""
    if not 1 <= neurons <= MOST_NEURONS:
        raise GatewrightError(f"A unit holds 1 to {MOST_NEURONS:,} neurons, not {neurons:,}.")
    macros = {**(defines or {}), "NEURONS": neurons}
    for name, value in macros.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or not isinstance(value, int | np.integer):
            raise GatewrightError(f"The define {name!r}: {value!r} is not a C name with a whole number.")
    (folder / "hodgkin_huxley_tables.h").write_text(tables_header())
    return [
        *("-std=gnu17", "-O2", "-fwrapv", "-funsigned-char", "-I", FIRMWARE, "-I", folder),
        *(f"-D{name}=({value:d})" for name, value in macros.items()),
        *("-include", neuron_source(neuron)),
    ]
