// SPDX-License-Identifier: Apache-2.0
// Counts 0 .. COUNT-1 and wraps. next_o is the value after this cycle, for reading a table ahead.
module gw_counter #(
  parameter int COUNT = 3,
  localparam int BITS = COUNT > 1 ? $clog2(COUNT) : 1
) (
  input logic clk,
  input logic rst_n,
  input logic step_i,
  output logic [BITS-1:0] value_o,
  output logic [BITS-1:0] next_o,
  output logic last_o
);
  if (COUNT < 1) begin : g_bad_count
    $error("gw_counter: COUNT must be at least 1");
  end

  logic [BITS-1:0] value_q;

  assign value_o = COUNT == 1 ? '0 : value_q;
  assign last_o = value_o == BITS'(COUNT - 1);
  assign next_o = !rst_n || (step_i && last_o) ? '0 : value_o + BITS'(step_i);

  always_ff @(posedge clk) value_q <= next_o;
endmodule
