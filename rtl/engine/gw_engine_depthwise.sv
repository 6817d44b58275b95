// SPDX-License-Identifier: Apache-2.0
// The depthwise engine: a 3x3 convolution of LANES channels, a pixel a cycle, then their requantisers.
// levels_o follows pixel_i by WINDOW_CYCLES + TAPS_CYCLES + LINE_CYCLES. Pixels that come after a load_i use
// lines_i, which must hold for as long. The line buffers keep two rows of every group between bands.
module gw_engine_depthwise
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic load_i,
  input line_t [LANES-1:0] lines_i,
  input logic advance_i,
  input place_t place_i,
  input logic [9:0] line_i,
  input logic [7:0] pad_i,
  input slice_t pixel_i,
  output slice_t levels_o
);
  localparam int AT_SUMS = WINDOW_CYCLES + TAPS_CYCLES;

  slice_t [8:0] window;
  logic [AT_SUMS:1] load_q;

  gw_engine_window #(
    .CHANNELS(LANES)
  ) u_window (
    .window_o(window),
    .*
  );
  always_ff @(posedge clk) load_q <= {load_q[AT_SUMS-1:1], load_i};

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    logic [8:0][7:0] seen, taps_q;
    logic [18:0] dot;
    logic [21:0] offset_q, sum_q;

    always_comb for (int tap = 0; tap < 9; tap++) seen[tap] = window[tap][lane];
    gw_dot_lut #(
      .TERMS(9),
      .X_BITS(8),
      .W_BITS(8),
      .CHAIN_ROWS(4),
      .SUM_BITS(19),
      .LEVELS_PER_CYCLE(2),
      .LATENCY(TAPS_CYCLES - 1)
    ) u_dot (
      .clk,
      .x_i(seen),
      .w_i(taps_q),
      .sum_o(dot)
    );
    always_ff @(posedge clk) begin
      if (load_q[WINDOW_CYCLES]) taps_q <= lines_i[lane].taps;
      if (load_q[AT_SUMS-1]) offset_q <= lines_i[lane].offset[21:0];
      sum_q <= offset_q + 22'(dot);
    end
    gw_engine_line #(
      .X_BITS(22)
    ) u_line (
      .clk,
      .load_i(load_q[AT_SUMS]),
      .line_i(lines_i[lane]),
      .x_i(sum_q),
      .level_o(levels_o[lane])
    );
  end
endmodule
