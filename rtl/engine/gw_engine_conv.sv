// SPDX-License-Identifier: Apache-2.0
// The compute pipeline, which never stalls: array, requantisers, then perhaps the depthwise engine, so that an
// expanded tensor is never stored. word_i and tile_i answer source_o and tile_o after two cycles.
module gw_engine_conv
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic start_i,
  input conv_t conv_i,
  output logic done_o,
  output logic stepping_o,
  output logic read_o,
  output logic [12:0] source_o,
  input word_t word_i,
  output logic [8:0] tile_o,
  input tile_t tile_i,
  output logic write_o,
  output logic [15:0] target_o,
  output slice_t slice_o
);
  // Where a token is when its data reaches each point.
  localparam int AT_TILE = 2;
  localparam int AT_SUMS = AT_TILE + ARRAY_CYCLES;
  localparam int AT_LEVELS = AT_SUMS + LINE_CYCLES + 1;
  localparam int AT_END = AT_LEVELS + WINDOW_CYCLES + TAPS_CYCLES + LINE_CYCLES;

  token_t token;
  // verilator lint_off UNUSEDSIGNAL
  token_t tokens_q[AT_END:1], leaving;
  // verilator lint_on UNUSEDSIGNAL
  line_t [LANES-1:0] lines_q, depthwise_lines_q;
  logic [LANES-1:0][31:0] offsets, sums;
  slice_t [3:0] quarters;
  slice_t levels, filtered;

  gw_engine_walk #(
    .DEPTH(AT_END + 2)
  ) u_walk (
    .clk,
    .rst_n,
    .start_i,
    .conv_i,
    .done_o,
    .token_o(token),
    .read_o,
    .source_o,
    .tile_o
  );
  assign stepping_o = token.step;

  always_ff @(posedge clk) begin
    tokens_q[1] <= token;
    for (int at = 2; at <= AT_END; at++) tokens_q[at] <= tokens_q[at-1];
    for (int lane = 0; lane < LANES; lane++) begin
      if (tokens_q[AT_TILE].lines) lines_q[lane] <= $bits(line_t)'(tile_i[lane]);
      if (tokens_q[AT_TILE].depthwise_lines) depthwise_lines_q[lane] <= $bits(line_t)'(tile_i[lane]);
    end
  end
  always_comb for (int lane = 0; lane < LANES; lane++) offsets[lane] = lines_q[lane].offset;

  gw_engine_array u_array (
    .clk,
    .word_i,
    .tile_i,
    .step_i(tokens_q[AT_SUMS-1].step),
    .first_i(tokens_q[AT_SUMS-1].first || conv_i.maximum),
    .load_i(tokens_q[AT_SUMS-1].lines),
    .offsets_i(offsets),
    .sums_o(sums)
  );
  gw_engine_levels u_levels (
    .clk,
    .load_i(tokens_q[AT_SUMS].lines),
    .lines_i(lines_q),
    .sums_i(sums),
    .keep_i(conv_i.maximum && !tokens_q[AT_LEVELS-1].first),
    .levels_o(levels)
  );
  gw_engine_depthwise u_depthwise (
    .clk,
    .load_i(tokens_q[AT_LEVELS].depthwise_lines),
    .lines_i(depthwise_lines_q),
    .advance_i(tokens_q[AT_LEVELS].advance),
    .place_i(tokens_q[AT_LEVELS].place),
    .line_i(tokens_q[AT_LEVELS].line),
    .pad_i(conv_i.scan.pad),
    .pixel_i(levels),
    .levels_o(filtered)
  );

  assign quarters = sums;
  assign leaving = conv_i.raw ? tokens_q[AT_SUMS] : conv_i.depthwise ? tokens_q[AT_END] : tokens_q[AT_LEVELS];

  always_ff @(posedge clk) begin
    write_o <= leaving.write;
    target_o <= leaving.target;
    slice_o <= conv_i.raw ? quarters[leaving.quarter] : conv_i.depthwise ? filtered : levels;
  end
endmodule
