"""finn-rtllib's files with their known faults mended, in copies. docs/papers/benchmark.md explains each."""

from __future__ import annotations

import re
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from gatewright.errors import GatewrightError


class Mend(NamedTuple):
    pattern: str
    replacement: str
    places: int = 1


_NETTYPE = Mend(r"`default_nettype \w+\n", "", places=2)  # slang refuses it inside a module
MENDS = {
    # mvu.sv's results come D = 4 + clog2(SIMD) + (SIMD == 1) cycles after their last input. A stall locks the
    # input only once a result waits in the queue, and one cycle later: so that one and D + 1 more must fit
    # in MAX_IN_FLIGHT + 1 entries.
    "mvu_vvu_axi.sv": [
        Mend(r"(MAX_IN_FLIGHT = )CORE_PIPELINE_DEPTH;", r"\g<1>5 + $clog2(SIMD) + (SIMD == 1);"),
    ],
    # Verilator refuses a constant function inside a generate block.
    "add_multi.sv": [
        Mend(r"(\tif\(L < 1\) begin.*?)(\t\ttypedef .*?endfunction : init_leaf_loads\n)", r"\2\1"),
    ],
    # slang refuses the delay in this simulation-only warning.
    "mvu.sv": [Mend(r"if\(1\) begin : blkRecoveryWatch.*?end : blkRecoveryWatch", "")],
    "vpc.sv": [_NETTYPE],
    # Verilator cannot evaluate a constant function that returns an unpacked structure.
    "fifo.sv": [_NETTYPE, Mend(r"typedef struct \{(?=[^}]*\} abits_t)", "typedef struct packed {")],
    # A line buffer of one word, as a map one wider than a parallel window needs, reads past its end.
    "swg_common.sv": [Mend(r"(Out_reg <= )(Ram\[Addr_r\];)", r"\1DEPTH == 1 ? shift_in : \2")],
    # At stage 0 this slice is reversed, which slang cannot synthesise.
    "thresholding.sv": [Mend(r"p\.ptr\[M-1:SN\+1\]", "(p.ptr[M-1:0] >> (SN+1))")],
}  # fmt: skip


def mended(path: Path) -> str:
    text = path.read_text(encoding="utf-8")
    for mend in MENDS.get(path.name, []):
        text, count = re.subn(mend.pattern, mend.replacement, text, flags=re.DOTALL)
        if count != mend.places:
            raise GatewrightError(
                f"{path} is not as in finn-plus 1.6.1, so a known fault in it cannot be mended: "
                f"/{mend.pattern}/ matches {count} times and not {mend.places}. Install that version."
            )
    return text


def licence() -> str:
    text = distribution("finn-plus").read_text("licenses/LICENSE.txt")
    if text is None:
        raise GatewrightError(
            "finn-plus is installed without its licence, which must go with its RTL. Reinstall it."
        )
    return text
