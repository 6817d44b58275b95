// SPDX-License-Identifier: Apache-2.0
// Back-propagation: from a sample's errors, the change to every weight's velocity, in the weights' order.
// The output layer's changes come 2 cycles after valid_i, with output_valid_o. The hidden layer's come
// dot_latency(OUTPUTS) + 4 cycles after it, with hidden_valid_o, and read x_i two cycles before that.
// The error passes the output's saturation unchanged: with targets inside -1 to 1 it always points inwards.
module gw_trainer_update
  import gw_trainer_pkg::*;
#(
  parameter int INPUTS = 2,
  parameter int HIDDEN = 3,
  parameter int OUTPUTS = 2,
  parameter int WORD = 18,
  parameter int FRACTION = 14,
  parameter int GUARD = 12,
  parameter int RATE_SHIFT = 8,
  localparam int WEIGHTS = weight_count(INPUTS, HIDDEN, OUTPUTS)
) (
  input logic clk,
  input logic rst_n,
  input logic valid_i,
  input logic signed [FRACTION+2:0] e_i[OUTPUTS],
  input logic signed [FRACTION+1:0] h_i[HIDDEN],
  input logic signed [FRACTION+1:0] x_i[INPUTS],
  input logic signed [WORD-1:0] output_weights_i[OUTPUTS*(HIDDEN+1)],
  output logic output_valid_o,
  output logic hidden_valid_o,
  output logic signed [WORD+GUARD-1:0] changes_o[WEIGHTS]
);
  localparam int DOT_CYCLES = dot_latency(OUTPUTS), SIGNAL = FRACTION + 2, SHIFT = FRACTION + RATE_SHIFT - GUARD;
  // Back-propagated errors are small: where it leaves them a range of 8, they saturate to one multiplier's 18 bits.
  localparam int DELTA = WORD > 18 && FRACTION + 4 <= 18 ? 18 : WORD;

  logic [DOT_CYCLES+4:0] step;
  gw_trainer_steps #(
    .STAGES(DOT_CYCLES + 4)
  ) u_steps (
    .clk,
    .rst_n,
    .valid_i,
    .step_o(step)
  );
  assign output_valid_o = step[2];
  assign hidden_valid_o = step[DOT_CYCLES+4];

  for (genvar k = 0; k < OUTPUTS; k++) begin : g_output
    logic signed [WORD+GUARD-1:0] changes[HIDDEN+1];

    gw_trainer_gradient #(
      .TERMS(HIDDEN),
      .DELTA_BITS(FRACTION + 3),
      .FRACTION(FRACTION),
      .SHIFT(SHIFT),
      .STATE_BITS(WORD + GUARD)
    ) u_gradient (
      .clk,
      .step_i(step[1:0]),
      .delta_i(e_i[k]),
      .x_i(h_i),
      .change_o(changes)
    );
    for (genvar j = 0; j <= HIDDEN; j++) begin : g_change
      assign changes_o[HIDDEN*(INPUTS+1)+k*(HIDDEN+1)+j] = changes[j];
    end
  end

  for (genvar j = 0; j < HIDDEN; j++) begin : g_hidden
    logic signed [WORD-1:0] column[OUTPUTS];
    logic signed [DELTA-1:0] hidden_error, delta_q;
    logic signed [2*SIGNAL-1:0] square_q;
    logic signed [SIGNAL-1:0] slope_q, slope;
    logic signed [DELTA+FRACTION-1:0] product_q;  // the slope is at most 1
    logic signed [WORD+GUARD-1:0] changes[INPUTS+1];

    for (genvar k = 0; k < OUTPUTS; k++) begin : g_weight
      assign column[k] = output_weights_i[k*(HIDDEN+1)+j];
    end
    gw_trainer_dot #(
      .TERMS(OUTPUTS),
      .A_BITS(WORD),
      .B_BITS(FRACTION + 3),
      .SHIFT(FRACTION),
      .OUT_BITS(DELTA)
    ) u_hidden_error (
      .clk,
      .step_i(step[DOT_CYCLES-1:0]),
      .a_i(column),
      .b_i(e_i),
      .bias_i('0),
      .y_o(hidden_error)
    );

    // tanh's slope is 1 - h * h.
    always_ff @(posedge clk) begin
      if (step[0]) square_q <= h_i[j] * h_i[j];
      if (step[1]) slope_q <= (SIGNAL'(1) << FRACTION) - SIGNAL'(square_q >> FRACTION) - SIGNAL'(square_q[FRACTION-1]);
      if (step[DOT_CYCLES]) product_q <= (DELTA + FRACTION)'(hidden_error * slope);
      if (step[DOT_CYCLES+1]) delta_q <= DELTA'(product_q >> FRACTION) + DELTA'(product_q[FRACTION-1]);
    end
    gw_delay #(
      .WIDTH(SIGNAL),
      .CYCLES(DOT_CYCLES - 2)
    ) u_slope (
      .clk,
      .rst_n,
      .data_i(slope_q),
      .data_o(slope)
    );

    gw_trainer_gradient #(
      .TERMS(INPUTS),
      .DELTA_BITS(DELTA),
      .FRACTION(FRACTION),
      .SHIFT(SHIFT),
      .STATE_BITS(WORD + GUARD)
    ) u_gradient (
      .clk,
      .step_i(step[DOT_CYCLES+2+:2]),
      .delta_i(delta_q),
      .x_i,
      .change_o(changes)
    );
    for (genvar i = 0; i <= INPUTS; i++) begin : g_change
      assign changes_o[j*(INPUTS+1)+i] = changes[i];
    end
  end
endmodule
