// SPDX-License-Identifier: Apache-2.0
// Requantises the array's sums. levels_o follows sums_i by LINE_CYCLES + 1. With keep_i, which comes a cycle
// before that, a lane keeps the larger of its last level and the new one: that is max pooling.
module gw_engine_levels
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic load_i,
  input line_t [LANES-1:0] lines_i,
  input logic [LANES-1:0][31:0] sums_i,
  input logic keep_i,
  output slice_t levels_o
);
  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    logic [7:0] level;

    gw_engine_line u_line (
      .clk,
      .load_i,
      .line_i(lines_i[lane]),
      .x_i(sums_i[lane]),
      .level_o(level)
    );
    always_ff @(posedge clk) if (!keep_i || level > levels_o[lane]) levels_o[lane] <= level;
  end
endmodule
