"""Copies of the registers that feed the whole chip, such as a reset's. nextpnr makes none itself."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

MOST_LOADS = 48
_FLATTENING = re.compile(r"\$flatten|\\")


def copy_busy_registers(module: dict[str, Any]) -> None:
    """In a flat ECP5 module of Yosys's JSON, give each instance that a busy register feeds its own copy.

    Only a register that is fed straight from another is copied, since its input then has time to travel.
    """
    cells = module["cells"]
    registers = {
        cell["connections"]["Q"][0]: name for name, cell in cells.items() if cell["type"] == "TRELLIS_FF"
    }
    loads: dict[int, list[tuple[str, list[int], int]]] = defaultdict(list)
    for name, cell in cells.items():
        for port, bits in cell["connections"].items():
            for index, bit in enumerate(bits):
                if bit in registers and cell["port_directions"][port] == "input":
                    loads[bit].append((_FLATTENING.sub("", name), bits, index))
    nets = (bit for net in module["netnames"].values() for bit in net["bits"] if isinstance(bit, int))
    fresh = max(nets, default=1)
    busy = [bit for bit, readers in loads.items() if len(readers) > MOST_LOADS]
    for bit in [bit for bit in busy if cells[registers[bit]]["connections"]["DI"][0] in registers]:
        original, groups = cells[registers[bit]], defaultdict(list)
        for name, bits, index in loads[bit]:
            groups[_instance(name)].append((bits, index))
        for group in list(groups.values())[1:]:
            fresh += 1
            name = f"{registers[bit]}$copy{fresh}"
            connections = {port: list(bits) for port, bits in original["connections"].items()}
            cells[name] = original | {"connections": connections | {"Q": [fresh]}}
            module["netnames"][f"{name}.Q"] = {"hide_name": 0, "bits": [fresh], "attributes": {}}
            for bits, index in group:
                bits[index] = fresh


def _instance(name: str) -> str:
    """Synthesis keeps the names of parts, which are instances under the design, itself under a shell."""
    return ".".join(name.split("$")[0].split(".")[:-1][:3])
