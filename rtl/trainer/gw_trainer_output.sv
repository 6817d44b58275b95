// SPDX-License-Identifier: Apache-2.0
// The output layer, all neurons at once: y_o[k] = weights_i's row k . h_i + its bias, saturated at -1 and 1.
// It takes a sample a cycle, and holds its last result. The weights stand still while samples are inside.
module gw_trainer_output
  import gw_trainer_pkg::*;
#(
  parameter int HIDDEN = 3,
  parameter int OUTPUTS = 2,
  parameter int WORD = 18,
  parameter int FRACTION = 14
) (
  input logic clk,
  input logic rst_n,
  input logic valid_i,
  input logic signed [FRACTION+1:0] h_i[HIDDEN],
  input logic signed [WORD-1:0] weights_i[OUTPUTS*(HIDDEN+1)],
  output logic valid_o,
  output logic signed [FRACTION+1:0] y_o[OUTPUTS]
);
  localparam int LATENCY = dot_latency(HIDDEN);

  logic [LATENCY:0] step;
  gw_trainer_steps #(
    .STAGES(LATENCY)
  ) u_steps (
    .clk,
    .rst_n,
    .valid_i,
    .step_o(step)
  );
  assign valid_o = step[LATENCY];

  for (genvar k = 0; k < OUTPUTS; k++) begin : g_neuron
    logic signed [WORD-1:0] row[HIDDEN];
    logic signed [FRACTION+1:0] sum;
    for (genvar j = 0; j < HIDDEN; j++) begin : g_weight
      assign row[j] = weights_i[k*(HIDDEN+1)+j];
    end

    gw_trainer_dot #(
      .TERMS(HIDDEN),
      .A_BITS(WORD),
      .B_BITS(FRACTION + 2),
      .SHIFT(FRACTION),
      .OUT_BITS(FRACTION + 2)
    ) u_dot (
      .clk,
      .step_i(step[LATENCY-1:0]),
      .a_i(row),
      .b_i(h_i),
      .bias_i(weights_i[k*(HIDDEN+1)+HIDDEN]),
      .y_o(sum)
    );
    // The two integer bits differ exactly where the sum is 1 or more, or below -1.
    assign y_o[k] = ^sum[FRACTION+:2] ? {sum[FRACTION+1], 1'b1, FRACTION'(0)} : sum;
  end
endmodule
