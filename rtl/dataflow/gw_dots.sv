// SPDX-License-Identifier: Apache-2.0
// OUTPUTS dot products of TERMS terms for each of GROUPS vectors, DOT_LATENCY cycles later.
// The first DSP_OUTPUTS are made in DSPs, DSP_LANES to a gw_dot_dsp, and the rest by gw_dot_lut. w_i holds
// their weights in that order, and each sum carries the excess that those modules describe.
module gw_dots
  import gw_dataflow_pkg::*;
#(
  parameter int GROUPS = 1,
  parameter int OUTPUTS = 4,
  parameter int TERMS = 4,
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
  localparam int LANES = GROUPS * OUTPUTS,
  localparam int DSP_BITS = DSP_OUTPUTS * TERMS * DSP_W_BITS
) (
  input logic clk,
  input logic [GROUPS-1:0][TERMS*X_BITS-1:0] x_i,
  input logic [DSP_BITS+(LANES-DSP_OUTPUTS)*TERMS*W_BITS-1:0] w_i,
  output logic [SUM_BITS-1:0] sum_o[LANES]
);
  if (GROUPS > 1 && OUTPUTS % DSP_LANES != 0) begin : g_bad_lanes
    $error("gw_dots: DSP_LANES must divide OUTPUTS, or a DSP would span two groups");
  end

  for (genvar o = 0; o < DSP_OUTPUTS; o += DSP_LANES) begin : g_dsp
    localparam int COUNT = smaller(DSP_LANES, DSP_OUTPUTS - o);
    logic [COUNT-1:0][SUM_BITS-1:0] sums;

    gw_dot_dsp #(
      .TERMS(TERMS),
      .LANES(COUNT),
      .X_BITS(X_BITS),
      .W_BITS(DSP_W_BITS),
      .PITCH(DSP_PITCH),
      .CHAIN(DSP_CHAIN),
      .OFFSET(DSP_OFFSET),
      .HIGHEST(DSP_HIGHEST),
      .SUM_BITS(SUM_BITS),
      .LEVELS_PER_CYCLE(LEVELS_PER_CYCLE),
      .LATENCY(DOT_LATENCY)
    ) u_dot (
      .clk,
      .x_i(x_i[o/OUTPUTS]),
      .w_i(w_i[o*TERMS*DSP_W_BITS+:COUNT*TERMS*DSP_W_BITS]),
      .sum_o(sums)
    );
    for (genvar l = 0; l < COUNT; l++) begin : g_lane
      assign sum_o[o+l] = sums[l];
    end
  end

  for (genvar o = DSP_OUTPUTS; o < LANES; o++) begin : g_lut
    gw_dot_lut #(
      .TERMS(TERMS),
      .X_BITS(X_BITS),
      .W_BITS(W_BITS),
      .UNIT_TOP(UNIT_TOP),
      .CHAIN_ROWS(CHAIN_ROWS),
      .SUM_BITS(SUM_BITS),
      .LEVELS_PER_CYCLE(LEVELS_PER_CYCLE),
      .LATENCY(DOT_LATENCY)
    ) u_dot (
      .clk,
      .x_i(x_i[o/OUTPUTS]),
      .w_i(w_i[DSP_BITS+(o-DSP_OUTPUTS)*TERMS*W_BITS+:TERMS*W_BITS]),
      .sum_o(sum_o[o])
    );
  end
endmodule
