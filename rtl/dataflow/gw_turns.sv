// SPDX-License-Identifier: Apache-2.0
// Passes on each pixel's TURNS words in as many cycles, the lowest first, from the cycle after they came.
// It never stalls, so valid beats must be at least TURNS cycles apart.
module gw_turns #(
  parameter int PIXELS = 2,
  parameter int TURNS = 3,
  parameter int WIDTH = 4
) (
  input logic clk,
  input logic rst_n,
  input logic valid_i,
  input logic [PIXELS-1:0][TURNS-1:0][WIDTH-1:0] data_i,
  output logic valid_o,
  output logic [PIXELS-1:0][WIDTH-1:0] data_o
);
  if (TURNS < 2) begin : g_bad_turns
    $error("gw_turns: TURNS must be at least 2");
  end

  logic [TURNS-1:0] held_q;

  assign valid_o = held_q[0];

  always_ff @(posedge clk) begin
    if (!rst_n) held_q <= '0;
    else if (valid_i) held_q <= '1;
    else held_q <= held_q >> 1;
  end

  for (genvar p = 0; p < PIXELS; p++) begin : g_pixel
    logic [TURNS-1:0][WIDTH-1:0] words_q;

    assign data_o[p] = words_q[0];
    // The top word stays, so that it needs no multiplexer.
    always_ff @(posedge clk) words_q <= valid_i ? data_i[p] : {words_q[TURNS-1], words_q[TURNS-1:1]};
  end

  assert property (@(posedge clk) disable iff (!rst_n) !(valid_i && held_q[1]))
  else $error("gw_turns: a beat came before the last one had left");
endmodule
