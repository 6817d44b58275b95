// SPDX-License-Identifier: Apache-2.0
// What one sample adds to the velocities of one neuron's weights, the bias last:
// change_o[t] = saturate(round(delta_i * x_i[t] / 2**SHIFT)). Halves go away from zero: rounded upwards, they would
// make every weight drift. Stage k works when step_i[k] is high and holds otherwise.
(* keep_hierarchy *)
module gw_trainer_gradient #(
  parameter int TERMS = 2,
  parameter int DELTA_BITS = 18,
  parameter int FRACTION = 14,
  parameter int SHIFT = 10,
  parameter int STATE_BITS = 30
) (
  input logic clk,
  input logic [1:0] step_i,
  input logic signed [DELTA_BITS-1:0] delta_i,
  input logic signed [FRACTION+1:0] x_i[TERMS],
  output logic signed [STATE_BITS-1:0] change_o[TERMS+1]
);
  localparam int PRODUCT_BITS = DELTA_BITS + FRACTION + 2;
  if (SHIFT < 1 || SHIFT > PRODUCT_BITS - 2) begin : g_bad_shift
    $error("gw_trainer_gradient: SHIFT must be at least 1 and leave two bits of the product");
  end
  localparam logic [PRODUCT_BITS-1:0] HALF = PRODUCT_BITS'(1) << SHIFT - 1;

  for (genvar t = 0; t <= TERMS; t++) begin : g_weight
    logic signed [PRODUCT_BITS-1:0] product_q;
    logic signed [PRODUCT_BITS-SHIFT-1:0] rounded_q;

    if (t < TERMS) begin : g_product
      always_ff @(posedge clk) if (step_i[0]) product_q <= delta_i * x_i[t];
    end else begin : g_bias
      always_ff @(posedge clk) if (step_i[0]) product_q <= PRODUCT_BITS'(delta_i) << FRACTION;
    end

    always_ff @(posedge clk) begin
      if (step_i[1]) rounded_q <= (PRODUCT_BITS - SHIFT)'(product_q + (product_q < 0 ? HALF - 1 : HALF) >> SHIFT);
    end
    gw_trainer_saturate #(
      .IN_BITS(PRODUCT_BITS - SHIFT),
      .OUT_BITS(STATE_BITS)
    ) u_saturate (
      .x_i(rounded_q),
      .y_o(change_o[t])
    );
  end
endmodule
