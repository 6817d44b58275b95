// SPDX-License-Identifier: Apache-2.0
// y_o = saturate(round(sum(a_i[t] * b_i[t]) / 2**SHIFT) + bias_i), with halves rounded upwards.
// Stage k works when step_i[k] is high and holds otherwise. bias_i is read in stage 1.
module gw_trainer_dot
  import gw_trainer_pkg::*;
#(
  parameter int TERMS = 5,
  parameter int A_BITS = 18,
  parameter int B_BITS = 16,
  parameter int SHIFT = 14,
  parameter int OUT_BITS = 18,
  localparam int LATENCY = dot_latency(TERMS)
) (
  input logic clk,
  input logic [LATENCY-1:0] step_i,
  input logic signed [A_BITS-1:0] a_i[TERMS],
  input logic signed [B_BITS-1:0] b_i[TERMS],
  input logic signed [A_BITS-1:0] bias_i,
  output logic signed [OUT_BITS-1:0] y_o
);
  if (SHIFT >= B_BITS) begin : g_bad_shift
    $error("gw_trainer_dot: SHIFT must be less than B_BITS");
  end
  localparam int LEVELS = LATENCY - 2;
  localparam int PRODUCT_BITS = A_BITS + B_BITS;
  localparam int SUM_BITS = PRODUCT_BITS + $clog2(TERMS + 1);

  for (genvar level = 0; level <= LEVELS; level++) begin : g_level
    for (genvar n = 0; n < tree_nodes(TERMS + 1, level); n++) begin : g_node
      logic signed [SUM_BITS-1:0] value;

      if (level > 0) begin : g_sum
        logic signed [SUM_BITS-1:0] terms[4];
        for (genvar t = 0; t < 4; t++) begin : g_term
          if (4 * n + t < tree_nodes(TERMS + 1, level - 1)) begin : g_present
            assign terms[t] = g_level[level-1].g_node[4*n+t].value;
          end else begin : g_absent
            assign terms[t] = '0;
          end
        end
        always_ff @(posedge clk) if (step_i[level]) value <= (terms[0] + terms[1]) + (terms[2] + terms[3]);
      end else if (n < TERMS) begin : g_product
        logic signed [PRODUCT_BITS-1:0] product_q;
        always_ff @(posedge clk) if (step_i[0]) product_q <= a_i[n] * b_i[n];
        assign value = SUM_BITS'(product_q);
      end else begin : g_bias
        assign value = SUM_BITS'(bias_i) << SHIFT | SUM_BITS'(1) << SHIFT >> 1;
      end
    end
  end

  logic signed [OUT_BITS-1:0] y_d;
  gw_trainer_saturate #(
    .IN_BITS(SUM_BITS - SHIFT),
    .OUT_BITS(OUT_BITS)
  ) u_saturate (
    .x_i((SUM_BITS - SHIFT)'(g_level[LEVELS].g_node[0].value >>> SHIFT)),
    .y_o(y_d)
  );
  always_ff @(posedge clk) if (step_i[LATENCY-1]) y_o <= y_d;
endmodule
