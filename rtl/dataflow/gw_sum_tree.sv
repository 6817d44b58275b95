// SPDX-License-Identifier: Apache-2.0
// sum_o = the sum of TERMS unsigned terms of at most HIGHEST each, modulo 2**SUM_BITS, LATENCY cycles later.
// A register follows every LEVELS_PER_CYCLE levels of adders, and LATENCY must cover them all.
module gw_sum_tree
  import gw_dataflow_pkg::*;
#(
  parameter int TERMS = 5,
  parameter longint HIGHEST = 9,
  parameter int SUM_BITS = 8,
  parameter int LEVELS_PER_CYCLE = 2,
  parameter int LATENCY = 2,
  localparam int TERM_BITS = smaller(bits_for(HIGHEST), SUM_BITS)
) (
  input logic clk,
  input logic [TERM_BITS-1:0] terms_i[TERMS],
  output logic [SUM_BITS-1:0] sum_o
);
  localparam int LEVELS = $clog2(TERMS);

  function automatic int bits_at(input int level);
    if (TERM_BITS + level > 60) return SUM_BITS;
    return smaller(bits_for(HIGHEST * smaller(TERMS, 2 ** level)), SUM_BITS);
  endfunction

  for (genvar l = 0; l <= LEVELS; l++) begin : g_level
    localparam int NODES = ceil_div(TERMS, 2 ** l);
    localparam int BITS = bits_at(l);
    logic [BITS-1:0] nodes[NODES];

    if (l == 0) begin : g_leaves
      assign nodes = terms_i;
    end else begin : g_adders
      localparam int BELOW = ceil_div(TERMS, 2 ** (l - 1));
      logic [BITS-1:0] sums[NODES];

      always_comb begin
        for (int n = 0; n < BELOW / 2; n++) begin
          sums[n] = BITS'(add(sum_t'(g_level[l-1].nodes[2*n]), sum_t'(g_level[l-1].nodes[2*n+1])));
        end
        if (BELOW % 2 == 1) sums[NODES-1] = BITS'(g_level[l-1].nodes[BELOW-1]);
      end

      // Counted from the root, where registers are fewest.
      if ((LEVELS - l) % LEVELS_PER_CYCLE == 0) begin : g_register
        always_ff @(posedge clk) nodes <= sums;
      end else begin : g_wire
        assign nodes = sums;
      end
    end
  end

  gw_delay #(
    .WIDTH(SUM_BITS),
    .CYCLES(LATENCY - ceil_div(LEVELS, LEVELS_PER_CYCLE))
  ) u_pad (
    .clk,
    .rst_n(1'b1),
    .data_i(SUM_BITS'(g_level[LEVELS].nodes[0])),
    .data_o(sum_o)
  );
endmodule
