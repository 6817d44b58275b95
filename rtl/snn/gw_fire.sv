// SPDX-License-Identifier: Apache-2.0
// Integrate, fire and reset, without a register:
//   charged     = potential_i + current_i, saturated to BITS
//   spike_o     = charged >= threshold_i
//   potential_o = !spike_o ? charged : subtract_i ? charged - threshold_i : reset_i
// With subtract_i, threshold_i must not be negative.
module gw_fire #(
  parameter int BITS = 16,
  parameter int CURRENT_BITS = BITS
) (
  input logic signed [BITS-1:0] potential_i,
  input logic signed [CURRENT_BITS-1:0] current_i,
  input logic signed [BITS-1:0] threshold_i,
  input logic signed [BITS-1:0] reset_i,
  input logic subtract_i,
  output logic signed [BITS-1:0] potential_o,
  output logic spike_o
);
  if (BITS < 2 || CURRENT_BITS < 2) begin : g_bad_bits
    $error("gw_fire: BITS and CURRENT_BITS must be at least 2");
  end

  localparam int SUM_BITS = (BITS > CURRENT_BITS ? BITS : CURRENT_BITS) + 1;

  logic signed [SUM_BITS-1:0] sum;
  logic signed [BITS-1:0] charged;
  logic signed [BITS:0] excess;
  logic fits;

  assign sum = SUM_BITS'(potential_i) + SUM_BITS'(current_i);
  assign fits = sum[SUM_BITS-1:BITS-1] == '0 || sum[SUM_BITS-1:BITS-1] == '1;
  assign charged = fits ? sum[BITS-1:0] : {sum[SUM_BITS-1], {(BITS - 1) {!sum[SUM_BITS-1]}}};
  assign excess = (BITS + 1)'(charged) - (BITS + 1)'(threshold_i);
  assign spike_o = !excess[BITS];
  assign potential_o = !spike_o ? charged : subtract_i ? excess[BITS-1:0] : reset_i;
endmodule
