"""Register maps. rtl/NAME/registers.yaml gives the RTL's package, the Python constants, the C header and
the table in the docs:

    address_bits: 6
    registers:
      - name: status              # at the next free word, unless it has an `address`
        access: read
        meaning: What the last run came to.
        flags: {running: It is at work., done: It has finished.}      # bit 0 upwards
      - {name: counters, address: 0x20, words: 8, access: read, meaning: Cycles of each unit.}

These are STATUS, STATUS_RUNNING, STATUS_DONE and COUNTERS, with the prefix REG_ in the RTL and GW_NAME_ in C.
"""

from functools import cache
from typing import Literal, Self

from pydantic import model_validator

from gatewright.config import Section, read_yaml
from gatewright.hdl.module import SPDX, package_text
from gatewright.paths import RTL

DESCRIPTION = "registers.yaml"
WORD_BYTES = 4
_NEXT_FREE = -1


class Register(Section):
    name: str
    address: int = _NEXT_FREE
    words: int = 1
    access: Literal["read", "write", "read/write"] = "read/write"
    meaning: str
    flags: dict[str, str] = {}

    @property
    def end(self) -> int:
        return self.address + WORD_BYTES * self.words

    def complements(self, other: Self) -> bool:
        """What is only read may share the address of what is only written."""
        return self.address == other.address and {self.access, other.access} == {"read", "write"}


class RegisterMap(Section):
    name: str
    address_bits: int
    registers: list[Register]

    @model_validator(mode="after")
    def _place(self) -> Self:
        free = 0
        before: Register | None = None
        for register in self.registers:
            shares = before is not None and register.complements(before)
            if register.address == _NEXT_FREE:
                register.address = free
            overlaps = register.address < free and not shares
            if overlaps or register.address % WORD_BYTES or register.end > 2**self.address_bits:
                raise ValueError(f"{register.name} overlaps another register, or lies off the port's words")
            free, before = max(free, register.end), register
        names = [each.name for each in self.registers]
        names += [f"{each.name}_{flag}" for each in self.registers for flag in each.flags]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{repeated[0].upper()} names two registers or flags")
        return self

    def __getitem__(self, constant: str) -> int:
        return self.constants()[constant]

    def constants(self) -> dict[str, int]:
        """Each register's address in bytes, and each flag's mask."""
        values = {}
        for register in self.registers:
            values[register.name.upper()] = register.address
            values |= {f"{register.name}_{flag}".upper(): 1 << bit for bit, flag in enumerate(register.flags)}
        return values

    @property
    def package(self) -> str:
        return f"gw_{self.name}_registers_pkg"

    def package_text(self) -> str:
        """Addresses count words, as gw_axil_bus's do. A flag is its bit's number: REG_STATUS_DONE_BIT."""
        values = {"REG_ADDRESS_BITS": self.address_bits}
        for register in self.registers:
            prefix = f"REG_{register.name.upper()}"
            values[prefix] = register.address // WORD_BYTES
            values |= {f"{prefix}_{flag.upper()}_BIT": bit for bit, flag in enumerate(register.flags)}
        return package_text(self.package, "The registers' word addresses, and their flags' bits.", values)

    def c_header(self) -> str:
        prefix = f"GW_{self.name.upper()}"
        lines = [f"#define {prefix}_{name} {value:#x}u" for name, value in self.constants().items()]
        heading = [f"// {SPDX}", "// The registers' byte addresses, and their flags' masks."]
        return "\n".join([*heading, f"#ifndef {prefix}_H", f"#define {prefix}_H", *lines, "#endif", ""])

    def python_text(self) -> str:
        """The constants as a module, for drivers that ship without Gatewright."""
        lines = [f"{name} = {value:#x}" for name, value in self.constants().items()]
        return "\n".join(
            [f"# {SPDX}", '"""The registers\' byte addresses, and their flags\' masks."""', *lines, ""]
        )

    def markdown(self) -> str:
        rows = ["| address | register | access | meaning |", "| --- | --- | --- | --- |"]
        for register in self.registers:
            place = f"{register.address:#04x}"
            if register.words > 1:
                place += f" to {register.end - WORD_BYTES:#04x}"
            flags = (
                f" Bit {bit}, `{flag}`: {text}" for bit, (flag, text) in enumerate(register.flags.items())
            )
            rows.append(
                f"| {place} | `{register.name}` | {register.access} | {register.meaning}{''.join(flags)} |"
            )
        return "\n".join(rows)


@cache
def register_map(name: str) -> RegisterMap:
    """The registers of the hardware in rtl/NAME/."""
    return RegisterMap.checked({"name": name} | read_yaml(RTL / name / DESCRIPTION))


def register_maps() -> list[RegisterMap]:
    return [register_map(path.parent.name) for path in sorted(RTL.glob(f"*/{DESCRIPTION}"))]
