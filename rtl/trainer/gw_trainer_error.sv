// SPDX-License-Identifier: Apache-2.0
// e_o = t_i - y_i a cycle later, and the stopping test on the errors since clear_i: their summed squares and each
// output's largest magnitude. converged_o covers a sample dot_latency(OUTPUTS) + 2 cycles after its valid_o.
module gw_trainer_error
  import gw_trainer_pkg::*;
#(
  parameter int OUTPUTS = 2,
  parameter int FRACTION = 14,
  parameter int MAX_SAMPLES = 128
) (
  input logic clk,
  input logic rst_n,
  input logic valid_i,
  input logic signed [FRACTION+1:0] y_i[OUTPUTS],
  input logic signed [FRACTION+1:0] t_i[OUTPUTS],
  output logic valid_o,
  output logic signed [FRACTION+2:0] e_o[OUTPUTS],
  input logic clear_i,
  input logic [63:0] squared_limit_i,
  input logic [31:0] largest_limit_i,
  output logic [63:0] squared_o,
  output logic [FRACTION+2:0] largest_o[OUTPUTS],
  output logic converged_o
);
  localparam int ERROR_BITS = FRACTION + 3, SQUARES_BITS = 2 * ERROR_BITS - 1 + $clog2(OUTPUTS);
  localparam int SUM_BITS = SQUARES_BITS + $clog2(MAX_SAMPLES), SQUARED = 1 + dot_latency(OUTPUTS);
  if (SUM_BITS > 64) begin : g_bad_size
    $error("gw_trainer_error: FRACTION, OUTPUTS and MAX_SAMPLES overflow the 64-bit sum of squares");
  end

  logic [SQUARED:0] step;
  logic [SQUARES_BITS-1:0] squares;
  logic [SUM_BITS-1:0] squared_q;
  logic [OUTPUTS-1:0] close;

  gw_trainer_steps #(
    .STAGES(SQUARED)
  ) u_steps (
    .clk,
    .rst_n,
    .valid_i,
    .step_o(step)
  );
  assign valid_o = step[1];

  for (genvar k = 0; k < OUTPUTS; k++) begin : g_output
    logic [ERROR_BITS-1:0] magnitude_q;

    always_ff @(posedge clk) begin
      if (step[0]) e_o[k] <= ERROR_BITS'(t_i[k]) - ERROR_BITS'(y_i[k]);
      if (step[1]) magnitude_q <= e_o[k] < 0 ? -e_o[k] : e_o[k];
      if (clear_i) largest_o[k] <= '0;
      else if (step[2] && magnitude_q > largest_o[k]) largest_o[k] <= magnitude_q;
    end
    assign close[k] = 32'(largest_o[k]) < largest_limit_i;
  end

  gw_trainer_dot #(
    .TERMS(OUTPUTS),
    .A_BITS(ERROR_BITS),
    .B_BITS(ERROR_BITS),
    .SHIFT(0),
    .OUT_BITS(SQUARES_BITS)
  ) u_squares (
    .clk,
    .step_i(step[SQUARED-1:1]),
    .a_i(e_o),
    .b_i(e_o),
    .bias_i('0),
    .y_o(squares)
  );

  assign squared_o = 64'(squared_q);
  always_ff @(posedge clk) begin
    if (clear_i) squared_q <= '0;
    else if (step[SQUARED]) squared_q <= squared_q + SUM_BITS'(squares);
    converged_o <= &close && squared_o < squared_limit_i;
  end
endmodule
