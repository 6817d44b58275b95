"""Instructions as bytes and as text. Their fields are read from the RTL's package."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from gatewright.engine.hardware import BEAT_BYTES, CHECK, PACKAGE, TERMS
from gatewright.errors import GatewrightError

INSTRUCTION_BYTES = 64
UNITS = ("conv", "weights", "load", "store")
OPCODES = ("", *UNITS, "end")
LOAD_MODES = ("words", "table", "pixels")
REGIONS = ("program", "input", "output")
MOST_PER_UNIT = 2**16 - 2
_BODIES = {"conv": "conv_t", "weights": "transfer_t", "load": "transfer_t", "store": "transfer_t"}
_OPCODE_BITS = 4


class FieldError(GatewrightError):
    """A number that its field cannot hold."""


@cache
def widths(struct: str) -> dict[str, int]:
    """The fields of a packed struct from its lowest bit up. Those of an inner struct are `outer.inner`."""
    text = re.sub(r"//.*", "", PACKAGE.read_text(encoding="utf-8"))
    (members,) = re.findall(rf"struct packed {{([^}}]*)}} {struct};", text)
    found: dict[str, int] = {}
    for kind, top, name in reversed(re.findall(r"(\w+) +(?:\[(\d+):0\] +)?(\w+);", members)):
        inner = {"": int(top or 0) + 1} if kind == "logic" else {f".{k}": v for k, v in widths(kind).items()}
        found |= {name + suffix: bits for suffix, bits in inner.items()}
    return found


def pack(struct: str, values: Mapping[str, int]) -> int:
    """Fields that are not given are zero."""
    assert values.keys() <= widths(struct).keys(), values
    number = 0
    for name, bits in reversed(widths(struct).items()):
        value = int(values.get(name, 0))
        if not 0 <= value < 1 << bits:
            raise FieldError(f"it needs {name} = {value:,} in an instruction, which holds {2**bits - 1:,}")
        number = number << bits | value
    return number


def unpack(struct: str, number: int) -> dict[str, int]:
    values = {}
    for name, bits in widths(struct).items():
        number, values[name] = divmod(number, 1 << bits)
    return values


@dataclass
class Instruction:
    opcode: str
    fields: dict[str, int] = field(default_factory=dict)
    after: dict[str, int] = field(default_factory=dict)
    """How many instructions each unit must have finished first."""
    layer: str = ""

    def encode(self) -> bytes:
        body = pack(_BODIES[self.opcode], self.fields) if self.opcode in _BODIES else 0
        operands = body << _after_bits() | pack("after_t", self.after)
        number = operands << _OPCODE_BITS | OPCODES.index(self.opcode)
        data = number.to_bytes(INSTRUCTION_BYTES - 4, "little")
        return data + (_checksum(data) ^ CHECK).to_bytes(4, "little")

    @classmethod
    def decode(cls, data: bytes) -> Instruction:
        rest, opcode = divmod(int.from_bytes(data, "little"), 1 << _OPCODE_BITS)
        if len(data) != INSTRUCTION_BYTES or _checksum(data) != CHECK or not 0 < opcode < len(OPCODES):
            raise GatewrightError(
                "This is not an engine instruction, or it is damaged. Build the program again."
            )
        name = OPCODES[opcode]
        fields = unpack(_BODIES[name], rest >> _after_bits()) if name in _BODIES else {}
        return cls(name, fields, unpack("after_t", rest))


def _after_bits() -> int:
    return sum(widths("after_t").values())


def _checksum(data: bytes) -> int:
    return int(np.bitwise_xor.reduce(np.frombuffer(data, "<u4")))


def disassemble(image: bytes, lanes: int, layers: Sequence[str] = ()) -> str:
    """The program at the start of `image`, a line for each instruction. `layers` name them, in order."""
    lines: list[str] = []
    counts = dict.fromkeys(OPCODES, 0)
    while not counts["end"]:
        index = len(lines)
        each = Instruction.decode(image[index * INSTRUCTION_BYTES : (index + 1) * INSTRUCTION_BYTES])
        counts[each.opcode] += 1
        text = ""
        if each.fields:
            text = _conv(each.fields, lanes) if each.opcode == "conv" else _transfer(each.opcode, each.fields)
        if waits := [f"{unit} {count}" for unit, count in each.after.items() if count]:
            text += f"; after {', '.join(waits)}"
        label, layer = f"{each.opcode.upper()} {counts[each.opcode]}", layers[index] if layers else ""
        lines.append(f"{index:5} {label:13}{layer:16} {text}")
    return "".join(line.rstrip() + "\n" for line in lines)


def _scan(f: Mapping[str, int]) -> str:
    rows, columns = (f[f"scan.last_{axis}"] + 1 - f[f"scan.ghost_{axis}"] for axis in ("row", "column"))
    return f"{rows}x{columns} pixels"


def _conv(f: Mapping[str, int], lanes: int) -> str:
    words = f"{f['last_word'] + 1} words" if f["last_word"] else "1 word"
    kind = "max" if f["maximum"] else "diagonal" if f["diagonal"] else words
    text = f"{_scan(f)} at {f['source']}, {f['last_tap_row'] + 1}x{f['last_tap'] + 1}/{f['stride_x']} {kind}"
    if f["last_repeat"]:
        text += f" {f['last_repeat'] + 1} times"
    text += f", {f['last_group'] + 1} groups at tile {f['tile']}"
    if f["depthwise"]:
        text += f" -> depthwise 3x3/{2 if f['scan.stride_two'] else 1}"
    word, part = divmod(f["target"], TERMS // lanes)
    return f"{text} -> sums at {word}.{part}" if f["raw"] else f"{text} -> {word}.{part}"


def _transfer(opcode: str, f: Mapping[str, int]) -> str:
    size = "".join(f"{last + 1} x " for last in (f["dram.last_block"], f["dram.last_run"]) if last)
    size += f"{(f['dram.last_beat'] + 1) * BEAT_BYTES} bytes"
    dram = f"{REGIONS[min(f['region'], 2)]}+{f['dram.address'] * BEAT_BYTES:#x}"
    if opcode == "weights":
        return f"{size} on each of 2 ports from {dram} -> tile {f['place']}"
    if opcode == "store":
        return f"{size} from {f['place']} -> {dram}"
    if f["mode"] == LOAD_MODES.index("table"):
        return f"{size} from {dram} -> normalising tables"
    if f["mode"] == LOAD_MODES.index("pixels"):
        return f"{size} from {dram} -> {_scan(f)} -> patches at {f['place']}"
    return f"{size} from {dram} -> {f['place']}"
