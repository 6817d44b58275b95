// SPDX-License-Identifier: Apache-2.0
// Sliding windows over a HEIGHT x WIDTH x CHANNELS map, with any kernel, stride, dilation and padding.
//
// An input word is IN_PIXELS whole pixels, or GROUPS * SIMD channels of one. An output beat holds
// [PIXELS][GROUPS][TAPS_Y][TAPS_X][SIMD] elements. From the outermost, beats run through output rows, output
// columns, sets of groups, REPEATS, kernel rows, kernel columns and a group's channels.
// The map passes through a ring of DEPTH words, with one copy for each word that a beat reads.
// A window starts in the cycle after its last word arrives, and gives a beat per cycle.
module gw_window
  import gw_dataflow_pkg::*;
#(
  parameter int BITS = 4,
  parameter int HEIGHT = 6,
  parameter int WIDTH = 6,
  parameter int CHANNELS = 4,
  parameter int GROUP_CHANNELS = 4,
  parameter int OUT_HEIGHT = 6,
  parameter int OUT_WIDTH = 6,
  parameter int KERNEL_Y = 3,
  parameter int KERNEL_X = 3,
  parameter int STRIDE_Y = 1,
  parameter int STRIDE_X = 1,
  parameter int DILATION_Y = 1,
  parameter int DILATION_X = 1,
  parameter int PAD_TOP = 1,
  parameter int PAD_LEFT = 1,
  parameter logic [BITS-1:0] PAD_VALUE = 0,
  parameter int IN_PIXELS = 1,
  parameter int PIXELS = 1,
  parameter int GROUPS = 1,
  parameter int TAPS_Y = 1,  // 1 or KERNEL_Y
  parameter int TAPS_X = 3,  // 1 or KERNEL_X
  parameter int SIMD = 2,
  parameter int REPEATS = 2,
  parameter int DEPTH = 64,
  parameter bit BLOCK = 0
) (
  input logic clk,
  input logic rst_n,
  input logic [IN_PIXELS-1:0][GROUPS*SIMD*BITS-1:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [PIXELS-1:0][GROUPS-1:0][TAPS_Y*TAPS_X-1:0][SIMD*BITS-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  localparam int PLANES = CHANNELS / (GROUPS * SIMD);
  localparam int OUT_COLUMNS = OUT_WIDTH / PIXELS;

  if (IN_PIXELS > 1 && (PLANES > 1 || TAPS_X != KERNEL_X || WIDTH % IN_PIXELS != 0 ||
                        (OUT_COLUMNS > 1 && PIXELS * STRIDE_X % IN_PIXELS != 0))) begin : g_bad_in_pixels
    $error("gw_window: IN_PIXELS needs whole pixels, whole kernel rows, and to divide WIDTH and a beat's advance");
  end
  if (DEPTH != 2 ** $clog2(DEPTH)) begin : g_bad_depth
    $error("gw_window: DEPTH must be a power of two");
  end

  // Columns are words across; SKEW is the pixel of its column at which a beat's first window starts.
  localparam int LEFT_COLUMNS = ceil_div(PAD_LEFT, IN_PIXELS);
  localparam int SKEW = LEFT_COLUMNS * IN_PIXELS - PAD_LEFT;

  function automatic int pixel_of(input int pixel, input int tap);
    return SKEW + pixel * STRIDE_X + tap * DILATION_X;
  endfunction

  localparam int COLUMNS = pixel_of(PIXELS - 1, TAPS_X - 1) / IN_PIXELS + 1;

  // The first (or last) pixel of a column's word that a beat reads; IN_PIXELS (or -1) if it reads none.
  function automatic int end_read(input int column, input bit last);
    int found = last ? -1 : IN_PIXELS;
    for (int p = 0; p < PIXELS; p++) begin
      for (int t = 0; t < TAPS_X; t++) begin
        int place = pixel_of(p, t) - column * IN_PIXELS;
        if (place >= 0 && place < IN_PIXELS && (place > found) == last) found = place;
      end
    end
    return found;
  endfunction

  localparam int ROW = WIDTH / IN_PIXELS * PLANES;
  localparam int ADDRESS_BITS = $clog2(DEPTH);

  logic [ADDRESS_BITS-1:0] write_address, read_address;
  logic [TAPS_Y-1:0] row_inside;
  // verilator lint_off UNUSEDSIGNAL
  logic [COLUMNS-1:0] column_inside;
  logic [IN_PIXELS-1:0][GROUPS-1:0][SIMD*BITS-1:0] words[TAPS_Y][COLUMNS];
  // verilator lint_on UNUSEDSIGNAL
  logic readable, read;

  gw_window_walk #(
    .HEIGHT(HEIGHT),
    .ROW(ROW),
    .PLANES(PLANES),
    .GROUP_PLANES(GROUP_CHANNELS / SIMD),
    .REPEATS(REPEATS),
    .OUT_ROWS(OUT_HEIGHT),
    .OUT_COLUMNS(OUT_COLUMNS),
    .TOP(PAD_TOP),
    .LEFT(LEFT_COLUMNS),
    .STRIDE_Y(STRIDE_Y),
    .STRIDE_X(PIXELS * STRIDE_X / IN_PIXELS),
    .DILATION_Y(DILATION_Y),
    .DILATION_X(DILATION_X),
    .STEPS_Y(KERNEL_Y / TAPS_Y),
    .STEPS_X(KERNEL_X / TAPS_X),
    .TAPS_Y(TAPS_Y),
    .COLUMNS(COLUMNS),
    .DEPTH(DEPTH)
  ) u_walk (
    .clk,
    .rst_n,
    .writable_o(s_ready_o),
    .write_i(s_valid_i && s_ready_o),
    .write_address_o(write_address),
    .readable_o(readable),
    .read_i(read),
    .read_address_o(read_address),
    .row_inside_o(row_inside),
    .column_inside_o(column_inside)
  );

  assign read = readable && (!m_valid_o || m_ready_i);
  always_ff @(posedge clk) m_valid_o <= rst_n && (readable || (m_valid_o && !m_ready_i));

  for (genvar x = 0; x < COLUMNS; x++) begin : g_column
    localparam int FIRST = end_read(x, 0);
    localparam int COUNT = end_read(x, 1) - FIRST + 1;

    for (genvar y = 0; y < TAPS_Y; y++) begin : g_row
      if (COUNT > 0) begin : g_port
        logic [COUNT*GROUPS*SIMD*BITS-1:0] stored, padded;
        logic inside_q;

        gw_ram #(
          .WIDTH($bits(stored)),
          .DEPTH(DEPTH),
          .BLOCK(BLOCK)
        ) u_ring (
          .clk,
          .write_i(s_valid_i && s_ready_o),
          .write_address_i(write_address),
          .write_data_i(s_data_i[FIRST+:COUNT]),
          .read_i(read),
          .read_address_i(read_address + ADDRESS_BITS'(y * DILATION_Y * ROW + x * PLANES)),
          .read_data_o(stored)
        );

        always_ff @(posedge clk) if (read) inside_q <= row_inside[y] && column_inside[x];
        assign padded = inside_q ? stored : {COUNT * GROUPS * SIMD{PAD_VALUE}};
        assign words[y][x] = $bits(s_data_i)'(padded) << FIRST * GROUPS * SIMD * BITS;
      end else begin : g_skipped
        assign words[y][x] = '0;
      end
    end
  end

  for (genvar p = 0; p < PIXELS; p++) begin : g_pixel
    for (genvar t = 0; t < TAPS_Y * TAPS_X; t++) begin : g_tap
      localparam int X = pixel_of(p, t % TAPS_X);

      for (genvar g = 0; g < GROUPS; g++) begin : g_group
        assign m_data_o[p][g][t] = words[t/TAPS_X][X/IN_PIXELS][X%IN_PIXELS][g];
      end
    end
  end
endmodule
