// SPDX-License-Identifier: Apache-2.0
// Each pixel of a raster with its 3x3 neighbourhood, around_o[row][column]; beyond the border nothing is usable.
// It walks one column and one row past the frame, so that a frame takes (width + 1) * (height + 1) cycles
// with en_i and comes out whole without waiting for the next. The outputs change only with en_i.
module gw_isp_window
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic en_i,
  input size_t size_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input pixel_t s_pixel_i,

  output logic valid_o,
  output pixel_t pixel_o,
  output neighbour_t [2:0][2:0] around_o
);
  localparam int COLUMN_BITS = $clog2(MAX_WIDTH);

  logic [11:0] x_q, y_q;
  logic past_right, past_bottom, step;
  assign past_right = x_q == size_i.width;
  assign past_bottom = y_q == size_i.height;
  assign s_ready_o = en_i && !past_right && !past_bottom;
  assign step = s_valid_i || past_right || past_bottom;

  logic [COLUMN_BITS-1:0] column_q;
  logic stepped_q, emits_q;
  logic [2:0] inside_q;
  neighbour_t top_q, middle, bottom;
  pixel_t middle_q, bottom_q, right_q;
  assign middle = '{usable: is_usable(middle_q.flags) && inside_q[1], distance: middle_q.distance};
  assign bottom = '{usable: is_usable(bottom_q.flags) && inside_q[2], distance: bottom_q.distance};

  gw_ram #(
    .WIDTH($bits(pixel_t) + $bits(neighbour_t)),
    .DEPTH(MAX_WIDTH),
    .BLOCK(1)
  ) u_lines (
    .clk,
    .write_i(en_i && stepped_q && inside_q[2]),
    .write_address_i(column_q),
    .write_data_i({bottom_q, middle}),
    .read_i(en_i && step && !past_right),
    .read_address_i(x_q[COLUMN_BITS-1:0]),
    .read_data_o({middle_q, top_q})
  );

  always_ff @(posedge clk) begin
    if (en_i) begin
      if (step) begin
        x_q <= past_right ? '0 : x_q + 1'b1;
        if (past_right) y_q <= past_bottom ? '0 : y_q + 1'b1;
      end
      bottom_q <= s_pixel_i;
      column_q <= x_q[COLUMN_BITS-1:0];
      inside_q <= past_right ? '0 : {!past_bottom, y_q >= 12'd1, y_q >= 12'd2};
      stepped_q <= step;
      emits_q <= x_q != '0 && y_q != '0;

      valid_o <= stepped_q && emits_q;
      if (stepped_q) begin
        pixel_o <= right_q;
        right_q <= middle_q;
        around_o[0] <= {top_q.usable && inside_q[0], top_q.distance, around_o[0][2:1]};
        around_o[1] <= {middle, around_o[1][2:1]};
        around_o[2] <= {bottom, around_o[2][2:1]};
      end
    end
    if (!rst_n) begin
      x_q <= '0;
      y_q <= '0;
      stepped_q <= '0;
      valid_o <= '0;
    end
  end
endmodule
