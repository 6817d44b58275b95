// SPDX-License-Identifier: Apache-2.0
// product_o = a_i * b_i, unsigned and modulo 2**BITS, two cycles later: a DSP for each pair of pieces, then their sum.
(* keep_hierarchy *)
module gw_long_multiply
  import gw_dataflow_pkg::*;
#(
  parameter int A_BITS = 30,
  parameter int B_BITS = 40,
  parameter int A_PIECE_BITS = 24,
  parameter int B_PIECE_BITS = 17,
  parameter int BITS = 70
) (
  input logic clk,
  input logic [A_BITS-1:0] a_i,
  input logic [B_BITS-1:0] b_i,
  output logic [BITS-1:0] product_o
);
  localparam int A_PIECES = ceil_div(A_BITS, A_PIECE_BITS);
  localparam int B_PIECES = ceil_div(B_BITS, B_PIECE_BITS);
  localparam int PARTIAL_BITS = A_PIECE_BITS + B_PIECE_BITS;

  logic [A_PIECES-1:0][A_PIECE_BITS-1:0] a;
  logic [B_PIECES-1:0][B_PIECE_BITS-1:0] b;
  logic [A_PIECES-1:0][B_PIECES-1:0][PARTIAL_BITS-1:0] partials_q;
  logic [BITS-1:0] sum;

  assign a = $bits(a)'(a_i);
  assign b = $bits(b)'(b_i);

  always_comb begin
    sum = '0;
    for (int i = 0; i < A_PIECES; i++) begin
      for (int j = 0; j < B_PIECES; j++) sum += BITS'(partials_q[i][j]) << i * A_PIECE_BITS + j * B_PIECE_BITS;
    end
  end

  always_ff @(posedge clk) begin
    for (int i = 0; i < A_PIECES; i++) begin
      for (int j = 0; j < B_PIECES; j++) partials_q[i][j] <= PARTIAL_BITS'(a[i]) * PARTIAL_BITS'(b[j]);
    end
    product_o <= sum;
  end
endmodule
