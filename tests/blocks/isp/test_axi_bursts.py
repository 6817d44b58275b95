"""The shared AXI reader and writer, joined into a copier, with transfers of many bursts."""

import shutil

import numpy as np
import pytest

from gatewright.design import Design, DramPort, Stream
from gatewright.eda.beats import Beats, pack, unpack
from gatewright.eda.simulate import Dram, build_simulator
from gatewright.paths import RTL

COPIER = """
module copier (
    input logic clk, rst_n,
    input logic [79:0] copy_tdata, input logic copy_tvalid, output logic copy_tready,
    output logic [15:0] done_tdata, output logic done_tvalid, input logic done_tready,
    output logic [31:0] m_axi_araddr, m_axi_awaddr, m_axi_wdata, input logic [31:0] m_axi_rdata,
    output logic [7:0] m_axi_arlen, m_axi_awlen, output logic [3:0] m_axi_wstrb,
    output logic [2:0] m_axi_arsize, m_axi_awsize, output logic [1:0] m_axi_arburst, m_axi_awburst,
    input logic [1:0] m_axi_rresp, m_axi_bresp,
    output logic m_axi_arvalid, m_axi_rready, m_axi_awvalid, m_axi_wlast, m_axi_wvalid, m_axi_bready,
    input logic m_axi_arready, m_axi_rlast, m_axi_rvalid, m_axi_awready, m_axi_wready, m_axi_bvalid
);
  logic [1:0] free;
  logic [31:0] data;
  logic [15:0] tag;
  logic valid, ready, done;
  wire cmd_valid_i = copy_tvalid && copy_tready;
  wire [15:0] cmd_words_i = copy_tdata[79:64], cmd_tag_i = cmd_words_i;
  assign copy_tready = &free;
  gw_axi_reader #(.DATA_BITS(32), .TAG_BITS(16), .MAX_BURST(256), .OUTSTANDING(2)) reader (
      .cmd_ready_o(free[0]), .cmd_address_i(copy_tdata[31:0]),
      .valid_o(valid), .ready_i(ready), .data_o(data), .tag_o(), .last_o(), .error_o(), .*);
  gw_axi_writer #(.DATA_BITS(32), .TAG_BITS(16), .MAX_BURST(37), .OUTSTANDING(2)) writer (
      .cmd_ready_o(free[1]), .cmd_address_i(copy_tdata[63:32]),
      .valid_i(valid), .ready_o(ready), .data_i(data), .done_o(done), .done_tag_o(tag), .error_o(), .*);
  gw_fifo #(.WIDTH(16)) tags (
      .s_data_i(tag), .s_valid_i(done), .s_ready_o(),
      .m_data_o(done_tdata), .m_valid_o(done_tvalid), .m_ready_i(done_tready), .*);
endmodule
"""


@pytest.fixture(scope="module")
def copier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copier")
    files = [f"gw_{name}.sv" for name in ("counter", "ram", "fifo", "axi_bursts", "axi_reader", "axi_writer")]
    for name in files:
        shutil.copy(RTL / "common" / name, folder)
    (folder / "copier.sv").write_text(COPIER)
    design = Design(
        folder=folder,
        top="copier",
        files=[*files, "copier.sv"],
        sources=[Stream(name="copy", bits=80)],
        sinks=[Stream(name="done", bits=16)],
        dram_ports=[DramPort(name="m_axi", bits=32)],
    )
    return build_simulator(design, folder, optimise=False)


@pytest.mark.parametrize("stall_seed", [None, 1, 2])
def test_transfers_of_any_length_and_place_are_copied_and_acknowledged_in_order(copier, stall_seed):
    random = np.random.default_rng(0)
    memory = random.integers(0, 2**32, 16384, dtype=np.uint32)
    words = np.array([1, 1, 2, 37, 38, 255, 256, 257, 1024, 3000, 1])
    sources, targets = (
        np.array([1023, 0, 1023, *random.integers(0, 5000, 8)]),
        9214 + np.cumsum(words) - words,
    )
    commands = np.hstack([pack(4 * np.c_[sources, targets], 32), pack(words[:, None], 16)])
    run = copier.run(
        {"copy": Beats(commands)}, {"done": len(words)}, dram=Dram(memory), stall_seed=stall_seed
    )
    for source, target, count in zip(sources, targets, words, strict=True):
        memory[target : target + count] = memory[source : source + count]
    np.testing.assert_array_equal(run.memory.view(np.uint32), memory)
    np.testing.assert_array_equal(unpack(run.streams["done"].data, 1, 16)[:, 0], words)
