"""Yosys has miscompiled subtractions in front of a DSP, so the synthesised distance is simulated too."""

import shutil

import numpy as np

from gatewright.design import Design, Stream
from gatewright.eda.beats import Beats, pack
from gatewright.eda.netlist import netlist_design
from gatewright.eda.simulate import build_simulator
from gatewright.paths import RTL
from gatewright.targets.devices import load_device

# Without stalls a beat comes on every cycle, and five more push the last ones through.
TOP = """
module top (
    input logic clk, rst_n,
    input logic [89:0] s_tdata, input logic s_tvalid, output logic s_tready,
    output logic [31:0] m_tdata, output logic m_tvalid, input logic m_tready
);
  gw_knn_distance u_distance (.clk, .query_i(s_tdata[44:0]), .point_i(s_tdata[89:45]), .distance_o(m_tdata));
  assign {s_tready, m_tvalid} = {m_tready, s_tvalid};
endmodule
"""


def test_the_netlist_measures_distances(tmp_path):
    files = ["gw_knn_pkg.sv", "gw_knn_distance.sv"]
    for name in files:
        shutil.copy(RTL / "knn" / name, tmp_path)
    (tmp_path / "top.sv").write_text(TOP)
    ports = {"sources": [Stream(name="s", bits=90)], "sinks": [Stream(name="m", bits=32)]}
    design = Design(folder=tmp_path, top="top", files=[*files, "top.sv"], **ports)
    netlist = netlist_design(design, load_device("xc7z045"), tmp_path / "netlist")
    rng = np.random.default_rng(0)
    ends = np.concatenate([rng.integers(0, 2**15, (200, 6)), rng.integers(0, 2, (200, 6)) * (2**15 - 1)])
    skewed = np.column_stack([np.roll(ends[:, column], column % 3) for column in range(6)])
    simulator = build_simulator(netlist, tmp_path / "simulator", optimise=False, jobs=1)
    run = simulator.run({"s": Beats(pack(skewed, 15))}, {"m": len(ends)})
    expected = np.square(ends[:, :3] - ends[:, 3:]).sum(axis=1)
    np.testing.assert_array_equal(run.streams["m"].data.view("<u4").ravel()[5:], expected[:-5])
