// SPDX-License-Identifier: Apache-2.0
// Runs the loops of a conv_t: a token, a buffer address and a tile address each cycle, all registered.
// A group starts at least DEPTH cycles after the one before, so that its lines can wait for the pipeline, and
// done_o comes DEPTH cycles after the last token. read_o is low for a tap outside the map.
module gw_engine_walk
  import gw_engine_pkg::*;
#(
  parameter int DEPTH = 28
) (
  input logic clk,
  input logic rst_n,
  input logic start_i,
  // verilator lint_off UNUSEDSIGNAL
  input conv_t conv_i,
  // verilator lint_on UNUSEDSIGNAL
  output logic done_o,
  output token_t token_o,
  output logic read_o,
  output logic [12:0] source_o,
  output logic [8:0] tile_o
);
  if (DEPTH > 63) begin : g_bad_depth
    $error("gw_engine_walk: DEPTH must be at most 63");
  end

  typedef enum logic [2:0] {
    IDLE,
    LINES,
    DEPTHWISE_LINES,
    PIXELS,
    QUARTERS,
    NEXT_GROUP,
    DRAIN
  } state_t;
  state_t state_q;

  place_t place;
  logic [9:0] column, line_q;
  logic [5:0] wait_q;
  logic [1:0] quarter_q;
  logic [7:0] group_q, tap_row_q, tap_q, repeat_q;
  logic [8:0] word_q, group_tile_q, tile_q, first_weights;
  logic [15:0] group_target_q, target_q;
  // Each loop has the address and the place on the map where its present turn began.
  logic [12:0] group_source_q, row_source_q, pixel_source_q, tap_row_offset_q, tap_offset_q;
  logic [12:0] row_y_q, pixel_x_q, tap_y_q, tap_x_q, y_q, x_q;
  logic row_ends, last_place, first_q, stepping, step_q;
  logic word_ends, tap_ends, tap_row_ends, sums_end, place_ends;
  logic [12:0] source_q;
  logic [8:0] step_tile_q;
  token_t token_q;

  gw_engine_scan u_scan (
    .clk,
    .scan_i(conv_i.scan),
    .restart_i(state_q == LINES),
    .step_i(place_ends),
    .place_o(place),
    .column_o(column),
    .row_ends_o(row_ends),
    .last_o(last_place)
  );

  assign stepping = state_q == PIXELS && place.real_rows[2];
  assign word_ends = repeat_q == conv_i.last_repeat;
  assign tap_ends = word_ends && word_q == conv_i.last_word;
  assign tap_row_ends = tap_ends && tap_q == conv_i.last_tap;
  assign sums_end = state_q == PIXELS && (!stepping || (tap_row_ends && tap_row_q == conv_i.last_tap_row));
  assign place_ends = conv_i.raw ? quarter_q == 2'd3 : sums_end;
  assign first_weights = group_tile_q + (conv_i.depthwise ? 9'd2 : 9'd1);
  assign done_o = state_q == DRAIN && wait_q == '0;

  always_ff @(posedge clk) begin
    if (wait_q != '0) wait_q <= wait_q - 1'b1;
    unique case (state_q)
      IDLE: begin
        if (start_i) state_q <= LINES;
        group_q <= 8'd0;
        group_source_q <= conv_i.source;
        group_tile_q <= conv_i.tile;
        group_target_q <= conv_i.target;
        line_q <= conv_i.line;
      end
      LINES: begin
        state_q <= conv_i.depthwise ? DEPTHWISE_LINES : PIXELS;
        wait_q <= 6'(DEPTH);
      end
      DEPTHWISE_LINES: state_q <= PIXELS;
      PIXELS, QUARTERS: begin
        if (place_ends) state_q <= last_place ? NEXT_GROUP : PIXELS;
        else if (sums_end) state_q <= QUARTERS;
      end
      NEXT_GROUP: begin
        if (group_q == conv_i.last_group) begin
          state_q <= DRAIN;
          wait_q <= 6'(DEPTH);
        end else if (wait_q == '0) begin
          state_q <= LINES;
          group_q <= group_q + 1'b1;
          group_tile_q <= group_tile_q + conv_i.group_tiles;
          group_target_q <= group_target_q + (conv_i.raw ? 16'd4 : 16'd1);
          group_source_q <= group_source_q + 13'(conv_i.diagonal && &group_target_q[SLICE_BITS-1:0]);
          line_q <= line_q + conv_i.scan.last_column[9:0] + 10'(!conv_i.scan.ghost_column);
        end
      end
      default: if (done_o) state_q <= IDLE;
    endcase
    quarter_q <= state_q == QUARTERS || (sums_end && conv_i.raw) ? quarter_q + 1'b1 : '0;
    if (!rst_n) begin
      state_q <= IDLE;
      quarter_q <= 2'd0;
    end
  end

  // The pixel's loops.
  always_ff @(posedge clk) begin
    if (state_q == LINES) begin
      row_source_q <= group_source_q;
      pixel_source_q <= group_source_q;
      row_y_q <= conv_i.top;
      pixel_x_q <= conv_i.left;
      target_q <= group_target_q;
    end else if (place_ends) begin
      if (place.whole) target_q <= target_q + conv_i.target_step;
      if (row_ends) begin
        row_source_q <= row_source_q + conv_i.row_step;
        pixel_source_q <= row_source_q + conv_i.row_step;
        row_y_q <= row_y_q + 13'(conv_i.stride_y);
        pixel_x_q <= conv_i.left;
      end else begin
        pixel_source_q <= pixel_source_q + conv_i.pixel_step;
        pixel_x_q <= pixel_x_q + 13'(conv_i.stride_x);
      end
    end
  end

  // The loops within a pixel.
  always_ff @(posedge clk) begin
    if (!stepping || sums_end) begin
      repeat_q <= '0;
      word_q <= '0;
      tap_q <= '0;
      tap_row_q <= '0;
      tap_row_offset_q <= '0;
      tap_offset_q <= '0;
      tap_y_q <= '0;
      tap_x_q <= '0;
      first_q <= 1'b1;
      tile_q <= first_weights;
    end else begin
      first_q <= 1'b0;
      tile_q <= tile_q + 9'(!conv_i.one_tile);
      repeat_q <= word_ends ? '0 : repeat_q + 1'b1;
      if (word_ends) word_q <= tap_ends ? '0 : word_q + 1'b1;
      if (tap_row_ends) begin
        tap_q <= '0;
        tap_x_q <= '0;
        tap_row_q <= tap_row_q + 1'b1;
        tap_y_q <= tap_y_q + 13'(conv_i.dilation_y);
        tap_row_offset_q <= tap_row_offset_q + conv_i.tap_row_step;
        tap_offset_q <= tap_row_offset_q + conv_i.tap_row_step;
      end else if (tap_ends) begin
        tap_q <= tap_q + 1'b1;
        tap_x_q <= tap_x_q + 13'(conv_i.dilation_x);
        tap_offset_q <= tap_offset_q + conv_i.tap_step;
      end
    end
  end

  always_ff @(posedge clk) begin
    token_q.lines <= state_q == LINES;
    token_q.depthwise_lines <= state_q == DEPTHWISE_LINES;
    token_q.step <= stepping;
    token_q.first <= first_q;
    token_q.quarter <= quarter_q;
    // A group starts with a ghost column, which pads its first row.
    token_q.advance <= conv_i.depthwise && (sums_end || state_q == LINES);
    token_q.place <= state_q == LINES ? '0 : place;
    token_q.line <= line_q + column;
    token_q.write <= place.whole && (sums_end || state_q == QUARTERS);
    token_q.target <= target_q + 16'(quarter_q);
    step_q <= stepping;
    source_q <= pixel_source_q + tap_offset_q + 13'(word_q);
    y_q <= row_y_q + tap_y_q;
    x_q <= pixel_x_q + tap_x_q;
    step_tile_q <= stepping ? tile_q : group_tile_q + 9'(state_q == DEPTHWISE_LINES);

    token_o <= token_q;
    source_o <= source_q;
    tile_o <= step_tile_q;
    // A place before the map is negative, and so larger than any size.
    read_o <= step_q && y_q < 13'(conv_i.height) && x_q < 13'(conv_i.width);
  end
endmodule
