// SPDX-License-Identifier: Apache-2.0
// LANES dot products of one vector x, a DSP for each term, LATENCY cycles later:
// sum_o[l] = sum(w[l][t] * x_i[t]) + chains * OFFSET, modulo 2**SUM_BITS.
//
// The lanes' weights share a multiplier input, PITCH bits apart. A negative field borrows from the next, so
// w_i[l] holds w[l] less one wherever w_i[l-1] is negative. CHAIN DSPs add their products to OFFSET in every
// lane, which keeps each lane's sum within 0 .. HIGHEST and clear of its neighbours.
(* keep_hierarchy *)
module gw_dot_dsp
  import gw_dataflow_pkg::*;
#(
  parameter int TERMS = 4,
  parameter int LANES = 3,
  parameter int X_BITS = 4,
  parameter int W_BITS = 4,
  parameter int PITCH = 10,
  parameter int CHAIN = 3,
  parameter longint OFFSET = 315,
  parameter longint HIGHEST = 630,
  parameter int SUM_BITS = 12,
  parameter int LEVELS_PER_CYCLE = 3,
  parameter int LATENCY = 4
) (
  input logic clk,
  input logic [TERMS-1:0][X_BITS-1:0] x_i,
  input logic [LANES-1:0][TERMS-1:0][W_BITS-1:0] w_i,
  output logic [LANES-1:0][SUM_BITS-1:0] sum_o
);
  if (bits_for(HIGHEST) > PITCH || W_BITS > PITCH) begin : g_bad_pitch
    $error("gw_dot_dsp: PITCH must hold HIGHEST and a weight");
  end

  localparam int CHAINS = ceil_div(TERMS, CHAIN);
  localparam int PACKED_BITS = (LANES - 1) * PITCH + W_BITS;
  // Yosys leaves products under 9 bits to LUTs.
  localparam int PRODUCT_BITS = LANES * PITCH < 9 ? 9 : LANES * PITCH;
  localparam int FIELD_BITS = smaller(bits_for(HIGHEST), SUM_BITS);
  localparam logic signed [PRODUCT_BITS-1:0] OFFSETS = PRODUCT_BITS'({LANES{PITCH'(OFFSET)}});

  logic signed [PACKED_BITS-1:0] packed_d[TERMS], packed_q[TERMS];
  logic [TERMS-1:0][X_BITS-1:0] x_q;
  logic signed [PRODUCT_BITS-1:0] products_d[TERMS], products_q[TERMS];
  logic signed [PRODUCT_BITS-1:0] chains_d[CHAINS], chains_q[CHAINS];

  always_comb begin
    for (int t = 0; t < TERMS; t++) begin
      // verilator lint_off UNUSEDSIGNAL
      logic [LANES-1:0][PITCH-1:0] fields;
      // verilator lint_on UNUSEDSIGNAL
      for (int l = 0; l < LANES; l++) fields[l] = PITCH'(signed'(w_i[l][t]));
      packed_d[t] = PACKED_BITS'(fields);
      products_d[t] = PRODUCT_BITS'(packed_q[t]) * PRODUCT_BITS'(signed'({1'b0, x_q[t]}));
    end
    for (int c = 0; c < CHAINS; c++) begin
      logic signed [PRODUCT_BITS-1:0] sum;
      sum = OFFSETS;
      for (int k = 0; k < CHAIN; k++) if (c * CHAIN + k < TERMS) sum += products_q[c*CHAIN+k];
      chains_d[c] = sum;
    end
  end

  always_ff @(posedge clk) begin
    x_q <= x_i;
    packed_q <= packed_d;
    products_q <= products_d;
    chains_q <= chains_d;
  end

  for (genvar l = 0; l < LANES; l++) begin : g_lane
    logic [FIELD_BITS-1:0] fields[CHAINS];

    always_comb for (int c = 0; c < CHAINS; c++) fields[c] = chains_q[c][l*PITCH+:FIELD_BITS];

    gw_sum_tree #(
      .TERMS(CHAINS),
      .HIGHEST(HIGHEST),
      .SUM_BITS(SUM_BITS),
      .LEVELS_PER_CYCLE(LEVELS_PER_CYCLE),
      .LATENCY(LATENCY - 3)
    ) u_tree (
      .clk,
      .terms_i(fields),
      .sum_o(sum_o[l])
    );
  end
endmodule
