// SPDX-License-Identifier: Apache-2.0
// max_o[l] = the largest of lane l's TERMS unsigned inputs over STEPS valid beats.
// It never stalls: a result is valid clog2(TERMS) + 1 cycles after its last beat.
module gw_max
  import gw_dataflow_pkg::*;
#(
  parameter int LANES = 2,
  parameter int TERMS = 3,
  parameter int STEPS = 2,
  parameter int BITS = 4
) (
  input logic clk,
  input logic rst_n,
  input logic valid_i,
  input logic [LANES-1:0][TERMS-1:0][BITS-1:0] x_i,
  output logic valid_o,
  output logic [LANES-1:0][BITS-1:0] max_o
);
  localparam int LEVELS = $clog2(TERMS);

  function automatic logic [BITS-1:0] larger(input logic [BITS-1:0] a, input logic [BITS-1:0] b);
    return BITS == 1 ? a | b : a > b ? a : b;
  endfunction

  for (genvar v = 0; v <= LEVELS; v++) begin : g_level
    localparam int NODES = ceil_div(TERMS, 2 ** v);
    logic [LANES-1:0][NODES-1:0][BITS-1:0] nodes;

    if (v == 0) begin : g_leaves
      assign nodes = x_i;
    end else begin : g_pairs
      localparam int BELOW = ceil_div(TERMS, 2 ** (v - 1));

      always_ff @(posedge clk) begin
        for (int l = 0; l < LANES; l++) begin
          for (int n = 0; n < NODES; n++) begin
            nodes[l][n] <= larger(g_level[v-1].nodes[l][2*n], g_level[v-1].nodes[l][smaller(2*n+1, BELOW-1)]);
          end
        end
      end
    end
  end

  logic root_valid, last_step, first_step_q;

  gw_delay #(
    .CYCLES(LEVELS),
    .RESET(1)
  ) u_valid (
    .clk,
    .rst_n,
    .data_i(valid_i),
    .data_o(root_valid)
  );
  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(STEPS)
  ) u_step (
    .clk,
    .rst_n,
    .step_i(root_valid),
    .value_o(),
    .next_o(),
    .last_o(last_step)
  );
  // verilator lint_on PINCONNECTEMPTY

  always_ff @(posedge clk) begin
    valid_o <= rst_n && root_valid && last_step;
    if (!rst_n || root_valid) first_step_q <= !rst_n || last_step;
    if (root_valid) begin
      for (int l = 0; l < LANES; l++) begin
        max_o[l] <= STEPS == 1 || first_step_q ? g_level[LEVELS].nodes[l][0] :
            larger(g_level[LEVELS].nodes[l][0], max_o[l]);
      end
    end
  end
endmodule
