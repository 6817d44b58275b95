// SPDX-License-Identifier: Apache-2.0
// The pointwise engine's multipliers: a word times a tile, LANES x 32 products a cycle, into an accumulator for
// each lane. sums_o includes a step ARRAY_CYCLES after its word; the other inputs come one cycle before that.
// The first lanes are in DSPs, two to a multiplier with PACKING, and the rest in LUTs. Both kinds add an excess
// that depends on the weights alone, which the compiler takes out of the offsets.
module gw_engine_array
  import gw_engine_pkg::*;
(
  input logic clk,
  input word_t word_i,
  input tile_t tile_i,
  input logic step_i,
  input logic first_i,  // start again from the offsets
  input logic load_i,
  input logic [LANES-1:0][31:0] offsets_i,
  output logic [LANES-1:0][31:0] sums_o
);
  localparam int DSP_ROWS = LANES / 4;
  localparam int SHARING = PACKING ? 2 : 1;

  logic [LANES-1:0][20:0] dots;
  logic [LANES-1:0][31:0] offsets_q;

  for (genvar row = 0; row < DSP_ROWS; row++) begin : g_dsp
    gw_dot_dsp #(
      .TERMS(TERMS),
      .LANES(SHARING),
      .X_BITS(8),
      .W_BITS(8),
      .PITCH(17),
      .CHAIN(2),
      .OFFSET(65280),
      .HIGHEST(130050),
      .SUM_BITS(21),
      .LEVELS_PER_CYCLE(2),
      .LATENCY(ARRAY_CYCLES - 1)
    ) u_dot (
      .clk,
      .x_i(word_i),
      .w_i(tile_i[SHARING*row+:SHARING]),
      .sum_o(dots[SHARING*row+:SHARING])
    );
  end
  for (genvar lane = SHARING * DSP_ROWS; lane < LANES; lane++) begin : g_lut
    gw_dot_lut #(
      .TERMS(TERMS),
      .X_BITS(8),
      .W_BITS(8),
      .CHAIN_ROWS(4),
      .SUM_BITS(21),
      .LEVELS_PER_CYCLE(2),
      .LATENCY(ARRAY_CYCLES - 1)
    ) u_dot (
      .clk,
      .x_i(word_i),
      .w_i(tile_i[lane]),
      .sum_o(dots[lane])
    );
  end

  always_ff @(posedge clk) begin
    if (load_i) offsets_q <= offsets_i;
    for (int lane = 0; lane < LANES; lane++) begin
      if (step_i) sums_o[lane] <= (first_i ? offsets_q[lane] : sums_o[lane]) + 32'(dots[lane]);
    end
  end
endmodule
