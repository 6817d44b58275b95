// SPDX-License-Identifier: Apache-2.0
// y_o = a_i * b_i + c_i modulo 2**BITS, three cycles later, for signed a_i and b_i.
// The product is made in a DSP (IN_DSP), or as a row of LUTs for each bit of b_i.
module gw_multiply #(
  parameter int A_BITS = 9,
  parameter int B_BITS = 5,
  parameter int BITS = 13,
  parameter bit IN_DSP = 0
) (
  input logic clk,
  input logic signed [A_BITS-1:0] a_i,
  input logic signed [B_BITS-1:0] b_i,
  input logic [BITS-1:0] c_i,
  output logic [BITS-1:0] y_o
);
  // Kept, or Yosys packs them and the differences that feed them into a DSP, and leaves that reset unconnected.
  (* keep *) logic signed [A_BITS-1:0] a_q;
  (* keep *) logic signed [B_BITS-1:0] b_q;
  logic [BITS-1:0] c_q, low, high, low_q, high_q;

  if (IN_DSP) begin : g_dsp
    logic signed [A_BITS+B_BITS-1:0] product;

    assign product = a_q * b_q;
    assign low = c_q;
    assign high = BITS'(product);
  end else begin : g_luts
    // The two halves of the rows are added a cycle later. The sign's row counts negative.
    always_comb begin
      low = c_q;
      high = '0;
      for (int i = 0; i < B_BITS; i++) begin
        if (i < (B_BITS - 1) / 2) low += {BITS{b_q[i]}} & BITS'(a_q) << i;
        else if (i < B_BITS - 1) high += {BITS{b_q[i]}} & BITS'(a_q) << i;
        else high -= {BITS{b_q[i]}} & BITS'(a_q) << i;
      end
    end
  end

  always_ff @(posedge clk) begin
    a_q <= a_i;
    b_q <= b_i;
    c_q <= c_i;
    low_q <= low;
    high_q <= high;
    y_o <= low_q + high_q;
  end
endmodule
