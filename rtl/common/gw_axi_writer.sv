// SPDX-License-Identifier: Apache-2.0
// Writes a stream to an AXI4 port as transfers (see gw_axi_bursts), in order, a word a cycle, with up to
// OUTSTANDING bursts in flight. done_o pulses, with the transfer's tag, once the memory has acknowledged all of
// it, so that another port may read it. ready_o is the port's wready, so put a FIFO before it.
// error_o pulses for each burst that the memory refused.
module gw_axi_writer #(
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

  input logic valid_i,
  output logic ready_o,
  input logic [DATA_BITS-1:0] data_i,

  output logic done_o,
  output logic [TAG_BITS-1:0] done_tag_o,
  output logic error_o,

  output logic [31:0] m_axi_awaddr,
  output logic [7:0] m_axi_awlen,
  output logic [2:0] m_axi_awsize,
  output logic [1:0] m_axi_awburst,
  output logic m_axi_awvalid,
  input logic m_axi_awready,
  output logic [DATA_BITS-1:0] m_axi_wdata,
  output logic [DATA_BITS/8-1:0] m_axi_wstrb,
  output logic m_axi_wlast,
  output logic m_axi_wvalid,
  input logic m_axi_wready,
  input logic [1:0] m_axi_bresp,
  input logic m_axi_bvalid,
  output logic m_axi_bready
);
  logic room_to_send, room_to_wait, issue, issue_last, sending, ends_transfer;
  logic [TAG_BITS-1:0] issue_tag;
  logic [7:0] issue_len, len, word_q;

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
    .room_i(room_to_send && room_to_wait),
    .issue_o(issue),
    .issue_len_o(issue_len),
    .issue_last_o(issue_last),
    .issue_tag_o(issue_tag),
    .addr_o(m_axi_awaddr),
    .len_o(m_axi_awlen),
    .size_o(m_axi_awsize),
    .burst_o(m_axi_awburst),
    .valid_o(m_axi_awvalid),
    .ready_i(m_axi_awready)
  );

  gw_fifo #(
    .WIDTH(8),
    .DEPTH(OUTSTANDING)
  ) u_to_send (
    .clk,
    .rst_n,
    .s_valid_i(issue),
    .s_ready_o(room_to_send),
    .s_data_i(issue_len),
    .m_valid_o(sending),
    .m_ready_i(valid_i && ready_o && m_axi_wlast),
    .m_data_o(len)
  );
  gw_fifo #(
    .WIDTH(TAG_BITS + 1),
    .DEPTH(OUTSTANDING)
  ) u_to_acknowledge (
    .clk,
    .rst_n,
    .s_valid_i(issue),
    .s_ready_o(room_to_wait),
    .s_data_i({issue_last, issue_tag}),
    .m_valid_o(m_axi_bready),
    .m_ready_i(m_axi_bvalid),
    .m_data_o({ends_transfer, done_tag_o})
  );

  assign m_axi_wvalid = valid_i && sending;
  assign ready_o = m_axi_wready && sending;
  assign m_axi_wdata = data_i;
  assign m_axi_wstrb = '1;
  assign m_axi_wlast = word_q == len;
  assign done_o = m_axi_bvalid && m_axi_bready && ends_transfer;
  assign error_o = m_axi_bvalid && m_axi_bready && m_axi_bresp != 2'b00;

  always_ff @(posedge clk) begin
    if (!rst_n) word_q <= '0;
    else if (valid_i && ready_o) word_q <= m_axi_wlast ? '0 : word_q + 1'b1;
  end
endmodule
