// SPDX-License-Identifier: Apache-2.0
// The addresses of gw_window, and when its ring may be written and read.
// A row is ROW words and a column PLANES. A beat reads TAPS_Y rows of COLUMNS columns from read_address_o on.
// A position is readable once its last word is stored, and frees the words before its first.
module gw_window_walk #(
  parameter int HEIGHT = 6,
  parameter int ROW = 12,
  parameter int PLANES = 2,
  parameter int GROUP_PLANES = 2,
  parameter int REPEATS = 2,
  parameter int OUT_ROWS = 6,
  parameter int OUT_COLUMNS = 6,
  parameter int TOP = 1,
  parameter int LEFT = 1,
  parameter int STRIDE_Y = 1,
  parameter int STRIDE_X = 1,
  parameter int DILATION_Y = 1,
  parameter int DILATION_X = 1,
  parameter int STEPS_Y = 3,
  parameter int STEPS_X = 1,
  parameter int TAPS_Y = 1,
  parameter int COLUMNS = 3,
  parameter int DEPTH = 64,
  localparam int ADDRESS_BITS = $clog2(DEPTH)
) (
  input logic clk,
  input logic rst_n,
  output logic writable_o,
  input logic write_i,
  output logic [ADDRESS_BITS-1:0] write_address_o,
  output logic readable_o,
  input logic read_i,
  output logic [ADDRESS_BITS-1:0] read_address_o,
  output logic [TAPS_Y-1:0] row_inside_o,
  output logic [COLUMNS-1:0] column_inside_o
);
  // Everything below is in words from the frame's start.
  localparam int FRAME = HEIGHT * ROW;
  localparam int Y_FIRST = -TOP * ROW;
  localparam int Y_LAST = Y_FIRST + (OUT_ROWS - 1) * STRIDE_Y * ROW;
  localparam int X_FIRST = -LEFT * PLANES;
  localparam int X_LAST = X_FIRST + (OUT_COLUMNS - 1) * STRIDE_X * PLANES;
  localparam int KY_LAST = (STEPS_Y - 1) * DILATION_Y * ROW;
  localparam int KX_LAST = (STEPS_X - 1) * DILATION_X * PLANES;
  localparam int Y_REACH = KY_LAST + (TAPS_Y - 1) * DILATION_Y * ROW;
  localparam int X_REACH = KX_LAST + COLUMNS * PLANES;

  localparam int Y_BITS = $clog2(FRAME + Y_LAST + Y_REACH - 2 * Y_FIRST + 1) + 1;
  localparam int X_BITS = $clog2(ROW + X_LAST + X_REACH - 2 * X_FIRST + 1) + 1;
  localparam int COUNT_BITS = $clog2(2 * FRAME + DEPTH + 1) + 1;
  localparam int PLANE_BITS = PLANES > 1 ? $clog2(PLANES) : 1;
  typedef logic signed [Y_BITS-1:0] y_t;
  typedef logic signed [X_BITS-1:0] x_t;
  typedef logic signed [COUNT_BITS-1:0] count_t;

  // The loop nest, innermost first. It runs one beat ahead of the reads.
  y_t y, ky;
  x_t x, kx;
  logic [PLANE_BITS-1:0] plane, group;
  logic [7:0] carry;
  logic primed_q;

  assign carry[0] = read_i || !primed_q;
  gw_loop #(
    .BITS(PLANE_BITS),
    .LAST(GROUP_PLANES - 1)
  ) u_plane (
    .clk,
    .rst_n,
    .step_i(carry[0]),
    .value_o(plane),
    .wrap_o(carry[1])
  );
  gw_loop #(
    .BITS(X_BITS),
    .STEP(DILATION_X * PLANES),
    .LAST(KX_LAST)
  ) u_kx (
    .clk,
    .rst_n,
    .step_i(carry[1]),
    .value_o(kx),
    .wrap_o(carry[2])
  );
  gw_loop #(
    .BITS(Y_BITS),
    .STEP(DILATION_Y * ROW),
    .LAST(KY_LAST)
  ) u_ky (
    .clk,
    .rst_n,
    .step_i(carry[2]),
    .value_o(ky),
    .wrap_o(carry[3])
  );
  // verilator lint_off PINCONNECTEMPTY
  gw_loop #(
    .BITS($clog2(REPEATS + 1)),
    .LAST(REPEATS - 1)
  ) u_repeat (
    .clk,
    .rst_n,
    .step_i(carry[3]),
    .value_o(),
    .wrap_o(carry[4])
  );
  // verilator lint_on PINCONNECTEMPTY
  gw_loop #(
    .BITS(PLANE_BITS),
    .STEP(GROUP_PLANES),
    .LAST(PLANES - GROUP_PLANES)
  ) u_group (
    .clk,
    .rst_n,
    .step_i(carry[4]),
    .value_o(group),
    .wrap_o(carry[5])
  );
  gw_loop #(
    .BITS(X_BITS),
    .FIRST(X_FIRST),
    .STEP(STRIDE_X * PLANES),
    .LAST(X_LAST)
  ) u_x (
    .clk,
    .rst_n,
    .step_i(carry[5]),
    .value_o(x),
    .wrap_o(carry[6])
  );
  gw_loop #(
    .BITS(Y_BITS),
    .FIRST(Y_FIRST),
    .STEP(STRIDE_Y * ROW),
    .LAST(Y_LAST)
  ) u_y (
    .clk,
    .rst_n,
    .step_i(carry[6]),
    .value_o(y),
    .wrap_o(carry[7])
  );

  // Limits `value`, which lies in first .. last, to low .. high, with no logic for a side that it cannot pass.
  function automatic int clamp(input int value, input int first, input int last, input int low, input int high);
    if (first < low && value < low) return low;
    if (last > high && value > high) return high;
    return value;
  endfunction

  function automatic logic lies_in(input int value, input int first, input int last, input int low, input int high);
    return (first >= low || value >= low) && (last <= high || value <= high);
  endfunction

  y_t tap_y;
  x_t tap_x;
  count_t needed_y, needed_x, needed_q, freed_q, stored_q;
  logic [ADDRESS_BITS-1:0] frame_address_q;
  logic frame_end_q;

  assign tap_y = y + ky;
  assign tap_x = x + kx;
  assign needed_y = count_t'(clamp(int'(y), Y_FIRST, Y_LAST, -Y_REACH, FRAME - ROW - Y_REACH));
  assign needed_x = count_t'(clamp(int'(x), X_FIRST, X_LAST, PLANES - X_REACH, ROW - X_REACH));

  always_ff @(posedge clk) begin
    if (carry[0]) begin
      needed_q <= needed_y + needed_x + count_t'(Y_REACH + X_REACH);
      // Rows above the map read its first row again, so they free nothing.
      if (TOP > 0 && y < 0) freed_q <= '0;
      else if (Y_LAST >= FRAME && int'(y) >= FRAME) freed_q <= count_t'(FRAME);
      else freed_q <= count_t'(y) + count_t'(clamp(int'(x), X_FIRST, X_LAST, 0, ROW));
      read_address_o <= frame_address_q + ADDRESS_BITS'(tap_y) + ADDRESS_BITS'(tap_x)
                      + ADDRESS_BITS'(group) + ADDRESS_BITS'(plane);
      frame_end_q <= carry[7];
      for (int t = 0; t < TAPS_Y; t++) begin
        row_inside_o[t] <=
            lies_in(int'(tap_y), Y_FIRST, Y_LAST + KY_LAST, -t * DILATION_Y * ROW, FRAME - ROW - t * DILATION_Y * ROW);
      end
      for (int c = 0; c < COLUMNS; c++) begin
        column_inside_o[c] <= lies_in(int'(tap_x), X_FIRST, X_LAST + KX_LAST, -c * PLANES, ROW - (c + 1) * PLANES);
      end
    end
  end

  // The sign of a difference is one carry chain; Yosys adds logic behind that of a signed >=.
  assign readable_o = primed_q && !1'(((COUNT_BITS + 1)'(stored_q) - (COUNT_BITS + 1)'(needed_q)) >> COUNT_BITS);

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      primed_q <= 1'b0;
      writable_o <= 1'b0;
      stored_q <= '0;
      write_address_o <= '0;
      frame_address_q <= '0;
    end else begin
      primed_q <= 1'b1;
      // A register, so it leaves room for the word that may be arriving now.
      writable_o <= primed_q && stored_q - freed_q < count_t'(DEPTH - 1);
      stored_q   <= stored_q + (read_i && frame_end_q ? (write_i ? count_t'(1 - FRAME) : count_t'(-FRAME))
                                                      : count_t'(write_i));
      if (write_i) write_address_o <= write_address_o + 1'b1;
      if (carry[7]) frame_address_q <= frame_address_q + ADDRESS_BITS'(FRAME);
    end
  end
endmodule
