// SPDX-License-Identifier: Apache-2.0
// A folded matrix unit. Each valid beat multiplies TERMS inputs of each of GROUPS groups by OUTPUTS rows of
// weights each, for PIXELS pixels that share the weights. STEPS beats add up to one result, which starts from
// a row of BIASES; the weights start again after ROWS results.
// gw_dots makes the products, and explains the parameters that it shares.
// It never stalls: a result is valid DOT_LATENCY + 2 cycles after its last beat.
module gw_matvec
  import gw_dataflow_pkg::*;
#(
  parameter int PIXELS = 1,
  parameter int GROUPS = 1,
  parameter int OUTPUTS = 4,
  parameter int TERMS = 4,
  parameter int STEPS = 2,
  parameter int ROWS = 2,
  parameter int X_BITS = 4,
  parameter int W_BITS = 4,
  parameter int SUM_BITS = 12,
  parameter bit UNIT_TOP = 0,
  parameter int CHAIN_ROWS = 6,
  parameter int LEVELS_PER_CYCLE = 3,
  parameter int DOT_LATENCY = 4,
  parameter int DSP_OUTPUTS = 3,
  parameter int DSP_LANES = 3,
  parameter int DSP_W_BITS = 4,
  parameter int DSP_PITCH = 10,
  parameter int DSP_CHAIN = 3,
  parameter longint DSP_OFFSET = 315,
  parameter longint DSP_HIGHEST = 630,
  parameter bit BLOCK = 0,
  parameter int SLICE = 0,
  parameter int WEIGHTS_BASE = -1,
  parameter int BIASES_BASE = -1,
  localparam int LANES = GROUPS * OUTPUTS,
  localparam int DSP_BITS = DSP_OUTPUTS * TERMS * DSP_W_BITS,
  localparam int WEIGHT_BITS = DSP_BITS + (LANES - DSP_OUTPUTS) * TERMS * W_BITS,
  parameter logic [ROWS*STEPS*WEIGHT_BITS-1:0] WEIGHTS = 0,
  parameter logic [ROWS*LANES*SUM_BITS-1:0] BIASES = 0
) (
  input logic clk,
  input logic rst_n,
  input load_t load_i,
  input logic valid_i,
  input logic [PIXELS-1:0][GROUPS-1:0][TERMS*X_BITS-1:0] x_i,
  output logic valid_o,
  output logic [PIXELS-1:0][LANES-1:0][SUM_BITS-1:0] sum_o
);
  logic [bits_for(64'(ROWS * STEPS) - 1)-1:0] weight_row, next_weight_row;
  logic [bits_for(64'(ROWS) - 1)-1:0] bias_row;
  logic [WEIGHT_BITS-1:0] stored_weights, weights;
  logic [LANES-1:0][SUM_BITS-1:0] biases;
  logic dots_valid, last_step, first_step_q;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(ROWS * STEPS)
  ) u_weight_row (
    .clk,
    .rst_n,
    .step_i(valid_i),
    .value_o(weight_row),
    .next_o(next_weight_row),
    .last_o()
  );
  gw_counter #(
    .COUNT(STEPS)
  ) u_step (
    .clk,
    .rst_n,
    .step_i(dots_valid),
    .value_o(),
    .next_o(),
    .last_o(last_step)
  );
  gw_counter #(
    .COUNT(ROWS)
  ) u_bias_row (
    .clk,
    .rst_n,
    .step_i(dots_valid && last_step),
    .value_o(),
    .next_o(bias_row),
    .last_o()
  );
  // verilator lint_on PINCONNECTEMPTY

  gw_table #(
    .WIDTH(WEIGHT_BITS),
    .DEPTH(ROWS * STEPS),
    .BLOCK(BLOCK),
    .SLICE(SLICE),
    .LOAD_BASE(WEIGHTS_BASE),
    .CONTENTS(WEIGHTS)
  ) u_weights (
    .clk,
    .load_i,
    .address_i(BLOCK ? next_weight_row : weight_row),
    .data_o(stored_weights)
  );
  // Block RAM answers too late in the cycle for a chain of adders to follow, so it is read a cycle ahead.
  gw_delay #(
    .WIDTH(WEIGHT_BITS),
    .CYCLES(int'(BLOCK))
  ) u_ahead (
    .clk,
    .rst_n,
    .data_i(stored_weights),
    .data_o(weights)
  );
  gw_table #(
    .WIDTH(LANES * SUM_BITS),
    .DEPTH(ROWS),
    .LOAD_BASE(BIASES_BASE),
    .CONTENTS(BIASES)
  ) u_biases (
    .clk,
    .load_i,
    .address_i(bias_row),
    .data_o(biases)
  );
  gw_delay #(
    .CYCLES(DOT_LATENCY + 1),
    .RESET(1)
  ) u_valid (
    .clk,
    .rst_n,
    .data_i(valid_i),
    .data_o(dots_valid)
  );

  always_ff @(posedge clk) begin
    valid_o <= rst_n && dots_valid && last_step;
    if (!rst_n || dots_valid) first_step_q <= !rst_n || last_step;
  end

  for (genvar p = 0; p < PIXELS; p++) begin : g_pixel
    logic [GROUPS-1:0][TERMS*X_BITS-1:0] x_q;
    logic [SUM_BITS-1:0] dots[LANES];

    always_ff @(posedge clk) x_q <= x_i[p];

    gw_dots #(
      .GROUPS(GROUPS),
      .OUTPUTS(OUTPUTS),
      .TERMS(TERMS),
      .X_BITS(X_BITS),
      .W_BITS(W_BITS),
      .SUM_BITS(SUM_BITS),
      .UNIT_TOP(UNIT_TOP),
      .CHAIN_ROWS(CHAIN_ROWS),
      .LEVELS_PER_CYCLE(LEVELS_PER_CYCLE),
      .DOT_LATENCY(DOT_LATENCY),
      .DSP_OUTPUTS(DSP_OUTPUTS),
      .DSP_LANES(DSP_LANES),
      .DSP_W_BITS(DSP_W_BITS),
      .DSP_PITCH(DSP_PITCH),
      .DSP_CHAIN(DSP_CHAIN),
      .DSP_OFFSET(DSP_OFFSET),
      .DSP_HIGHEST(DSP_HIGHEST)
    ) u_dots (
      .clk,
      .x_i(x_q),
      .w_i(weights),
      .sum_o(dots)
    );

    always_ff @(posedge clk) begin
      if (dots_valid) begin
        for (int o = 0; o < LANES; o++) begin
          logic [SUM_BITS-1:0] so_far;
          so_far = STEPS == 1 || first_step_q ? biases[o] : sum_o[p][o];
          sum_o[p][o] <= SUM_BITS'(add(sum_t'(dots[o]), sum_t'(so_far)));
        end
      end
    end
  end
endmodule
