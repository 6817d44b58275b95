// SPDX-License-Identifier: Apache-2.0
// A core's weights. Two cycles after valid_i, products_o holds a word's LANES weights times the value.
// With learning_i the word is changed instead, by pair-based STDP in sixteenths of a weight:
//   weight += round((post.spiked * pre.level - pre.spiked * post.level) / 16), from `lowest` to 127
// The value is then the axon's trace_t; the neurons write their own as they are updated.
module gw_snn_weights
  import gw_snn_pkg::*;
#(
  parameter int ROWS = 4,
  parameter int WORDS = 64,
  localparam int ROW_BITS = $clog2(ROWS),
  localparam int WORD_BITS = $clog2(WORDS)
) (
  input logic clk,
  input logic rst_n,
  input logic enable_i,
  // verilator lint_off UNUSEDSIGNAL
  input write_t write_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic signed [WEIGHT_BITS-1:0] lowest_i,
  input logic valid_i,
  input logic learning_i,
  input logic [ROW_BITS-1:0] row_i,
  input logic [WORD_BITS-1:0] word_i,
  input logic signed [VALUE_BITS-1:0] value_i,
  input logic post_valid_i,
  input logic [ROW_BITS+LANE_BITS-1:0] post_index_i,
  input trace_t post_i,
  // Announces the products a cycle ahead.
  output logic add_o,
  output logic [ROW_BITS-1:0] row_o,
  output sum_t products_o[LANES],
  output logic reply_o,
  output logic [31:0] reply_word_o,
  output logic busy_o
);
  localparam int BANKS = $bits(weights_t) / 32, BANK_BITS = $clog2(BANKS), TRACE_FRACTION_BITS = 4;
  localparam int HIGHEST = 2 ** (WEIGHT_BITS - 1) - 1;

  weights_t weights, learnt_q;
  trace_t pre;
  logic signed [VALUE_BITS-1:0] value_q;
  logic [2:1][WORD_BITS-1:0] word_q;
  logic [2:1] learn_q;
  logic [BANK_BITS-1:0] bank_q;
  logic [WORD_BITS-1:0] addressed;
  logic load, fetch;

  assign load = write_i.valid && write_i.target == TO_WEIGHTS;
  assign fetch = write_i.valid && write_i.target == DO_READ;
  assign addressed = write_i.address[BANK_BITS+:WORD_BITS];
  assign pre = value_q[$bits(trace_t)-1:0];
  assign reply_word_o = weights[4*bank_q+:4];
  assign busy_o = add_o || |learn_q || reply_o;

  for (genvar bank = 0; bank < BANKS; bank++) begin : g_bank
    gw_ram #(
      .WIDTH(32),
      .DEPTH(WORDS),
      .BLOCK(1)
    ) u_weights (
      .clk,
      .write_i(learn_q[2] || (load && write_i.address[BANK_BITS-1:0] == bank)),
      .write_address_i(learn_q[2] ? word_q[2] : addressed),
      .write_data_i(learn_q[2] ? learnt_q[4*bank+:4] : write_i.word),
      .read_i(valid_i || fetch),
      .read_address_i(fetch ? addressed : word_i),
      .read_data_o(weights[4*bank+:4])
    );
  end

  (* ram_style = "distributed", no_rw_check *) trace_t [LANES-1:0] post_rows[ROWS];
  trace_t [LANES-1:0] post_row_q;

  function automatic logic [WEIGHT_BITS-1:0] learnt(logic signed [WEIGHT_BITS-1:0] weight, trace_t post);
    logic signed [TRACE_BITS+1:0] change, moved;
    change = (post.spiked ? 10'(pre.level) : '0) - (pre.spiked ? 10'(post.level) : '0) + 2 ** (TRACE_FRACTION_BITS - 1);
    moved = 10'(weight) + (change >>> TRACE_FRACTION_BITS);
    return moved > 10'(HIGHEST) ? WEIGHT_BITS'(HIGHEST) : moved < 10'(lowest_i) ? lowest_i : WEIGHT_BITS'(moved);
  endfunction

  always_ff @(posedge clk) begin
    if (post_valid_i) post_rows[post_index_i[LANE_BITS+:ROW_BITS]][post_index_i[LANE_BITS-1:0]] <= post_i;
    if (enable_i) begin
      add_o <= valid_i && !learning_i;
      learn_q <= {learn_q[1], valid_i && learning_i};
      reply_o <= fetch;
      bank_q <= write_i.address[BANK_BITS-1:0];
      word_q <= {word_q[1], word_i};
      value_q <= value_i;
      row_o <= row_i;
    end
    if (valid_i && learning_i) post_row_q <= post_rows[row_i];
    if (add_o) for (int lane = 0; lane < LANES; lane++) products_o[lane] <= $signed(weights[lane]) * value_q;
    if (learn_q[1]) for (int lane = 0; lane < LANES; lane++) learnt_q[lane] <= learnt(weights[lane], post_row_q[lane]);
    if (!rst_n) begin
      add_o <= '0;
      learn_q <= '0;
      reply_o <= '0;
    end
  end
endmodule
