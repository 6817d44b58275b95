// SPDX-License-Identifier: Apache-2.0
// Walks a band of a map, a place for each step_i, and says what a 3x3 window sees there.
// restart_i returns to the first place. The outputs describe the present place.
module gw_engine_scan
  import gw_engine_pkg::*;
(
  input logic clk,
  // verilator lint_off UNUSEDSIGNAL
  input scan_t scan_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic restart_i,
  input logic step_i,
  output place_t place_o,
  output logic [9:0] column_o,
  output logic row_ends_o,
  output logic last_o
);
  logic [11:0] row_q, column_q;
  logic [1:0] row_wait_q, column_wait_q, above_q;
  logic last_row_q;

  assign column_o = column_q[9:0];
  assign last_o = last_row_q && row_ends_o;
  assign place_o.in_map = !(row_ends_o && scan_i.ghost_column);
  assign place_o.real_rows = {!(last_row_q && scan_i.ghost_row), |above_q, above_q[1]} & {3{place_o.in_map}};
  assign place_o.whole = row_wait_q == '0 && column_wait_q == '0;

  always_ff @(posedge clk) begin
    if (restart_i || (step_i && row_ends_o)) begin
      column_q <= 12'd0;
      column_wait_q <= scan_i.first_column;
      row_ends_o <= scan_i.last_column == '0;
    end else if (step_i) begin
      column_q <= column_q + 1'b1;
      column_wait_q <= column_wait_q == '0 ? 2'(scan_i.stride_two) : column_wait_q - 1'b1;
      row_ends_o <= column_q + 1'b1 == scan_i.last_column;
    end
    if (restart_i) begin
      row_q <= 12'd0;
      row_wait_q <= scan_i.first_row;
      above_q <= scan_i.above;
      last_row_q <= scan_i.last_row == '0;
    end else if (step_i && row_ends_o) begin
      row_q <= row_q + 1'b1;
      row_wait_q <= row_wait_q == '0 ? 2'(scan_i.stride_two) : row_wait_q - 1'b1;
      above_q <= above_q[1] ? above_q : above_q + 1'b1;
      last_row_q <= row_q + 1'b1 == scan_i.last_row;
    end
  end
endmodule
