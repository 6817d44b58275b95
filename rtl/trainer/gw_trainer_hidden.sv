// SPDX-License-Identifier: Apache-2.0
// The hidden layer, all neurons at once: h_o[j] = tanh(weights_i's row j . x_i + its bias).
// It takes a sample a cycle, and holds its last result. The weights stand still while samples are inside.
module gw_trainer_hidden
  import gw_trainer_pkg::*;
#(
  parameter int INPUTS = 2,
  parameter int HIDDEN = 3,
  parameter int WORD = 18,
  parameter int FRACTION = 14,
  parameter bit SLOPED = 1,
  parameter int SEGMENT_BITS = 6,
  parameter int TAIL = 16379,
  parameter TABLE = "tanh.hex"
) (
  input logic clk,
  input logic rst_n,
  input logic valid_i,
  input logic signed [FRACTION+1:0] x_i[INPUTS],
  input logic signed [WORD-1:0] weights_i[HIDDEN*(INPUTS+1)],
  output logic valid_o,
  output logic signed [FRACTION+1:0] h_o[HIDDEN]
);
  localparam int SUMMED = dot_latency(INPUTS), LATENCY = SUMMED + tanh_latency(SLOPED);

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

  for (genvar j = 0; j < HIDDEN; j++) begin : g_neuron
    logic signed [WORD-1:0] row[INPUTS], sum;
    for (genvar i = 0; i < INPUTS; i++) begin : g_weight
      assign row[i] = weights_i[j*(INPUTS+1)+i];
    end

    gw_trainer_dot #(
      .TERMS(INPUTS),
      .A_BITS(WORD),
      .B_BITS(FRACTION + 2),
      .SHIFT(FRACTION),
      .OUT_BITS(WORD)
    ) u_dot (
      .clk,
      .step_i(step[SUMMED-1:0]),
      .a_i(row),
      .b_i(x_i),
      .bias_i(weights_i[j*(INPUTS+1)+INPUTS]),
      .y_o(sum)
    );
    gw_trainer_tanh #(
      .WORD(WORD),
      .FRACTION(FRACTION),
      .SLOPED(SLOPED),
      .SEGMENT_BITS(SEGMENT_BITS),
      .TAIL(TAIL),
      .TABLE(TABLE)
    ) u_tanh (
      .clk,
      .step_i(step[LATENCY-1:SUMMED]),
      .x_i(sum),
      .y_o(h_o[j])
    );
  end
endmodule
