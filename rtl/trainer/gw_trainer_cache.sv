// SPDX-License-Identifier: Apache-2.0
// The weight cache: every weight and velocity in a register, all readable at once, and linked in two chains
// through which the host loads and reads them. A shift moves each towards index 0, the head, and takes *_i in at
// the far end. The first HIDDEN_WEIGHTS add their changes on add_hidden_i, the others on add_output_i.
// See gw_trainer_weight for the arithmetic and timing.
module gw_trainer_cache #(
  parameter int WEIGHTS = 5,
  parameter int HIDDEN_WEIGHTS = 2,
  parameter int WORD = 18,
  parameter int GUARD = 12,
  parameter int STEP_BITS = 19,
  parameter int MOMENTUM_SHIFT = 9,
  localparam int BITS = WORD + GUARD
) (
  input logic clk,
  input logic rst_n,
  input logic add_hidden_i,
  input logic add_output_i,
  input logic signed [BITS-1:0] changes_i[WEIGHTS],
  input logic update_i,
  output logic signed [WORD-1:0] hidden_weights_o[HIDDEN_WEIGHTS],
  output logic signed [WORD-1:0] output_weights_o[WEIGHTS-HIDDEN_WEIGHTS],
  input logic shift_weight_i,
  input logic shift_velocity_i,
  input logic signed [BITS-1:0] weight_i,
  input logic signed [BITS-1:0] velocity_i,
  output logic signed [BITS-1:0] head_weight_o,
  output logic signed [BITS-1:0] head_velocity_o
);
  for (genvar n = 0; n <= WEIGHTS; n++) begin : g_link
    logic signed [BITS-1:0] weight, velocity;

    if (n == WEIGHTS) begin : g_end
      assign weight = weight_i;
      assign velocity = velocity_i;
    end else begin : g_stored
      gw_trainer_weight #(
        .BITS(BITS),
        .STEP_BITS(STEP_BITS),
        .MOMENTUM_SHIFT(MOMENTUM_SHIFT)
      ) u_weight (
        .clk,
        .rst_n,
        .update_i,
        .shift_weight_i,
        .shift_velocity_i,
        .add_i(n < HIDDEN_WEIGHTS ? add_hidden_i : add_output_i),
        .change_i(changes_i[n]),
        .weight_i(g_link[n+1].weight),
        .velocity_i(g_link[n+1].velocity),
        .weight_o(weight),
        .velocity_o(velocity)
      );
      if (n < HIDDEN_WEIGHTS) begin : g_hidden
        assign hidden_weights_o[n] = weight[BITS-1:GUARD];
      end else begin : g_output
        assign output_weights_o[n-HIDDEN_WEIGHTS] = weight[BITS-1:GUARD];
      end
    end
  end
  assign head_weight_o = g_link[0].weight;
  assign head_velocity_o = g_link[0].velocity;
endmodule
