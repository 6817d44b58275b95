// SPDX-License-Identifier: Apache-2.0
// Two line buffers and a 3x3 window of CHANNELS channels, which moves one column for each advance_i and shows
// it WINDOW_CYCLES later. A ghost column pads the end of its row and the start of the next.
// One line_i must not come on two cycles in a row.
module gw_engine_window
  import gw_engine_pkg::*;
#(
  parameter int CHANNELS = 3
) (
  input logic clk,
  input logic advance_i,
  // verilator lint_off UNUSEDSIGNAL
  input place_t place_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic [9:0] line_i,
  input logic [7:0] pad_i,
  input logic [CHANNELS-1:0][7:0] pixel_i,
  output logic [2:0][2:0][CHANNELS-1:0][7:0] window_o  // [row][column]
);
  logic [2:0][CHANNELS-1:0][7:0] column;
  logic [CHANNELS-1:0][7:0] pixel_q;
  logic [9:0] line_q;
  logic [2:0] real_rows_q;
  logic advance_q, in_map_q;

  gw_engine_ram #(
    .WIDTH(CHANNELS * 16),
    .DEPTH(1024)
  ) u_lines (
    .clk,
    .write_i(advance_q && in_map_q),
    .write_address_i(line_q),
    .write_data_i(column[2:1]),
    .read_address_i(line_i),
    .read_data_o(column[1:0])
  );
  assign column[2] = pixel_q;

  always_ff @(posedge clk) begin
    advance_q <= advance_i;
    in_map_q <= place_i.in_map;
    real_rows_q <= place_i.real_rows;
    line_q <= line_i;
    pixel_q <= pixel_i;
    for (int row = 0; row < 3; row++) begin
      if (advance_q) window_o[row] <= {real_rows_q[row] ? column[row] : {CHANNELS{pad_i}}, window_o[row][2:1]};
    end
  end
endmodule
