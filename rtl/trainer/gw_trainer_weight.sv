// SPDX-License-Identifier: Apache-2.0
// One weight and its velocity, in registers. All sums saturate.
//   add_i:    velocity += change_i
//   update_i: step = velocity, saturated to STEP_BITS; weight += step; velocity = step * (1 - 2**-MOMENTUM_SHIFT)
//   shift_*:  take the neighbour's value
// One of them at a time. If STEP_BITS < BITS, leave a cycle between the last add_i and update_i.
// Without momentum the velocity is zero between batches, and does not shift.
(* keep_hierarchy *)
module gw_trainer_weight #(
  parameter int BITS = 30,
  parameter int STEP_BITS = 19,
  parameter int MOMENTUM_SHIFT = 9
) (
  input logic clk,
  input logic rst_n,
  input logic add_i,
  input logic signed [BITS-1:0] change_i,
  input logic update_i,
  input logic shift_weight_i,
  input logic shift_velocity_i,
  input logic signed [BITS-1:0] weight_i,
  input logic signed [BITS-1:0] velocity_i,
  output logic signed [BITS-1:0] weight_o,
  output logic signed [BITS-1:0] velocity_o
);
  if (STEP_BITS < 2 || STEP_BITS > BITS) begin : g_bad_step_bits
    $error("gw_trainer_weight: STEP_BITS must be from 2 to BITS");
  end

  function automatic logic [BITS-1:0] saturating_sum(input logic signed [BITS-1:0] a, input logic signed [BITS-1:0] b);
    logic [BITS:0] sum;
    sum = (BITS + 1)'(a) + (BITS + 1)'(b);
    return sum[BITS] == sum[BITS-1] ? sum[BITS-1:0] : {sum[BITS], {(BITS - 1) {!sum[BITS]}}};
  endfunction

  logic signed [STEP_BITS-1:0] step, kept;

  if (STEP_BITS < BITS) begin : g_limited
    logic signed [STEP_BITS-1:0] limited;
    gw_trainer_saturate #(
      .IN_BITS(BITS),
      .OUT_BITS(STEP_BITS)
    ) u_limit (
      .x_i(velocity_o),
      .y_o(limited)
    );
    always_ff @(posedge clk) step <= limited;
  end else begin : g_free
    assign step = velocity_o;
  end
  assign kept = MOMENTUM_SHIFT == 0 ? STEP_BITS'(0) : step - (step >>> MOMENTUM_SHIFT);

  always_ff @(posedge clk) begin
    if (update_i) weight_o <= saturating_sum(weight_o, BITS'(step));
    else if (shift_weight_i) weight_o <= weight_i;

    if (!rst_n) velocity_o <= '0;
    else if (add_i) velocity_o <= saturating_sum(velocity_o, change_i);
    else if (update_i) velocity_o <= BITS'(kept);
    else if (shift_velocity_i && MOMENTUM_SHIFT > 0) velocity_o <= velocity_i;
  end
endmodule
