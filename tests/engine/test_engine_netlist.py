"""Yosys packs the requantiser into two DSPs, so its netlist is checked against the formula."""

import numpy as np

from gatewright.design import Design, Stream
from gatewright.eda.netlist import netlist_design
from gatewright.eda.simulate import Beats, build_simulator
from gatewright.engine.hardware import PACKAGE
from gatewright.engine.isa import pack
from gatewright.targets.devices import load_device

TOP = """
module one_line (
    input logic clk, input logic rst_n,
    input logic [239:0] s_tdata, input logic s_tvalid, output logic s_tready,
    output logic [7:0] m_tdata, output logic m_tvalid, input logic m_tready
);
  logic [5:0] valid_q;
  always_ff @(posedge clk) valid_q <= rst_n ? {valid_q[4:0], s_tvalid && !s_tdata[32]} : '0;
  assign {s_tready, m_tvalid} = {1'b1, valid_q[5]};
  gw_engine_line u_line (
      .clk, .load_i(s_tdata[32]), .line_i(s_tdata[33+:$bits(gw_engine_pkg::line_t)]), .x_i(s_tdata[31:0]),
      .level_o(m_tdata)
  );
endmodule
"""


def test_the_requantiser_survives_synthesis(tmp_path):
    random, beats, expected = np.random.default_rng(0), [], []
    for _ in range(300):
        gain, bias = (int(random.integers(2**34)) >> int(random.integers(n)) for n in (9, 2))
        shift, falling, ties, odd, low, span = map(int, random.integers([8, 2, 2, 2, 100, 156]))
        gain, bias = (2**31, 0) if ties else (gain, bias)
        line = dict(
            gain=gain, bias=bias, shift=shift, falling=falling, ties=ties, odd=odd, low=low, span=span
        )
        width = 2 ** (24 + 4 * shift) / gain
        xs = [
            *(random.integers(-9, 170, 10) * width).astype(int).clip(max=2**30),
            *random.integers(-(2**31), 2**31, 2),
        ]
        beats.append(pack("line_t", line) << 33 | 1 << 32)
        for x in map(int, xs):
            beats.append(pack("line_t", line) << 33 | (x ^ -falling) % 2**32)
            whole, fraction = divmod(min(max(x, -(2**24)), 2**24 - 1) * gain + bias >> 8 + 4 * shift, 2**16)
            expected.append(low + min(max(whole + 1 - (ties and not fraction and whole % 2 == odd), 0), span))
    (tmp_path / "one_line.sv").write_text(TOP)
    files = [str(PACKAGE.with_name(f"gw_engine_{name}.sv")) for name in ("config_pkg", "pkg", "line")] + [
        "one_line.sv"
    ]
    ports = {"sources": [Stream(name="s", bits=240)], "sinks": [Stream(name="m", bits=8)]}
    design = Design(folder=tmp_path, top="one_line", files=files, **ports)
    netlist = netlist_design(design, load_device("xc7z020"), tmp_path / "netlist")
    data = np.array([list(beat.to_bytes(30, "little")) for beat in beats], np.uint8)
    run = build_simulator(netlist, tmp_path, optimise=False, jobs=1).run(
        {"s": Beats(data)}, {"m": len(expected)}
    )
    assert run.streams["m"].data.ravel().tolist() == expected
    assert len(set(expected)) > 200
