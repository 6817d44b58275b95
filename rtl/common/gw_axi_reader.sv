// SPDX-License-Identifier: Apache-2.0
// Reads transfers (see gw_axi_bursts) from an AXI4 port into a stream, in order, a word a cycle, with up to
// OUTSTANDING bursts in flight. Every word carries its transfer's tag, and last_o marks a transfer's last.
// ready_i is the port's rready, so put a FIFO behind it. error_o pulses for each word that the memory refused.
module gw_axi_reader #(
  parameter int DATA_BITS = 64,
  parameter int LENGTH_BITS = 16,
  parameter int TAG_BITS = 1,
  parameter int MAX_BURST = 256,
  parameter int OUTSTANDING = 8
) (
  input logic clk,
  input logic rst_n,

  input logic cmd_valid_i,
  output logic cmd_ready_o,
  input logic [31:0] cmd_address_i,
  input logic [LENGTH_BITS-1:0] cmd_words_i,
  input logic [TAG_BITS-1:0] cmd_tag_i,

  output logic valid_o,
  input logic ready_i,
  output logic [DATA_BITS-1:0] data_o,
  output logic [TAG_BITS-1:0] tag_o,
  output logic last_o,
  output logic error_o,

  output logic [31:0] m_axi_araddr,
  output logic [7:0] m_axi_arlen,
  output logic [2:0] m_axi_arsize,
  output logic [1:0] m_axi_arburst,
  output logic m_axi_arvalid,
  input logic m_axi_arready,
  input logic [DATA_BITS-1:0] m_axi_rdata,
  input logic [1:0] m_axi_rresp,
  input logic m_axi_rlast,
  input logic m_axi_rvalid,
  output logic m_axi_rready
);
  logic room, issue, issue_last, expected, ends_transfer;
  logic [TAG_BITS-1:0] issue_tag;
  logic [7:0] unused_len;

  gw_axi_bursts #(
    .DATA_BITS(DATA_BITS),
    .LENGTH_BITS(LENGTH_BITS),
    .TAG_BITS(TAG_BITS),
    .MAX_BURST(MAX_BURST)
  ) u_bursts (
    .clk,
    .rst_n,
    .cmd_valid_i,
    .cmd_ready_o,
    .cmd_address_i,
    .cmd_words_i,
    .cmd_tag_i,
    .room_i(room),
    .issue_o(issue),
    .issue_len_o(unused_len),
    .issue_last_o(issue_last),
    .issue_tag_o(issue_tag),
    .addr_o(m_axi_araddr),
    .len_o(m_axi_arlen),
    .size_o(m_axi_arsize),
    .burst_o(m_axi_arburst),
    .valid_o(m_axi_arvalid),
    .ready_i(m_axi_arready)
  );

  gw_fifo #(
    .WIDTH(TAG_BITS + 1),
    .DEPTH(OUTSTANDING)
  ) u_in_flight (
    .clk,
    .rst_n,
    .s_valid_i(issue),
    .s_ready_o(room),
    .s_data_i({issue_last, issue_tag}),
    .m_valid_o(expected),
    .m_ready_i(valid_o && ready_i && m_axi_rlast),
    .m_data_o({ends_transfer, tag_o})
  );

  assign valid_o = m_axi_rvalid && expected;
  assign m_axi_rready = ready_i && expected;
  assign data_o = m_axi_rdata;
  assign last_o = m_axi_rlast && ends_transfer;
  assign error_o = valid_o && ready_i && m_axi_rresp != 2'b00;
endmodule
