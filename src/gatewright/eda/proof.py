"""Formal proofs by induction, with Yosys's SAT solver."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from gatewright.eda.elaborate import run_yosys
from gatewright.errors import GatewrightError

_TO_GATES = "proc; opt -keepdc -fast; memory -nordff; opt -keepdc -fast; techmap; opt -keepdc -fast; dffunmap"
_SIMPLIFY = "setundef -undriven -anyseq; abc -g AND,XOR,MUX -script +strash;dc2;map; opt_clean"
# The solver steps every register on every cycle, so a clock must become an enable to have any effect.
_CLOCK_AS_ENABLE = r"module \$_DFF_P_ (input C, D, output Q); \$_FF_ state (.D(C ? D : Q), .Q(Q)); endmodule"
_AFTER_RESET = "the state after reset"


def prove(
    top: str,
    files: Sequence[Path],
    statements: Mapping[str, Sequence[str]],
    parameters: Mapping[str, int],
    *,
    free_clocks: bool = False,
) -> None:
    """Prove that every statement holds on every cycle after a reset, whatever the inputs, or raise.

    `top` has the clock `clk` and the reset `rst_n`. Each bit of the outputs that `statements` lists is one
    statement, named from bit 0 upwards. A reset must establish them all, and together preserve each.
    With `free_clocks`, a register on another clock steps only on the cycles on which that clock is high.
    """
    all_hold = [f"{signal} {2 ** len(names) - 1}" for signal, names in statements.items()]
    goals = {_AFTER_RESET: "-set-at 1 rst_n 0 " + " ".join(f"-prove {each}" for each in all_hold)}
    assumed = " ".join(f"-set-at 1 {each}" for each in all_hold)
    for signal, names in statements.items():
        goals |= {name: f"{assumed} -prove {signal}[{bit}] 1" for bit, name in enumerate(names)}
    options = f"--allow-use-before-declare --ignore-assertions -Wnone --unroll-limit 1000000 --top {top}"
    options += "".join(f" -G{name}={value:d}" for name, value in parameters.items())
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch:
        Path(scratch, "files").write_text("".join(f'"{file.absolute()}"\n' for file in files))
        commands = [f"read_slang {options} -f files", _TO_GATES]
        if free_clocks:
            Path(scratch, "enable.v").write_text(_CLOCK_AS_ENABLE)
            commands.append("techmap -map enable.v; techmap")
        commands += [_SIMPLIFY, *(f"sat -seq 2 -prove-skip 1 -set clk 1 {goal}" for goal in goals.values())]
        log = run_yosys(commands, f"prove {top}", Path(scratch))
    verdicts = re.findall(r"SAT proof finished - .*: (\w+)!", log)
    if failed := [name for name, verdict in zip(goals, verdicts, strict=True) if verdict != "SUCCESS"]:
        raise GatewrightError(
            f"The proof {top} with {dict(parameters)} fails on: {', '.join(failed)}. "
            f"Either the RTL is wrong, or {top} no longer describes it."
        )
