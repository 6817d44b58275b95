"""lowRISC's Ibex processor, read from the package that it is installed in."""

from __future__ import annotations

import re
from pathlib import Path

import pythondata_cpu_ibex

from gatewright.errors import GatewrightError

SOURCE = "ibex.sv"

_PACKAGE = Path(pythondata_cpu_ibex.data_location)
_MACROS = (
    "ip/prim/rtl/prim_assert_dummy_macros.svh",
    "ip/prim/rtl/prim_assert.sv",
    "dv/sv/dv_utils/dv_fcov_macros.svh",
)
_UNITS = (
    "pkg alu compressed_decoder controller core counter cs_registers csr decoder ex_block fetch_fifo "
    "id_stage if_stage load_store_unit multdiv_fast multdiv_slow prefetch_buffer register_file_fpga wb_stage"
)
# The patch: each text, its replacement, and how often the pinned version has it.
_PATCH = (
    ("posedge clk_i or negedge rst_ni", "posedge clk_i", 53),
    # Every branch then takes two cycles, so its decision no longer stalls the fetch: the longest path.
    ("DataIndTiming     = SecureIbex;", "DataIndTiming     = 1'b1;", 1),
    ("data_ind_timing_o = cpuctrlsts_part_q.data_ind_timing;", "data_ind_timing_o = 1'b1;", 1),
)
_INCLUDE = re.compile(r"^\s*`include .*$", re.MULTILINE)
# Without SYNTHESIS, Ibex adds DPI exports, coverage and a process on the falling edge to a simulation.
_WRAPPER = """// Ibex by lowRISC, under ibex.LICENSE.
// Gatewright has joined its files, dropped their includes, made its reset synchronous and switched its
// data-independent timing on for good.
`ifndef SYNTHESIS
`define SYNTHESIS
`define GW_IBEX_DEFINED_SYNTHESIS
`endif
{}
`ifdef GW_IBEX_DEFINED_SYNTHESIS
`undef SYNTHESIS
`endif
"""


def ibex_files() -> dict[str, str]:
    """The patched core as one source that includes nothing, and its licence, by file name."""
    paths = [_PACKAGE / "vendor" / "lowrisc_ip" / name for name in _MACROS]
    paths += [_PACKAGE / "rtl" / f"ibex_{unit}.sv" for unit in _UNITS.split()]
    text = "\n".join(_INCLUDE.sub("", path.read_text(encoding="utf-8")) for path in paths)
    for old, new, count in _PATCH:
        if text.count(old) != count:
            raise GatewrightError(
                f"Ibex has `{old}` {text.count(old)} times, and Gatewright's patch expects {count}. "
                "Install the pythondata-cpu-ibex that Gatewright pins."
            )
        text = text.replace(old, new)
    notices = {
        f"ibex.{name}": (_PACKAGE / name).read_text(encoding="utf-8") for name in ("LICENSE", "NOTICE")
    }
    return {SOURCE: _WRAPPER.format(text)} | notices


def write_ibex(folder: Path) -> Path:
    """Put `ibex_files` into `folder`, and return the source's path."""
    for name, text in ibex_files().items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder / SOURCE
