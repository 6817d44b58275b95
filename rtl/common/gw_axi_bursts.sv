// SPDX-License-Identifier: Apache-2.0
// Cuts transfers into AXI4 INCR bursts of at most MAX_BURST words that stay within a 4 KiB page, and drives an
// AR or AW channel with them. A transfer starts on a word boundary and has at least one word.
// issue_o announces a burst on the cycle before it is offered, and only while room_i allows. A transfer of n
// bursts takes n + 1 cycles at best. cmd_ready_o depends on no input.
module gw_axi_bursts #(
  parameter int DATA_BITS = 64,
  parameter int LENGTH_BITS = 16,
  parameter int TAG_BITS = 1,
  parameter int MAX_BURST = 256
) (
  input logic clk,
  input logic rst_n,

  input logic cmd_valid_i,
  output logic cmd_ready_o,
  input logic [31:0] cmd_address_i,
  input logic [LENGTH_BITS-1:0] cmd_words_i,
  input logic [TAG_BITS-1:0] cmd_tag_i,

  input logic room_i,
  output logic issue_o,
  output logic [7:0] issue_len_o,  // words - 1
  output logic issue_last_o,  // the burst ends its transfer
  output logic [TAG_BITS-1:0] issue_tag_o,

  output logic [31:0] addr_o,
  output logic [7:0] len_o,
  output logic [2:0] size_o,
  output logic [1:0] burst_o,
  output logic valid_o,
  input logic ready_i
);
  localparam int SIZE = $clog2(DATA_BITS / 8);
  localparam int COUNT_BITS = LENGTH_BITS > 12 ? LENGTH_BITS : 12;
  if (DATA_BITS != 8 << SIZE || DATA_BITS > 1024) begin : g_check_data
    $error("gw_axi_bursts: DATA_BITS must be a power of two from 8 to 1024");
  end
  if (MAX_BURST < 1 || MAX_BURST > 256) begin : g_check_burst
    $error("gw_axi_bursts: MAX_BURST must be from 1 to 256");
  end

  // Lengths count from zero, as AXI's do.
  logic busy_q;
  logic [31:0] address_q;
  logic [COUNT_BITS-1:0] left_q;
  logic [11:0] page_left;
  logic [7:0] longest;
  assign page_left = ~address_q[11:0] >> SIZE;
  assign longest = page_left < 12'(MAX_BURST) ? 8'(page_left) : 8'(MAX_BURST - 1);
  assign issue_last_o = left_q <= COUNT_BITS'(longest);
  assign issue_len_o = issue_last_o ? 8'(left_q) : longest;
  assign issue_o = busy_q && room_i && (!valid_o || ready_i);
  assign cmd_ready_o = !busy_q;
  assign size_o = 3'(SIZE);
  assign burst_o = 2'b01;

  always_ff @(posedge clk) begin
    if (ready_i) valid_o <= 1'b0;
    if (!busy_q) begin
      busy_q <= cmd_valid_i;
      address_q <= cmd_address_i;
      left_q <= COUNT_BITS'(cmd_words_i) - 1'b1;
      issue_tag_o <= cmd_tag_i;
    end else if (issue_o) begin
      valid_o <= 1'b1;
      addr_o <= address_q;
      len_o <= issue_len_o;
      busy_q <= !issue_last_o;
      address_q <= address_q + ((32'(longest) + 32'd1) << SIZE);
      left_q <= left_q + ~COUNT_BITS'(longest);
    end
    if (!rst_n) begin
      busy_q <= '0;
      valid_o <= '0;
    end
  end

  assert property (@(posedge clk) disable iff (!rst_n)
      cmd_valid_i |-> cmd_words_i != '0 && cmd_address_i % (DATA_BITS / 8) == 0)
  else $error("gw_axi_bursts: a transfer must be aligned to a word and not be empty");
endmodule
