"""Prove the shared pool correct with Yosys: rtl/noc/gw_noc_pool_proof.sv says what that means."""

from __future__ import annotations

import re
from pathlib import Path

from gatewright.blocks.noc.hardware import Network
from gatewright.eda.tools import tool
from gatewright.errors import GatewrightError
from gatewright.paths import RTL

PROMISES = ("no loss", "no duplicate or stray", "no reordering", "no deadlock")
LEMMAS = ("the marks", "each channel's state", "the channels' ages", "where marks lie", "the marks' order")
_MODULES = ("channel", "output", "allocator", "pool", "pool_proof")


def prove_pool(network: Network, ports: int, folder: Path = RTL / "noc") -> None:
    """Prove by induction over all cycles that a pool of `ports` ports keeps its promises, or raise."""
    sizes = {"PORTS": ports, "CHANNELS": network.channels, "RESERVE": network.reserve, "DEPTH": network.depth}
    groups = {"promises_o": PROMISES, "lemmas_o": LEMMAS}
    holds = [f"{signal} {2 ** len(names) - 1}" for signal, names in groups.items()]
    # Two cycles from any state: a reset establishes every statement, and together they preserve each one.
    goals = {"the state after reset": "-set-at 1 rst_n 0 " + " ".join(f"-prove {each}" for each in holds)}
    assumed = " ".join(f"-set-at 1 {each}" for each in holds)
    for signal, names in groups.items():
        goals |= {name: f"{assumed} -prove {signal}[{index}] 1" for index, name in enumerate(names)}
    commands = [
        "read_slang --allow-use-before-declare -Wnone --unroll-limit 1000000 --top gw_noc_pool_proof "
        + " ".join(
            [*(f"-G{name}={size}" for name, size in sizes.items()), *map("gw_noc_{}.sv".format, _MODULES)]
        ),
        "proc; opt -keepdc -fast; memory -nordff; opt -keepdc -fast; techmap; opt -keepdc -fast; dffunmap",
        "setundef -undriven -anyseq; abc -g AND,XOR,MUX -script +strash;dc2;map; opt_clean",
        *(f"sat -seq 2 -prove-skip 1 {goal}" for goal in goals.values()),
    ]
    log = tool("yosys").run(["-Q", "-T", "-p", "\n".join(commands)], task="prove the pool", cwd=folder)
    verdicts = re.findall(r"SAT proof finished - .*: (\w+)!", log)
    if failed := [name for name, verdict in zip(goals, verdicts, strict=True) if verdict != "SUCCESS"]:
        raise GatewrightError(
            f"The proof of the pool with {ports} ports fails on: {', '.join(failed)}. "
            "Either the RTL is wrong, or gw_noc_pool_proof.sv no longer describes it."
        )
