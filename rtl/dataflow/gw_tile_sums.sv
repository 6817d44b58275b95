// SPDX-License-Identifier: Apache-2.0
// Adds up a tiled core's steps: sum_o[l] = the tile's bias + the sum of dots_i[l] + corrections_i[l] over a result.
// The corrections come one cycle before their dots. They are for what a step adds beyond its products, where the
// bias cannot take that out because results skip different steps.
// It never stalls: step_o is step_i a cycle later, and where that ends a result, sum_o holds it.
module gw_tile_sums
  import gw_dataflow_pkg::*;
#(
  parameter int LANES = 2,
  parameter int SUM_BITS = 12,
  parameter int TILES = 3,
  parameter bit CORRECTED = 1,
  parameter bit BLOCK = 0,
  parameter logic [TILES*LANES*SUM_BITS-1:0] BIASES = 0
) (
  input logic clk,
  input logic rst_n,
  input step_t step_i,
  input logic [SUM_BITS-1:0] dots_i[LANES],
  input logic [LANES-1:0][SUM_BITS-1:0] corrections_i,
  output step_t step_o,
  output logic [LANES-1:0][SUM_BITS-1:0] sum_o
);
  logic [bits_for(64'(TILES) - 1)-1:0] tile;
  logic [LANES-1:0][SUM_BITS-1:0] biases, corrections_q;
  logic first_q;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(TILES)
  ) u_tile (
    .clk,
    .rst_n,
    .step_i(step_i.ends_tile),
    .value_o(),
    .next_o(tile),
    .last_o()
  );
  // verilator lint_on PINCONNECTEMPTY
  gw_table #(
    .WIDTH(LANES * SUM_BITS),
    .DEPTH(TILES),
    .BLOCK(BLOCK),
    .CONTENTS(BIASES)
  ) u_biases (
    .clk,
    .load_i('0),
    .address_i(tile),
    .data_o(biases)
  );

  always_ff @(posedge clk) begin
    corrections_q <= corrections_i;
    step_o <= rst_n ? step_i : '0;
    if (!rst_n || step_i.valid) first_q <= !rst_n || step_i.ends_result;
    if (step_i.valid) begin
      for (int l = 0; l < LANES; l++) begin
        logic [SUM_BITS-1:0] term, so_far;
        term = CORRECTED ? SUM_BITS'(add(sum_t'(dots_i[l]), sum_t'(corrections_q[l]))) : dots_i[l];
        so_far = first_q ? biases[l] : sum_o[l];
        sum_o[l] <= SUM_BITS'(add(sum_t'(term), sum_t'(so_far)));
      end
    end
  end
endmodule
