// SPDX-License-Identifier: Apache-2.0
// The order of a tiled core's work, as an address of weights and one of inputs in each cycle. From the outermost:
// tiles of outputs, the batch's frames, output rows and columns, kernel rows and columns, and TAP_STEPS steps.
// So a tile's weights serve a whole batch, and taps that lie in the padding take no cycle.
//
// A pixel is PLANES words, of which each of GROUPS groups reads its share: ADVANCE words on after every HOLD steps.
// Frames lie in gw_batcher's ring. Tiles take turns in SLOTS places; bit 0 of loaded_i releases the first place,
// and bit 1 the others. The first step comes two cycles after start_i, and the others without gaps.
module gw_tile_walk
  import gw_dataflow_pkg::*;
#(
  parameter int HEIGHT = 6,
  parameter int WIDTH = 6,
  parameter int PLANES = 4,
  parameter int GROUPS = 2,
  parameter int OUT_HEIGHT = 6,
  parameter int OUT_WIDTH = 6,
  parameter int KERNEL_Y = 3,
  parameter int KERNEL_X = 3,
  parameter int STRIDE_Y = 1,
  parameter int STRIDE_X = 1,
  parameter int PAD_TOP = 1,
  parameter int PAD_LEFT = 1,
  parameter int TAP_STEPS = 2,
  parameter int HOLD = 1,
  parameter int ADVANCE = 1,
  parameter int TILES = 4,
  parameter int SLOTS = 2,
  parameter int BATCH = 2,
  localparam int FRAME = HEIGHT * WIDTH * PLANES,
  localparam int STEPS = KERNEL_Y * KERNEL_X * TAP_STEPS,
  localparam int X_BITS = $clog2(2 * BATCH * FRAME),
  localparam int W_BITS = bits_for(64'(SLOTS * STEPS) - 1),
  localparam int COUNT_BITS = $clog2(2 * BATCH + 1)
) (
  input logic clk,
  input logic rst_n,
  output logic idle_o,
  input logic start_i,
  input logic [COUNT_BITS-1:0] frames_i,
  input logic [1:0] loaded_i,
  output step_t step_o,
  output logic [X_BITS-1:0] x_address_o,
  output logic [W_BITS-1:0] w_address_o
);
  if (TILES % GROUPS != 0 || PLANES % GROUPS != 0 || TAP_STEPS % HOLD != 0) begin : g_bad_split
    $error("gw_tile_walk: GROUPS must divide TILES and PLANES, and HOLD must divide TAP_STEPS");
  end

  typedef logic [X_BITS-1:0] x_t;
  typedef logic [W_BITS-1:0] w_t;

  // The outer loops, which stand at the next result to be started.
  x_t row_x, column_x, group_x, frame_x_q, batch_x_q, next_frame_x;
  w_t row_w, column_w, slot_w;
  logic [$clog2(KERNEL_Y + 1)-1:0] more_rows, rows_q;
  logic [$clog2(KERNEL_X + 1)-1:0] more_columns, columns_q, row_columns_q;
  logic [COUNT_BITS-1:0] frames_q, frames_left_q;
  logic busy_q, load, row_end, frame_end, tile_end, group_end, batch_end, last_tile;

  assign idle_o = !busy_q;
  assign load = busy_q && loaded_i[slot_w!='0] && (!step_o.valid || step_o.ends_result);
  assign tile_end = frame_end && frames_left_q == 1;
  assign batch_end = tile_end && last_tile;
  assign next_frame_x = frame_x_q == x_t'((2 * BATCH - 1) * FRAME) ? '0 : frame_x_q + x_t'(FRAME);

  gw_tap_range #(
    .SIZE(WIDTH),
    .COUNT(OUT_WIDTH),
    .KERNEL(KERNEL_X),
    .STRIDE(STRIDE_X),
    .PAD(PAD_LEFT),
    .X_SCALE(PLANES),
    .W_SCALE(TAP_STEPS),
    .X_BITS(X_BITS),
    .W_BITS(W_BITS)
  ) u_columns (
    .clk,
    .rst_n,
    .step_i(load),
    .wrap_o(row_end),
    .x_o(column_x),
    .w_o(column_w),
    .more_o(more_columns)
  );
  gw_tap_range #(
    .SIZE(HEIGHT),
    .COUNT(OUT_HEIGHT),
    .KERNEL(KERNEL_Y),
    .STRIDE(STRIDE_Y),
    .PAD(PAD_TOP),
    .X_SCALE(WIDTH * PLANES),
    .W_SCALE(KERNEL_X * TAP_STEPS),
    .X_BITS(X_BITS),
    .W_BITS(W_BITS)
  ) u_rows (
    .clk,
    .rst_n,
    .step_i(row_end),
    .wrap_o(frame_end),
    .x_o(row_x),
    .w_o(row_w),
    .more_o(more_rows)
  );
  // verilator lint_off PINCONNECTEMPTY
  gw_loop #(
    .BITS(W_BITS),
    .STEP(STEPS),
    .LAST((SLOTS - 1) * STEPS)
  ) u_slot (
    .clk,
    .rst_n,
    .step_i(tile_end),
    .value_o(slot_w),
    .wrap_o()
  );
  gw_counter #(
    .COUNT(TILES)
  ) u_tile (
    .clk,
    .rst_n,
    .step_i(tile_end),
    .value_o(),
    .next_o(),
    .last_o(last_tile)
  );
  gw_counter #(
    .COUNT(TILES / GROUPS)
  ) u_group_tile (
    .clk,
    .rst_n,
    .step_i(tile_end),
    .value_o(),
    .next_o(),
    .last_o(group_end)
  );
  gw_loop #(
    .BITS(X_BITS),
    .STEP(PLANES / GROUPS),
    .LAST(PLANES - PLANES / GROUPS)
  ) u_group (
    .clk,
    .rst_n,
    .step_i(tile_end && group_end),
    .value_o(group_x),
    .wrap_o()
  );
  // verilator lint_on PINCONNECTEMPTY

  always_ff @(posedge clk) begin
    if (start_i) begin
      busy_q <= 1'b1;
      frames_q <= frames_i;
      frames_left_q <= frames_i;
    end
    if (frame_end) begin
      frames_left_q <= tile_end ? frames_q : frames_left_q - 1'b1;
      frame_x_q <= tile_end && !last_tile ? batch_x_q : next_frame_x;
    end
    if (batch_end) begin
      busy_q <= 1'b0;
      batch_x_q <= next_frame_x;
    end
    if (!rst_n) begin
      busy_q <= 1'b0;
      frame_x_q <= '0;
      batch_x_q <= '0;
    end
  end

  // The inner loops, through the taps of one result.
  x_t first_x, tap_x_q, row_x_q;
  w_t first_w, row_w_q;
  logic valid_q, tile_end_q, frame_done_q, tap_end, held;

  assign first_x = frame_x_q + row_x + column_x + group_x;
  assign first_w = slot_w + row_w + column_w;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(TAP_STEPS)
  ) u_step (
    .clk,
    .rst_n,
    .step_i(valid_q),
    .value_o(),
    .next_o(),
    .last_o(tap_end)
  );
  gw_counter #(
    .COUNT(HOLD)
  ) u_hold (
    .clk,
    .rst_n,
    .step_i(valid_q),
    .value_o(),
    .next_o(),
    .last_o(held)
  );
  // verilator lint_on PINCONNECTEMPTY

  always_comb begin
    step_o.valid = valid_q;
    step_o.ends_result = valid_q && tap_end && columns_q == '0 && rows_q == '0;
    step_o.ends_tile = step_o.ends_result && tile_end_q;
    step_o.ends_frame = step_o.ends_result && frame_done_q;
  end

  always_ff @(posedge clk) begin
    valid_q <= rst_n && (load || (valid_q && !step_o.ends_result));
    if (!valid_q || step_o.ends_result) begin
      x_address_o <= first_x;
      tap_x_q <= first_x;
      row_x_q <= first_x;
      w_address_o <= first_w;
      row_w_q <= first_w;
      rows_q <= more_rows;
      columns_q <= more_columns;
      row_columns_q <= more_columns;
      tile_end_q <= tile_end;
      frame_done_q <= frame_end && last_tile;
    end else if (!tap_end) begin
      if (held) x_address_o <= x_address_o + x_t'(ADVANCE);
      w_address_o <= w_address_o + 1'b1;
    end else if (columns_q != '0) begin
      x_address_o <= tap_x_q + x_t'(PLANES);
      tap_x_q <= tap_x_q + x_t'(PLANES);
      w_address_o <= w_address_o + 1'b1;
      columns_q <= columns_q - 1'b1;
    end else begin
      x_address_o <= row_x_q + x_t'(WIDTH * PLANES);
      tap_x_q <= row_x_q + x_t'(WIDTH * PLANES);
      row_x_q <= row_x_q + x_t'(WIDTH * PLANES);
      w_address_o <= row_w_q + w_t'(KERNEL_X * TAP_STEPS);
      row_w_q <= row_w_q + w_t'(KERNEL_X * TAP_STEPS);
      rows_q <= rows_q - 1'b1;
      columns_q <= row_columns_q;
    end
  end
endmodule
