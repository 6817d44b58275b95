// SPDX-License-Identifier: Apache-2.0
// A gathering DMA channel: the beats of a descriptor as a stream, from AXI4 bursts of up to 256.
// m_last_o marks the descriptor's last beat. m_ready_i is the port's rready.
module gw_engine_read
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic start_i,
  input gather_t gather_i,
  output logic m_valid_o,
  input logic m_ready_i,
  output logic [63:0] m_data_o,
  output logic m_last_o,
  output logic error_o,
  output read_request_t request_o,
  input read_reply_t reply_i
);
  logic run_valid, run_ready, run_last, in_last_run, ends_run;
  logic [31:0] address;
  logic [15:0] beats;

  gw_engine_gather u_gather (
    .clk,
    .rst_n,
    .start_i,
    .gather_i,
    .m_valid_o(run_valid),
    .m_ready_i(run_ready),
    .m_address_o(address),
    .m_beats_o(beats),
    .m_last_o(run_last)
  );
  gw_axi_reader u_reader (
    .clk,
    .rst_n,
    .cmd_valid_i(run_valid),
    .cmd_ready_o(run_ready),
    .cmd_address_i(address),
    .cmd_words_i(beats),
    .cmd_tag_i(run_last),
    .valid_o(m_valid_o),
    .ready_i(m_ready_i),
    .data_o(m_data_o),
    .tag_o(in_last_run),
    .last_o(ends_run),
    .error_o,
    .m_axi_araddr(request_o.ar.addr),
    .m_axi_arlen(request_o.ar.len),
    .m_axi_arsize(request_o.ar.size),
    .m_axi_arburst(request_o.ar.burst),
    .m_axi_arvalid(request_o.ar.valid),
    .m_axi_arready(reply_i.arready),
    .m_axi_rdata(reply_i.rdata),
    .m_axi_rresp(reply_i.rresp),
    .m_axi_rlast(reply_i.rlast),
    .m_axi_rvalid(reply_i.rvalid),
    .m_axi_rready(request_o.rready)
  );
  assign m_last_o = in_last_run && ends_run;
endmodule
