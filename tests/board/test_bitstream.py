import re
from copy import deepcopy

import pytest

from gatewright.board import record, ulx3s
from gatewright.board.pll import Pll
from gatewright.design import Design, Stream
from gatewright.eda.fanout import MOST_LOADS, copy_busy_registers
from gatewright.eda.route import run_trellis
from gatewright.errors import GatewrightError
from gatewright.targets.devices import load_device

ECHO = """module echo (
    input clk, rst_n, input [7:0] in_tdata, input in_tvalid, output in_tready,
    output [7:0] out_tdata, output out_tvalid, out_tlast, input out_tready
);
  assign {out_tdata, out_tvalid, out_tlast, in_tready} = {in_tdata, in_tvalid, 1'b1, out_tready};
endmodule
"""


def test_a_bitstream_that_misses_its_clock_runs_at_the_routed_one(tmp_path):
    (tmp_path / "rtl").mkdir()
    (tmp_path / "rtl/echo.sv").write_text(ECHO)
    streams = {"sources": [Stream(name="in", bits=8)], "sinks": [Stream(name="out", bits=8, last=True)]}
    design = Design(folder=tmp_path / "rtl", top="echo", files=["echo.sv"], **streams)
    ulx3s.write_bitstream(design, load_device("ecp5-85f"), tmp_path / "board", 380, {}, jobs=1)
    metrics = record.routed_metrics(tmp_path, cycles_per_frame=10)
    assert 100 < metrics["clock_mhz"] <= metrics["routed_clock_mhz"] < 1.06 * metrics["clock_mhz"] < 380
    assert metrics["frames_per_second"] == pytest.approx(metrics["clock_mhz"] * 1e5)

    run_trellis("ecpunpack", [record.BITSTREAM, "unpacked"], "unpack it", tmp_path / "board")
    text = (tmp_path / "board/unpacked").read_text()
    multiplier, divider = (1 + int(re.search(rf"CLKO{x}_DIV (\d+)", text)[1], 2) for x in "PS")
    assert "LFE5U-85F" in text and 25 * multiplier / divider == metrics["clock_mhz"]
    assert f".CLKOS_DIV({divider})" in (tmp_path / "board/gw_ulx3s.v").read_text()


def test_the_pll_comes_close_from_below_and_within_its_range():
    assert Pll.at_most(100) == Pll(24, 6)
    for mhz in range(4, 200):
        pll = Pll.at_most(mhz)
        assert 0.94 * mhz < pll.mhz <= mhz and 400 < 25 * pll.multiplier < 800
    with pytest.raises(GatewrightError, match="cannot make a clock of 3 MHz"):
        Pll.at_most(3)


def test_copies_of_a_busy_register_take_its_input_and_share_its_loads():
    def cell(kind, data, output):
        connections = {"CLK": [2], "DI": [data], "Q": [output]}
        directions = {"CLK": "input", "DI": "input", "Q": "output"}
        return {"type": kind, "connections": connections, "port_directions": directions}

    cells = {"early": cell("TRELLIS_FF", 3, 4), "reset": cell("TRELLIS_FF", 4, 5)}
    for number in range(MOST_LOADS + 1):
        cells[f"$flatten\\u_a.\\u_b.u_layer{number % 3}.$abc${number}.x"] = cell("LUT4", 5, 10 + number)
    module = {"cells": deepcopy(cells), "netnames": {"all": {"bits": ["0", *range(2, 100)]}}}
    copy_busy_registers(module)
    after = {name: cell["connections"] for name, cell in module["cells"].items()}
    drivers = {pins["Q"][0]: pins["DI"] for name, pins in after.items() if name.startswith("reset")}
    layers = {(name.split(".")[2], pins["DI"][0]) for name, pins in after.items() if "layer" in name}
    assert len(after) == len(cells) + 2 and list(drivers.values()) == [[4]] * 3
    assert len(layers) == 3 and {bit for _, bit in layers} == drivers.keys()
