// SPDX-License-Identifier: Apache-2.0
// A dot product in LUTs: sum_o = sum(w_i[t] * x_i[t]) + excess, modulo 2**SUM_BITS, LATENCY cycles later.
//
// x is unsigned. w is two's complement or, with W_BITS = 1, bipolar (1 stands for -1).
// Each radix-4 Booth digit of w makes one row, in the LUTs of the carry chain that adds it. A negative digit
// complements its row instead of negating it, which leaves an excess of all ones in the row's place. The
// excess depends on the weights alone, so the caller takes it out of the bias.
// One-bit x and w are an XNOR-popcount, with two products to a row.
(* keep_hierarchy *)
module gw_dot_lut
  import gw_dataflow_pkg::*;
#(
  parameter int TERMS = 7,
  parameter int X_BITS = 4,
  parameter int W_BITS = 4,
  parameter bit UNIT_TOP = 0,  // the top digit is never +-2, so its row is a bit shorter
  parameter int CHAIN_ROWS = 6,  // rows added in the first cycle
  parameter int SUM_BITS = 12,
  parameter int LEVELS_PER_CYCLE = 3,
  parameter int LATENCY = 2
) (
  input logic clk,
  input logic [TERMS-1:0][X_BITS-1:0] x_i,
  input logic [TERMS-1:0][W_BITS-1:0] w_i,
  output logic [SUM_BITS-1:0] sum_o
);
  localparam bit POPCOUNT = X_BITS == 1 && W_BITS == 1;
  localparam int DIGITS = ceil_div(W_BITS, 2);
  // A chain adds some digits of some terms; only very wide weights need several slices of digits.
  localparam int CHAIN_DIGITS = smaller(DIGITS, CHAIN_ROWS);
  localparam int SLICES = ceil_div(DIGITS, CHAIN_DIGITS);
  localparam int ROW_TERMS = POPCOUNT ? 2 : 1;
  localparam int CHAIN_TERMS = smaller(TERMS, CHAIN_ROWS / CHAIN_DIGITS * ROW_TERMS);
  localparam int CHAINS = ceil_div(TERMS, CHAIN_TERMS);

  function automatic sum_t row_mask(input int digit);
    return (sum_t'(W_BITS == 1 || (UNIT_TOP && digit == DIGITS - 1) ? 1 : 2) << X_BITS) - 1;
  endfunction

  function automatic longint highest_chain();
    longint highest = 0;
    for (int d = 0; d < DIGITS; d++) highest += longint'(row_mask(d)) << 2 * d;
    return X_BITS + W_BITS > 50 ? (longint'(1) << SUM_BITS) - 1 : highest * CHAIN_TERMS;
  endfunction

  localparam longint HIGHEST = highest_chain();
  localparam int CHAIN_BITS = smaller(bits_for(HIGHEST), SUM_BITS);

  function automatic sum_t booth_row(input logic [X_BITS-1:0] x, input logic [W_BITS-1:0] w, input int digit);
    logic [2:0] code;
    sum_t magnitude;
    code = 3'({w[W_BITS-1], w, 1'b0} >> 2 * digit);
    if (W_BITS == 1 || code[1] != code[0]) magnitude = sum_t'(x);
    else if (code[2] != code[1]) magnitude = sum_t'(x) << 1;
    else magnitude = '0;
    return ((magnitude ^ {63{code[2]}}) & row_mask(digit)) << 2 * digit;
  endfunction

  logic [CHAIN_BITS-1:0] chains_d[SLICES*CHAINS], chains_q[SLICES*CHAINS];

  always_comb begin
    for (int c = 0; c < SLICES * CHAINS; c++) begin
      logic [CHAIN_BITS-1:0] sum;
      sum = '0;
      for (int j = 0; j < CHAIN_DIGITS; j++) begin
        for (int k = 0; k < CHAIN_TERMS; k += ROW_TERMS) begin
          int digit, t;
          sum_t row, other;
          digit = c / CHAINS * CHAIN_DIGITS + j;
          t = c % CHAINS * CHAIN_TERMS + k;
          row = '0;
          other = '0;
          if (digit < DIGITS && t < TERMS) begin
            row = booth_row(x_i[t], w_i[t], digit);
            if (POPCOUNT && t + 1 < TERMS) begin
              other = booth_row(x_i[t+1], w_i[t+1], 0);
              row = (row ^ other) | ((row & other) << 1);
            end
            sum = CHAIN_BITS'(j == 0 && k == 0 ? row : add(sum_t'(sum), row));
          end
        end
      end
      chains_d[c] = sum;
    end
  end

  always_ff @(posedge clk) chains_q <= chains_d;

  gw_sum_tree #(
    .TERMS(SLICES * CHAINS),
    .HIGHEST(HIGHEST),
    .SUM_BITS(SUM_BITS),
    .LEVELS_PER_CYCLE(LEVELS_PER_CYCLE),
    .LATENCY(LATENCY - 1)
  ) u_tree (
    .clk,
    .terms_i(chains_q),
    .sum_o
  );
endmodule
