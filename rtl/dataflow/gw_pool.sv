// SPDX-License-Identifier: Apache-2.0
// The maximum, or with SUM the sum, of windows that do not overlap. It stores only the accumulators of one row of
// windows, in block RAM (BLOCK) or LUT RAM.
//
// A valid beat holds LANES channels of PIXELS pixels. PLANES beats make a column of the map, and all widths count
// such columns. Inputs between the windows, or beyond the last one, are dropped.
// last_o says that the next valid beat ends a result, which is valid clog2(PIXELS) + 2 cycles later. It never stalls.
module gw_pool
  import gw_dataflow_pkg::*;
#(
  parameter bit SUM = 0,
  parameter int X_BITS = 4,
  parameter int Y_BITS = 4,
  parameter int LANES = 2,
  parameter int PIXELS = 1,
  parameter int PLANES = 2,
  parameter int HEIGHT = 7,
  parameter int WIDTH = 7,
  parameter int KERNEL_Y = 2,
  parameter int KERNEL_X = 2,
  parameter int STRIDE_Y = 3,
  parameter int STRIDE_X = 3,
  parameter bit BLOCK = 0
) (
  input logic clk,
  input logic rst_n,
  input logic valid_i,
  input logic [PIXELS-1:0][LANES-1:0][X_BITS-1:0] x_i,
  output logic last_o,
  output logic valid_o,
  output logic [LANES-1:0][Y_BITS-1:0] y_o
);
  if (STRIDE_Y < KERNEL_Y || STRIDE_X < KERNEL_X || (PIXELS > 1 && PLANES > 1)) begin : g_bad_window
    $error("gw_pool: windows must not overlap, and a beat of several pixels must hold all their channels");
  end

  localparam int LEVELS = $clog2(PIXELS);
  localparam int OUT_WIDTH = (WIDTH - KERNEL_X) / STRIDE_X + 1;
  localparam int DEPTH = OUT_WIDTH * PLANES;

  typedef logic [Y_BITS-1:0] y_t;
  typedef logic [bits_for(64'(DEPTH) - 1)-1:0] address_t;
  typedef struct packed {
    logic valid;  // the beat lies in a window
    logic first;
    logic last;
    address_t address;
  } beat_t;

  function automatic y_t combine(input y_t a, input y_t b);
    if (SUM) return y_t'(add(sum_t'(a), sum_t'(b)));
    return a > b ? a : b;
  endfunction

  // Where the next beat lies.
  logic [bits_for(64'(PLANES) - 1)-1:0] plane;
  logic [bits_for(64'(WIDTH) - 1)-1:0] x;
  logic [bits_for(64'(STRIDE_X) - 1)-1:0] tap_x;
  logic [bits_for(64'(STRIDE_Y) - 1)-1:0] tap_y;
  logic last_plane, last_x, last_y, last_tap_x, column_end, row_end, inside_x;
  address_t window_q;
  beat_t arriving;

  assign column_end = valid_i && last_plane;
  assign row_end = column_end && last_x;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(PLANES)
  ) u_plane (
    .clk,
    .rst_n,
    .step_i(valid_i),
    .value_o(plane),
    .next_o(),
    .last_o(last_plane)
  );
  gw_counter #(
    .COUNT(WIDTH)
  ) u_x (
    .clk,
    .rst_n,
    .step_i(column_end),
    .value_o(x),
    .next_o(),
    .last_o(last_x)
  );
  gw_counter #(
    .COUNT(HEIGHT)
  ) u_y (
    .clk,
    .rst_n,
    .step_i(row_end),
    .value_o(),
    .next_o(),
    .last_o(last_y)
  );
  gw_counter #(
    .COUNT(STRIDE_X)
  ) u_tap_x (
    .clk,
    .rst_n(rst_n && !row_end),
    .step_i(column_end),
    .value_o(tap_x),
    .next_o(),
    .last_o(last_tap_x)
  );
  gw_counter #(
    .COUNT(STRIDE_Y)
  ) u_tap_y (
    .clk,
    .rst_n(rst_n && !(row_end && last_y)),
    .step_i(row_end),
    .value_o(tap_y),
    .next_o(),
    .last_o()
  );
  // verilator lint_on PINCONNECTEMPTY

  always_ff @(posedge clk) begin
    if (!rst_n || row_end) window_q <= '0;
    else if (column_end && last_tap_x) window_q <= window_q + address_t'(PLANES);
  end

  // Rows beyond the last window need no test: they start a window that never ends.
  assign inside_x = int'(tap_x) < KERNEL_X && int'(x) < OUT_WIDTH * STRIDE_X;
  assign last_o = inside_x && int'(tap_x) == KERNEL_X - 1 && int'(tap_y) == KERNEL_Y - 1;
  assign arriving = '{
          valid: valid_i && inside_x && int'(tap_y) < KERNEL_Y,
          first: tap_x == '0 && tap_y == '0,
          last: last_o,
          address: window_q + address_t'(plane)
      };

  // A tree combines a beat's pixels, one level a cycle.
  for (genvar v = 0; v <= LEVELS; v++) begin : g_level
    localparam int NODES = ceil_div(PIXELS, 2 ** v);
    y_t [NODES-1:0][LANES-1:0] nodes;

    for (genvar n = 0; n < NODES; n++) begin : g_node
      for (genvar l = 0; l < LANES; l++) begin : g_lane
        if (v == 0) begin : g_leaf
          assign nodes[n][l] = y_t'(x_i[n][l]);
        end else if ((2 * n + 1) * 2 ** (v - 1) < PIXELS) begin : g_pair
          always_ff @(posedge clk) nodes[n][l] <= combine(g_level[v-1].nodes[2*n][l], g_level[v-1].nodes[2*n+1][l]);
        end else begin : g_single
          always_ff @(posedge clk) nodes[n][l] <= g_level[v-1].nodes[2*n][l];
        end
      end
    end
  end

  // An accumulator is read in one cycle, and updated in the next.
  beat_t reading, updating_q;
  y_t [LANES-1:0] root_q, so_far, updated;

  gw_delay #(
    .WIDTH($bits(beat_t)),
    .CYCLES(LEVELS),
    .RESET(1)
  ) u_beat (
    .clk,
    .rst_n,
    .data_i(arriving),
    .data_o(reading)
  );

  if (DEPTH == 1) begin : g_register
    assign so_far = y_o;
  end else begin : g_memory
    y_t [LANES-1:0] stored;
    logic forward_q;

    gw_ram #(
      .WIDTH($bits(stored)),
      .DEPTH(DEPTH),
      .BLOCK(BLOCK)
    ) u_accumulators (
      .clk,
      .write_i(updating_q.valid),
      .write_address_i(updating_q.address),
      .write_data_i(updated),
      .read_i(1'b1),
      .read_address_i(reading.address),
      .read_data_o(stored)
    );

    // A word that was read while it was written is still in y_o.
    always_ff @(posedge clk) forward_q <= PLANES == 1 && updating_q.valid && updating_q.address == reading.address;
    assign so_far = forward_q ? y_o : stored;
  end

  always_comb begin
    for (int l = 0; l < LANES; l++) updated[l] = updating_q.first ? root_q[l] : combine(so_far[l], root_q[l]);
  end

  always_ff @(posedge clk) begin
    root_q <= g_level[LEVELS].nodes[0];
    updating_q <= rst_n ? reading : '0;
    valid_o <= rst_n && updating_q.valid && updating_q.last;
    if (updating_q.valid) y_o <= updated;
  end
endmodule
