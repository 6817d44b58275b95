// SPDX-License-Identifier: Apache-2.0
// One level of a loop nest: value_o runs FIRST, FIRST + STEP .. LAST, and wrap_o steps the level outside it.
module gw_loop #(
  parameter int BITS = 4,
  parameter int FIRST = 0,
  parameter int STEP = 1,
  parameter int LAST = 5
) (
  input logic clk,
  input logic rst_n,
  input logic step_i,
  output logic [BITS-1:0] value_o,
  output logic wrap_o
);
  // Synthesis cannot see that the bits outside VARYING never change.
  localparam int FROM_LOWEST_STEP_BIT = -(STEP & -STEP);
  localparam int UP_TO_HIGHEST_BIT = FIRST < 0 ? -1 : 2 ** $clog2(LAST + 1) - 1;
  localparam logic [BITS-1:0] VARYING = FIRST == LAST ? '0 : BITS'(FROM_LOWEST_STEP_BIT & UP_TO_HIGHEST_BIT);

  logic [BITS-1:0] value_q;
  logic last_q;

  assign value_o = (value_q & VARYING) | (BITS'(FIRST) & ~VARYING);
  assign wrap_o = step_i && (FIRST == LAST || last_q);

  always_ff @(posedge clk) begin
    if (!rst_n || wrap_o) begin
      value_q <= BITS'(FIRST);
      last_q <= 1'b0;
    end else if (step_i) begin
      value_q <= value_o + BITS'(STEP);
      last_q <= value_o == BITS'(LAST - STEP);
    end
  end
endmodule
